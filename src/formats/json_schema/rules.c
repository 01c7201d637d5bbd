/*
 * rules.c
 *		From the keywords of one subschema to its rules.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "input/input.h"
#include "formats/json_schema/compiler.h"
#include "formats/json_schema/payload.h"
#include "output/jsonb.h"

/* More than jsonb can hold of anything. */
#define HUGE_COUNT (INT64CONST(1) << 53)

static const Subschema *
child(Compiler *compiler, const JsonNode *json)
{
	return json ? compiler_enqueue(compiler, json, compiler->resource) : NULL;
}

static List *
children(Compiler *compiler, const JsonNode *array)
{
	List *schemas = NIL;

	for (int i = 0; array != NULL && i < array->count; i++)
		schemas = lappend(
			schemas, unconstify(Subschema *, child(compiler, &array->children[i])));
	return schemas;
}

static bool
has_any(const Compiler *compiler, Keyword first, Keyword last)
{
	for (Keyword keyword = first; keyword <= last; keyword++)
	{
		if (compiler->given[keyword] != NULL)
			return true;
	}
	return false;
}

static int
count_of(const JsonNode *container)
{
	return container ? container->count : 0;
}

static bool
is_true(const JsonNode *json)
{
	return json != NULL && json->kind == JSON_KIND_TRUE;
}

static const JsonbValue *
compile_value(Compiler *compiler, const JsonNode *json)
{
	Failure failure;
	Jsonb *jsonb;
	JsonbValue *value;

	if (json == NULL)
		return NULL;
	jsonb = json_node_to_jsonb(json, true, &failure);
	if (jsonb == NULL)
	{
		add_flaw(compiler->schema, json,
				 psprintf("The %s. %s", failure.message, failure.detail), NULL);
		return NULL;
	}
	value = palloc(sizeof(JsonbValue));
	input_root(jsonb, value);
	return value;
}

static const Pattern *
compile_pattern(Compiler *compiler, const JsonNode *json, const char *source,
				int length)
{
	const char *problem;
	const Pattern *pattern = pattern_compile(source, length, &problem);

	resources_check_memory(compiler->index);
	if (pattern == NULL)
		add_flaw(compiler->schema, json,
				 psprintf("The pattern %s is not a valid regular expression: %s.",
						  quote_name(source, length), problem),
				 NULL);
	return pattern;
}

static int64
compile_count(const JsonNode *json, int64 absent)
{
	double count = json ? strtod(json->text, NULL) : 0;

	if (json == NULL)
		return absent;
	return count < (double) HUGE_COUNT ? (int64) count : HUGE_COUNT;
}

static CountRange
compile_range(const Compiler *compiler, Keyword min, Keyword max)
{
	return (CountRange){compile_count(compiler->given[min], 0),
						compile_count(compiler->given[max], NO_MAXIMUM)};
}

static NumberLimit
compile_limit(Compiler *compiler, Keyword keyword)
{
	const JsonbValue *number = compile_value(compiler, compiler->given[keyword]);

	return (NumberLimit){number ? number->val.numeric : NULL, compiler->given[keyword]};
}

static const NumberRules *
compile_number_rules(Compiler *compiler)
{
	NumberRules *rules = palloc(sizeof(NumberRules));

	rules->minimum = compile_limit(compiler, KEYWORD_MINIMUM);
	rules->maximum = compile_limit(compiler, KEYWORD_MAXIMUM);
	rules->exclusive_minimum = compile_limit(compiler, KEYWORD_EXCLUSIVE_MINIMUM);
	rules->exclusive_maximum = compile_limit(compiler, KEYWORD_EXCLUSIVE_MAXIMUM);
	rules->multiple_of = compile_limit(compiler, KEYWORD_MULTIPLE_OF);
	rules->minimum_is_exclusive =
		is_true(compiler->given[KEYWORD_MINIMUM_IS_EXCLUSIVE]);
	rules->maximum_is_exclusive =
		is_true(compiler->given[KEYWORD_MAXIMUM_IS_EXCLUSIVE]);
	return rules;
}

static const StringRules *
compile_string_rules(Compiler *compiler)
{
	const JsonNode *pattern = compiler->given[KEYWORD_PATTERN];
	StringRules *rules = palloc0(sizeof(StringRules));

	rules->length = compile_range(compiler, KEYWORD_MIN_LENGTH, KEYWORD_MAX_LENGTH);
	if (pattern != NULL)
		rules->pattern =
			compile_pattern(compiler, pattern, pattern->text, pattern->length);
	return rules;
}

