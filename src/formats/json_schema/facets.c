/*
 * facets.c
 *		Subschemas as Confluent's compatibility check sees them.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "formats/json_schema/facets.h"
#include "support/lookup.h"

#define MAX_BRANCHES_SHOWN 5

static Facet *
new_facet(FacetKind kind, const Subschema *schema)
{
	Facet *facet = palloc(sizeof(Facet));

	*facet = (Facet){.kind = kind, .schema = schema};
	return facet;
}

static List *
add_if(List *facets, bool condition, FacetKind kind, const Subschema *schema)
{
	return condition ? lappend(facets, new_facet(kind, schema)) : facets;
}

static List *
add_pointer(List *facets, FacetKind kind, const Subschema *schema,
			const Subschema *target)
{
	facets = add_if(facets, target != NULL, kind, schema);
	if (target != NULL)
		((Facet *) llast(facets))->target = target;
	return facets;
}

static List *
add_combination(List *facets, FacetKind kind, const Subschema *schema, List *subschemas)
{
	facets = add_if(facets, subschemas != NIL, kind, schema);
	if (subschemas != NIL)
		((Facet *) llast(facets))->subschemas = subschemas;
	return facets;
}

static List *
add_types(List *facets, const Subschema *schema, int types)
{
	facets = add_if(facets, types & TYPE_NULL, FACET_NULL, schema);
	facets = add_if(facets, types & TYPE_BOOLEAN, FACET_BOOLEAN, schema);
	facets = add_if(facets, types & TYPE_STRING, FACET_STRING, schema);
	facets = add_if(facets, types & TYPE_NUMBER, FACET_NUMBER, schema);
	if ((types & TYPE_NUMBER) == TYPE_INTEGER)
		((Facet *) llast(facets))->is_integer = true;
	facets = add_if(facets, types & TYPE_ARRAY, FACET_ARRAY, schema);
	return add_if(facets, types & TYPE_OBJECT, FACET_OBJECT, schema);
}

static int
implied_types(const Subschema *schema)
{
	return (schema->string ? TYPE_STRING : 0) | (schema->number ? TYPE_NUMBER : 0) |
		   (schema->array ? TYPE_ARRAY : 0) | (schema->object ? TYPE_OBJECT : 0);
}

static List *
add_applicators(List *facets, const Subschema *schema)
{
	const Applicators *rules = schema->applicators;

	facets = add_pointer(facets, FACET_REFERENCE, schema, rules->ref);
	facets = add_pointer(facets, FACET_REFERENCE, schema, rules->dynamic_ref);
	facets = add_pointer(facets, FACET_NOT, schema, rules->negated);
	facets = add_combination(facets, FACET_ALL_OF, schema, rules->all_of);
	facets = add_combination(facets, FACET_ANY_OF, schema, rules->any_of);
	facets = add_combination(facets, FACET_ONE_OF, schema, rules->one_of);
	return add_if(facets, rules->condition || rules->then || rules->otherwise,
				  FACET_CONDITION, schema);
}

static Facet *
join(List *facets, FacetKind kind, const Subschema *schema)
{
	Facet *facet;

	if (list_length(facets) == 1)
		return linitial(facets);
	facet = new_facet(facets == NIL ? FACET_ANYTHING : kind, schema);
	facet->branches = facets;
	return facet;
}

static Facet *
make_facet(const Subschema *schema)
{
	bool is_typed = schema->types != EVERY_TYPE;
	int implied = implied_types(schema);
	List *facets = NIL;

	if (schema->types == 0)
		return new_facet(FACET_NOTHING, schema);
	if (is_typed)
	{
		Facet *typed =
			join(add_types(NIL, schema, schema->types), FACET_ANY_OF, schema);

		/* Even a list of one type counts as a choice. */
		if (typed->kind != FACET_ANY_OF &&
			json_text_member(schema->json, "type")->kind == JSON_KIND_ARRAY)
		{
			List *only = list_make1(typed);

			typed = new_facet(FACET_ANY_OF, schema);
			typed->branches = only;
		}
		facets = list_make1(typed);
		implied &= ~(schema->types & TYPE_INTEGER ? schema->types | TYPE_NUMBER
												  : schema->types);
	}
	facets = add_types(facets, schema, implied);
	facets = add_if(facets, schema->enumeration != NULL, FACET_ENUM, schema);
	facets = add_if(facets, schema->constant != NULL, FACET_CONST, schema);
	if (schema->applicators != NULL)
		facets = add_applicators(facets, schema);
	return join(facets, FACET_ALL_OF, schema);
}

