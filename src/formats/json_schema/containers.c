/*
 * containers.c
 *		Checking arrays and objects against their keywords.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "input/input.h"
#include "formats/json_schema/validator.h"
#include "output/jsonb.h"

static inline Instance
item_of(const Instance *container, const JsonbValue *key)
{
	return (Instance){.parent = container, .key = key, .depth = container->depth + 1};
}

/* Moving on to another value is progress, so the watch for loops starts over. */
static inline bool
check_item(Validator *validator, const Subschema *schema, const Instance *item,
		   const char *keyword)
{
	int applied = validator->applied;
	bool valid;

	validator->applied = 0;
	if (unlikely(validator->steps > validator->ordinary_steps) &&
		item->value.type == jbvBinary)
		valid = check_remembering(validator, schema, item, keyword);
	else
		valid = keyword ? check_instance(validator, schema, item, keyword, NULL)
						: check_silently(validator, schema, item, NULL);
	validator->applied = applied;
	return valid;
}

static bool
check_elements(Validator *validator, const ArrayRules *rules, const Instance *array,
			   bool *evaluated)
{
	Instance item = item_of(array, NULL);
	InputItems elements;
	uint32 count = input_elements(&array->value, &elements);
	bool valid = true;

	for (; item.position < count; item.position++)
	{
		const Subschema *schema = item.position < (uint32) list_length(rules->tuple)
									  ? list_nth(rules->tuple, (int) item.position)
									  : rules->rest;
		const char *keyword;

		if (schema == NULL)
			break;
		keyword = schema->json->key;
		if (keyword == NULL)
			keyword =
				schema->resource->dialect.draft < DRAFT_2020 ? "items" : "prefixItems";
		input_next(&elements, &item.value);
		if (evaluated != NULL)
			evaluated[item.position] = true;
		REQUIRE(validator, check_item(validator, schema, &item, keyword));
	}
	return valid;
}

static bool
check_contains(Validator *validator, const ArrayRules *rules, const Instance *array,
			   bool *evaluated)
{
	Instance item = item_of(array, NULL);
	InputItems elements;
	uint32 count = input_elements(&array->value, &elements);
	int64 matches = 0;

	if (!rules->contains_evaluates)
		evaluated = NULL;
	for (; item.position < count && !validator->stopped; item.position++)
	{
		if (matches >= rules->matches.min && rules->matches.max == NO_MAXIMUM &&
			evaluated == NULL)
			return true;
		input_next(&elements, &item.value);
		if (!check_item(validator, rules->contains, &item, NULL))
			continue;
		matches++;
		if (evaluated != NULL)
			evaluated[item.position] = true;
	}
	return report_count(validator, array, matches, rules->matches,
						rules->matches.min == 1 ? "contains" : "minContains",
						"maxContains", "items that match contains");
}

bool
check_array(Validator *validator, const ArrayRules *rules, const Instance *array,
			bool *evaluated)
{
	uint32 count = JsonContainerSize(array->value.val.binary.data);
	bool valid = true;

	if (!count_in_range(count, rules->size))
		REQUIRE(validator, report_count(validator, array, count, rules->size,
										"minItems", "maxItems", "items"));
	REQUIRE(validator, check_elements(validator, rules, array, evaluated));
	if (rules->contains != NULL)
		REQUIRE(validator, check_contains(validator, rules, array, evaluated));
	if (rules->unique && count > 1 && array_has_repeats(&array->value))
		VIOLATION(validator, array, "uniqueItems", "items must not repeat");
	return valid;
}

static bool
has_key(const Instance *object, const char *name, int length)
{
	JsonbValue found;

	return getKeyJsonValueFromContainer(object->value.val.binary.data, name, length,
										&found) != NULL;
}

static bool
check_dependency(Validator *validator, const Dependency *dependency,
				 const Instance *object, bool *evaluated)
{
	const JsonNode *json = dependency->json;
	bool valid = true;

	if (!has_key(object, json->key, json->key_length))
		return true;
	if (dependency->schema != NULL)
		return check_instance(validator, dependency->schema, object,
							  dependency->keyword, evaluated);
	for (int i = 0; i < json->count; i++)
	{
		const JsonNode *name = &json->children[i];

		if (!has_key(object, name->text, name->length))
			VIOLATION(validator, object, dependency->keyword,
					  "property %s is required when %s is present", quote_node(name),
					  quote_name(json->key, json->key_length));
	}
	return valid;
}

