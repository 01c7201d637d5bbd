/*
 * compare.c
 *		Whether a reader's schema accepts what a writer's allows, as Confluent decides.
 *
 * This is a structural difference, not a test for subsets. A pair of facets that is
 * met again inside itself is assumed to pass. If it then fails, what passed under
 * that assumption is forgotten; a failure is final. So no pair is tried over and
 * over, however the references branch.
 */
#include "postgres.h"

#include "formats/json_schema/compare.h"
#include "support/lookup.h"

#define KEYWORDS_PER_STEP 128

typedef enum Verdict
{
	VERDICT_UNKNOWN,
	VERDICT_PASSES,
	VERDICT_FAILS,
	VERDICT_REPORTED
} Verdict;

bool
report_difference(Comparison *comparison, const WalkPath *path, const char *rule,
				  const char *message)
{
	walk_step(&comparison->walk, (int64) strlen(message));
	comparison->problems = add_incompatibility(
		comparison->problems, walk_path_text(&comparison->walk, path), rule, message);
	return false;
}

/* The search goes through all keywords, unknown ones too. */
const JsonNode *
find_keyword(Comparison *comparison, const Subschema *schema, const char *keyword)
{
	walk_step(&comparison->walk, schema->json->count / KEYWORDS_PER_STEP);
	return json_text_member(schema->json, keyword);
}

static bool
find_differences(Comparison *comparison, Facet *reader, Facet *writer,
				 const WalkPath *path)
{
	walk_step(&comparison->walk, 1);
	if (reader->kind == FACET_REFERENCE)
		return compare_facets(comparison, facet_of(comparison->facets, reader->target),
							  writer, path);
	if (writer->kind == FACET_REFERENCE)
		return compare_facets(comparison, reader,
							  facet_of(comparison->facets, writer->target), path);
	if (reader->kind == FACET_ANYTHING || writer->kind == FACET_NOTHING)
		return true;
	if (facet_is_combined(reader) || facet_is_combined(writer))
		return compare_combined(comparison, reader, writer, path);
	if (reader->kind != writer->kind)
		return compare_types(comparison, reader, writer, "", path);

	switch (reader->kind)
	{
		case FACET_STRING:
			return compare_strings(comparison, reader, writer, path);
		case FACET_NUMBER:
			return compare_numbers(comparison, reader, writer, path);
		case FACET_ENUM:
		case FACET_CONST:
			return compare_enums(comparison, reader, writer, path);
		case FACET_ARRAY:
			return compare_arrays(comparison, reader, writer, path);
		case FACET_OBJECT:
			return compare_objects(comparison, reader, writer, path);
		case FACET_NOT:
			/* What is excluded may only shrink, so the sides change places. */
			return compare_subschemas(comparison, writer->target, reader->target,
									  NULL) ||
				   DIFFERENCE(
					   comparison, path, "NOT_TYPE_EXTENDED",
					   "The reader's \"not\" excludes more than the writer's. Exclude no more than the writer does.");
		default:
			return true;
	}
}

static void
decide(Comparison *comparison, Facet *reader, Facet *writer, int *verdict)
{
	int assumed_before = list_length(comparison->assumed);
	ListCell *cell;

	*verdict = VERDICT_PASSES;
	comparison->assumed = lappend(comparison->assumed, verdict);
	if (find_differences(comparison, reader, writer, NULL))
		return;

	for_each_from(cell, comparison->assumed, assumed_before)
		*(int *) lfirst(cell) = VERDICT_UNKNOWN;
	while (list_length(comparison->assumed) > assumed_before)
		comparison->assumed = list_delete_last(comparison->assumed);
	*verdict = VERDICT_FAILS;
}

/* A pair that several paths lead to is reported under the first. */
bool
compare_facets(Comparison *comparison, Facet *reader, Facet *writer,
			   const WalkPath *path)
{
	int *verdict;

	if (reader->kind < FACET_ARRAY && writer->kind < FACET_ARRAY)
		return find_differences(comparison, reader, writer, path);

	verdict = walk_note(&comparison->walk, reader, writer);
	if (*verdict == VERDICT_UNKNOWN)
		decide(comparison, reader, writer, verdict);
	if (*verdict == VERDICT_FAILS && path != NULL)
	{
		*verdict = VERDICT_REPORTED;
		find_differences(comparison, reader, writer, path);
	}
	return *verdict == VERDICT_PASSES;
}

bool
compare_subschemas(Comparison *comparison, const Subschema *reader,
				   const Subschema *writer, const WalkPath *path)
{
	return compare_facets(comparison, facet_of(comparison->facets, reader),
						  facet_of(comparison->facets, writer), path);
}

List *
json_schema_compare(const JsonSchema *reader, const JsonSchema *writer, bool lenient)
{
	Comparison comparison = {
		.lenient = lenient, .facets = lookup_create(), .matcher = matcher_create()};
	const WalkPath root = {0};

	compare_subschemas(&comparison, reader->root, writer->root, &root);
	matcher_free(comparison.matcher);
	return comparison.problems;
}
