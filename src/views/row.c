/*
 * row.c
 *		From a message to the typed columns of a reading.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "framing/message.h"
#include "output/datum.h"
#include "views/row.h"

/* Up to this size, only symbols and defaults take a message past a result's limit. */
#define SMALL_MESSAGE_BYTES (64 * 1024)

/* With this much of those it stays within the limit, even if bytes double as hex. */
#define SAFE_BYTES (MAX_RESULT_BYTES / 2 - 16 * (Size) SMALL_MESSAGE_BYTES)

#define SHORT_TEXT_BYTES 32

typedef struct RowColumn
{
	int slot; /* among the present row's fields, or -1 if its value is found */
	uint32 plain_kinds;
	uint32 sure_kinds;
	Oid type;
	Value found;
	bool is_varlena;
	bool copies_strings;
	DatumColumn datum;
	ValuePath *also; /* or NULL */
} RowColumn;

struct RowReader
{
	MemoryContext context;
	MemoryContextCallback ending;
	const Reading *reading;
	ValuePath *path;
	char *plan_key;
	RowColumn *columns;
	int count;
	int capacity;
	bool has_also;
	const RecordShape *own_shape; /* of the columns, once a map has needed it */

	/* The keys of the shape that the columns' slots are for. Empty if there is none. */
	StringInfoData keys;
	const RecordShape *shape; /* one of the present plan's that has them, or NULL */

	/* The present row. Its Values point into the plan, which is held for that. */
	CachedSchema *plan; /* or NULL */
	uint64 plan_epoch;
	int64 safe_room; /* a small message that leaves its tape this much fits */
	int32 schema_id;
	const char *data;
	Size size;
	Size taken; /* by the columns that have been converted to keep */
	NulRule nul;
	const Value *fields;
	bool has_fields;
	Value root;
	Tape tape;
};

static void
release_plan(void *reader)
{
	RowReader *row = reader;

	if (row->plan != NULL && row->plan_epoch == cache_epoch)
		cache_release(row->plan);
	row->plan = NULL;
	row->shape = NULL;
}

static char *
plan_key(const ViewType *type)
{
	StringInfoData key;

	initStringInfo(&key);
	if (type->name != NULL)
		appendStringInfo(&key, "%zu=%s", strlen(type->name), type->name);
	foreach_ptr(char, name, type->former_names)
		appendStringInfo(&key, "%zu:%s", strlen(name), name);
	return key.data;
}

RowReader *
row_reader_make(const Reading *reading)
{
	RowReader *row = palloc(sizeof(RowReader));

	memset(row, 0, offsetof(RowReader, tape));
	row->context = CurrentMemoryContext;
	row->reading = reading;
	row->path = path_from_keys(reading->path);
	row->plan_key = plan_key(&reading->type);
	initStringInfo(&row->keys);
	row->capacity = 16;
	row->columns = palloc(sizeof(RowColumn) * row->capacity);
	row->ending = (MemoryContextCallback){.func = release_plan, .arg = row};
	MemoryContextRegisterResetCallback(row->context, &row->ending);
	return row;
}

int
row_add_column(RowReader *row, const char *origin, bool is_also, Oid type, int32 typmod)
{
	MemoryContext caller = MemoryContextSwitchTo(row->context);
	RowColumn column = {.type = type,
						.datum = datum_column_make(pstrdup(origin), type, typmod),
						.is_varlena = get_typlen(type) == -1,
						.copies_strings = type == TEXTOID};

	row->own_shape = NULL;
	row->keys.len = 0;
	row->shape = NULL;
	column.plain_kinds = datum_plain_kinds(column.datum.target);
	column.sure_kinds = datum_sure_kinds(column.datum.target);
	row->has_also |= is_also;
	if (is_also)
		column.also = path_from_keys(reading_keys(row->reading, origin, true));
	if (row->count == row->capacity)
	{
		row->columns = repalloc(row->columns, sizeof(RowColumn) * row->capacity * 2);
		row->capacity *= 2;
	}
	row->columns[row->count] = column;
	MemoryContextSwitchTo(caller);
	return row->count++;
}

