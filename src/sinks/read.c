/*
 * read.c
 *		What a record means for the table.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "sinks/sink.h"
#include "views/row.h"

/* An error may quote a whole value. */
#define REASON_BYTES 2000

/* How the values of one writer's schema fill the table. */
typedef struct Layout
{
	int32 schema_id;
	RowReader *reader;
	int *fields; /* by column: its number in the reader, or -1 */
} Layout;

static Layout *
layout_make(const Sink *sink, int32 schema_id, const JsonNode *node)
{
	const JsonNode *fields = plan_list(node, "fields");
	Datum reading =
		DirectFunctionCall1(jsonb_in, CStringGetDatum(plan_string(node, "reading")));
	Layout *layout = palloc(sizeof(Layout));

	layout->schema_id = schema_id;
	layout->reader = row_reader_make(reading_from_jsonb(DatumGetJsonbP(reading)));
	layout->fields = palloc(sizeof(int) * sink->column_count);
	for (int i = 0; i < sink->column_count; i++)
		layout->fields[i] = -1;

	for (int i = 0; i < fields->count; i++)
	{
		const JsonNode *field = &fields->children[i];
		int at = sink_find_column(sink, plan_string(field, "name"));

		if (at < 0)
			continue;
		layout->fields[at] =
			row_add_column(layout->reader, plan_string(field, "origin"),
						   strcmp(plan_string(field, "kind"), "also") == 0,
						   sink->columns[at].type, sink->columns[at].typmod);
		if (sink->created &&
			json_text_member(json_text_member(sink->plan, "column_types"),
							 plan_string(field, "origin")) == NULL)
			row_refuse_rounding(layout->reader, layout->fields[at]);
		if (sink->columns[at].type == BYTEAOID && plan_flag(node, "is_avro") &&
			strcmp(plan_string(field, "type"), "text") == 0)
			row_take_strings_as_bytes(layout->reader, layout->fields[at]);
	}
	return layout;
}

/* Before any record is read, so that a fault here is blamed on none. */
void
layouts_open(Sink *sink)
{
	const JsonNode *list = plan_list(sink->plan, "layouts");

	for (int i = 0; i < list->count; i++)
	{
		int64 id = 0;

		json_text_int64(json_text_member(&list->children[i], "schema_id"), &id);
		sink->layouts =
			lappend(sink->layouts, layout_make(sink, (int32) id, &list->children[i]));
	}
}

/* NULL on failure. */
static const Layout *
find_layout(const Sink *sink, int32 schema_id, Failure *failure)
{
	CachedSchema *schema;

	foreach_ptr(Layout, layout, sink->layouts)
	{
		if (layout->schema_id == schema_id)
			return layout;
	}
	schema = cache_acquire(schema_id, NO_READER, CACHE_SCHEMA_ONLY, failure);
	if (schema != NULL)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("schema id %d was registered during the batch", schema_id));
	return NULL;
}

static void
set_value(Change *change, int column, NullableDatum value)
{
	change->values[column] = value.value;
	change->nulls[column] = value.isnull;
}

static NullableDatum
record_column(const Sink *sink, const Record *record, ColumnSource source)
{
	switch (source)
	{
		case FROM_TOPIC:
			return (NullableDatum){sink->topic};
		case FROM_PARTITION:
			return (NullableDatum){Int32GetDatum(record->partition)};
		case FROM_OFFSET:
			return (NullableDatum){Int64GetDatum(record->offset)};
		case FROM_TIMESTAMP:
			return record_timestamp(record);
		case FROM_KEY:
			return record_part_framed(&record->key);
		case FROM_VALUE:
			return record_part_framed(&record->value);
		case FROM_HEADERS:
			return record_headers(record);
		case FROM_FIELD:
			break;
	}
	return (NullableDatum){.isnull = true};
}

