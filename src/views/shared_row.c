/*
 * shared_row.c
 *		One pass over a message for all the columns of a view's row.
 *
 * Each column is a call of its own, so that the planner can drop it, index it and
 * estimate it. The calls of one statement that have the same reading find each other
 * through their memory context. The first to meet a message decodes it and checks that
 * every column fits; the others find it in a slot, and convert only their own value.
 *
 * A message is known by its place in a page, or else by its bytes as the executor
 * passes them, which for a large one are a TOAST pointer. An address alone would not
 * do, since the executor reuses those.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/ilist.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "registry/cache.h"
#include "views/page_place.h"
#include "views/shared_row.h"

/* A join of a view with itself has a row in hand for each side. */
#define SLOT_COUNT 4

/* Enough for most rows, so that resetting it frees nothing. */
#define ROW_MEMORY_BYTES ((Size) 32 * 1024)

typedef struct Slot
{
	const Node *input; /* the message argument of the calls that fill it */
	RowReader *reader;
	MemoryContext memory;
	struct varlena *message; /* a copy, as it was passed */
	Size size;               /* of that, or 0 if there is none */
	PagePlace place;
	uint64 epoch;
	RowOutcome outcome;
	int count; /* of columns */
	NullableDatum *datums;
	bool *converted;
} Slot;

typedef struct SharedRows
{
	dlist_node link;
	MemoryContext context;
	MemoryContextCallback ending;
	Datum reading_argument;
	Datum types_argument;

	Reading *reading;
	List *columns; /* of ReadingColumn */
	bool *is_retyped;
	Slot *slots[SLOT_COUNT];
	int inputs_met;
} SharedRows;

typedef struct CallSite
{
	SharedRows *shared;
	Slot *slot;
	int column;
	int16 length;
	bool by_value;
} CallSite;

static dlist_head all_shared = DLIST_STATIC_INIT(all_shared);

static void refuse_call(void) __attribute__((noreturn));

static void
refuse_call(void)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("call does not have the form that create_typed_view gives it"));
}

#define require(condition) ((condition) ? (void) 0 : refuse_call())

static void
forget_shared(void *shared)
{
	dlist_delete(&((SharedRows *) shared)->link);
}

static void
retype_columns(SharedRows *shared)
{
	Datum *types;
	int count;

	deconstruct_array(DatumGetArrayTypeP(shared->types_argument), REGTYPEOID,
					  sizeof(Oid), true, TYPALIGN_INT, &types, NULL, &count);
	require(count == list_length(shared->reading->retyped));
	shared->is_retyped = palloc0(list_length(shared->columns));
	for (int i = 0; i < count; i++)
	{
		const Retyping *retyping = list_nth(shared->reading->retyped, i);

		require(get_typtype(DatumGetObjectId(types[i])) != TYPTYPE_PSEUDO);
		for (int at = 0; at < list_length(shared->columns); at++)
		{
			ReadingColumn *column = list_nth(shared->columns, at);

			if (strcmp(column->origin, retyping->origin) != 0)
				continue;
			column->type = DatumGetObjectId(types[i]);
			column->typmod = retyping->typmod;
			shared->is_retyped[at] = true;
		}
	}
}

static SharedRows *
find_shared(Datum reading, Datum types)
{
	SharedRows *shared;
	dlist_iter iter;

	dlist_foreach(iter, &all_shared)
	{
		shared = dlist_container(SharedRows, link, iter.cur);
		if (shared->context == CurrentMemoryContext &&
			datumIsEqual(shared->reading_argument, reading, false, -1) &&
			datumIsEqual(shared->types_argument, types, false, -1))
			return shared;
	}

	shared = palloc0(sizeof(SharedRows));
	shared->context = CurrentMemoryContext;
	shared->reading_argument = datumCopy(reading, false, -1);
	shared->types_argument = datumCopy(types, false, -1);
	shared->reading = reading_from_jsonb(DatumGetJsonbP(reading));
	shared->columns = reading_columns(shared->reading, false);
	retype_columns(shared);

	shared->ending = (MemoryContextCallback){.func = forget_shared, .arg = shared};
	MemoryContextRegisterResetCallback(shared->context, &shared->ending);
	dlist_push_head(&all_shared, &shared->link);
	return shared;
}

