/*
 * format.c
 *		Avro's table of functions.
 */
#include "postgres.h"

#include "formats/avro/cursor.h"
#include "formats/avro/decode.h"
#include "formats/avro/encode.h"
#include "formats/fields.h"
#include "formats/tags.h"

static void *
parse(const Format *format, const SchemaSource *source, Failure *failure)
{
	return avro_parse(source, failure);
}

static char *
print(const void *schema, PrintStyle style)
{
	return avro_print(schema, style);
}

static List *
compare(const void *reader, const void *writer, bool lenient)
{
	return avro_compare(reader, writer);
}

static void *
make_plan(const void *writer, const void *reader, const PlanOptions *options,
		  Failure *failure)
{
	return avro_plan(writer, reader, options);
}

static bool
plan_stands_alone(const void *plan)
{
	return true;
}

static bool
decode(const void *plan, const Payload *payload, Tape *tape, Value *out,
	   Failure *failure)
{
	return avro_decode_payload(plan, payload, tape, out, failure);
}

static bool
extract(const void *plan, const Payload *payload, const ValuePath *path, Tape *tape,
		Value *out, Failure *failure)
{
	return avro_extract(plan, payload, path, tape, out, failure);
}

/* Confluent's framing leaves out the length of a top-level bytes value. */
static bool
unframe(const void *schema, const Payload *payload, StringInfo out, Failure *failure)
{
	if (((const AvroSchema *) schema)->root->kind == AVRO_KIND_BYTES)
		avro_append_long(out, (int64) payload->size);
	appendBinaryStringInfo(out, payload->data, (int) payload->size);
	return true;
}

static bool
frame(const void *schema, const Payload *payload, StringInfo out, Failure *failure)
{
	const char *bytes = payload->data;
	Size length = payload->size;
	AvroCursor cursor;

	avro_cursor_init(&cursor, payload, failure);
	if (((const AvroSchema *) schema)->root->kind == AVRO_KIND_BYTES &&
		!(avro_read_bytes(&cursor, &bytes, &length) &&
		  avro_read_end(&cursor, &payload->envelope)))
		return false;
	appendBinaryStringInfo(out, bytes, (int) length);
	return true;
}

static List *
list_types(const void *schema)
{
	return avro_event_types(schema);
}

static const char *
sent_type(const void *plan, const Payload *payload, const Value *value)
{
	return avro_sent_type(plan, payload);
}

static bool
encode(void *schema, const Jsonb *value, const Envelope *envelope, StringInfo out,
	   Failure *failure)
{
	return avro_encode_jsonb(schema, value, envelope, out, failure);
}

static bool
list_columns(const void *schema, const char *type, const ValuePath *path,
			 List **columns, Failure *failure)
{
	return avro_columns(schema, type, path, columns, failure);
}

static int64
fingerprint(const void *schema)
{
	return avro_schema_fingerprint(schema);
}

const Format avro_format = {
	.name = "AVRO",
	.parse = parse,
	.print = print,
	.compare = compare,
	.tagging = &avro_tagging,
	.listing = &avro_listing,
	.plan = make_plan,
	.plan_stands_alone = plan_stands_alone,
	.decode = decode,
	.extract = extract,
	.encode = encode,
	.unframe = unframe,
	.frame = frame,
	.types = list_types,
	.sent_type = sent_type,
	.columns = list_columns,
	.fingerprint = fingerprint,
};
