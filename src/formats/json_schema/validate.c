/*
 * validate.c
 *		Checking jsonb against a compiled schema.
 *
 * The value is read where it lies, and a valid one usually needs no allocation. This
 * file has the scalars and the keywords that combine schemas; containers.c has arrays
 * and objects.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "input/input.h"
#include "formats/json_schema/validator.h"

/* Allowed on top of a step for each subschema and each byte of the value. */
#define SPARE_STEPS 30000000

static List *
path_steps(const Instance *instance)
{
	Failure path = {0};

	for (; instance->parent != NULL; instance = instance->parent)
	{
		if (instance->key != NULL)
			failure_in_field(&path, instance->key->val.string.val,
							 instance->key->val.string.len);
		else
			failure_in_element(&path, instance->position);
	}
	return path.steps;
}

/* Ends validation with the failure that has just been filled in. */
static bool
stop_on_failure(Validator *validator, const Instance *instance)
{
	validator->stopped = validator->failed = true;
	if (instance != NULL)
	{
		validator->failure->steps = path_steps(instance);
		validator->failure->has_path = true;
	}
	return false;
}

MemoryContext
violation_begin(Validator *validator)
{
	return MemoryContextSwitchTo(validator->report_context);
}

void
violation_finish(Validator *validator, MemoryContext previous, const Instance *instance,
				 const char *keyword, const char *message)
{
	Violation violation = {path_steps(instance), keyword, message};

	validator->stopped = !validator->handler(&violation, validator->argument);
	MemoryContextSwitchTo(previous);
	MemoryContextReset(validator->report_context);
}

bool
report_count(Validator *validator, const Instance *instance, int64 count,
			 CountRange range, const char *min_keyword, const char *max_keyword,
			 const char *unit)
{
	bool valid = true;

	if (count < range.min)
		VIOLATION(validator, instance, min_keyword,
				  "number of %s must be at least " INT64_FORMAT
				  ", but is " INT64_FORMAT,
				  unit, range.min, count);
	if (count > range.max)
		VIOLATION(validator, instance, max_keyword,
				  "number of %s must be at most " INT64_FORMAT ", but is " INT64_FORMAT,
				  unit, range.max, count);
	return valid;
}

bool
search_string(Validator *validator, const Pattern *pattern, const JsonbValue *string,
			  const Instance *instance)
{
	bool found;

	if (validator->stopped)
		return false;
	if (validator->matcher == NULL)
		validator->matcher = matcher_create();
	if (pattern_search(pattern, validator->matcher, string->val.string.val,
					   string->val.string.len, &found, validator->failure))
		return found;
	failure_detail(validator->failure, "The pattern is %s.",
				   quote_name(pattern->source, pattern->length));
	return stop_on_failure(validator, instance);
}

static bool
check_string(Validator *validator, const StringRules *rules, const Instance *instance)
{
	const JsonbValue *string = &instance->value;
	int64 bytes = string->val.string.len;
	bool valid = true;

	/* A character takes one to four bytes, which often settles it. */
	if (bytes > rules->length.max || (bytes + 3) / 4 < rules->length.min)
	{
		int64 characters = 0;

		for (int i = 0; i < bytes; i++)
			characters += (string->val.string.val[i] & 0xC0) != 0x80;
		REQUIRE(validator, report_count(validator, instance, characters, rules->length,
										"minLength", "maxLength", "characters"));
	}
	if (rules->pattern && !search_string(validator, rules->pattern, string, instance))
		VIOLATION(validator, instance, "pattern", "string must match the pattern %s",
				  quote_name(rules->pattern->source, rules->pattern->length));
	return valid;
}

/* side is 1 if the number must be above the limit, and -1 if below. */
static inline bool
check_limit(Validator *validator, const NumberLimit *limit, int side, bool exclusive,
			const Instance *instance)
{
	static const char *const relations[2][2] = {{"at most", "less than"},
												{"at least", "greater than"}};
	bool valid = true;

	if (limit->value != NULL &&
		number_compare(instance->value.val.numeric, limit->value) * side < exclusive)
		VIOLATION(validator, instance, limit->json->key, "number must be %s %s",
				  relations[side > 0][exclusive], quote_node(limit->json));
	return valid;
}

