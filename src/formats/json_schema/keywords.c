/*
 * keywords.c
 *		Which keywords each draft has, and what their values look like.
 */
#include "postgres.h"

#include "formats/json_schema/keywords.h"

#define ALWAYS DRAFT_4, DRAFT_2020
#define SINCE(draft) DRAFT_##draft, DRAFT_2020
#define UNTIL(draft) DRAFT_4, DRAFT_##draft
#define ONLY(draft) DRAFT_##draft, DRAFT_##draft
#define BETWEEN(first, last) DRAFT_##first, DRAFT_##last

#define ENTRY(name, keyword, shape, vocabulary, drafts)                                \
	{                                                                                  \
		name, KEYWORD_##keyword, SHAPE_##shape, VOCABULARY_##vocabulary, drafts        \
	}

/*
 * Schemas in use mix "$defs", "definitions" and "dependencies" with any draft. The
 * later meta-schemas keep the last two, but before its time "$defs" may hold anything.
 */
const KeywordInfo keyword_table[] = {
	ENTRY("$schema", ANNOTATION, STRING, CORE, ALWAYS),
	ENTRY("$vocabulary", ANNOTATION, BOOLEANS_BY_NAME, CORE, SINCE(2019)),
	ENTRY("$comment", ANNOTATION, STRING, CORE, SINCE(7)),
	ENTRY("id", ID, STRING, CORE, ONLY(4)),
	ENTRY("$id", ID, STRING, CORE, BETWEEN(6, 7)),
	ENTRY("$id", ID, BASE_URI, CORE, SINCE(2019)),
	ENTRY("$anchor", ANCHOR, ANCHOR, CORE, SINCE(2019)),
	ENTRY("$dynamicAnchor", DYNAMIC_ANCHOR, ANCHOR, CORE, ONLY(2020)),
	ENTRY("$recursiveAnchor", RECURSIVE_ANCHOR, BOOLEAN, CORE, ONLY(2019)),
	ENTRY("$ref", REF, STRING, CORE, ALWAYS),
	ENTRY("$dynamicRef", DYNAMIC_REF, STRING, CORE, ONLY(2020)),
	ENTRY("$recursiveRef", RECURSIVE_REF, STRING, CORE, ONLY(2019)),
	ENTRY("$defs", DEFINITIONS, SCHEMAS_BY_NAME, CORE, SINCE(2019)),
	ENTRY("$defs", ANNOTATION, SCHEMAS_BY_NAME, CORE, UNTIL(7)),
	ENTRY("definitions", DEFINITIONS, SCHEMAS_BY_NAME, CORE, ALWAYS),

	ENTRY("allOf", ALL_OF, SCHEMAS, APPLICATOR, ALWAYS),
	ENTRY("anyOf", ANY_OF, SCHEMAS, APPLICATOR, ALWAYS),
	ENTRY("oneOf", ONE_OF, SCHEMAS, APPLICATOR, ALWAYS),
	ENTRY("not", NOT, SCHEMA, APPLICATOR, ALWAYS),
	ENTRY("if", IF, SCHEMA, APPLICATOR, SINCE(7)),
	ENTRY("then", THEN, SCHEMA, APPLICATOR, SINCE(7)),
	ENTRY("else", ELSE, SCHEMA, APPLICATOR, SINCE(7)),
	ENTRY("prefixItems", PREFIX_ITEMS, SCHEMAS, APPLICATOR, SINCE(2020)),
	ENTRY("items", ITEMS, SCHEMA_OR_SCHEMAS, APPLICATOR, UNTIL(2019)),
	ENTRY("items", ITEMS, SCHEMA, APPLICATOR, SINCE(2020)),
	ENTRY("additionalItems", ADDITIONAL_ITEMS, SCHEMA, APPLICATOR, UNTIL(2019)),
	ENTRY("contains", CONTAINS, SCHEMA, APPLICATOR, SINCE(6)),
	ENTRY("properties", PROPERTIES, SCHEMAS_BY_NAME, APPLICATOR, ALWAYS),
	ENTRY("patternProperties", PATTERN_PROPERTIES, SCHEMAS_BY_NAME, APPLICATOR, ALWAYS),
	ENTRY("additionalProperties", ADDITIONAL_PROPERTIES, SCHEMA, APPLICATOR, ALWAYS),
	ENTRY("propertyNames", PROPERTY_NAMES, SCHEMA, APPLICATOR, SINCE(6)),
	ENTRY("dependencies", DEPENDENCIES, SCHEMAS_OR_NAMES_BY_NAME, APPLICATOR, ALWAYS),
	ENTRY("dependentSchemas", DEPENDENT_SCHEMAS, SCHEMAS_BY_NAME, APPLICATOR,
		  SINCE(2019)),
	ENTRY("unevaluatedItems", UNEVALUATED_ITEMS, SCHEMA, UNEVALUATED, SINCE(2019)),
	ENTRY("unevaluatedProperties", UNEVALUATED_PROPERTIES, SCHEMA, UNEVALUATED,
		  SINCE(2019)),

	ENTRY("type", TYPE, TYPES, VALIDATION, ALWAYS),
	ENTRY("enum", ENUM, ARRAY, VALIDATION, ALWAYS),
	ENTRY("const", CONST, ANYTHING, VALIDATION, SINCE(6)),
	ENTRY("minimum", MINIMUM, NUMBER, VALIDATION, ALWAYS),
	ENTRY("maximum", MAXIMUM, NUMBER, VALIDATION, ALWAYS),
	ENTRY("exclusiveMinimum", MINIMUM_IS_EXCLUSIVE, BOOLEAN, VALIDATION, ONLY(4)),
	ENTRY("exclusiveMaximum", MAXIMUM_IS_EXCLUSIVE, BOOLEAN, VALIDATION, ONLY(4)),
	ENTRY("exclusiveMinimum", EXCLUSIVE_MINIMUM, NUMBER, VALIDATION, SINCE(6)),
	ENTRY("exclusiveMaximum", EXCLUSIVE_MAXIMUM, NUMBER, VALIDATION, SINCE(6)),
	ENTRY("multipleOf", MULTIPLE_OF, POSITIVE_NUMBER, VALIDATION, ALWAYS),
	ENTRY("minLength", MIN_LENGTH, COUNT, VALIDATION, ALWAYS),
	ENTRY("maxLength", MAX_LENGTH, COUNT, VALIDATION, ALWAYS),
	ENTRY("pattern", PATTERN, STRING, VALIDATION, ALWAYS),
	ENTRY("minItems", MIN_ITEMS, COUNT, VALIDATION, ALWAYS),
	ENTRY("maxItems", MAX_ITEMS, COUNT, VALIDATION, ALWAYS),
	ENTRY("uniqueItems", UNIQUE_ITEMS, BOOLEAN, VALIDATION, ALWAYS),
	ENTRY("minContains", MIN_CONTAINS, COUNT, VALIDATION, SINCE(2019)),
	ENTRY("maxContains", MAX_CONTAINS, COUNT, VALIDATION, SINCE(2019)),
	ENTRY("minProperties", MIN_PROPERTIES, COUNT, VALIDATION, ALWAYS),
	ENTRY("maxProperties", MAX_PROPERTIES, COUNT, VALIDATION, ALWAYS),
	ENTRY("required", REQUIRED, NAMES, VALIDATION, ALWAYS),
	ENTRY("dependentRequired", DEPENDENT_REQUIRED, NAMES_BY_NAME, VALIDATION,
		  SINCE(2019)),

	ENTRY("title", ANNOTATION, STRING, META_DATA, ALWAYS),
	ENTRY("description", ANNOTATION, STRING, META_DATA, ALWAYS),
	ENTRY("default", ANNOTATION, ANYTHING, META_DATA, ALWAYS),
	ENTRY("examples", ANNOTATION, ARRAY, META_DATA, SINCE(6)),
	ENTRY("readOnly", ANNOTATION, BOOLEAN, META_DATA, SINCE(7)),
	ENTRY("writeOnly", ANNOTATION, BOOLEAN, META_DATA, SINCE(7)),
	ENTRY("deprecated", ANNOTATION, BOOLEAN, META_DATA, SINCE(2019)),
	ENTRY("format", ANNOTATION, STRING, FORMAT, ALWAYS),
	ENTRY("contentEncoding", ANNOTATION, STRING, CONTENT, SINCE(7)),
	ENTRY("contentMediaType", ANNOTATION, STRING, CONTENT, SINCE(7)),
	ENTRY("contentSchema", ANNOTATION, SCHEMA, CONTENT, SINCE(2019)),
	{NULL}};

