/*
 * compare_containers.c
 *		Comparing objects and arrays, under their content models.
 *
 * A content model says what may stand beside the declared properties or positions:
 * anything (open), nothing (closed), or what some schema covers (partially open).
 * The writer's model decides whether a reader may declare more, and the reader's
 * whether it may declare less.
 */
#include "postgres.h"

#include "formats/json_schema/compare.h"
#include "output/jsonb.h"

/* additionalProperties and its like, in a form that serves objects and arrays. */
typedef struct ContentModel
{
	const List *patterns;
	const Subschema *additional;  /* NULL if absent or true */
	const Subschema *unevaluated; /* NULL if absent, true or {} */
} ContentModel;

/* Words for properties or for items. */
typedef struct Noun
{
	const char *rule;
	const char *plural_rule;
	bool is_property;
} Noun;

static const Noun property_noun = {"PROPERTY", "PROPERTIES", true};
static const Noun item_noun = {"ITEM", "ITEMS", false};

static const ObjectRules no_object_rules;
static const ArrayRules no_array_rules;

static bool
is_false(const Subschema *schema)
{
	return schema != NULL && schema->types == 0;
}

static bool
allows_anything(Comparison *comparison, const Subschema *schema)
{
	return facet_of(comparison->facets, schema)->kind == FACET_ANYTHING;
}

static ContentModel
content_model(Comparison *comparison, const List *patterns, const Subschema *additional,
			  const Subschema *unevaluated)
{
	return (ContentModel){
		patterns,
		additional && additional->json->kind != JSON_KIND_TRUE ? additional : NULL,
		unevaluated && !allows_anything(comparison, unevaluated) ? unevaluated : NULL};
}

static bool
is_open(const ContentModel *model)
{
	return model->patterns == NIL && model->additional == NULL &&
		   model->unevaluated == NULL;
}

/* The schema for what the model does not declare, or NULL. property may be NULL. */
static const Subschema *
covering_schema(Comparison *comparison, const ContentModel *model,
				const Property *property)
{
	const Subschema *rest = model->additional ? model->additional : model->unevaluated;
	ListCell *cell;

	foreach(cell, model->patterns)
	{
		const PatternProperty *entry = lfirst(cell);
		Failure failure;
		bool found;

		if (!pattern_search(entry->pattern, comparison->matcher, property->name,
							property->length, &found, &failure))
			failure_raise(&failure);
		walk_step(&comparison->walk, 1 + matcher_steps(comparison->matcher));
		if (found)
			return entry->schema;
	}
	return is_false(rest) ? NULL : rest;
}

static bool
is_excused(const Comparison *comparison, const Noun *noun)
{
	return comparison->lenient && noun->is_property;
}

/* Compares additionalProperties and its like, as they are in a ContentModel. */
static bool
compare_remainders(Comparison *comparison, const Subschema *reader,
				   const Subschema *writer, const char *rule, const Noun *noun,
				   const WalkPath *path)
{
	if (reader == NULL || is_false(writer))
		return true;
	if (is_false(reader))
		return is_excused(comparison, noun) ||
			   DIFFERENCE(
				   comparison, path, psprintf("%s_%s_REMOVED", rule, noun->plural_rule),
				   "The reader has \"%s\": false, but the writer's values may hold more than it declares. Remove that, or start a new subject.",
				   reader->json->key);
	if (writer == NULL)
		return is_excused(comparison, noun) ||
			   DIFFERENCE(
				   comparison, path,
				   psprintf("%s_%s_NARROWED", rule, noun->plural_rule),
				   "The reader has a schema for %s, where the writer allows anything. Remove it.",
				   reader->json->key);
	return compare_subschemas(comparison, reader, writer,
							  PATH_INTO(path, NULL, noun->is_property));
}

static bool
compare_models(Comparison *comparison, const ContentModel *reader,
			   const ContentModel *writer, const Noun *noun, const WalkPath *path)
{
	bool passes = compare_remainders(comparison, reader->additional, writer->additional,
									 "ADDITIONAL", noun, path);

	passes &= compare_remainders(comparison, reader->unevaluated, writer->unevaluated,
								 "UNEVALUATED", noun, path);
	return passes;
}

