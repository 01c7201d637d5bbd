/*
 * plan.c
 *		A schema compiled into the tables that the decoder runs on.
 *
 * Protobuf data describes its own layout, so a reader needs nothing of the writer's
 * schema but the name of the message that was sent. Only a view looks further, so
 * as not to cut or lose a value whose type another version has changed.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/protobuf/framing.h"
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

Value
plan_initial_value(const ProtoField *field)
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

static PlainKind
plain_kind(const FieldPlan *field)
{
	if (field->oneof >= 0 || field->shape > SHAPE_MESSAGE)
		return PLAIN_NOT;
	switch (field->type)
	{
		case PROTO_INT64:
			return PLAIN_INT64;
		case PROTO_INT32:
			return PLAIN_INT32;
		case PROTO_BOOL:
			return PLAIN_BOOL;
		case PROTO_ENUM:
			return PLAIN_ENUM;
		case PROTO_DOUBLE:
			return PLAIN_DOUBLE;
		case PROTO_STRING:
			return PLAIN_STRING;
		case PROTO_MESSAGE:
			return PLAIN_MESSAGE;
		default:
			return PLAIN_NOT;
	}
}

static void
set_type(MessagePlan *message, FieldPlan *field, ProtoType type)
{
	uint32 number = field->source->number;

	field->type = type;
	if (number < message->plain_limit)
		message->plain[number] =
			(PlainField){(uint16) field->tag, plain_kind(field), field->slot};
}

static void
plan_field(const ProtoPlan *plan, MessagePlan *message, const ProtoField *source,
		   int slot)
{
	FieldPlan *field = &message->fields[source->index];

	*field = (FieldPlan){
		.tag = wire_tag(source->number, wire_type_of(source->type)),
		.shape = shape_of(source),
		.slot = slot,
		.oneof = source->oneof != NULL ? source->oneof->index : -1,
		.message =
			source->message != NULL ? &plan->messages[source->message->id] : NULL,
		.enumeration = source->enumeration,
		.source = source,
		.required = source->label == LABEL_REQUIRED && source->extendee == NULL};
	set_type(message, field, source->type);
	message->initial[slot] = plan_initial_value(source);
	message->has_optional |= message->initial[slot].kind == VALUE_ABSENT;
	if ((uint32) source->number < message->number_limit)
		message->by_number[source->number] = field;
	if (field->shape == SHAPE_MESSAGE || field->required)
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
	message->plain_limit = Min(message->number_limit, PLAIN_NUMBER_LIMIT);
	message->plain = palloc0(message->plain_limit * sizeof(PlainField));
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
		found = proto_resolve_message(reader, reader->message_file->element.scope,
									  local_name);
	pfree(full_name);
	pfree(local_name);
	return found != NULL && !found->map_entry ? found : NULL;
}

/* A version may have moved the message into another one, or out of it. */
static bool
is_shown_message(const ProtoPlan *plan, const ProtoMessage *written,
				 const ViewType *view)
{
	const ProtoElement *shown = &plan->shown->element;
	const char *package = written->element.file->package;
	char *name;

	if (strcmp(written->element.name, shown->name) != 0)
		return false;
	name = proto_full_name(&written->element);
	if (strcmp(name, proto_full_name(shown)) == 0 ||
		names_include(view->former_names, name))
		return true;
	return strcmp(package ? package : "",
				  shown->file->package ? shown->file->package : "") == 0 &&
		   protobuf_find_event(plan->writer, proto_full_name(shown)) == NULL &&
		   protobuf_find_event(plan->reader, name) == NULL;
}

/* Whether the writer's bytes would pass for the reader's type, but mean another number.
 */
static bool
is_other_number(ProtoType read, ProtoType written)
{
	return read != written && read != PROTO_ENUM && written != PROTO_ENUM &&
		   written != PROTO_BOOL && wire_can_pack(wire_type_of(read)) &&
		   wire_type_of(read) == wire_type_of(written);
}