/* "number" comes before "integer", which it includes. */
static const struct TypeName
{
	const char *name;
	int types;
} type_names[] = {{"null", TYPE_NULL},       {"boolean", TYPE_BOOLEAN},
				  {"string", TYPE_STRING},   {"number", TYPE_NUMBER},
				  {"integer", TYPE_INTEGER}, {"array", TYPE_ARRAY},
				  {"object", TYPE_OBJECT}};

static bool
is_boolean(const JsonNode *node)
{
	return node->kind == JSON_KIND_TRUE || node->kind == JSON_KIND_FALSE;
}

static bool
is_string(const JsonNode *node)
{
	return node->kind == JSON_KIND_STRING;
}

static bool
holds_only(const JsonNode *node, JsonKind kind, bool (*test)(const JsonNode *))
{
	for (int i = 0; i < node->count; i++)
	{
		if (!test(&node->children[i]))
			return false;
	}
	return node->kind == kind;
}

static bool
is_names(const JsonNode *node)
{
	return holds_only(node, JSON_KIND_ARRAY, is_string);
}

static bool
is_schema_or_names(const JsonNode *node)
{
	return node_is_schema(node) || is_names(node);
}

static int
compare_with_zero(const JsonNode *number)
{
	if (strcspn(number->text, "123456789") >= strcspn(number->text, "eE"))
		return 0;
	return number->text[0] == '-' ? -1 : 1;
}