/*
 * Only the writer declares it. what is such as "item 2". Here and in compare_added(),
 * the lenient policy excuses the rule NOT_COVERED but not the difference behind it.
 */
static bool
compare_removed(Comparison *comparison, const ContentModel *reader,
				const Subschema *writer, const Property *property, const char *what,
				const WalkPath *path)
{
	const Noun *noun = property ? &property_noun : &item_noun;
	const Subschema *cover;

	if (is_open(reader))
		return true;
	cover = covering_schema(comparison, reader, property);
	if (cover == NULL)
		return is_false(writer) || is_excused(comparison, noun) ||
			   DIFFERENCE(
				   comparison, path,
				   psprintf("%s_REMOVED_FROM_CLOSED_CONTENT_MODEL", noun->rule),
				   "The writer has %s, which the reader neither declares nor leaves open. Keep it in the reader.",
				   what);
	return compare_subschemas(comparison, cover, writer, path) ||
		   DIFFERENCE(
			   comparison, is_excused(comparison, noun) ? NULL : path,
			   psprintf("%s_REMOVED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL",
						noun->rule),
			   "The reader does not declare %s, and the schema that it falls under does not accept the writer's values. Keep it in the reader.",
			   what);
}

/* Only the reader declares it, and the writer's model is not open. */
static bool
compare_added(Comparison *comparison, const Subschema *reader,
			  const ContentModel *writer, const Property *property, const char *what,
			  const WalkPath *path)
{
	const Noun *noun = property ? &property_noun : &item_noun;
	const Subschema *cover = covering_schema(comparison, writer, property);

	return cover == NULL || compare_subschemas(comparison, reader, cover, path) ||
		   DIFFERENCE(
			   comparison, is_excused(comparison, noun) ? NULL : path,
			   psprintf("%s_ADDED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL",
						noun->rule),
			   "The writer does not declare %s, but allows it under the schema %s. Make the reader's accept all that this one does.",
			   what, quote_node(cover->json));
}

static bool
has_default(Comparison *comparison, const Subschema *schema)
{
	const Facet *behind =
		facet_behind(comparison->facets, facet_of(comparison->facets, schema));

	return find_keyword(comparison, schema, "default") != NULL ||
		   find_keyword(comparison, behind->schema, "default") != NULL;
}

static const char *
describe_property(const Property *property, const WalkPath *path)
{
	return path ? psprintf("the property %s",
						   quote_name(property->name, property->length))
				: NULL;
}

static bool
compare_added_to_open(Comparison *comparison, const Property *property, bool is_needed,
					  const WalkPath *path)
{
	const char *rule = "OPTIONAL_PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL";

	if (allows_anything(comparison, property->schema) ||
		(comparison->lenient && !is_needed))
		return true;
	if (property->required)
		rule = is_needed ? "REQUIRED_PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL"
						 : "REQUIRED_PROPERTY_WITH_DEFAULT_ADDED_TO_OPEN_CONTENT_MODEL";
	if (comparison->lenient)
		return DIFFERENCE(
			comparison, path, rule,
			"The reader requires %s, which the writer does not declare. Make it optional, or give it a default.",
			describe_property(property, path));
	return DIFFERENCE(
		comparison, path, rule,
		"The reader adds %s, but the writer's object is open: without \"additionalProperties\": false, its data may already hold that name with a value of any type, which the reader would refuse. So even an optional property cannot be added. %set the subject's compatibilityPolicy to LENIENT, or close the object with \"additionalProperties\": false from a subject's first version.",
		describe_property(property, path),
		is_needed ? "Make it optional or give it a default, and then either s" : "S");
}

static bool
compare_property(Comparison *comparison, const Property *property,
				 const ObjectRules *writer, const ContentModel *writer_model,
				 const WalkPath *path)
{
	const Property *written = find_property(writer, property->name, property->length);
	bool is_needed = property->required && !has_default(comparison, property->schema);
	bool is_new = written == NULL || written->schema == NULL;
	bool passes;

	if (is_new && is_open(writer_model))
		return compare_added_to_open(comparison, property, is_needed, path);
	passes = is_new ? compare_added(comparison, property->schema, writer_model,
									property, describe_property(property, path), path)
					: compare_subschemas(comparison, property->schema, written->schema,
										 path);
	if (is_needed && (is_new || !written->required))
		return DIFFERENCE(
			comparison, path,
			is_new ? "REQUIRED_PROPERTY_ADDED_TO_UNOPEN_CONTENT_MODEL"
				   : "REQUIRED_ATTRIBUTE_ADDED",
			"The reader requires %s, which the writer's values may lack. Make it optional, or give it a default.",
			describe_property(property, path));
	return passes;
}