Facet *
facet_of(HTAB *known, const Subschema *schema)
{
	void **slot = lookup_slot(known, schema, "", 0);

	if (*slot == NULL)
		*slot = make_facet(schema);
	return *slot;
}

List *
facet_branches(HTAB *known, Facet *facet)
{
	MemoryContext lasting = CurrentMemoryContext;
	MemoryContext scratch;
	StringInfoData text;
	HTAB *texts;
	ListCell *cell;

	if (facet->branches != NIL)
		return facet->branches;

	/* Nested choices would otherwise keep a copy of their text at every level. */
	scratch =
		AllocSetContextCreate(lasting, "JSON Schema branches", ALLOCSET_SMALL_SIZES);
	MemoryContextSwitchTo(scratch);
	texts = lookup_create();
	initStringInfo(&text);
	foreach(cell, facet->subschemas)
	{
		const Subschema *branch = lfirst(cell);
		void **seen;

		resetStringInfo(&text);
		json_text_print(&text, branch->json, true);
		seen = lookup_slot(texts, NULL, pnstrdup(text.data, text.len), text.len);
		MemoryContextSwitchTo(lasting);
		if (*seen == NULL)
			facet->branches = lappend(facet->branches, facet_of(known, branch));
		*seen = facet;
		MemoryContextSwitchTo(scratch);
	}
	MemoryContextSwitchTo(lasting);
	MemoryContextDelete(scratch);
	return facet->branches;
}

Facet *
facet_behind(HTAB *known, Facet *facet)
{
	for (int i = 0; i < MAX_NESTING && facet->kind == FACET_REFERENCE; i++)
		facet = facet_of(known, facet->target);
	return facet;
}

static const char *
describe_kind(const Facet *facet)
{
	static const char *const descriptions[] = {[FACET_ANYTHING] = "any value",
											   [FACET_NOTHING] = "no value",
											   [FACET_NULL] = "null",
											   [FACET_BOOLEAN] = "a boolean",
											   [FACET_STRING] = "a string",
											   [FACET_NUMBER] = "a number",
											   [FACET_ENUM] = "an enum",
											   [FACET_CONST] = "a const",
											   [FACET_CONDITION] = "a condition",
											   [FACET_ARRAY] = "an array",
											   [FACET_OBJECT] = "an object",
											   [FACET_NOT] = "a negation",
											   [FACET_REFERENCE] = "a reference",
											   [FACET_ALL_OF] = "all of",
											   [FACET_ANY_OF] = "any of",
											   [FACET_ONE_OF] = "one of"};

	return facet->is_integer ? "an integer" : descriptions[facet->kind];
}

const char *
facet_describe(HTAB *known, Facet *facet)
{
	StringInfoData text;
	List *branches;
	ListCell *cell;

	facet = facet_behind(known, facet);
	if (!facet_is_combined(facet))
		return describe_kind(facet);

	branches = facet_branches(known, facet);
	initStringInfo(&text);
	appendStringInfo(&text, "%s (", describe_kind(facet));
	foreach(cell, branches)
	{
		const Facet *branch = facet_behind(known, lfirst(cell));

		if (foreach_current_index(cell) > 0)
			appendStringInfoString(&text, ", ");
		if (foreach_current_index(cell) == MAX_BRANCHES_SHOWN)
		{
			appendStringInfoString(&text, "...");
			break;
		}
		appendStringInfo(&text, "%s%s", describe_kind(branch),
						 facet_is_combined(branch) ? " (...)" : "");
	}
	appendStringInfoChar(&text, ')');
	return text.data;
}
