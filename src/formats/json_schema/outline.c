/*
 * outline.c
 *		What a schema says for certain about the layout of its values.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/json_schema/outline.h"
#include "support/lookup.h"

/* What "type", "enum" and "const" allow, without null. */
static int
own_types(const Subschema *schema)
{
	int listed = schema->enumeration ? 0 : EVERY_TYPE;

	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; schema->enumeration && i < schema->enumeration->count; i++)
		listed |= type_of_value(&schema->enumeration->values[i]);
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

static List *
add_part(List *outline, HTAB *seen, const Subschema *schema)
{
	const Applicators *rules;
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	check_stack_depth();
	if (schema == NULL || lookup_find(seen, schema, "", 0) != NULL)
		return outline;
	outline = lappend(outline, unconstify(Subschema *, schema));
	*lookup_slot(seen, schema, "", 0) = llast(outline);

	rules = schema->applicators;
	if (rules == NULL)
		return outline;
	outline = add_part(outline, seen, rules->ref);
	foreach(cell, rules->all_of)
		outline = add_part(outline, seen, lfirst(cell));
	outline = add_part(outline, seen, sole_branch(rules->any_of));
	return add_part(outline, seen, sole_branch(rules->one_of));
}

List *
outline_of(const Subschema *schema)
{
	HTAB *seen;
	List *outline;

	if (schema == NULL)
		return NIL;
	if (schema->applicators == NULL)
		return list_make1(unconstify(Subschema *, schema));
	seen = lookup_create();
	outline = add_part(NIL, seen, schema);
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

List *
outline_properties(const List *outline)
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
