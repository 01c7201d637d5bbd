/*
 * framing.c
 *		Which of a schema's messages a payload holds.
 *
 * Confluent's framing says so with indexes: a count, then the position of each message
 * on the way down from the file, all as zigzag varints. A count of 0 means the first.
 */
#include "postgres.h"

#include "formats/protobuf/framing.h"

const ProtoMessage *
protobuf_find_message(const ProtoSchema *schema, const char *name, Failure *failure)
{
	const ProtoFile *file = schema->message_file;
	const ProtoMessage *message;

	if (name == NULL)
	{
		if (file->declared.messages != NIL)
			return linitial(file->declared.messages);
		fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
			 "Protobuf schema declares no message");
		return NULL;
	}
	message = proto_resolve_message(schema, file->element.scope, name);
	if (message != NULL && !message->map_entry)
		return message;
	fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
		 "Protobuf schema has no message \"%s\"", name);
	failure_hint(failure,
				 "Name a nested message as Outer.Inner. The package is optional.");
	return NULL;
}

List *
protobuf_event_types(const ProtoSchema *schema)
{
	List *messages = list_copy(schema->message_file->declared.messages);
	List *types = NIL;

	/* The list grows while it is read. */
	for (int i = 0; i < list_length(messages); i++)
	{
		const ProtoMessage *message = list_nth(messages, i);

		if (!message->map_entry)
			types = add_event_type(types, proto_full_name(&message->element), NIL);
		messages = list_concat(messages, message->nested.messages);
	}
	return types;
}

const ProtoMessage *
protobuf_find_event(const ProtoSchema *schema, const char *name)
{
	const ProtoMessage *message = proto_resolve_message(schema, &schema->root, name);

	return message != NULL && message->element.file == schema->message_file &&
				   !message->map_entry
			   ? message
			   : NULL;
}

const ProtoMessage *
protobuf_shown_message(const ProtoSchema *schema, const char *name, Failure *failure)
{
	const ProtoMessage *message =
		name != NULL ? protobuf_find_event(schema, name) : NULL;

	return message != NULL ? message : protobuf_find_message(schema, name, failure);
}

static pg_noinline const ProtoMessage *
fail_indexes(Failure *failure, int64 offset)
{
	fail_at(failure, offset, ERRCODE_INVALID_BINARY_REPRESENTATION,
			"message indexes name no message of the Protobuf schema");
	failure_hint(failure, "If the producer writes no indexes, pass what follows the "
						  "header to schema_registry.protobuf_decode().");
	return NULL;
}

const ProtoMessage *
protobuf_open_payload(const ProtoSchema *schema, const Payload *payload,
					  WireInput *body, Failure *failure)
{
	const List *choices = schema->message_file->declared.messages;
	const ProtoMessage *message = NULL;
	uint64 count;

	*body = (WireInput){payload->data, payload->data + payload->size};
	if (!payload->envelope.confluent)
		return protobuf_find_message(schema, payload->envelope.type_name, failure);

	if (wire_read_varint(body, &count) != WIRE_OK || zigzag_decode(count) < 0 ||
		choices == NIL)
		return fail_indexes(failure, payload->offset);
	if (count == 0)
		return linitial(choices);

	for (int64 left = zigzag_decode(count); left > 0; left--)
	{
		int64 offset = payload->offset + (body->next - payload->data);
		uint64 bits;

		if (wire_read_varint(body, &bits) != WIRE_OK ||
			(uint64) zigzag_decode(bits) >= (uint64) list_length(choices))
			return fail_indexes(failure, offset);
		message = list_nth(choices, (int) zigzag_decode(bits));
		if (message->map_entry)
			return fail_indexes(failure, offset);
		choices = message->nested.messages;
	}
	return message;
}

static int
position_of(const ProtoMessage *message)
{
	const ProtoElement *scope = message->element.scope;
	const ProtoDeclarations *declared = scope->kind == ELEMENT_MESSAGE
											? &((const ProtoMessage *) scope)->nested
											: &message->element.file->declared;
	int position = 0;

	while (list_nth(declared->messages, position) != message)
		position++;
	return position;
}

bool
protobuf_append_indexes(const ProtoSchema *schema, const ProtoMessage *message,
						StringInfo out, Failure *failure)
{
	int positions[PROTO_MAX_NESTING + 1];
	int count = 0;

	if (message->element.file != schema->message_file)
	{
		fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
			 "Protobuf message \"%s\" is only imported by the schema",
			 proto_full_name(&message->element));
		return failure_hint(failure, "Use the id of the schema that declares it.");
	}
	for (const ProtoElement *at = &message->element; at->kind == ELEMENT_MESSAGE;
		 at = at->scope)
		positions[count++] = position_of((const ProtoMessage *) at);

	if (count == 1 && positions[0] == 0)
		count = 0;
	wire_append_varint(out, zigzag_encode(count));
	while (count > 0)
		wire_append_varint(out, zigzag_encode(positions[--count]));
	return true;
}

const ProtoMessage *
protobuf_find_type_url(const ProtoSchema *schema, const char *url, Size length)
{
	char *copy = pnstrdup(url, length);
	const char *slash = strrchr(copy, '/');
	const ProtoMessage *message =
		proto_resolve_message(schema, &schema->root, slash != NULL ? slash + 1 : copy);

	pfree(copy);
	return message != NULL && !message->map_entry ? message : NULL;
}
