/*
 * columns.c
 *		The properties of an object as the columns of a view.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "formats/json_schema/events.h"
#include "formats/json_schema/outline.h"

static const char *
annotation_text(const List *outline, const char *keyword)
{
	const JsonNode *annotation = outline_annotation(outline, keyword);

	return annotation && annotation->kind == JSON_KIND_STRING ? annotation->text : NULL;
}

static Oid
string_column_type(const List *outline)
{
	static const struct
	{
		const char *format;
		Oid type;
	} formats[] = {{"date-time", TIMESTAMPTZOID}, {"date", DATEOID}, {"uuid", UUIDOID}};
	const char *format = annotation_text(outline, "format");

	for (Size i = 0; format != NULL && i < lengthof(formats); i++)
	{
		if (strcmp(format, formats[i].format) == 0)
			return formats[i].type;
	}
	return TEXTOID;
}

static bool
is_beyond_bigint(const NumberLimit *limit)
{
	return limit->value != NULL &&
		   (number_compare(limit->value, int64_to_numeric(PG_INT64_MAX)) > 0 ||
			number_compare(limit->value, int64_to_numeric(PG_INT64_MIN)) < 0);
}

/* An integer is taken to fit in bigint, unless its bounds say that it may not. */
static Oid
integer_column_type(const List *outline)
{
	ListCell *cell;

	foreach(cell, outline)
	{
		const NumberRules *rules = ((const Subschema *) lfirst(cell))->number;

		if (rules != NULL &&
			(is_beyond_bigint(&rules->minimum) || is_beyond_bigint(&rules->maximum) ||
			 is_beyond_bigint(&rules->exclusive_minimum) ||
			 is_beyond_bigint(&rules->exclusive_maximum)))
			return NUMERICOID;
	}
	return INT8OID;
}

/* InvalidOid for what is not one plain value. */
static Oid
scalar_column_type(const List *outline)
{
	switch (outline_types(outline))
	{
		case TYPE_BOOLEAN:
			return BOOLOID;
		case TYPE_STRING:
			return string_column_type(outline);
		case TYPE_INTEGER:
			return integer_column_type(outline);
		case TYPE_NUMBER:
			return NUMERICOID;
		default:
			return InvalidOid;
	}
}

static Oid
column_type(const List *outline, Walk *walk)
{
	bool is_array = outline_types(outline) == TYPE_ARRAY;
	List *items = is_array ? outline_of(outline_items(outline), walk) : NIL;
	Oid scalar = scalar_column_type(is_array ? items : outline);

	list_free(items);
	if (!OidIsValid(scalar))
		return JSONBOID;
	return is_array ? get_array_type(scalar) : scalar;
}

static Value
default_value(const List *outline, Walk *walk)
{
	const Jsonb *jsonb = outline_default(outline, walk);

	return (Value){.kind = jsonb != NULL ? VALUE_JSONB : VALUE_NULL, .jsonb = jsonb};
}

static const Subschema *
follow_step(const List *outline, const struct PathStep *step)
{
	const Subschema *next = outline_property(outline, step->key, step->length);

	if (next == NULL && step->is_index)
		next = outline_items(outline);
	return next ? next : outline_other_properties(outline);
}

bool
json_schema_columns(const JsonSchema *schema, const char *type, const ValuePath *path,
					List **columns, Failure *failure)
{
	const JsonEvent *branch = json_event_named(json_schema_branches(schema), type);
	Walk walk = {0};
	List *shared = outline_of(schema->root, &walk);
	List *outline = outline_of(branch != NULL ? branch->schema.root : NULL, &walk);
	int steps = 0;
	List *properties;
	ListCell *cell;

	walk_step(&walk,
			  (int64) list_length(outline) * list_length(shared) / STEPS_PER_ENTRY);
	outline = outline != NIL ? list_concat_unique_ptr(outline, shared) : shared;
	while (path != NULL && steps < path->count && outline != NIL)
		outline = outline_of(follow_step(outline, &path->steps[steps++]), &walk);

	*columns = NIL;
	properties = outline_properties(outline, &walk);
	foreach(cell, properties)
	{
		const Property *property = lfirst(cell);
		List *parts = outline_of(property->schema, &walk);
		FieldColumn *column;

		/* No jsonb has a key that holds U+0000. */
		if (strlen(property->name) != (Size) property->length)
			continue;
		column = palloc(sizeof(FieldColumn));
		*column = (FieldColumn){.name = property->name,
								.type = column_type(parts, &walk),
								.typmod = -1,
								.doc = annotation_text(parts, "description"),
								.fallback = default_value(parts, &walk)};
		if (column->doc != NULL)
			walk_step(&walk, (int64) (strlen(column->doc) / sizeof(void *)));
		*columns = lappend(*columns, column);
		list_free(parts);
	}
	if (*columns != NIL)
		return true;

	fail(failure, ERRCODE_INVALID_PARAMETER_VALUE, "schema has no object at that path");
	failure_in_path(failure, path, steps);
	return failure_detail(failure, outline == NIL
									   ? "There is no such property."
									   : "The schema there declares no properties.");
}
