/*
 * format.c
 *		Protobuf's table of functions.
 */
#include "postgres.h"

#include "formats/protobuf/decode.h"
#include "formats/protobuf/descriptor.h"
#include "formats/protobuf/encode.h"
#include "formats/protobuf/framing.h"
#include "formats/fields.h"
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
make_plan(const void *writer, const void *reader, const PlanOptions *options,
		  Failure *failure)
{
	return protobuf_plan(writer, reader, options, failure);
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
frame(const void *schema, const Payload *payload, StringInfo out, Failure *failure)
{
	const ProtoMessage *message =
		protobuf_find_message(schema, payload->envelope.type_name, failure);

	if (message == NULL || !protobuf_append_indexes(schema, message, out, failure))
		return false;
	appendBinaryStringInfo(out, payload->data, (int) payload->size);
	return true;
}

static List *
list_types(const void *schema)
{
	return protobuf_event_types(schema);
}

static const char *
sent_type(const void *plan, const Payload *payload, const Value *value)
{
	WireInput body;
	Failure failure;
	const ProtoMessage *message = protobuf_open_payload(
		((const ProtoPlan *) plan)->writer, payload, &body, &failure);

	return message != NULL ? proto_full_name(&message->element) : NULL;
}

static bool
list_columns(const void *schema, const char *type, const ValuePath *path,
			 List **columns, Failure *failure)
{
	return protobuf_columns(schema, type, path, columns, failure);
}

const Format protobuf_format = {
	.name = "PROTOBUF",
	.has_named_types = true,
	.parse = parse,
	.print = print,
	.compare = compare,
	.tagging = &protobuf_tagging,
	.listing = &protobuf_listing,
	.plan = make_plan,
	.decode = decode,
	.extract = extract,
	.encode = encode,
	.unframe = unframe,
	.frame = frame,
	.types = list_types,
	.sent_type = sent_type,
	.columns = list_columns,
};
