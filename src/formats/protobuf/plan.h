/*
 * plan.h
 *		A schema compiled into the tables that the decoder runs on.
 */
#ifndef PROTOBUF_PLAN_H
#define PROTOBUF_PLAN_H

#include "formats/protobuf/wire.h"

/* How the occurrences of a field make up its value. */
typedef enum FieldShape
{
	SHAPE_SCALAR,  /* the last counts */
	SHAPE_MESSAGE, /* they are merged */
	SHAPE_ARRAY,
	SHAPE_MAP
} FieldShape;

typedef struct FieldPlan
{
	uint32 tag;  /* of one value; a packed run has another */
	uint8 type;  /* a ProtoType */
	uint8 shape; /* a FieldShape */
	int slot;    /* in the record */
	int oneof;   /* or -1 */
	const struct MessagePlan *message;
	const ProtoEnum *enumeration;
	const ProtoEnum
		*written_enumeration; /* in a view, for the numbers that one lacks */
	const ProtoField *source;
	bool required;
	bool has_other_shape; /* in a view: as its writer has it, no value of it can be
							 shown */
} FieldPlan;

/* The commonest singular fields, outside any oneof, have a loop of their own. */
typedef enum PlainKind
{
	PLAIN_NOT,
	PLAIN_INT64,
	PLAIN_INT32,
	PLAIN_BOOL,
	PLAIN_ENUM,
	PLAIN_DOUBLE,
	PLAIN_STRING,
	PLAIN_MESSAGE
} PlainKind;

/* Lower numbers have tags of at most two bytes. */
#define PLAIN_NUMBER_LIMIT 2048

typedef struct PlainField
{
	uint16 tag;
	uint8 kind; /* a PlainKind */
	int slot;
} PlainField;

typedef struct MessagePlan
{
	const ProtoMessage *source;
	WellKnown well_known;
	const RecordShape *shape;
	Value *initial;    /* by slot: the value of a field that does not occur */
	FieldPlan *fields; /* as source->members */
	int oneof_count;
	bool is_level; /* it is shown as an object of its own, which counts as nesting */

	/* By number, for the low ones; NULL where there is no field. */
	const FieldPlan **by_number;
	uint32 number_limit;

	PlainField *plain; /* by number too */
	uint32 plain_limit;

	/* Singular messages and required fields, which need a look once all is read. */
	const FieldPlan **unfinished;
	int unfinished_count;
	bool has_optional; /* some field may be VALUE_ABSENT */
} MessagePlan;

typedef struct ProtoPlan
{
	const ProtoSchema *writer;
	const ProtoSchema *reader; /* maybe the writer */
	bool native;
	const ProtoMessage *shown; /* by a view, or NULL */
	MessagePlan *messages;     /* by the id of the reader's message */
	const MessagePlan *
		*roots; /* by that of the writer's; NULL if the reader lacks it */
} ProtoPlan;

/* reader may be NULL. */
extern ProtoPlan *protobuf_plan(const ProtoSchema *writer, const ProtoSchema *reader,
								const PlanOptions *options, Failure *failure);

/* The value of a field that does not occur. */
extern Value plan_initial_value(const ProtoField *field);

/* Makes out an enum's symbol, or its number if it has none. */
static inline void
plan_enum_value(const ProtoEnum *enumeration, int32 number, Value *out)
{
	const List *values = enumeration->by_number;
	const ProtoEnumValue *value = (uint32) number < (uint32) list_length(values)
									  ? list_nth(values, number)
									  : NULL;

	if (unlikely(value == NULL || value->number != number))
		value = proto_find_enum_value(enumeration, number);
	if (unlikely(value == NULL))
		*out = (Value){.kind = VALUE_INTEGER, .integer = number};
	else
		*out = (Value){.kind = enumeration->is_null ? VALUE_NULL : VALUE_STRING,
					   .length = value->name_length,
					   .bytes = value->element.name};
}

#endif