static bool
convert_field(const Sink *sink, const Layout *layout, int at, const Value *value,
			  NullableDatum *out, Failure *failure)
{
	const Column *column = &sink->columns[at];

	/* A default that the sink gave a column is only for versions without the field. */
	if (value == NULL && column->fallback != NULL &&
		(!sink->created || (layout->fields[at] < 0 && row_has_fields(layout->reader))))
		out->value = ExecEvalExpr(column->fallback, sink->expressions, &out->isnull);
	else if (layout->fields[at] < 0)
		out->isnull = true;
	else
		return row_take(layout->reader, layout->fields[at], out, failure);
	return true;
}

static const Value *
field_value(const Layout *layout, int at)
{
	return layout->fields[at] < 0 ? NULL
								  : row_value(layout->reader, layout->fields[at]);
}

/* A column that both the key and the value have can hold only one of them. */
static bool
check_agrees_with_key(const Sink *sink, const Layout *layout, int at,
					  const Change *change, Failure *failure)
{
	const Column *column = &sink->columns[at];
	const Value *value = field_value(layout, at);
	NullableDatum other = {.isnull = true};

	if (value == NULL || is_unavailable_value(value))
		return true;
	if (!convert_field(sink, layout, at, value, &other, failure))
		return false;
	if (other.isnull || ApplySortComparator(change->values[at], false, other.value,
											false, column->order) == 0)
		return true;
	return fail(failure, ERRCODE_DATA_EXCEPTION,
				"the key and the value differ in their field \"%s\"", column->name);
}

static bool
read_key_columns(const Sink *sink, const Layout *layout, Change *change,
				 Failure *failure)
{
	for (int i = 0; i < list_length(sink->key); i++)
	{
		int at = list_nth_int(sink->key, i);
		const Value *value = field_value(layout, at);
		NullableDatum datum = {.isnull = true};

		if (value != NULL && !is_unavailable_value(value) &&
			!convert_field(sink, layout, at, value, &datum, failure))
			return false;
		if (datum.isnull)
			return fail(failure, ERRCODE_NOT_NULL_VIOLATION,
						"record has no value for key column \"%s\"",
						sink->columns[at].name);
		set_value(change, at, datum);
	}
	change->has_key = true;
	return true;
}

static bool
read_fields(const Sink *sink, const Layout *layout, Change *change, Failure *failure)
{
	for (int i = 0; i < sink->column_count && sink->columns[i].source == FROM_FIELD;
		 i++)
	{
		const Value *value = field_value(layout, i);
		NullableDatum datum = {.isnull = true};

		if (sink->columns[i].is_key)
		{
			if (sink->key_reader != NULL &&
				!check_agrees_with_key(sink, layout, i, change, failure))
				return false;
		}
		else if (sink_is_keyed(sink) && value != NULL && is_unavailable_value(value))
		{
			if (change->kept == NULL)
				change->kept = palloc0(sink->column_count);
			change->kept[i] = true;
		}
		else if (convert_field(sink, layout, i, value, &datum, failure))
			set_value(change, i, datum);
		else
			return false;
	}
	return true;
}

/* NULL on failure, or for a message of another type. Works in the scratch context. */
static const Layout *
decode_value(const Sink *sink, const Record *record, RowVerdict *verdict,
			 Failure *failure)
{
	MemoryContext caller = MemoryContextSwitchTo(sink->scratch);
	const Layout *layout = NULL;
	Message message;

	*verdict = ROW_BAD;
	if (sink->bare_schema_id != NO_READER)
		message_from_bare(
			(bytea *) DatumGetPointer(record_part_bare(&record->value).value),
			sink->bare_schema_id, NULL, &message);
	if (sink->bare_schema_id != NO_READER ||
		record_part_unframe(&record->value, &message, failure))
		layout = find_layout(sink, message.schema_id, failure);
	if (layout != NULL)
		*verdict = row_decode(layout->reader, &message, failure);
	MemoryContextSwitchTo(caller);
	return *verdict == ROW_GOOD ? layout : NULL;
}

