/*
 * tags.c
 *		Tags of objects and properties, at paths such as object.lines.array.object.sku.
 *
 * A path says what kind of schema it passes through before each step. Confluent
 * numbers the branches of a combinator in an order of its own, and we as written.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/json_schema/schema.h"
#include "formats/tags.h"

static void list_schema(const JsonNode *schema, const char *scope, Entities *out);

static void
list_members(const JsonNode *members, const char *scope, bool are_fields,
			 bool top_level, Entities *out)
{
	if (members == NULL || members->kind != JSON_KIND_OBJECT)
		return;
	for (int i = 0; i < members->count; i++)
	{
		const JsonNode *member = &members->children[i];
		const char *path = entities_path(out, scope, member->key);

		if (are_fields)
			entities_add(out, (Entity){.is_field = true,
									   .path = path,
									   .top_level_name = top_level ? member->key : NULL,
									   .tags = json_tags(member),
									   .target = member});
		list_schema(member, path, out);
	}
}

static void
list_object(const JsonNode *schema, const char *scope, Entities *out)
{
	static const char *const containers[] = {"definitions", "$defs"};
	const JsonNode *properties = json_text_member(schema, "properties");
	const char *type = json_text_string_member(schema, "type");
	const char *path = entities_path(out, scope, "object");

	if (properties != NULL || (type != NULL && strcmp(type, "object") == 0))
		entities_add(
			out, (Entity){.path = path, .tags = json_tags(schema), .target = schema});
	list_members(properties, path, true, scope == NULL, out);
	for (Size i = 0; i < lengthof(containers); i++)
	{
		const JsonNode *definitions = json_text_member(schema, containers[i]);

		if (definitions != NULL)
			list_members(definitions, entities_path(out, path, containers[i]), false,
						 false, out);
	}
}

static void
list_schema(const JsonNode *schema, const char *scope, Entities *out)
{
	static const struct
	{
		const char *keyword;
		const char *step;
	} steps[] = {{"items", "array"},           {"not", "not"},
				 {"allOf", "allof"},           {"anyOf", "anyof"},
				 {"oneOf", "oneof"},           {"if", "conditional.if"},
				 {"then", "conditional.then"}, {"else", "conditional.else"}};

	check_stack_depth();
	list_object(schema, scope, out);
	for (Size i = 0; i < lengthof(steps); i++)
	{
		const JsonNode *inner = json_text_member(schema, steps[i].keyword);
		const char *path;

		if (inner == NULL)
			continue;
		path = entities_path(out, scope, steps[i].step);
		if (inner->kind != JSON_KIND_ARRAY)
			list_schema(inner, path, out);
		for (int j = 0; inner->kind == JSON_KIND_ARRAY && j < inner->count; j++)
			list_schema(&inner->children[j],
						entities_path(out, path, psprintf("%d", j)), out);
	}
}

static void
list_entities(const void *schema, Entities *out)
{
	list_schema(((const JsonSchema *) schema)->root->json, NULL, out);
}

const Tagging json_schema_tagging = {.list = list_entities, .set = json_set_tags};
