/*
 * columns.c
 *		The fields of a struct as the columns of a view.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "formats/thrift/schema.h"

static Oid
column_type(const ThriftType *type)
{
	static const Oid scalars[] = {
		[THRIFT_BOOL] = BOOLOID,    [THRIFT_I8] = INT2OID,
		[THRIFT_I16] = INT2OID,     [THRIFT_I32] = INT4OID,
		[THRIFT_I64] = INT8OID,     [THRIFT_DOUBLE] = FLOAT8OID,
		[THRIFT_BINARY] = BYTEAOID, [THRIFT_UUID] = UUIDOID,
		[THRIFT_STRING] = TEXTOID,  [THRIFT_ENUM] = TEXTOID};
	bool is_array = type->kind == THRIFT_LIST || type->kind == THRIFT_SET;
	Oid scalar = scalars[is_array ? type->element->kind : type->kind];

	if (!OidIsValid(scalar))
		return JSONBOID;
	return is_array ? get_array_type(scalar) : scalar;
}

/* Maps and lists are passed through by any key or index. NULL if nothing is there. */
static const ThriftType *
follow_step(const ThriftType *type, const struct PathStep *step)
{
	const ThriftMember *field;

	if (type->kind != THRIFT_STRUCT)
		return type->kind == THRIFT_MAP || step->is_index ? type->element : NULL;
	field = thrift_find_name(type, step->key, step->length);
	return field != NULL ? field->type : NULL;
}

bool
thrift_columns(const void *schema, const char *name, const ValuePath *path,
			   List **columns, Failure *failure)
{
	const ThriftType *type = thrift_require_struct(schema, name, failure);
	int steps = 0;

	*columns = NIL;
	if (type == NULL)
		return false;
	while (type != NULL && path != NULL && steps < path->count)
		type = follow_step(type, &path->steps[steps++]);
	if (type == NULL || type->kind != THRIFT_STRUCT)
	{
		fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
			 "schema has no struct at that path");
		failure_in_path(failure, path, steps);
		return type == NULL ? failure_detail(failure, "There is no such field.")
							: failure_detail(failure, "The type there is %s.",
											 thrift_type_text(type));
	}

	foreach_ptr(ThriftMember, field, type->members)
	{
		FieldColumn *column = palloc(sizeof(FieldColumn));

		*column = (FieldColumn){.name = field->name.bytes,
								.type = column_type(field->type),
								.typmod = -1,
								.doc = field->doc};
		if (field->default_value != NULL)
			column->fallback = type->initial[field->slot];
		*columns = lappend(*columns, column);
	}
	return true;
}
