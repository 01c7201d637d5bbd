/*
 * compare_values.c
 *		Comparing types, bounds, patterns and enums.
 */
#include "postgres.h"

#include "formats/json_schema/compare.h"

#define BYTES_PER_STEP 64

typedef enum Side
{
	LOWER_BOUND = 1,
	UPPER_BOUND = -1
} Side;

/* Kafka Connect writes bytes as a string or, for decimals, as a number. */
static bool
is_connect_bytes(Comparison *comparison, const Facet *facet)
{
	const JsonNode *type = find_keyword(comparison, facet->schema, "connect.type");

	return type != NULL && type->kind == JSON_KIND_STRING &&
		   (Size) type->length == strlen("bytes") && strcmp(type->text, "bytes") == 0;
}

/* For facets of different kinds. cause is a sentence to end on, or "". */
bool
compare_types(Comparison *comparison, Facet *reader, Facet *writer, const char *cause,
			  const WalkPath *path)
{
	return (is_connect_bytes(comparison, reader) &&
			is_connect_bytes(comparison, writer)) ||
		   DIFFERENCE(
			   comparison, path, "TYPE_CHANGED",
			   "The writer has %s, but the reader has %s.%s",
			   facet_describe(comparison->facets, writer),
			   facet_describe(comparison->facets, reader),
			   *cause ? cause
					  : " Keep the writer's schema, alone or as a branch of anyOf.");
}

/* For a bound that the reader adds or tightens. writer is NULL if it has none. */
static bool
report_bound(Comparison *comparison, const JsonNode *reader, const JsonNode *writer,
			 const char *rule, Side side, const WalkPath *path)
{
	if (writer == NULL)
		return DIFFERENCE(
			comparison, path, psprintf("%s_ADDED", rule),
			"The reader has %s %s, which the writer's values need not meet. Remove it.",
			reader->key, quote_node(reader));
	return DIFFERENCE(
		comparison, path,
		psprintf("%s_%s", rule, side == LOWER_BOUND ? "INCREASED" : "DECREASED"),
		"The reader has %s %s, but the writer has %s. Make it %s or %s.", reader->key,
		quote_node(reader), quote_node(writer), quote_node(writer),
		side == LOWER_BOUND ? "less" : "more");
}

static const JsonNode *
written_bound(Comparison *comparison, const Facet *facet, const char *prefix,
			  RangeNames names)
{
	char keyword[32];
	const JsonNode *json;

	snprintf(keyword, sizeof(keyword), "%s%s", prefix, names.keyword);
	json = find_keyword(comparison, facet->schema, keyword);
	return json != NULL && json->kind == JSON_KIND_NUMBER ? json : NULL;
}

/* To Confluent, even a minimum of 0 is a bound that was added. */
bool
compare_ranges(Comparison *comparison, const Facet *reader, const Facet *writer,
			   RangeNames names, const WalkPath *path)
{
	static const struct
	{
		Side side;
		const char *keyword;
		const char *rule;
	} sides[] = {{LOWER_BOUND, "min", "MIN"}, {UPPER_BOUND, "max", "MAX"}};
	bool passes = true;

	for (Size i = 0; i < lengthof(sides); i++)
	{
		const JsonNode *ours =
			written_bound(comparison, reader, sides[i].keyword, names);
		const JsonNode *theirs =
			written_bound(comparison, writer, sides[i].keyword, names);
		double implied = sides[i].side == LOWER_BOUND ? names.implied_minimum : 0;

		if (ours == NULL)
			continue;
		if ((theirs != NULL || implied > 0) &&
			sides[i].side * strtod(ours->text, NULL) <=
				sides[i].side * (theirs ? strtod(theirs->text, NULL) : implied))
			continue;
		passes =
			path != NULL && report_bound(comparison, ours, theirs,
										 psprintf("%s_%s", sides[i].rule, names.rule),
										 sides[i].side, path);
	}
	return passes;
}

bool
compare_strings(Comparison *comparison, const Facet *reader, const Facet *writer,
				const WalkPath *path)
{
	const StringRules *ours = reader->schema->string;
	const Pattern *theirs =
		writer->schema->string ? writer->schema->string->pattern : NULL;
	bool passes;

	if (ours == NULL)
		return true;
	passes = compare_ranges(comparison, reader, writer,
							(RangeNames){"Length", "LENGTH"}, path);
	if (ours->pattern == NULL)
		return passes;
	if (theirs == NULL)
		return DIFFERENCE(
			comparison, path, "PATTERN_ADDED",
			"The reader has the pattern %s, which the writer's strings need not match. Remove it.",
			quote_name(ours->pattern->source, ours->pattern->length));
	if (ours->pattern->length != theirs->length ||
		memcmp(ours->pattern->source, theirs->source, theirs->length) != 0)
		return DIFFERENCE(
			comparison, path, "PATTERN_CHANGED",
			"The reader has the pattern %s, but the writer has %s. Patterns are compared as text: keep the writer's, or have none.",
			quote_name(ours->pattern->source, ours->pattern->length),
			quote_name(theirs->source, theirs->length));
	return passes;
}