static Slot *
make_slot(const SharedRows *shared)
{
	Slot *slot = palloc0(sizeof(Slot));

	slot->reader = row_reader_make(shared->reading);
	foreach_ptr(ReadingColumn, column, shared->columns)
	{
		int number = row_add_column(slot->reader, column->origin, column->is_also,
									column->type, column->typmod);

		if (!shared->is_retyped[number])
			row_refuse_rounding(slot->reader, number);
	}
	slot->memory =
		AllocSetContextCreate(shared->context, "typed view row", ROW_MEMORY_BYTES,
							  ROW_MEMORY_BYTES, ALLOCSET_DEFAULT_MAXSIZE);
	slot->count = list_length(shared->columns);
	slot->datums = palloc(sizeof(NullableDatum) * slot->count);
	slot->converted = palloc(sizeof(bool) * slot->count);
	return slot;
}

/* The scans of many partitions take the slots in turn. */
static Slot *
slot_for(SharedRows *shared, const Node *input)
{
	Slot **slot;

	for (int i = 0; i < SLOT_COUNT && shared->slots[i] != NULL; i++)
	{
		if (equal(shared->slots[i]->input, input))
			return shared->slots[i];
	}
	slot = &shared->slots[shared->inputs_met++ % SLOT_COUNT];
	if (*slot == NULL)
		*slot = make_slot(shared);
	(*slot)->input = copyObject(input);
	return *slot;
}

static bool
is_at_path(const Reading *reading, const ReadingColumn *column, const List *path)
{
	List *keys;

	if (!column->is_also && strcmp(column->origin, llast(path)) != 0)
		return false;
	keys = reading_keys(reading, column->origin, column->is_also);
	for (int i = 0; i < list_length(path); i++)
	{
		if (list_length(keys) != list_length(path) ||
			strcmp(list_nth(keys, i), list_nth(path, i)) != 0)
			return false;
	}
	return true;
}

static void
find_column(CallSite *site, FunctionCallInfo fcinfo)
{
	const List *columns = site->shared->columns;
	Oid type = get_fn_expr_rettype(fcinfo->flinfo);
	List *path = NIL;
	Datum *keys;
	int count;

	deconstruct_array(PG_GETARG_ARRAYTYPE_P(VIEW_PATH), TEXTOID, -1, false,
					  TYPALIGN_INT, &keys, NULL, &count);
	require(count > 0);
	for (int i = 0; i < count; i++)
		path = lappend(path, TextDatumGetCString(keys[i]));

	while (site->column < list_length(columns) &&
		   !is_at_path(site->shared->reading, list_nth(columns, site->column), path))
		site->column++;
	require(site->column < list_length(columns) &&
			((ReadingColumn *) list_nth(columns, site->column))->type == type);
	get_typlenbyval(type, &site->length, &site->by_value);
}

static pg_noinline CallSite *
make_site(FunctionCallInfo fcinfo, bool names_column)
{
	FmgrInfo *function = fcinfo->flinfo;
	MemoryContext caller = MemoryContextSwitchTo(function->fn_mcxt);
	CallSite *site = palloc0(sizeof(CallSite));

	require(function->fn_expr != NULL && IsA(function->fn_expr, FuncExpr));
	for (int i = VIEW_READING; i <= (names_column ? VIEW_PATH : VIEW_TYPES); i++)
		require(!PG_ARGISNULL(i) && get_fn_expr_arg_stable(function, i));

	site->shared =
		find_shared(PG_GETARG_DATUM(VIEW_READING), PG_GETARG_DATUM(VIEW_TYPES));
	site->slot =
		slot_for(site->shared, linitial(((FuncExpr *) function->fn_expr)->args));
	if (names_column)
		find_column(site, fcinfo);
	MemoryContextSwitchTo(caller);
	function->fn_extra = site;
	return site;
}

static RowVerdict
judge(Slot *slot, const bytea *framed, Failure *failure)
{
	Message message = {0};
	RowVerdict verdict = message_unframe(framed, &message, failure)
							 ? row_decode(slot->reader, &message, failure)
							 : ROW_BAD;

	/* No schema can have a negative id. */
	slot->outcome.may_change = verdict == ROW_BAD && message.schema_id >= 0 &&
							   (failure->sqlstate == ERRCODE_UNDEFINED_OBJECT ||
								failure->sqlstate == ERRCODE_FEATURE_NOT_SUPPORTED);
	if (verdict == ROW_GOOD &&
		!(row_locate(slot->reader, failure) &&
		  row_check(slot->reader, slot->datums, slot->converted, failure)))
		return ROW_BAD;
	return verdict;
}