/* Whether a reader would skip the writer's scalar as unknown, and show a default. */
static bool
is_other_wire_type(const ProtoField *read, const ProtoField *written)
{
	return read->message == NULL && written->message == NULL &&
		   wire_type_of(read->type) != wire_type_of(written->type) &&
		   (read->label == LABEL_REPEATED || written->label != LABEL_REPEATED);
}

/* Whether what is left would be skipped, or taken for something else. Bytes may hold a
 * message. */
static bool
has_other_shape(const FieldPlan *field, const ProtoField *written)
{
	WireType wire_type = wire_type_of(written->type);

	return wire_type != (field->tag & 7) ||
		   (wire_can_pack(wire_type) && written->label == LABEL_REPEATED &&
			field->shape != SHAPE_ARRAY) ||
		   ((field->message == NULL) != (written->message == NULL) &&
			field->type != PROTO_BYTES && written->type != PROTO_BYTES);
}

/* Takes from the writer what the reader would get wrong, in every message below root.
 */
static void
adapt_to_writer(const ProtoPlan *plan, const ProtoMessage *written_root)
{
	bool *seen = palloc0(list_length(plan->reader->messages));
	List *queue = list_make2(&plan->messages[plan->shown->id],
							 unconstify(ProtoMessage *, written_root));

	seen[plan->shown->id] = true;
	for (int at = 0; at < list_length(queue); at += 2)
	{
		MessagePlan *message = list_nth(queue, at);

		for (int i = 0; i < message->shape->count &&
						message->source->well_known == WELL_KNOWN_NONE;
			 i++)
		{
			FieldPlan *field = &message->fields[i];
			const ProtoField *written =
				proto_find_member(list_nth(queue, at + 1), field->source->number);

			CHECK_FOR_INTERRUPTS();
			field->required &= written != NULL && written->label == LABEL_REQUIRED;
			if (written == NULL)
				continue;
			field->written_enumeration = written->enumeration;
			if (is_other_number(field->type, written->type) ||
				(!message->source->map_entry &&
				 is_other_wire_type(field->source, written)))
			{
				field->tag = wire_tag(written->number, wire_type_of(written->type));
				field->enumeration = written->enumeration;
				set_type(message, field, written->type);
			}
			if (has_other_shape(field, written))
			{
				field->has_other_shape = true;
				field->tag = 0; /* which no occurrence has */
				set_type(message, field, field->type);
			}
			else if (field->message != NULL && written->message != NULL &&
					 !seen[field->source->message->id])
			{
				seen[field->source->message->id] = true;
				queue =
					lappend(lappend(queue, unconstify(MessagePlan *, field->message)),
							written->message);
			}
		}
	}
	list_free(queue);
	pfree(seen);
}

static bool
plan_view(ProtoPlan *plan, const ViewType *view, Failure *failure)
{
	plan->shown = protobuf_shown_message(plan->reader, view->name, failure);
	if (plan->shown == NULL)
		return false;
	foreach_ptr(ProtoMessage, message, plan->writer->messages)
	{
		CHECK_FOR_INTERRUPTS();
		if (message->element.file != plan->writer->message_file ||
			!is_shown_message(plan, message, view))
			continue;
		plan->roots[message->id] = &plan->messages[plan->shown->id];
		adapt_to_writer(plan, message);
		break;
	}
	return true;
}

ProtoPlan *
protobuf_plan(const ProtoSchema *writer, const ProtoSchema *reader,
			  const PlanOptions *options, Failure *failure)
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
		.native = options->native,
		.messages = palloc(list_length(reader->messages) * sizeof(MessagePlan)),
		.roots = palloc0(list_length(writer->messages) * sizeof(MessagePlan *))};
	foreach_ptr(ProtoMessage, message, reader->messages)
	{
		CHECK_FOR_INTERRUPTS();
		plan_message(plan, message);
	}
	if (options->view != NULL)
		return plan_view(plan, options->view, failure) ? plan : NULL;
	foreach_ptr(ProtoMessage, message, writer->messages)
	{
		const ProtoMessage *read =
			reader == writer ? message : find_namesake(reader, message);

		plan->roots[message->id] = read != NULL ? &plan->messages[read->id] : NULL;
	}
	return plan;
}
