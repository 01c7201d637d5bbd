/*
 * plan.c
 *		A schema compiled into the tables that the decoder runs on.
 *
 * Protobuf data describes its own layout, so a reader needs nothing of the writer's
 * schema but the name of the message that was sent.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/protobuf/plan.h"

/* The table by number has at most this many entries for each field. */
#define NUMBERS_PER_FIELD 8

static FieldShape
shape_of(const ProtoField *field)
{
	if (field->label == LABEL_REPEATED)
		return proto_is_map(field) ? SHAPE_MAP : SHAPE_ARRAY;
	return field->message != NULL ? SHAPE_MESSAGE : SHAPE_SCALAR;
}

static Value
initial_value(const ProtoField *field)
{
	Value value = {.kind = VALUE_BYTES, .bytes = ""};

	if (field->label == LABEL_REPEATED)
		return (Value){.kind = proto_is_map(field) ? VALUE_MAP : VALUE_ARRAY};
	if (proto_has_presence(field) && !field->owner->map_entry)
		return (Value){.kind = VALUE_ABSENT};

	/* A map's missing message is as one of no bytes. */
	if (field->type == PROTO_STRING)
		value.kind = VALUE_STRING;
	else if (field->type == PROTO_ENUM)
	{
		const List *values = field->enumeration->values;

		plan_enum_value(field->enumeration,
						field->enumeration->closed && values != NIL
							? ((ProtoEnumValue *) linitial(values))->number
							: 0,
						&value);
	}
	else if (field->type != PROTO_BYTES && field->message == NULL)
		wire_bits_to_value(field->type, 0, &value);
	return value;
}

static void
plan_field(const ProtoPlan *plan, MessagePlan *message, const ProtoField *source,
		   int slot)
{
	FieldPlan *field = &message->fields[source->index];

	*field = (FieldPlan){.tag = wire_tag(source->number, wire_type_of(source->type)),
						 .type = source->type,
						 .shape = shape_of(source),
						 .slot = slot,
						 .oneof = source->oneof != NULL ? source->oneof->index : -1,
						 .message = source->message != NULL
										? &plan->messages[source->message->id]
										: NULL,
						 .enumeration = source->enumeration,
						 .source = source};
	message->initial[slot] = initial_value(source);
	if ((uint32) source->number < message->number_limit)
		message->by_number[source->number] = field;
	if (field->shape == SHAPE_MESSAGE || message->initial[slot].kind == VALUE_ABSENT)
		message->unfinished[message->unfinished_count++] = field;
}

static void
plan_message(const ProtoPlan *plan, const ProtoMessage *source)
{
	MessagePlan *message = &plan->messages[source->id];
	int count = list_length(source->members);
	int highest = count > 0 ? proto_member(source, count - 1)->number : 0;
	const char **keys = palloc(count * sizeof(char *));
	int *slots = palloc(count * sizeof(int));

	for (int i = 0; i < count; i++)
		keys[i] = proto_member(source, i)->key;
	*message =
		(MessagePlan){.source = source,
					  .well_known = source->well_known,
					  .shape = record_shape_make(keys, count, slots),
					  .initial = palloc(count * sizeof(Value)),
					  .fields = palloc(count * sizeof(FieldPlan)),
					  .is_level = proto_is_shown_as_object(source) ||
								  source->well_known == WELL_KNOWN_ANY,
					  .oneof_count = list_length(source->oneofs),
					  .number_limit = Min(highest, count * NUMBERS_PER_FIELD) + 1,
					  .unfinished = palloc(count * sizeof(FieldPlan *))};
	message->by_number = palloc0(message->number_limit * sizeof(FieldPlan *));
	if (source->well_known == WELL_KNOWN_DECIMAL && !plan->native)
		message->well_known = WELL_KNOWN_NONE;

	for (int i = 0; i < count; i++)
		plan_field(plan, message, proto_member(source, i), slots[i]);
	pfree(keys);
	pfree(slots);
}

/* The message of the same name, which may be in another package. */
static const ProtoMessage *
find_namesake(const ProtoSchema *reader, const ProtoMessage *written)
{
	char *full_name = proto_full_name(&written->element);
	char *local_name = proto_local_name(&written->element);
	const ProtoMessage *found = proto_resolve_message(reader, &reader->root, full_name);

	if (found == NULL)
		found = proto_resolve_message(reader, reader->file->element.scope, local_name);
	pfree(full_name);
	pfree(local_name);
	return found != NULL && !found->map_entry ? found : NULL;
}

ProtoPlan *
protobuf_plan(const ProtoSchema *writer, const ProtoSchema *reader, bool native,
			  Failure *failure)
{
	ProtoPlan *plan;

	if (reader == NULL)
		reader = writer;
	if (!protobuf_check_resolved(reader, failure))
		return NULL;

	plan = palloc(sizeof(ProtoPlan));
	*plan = (ProtoPlan){
		.writer = writer,
		.reader = reader,
		.native = native,
		.messages = palloc(list_length(reader->messages) * sizeof(MessagePlan)),
		.roots = palloc(list_length(writer->messages) * sizeof(MessagePlan *))};
	foreach_ptr(ProtoMessage, message, reader->messages)
	{
		CHECK_FOR_INTERRUPTS();
		plan_message(plan, message);
	}
	foreach_ptr(ProtoMessage, message, writer->messages)
	{
		const ProtoMessage *read =
			reader == writer ? message : find_namesake(reader, message);

		plan->roots[message->id] = read != NULL ? &plan->messages[read->id] : NULL;
	}
	return plan;
}
