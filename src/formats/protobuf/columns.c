/*
 * columns.c
 *		The fields of a message as the columns of a view.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "formats/protobuf/framing.h"
#include "formats/protobuf/plan.h"

/* InvalidOid for what is not one plain value. */
static Oid
scalar_column_type(const ProtoField *field)
{
	static const Oid types[] = {
		[PROTO_DOUBLE] = FLOAT8OID,  [PROTO_FLOAT] = FLOAT4OID,
		[PROTO_INT32] = INT4OID,     [PROTO_SINT32] = INT4OID,
		[PROTO_SFIXED32] = INT4OID,  [PROTO_UINT32] = INT8OID,
		[PROTO_FIXED32] = INT8OID,   [PROTO_INT64] = INT8OID,
		[PROTO_SINT64] = INT8OID,    [PROTO_SFIXED64] = INT8OID,
		[PROTO_UINT64] = NUMERICOID, [PROTO_FIXED64] = NUMERICOID,
		[PROTO_BOOL] = BOOLOID,      [PROTO_STRING] = TEXTOID,
		[PROTO_ENUM] = TEXTOID,      [PROTO_BYTES] = BYTEAOID,
	};

	if (field->message == NULL)
		return types[field->type];
	switch (field->message->well_known)
	{
		case WELL_KNOWN_WRAPPER:
			return types[proto_member(field->message, 0)->type];
		case WELL_KNOWN_TIMESTAMP:
			return TIMESTAMPTZOID;
		case WELL_KNOWN_DURATION:
			return INTERVALOID;
		case WELL_KNOWN_FIELD_MASK:
			return TEXTOID;
		case WELL_KNOWN_DECIMAL:
			return NUMERICOID;
		default:
			return InvalidOid;
	}
}

static Oid
column_type(const ProtoField *field)
{
	Oid scalar = scalar_column_type(field);

	if (!OidIsValid(scalar))
		return JSONBOID;
	return field->label == LABEL_REPEATED ? get_array_type(scalar) : scalar;
}

/* Comments are not stored, but Confluent's field_meta option has a doc. */
const char *
protobuf_field_doc(const ProtoField *field)
{
	foreach_ptr(ProtoOption, option, field->element.options)
	{
		if (strcmp(option->name, "confluent.field_meta") != 0)
			continue;
		foreach_ptr(ProtoOption, item, option->items)
		{
			if (item->name != NULL && strcmp(item->name, "doc") == 0 &&
				item->kind == OPTION_STRING && text_is_clean(item->text, item->length))
				return item->text;
		}
	}
	return NULL;
}

static const ProtoMessage *
fail_on_path(Failure *failure, const ValuePath *path, int steps_taken,
			 const char *reason)
{
	fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
		 "schema has no message at that path");
	failure_in_path(failure, path, steps_taken);
	failure_detail(failure, "%s", reason);
	return NULL;
}

/* Maps and repeated fields are passed through by any key or index. NULL on failure. */
static const ProtoMessage *
message_at(const ProtoSchema *schema, const char *type, const ValuePath *path,
		   Failure *failure)
{
	const ProtoMessage *message = protobuf_shown_message(schema, type, failure);
	int count = path != NULL ? path->count : 0;
	int taken = 0;

	if (message == NULL)
		return NULL;
	while (taken < count && message != NULL && message->well_known == WELL_KNOWN_NONE)
	{
		const struct PathStep *step = &path->steps[taken++];
		const ProtoField *field =
			proto_find_key(schema, message, step->key, step->length);

		if (field == NULL || !proto_key_is(field, step->key, step->length))
			return fail_on_path(failure, path, taken,
								psprintf("There is no such field in %s.",
										 proto_full_name(&message->element)));
		if (field->label == LABEL_REPEATED)
		{
			if (taken == count || !(proto_is_map(field) || path->steps[taken].is_index))
				return fail_on_path(failure, path, taken,
									"The field is a map or is repeated, so a key or an "
									"index must follow.");
			taken++;
		}
		if (proto_is_map(field))
			field = proto_member(field->message, ENTRY_VALUE);
		message = field->message;
	}
	if (message == NULL || message->well_known != WELL_KNOWN_NONE)
		return fail_on_path(failure, path, taken,
							"The type there has no fields to show.");
	return message;
}

static List *
add_column(List *columns, const ProtoField *field)
{
	FieldColumn *column = palloc(sizeof(FieldColumn));

	CHECK_FOR_INTERRUPTS();
	*column = (FieldColumn){.name = field->key,
							.type = column_type(field),
							.typmod = -1,
							.doc = protobuf_field_doc(field),
							.fallback = plan_initial_value(field)};
	if (column->fallback.kind == VALUE_ABSENT)
		column->fallback.kind = VALUE_NULL;
	return lappend(columns, column);
}

/* By number, because the stored text moves oneofs to the end of a message. */
bool
protobuf_columns(const ProtoSchema *schema, const char *type, const ValuePath *path,
				 List **columns, Failure *failure)
{
	const ProtoMessage *message = message_at(schema, type, path, failure);

	*columns = NIL;
	if (message == NULL || !protobuf_check_resolved(schema, failure))
		return false;
	foreach_ptr(ProtoField, field, message->members)
		*columns = add_column(*columns, field);
	return true;
}