static bool
check_number(Validator *validator, const NumberRules *rules, const Instance *instance)
{
	bool valid = true;

	REQUIRE(validator, check_limit(validator, &rules->minimum, 1,
								   rules->minimum_is_exclusive, instance));
	REQUIRE(validator, check_limit(validator, &rules->maximum, -1,
								   rules->maximum_is_exclusive, instance));
	REQUIRE(validator,
			check_limit(validator, &rules->exclusive_minimum, 1, true, instance));
	REQUIRE(validator,
			check_limit(validator, &rules->exclusive_maximum, -1, true, instance));
	if (rules->multiple_of.value != NULL &&
		!number_is_multiple(instance->value.val.numeric, rules->multiple_of.value))
		VIOLATION(validator, instance, "multipleOf", "number must be a multiple of %s",
				  quote_node(rules->multiple_of.json));
	return valid;
}

/* Integers are told from other numbers only if the schema cares. */
static inline int
type_of(const JsonbValue *value, const Subschema *schema)
{
	if (value->type != jbvNumeric || (schema->types & TYPE_NUMBER) != TYPE_INTEGER)
		return type_of_value(value);
	return number_is_integer(value->val.numeric,
							 schema->resource->dialect.draft == DRAFT_4)
			   ? TYPE_INTEGER
			   : TYPE_FRACTION;
}

static bool *
new_flags(const Instance *container)
{
	return palloc0(JsonContainerSize(container->value.val.binary.data));
}

static void
merge_flags(const Instance *container, bool *into, bool *from)
{
	uint32 count = JsonContainerSize(container->value.val.binary.data);

	for (uint32 i = 0; into != NULL && i < count; i++)
		into[i] |= from[i];
	pfree(from);
}

/* What a schema evaluated counts only if the instance passed it. */
bool
check_silently(Validator *validator, const Subschema *schema, const Instance *instance,
			   bool *evaluated)
{
	bool *flags = evaluated ? new_flags(instance) : NULL;
	bool reporting = validator->reporting;
	bool passed;

	validator->reporting = false;
	passed = check_instance(validator, schema, instance, NULL, flags);
	validator->reporting = reporting;
	if (flags != NULL)
		merge_flags(instance, passed ? evaluated : NULL, flags);
	return passed;
}

/* The one branch that allows the instance's type, if there is just one. */
static const Subschema *
intended_branch(const List *branches, const Instance *instance)
{
	const Subschema *intended = NULL;
	ListCell *cell;

	foreach(cell, branches)
	{
		const Subschema *typed = lfirst(cell);

		for (int i = 0; i < MAX_NESTING && typed->types == EVERY_TYPE &&
						typed->applicators && typed->applicators->ref;
			 i++)
			typed = typed->applicators->ref;
		if ((typed->types & type_of(&instance->value, typed)) == 0)
			continue;
		if (intended != NULL)
			return NULL;
		intended = lfirst(cell);
	}
	return intended;
}

static bool
check_branches(Validator *validator, const List *branches, bool exactly_one,
			   const Instance *instance, bool *evaluated)
{
	const char *keyword = exactly_one ? "oneOf" : "anyOf";
	const Subschema *intended;
	int first_match = -1;
	bool valid = true;
	ListCell *cell;

	foreach(cell, branches)
	{
		if (!check_silently(validator, lfirst(cell), instance, evaluated))
			continue;
		if (!exactly_one && evaluated == NULL)
			return true;
		if (exactly_one && first_match >= 0)
		{
			VIOLATION(
				validator, instance, keyword,
				"value must match only one schema of oneOf, but matches [%d] and [%d]",
				first_match, foreach_current_index(cell));
			return false;
		}
		first_match = foreach_current_index(cell);
	}
	if (first_match >= 0 || !validator->reporting)
		return first_match >= 0;

	/* In a nullable object, say, the real mistake lies further in. */
	intended = intended_branch(branches, instance);
	if (intended != NULL)
		check_instance(validator, intended, instance, keyword, evaluated);
	VIOLATION(validator, instance, keyword, "value must match a schema of %s", keyword);
	return valid;
}

