/*
 * compile.c
 *		From the JSON of a schema to its graph of subschemas.
 *
 * Subschemas wait in a queue, so a long chain of references needs no recursion. All
 * of the schema's own document is compiled, and of its references only what it uses.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "formats/json_schema/compiler.h"
#include "support/lookup.h"

void
add_flaw(Subschema *schema, const JsonNode *json, const char *detail, const char *hint)
{
	Flaw *flaw;

	if (schema->flaw != NULL)
		return;
	flaw = palloc(sizeof(Flaw));
	*flaw = (Flaw){json, detail, hint};
	schema->flaw = flaw;
}

bool
fail_flawed(Failure *failure, const Subschema *schema)
{
	const char *reference = schema->resource->reference_name;

	fail(failure, ERRCODE_INVALID_TEXT_REPRESENTATION, "invalid JSON Schema");
	json_text_locate(failure, schema->resource->document, schema->flaw->json);
	failure_detail(failure, "%s", schema->flaw->detail);
	if (reference != NULL)
		failure_detail(failure, "It is in the reference %s.",
					   quote_name(reference, (int) strlen(reference)));
	if (schema->flaw->hint != NULL)
		failure_hint(failure, "%s", schema->flaw->hint);
	return false;
}

const Subschema *
compiler_enqueue(Compiler *compiler, const JsonNode *json, Resource *around)
{
	void **slot = lookup_slot(compiler->subschemas, json, "", 0);

	CHECK_FOR_INTERRUPTS();
	if (*slot == NULL)
	{
		Subschema *schema = palloc0(sizeof(Subschema));

		schema->json = json;
		schema->resource = resource_at(compiler->index, json, around);
		compiler->queue = lappend(compiler->queue, schema);
		*slot = schema;
	}
	return *slot;
}

static void
add_keyword_flaw(Subschema *schema, const KeywordInfo *info, const JsonNode *member,
				 const char *expected)
{
	const char *hint = NULL;

	if (info->keyword == KEYWORD_ITEMS && member->kind == JSON_KIND_ARRAY)
		hint = "Draft 2020-12 lists a schema for each position under \"prefixItems\".";
	if (info->keyword == KEYWORD_REQUIRED && node_is_schema(member))
		hint = "List the name under \"required\" beside \"properties\".";
	add_flaw(schema, member, psprintf("\"%s\" must be %s.", info->name, expected),
			 hint);
}

static bool
is_any(const JsonNode *type)
{
	bool is_list = type->kind == JSON_KIND_ARRAY;
	const JsonNode *names = is_list ? type->children : type;

	for (int i = 0; i < (is_list ? type->count : 1); i++)
	{
		if (names[i].kind == JSON_KIND_STRING && strcmp(names[i].text, "any") == 0)
			return true;
	}
	return false;
}

/* Whether this is one of the spellings of draft 3 that Jackson writes, without a
 * $schema. */
static bool
is_jackson_keyword(const Resource *resource, Keyword keyword, const JsonNode *member)
{
	if (keyword == KEYWORD_TYPE)
		return resource->dialect.assumed && is_any(member);

	/* The object around it heeds this one. */
	return keyword == KEYWORD_REQUIRED && resource->is_jacksons &&
		   (member->kind == JSON_KIND_TRUE || member->kind == JSON_KIND_FALSE);
}

/* Fills compiler->given. */
static void
gather_keywords(Compiler *compiler)
{
	const JsonNode *json = compiler->schema->json;
	const Resource *resource = compiler->resource;
	bool only_ref =
		resource->dialect.draft < DRAFT_2019 && json_text_member(json, "$ref") != NULL;

	memset(compiler->given, 0, sizeof(compiler->given));
	for (int i = 0; i < json->count; i++)
	{
		const JsonNode *member = &json->children[i];
		const KeywordInfo *info = keyword_find(&resource->dialect, member);
		const char *expected;

		CHECK_FOR_INTERRUPTS();
		if (info == NULL || (only_ref && info->keyword != KEYWORD_REF &&
							 info->keyword != KEYWORD_DEFINITIONS))
			continue;

		/* Confluent's registry lets "examples" and the like hold anything. */
		if (info->keyword == KEYWORD_ANNOTATION && info->shape != SHAPE_STRING)
			continue;
		if (is_jackson_keyword(resource, info->keyword, member))
			continue;
		expected = keyword_expectation(info, member);
		if (expected != NULL)
			add_keyword_flaw(compiler->schema, info, member, expected);
		else if (info->keyword != KEYWORD_DEFINITIONS)
			compiler->given[info->keyword] = member;
		else if (resource->reference_name == NULL)
		{
			for (int j = 0; j < member->count; j++)
				compiler_enqueue(compiler, &member->children[j], compiler->resource);
		}
	}
}