void
row_refuse_rounding(RowReader *row, int column)
{
	datum_target_refuse_rounding(row->columns[column].datum.target);
}

void
row_take_strings_as_bytes(RowReader *row, int column)
{
	row->columns[column].copies_strings = true;
}

/* A custom format's decoder is not asked, since it could raise. */
static RowVerdict
judge_other_type(const Message *message, Failure *failure)
{
	Message copy = *message;
	Failure damage;
	CachedSchema *plan =
		cache_acquire(message->schema_id, NO_READER, CACHE_JSONB_PLAN, &damage);

	if (plan != NULL)
	{
		bool is_checked = plan->format->columns != NULL;

		cache_release(plan);
		if (!is_checked || message_survey(&copy, NULL, &damage))
			return ROW_OTHER_TYPE;
	}
	*failure = damage;
	return ROW_BAD;
}

/*
 * A value takes an entry's room or more, and no symbol or default is larger than the
 * plan or the message that holds it.
 */
static int64
safe_room(const CachedSchema *plan)
{
	Size values = SAFE_BYTES >> pg_ceil_log2_64(plan->size + SMALL_MESSAGE_BYTES);

	return (int64) (MAX_RESULT_BYTES - values * sizeof(JEntry));
}

RowVerdict
row_decode(RowReader *row, const Message *message, Failure *failure)
{
	const Reading *reading = row->reading;
	Payload payload = message->payload;
	CachedSchema *plan = row->plan;

	if (unlikely(plan == NULL || row->plan_epoch != cache_epoch ||
				 plan->id != message->schema_id || !cache_is_current(plan)))
	{
		release_plan(row);
		plan = cache_acquire_for_view(message->schema_id, reading->reader_id,
									  &reading->type, row->plan_key, failure);
		row->plan_epoch = cache_epoch;
		if (plan != NULL)
			row->safe_room = safe_room(plan);
	}
	tape_init(&row->tape);
	row->taken = 0;
	row->schema_id = message->schema_id;
	row->data = message->payload.data;
	row->size = message->payload.size;
	row->nul = (NulRule){.replacement = reading->nul};
	payload.envelope.nul = &row->nul;

	row->plan = plan;
	if (likely(plan != NULL &&
			   message_run_plan(plan, &payload, NULL, &row->tape, &row->root, failure)))
		return ROW_GOOD;

	/* The failure has released it. */
	row->plan = NULL;
	row->shape = NULL;
	return failure->other_type && reading->only ? judge_other_type(message, failure)
												: ROW_BAD;
}

Value *
row_root(RowReader *row)
{
	return &row->root;
}

static bool
fail_in(const RowReader *row, const ValuePath *path, Failure *failure)
{
	failure->schema_id = row->schema_id;
	return failure_in_path(failure, path, path->count);
}

/* Most rows have the shape of the one before, even if another version wrote them. */
static void
locate_in_record(RowReader *row, const RecordValue *record)
{
	const RecordShape *shape = record->shape;

	row->fields = record->fields;
	if (likely(shape == row->shape))
		return;
	row->shape = shape;
	if (likely((Size) row->keys.len == shape->prefix_size &&
			   memcmp(row->keys.data, shape->prefix, shape->prefix_size) == 0))
		return;

	row->keys.len = 0;
	for (RowColumn *column = row->columns; column < row->columns + row->count; column++)
	{
		column->slot = column->also != NULL
						   ? -1
						   : record_shape_find(shape, column->datum.field,
											   column->datum.field_length);
		column->found.kind = VALUE_ABSENT;
	}
	appendBinaryStringInfo(&row->keys, shape->prefix, (int) shape->prefix_size);
}

