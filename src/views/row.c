/*
 * row.c
 *		From a message to the typed columns of a reading.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "framing/message.h"
#include "output/datum.h"
#include "views/row.h"

/* Up to this size, a message is taken not to break the limit on a result. */
#define SMALL_MESSAGE_BYTES (64 * 1024)

typedef struct RowColumn
{
	const Value *value; /* in the present row, or NULL */
	uint32 sure_kinds;
	bool is_varlena;
	DatumColumn datum;
	ValuePath *also; /* or NULL */
	Value also_value;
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

	/* The present row. Its Values point into the plan, which is held for that. */
	CachedSchema *plan; /* or NULL */
	uint64 plan_epoch;
	int32 schema_id;
	Size size;
	NulRule nul;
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
	RowColumn column = {.datum = datum_column_make(pstrdup(origin), type, typmod),
						.is_varlena = get_typlen(type) == -1};

	column.sure_kinds = datum_sure_kinds(column.datum.target);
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

RowVerdict
row_decode(RowReader *row, const Message *message, Failure *failure)
{
	const Reading *reading = row->reading;
	Payload payload = message->payload;
	CachedSchema *plan;

	release_plan(row);
	tape_init(&row->tape);
	row->schema_id = message->schema_id;
	row->size = payload.size;
	row->nul = (NulRule){.replacement = reading->nul};
	payload.envelope.nul = &row->nul;

	plan = cache_acquire_for_view(message->schema_id, reading->reader_id,
								  &reading->type, row->plan_key, failure);
	if (unlikely(plan == NULL || !message_run_plan(plan, &payload, NULL, &row->tape,
												   &row->root, failure)))
		return failure->other_type && reading->only ? judge_other_type(message, failure)
													: ROW_BAD;
	row->plan = plan;
	row->plan_epoch = cache_epoch;
	return ROW_GOOD;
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

bool
row_locate(RowReader *row, Failure *failure)
{
	Value found;
	Value object;

	row->has_fields =
		value_follow(&row->root, row->path, 0, &found) && !value_is_null(&found);
	if (row->has_fields && !value_as_object(&found, &object, failure))
		return fail_in(row, row->path, failure);

	for (RowColumn *column = row->columns; column < row->columns + row->count; column++)
	{
		if (unlikely(column->also != NULL))
			column->value =
				value_follow(&row->root, column->also, 0, &column->also_value)
					? &column->also_value
					: NULL;
		else
			column->value =
				row->has_fields ? datum_find_field(&object, &column->datum) : NULL;
	}
	return true;
}

bool
row_has_fields(const RowReader *row)
{
	return row->has_fields;
}

const Value *
row_value(const RowReader *row, int column)
{
	return row->columns[column].value;
}

static bool
fail_in_column(const RowReader *row, const RowColumn *column, Failure *failure)
{
	if (column->also != NULL)
		return fail_in(row, column->also, failure);
	failure_in_field(failure, column->datum.field, column->datum.field_length);
	return fail_in(row, row->path, failure);
}

bool
row_convert(RowReader *row, int number, NullableDatum *out, Failure *failure)
{
	static const Value null_value = {.kind = VALUE_NULL};
	const RowColumn *column = &row->columns[number];

	/* A missing field is converted too, as a domain may refuse NULL. */
	out->isnull = true;
	return value_to_datum(column->value != NULL ? column->value : &null_value,
						  column->datum.target, out, failure) ||
		   fail_in_column(row, column, failure);
}

static inline bool
is_sure_to_fit(const RowColumn *column)
{
	const Value *value = column->value;

	if (column->sure_kinds & 1 << (value != NULL ? value->kind : VALUE_NULL))
		return true;
	return value != NULL && value->kind == VALUE_ARRAY &&
		   datum_is_sure_array(value, column->datum.target);
}

bool
row_check(RowReader *row, bool all, NullableDatum *datums, bool *converted,
		  Failure *failure)
{
	Size size = 0;

	all |= row->nul.met || row->size > SMALL_MESSAGE_BYTES ||
		   (int64) MAX_RESULT_BYTES - row->tape.room > SMALL_MESSAGE_BYTES;
	for (int i = 0; i < row->count; i++)
	{
		const RowColumn *column = &row->columns[i];

		converted[i] = all || !is_sure_to_fit(column);
		if (!converted[i])
			continue;
		if (!row_convert(row, i, &datums[i], failure))
			return false;
		if (!column->is_varlena || datums[i].isnull)
			continue;

		/* A short message can repeat a long symbol or default in every column. */
		CHECK_FOR_INTERRUPTS();
		size += datumGetSize(datums[i].value, false, -1);
		if (size > MAX_RESULT_BYTES)
			return fail_too_large(failure) || fail_in_column(row, column, failure);
	}
	return true;
}