/* The outermost resource in scope that has the anchor decides. */
static const Subschema *
dynamic_target(Validator *validator, const Applicators *rules)
{
	const Subschema *target = rules->dynamic_ref;
	ListCell *cell;

	if (rules->dynamic_anchor == NULL)
		return target;
	validator->scope_uses++;
	for (const Scope *scope = validator->scope; scope != NULL; scope = scope->outer)
	{
		CHECK_FOR_INTERRUPTS();
		foreach(cell, scope->resource->dynamic_anchors)
		{
			const DynamicAnchor *anchor = lfirst(cell);

			if (strcmp(anchor->name, rules->dynamic_anchor) == 0)
				target = anchor->schema;
		}
	}
	return target;
}

static bool
check_applicators(Validator *validator, const Applicators *rules,
				  const Instance *instance, bool *evaluated)
{
	bool valid = true;
	ListCell *cell;

	if (rules->ref != NULL)
		REQUIRE(validator,
				check_instance(validator, rules->ref, instance, "$ref", evaluated));
	if (rules->dynamic_ref != NULL)
		REQUIRE(validator, check_instance(validator, dynamic_target(validator, rules),
										  instance, "$dynamicRef", evaluated));
	foreach(cell, rules->all_of)
		REQUIRE(validator,
				check_instance(validator, lfirst(cell), instance, "allOf", evaluated));
	if (rules->any_of != NIL)
		REQUIRE(validator,
				check_branches(validator, rules->any_of, false, instance, evaluated));
	if (rules->one_of != NIL)
		REQUIRE(validator,
				check_branches(validator, rules->one_of, true, instance, evaluated));
	if (rules->negated && check_silently(validator, rules->negated, instance, NULL))
		VIOLATION(validator, instance, "not", "value must not match the schema of not");
	if (rules->condition != NULL)
	{
		bool holds = check_silently(validator, rules->condition, instance, evaluated);
		const Subschema *consequence = holds ? rules->then : rules->otherwise;

		if (consequence != NULL)
			REQUIRE(validator, check_instance(validator, consequence, instance,
											  holds ? "then" : "else", evaluated));
	}
	return valid;
}

static bool
check_subschemas(Validator *validator, const Subschema *schema, int type,
				 const Instance *instance, bool *evaluated)
{
	bool valid = true;

	if (type == TYPE_OBJECT && schema->object != NULL)
		REQUIRE(validator,
				check_object(validator, schema->object, instance, evaluated));
	if (type == TYPE_ARRAY && schema->array != NULL)
		REQUIRE(validator, check_array(validator, schema->array, instance, evaluated));
	if (schema->applicators != NULL)
		REQUIRE(validator,
				check_applicators(validator, schema->applicators, instance, evaluated));
	return valid;
}

static pg_noinline bool
stop_too_deep(Validator *validator, const Instance *instance)
{
	fail_too_deep(validator->failure);
	if (validator->applied >= MAX_NESTING)
	{
		validator->failure->message = "schema refers to itself without end";
		failure_hint(
			validator->failure,
			"A $ref may lead back to its own schema only from inside a property or an item.");
	}
	return stop_on_failure(validator, instance);
}

static pg_noinline bool
stop_too_costly(Validator *validator)
{
	fail(validator->failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
		 "value is too costly to validate");
	failure_detail(validator->failure,
				   "The limit for this schema and value is " INT64_FORMAT " steps.",
				   validator->max_steps);
	failure_hint(
		validator->failure,
		"Look for definitions that refer to the same one several times, level after level.");
	return stop_on_failure(validator, NULL);
}

