/*
 * read_key.c
 *		A record's key as the values of the table's key columns.
 */
#include "postgres.h"

#include "libpq/pqformat.h"
#include "utils/builtins.h"

#include "formats/json_schema/payload.h"
#include "output/datum.h"
#include "sinks/sink.h"

typedef enum KeyFormat
{
	KEY_FRAMED,
	KEY_TEXT,
	KEY_BYTES,
	KEY_INT,
	KEY_LONG,
	KEY_JSON
} KeyFormat;

static const char *const format_names[] = {
	[KEY_FRAMED] = "framed", [KEY_TEXT] = "text", [KEY_BYTES] = "bytes",
	[KEY_INT] = "int",       [KEY_LONG] = "long", [KEY_JSON] = "json"};

struct KeyReader
{
	KeyFormat format;
	bool is_whole; /* the key has no fields, and fills one column */
	DatumColumn columns[FLEXIBLE_ARRAY_MEMBER]; /* as in Sink.key */
};

KeyReader *
key_reader_make(const Sink *sink)
{
	const char *format = json_text_string_member(sink->plan, "key_format");
	const JsonNode *fields = plan_list(sink->plan, "key_fields");
	KeyReader *reader;

	if (format == NULL || !sink_is_keyed(sink))
		return NULL;
	if (fields->count != list_length(sink->key))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("plan of a sink lacks a field for each key column"));

	reader = palloc0(sizeof(KeyReader) + sizeof(DatumColumn) * fields->count);
	for (KeyFormat i = 0; i < lengthof(format_names); i++)
	{
		if (strcmp(format, format_names[i]) == 0)
			reader->format = i;
	}
	for (int i = 0; i < fields->count; i++)
	{
		const JsonNode *field = &fields->children[i];
		const Column *column = &sink->columns[list_nth_int(sink->key, i)];

		reader->is_whole = strcmp(plan_string(field, "kind"), "whole") == 0;
		reader->columns[i] = datum_column_make(plan_string(field, "origin"),
											   column->type, column->typmod);
		datum_target_refuse_rounding(reader->columns[i].target);
	}
	return reader;
}

static bool
fail_other_fields(Failure *failure)
{
	fail(failure, ERRCODE_DATA_EXCEPTION,
		 "its fields are not those of the table's key, as after a change of the key's "
		 "schema");
	return failure_hint(failure, "Keys of another kind need another table.");
}

static uint32
count_fields(const Value *object)
{
	return object->kind == VALUE_MAP ? object->length / 2
									 : (uint32) object->record->shape->count;
}

static bool
convert_key(const Sink *sink, const Value *key, Change *change, Failure *failure)
{
	KeyReader *reader = sink->key_reader;
	Size held = 0;
	Value object;

	if (!reader->is_whole &&
		(sink->key == NIL || !value_as_object(key, &object, failure) ||
		 count_fields(&object) != (uint32) list_length(sink->key)))
		return fail_other_fields(failure);
	if (reader->is_whole &&
		(key->kind == VALUE_RECORD || key->kind == VALUE_SPARSE_RECORD))
		return fail_other_fields(failure);

	for (int i = 0; i < list_length(sink->key); i++)
	{
		DatumColumn *column = &reader->columns[i];
		const Value *value = reader->is_whole ? key : datum_find_field(&object, column);
		int at = list_nth_int(sink->key, i);
		NullableDatum datum = {.isnull = true};

		if (value == NULL)
			return fail_other_fields(failure);
		if (!value_to_datum(value, column->target, held, &datum, failure) ||
			!datum_count_size(&held, column->target, datum, failure))
			return reader->is_whole
					   ? false
					   : failure_in_field(failure, column->field, column->field_length);
		if (datum.isnull)
			return fail(failure, ERRCODE_NOT_NULL_VIOLATION,
						"it has null for column \"%s\"", sink->columns[at].name);
		change->values[at] = datum.value;
		change->nulls[at] = false;
	}
	return true;
}

static bool
read_framed(const Sink *sink, Change *change, Failure *failure)
{
	MemoryContext caller = MemoryContextSwitchTo(sink->scratch);
	CachedSchema *schema = NULL;
	Message message;
	Value key;
	Tape tape;

	tape_init(&tape);
	if (record_part_unframe(&change->record.key, &message, failure))
		schema = message_decode(&message, NO_READER, CACHE_NATIVE_PLAN, NULL, &tape,
								&key, failure);
	MemoryContextSwitchTo(caller);
	return schema != NULL &&
		   message_finish(schema, convert_key(sink, &key, change, failure), failure);
}

/* jsonb's input raises if the key is not JSON. */
static bool
read_plain(KeyFormat format, Bytes bytes, Value *out, Failure *failure)
{
	StringInfoData number = {.data = unconstify(char *, bytes.data),
							 .len = bytes.length};
	int size = format == KEY_INT ? sizeof(int32) : sizeof(int64);

	*out = (Value){.kind = format == KEY_BYTES ? VALUE_BYTES : VALUE_STRING,
				   .bytes = bytes.data,
				   .length = bytes.length};
	if (format == KEY_INT || format == KEY_LONG)
	{
		if (bytes.length != size)
			return fail(failure, ERRCODE_DATA_EXCEPTION, "it has %d bytes, not %d",
						bytes.length, size);
		*out =
			(Value){.kind = VALUE_INTEGER,
					.integer = format == KEY_INT ? (int32) pq_getmsgint(&number, size)
												 : pq_getmsgint64(&number)};
	}
	else if (format != KEY_BYTES && !text_is_clean(bytes.data, bytes.length))
	{
		fail_unclean_text(failure, bytes.data, bytes.length, 0);
		return failure_hint(failure, "If the keys are not text, set key_format.");
	}
	else if (format == KEY_JSON)
	{
		out->kind = VALUE_JSONB;
		out->jsonb = json_payload_to_jsonb(bytes.data, bytes.length, failure);
		return out->jsonb != NULL;
	}
	return true;
}

bool
key_read(const Sink *sink, Change *change, Failure *failure)
{
	KeyFormat format = sink->key_reader->format;
	Bytes bytes = change->record.key.bytes;
	Value key;

	if (bytes.data == NULL)
	{
		fail(failure, ERRCODE_NOT_NULL_VIOLATION, "record has no key");
		return failure_hint(failure, "Give the source a key, or the sink key_columns.");
	}
	if (format == KEY_FRAMED ? read_framed(sink, change, failure)
							 : read_plain(format, bytes, &key, failure) &&
								   convert_key(sink, &key, change, failure))
		return true;
	failure->message =
		psprintf("bad %s key: %s", format_names[format], failure->message);
	return false;
}