/* map may be NULL. */
static void
locate_in_map(RowReader *row, const Value *map)
{
	row->keys.len = 0;
	row->shape = NULL;
	for (RowColumn *column = row->columns; column < row->columns + row->count; column++)
	{
		const Value *value = map != NULL ? datum_find_field(map, &column->datum) : NULL;

		column->slot = -1;
		column->found = value != NULL ? *value : (Value){.kind = VALUE_ABSENT};
	}
}

static const RecordShape *
own_shape(RowReader *row)
{
	if (row->own_shape == NULL)
	{
		const char **names = (const char **) palloc(sizeof(char *) * row->count);
		int *slots = palloc(sizeof(int) * row->count);
		MemoryContext caller = MemoryContextSwitchTo(row->context);
		int count = 0;

		for (int i = 0; i < row->count; i++)
		{
			if (row->columns[i].also == NULL)
				names[count++] = row->columns[i].datum.field;
		}
		row->own_shape = record_shape_make(names, count, slots);
		MemoryContextSwitchTo(caller);
	}
	return row->own_shape;
}

bool
row_locate(RowReader *row, Failure *failure)
{
	Value object = row->root;

	row->has_fields =
		row->path->count == 0 || value_follow(&row->root, row->path, 0, &object);
	if (object.kind != VALUE_RECORD)
	{
		Value found = object;

		row->has_fields = row->has_fields && !value_is_null(&found);
		if (row->has_fields && !value_as_object(&found, &object, failure))
			return fail_in(row, row->path, failure);
		if (row->has_fields && object.kind == VALUE_MAP && row->count > FEW_COLUMNS)
			value_map_to_record(&object, own_shape(row));
	}
	if (row->has_fields && object.kind != VALUE_MAP)
		locate_in_record(row, object.record);
	else
		locate_in_map(row, row->has_fields ? &object : NULL);

	for (int i = 0; row->has_also && i < row->count; i++)
	{
		RowColumn *column = &row->columns[i];

		if (column->also != NULL &&
			!value_follow(&row->root, column->also, 0, &column->found))
			column->found.kind = VALUE_ABSENT;
	}
	return true;
}

static inline const Value *
value_of(const RowReader *row, const RowColumn *column)
{
	return likely(column->slot >= 0) ? &row->fields[column->slot] : &column->found;
}

bool
row_has_fields(const RowReader *row)
{
	return row->has_fields;
}

const Value *
row_value(const RowReader *row, int column)
{
	const Value *value = value_of(row, &row->columns[column]);

	return value->kind != VALUE_ABSENT ? value : NULL;
}

static bool
fail_in_column(const RowReader *row, const RowColumn *column, Failure *failure)
{
	if (column->also != NULL)
		return fail_in(row, column->also, failure);
	failure_in_field(failure, column->datum.field, column->datum.field_length);
	return fail_in(row, row->path, failure);
}

/* Copying a fixed size takes less time than mispredicting a string's length. */
static inline text *
string_to_text(const RowReader *row, const Value *string)
{
	text *result;

	if (string->length > SHORT_TEXT_BYTES || row->size < SHORT_TEXT_BYTES ||
		(uintptr_t) string->bytes - (uintptr_t) row->data >
			row->size - SHORT_TEXT_BYTES)
		return cstring_to_text_with_len(string->bytes, (int) string->length);
	result = palloc(VARHDRSZ + SHORT_TEXT_BYTES);
	SET_VARSIZE(result, VARHDRSZ + string->length);
	memcpy(VARDATA(result), string->bytes, SHORT_TEXT_BYTES);
	return result;
}