static bool
includes_names(Comparison *comparison, const JsonNode *names, const JsonNode *wanted)
{
	for (int i = 0; i < wanted->count; i++)
	{
		const JsonNode *name = &wanted->children[i];
		int at = 0;

		while (at < names->count &&
			   compare_jsonb_keys(name->text, name->length, names->children[at].text,
								  names->children[at].length) != 0)
			at++;
		walk_step(&comparison->walk, at + 1);
		if (at == names->count)
			return false;
	}
	return true;
}

/* The writer's dependency of the same kind on the same property, or NULL. */
static const Dependency *
find_dependency(Comparison *comparison, const ObjectRules *rules,
				const Dependency *like)
{
	ListCell *cell;

	foreach(cell, rules->dependencies)
	{
		const Dependency *dependency = lfirst(cell);

		walk_step(&comparison->walk, 1);
		if ((dependency->schema == NULL) == (like->schema == NULL) &&
			compare_jsonb_keys(dependency->json->key, dependency->json->key_length,
							   like->json->key, like->json->key_length) == 0)
			return dependency;
	}
	return NULL;
}

static bool
compare_dependency(Comparison *comparison, const Dependency *reader,
				   const ObjectRules *writer, const WalkPath *path)
{
	const Dependency *written = find_dependency(comparison, writer, reader);
	const JsonNode *json = reader->json;

	if (written == NULL)
		return (reader->schema == NULL && json->count == 0) ||
			   DIFFERENCE(
				   comparison, path,
				   reader->schema ? "DEPENDENCY_SCHEMA_ADDED"
								  : "DEPENDENCY_ARRAY_ADDED",
				   "The reader has %s for the property %s, which the writer's values need not meet. Remove that entry.",
				   reader->keyword, quote_name(json->key, json->key_length));
	if (reader->schema != NULL)
		return compare_subschemas(comparison, reader->schema, written->schema, path);
	return includes_names(comparison, written->json, json) ||
		   DIFFERENCE(
			   comparison, path,
			   includes_names(comparison, json, written->json)
				   ? "DEPENDENCY_ARRAY_EXTENDED"
				   : "DEPENDENCY_ARRAY_CHANGED",
			   "Beside the property %s the reader requires %s, but the writer only %s. Require no more than the writer does.",
			   quote_name(json->key, json->key_length), quote_node(json),
			   quote_node(written->json));
}

bool
compare_objects(Comparison *comparison, const Facet *reader, const Facet *writer,
				const WalkPath *path)
{
	const ObjectRules *ours =
		reader->schema->object ? reader->schema->object : &no_object_rules;
	const ObjectRules *theirs =
		writer->schema->object ? writer->schema->object : &no_object_rules;
	ContentModel our_model =
		content_model(comparison, ours->patterns, ours->additional, ours->unevaluated);
	ContentModel their_model = content_model(comparison, theirs->patterns,
											 theirs->additional, theirs->unevaluated);
	bool passes = true;
	ListCell *cell;

	for (int i = 0; i < ours->property_count && (passes || path); i++)
	{
		const Property *property = &ours->properties[i];

		walk_step(&comparison->walk, 1);
		if (property->schema != NULL)
			passes &= compare_property(comparison, property, theirs, &their_model,
									   PATH_INTO(path, property->name, false));
	}
	for (int i = 0; i < theirs->property_count && (passes || path); i++)
	{
		const Property *property = &theirs->properties[i];
		const Property *kept = find_property(ours, property->name, property->length);

		walk_step(&comparison->walk, 1);
		if (property->schema != NULL && (kept == NULL || kept->schema == NULL))
			passes &= compare_removed(comparison, &our_model, property->schema,
									  property, describe_property(property, path),
									  PATH_INTO(path, property->name, false));
	}
	foreach(cell, ours->dependencies)
		passes &= compare_dependency(comparison, lfirst(cell), theirs, path);
	passes &=
		compare_models(comparison, &our_model, &their_model, &property_noun, path);
	passes &= compare_ranges(comparison, reader, writer,
							 (RangeNames){"Properties", "PROPERTIES"}, path);
	return passes;
}