/* The keywords that recurse, with the bookkeeping that only they need. */
static bool
descend(Validator *validator, const Subschema *schema, int type,
		const Instance *instance, bool *evaluated)
{
	Scope scope = {schema->resource, validator->scope};
	const Subschema *unevaluated = NULL;
	bool *flags = evaluated;
	bool valid;

	if (validator->applied >= MAX_NESTING ||
		(instance->depth >= MAX_NESTING && instance->value.type == jbvBinary))
		return stop_too_deep(validator, instance);
	if (validator->steps > validator->max_steps)
		return stop_too_costly(validator);
	check_stack_depth();

	if (type == TYPE_OBJECT && schema->object != NULL)
		unevaluated = schema->object->unevaluated;
	if (type == TYPE_ARRAY && schema->array != NULL)
		unevaluated = schema->array->unevaluated;

	/* It must not see what was evaluated outside this schema. */
	if (unevaluated != NULL)
		flags = new_flags(instance);
	if (scope.outer == NULL || scope.outer->resource != scope.resource)
		validator->scope = &scope;
	validator->applied++;

	valid = check_subschemas(validator, schema, type, instance, flags);
	if (unevaluated != NULL)
	{
		if (valid || validator->reporting)
			valid &= check_unevaluated(validator, unevaluated, instance, flags);
		merge_flags(instance, evaluated, flags);
	}

	validator->applied--;
	validator->scope = scope.outer;
	return valid;
}

bool
check_instance(Validator *validator, const Subschema *schema, const Instance *instance,
			   const char *keyword, bool *evaluated)
{
	const JsonbValue *value = &instance->value;
	int type = type_of(value, schema);
	bool valid = true;

	CHECK_FOR_INTERRUPTS();
	validator->steps++;
	if (unlikely(validator->stopped))
		return false;
	if (unlikely(schema->flaw != NULL))
		return fail_flawed(validator->failure, schema) ||
			   stop_on_failure(validator, NULL);

	if (schema->types == 0)
		VIOLATION(validator, instance, keyword, "%s is not allowed",
				  instance->key      ? "property"
				  : instance->parent ? "item"
									 : "value");
	else if ((schema->types & type) == 0)
		VIOLATION(validator, instance, "type", "expected %s, found %s",
				  types_describe(schema->types),
				  types_describe(type & TYPE_NUMBER ? TYPE_NUMBER : type));
	if (schema->enumeration != NULL && !value_set_contains(schema->enumeration, value))
		VIOLATION(validator, instance, "enum", "value must be one of %s",
				  quote_node(json_text_member(schema->json, "enum")));
	if (schema->constant != NULL && values_compare(schema->constant, value) != 0)
		VIOLATION(validator, instance, "const", "value must be %s",
				  quote_node(json_text_member(schema->json, "const")));

	if (schema->string != NULL && value->type == jbvString)
		REQUIRE(validator, check_string(validator, schema->string, instance));
	if (schema->number != NULL && value->type == jbvNumeric)
		REQUIRE(validator, check_number(validator, schema->number, instance));
	if (schema->applicators != NULL || value->type == jbvBinary)
		REQUIRE(validator, descend(validator, schema, type, instance, evaluated));
	return valid;
}

static bool
validate(const JsonSchema *schema, const Jsonb *value, ViolationHandler handler,
		 void *argument, int64 *steps, bool *valid, Failure *failure)
{
	int64 size = VARSIZE(value);
	Validator validator = {.steps = *steps,
						   .ordinary_steps = *steps + size,
						   .max_steps = SPARE_STEPS + size * schema->subschema_count,
						   .handler = handler,
						   .argument = argument,
						   .failure = failure};
	Instance root = {0};

	input_root(value, &root.value);
	*valid = check_instance(&validator, schema->root, &root, NULL, NULL);
	if (!*valid && handler != NULL)
	{
		validator.reporting = true;
		validator.report_context = AllocSetContextCreate(
			CurrentMemoryContext, "JSON Schema violation", ALLOCSET_DEFAULT_SIZES);
		check_instance(&validator, schema->root, &root, "false", NULL);
		MemoryContextDelete(validator.report_context);
	}
	if (validator.matcher != NULL)
		matcher_free(validator.matcher);
	if (validator.verdicts != NULL)
		hash_destroy(validator.verdicts);
	*steps = validator.steps;
	return !validator.failed;
}

bool
json_schema_validate(const JsonSchema *schema, const Jsonb *value,
					 ViolationHandler handler, void *argument, bool *valid,
					 Failure *failure)
{
	return validate(schema, value, handler, argument, &(int64){0}, valid, failure);
}

bool
json_schema_test(const JsonSchema *schema, const Jsonb *value, int64 *steps,
				 bool *valid, Failure *failure)
{
	return validate(schema, value, NULL, NULL, steps, valid, failure);
}
