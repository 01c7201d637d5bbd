/*
 * reading.c
 *		A reading, and the columns that it has.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "registry/cache.h"
#include "views/reading.h"

/* So that replacing U+0000 cannot blow a message up. */
#define MAX_NUL_BYTES 16

static const JsonbValue *
expect(const JsonbValue *value, enum jbvType type)
{
	if (value == NULL || value->type != type ||
		(type == jbvBinary && !JsonContainerIsArray(value->val.binary.data)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("reading is malformed"));
	return value;
}

static JsonbValue *
member(Jsonb *object, const char *key)
{
	return JB_ROOT_IS_OBJECT(object) ? getKeyJsonValueFromContainer(
										   &object->root, key, (int) strlen(key), NULL)
									 : NULL;
}

static int32
as_integer(const JsonbValue *value)
{
	return DatumGetInt32(DirectFunctionCall1(
		numeric_int4, NumericGetDatum(expect(value, jbvNumeric)->val.numeric)));
}

static char *
as_string(const JsonbValue *value)
{
	expect(value, jbvString);
	return pnstrdup(value->val.string.val, value->val.string.len);
}

static char *
as_optional_string(const JsonbValue *value)
{
	return value != NULL ? as_string(value) : NULL;
}

/* NULL past the end, and for a missing array. */
static JsonbValue *
element(const JsonbValue *array, int position)
{
	return array != NULL ? getIthJsonbValueFromContainer(
							   expect(array, jbvBinary)->val.binary.data, position)
						 : NULL;
}

static List *
as_strings(const JsonbValue *array)
{
	List *strings = NIL;
	const JsonbValue *item;

	while ((item = element(array, list_length(strings))) != NULL)
		strings = lappend(strings, as_string(item));
	return strings;
}

static List *
as_retypings(const JsonbValue *array)
{
	List *retypings = NIL;
	const JsonbValue *pair;

	while ((pair = element(array, list_length(retypings))) != NULL)
	{
		Retyping *retyping = palloc(sizeof(Retyping));

		*retyping =
			(Retyping){as_string(element(pair, 0)), as_integer(element(pair, 1))};
		retypings = lappend(retypings, retyping);
	}
	return retypings;
}

Reading *
reading_from_jsonb(Jsonb *jsonb)
{
	Reading *reading = palloc(sizeof(Reading));
	const JsonbValue *only = member(jsonb, "only");

	*reading = (Reading){.reader_id = as_integer(member(jsonb, "reader")),
						 .path = as_strings(member(jsonb, "path")),
						 .also = as_strings(member(jsonb, "also")),
						 .type = {as_optional_string(member(jsonb, "type")),
								  as_strings(member(jsonb, "former"))},
						 .only = only != NULL && expect(only, jbvBool)->val.boolean,
						 .nul = as_optional_string(member(jsonb, "nul")),
						 .retyped = as_retypings(member(jsonb, "retyped"))};
	if (reading->nul != NULL && strlen(reading->nul) > MAX_NUL_BYTES)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("nul must not be longer than %d bytes", MAX_NUL_BYTES));
	if (reading->nul != NULL && !text_is_clean(reading->nul, strlen(reading->nul)))
		ereport(ERROR, errcode(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE),
				errmsg("nul is not valid UTF-8"));
	return reading;
}

List *
reading_keys(const Reading *reading, const char *origin, bool is_also)
{
	List *keys = is_also ? NIL : list_copy(reading->path);
	const char *dot;

	for (; is_also && (dot = strchr(origin, '.')) != NULL; origin = dot + 1)
		keys = lappend(keys, pnstrdup(origin, dot - origin));
	return lappend(keys, pstrdup(origin));
}

static List *
fields_at(const CachedSchema *schema, const Reading *reading, const List *keys)
{
	const Format *format = schema->format;
	List *fields = NIL;
	List *types;
	Failure failure;

	if (format->columns(schema->schema, reading->type.name, path_from_keys(keys),
						&fields, &failure))
		return fields;

	types = format->types != NULL ? format->types(schema->schema) : NIL;
	if (reading->type.name == NULL && list_length(types) > 1)
		failure_hint(
			&failure,
			"The schema has several event types. Choose one, as in type => '%s'.",
			((EventType *) linitial(types))->name);
	failure.schema_id = schema->id;
	failure_raise(&failure);
}

/* A field points into the schema, and a column must outlast that. */
static ReadingColumn *
column_of(const FieldColumn *field, const char *dotted, bool describe)
{
	ReadingColumn *column = palloc(sizeof(ReadingColumn));
	Failure ignored;

	*column = (ReadingColumn){.origin = dotted != NULL ? dotted : pstrdup(field->name),
							  .is_also = dotted != NULL,
							  .type = field->type,
							  .typmod = field->typmod};
	if (!describe)
		return column;
	column->doc = field->doc != NULL ? pstrdup(field->doc) : NULL;
	if (!value_is_null(&field->fallback))
		column->fallback = value_to_text(&field->fallback, &ignored);
	if (dotted == NULL)
	{
		foreach_ptr(char, alias, field->aliases)
			column->aliases = lappend(column->aliases, pstrdup(alias));
	}
	return column;
}

static ReadingColumn *
also_column(const CachedSchema *schema, const Reading *reading, const char *dotted,
			bool describe)
{
	List *keys = reading_keys(reading, dotted, true);
	const char *name = llast(keys);

	foreach_ptr(FieldColumn, field, fields_at(schema, reading, list_delete_last(keys)))
	{
		if (strcmp(field->name, name) == 0)
			return column_of(field, dotted, describe);
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("schema has no field \"%s\"", dotted),
			errdetail("It is named in \"also\". Schema id %d.", schema->id));
}

List *
reading_columns(const Reading *reading, bool describe)
{
	CachedSchema *schema = cache_require_schema(reading->reader_id);
	List *columns = NIL;

	if (schema->format->columns == NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("schemas of format \"%s\" do not describe their fields",
					   schema->format->name),
				errhint("Write the view with schema_registry.populate_record and a row "
						"type of your own."));

	foreach_ptr(FieldColumn, field, fields_at(schema, reading, reading->path))
		columns = lappend(columns, column_of(field, NULL, describe));
	foreach_ptr(char, dotted, reading->also)
		columns = lappend(columns, also_column(schema, reading, dotted, describe));
	cache_release(schema);
	return columns;
}