static bool
locate_fields(const Sink *sink, const Layout *layout, Failure *failure)
{
	MemoryContext caller = MemoryContextSwitchTo(sink->scratch);
	bool located = row_locate(layout->reader, failure);

	MemoryContextSwitchTo(caller);
	if (located && sink_is_keyed(sink) && !row_has_fields(layout->reader))
		return fail(failure, ERRCODE_DATA_EXCEPTION,
					"value has null in place of a row");
	return located;
}

static bool
read_truncate(const Sink *sink, Change *change, Failure *failure)
{
	change->has_key = false;
	if (plan_flag(sink->plan, "has_one_partition"))
		return true;

	/* A replay cannot stop, so there it stays a reject. */
	if (sink->rejects_after == 0)
		change->kind = CHANGE_HALT;
	fail(
		failure, ERRCODE_FEATURE_NOT_SUPPORTED,
		"a truncate cannot be ordered among the changes in the topic's other partitions");
	return failure_hint(failure,
						"Copy the table anew, through a topic of one partition.");
}

/* Sets the change's kind, which a failure leaves to the caller. */
static bool
read_change(const Sink *sink, Change *change, Failure *failure)
{
	Failure key_failure;
	const Layout *layout = NULL;
	RowVerdict verdict;

	MemoryContextReset(sink->scratch);
	if (sink->key_reader != NULL)
		change->has_key = key_read(sink, change, &key_failure);
	if (unlikely(change->record.header_count == HEADERS_LOST))
		return fail_lost_headers(failure);
	if (sink->mode == SINK_LOG)
		return true;

	if (change->record.value.bytes.data != NULL)
	{
		layout = decode_value(sink, &change->record, &verdict, failure);
		if (layout == NULL)
		{
			change->kind = CHANGE_NONE;
			return verdict == ROW_OTHER_TYPE;
		}
		if (sink->mode == SINK_DEBEZIUM &&
			!debezium_read_operation(row_root(layout->reader), &change->kind, failure))
			return false;
	}
	else if (sink->key_reader == NULL)
	{
		/* Debezium's own delete has come before its tombstone. */
		change->kind = CHANGE_NONE;
		return sink->mode != SINK_UPSERT ||
			   fail(failure, ERRCODE_DATA_EXCEPTION,
					"a tombstone has no value to take the key_columns from");
	}
	else
		change->kind = CHANGE_DELETE;

	if (change->kind == CHANGE_TRUNCATE)
		return read_truncate(sink, change, failure);
	if (sink->key_reader != NULL && !change->has_key)
	{
		*failure = key_failure;
		return false;
	}
	if (change->kind == CHANGE_DELETE && change->has_key)
		return true;

	return locate_fields(sink, layout, failure) &&
		   (!sink_is_keyed(sink) || change->has_key ||
			read_key_columns(sink, layout, change, failure)) &&
		   (change->kind == CHANGE_DELETE ||
			read_fields(sink, layout, change, failure));
}

void
change_set_reason(Change *change, const char *text, const char *hint)
{
	int length = pg_mbcliplen(text, (int) strlen(text), REASON_BYTES);
	bool has_stop = length > 0 && text[length - 1] == '.';

	change->reason =
		hint == NULL ? pnstrdup(text, length)
					 : psprintf("%.*s%s %s", length, text, has_stop ? "" : ".", hint);
}

void
change_read(const Sink *sink, Change *change)
{
	int count = sink->column_count;
	Failure failure;

	change->kind = CHANGE_ROW;
	change->values = palloc((sizeof(Datum) + sizeof(bool)) * count);
	change->nulls = (bool *) (change->values + count);
	for (int i = 0; i < count; i++)
		set_value(change, i,
				  record_column(sink, &change->record, sink->columns[i].source));
	if (read_change(sink, change, &failure))
		return;
	if (change->kind != CHANGE_HALT)
		change->kind = CHANGE_REJECT;
	change_set_reason(change, failure_text(&failure), failure.hint);
}