/* declared is the member's schema under "properties", or NULL. */
static inline bool
check_member(Validator *validator, const ObjectRules *rules, const Subschema *declared,
			 const Instance *member, bool *evaluated)
{
	bool covered = declared != NULL;
	bool valid = true;
	ListCell *cell;

	if (declared != NULL)
		REQUIRE(validator, check_item(validator, declared, member, "properties"));
	foreach(cell, rules->patterns)
	{
		const PatternProperty *entry = lfirst(cell);

		if (!search_string(validator, entry->pattern, member->key, member))
			continue;
		covered = true;
		REQUIRE(validator,
				check_item(validator, entry->schema, member, "patternProperties"));
	}
	if (!covered && rules->additional != NULL)
		REQUIRE(validator, check_item(validator, rules->additional, member,
									  "additionalProperties"));
	if (evaluated != NULL && (covered || rules->additional != NULL))
		evaluated[member->position] = true;

	if (rules->names != NULL)
	{
		Instance name = *member;

		name.value = *member->key;
		if (!check_item(validator, rules->names, &name, NULL))
			VIOLATION(validator, member, "propertyNames",
					  "name must match the schema of propertyNames");
	}
	return valid;
}

static inline bool
check_absent(Validator *validator, const Property *property, const Instance *object)
{
	bool valid = true;

	if (property->required)
		VIOLATION(validator, object, "required", "property %s is required",
				  quote_name(property->name, property->length));
	return valid;
}

/* The object's keys and the schema's properties are in one order, and are merged. */
static bool
check_members(Validator *validator, const ObjectRules *rules, const Instance *object,
			  bool *evaluated)
{
	const Property *property = rules->properties;
	const Property *end = property + rules->property_count;
	JsonbValue key;
	Instance member = item_of(object, &key);
	InputItems keys;
	InputItems values;
	uint32 count = input_members(&object->value, &keys, &values);
	bool valid = true;

	for (; member.position < count; member.position++)
	{
		const Subschema *declared = NULL;

		CHECK_FOR_INTERRUPTS();
		input_next(&keys, &key);
		input_next(&values, &member.value);
		for (; property < end; property++)
		{
			int order = compare_jsonb_keys(property->name, property->length,
										   key.val.string.val, key.val.string.len);

			if (order == 0)
				declared = property++->schema;
			if (order >= 0)
				break;
			REQUIRE(validator, check_absent(validator, property, object));
		}
		REQUIRE(validator,
				check_member(validator, rules, declared, &member, evaluated));
	}
	for (; property < end; property++)
		REQUIRE(validator, check_absent(validator, property, object));
	return valid;
}

bool
check_object(Validator *validator, const ObjectRules *rules, const Instance *object,
			 bool *evaluated)
{
	uint32 count = JsonContainerSize(object->value.val.binary.data);
	bool valid = true;
	ListCell *cell;

	if (!count_in_range(count, rules->size))
		REQUIRE(validator,
				report_count(validator, object, count, rules->size, "minProperties",
							 "maxProperties", "properties"));
	REQUIRE(validator, check_members(validator, rules, object, evaluated));
	foreach(cell, rules->dependencies)
		REQUIRE(validator,
				check_dependency(validator, lfirst(cell), object, evaluated));
	return valid;
}

bool
check_unevaluated(Validator *validator, const Subschema *schema,
				  const Instance *container, bool *evaluated)
{
	bool is_object = input_is_object(&container->value);
	JsonbValue key;
	Instance item = item_of(container, is_object ? &key : NULL);
	InputItems keys;
	InputItems values;
	uint32 count = is_object ? input_members(&container->value, &keys, &values)
							 : input_elements(&container->value, &values);
	bool valid = true;

	for (; item.position < count; item.position++)
	{
		if (is_object)
			input_next(&keys, &key);
		input_next(&values, &item.value);
		if (evaluated[item.position])
			continue;
		evaluated[item.position] = true;
		REQUIRE(validator, check_item(validator, schema, &item, schema->json->key));
	}
	return valid;
}
