/*
 * events.c
 *		The kinds of event that a schema describes.
 */
#include "postgres.h"

#include "formats/json_schema/events.h"
#include "formats/json_schema/outline.h"
#include "formats/json_schema/validate.h"
#include "support/lookup.h"

static const char *
title_of(const Subschema *schema, HTAB *known)
{
	const JsonNode *title = outline_title(schema, known);

	return title != NULL && title->kind == JSON_KIND_STRING ? title->text : NULL;
}

const char *
json_schema_title(const JsonSchema *schema)
{
	HTAB *known = lookup_create();
	const char *title = title_of(schema->root, known);

	hash_destroy(known);
	return title;
}

/* Such as "Placed", "Placed.json" and "events/Placed.json". */
static List *
reference_names(const Subschema *branch)
{
	const char *reference = json_text_string_member(branch->json, "$ref");
	const char *last = reference;

	if (reference == NULL)
		return NIL;
	for (const char *at = reference; *at != '\0'; at++)
	{
		if ((*at == '/' || *at == '#') && at[1] != '\0')
			last = at + 1;
	}
	if (strchr(reference, '#') != NULL && last[strlen(last) - 1] != '#')
		return list_make2(pstrdup(last), pstrdup(reference));
	return list_make3(pnstrdup(last, strcspn(last, ".#")), pstrdup(last),
					  pstrdup(reference));
}

List *
json_schema_branches(const JsonSchema *schema)
{
	Walk walk = {0};
	List *outline = outline_of(schema->root, &walk);
	HTAB *known = lookup_create();
	List *choices = NIL;
	List *branches = NIL;

	foreach_ptr(Subschema, part, outline)
	{
		if (choices == NIL && part->applicators != NULL)
			choices = part->applicators->one_of;
	}
	foreach_ptr(Subschema, choice, choices)
	{
		const char *title = title_of(choice, known);
		List *names = reference_names(choice);
		JsonEvent *branch;

		if ((title == NULL && names == NIL) || !branch_has_values(choice, &walk))
			continue;
		branch = palloc(sizeof(JsonEvent));
		*branch = (JsonEvent){.type = {title != NULL ? title : linitial(names), names},
							  .schema = {choice, schema->subschema_count}};
		branches = lappend(branches, branch);
	}
	hash_destroy(known);
	return branches;
}

const JsonEvent *
json_event_named(const List *branches, const char *name)
{
	const JsonEvent *aliased = NULL;

	if (name == NULL)
		return NULL;
	foreach_ptr(JsonEvent, branch, branches)
	{
		if (strcmp(branch->type.name, name) == 0)
			return branch;
		if (aliased == NULL && names_include(branch->type.aliases, name))
			aliased = branch;
	}
	return aliased;
}

const JsonEvent *
json_event_of(const List *branches, const Jsonb *value, Failure *failure)
{
	const JsonEvent *met = NULL;
	int64 steps = 0;

	foreach_ptr(JsonEvent, branch, branches)
	{
		bool valid;

		if (!json_schema_test(&branch->schema, value, &steps, &valid, failure))
			return NULL;
		if (valid && met != NULL)
		{
			fail(failure, ERRCODE_INVALID_BINARY_REPRESENTATION,
				 "message could be of type \"%s\" or \"%s\"", met->type.name,
				 branch->type.name);
			failure_detail(failure,
						   "It meets more than one branch of its schema's oneOf.");
			return NULL;
		}
		if (valid)
			met = branch;
	}
	if (met == NULL)
	{
		fail(failure, ERRCODE_INVALID_BINARY_REPRESENTATION,
			 "message is of none of its schema's types");
		failure_hint(failure, "schema_registry.json_errors says why.");
	}
	return met;
}
