/*
 * compare_branches.c
 *		Comparing allOf, anyOf and oneOf, with each other and with plain schemas.
 */
#include "postgres.h"

#include "formats/json_schema/compare.h"

#define UNPAIRED (-1)

/* A maximum matching between two lists of branches, by augmenting paths. */
typedef struct Matching
{
	Comparison *comparison;
	List *readers;
	List *writers;
	int *writer_of; /* by reader */
	int *visited;   /* by reader: in the search for which writer, counted from 1 */
} Matching;

static bool
can_pair(Matching *matching, int reader, int writer)
{
	return compare_facets(matching->comparison, list_nth(matching->readers, reader),
						  list_nth(matching->writers, writer), NULL);
}

/* Branches seldom move far, so free ones are tried first, from the same position. */
static bool
find_partner(Matching *matching, int writer, int search)
{
	int count = list_length(matching->readers);

	walk_step(&matching->comparison->walk, 1);
	for (int i = 0; i < count; i++)
	{
		int reader = (writer + i) % count;

		if (matching->writer_of[reader] == UNPAIRED &&
			can_pair(matching, reader, writer))
		{
			matching->writer_of[reader] = writer;
			return true;
		}
	}
	for (int reader = 0; reader < count; reader++)
	{
		if (matching->writer_of[reader] == UNPAIRED ||
			matching->visited[reader] == search || !can_pair(matching, reader, writer))
			continue;
		matching->visited[reader] = search;
		if (find_partner(matching, matching->writer_of[reader], search))
		{
			matching->writer_of[reader] = writer;
			return true;
		}
	}
	return false;
}

/* Pairs as many branches as can be, and lists those left over on each side. */
static void
pair_branches(Comparison *comparison, List *readers, List *writers,
			  List **spare_readers, List **spare_writers)
{
	int count = list_length(readers);
	Matching matching = {comparison, readers, writers, palloc(count * sizeof(int)),
						 palloc0(count * sizeof(int))};

	*spare_readers = *spare_writers = NIL;
	for (int reader = 0; reader < count; reader++)
		matching.writer_of[reader] = UNPAIRED;
	for (int writer = 0; writer < list_length(writers); writer++)
	{
		if (!find_partner(&matching, writer, writer + 1))
			*spare_writers = lappend(*spare_writers, list_nth(writers, writer));
	}
	for (int reader = 0; reader < count; reader++)
	{
		if (matching.writer_of[reader] == UNPAIRED)
			*spare_readers = lappend(*spare_readers, list_nth(readers, reader));
	}
	pfree(matching.writer_of);
	pfree(matching.visited);
}

static bool
find_alike(Comparison *comparison, List *readers, List *writers, Facet **reader,
		   Facet **writer)
{
	ListCell *reader_cell;
	ListCell *writer_cell;

	foreach(writer_cell, writers)
	{
		*writer = facet_behind(comparison->facets, lfirst(writer_cell));
		foreach(reader_cell, readers)
		{
			walk_step(&comparison->walk, 1);
			*reader = facet_behind(comparison->facets, lfirst(reader_cell));
			if ((*reader)->kind == (*writer)->kind)
				return true;
		}
	}
	return false;
}

/*
 * That some branches do not pair says little, so this compares the first two of one
 * kind, and returns a sentence with the innermost difference, or "". Within such a
 * search that difference is simply reported, ahead of the ones around it.
 */
static const char *
explain(Comparison *comparison, List *readers, List *writers, const WalkPath *path)
{
	List *problems = comparison->problems;
	const Incompatibility *cause;
	Facet *reader;
	Facet *writer;

	if (path == NULL || !find_alike(comparison, readers, writers, &reader, &writer))
		return "";
	if (comparison->explaining)
	{
		compare_facets(comparison, reader, writer, path);
		return "";
	}

	comparison->explaining = true;
	comparison->problems = NIL;
	compare_facets(comparison, reader, writer, path);
	cause = comparison->problems ? linitial(comparison->problems) : NULL;
	comparison->problems = problems;
	comparison->explaining = false;
	return cause ? psprintf(" The nearest match differs at %s (%s): %s", cause->path,
							cause->rule, cause->message)
				 : "";
}

static bool
compare_with_plain(Comparison *comparison, Facet *reader, Facet *writer,
				   const WalkPath *path)
{
	bool reader_is_combined = facet_is_combined(reader);
	Facet *combined = reader_is_combined ? reader : writer;
	List *branches = facet_branches(comparison->facets, combined);
	const char *cause = "";
	ListCell *cell;

	/* One branch will do if the reader offers a choice, or the writer meets them all.
	 */
	if (list_length(branches) == 1 ||
		reader_is_combined == (combined->kind != FACET_ALL_OF))
	{
		foreach(cell, branches)
		{
			if (compare_facets(comparison, reader_is_combined ? lfirst(cell) : reader,
							   reader_is_combined ? writer : lfirst(cell), NULL))
				return true;
		}
		if (path != NULL)
			cause =
				explain(comparison, reader_is_combined ? branches : list_make1(reader),
						reader_is_combined ? list_make1(writer) : branches, path);
	}
	return compare_types(comparison, reader, writer, cause, path);
}

static bool
may_change_combinator(const Facet *reader, int reader_count, const Facet *writer,
					  int writer_count)
{
	return reader->kind == writer->kind || reader->kind == FACET_ANY_OF ||
		   (writer_count == 1 && (reader_count == 1 || reader->kind == FACET_ONE_OF)) ||
		   (reader_count == 1 && writer->kind == FACET_ALL_OF);
}

bool
compare_combined(Comparison *comparison, Facet *reader, Facet *writer,
				 const WalkPath *path)
{
	HTAB *facets = comparison->facets;
	List *readers;
	List *writers;
	List *spare_readers;
	List *spare_writers;
	bool passes = true;

	if (!facet_is_combined(reader) || !facet_is_combined(writer))
		return compare_with_plain(comparison, reader, writer, path);

	readers = facet_branches(facets, reader);
	writers = facet_branches(facets, writer);
	if (!may_change_combinator(reader, list_length(readers), writer,
							   list_length(writers)))
		return DIFFERENCE(
			comparison, path, "COMBINED_TYPE_CHANGED",
			"The writer has %s, but the reader has %s. Combine the schemas as the writer does, or with anyOf.",
			facet_describe(facets, writer), facet_describe(facets, reader));

	if (list_length(readers) > list_length(writers) && reader->kind == FACET_ALL_OF)
		passes = DIFFERENCE(
			comparison, path, "PRODUCT_TYPE_EXTENDED",
			"The reader demands %s, which is more than the writer's %s. Remove the added condition.",
			facet_describe(facets, reader), facet_describe(facets, writer));
	if (list_length(readers) < list_length(writers) && writer->kind != FACET_ALL_OF)
		passes = DIFFERENCE(
			comparison, path, "SUM_TYPE_NARROWED",
			"The writer allows %s, but the reader only %s. Keep a branch for each of the writer's.",
			facet_describe(facets, writer), facet_describe(facets, reader));

	pair_branches(comparison, readers, writers, &spare_readers, &spare_writers);
	if (spare_readers != NIL && spare_writers != NIL)
	{
		const char *cause = explain(comparison, spare_readers, spare_writers, path);

		passes = DIFFERENCE(
			comparison, path, "COMBINED_TYPE_SUBSCHEMAS_CHANGED",
			"The writer has a branch for %s that no branch of the reader's accepts.%s",
			facet_describe(facets, linitial(spare_writers)),
			*cause ? cause : " Keep that branch, and add others beside it.");
	}
	list_free(spare_readers);
	list_free(spare_writers);
	return passes;
}