bool
row_convert(RowReader *row, int number, Size held, NullableDatum *out, Failure *failure)
{
	static const Value null_value = {.kind = VALUE_NULL};
	const RowColumn *column = &row->columns[number];
	const Value *value = value_of(row, column);

	out->isnull = false;
	if (column->copies_strings && value->kind == VALUE_STRING)
		out->value = PointerGetDatum(string_to_text(row, value));
	else if (column->plain_kinds >> value->kind & 1)
		*out = datum_of_plain_value(value);
	else if (column->type == JSONBOID && value->kind >= VALUE_ARRAY)
	{
		out->value = PointerGetDatum(
			value_to_jsonb_within(value, row->data, row->size, failure));
		return DatumGetPointer(out->value) != NULL ||
			   fail_in_column(row, column, failure);
	}
	else
	{
		/* A missing field is converted too, as a domain may refuse NULL. */
		out->isnull = true;
		return value_to_datum(value->kind != VALUE_ABSENT ? value : &null_value,
							  column->datum.target, held, out, failure) ||
			   fail_in_column(row, column, failure);
	}
	return true;
}

/* A short message can repeat a long symbol or default in every column. */
bool
row_take(RowReader *row, int number, NullableDatum *out, Failure *failure)
{
	if (!row_convert(row, number, row->taken, out, failure))
		return false;
	if (!row->columns[number].is_varlena || out->isnull)
		return true;
	CHECK_FOR_INTERRUPTS();
	row->taken += datumGetSize(out->value, false, -1);
	return row->taken <= MAX_RESULT_BYTES || fail_too_large(failure) ||
		   fail_in_column(row, &row->columns[number], failure);
}

bool
row_take_all(RowReader *row, NullableDatum *datums, Failure *failure)
{
	for (int i = 0; i < row->count; i++)
	{
		if (!row_take(row, i, &datums[i], failure))
			return false;
	}
	return true;
}

/* Of its strings and finished jsonb, which a plan's symbols and defaults are. */
static uint64
count_bytes(const Value *value)
{
	const Value *items;
	uint32 count;
	uint64 bytes = 0;

	switch (value->kind)
	{
		case VALUE_STRING:
		case VALUE_BYTES:
		case VALUE_JSON_TEXT:
		case VALUE_DECIMAL:
			return value->length;
		case VALUE_JSONB:
			return VARSIZE(value->jsonb);
		case VALUE_ARRAY:
		case VALUE_MAP:
			items = value->items;
			count = value->length;
			break;
		case VALUE_RECORD:
		case VALUE_SPARSE_RECORD:
			items = value->record->fields;
			count = value->record->shape->count;
			break;
		default:
			return 0;
	}
	check_stack_depth();
	for (uint32 i = 0; i < count; i++)
		bytes += count_bytes(&items[i]);
	return bytes;
}

/* Whether the columns could pass the limit on a result. */
static pg_noinline bool
may_be_too_large(const RowReader *row)
{
	const Tape *tape = &row->tape;
	uint64 values = tape->allocated > 0 ? tape->allocated + TAPE_INLINE_VALUES
										: (uint64) (tape->next - tape->first_block);

	if (row->size > SMALL_MESSAGE_BYTES ||
		(int64) MAX_RESULT_BYTES - tape->room > SMALL_MESSAGE_BYTES)
		return true;
	return values * (row->plan->size + row->size) > SAFE_BYTES &&
		   count_bytes(&row->root) > SAFE_BYTES;
}

bool
row_check(RowReader *row, NullableDatum *datums, bool *converted, Failure *failure)
{
	const RowColumn *columns = row->columns;
	int count = row->count;

	if (unlikely(row->nul.met || row->size > SMALL_MESSAGE_BYTES ||
				 row->tape.room < row->safe_room) &&
		(row->nul.met || may_be_too_large(row)))
	{
		memset(converted, true, count);
		return row_take_all(row, datums, failure);
	}
	for (int i = 0; i < count; i++)
	{
		const Value *value = value_of(row, &columns[i]);
		int kind = value->kind;

		datums[i] = datum_of_plain_value(value);
		converted[i] = columns[i].plain_kinds >> kind & 1;
		if (likely(columns[i].sure_kinds >> kind & 1) ||
			datum_is_sure(value, columns[i].datum.target))
			continue;
		converted[i] = true;
		if (!row_take(row, i, &datums[i], failure))
			return false;
	}
	return true;
}