static bool
is_count(const JsonNode *node)
{
	double value;

	if (node->kind != JSON_KIND_NUMBER)
		return false;
	value = strtod(node->text, NULL);
	return value >= 0 && (value > PG_UINT32_MAX || value == (uint32) value);
}

bool
keyword_in_dialect(const KeywordInfo *info, const Dialect *dialect)
{
	return info->first <= dialect->draft && dialect->draft <= info->last &&
		   (dialect->vocabularies & info->vocabulary) != 0;
}

const KeywordInfo *
keyword_find(const Dialect *dialect, const JsonNode *member)
{
	for (const KeywordInfo *info = keyword_table; info->name != NULL; info++)
	{
		if (strcmp(info->name, member->key) != 0 ||
			strlen(info->name) != (Size) member->key_length)
			continue;
		if (keyword_in_dialect(info, dialect))
			return info;

		/* With no $schema, what can only be draft 4's spelling has its meaning. */
		if (dialect->assumed && info->last == DRAFT_4 &&
			(info->keyword == KEYWORD_ID ? is_string(member) && member->text[0] == '#'
										 : is_boolean(member)))
			return info;
	}
	return NULL;
}

const char *
keyword_expectation(const KeywordInfo *info, const JsonNode *member)
{
	bool is_number = member->kind == JSON_KIND_NUMBER;

	switch (info->shape)
	{
		case SHAPE_ANYTHING:
			return NULL;
		case SHAPE_BOOLEAN:
			return is_boolean(member) ? NULL : "true or false";
		case SHAPE_STRING:
		case SHAPE_BASE_URI:
		case SHAPE_ANCHOR:
			return is_string(member) ? NULL : "a string";
		case SHAPE_NUMBER:
			return is_number ? NULL : "a number";
		case SHAPE_POSITIVE_NUMBER:
			return is_number && compare_with_zero(member) > 0 ? NULL
															  : "a number above 0";
		case SHAPE_COUNT:
			return is_count(member) ? NULL : "a whole number that is not negative";
		case SHAPE_ARRAY:
			return member->kind == JSON_KIND_ARRAY ? NULL : "an array";
		case SHAPE_TYPES:
			return types_from_json(member) != 0
					   ? NULL
					   : "null, boolean, string, number, integer, array or object as a string, or an array of those";
		case SHAPE_NAMES:
			return is_names(member) ? NULL : "an array of property names";
		case SHAPE_NAMES_BY_NAME:
			return holds_only(member, JSON_KIND_OBJECT, is_names)
					   ? NULL
					   : "an object whose values are arrays of property names";
		case SHAPE_BOOLEANS_BY_NAME:
			return holds_only(member, JSON_KIND_OBJECT, is_boolean)
					   ? NULL
					   : "an object whose values are true or false";

		/* Each schema inside these is checked in its turn, which gives its path. */
		case SHAPE_SCHEMA:
			return node_is_schema(member) ? NULL : "one schema";
		case SHAPE_SCHEMAS:
			return member->kind == JSON_KIND_ARRAY && member->count > 0
					   ? NULL
					   : "an array of one or more schemas";
		case SHAPE_SCHEMA_OR_SCHEMAS:
			return node_is_schema(member) || member->kind == JSON_KIND_ARRAY
					   ? NULL
					   : "a schema or an array of schemas";
		case SHAPE_SCHEMAS_BY_NAME:
			return member->kind == JSON_KIND_OBJECT
					   ? NULL
					   : "an object whose values are schemas";
		case SHAPE_SCHEMAS_OR_NAMES_BY_NAME:
			return holds_only(member, JSON_KIND_OBJECT, is_schema_or_names)
					   ? NULL
					   : "an object whose values are schemas or arrays of property names";
	}
	pg_unreachable();
}

