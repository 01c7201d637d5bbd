/*
 * outline.c
 *		What a schema says for certain about the layout of its values.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/json_schema/outline.h"
#include "formats/json_schema/payload.h"
#include "support/lookup.h"

#define COMPARISONS_PER_STEP 8

/* What "type", "enum" and "const" allow, without null. */
static int
own_types(const Subschema *schema)
{
	int listed = schema->enumeration ? schema->enumerated_types : EVERY_TYPE;

	if (schema->constant != NULL)
		listed &= type_of_value(schema->constant);
	return schema->types & listed & ~TYPE_NULL;
}

/* The only branch that allows more than null, or NULL. */
static const Subschema *
sole_branch(const List *branches)
{
	const Subschema *sole = NULL;
	ListCell *cell;

	foreach(cell, branches)
	{
		if (own_types(lfirst(cell)) == 0)
			continue;
		if (sole != NULL)
			return NULL;
		sole = lfirst(cell);
	}
	return sole;
}

static void
count_part(const Subschema *part, Walk *walk)
{
	const Applicators *rules = part->applicators;
	int branches =
		rules != NULL ? list_length(rules->any_of) + list_length(rules->one_of) : 0;

	walk_step(walk, 1 + (part->json->count + branches) / COMPARISONS_PER_STEP);
}

static List *
add_part(List *outline, HTAB *seen, const Subschema *schema, Walk *walk)
{
	const Applicators *rules;
	ListCell *cell;

	if (schema == NULL || lookup_find(seen, schema, "", 0) != NULL)
		return outline;
	count_part(schema, walk);
	outline = lappend(outline, unconstify(Subschema *, schema));
	*lookup_slot(seen, schema, "", 0) = llast(outline);

	rules = schema->applicators;
	if (rules == NULL)
		return outline;
	outline = add_part(outline, seen, rules->ref, walk);
	foreach(cell, rules->all_of)
		outline = add_part(outline, seen, lfirst(cell), walk);
	outline = add_part(outline, seen, sole_branch(rules->any_of), walk);
	return add_part(outline, seen, sole_branch(rules->one_of), walk);
}

List *
outline_of(const Subschema *schema, Walk *walk)
{
	HTAB *seen;
	List *outline;

	if (schema == NULL)
		return NIL;
	if (schema->applicators == NULL)
	{
		count_part(schema, walk);
		return list_make1(unconstify(Subschema *, schema));
	}
	seen = lookup_create();
	outline = add_part(NIL, seen, schema, walk);
	hash_destroy(seen);
	return outline;
}

static int
branch_types(const List *branches)
{
	int types = branches == NIL ? EVERY_TYPE : 0;
	ListCell *cell;

	foreach(cell, branches)
		types |= own_types(lfirst(cell));
	return types;
}

int
outline_types(const List *outline)
{
	int types = EVERY_TYPE & ~TYPE_NULL;
	ListCell *cell;

	foreach(cell, outline)
	{
		const Subschema *part = lfirst(cell);

		types &= own_types(part);
		if (part->applicators != NULL)
			types &= branch_types(part->applicators->any_of) &
					 branch_types(part->applicators->one_of);
	}
	return types;
}

bool
branch_has_values(const Subschema *branch, Walk *walk)
{
	List *alone = list_make1(unconstify(Subschema *, branch));
	int types = outline_types(alone);

	count_part(branch, walk);
	list_free(alone);
	return types != 0;
}

List *
outline_properties(const List *outline, Walk *walk)
{
	List *properties = NIL;
	ListCell *cell;

	foreach(cell, outline)
	{
		const Subschema *part = lfirst(cell);
		const JsonNode *written = json_text_member(part->json, "properties");

		if (written == NULL || written->kind != JSON_KIND_OBJECT)
			continue;
		for (int i = 0; i < written->count; i++)
		{
			const JsonNode *member = &written->children[i];
			const Property *property =
				find_property(part->object, member->key, member->key_length);

			walk_step(walk, 1 + list_length(outline) / COMPARISONS_PER_STEP);
			if (property != NULL && property->schema != NULL &&
				property->schema ==
					outline_property(outline, property->name, property->length))
				properties = lappend(properties, unconstify(Property *, property));
		}
	}
	return properties;
}

const Subschema *
outline_property(const List *outline, const char *name, int length)
{
	ListCell *cell;

	foreach(cell, outline)
	{
		const Subschema *part = lfirst(cell);
		const Property *property = find_property(part->object, name, length);

		if (property != NULL && property->schema != NULL)
			return property->schema;
	}
	return NULL;
}

bool
outline_requires(const List *outline, const char *name, int length)
{
	ListCell *cell;

	foreach(cell, outline)
	{
		const Subschema *part = lfirst(cell);
		const Property *property = find_property(part->object, name, length);

		if (property != NULL && property->required)
			return true;
	}
	return false;
}

const Subschema *
outline_other_properties(const List *outline)
{
	ListCell *cell;

	foreach(cell, outline)
	{
		const ObjectRules *rules = ((const Subschema *) lfirst(cell))->object;

		if (rules && rules->additional && rules->additional->types != 0 &&
			rules->patterns == NIL)
			return rules->additional;
	}
	return NULL;
}

const Subschema *
outline_items(const List *outline)
{
	ListCell *cell;

	foreach(cell, outline)
	{
		const ArrayRules *rules = ((const Subschema *) lfirst(cell))->array;

		if (rules != NULL && rules->rest != NULL && rules->tuple == NIL)
			return rules->rest;
	}
	return NULL;
}

const JsonNode *
outline_annotation(const List *outline, const char *keyword)
{
	ListCell *cell;

	foreach(cell, outline)
	{
		const Subschema *part = lfirst(cell);
		const JsonNode *annotation = json_text_member(part->json, keyword);

		if (annotation != NULL)
			return annotation;
	}
	return NULL;
}

/* Visits the parts in the order of add_part(). */
const JsonNode *
outline_title(const Subschema *schema, HTAB *known)
{
	static const JsonNode none;
	const Applicators *rules;
	const JsonNode **noted;
	const JsonNode *title;

	CHECK_FOR_INTERRUPTS();
	check_stack_depth();
	if (schema == NULL)
		return NULL;
	noted = (const JsonNode **) lookup_slot(known, schema, "", 0);
	if (*noted != NULL)
		return *noted != &none ? *noted : NULL;
	*noted = &none;

	title = json_text_member(schema->json, "title");
	rules = schema->applicators;
	if (title == NULL && rules != NULL)
	{
		title = outline_title(rules->ref, known);
		foreach_ptr(Subschema, part, rules->all_of)
			title = title ? title : outline_title(part, known);
		title = title ? title : outline_title(sole_branch(rules->any_of), known);
		title = title ? title : outline_title(sole_branch(rules->one_of), known);
	}
	if (title != NULL)
		*noted = title;
	return title;
}

static void
count_node(const JsonNode *node, Walk *walk)
{
	walk_step(walk, STEPS_PER_ENTRY +
						(node->length + node->key_length) / (int) sizeof(void *));
	for (int i = 0; i < node->count; i++)
		count_node(&node->children[i], walk);
}

const Jsonb *
outline_default(const List *outline, Walk *walk)
{
	const JsonNode *json = outline_annotation(outline, "default");
	const Jsonb *jsonb;
	Failure ignored;

	if (json == NULL)
		return NULL;
	count_node(json, walk);
	jsonb = json_node_to_jsonb(json, false, &ignored);
	if (jsonb == NULL)
		failure_free(&ignored);
	return jsonb;
}
