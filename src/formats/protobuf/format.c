/*
 * format.c
 *		Protobuf's table of functions.
 */
#include "postgres.h"

#include "formats/protobuf/decode.h"
#include "formats/protobuf/descriptor.h"
#include "formats/protobuf/encode.h"
#include "formats/protobuf/framing.h"
#include "formats/tags.h"

static void *
parse(const Format *format, const SchemaSource *source, Failure *failure)
{
	return protobuf_parse(source, failure);
}

static char *
print(const void *schema, PrintStyle style)
{
	return style == PRINT_SERIALIZED ? descriptor_write(schema)
									 : protobuf_print(schema, style);
}

static List *
compare(const void *reader, const void *writer, bool lenient)
{
	return protobuf_compare(reader, writer);
}

static void *
make_plan(const void *writer, const void *reader, bool native, Failure *failure)
{
	return protobuf_plan(writer, reader, native, failure);
}

static bool
decode(const void *plan, const Payload *payload, Tape *tape, Value *out,
	   Failure *failure)
{
	return protobuf_decode(plan, payload, NULL, tape, out, failure);
}

static bool
extract(const void *plan, const Payload *payload, const ValuePath *path, Tape *tape,
		Value *out, Failure *failure)
{
	return protobuf_decode(plan, payload, path, tape, out, failure);
}

static bool
encode(void *schema, const Jsonb *value, const Envelope *envelope, StringInfo out,
	   Failure *failure)
{
	return protobuf_encode(schema, value, envelope, out, failure);
}

static bool
unframe(const void *schema, const Payload *payload, StringInfo out, Failure *failure)
{
	WireInput body;

	if (protobuf_open_payload(schema, payload, &body, failure) == NULL)
		return false;
	appendBinaryStringInfo(out, body.next, (int) wire_left(&body));
	return true;
}

static bool
list_columns(const void *schema, const ValuePath *path, List **columns,
			 Failure *failure)
{
	return protobuf_columns(schema, path, columns, failure);
}

const Format protobuf_format = {
	.name = "PROTOBUF",
	.has_named_types = true,
	.parse = parse,
	.print = print,
	.compare = compare,
	.tagging = &protobuf_tagging,
	.plan = make_plan,
	.decode = decode,
	.extract = extract,
	.encode = encode,
	.unframe = unframe,
	.columns = list_columns,
};