List *
keyword_subschemas(const KeywordInfo *info, const JsonNode *member)
{
	List *schemas = NIL;

	if (info->shape < SHAPE_SCHEMA || keyword_expectation(info, member) != NULL)
		return NIL;
	if (info->shape <= SHAPE_SCHEMA_OR_SCHEMAS && member->kind != JSON_KIND_ARRAY)
		return list_make1(unconstify(JsonNode *, member));
	for (int i = 0; i < member->count; i++)
	{
		if (info->shape != SHAPE_SCHEMAS_OR_NAMES_BY_NAME ||
			node_is_schema(&member->children[i]))
			schemas = lappend(schemas, &member->children[i]);
	}
	return schemas;
}

static int
types_from_name(const JsonNode *name)
{
	for (Size i = 0; is_string(name) && i < lengthof(type_names); i++)
	{
		if ((Size) name->length == strlen(type_names[i].name) &&
			strcmp(name->text, type_names[i].name) == 0)
			return type_names[i].types;
	}
	return 0;
}

int
types_from_json(const JsonNode *type)
{
	int types = 0;

	if (type->kind != JSON_KIND_ARRAY)
		return types_from_name(type);
	for (int i = 0; i < type->count; i++)
	{
		int named = types_from_name(&type->children[i]);

		if (named == 0)
			return 0;
		types |= named;
	}
	return types;
}

char *
types_describe(int types)
{
	StringInfoData text;

	initStringInfo(&text);
	for (Size i = 0; i < lengthof(type_names); i++)
	{
		if ((types & type_names[i].types) != type_names[i].types)
			continue;
		types &= ~type_names[i].types;
		if (text.len > 0)
			appendStringInfoString(&text, types == 0 ? " or " : ", ");
		appendStringInfoString(&text, type_names[i].name);
	}
	return text.data;
}