static bool
compare_limits(Comparison *comparison, const NumberLimit *reader,
			   const NumberLimit *writer, const char *rule, Side side,
			   const WalkPath *path)
{
	if (reader->value == NULL ||
		(writer->value && number_compare(reader->value, writer->value) * side <= 0))
		return true;
	return report_bound(comparison, reader->json, writer->json, rule, side, path);
}

static bool
compare_divisors(Comparison *comparison, const NumberLimit *reader,
				 const NumberLimit *writer, const WalkPath *path)
{
	if (reader->value == NULL)
		return true;
	if (writer->value == NULL)
		return report_bound(comparison, reader->json, NULL, "MULTIPLE_OF", LOWER_BOUND,
							path);
	return number_is_multiple(writer->value, reader->value) ||
		   DIFFERENCE(
			   comparison, path,
			   number_is_multiple(reader->value, writer->value) ? "MULTIPLE_OF_EXPANDED"
																: "MULTIPLE_OF_CHANGED",
			   "The reader has multipleOf %s, but the writer has %s. Use a number that divides the writer's.",
			   quote_node(reader->json), quote_node(writer->json));
}

bool
compare_numbers(Comparison *comparison, const Facet *reader, const Facet *writer,
				const WalkPath *path)
{
	static const NumberRules no_rules = {0};
	const NumberRules *ours = reader->schema->number;
	const NumberRules *theirs =
		writer->schema->number ? writer->schema->number : &no_rules;
	bool passes = true;

	if (reader->is_integer && !writer->is_integer)
		passes = DIFFERENCE(
			comparison, path, "TYPE_NARROWED",
			"The writer allows any number, but the reader only integers. Keep the type \"number\".");
	if (ours == NULL)
		return passes;
	passes &= compare_limits(comparison, &ours->minimum, &theirs->minimum, "MINIMUM",
							 LOWER_BOUND, path);
	passes &= compare_limits(comparison, &ours->maximum, &theirs->maximum, "MAXIMUM",
							 UPPER_BOUND, path);
	passes &=
		compare_limits(comparison, &ours->exclusive_minimum, &theirs->exclusive_minimum,
					   "EXCLUSIVE_MINIMUM", LOWER_BOUND, path);
	passes &=
		compare_limits(comparison, &ours->exclusive_maximum, &theirs->exclusive_maximum,
					   "EXCLUSIVE_MAXIMUM", UPPER_BOUND, path);
	passes &=
		compare_divisors(comparison, &ours->multiple_of, &theirs->multiple_of, path);
	return passes;
}

/* Many references can lead to one large value. */
static const JsonbValue *
counted(Comparison *comparison, const JsonbValue *value)
{
	int size = value->type == jbvBinary   ? value->val.binary.len
			   : value->type == jbvString ? value->val.string.len
										  : 0;

	walk_step(&comparison->walk, 1 + size / BYTES_PER_STEP);
	return value;
}

/* A value of one set that the other lacks, or NULL. */
static const JsonbValue *
find_missing(Comparison *comparison, const ValueSet *values, const ValueSet *from)
{
	for (uint32 i = 0; i < values->count; i++)
	{
		if (!value_set_contains(from, counted(comparison, &values->values[i])))
			return &values->values[i];
	}
	return NULL;
}

static const char *
describe_value(const JsonbValue *value)
{
	if (value->type == jbvString)
		return quote_name(value->val.string.val, value->val.string.len);
	if (value->type == jbvBinary)
		return "an array or object";
	return psprintf(
		"%.100s",
		JsonbToCString(NULL, &JsonbValueToJsonb(unconstify(JsonbValue *, value))->root,
					   0));
}

bool
compare_enums(Comparison *comparison, const Facet *reader, const Facet *writer,
			  const WalkPath *path)
{
	const Subschema *ours = reader->schema;
	const Subschema *theirs = writer->schema;
	const JsonbValue *missing;

	if (reader->kind == FACET_CONST)
		return values_compare(counted(comparison, ours->constant), theirs->constant) ==
				   0 ||
			   DIFFERENCE(
				   comparison, path, "ENUM_ARRAY_CHANGED",
				   "The writer's const is %s, but the reader's is %s. Keep the writer's, alone or as a branch of anyOf.",
				   quote_node(find_keyword(comparison, theirs, "const")),
				   quote_node(find_keyword(comparison, ours, "const")));

	missing = find_missing(comparison, theirs->enumeration, ours->enumeration);
	return missing == NULL ||
		   DIFFERENCE(
			   comparison, path,
			   find_missing(comparison, ours->enumeration, theirs->enumeration)
				   ? "ENUM_ARRAY_CHANGED"
				   : "ENUM_ARRAY_NARROWED",
			   "The reader's enum lacks %s, which the writer's has. Keep all of the writer's values.",
			   describe_value(missing));
}