static void
fill_slot(Slot *slot, struct varlena *message, Size size)
{
	MemoryContext caller = MemoryContextSwitchTo(slot->memory);
	PagePlace place;
	const bytea *framed;
	bool is_tombstone;

	slot->size = 0;
	slot->place.address = NULL;
	MemoryContextReset(slot->memory);

	/* A message that is known by its place is read there. */
	page_place_note(&place, message);
	if (place.address == NULL || VARATT_IS_EXTERNAL(message) ||
		VARATT_IS_COMPRESSED(message))
		message = slot->message = memcpy(palloc(size), message, size);
	else
	{
		page_place_prefetch_next(&place, size);
		size = 0;
	}
	framed = size > 0 ? pg_detoast_datum_packed(message) : message;
	is_tombstone = message_is_tombstone(framed);
	slot->outcome.verdict =
		is_tombstone ? ROW_GOOD : judge(slot, framed, &slot->outcome.failure);
	if (unlikely(is_tombstone || slot->outcome.verdict != ROW_GOOD))
	{
		for (int i = 0; i < slot->count; i++)
		{
			slot->datums[i] = (NullableDatum){.isnull = true};
			slot->converted[i] = true;
		}
	}
	slot->epoch = cache_epoch;
	slot->size = size;
	slot->place = place;
	MemoryContextSwitchTo(caller);
}

static inline bool
holds(const Slot *slot, const struct varlena *message, Size size)
{
	return slot->epoch == cache_epoch &&
		   (page_place_is(&slot->place, message) ||
			(slot->size == size && memcmp(slot->message, message, size) == 0));
}

/* A filter further down the plan may have read the message already. */
static pg_noinline Slot *
slot_with(const CallSite *site, struct varlena *message)
{
	Slot *const *slots = site->shared->slots;
	Size size;

	if (unlikely(VARATT_IS_EXTERNAL(message) && !VARATT_IS_EXTERNAL_ONDISK(message)))
		message = pg_detoast_datum_packed(message);
	size = VARSIZE_ANY(message);
	if (holds(site->slot, message, size))
		return site->slot;
	for (int i = 0; i < SLOT_COUNT && slots[i] != NULL; i++)
	{
		if (slots[i] != site->slot && holds(slots[i], message, size))
			return slots[i];
	}
	fill_slot(site->slot, message, size);
	return site->slot;
}

static pg_attribute_always_inline Slot *
read_row(FunctionCallInfo fcinfo, bool names_column)
{
	const CallSite *site = fcinfo->flinfo->fn_extra;
	struct varlena *message = PG_GETARG_RAW_VARLENA_P(VIEW_MESSAGE);

	if (unlikely(site == NULL))
		site = make_site(fcinfo, names_column);
	if (likely(page_place_is(&site->slot->place, message) &&
			   site->slot->epoch == cache_epoch))
		return site->slot;
	return slot_with(site, message);
}

const RowOutcome *
shared_row_outcome(FunctionCallInfo fcinfo, bool names_column)
{
	static const RowOutcome tombstone = {.verdict = ROW_GOOD};

	return PG_ARGISNULL(VIEW_MESSAGE) ? &tombstone
									  : &read_row(fcinfo, names_column)->outcome;
}

static pg_noinline Datum
convert_field(FunctionCallInfo fcinfo, const CallSite *site, const Slot *slot)
{
	NullableDatum field;
	Failure failure;

	/* The slot may be filled again while the executor still holds the result. */
	if (slot->converted[site->column])
		return datumCopy(slot->datums[site->column].value, false, site->length);
	if (!row_convert(slot->reader, site->column, 0, &field, &failure))
		failure_raise(&failure);
	fcinfo->isnull = field.isnull;
	return field.value;
}

Datum
shared_row_field(FunctionCallInfo fcinfo)
{
	const CallSite *site;
	const Slot *slot;
	const NullableDatum *field;

	if (unlikely(PG_ARGISNULL(VIEW_MESSAGE)))
		PG_RETURN_NULL();
	slot = read_row(fcinfo, true);
	site = fcinfo->flinfo->fn_extra;
	field = &slot->datums[site->column];
	if (!(slot->converted[site->column] & (site->by_value | field->isnull)))
		return convert_field(fcinfo, site, slot);
	fcinfo->isnull = field->isnull;
	return field->value;
}