static const ArrayRules *
compile_array_rules(Compiler *compiler)
{
	const JsonNode *const *given = compiler->given;
	const JsonNode *items = given[KEYWORD_ITEMS];
	const Subschema *additional = child(compiler, given[KEYWORD_ADDITIONAL_ITEMS]);
	ArrayRules *rules = palloc0(sizeof(ArrayRules));

	rules->size = compile_range(compiler, KEYWORD_MIN_ITEMS, KEYWORD_MAX_ITEMS);
	rules->unique = is_true(given[KEYWORD_UNIQUE_ITEMS]);
	if (items != NULL && items->kind == JSON_KIND_ARRAY)
	{
		rules->tuple = children(compiler, items);
		rules->rest = additional;
	}
	else
	{
		rules->tuple = children(compiler, given[KEYWORD_PREFIX_ITEMS]);
		rules->rest = child(compiler, items);
		rules->idle_additional = additional;
	}
	rules->contains = child(compiler, given[KEYWORD_CONTAINS]);
	rules->contains_evaluates = compiler->resource->dialect.draft >= DRAFT_2020;
	rules->matches.min = compile_count(given[KEYWORD_MIN_CONTAINS], 1);
	rules->matches.max = compile_count(given[KEYWORD_MAX_CONTAINS], NO_MAXIMUM);
	rules->unevaluated = child(compiler, given[KEYWORD_UNEVALUATED_ITEMS]);
	return rules;
}

static int
compare_properties(const void *left, const void *right)
{
	const Property *a = left;
	const Property *b = right;

	CHECK_FOR_INTERRUPTS();
	return compare_jsonb_keys(a->name, a->length, b->name, b->length);
}

const Property *
find_property(const ObjectRules *rules, const char *name, int length)
{
	Property wanted = {.name = name, .length = length};

	if (rules == NULL || rules->property_count == 0)
		return NULL;
	return bsearch(&wanted, rules->properties, rules->property_count, sizeof(Property),
				   compare_properties);
}

/* Merges "properties" and "required" into one sorted array. */
static void
compile_properties(Compiler *compiler, ObjectRules *rules)
{
	const JsonNode *declared = compiler->given[KEYWORD_PROPERTIES];
	const JsonNode *required = compiler->given[KEYWORD_REQUIRED];
	Property *all =
		palloc((count_of(declared) + count_of(required)) * sizeof(Property));
	int count = 0;
	Property *last = NULL;

	for (int i = 0; i < count_of(declared); i++)
	{
		const JsonNode *member = &declared->children[i];
		const JsonNode *flag = compiler->resource->is_jacksons
								   ? json_text_member(member, "required")
								   : NULL;

		all[count++] = (Property){member->key, member->key_length,
								  flag != NULL && flag->kind == JSON_KIND_TRUE,
								  child(compiler, member)};
	}
	for (int i = 0; i < count_of(required); i++)
		all[count++] = (Property){required->children[i].text,
								  required->children[i].length, true, NULL};
	qsort(all, count, sizeof(Property), compare_properties);

	rules->properties = all;
	for (int i = 0; i < count; i++)
	{
		if (last == NULL || compare_properties(last, &all[i]) != 0)
		{
			last = &all[rules->property_count++];
			*last = all[i];
		}
		else if (all[i].required)
			last->required = true;
		else
			last->schema = all[i].schema;
	}
}

static void
compile_dependencies(Compiler *compiler, const JsonNode *json, ObjectRules *rules)
{
	for (int i = 0; i < count_of(json); i++)
	{
		const JsonNode *member = &json->children[i];
		Dependency *dependency = palloc(sizeof(Dependency));
		bool is_names = member->kind == JSON_KIND_ARRAY &&
						json != compiler->given[KEYWORD_DEPENDENT_SCHEMAS];

		*dependency =
			(Dependency){json->key, member, is_names ? NULL : child(compiler, member)};
		rules->dependencies = lappend(rules->dependencies, dependency);
	}
}