/* Whether "items" is one schema for every position, not the remainder of a tuple. */
static bool
has_item_schema(const Subschema *schema)
{
	const ArrayRules *rules = schema->array;

	if (rules == NULL || rules->rest == NULL || rules->tuple != NIL)
		return false;
	if (schema->resource->dialect.draft == DRAFT_2020)
		return rules->rest->json->kind == JSON_KIND_OBJECT;
	return strcmp(rules->rest->json->key, "items") == 0;
}

static bool
compare_item_schemas(Comparison *comparison, const Subschema *reader,
					 const Subschema *writer, const WalkPath *path)
{
	if (!has_item_schema(reader))
		return true;
	if (!has_item_schema(writer))
		return DIFFERENCE(
			comparison, path, "SCHEMA_ADDED",
			"The reader has one schema for all items, and the writer has none. Remove it.");
	return compare_subschemas(comparison, reader->array->rest, writer->array->rest,
							  path);
}

static ContentModel
array_model(Comparison *comparison, const Subschema *schema, const ArrayRules *rules)
{
	return content_model(comparison, NIL,
						 has_item_schema(schema) || rules->rest == NULL
							 ? rules->idle_additional
							 : rules->rest,
						 rules->unevaluated);
}

static bool
compare_position(Comparison *comparison, const ArrayRules *ours,
				 const ContentModel *our_model, const ArrayRules *theirs,
				 const ContentModel *their_model, int position, const WalkPath *path)
{
	const Subschema *reader =
		position < list_length(ours->tuple) ? list_nth(ours->tuple, position) : NULL;
	const Subschema *writer = position < list_length(theirs->tuple)
								  ? list_nth(theirs->tuple, position)
								  : NULL;
	const char *what = path ? psprintf("the item at position %d", position) : NULL;

	walk_step(&comparison->walk, 1);
	if (reader == NULL)
		return compare_removed(comparison, our_model, writer, NULL, what, path);
	if (writer != NULL)
		return compare_subschemas(comparison, reader, writer, path);
	if (!is_open(their_model))
		return compare_added(comparison, reader, their_model, NULL, what, path);
	return allows_anything(comparison, reader) ||
		   DIFFERENCE(
			   comparison, path, "ITEM_ADDED_TO_OPEN_CONTENT_MODEL",
			   "The reader adds %s, but the writer's array is open, so its data may already hold a value of any type there. Remove it, or close the array from a subject's first version.",
			   what);
}

bool
compare_arrays(Comparison *comparison, const Facet *reader, const Facet *writer,
			   const WalkPath *path)
{
	const ArrayRules *ours =
		reader->schema->array ? reader->schema->array : &no_array_rules;
	const ArrayRules *theirs =
		writer->schema->array ? writer->schema->array : &no_array_rules;
	ContentModel our_model = array_model(comparison, reader->schema, ours);
	ContentModel their_model = array_model(comparison, writer->schema, theirs);
	int positions = Max(list_length(ours->tuple), list_length(theirs->tuple));
	bool passes = compare_item_schemas(comparison, reader->schema, writer->schema,
									   PATH_INTO(path, NULL, false));

	for (int i = 0; i < positions && (passes || path); i++)
		passes &= compare_position(comparison, ours, &our_model, theirs, &their_model,
								   i, PATH_INTO(path, NULL, false));
	passes &= compare_models(comparison, &our_model, &their_model, &item_noun, path);
	passes &= compare_ranges(comparison, reader, writer, (RangeNames){"Items", "ITEMS"},
							 path);
	passes &= compare_ranges(
		comparison, reader, writer,
		(RangeNames){"Contains", "CONTAINS",
					 theirs->contains &&
						 writer->schema->resource->dialect.draft >= DRAFT_2019},
		path);
	if (ours->unique && !theirs->unique)
		passes = DIFFERENCE(
			comparison, path, "UNIQUE_ITEMS_ADDED",
			"The reader has uniqueItems, but the writer's items may repeat. Remove it.");
	return passes;
}