/* Any $dynamicRef may land on the anchors of a resource that validation enters. */
static void
use_resource(Compiler *compiler, Resource *resource)
{
	ListCell *cell;

	if (resource->in_use)
		return;
	resource->in_use = true;
	foreach(cell, resource->dynamic_anchors)
	{
		DynamicAnchor *anchor = lfirst(cell);

		anchor->schema = compiler_enqueue(compiler, anchor->json, resource);
	}
}

static void
compile_subschema(Compiler *compiler, Subschema *schema)
{
	const JsonNode *json = schema->json;

	resources_check_memory(compiler->index);
	compiler->schema = schema;
	compiler->resource = unconstify(Resource *, schema->resource);
	use_resource(compiler, compiler->resource);

	schema->types = json->kind == JSON_KIND_FALSE ? 0 : EVERY_TYPE;
	if (!node_is_schema(json))
		add_flaw(schema, json, "A schema must be an object, true or false.", NULL);
	if (schema->resource->problem != NULL)
		add_flaw(schema, schema->resource->root, schema->resource->problem, NULL);
	if (json->kind == JSON_KIND_OBJECT)
	{
		gather_keywords(compiler);
		compile_keywords(compiler, schema);
	}
}

/*
 * Flaws a subschema in each circle made of $ref alone, which no value could pass.
 * Loops through other keywords may end, so they are left for validation to catch.
 */
static void
find_ref_circles(List *schemas)
{
	HTAB *reached_from = lookup_create();
	ListCell *cell;

	foreach(cell, schemas)
	{
		const Subschema *at = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		while (at->applicators != NULL && at->applicators->ref != NULL)
		{
			void **start = lookup_slot(reached_from, at, "", 0);

			if (*start == lfirst(cell))
				add_flaw(unconstify(Subschema *, at),
						 json_text_member(at->json, "$ref"),
						 "This $ref leads in a loop back to itself.", NULL);
			if (*start != NULL)
				break;
			*start = lfirst(cell);
			at = at->applicators->ref;
		}
	}
	hash_destroy(reached_from);
}

static JsonSchema *
compile_all(Compiler *compiler, Resource *root, bool strict, Failure *failure)
{
	JsonSchema *result = palloc(sizeof(JsonSchema));
	ListCell *cell;

	result->root = compiler_enqueue(compiler, root->root, root);
	for (int i = 0; i < list_length(compiler->queue); i++)
		compile_subschema(compiler, list_nth(compiler->queue, i));
	find_ref_circles(compiler->queue);

	foreach(cell, compiler->queue)
	{
		const Subschema *schema = lfirst(cell);

		if (schema->flaw != NULL && (strict || !node_is_schema(root->root)))
		{
			fail_flawed(failure, schema);
			return NULL;
		}
	}
	result->subschema_count = list_length(compiler->queue);
	list_free(compiler->queue);
	return result;
}

JsonSchema *
json_schema_compile(const SchemaSource *source, Failure *failure)
{
	MemoryContext lasting = CurrentMemoryContext;
	MemoryContext scratch =
		AllocSetContextCreate(lasting, "JSON Schema compiler", ALLOCSET_DEFAULT_SIZES);
	JsonSchema *result = NULL;
	Compiler compiler = {0};
	Resource *root;

	MemoryContextSwitchTo(scratch);
	compiler.subschemas = lookup_create();
	compiler.index = resources_load(source, lasting, &root, failure);
	MemoryContextSwitchTo(lasting);

	if (compiler.index != NULL)
		result = compile_all(&compiler, root, source->strict, failure);
	MemoryContextDelete(scratch);
	return result;
}