static const ObjectRules *
compile_object_rules(Compiler *compiler)
{
	const JsonNode *const *given = compiler->given;
	const JsonNode *patterns = given[KEYWORD_PATTERN_PROPERTIES];
	ObjectRules *rules = palloc0(sizeof(ObjectRules));

	rules->size =
		compile_range(compiler, KEYWORD_MIN_PROPERTIES, KEYWORD_MAX_PROPERTIES);
	compile_properties(compiler, rules);
	for (int i = 0; i < count_of(patterns); i++)
	{
		const JsonNode *member = &patterns->children[i];
		PatternProperty *entry = palloc(sizeof(PatternProperty));

		entry->pattern =
			compile_pattern(compiler, member, member->key, member->key_length);
		entry->schema = child(compiler, member);
		if (entry->pattern != NULL)
			rules->patterns = lappend(rules->patterns, entry);
	}
	rules->additional = child(compiler, given[KEYWORD_ADDITIONAL_PROPERTIES]);
	rules->names = child(compiler, given[KEYWORD_PROPERTY_NAMES]);
	compile_dependencies(compiler, given[KEYWORD_DEPENDENCIES], rules);
	compile_dependencies(compiler, given[KEYWORD_DEPENDENT_REQUIRED], rules);
	compile_dependencies(compiler, given[KEYWORD_DEPENDENT_SCHEMAS], rules);
	rules->unevaluated = child(compiler, given[KEYWORD_UNEVALUATED_PROPERTIES]);
	return rules;
}

static const Subschema *
compile_ref(Compiler *compiler, const JsonNode *ref, const char **dynamic_anchor)
{
	RefTarget target;
	Flaw flaw;

	if (ref == NULL)
		return NULL;
	if (!resources_resolve(compiler->index, compiler->resource, ref, &target, &flaw))
	{
		add_flaw(compiler->schema, flaw.json, flaw.detail, flaw.hint);
		return NULL;
	}
	if (dynamic_anchor != NULL)
		*dynamic_anchor = target.dynamic_anchor;
	return compiler_enqueue(compiler, target.json, target.resource);
}

static const Applicators *
compile_applicators(Compiler *compiler)
{
	const JsonNode *const *given = compiler->given;
	const JsonNode *dynamic = given[KEYWORD_DYNAMIC_REF] ? given[KEYWORD_DYNAMIC_REF]
														 : given[KEYWORD_RECURSIVE_REF];
	Applicators *rules = palloc0(sizeof(Applicators));

	rules->ref = compile_ref(compiler, given[KEYWORD_REF], NULL);
	rules->dynamic_ref = compile_ref(compiler, dynamic, &rules->dynamic_anchor);
	rules->all_of = children(compiler, given[KEYWORD_ALL_OF]);
	rules->any_of = children(compiler, given[KEYWORD_ANY_OF]);
	rules->one_of = children(compiler, given[KEYWORD_ONE_OF]);
	rules->negated = child(compiler, given[KEYWORD_NOT]);
	rules->condition = child(compiler, given[KEYWORD_IF]);
	rules->then = child(compiler, given[KEYWORD_THEN]);
	rules->otherwise = child(compiler, given[KEYWORD_ELSE]);
	return rules;
}

void
compile_keywords(Compiler *compiler, Subschema *schema)
{
	const JsonNode *const *given = compiler->given;
	const JsonbValue *enumeration = compile_value(compiler, given[KEYWORD_ENUM]);

	if (given[KEYWORD_TYPE] != NULL)
		schema->types = types_from_json(given[KEYWORD_TYPE]);
	if (enumeration != NULL)
	{
		ValueSet *set = palloc(sizeof(ValueSet));

		*set = value_set_from_array(enumeration);
		schema->enumeration = set;
		for (uint32 i = 0; i < set->count; i++)
			schema->enumerated_types |= type_of_value(&set->values[i]);
	}
	schema->constant = compile_value(compiler, given[KEYWORD_CONST]);
	if (has_any(compiler, KEYWORD_MINIMUM, KEYWORD_MULTIPLE_OF))
		schema->number = compile_number_rules(compiler);
	if (has_any(compiler, KEYWORD_MIN_LENGTH, KEYWORD_PATTERN))
		schema->string = compile_string_rules(compiler);
	if (has_any(compiler, KEYWORD_MIN_ITEMS, KEYWORD_UNEVALUATED_ITEMS))
		schema->array = compile_array_rules(compiler);
	if (has_any(compiler, KEYWORD_MIN_PROPERTIES, KEYWORD_UNEVALUATED_PROPERTIES))
		schema->object = compile_object_rules(compiler);
	if (has_any(compiler, KEYWORD_REF, KEYWORD_ELSE))
		schema->applicators = compile_applicators(compiler);
}
