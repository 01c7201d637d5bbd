/*
 * compatibility.c
 *		Whether a reader's schema can read everything that a writer's can write.
 *
 * The verdicts are those of Avro Java's SchemaCompatibility. Each function here
 * works in two ways. Without a path it only gives a verdict, which is what trying
 * the branches of a union needs. With a path it also reports why, and is called
 * so just once for each pair that has failed.
 */
#include "postgres.h"

#include "formats/avro/branches.h"
#include "formats/avro/names.h"
#include "formats/avro/resolution.h"
#include "support/walk.h"

#define MAX_SYMBOLS_SHOWN 10

typedef struct Comparison
{
	Walk walk;
	BranchIndex branches;
	List *problems;
} Comparison;

enum
{
	UNCHECKED,
	READABLE,
	UNREADABLE,
	REPORTED
};

static bool reads(Comparison *comparison, const AvroType *reader,
				  const AvroType *writer, const WalkPath *path);

/* Gives false. The message is built only if there is a path to report it at. */
#define problem(comparison, path, rule, ...)                                           \
	((path) != NULL && report(comparison, path, rule, psprintf(__VA_ARGS__)))

static bool
report(Comparison *comparison, const WalkPath *path, const char *rule,
	   const char *message)
{
	comparison->problems = add_incompatibility(
		comparison->problems, walk_path_text(&comparison->walk, path), rule, message);
	return false;
}

static bool
type_mismatch(Comparison *comparison, const AvroType *reader, const AvroType *writer,
			  const WalkPath *path)
{
	if (writer->kind == AVRO_KIND_NULL)
		return problem(comparison, path, "TYPE_MISMATCH",
					   "The writer allows null, but the reader's type is %s. "
					   "Make the reader's type a union with \"null\".",
					   avro_describe(reader));
	return problem(
		comparison, path, "TYPE_MISMATCH",
		"The reader's %s cannot read the writer's %s. Keep the type, let the "
		"reader take a union of both, or use a new field for the new type.",
		avro_describe(reader), avro_describe(writer));
}

static bool
reads_name(Comparison *comparison, const AvroType *reader, const AvroType *writer,
		   const WalkPath *path)
{
	walk_step(&comparison->walk, list_length(reader->aliases));
	return avro_names_match(reader, writer) ||
		   problem(
			   comparison, path, "NAME_MISMATCH",
			   "The reader's %s is named %s by the writer. Keep the name, or add the "
			   "writer's to the reader's \"aliases\".",
			   avro_describe(reader), avro_quote(writer->full_name));
}

static bool
reads_size(Comparison *comparison, const AvroType *reader, const AvroType *writer,
		   const WalkPath *path)
{
	return reader->count == writer->count ||
		   problem(
			   comparison, path, "FIXED_SIZE_MISMATCH",
			   "The reader's %s has size %d, but the writer's has size %d. Keep the "
			   "size, or use a new field for the new one.",
			   avro_describe(reader), reader->count, writer->count);
}

static bool
reads_symbols(Comparison *comparison, const AvroType *reader, const AvroType *writer,
			  const WalkPath *path)
{
	const char *shown = "";
	int missing = 0;

	if (reader->default_symbol >= 0)
		return true;
	walk_step(&comparison->walk, writer->count);
	for (int i = 0; i < writer->count; i++)
	{
		const char *symbol = writer->symbols[i];

		if (avro_find_member(reader, symbol, strlen(symbol)) >= 0)
			continue;
		if (path == NULL)
			return false;
		if (++missing <= MAX_SYMBOLS_SHOWN)
			shown =
				psprintf("%s%s%s", shown, missing > 1 ? ", " : "", avro_quote(symbol));
	}
	if (missing > MAX_SYMBOLS_SHOWN)
		shown = psprintf("%s and %d more", shown, missing - MAX_SYMBOLS_SHOWN);
	return missing == 0 ||
		   problem(
			   comparison, path, "MISSING_ENUM_SYMBOLS",
			   "The reader's %s lacks the writer's %s. Give it every symbol, or give "
			   "the enum itself a \"default\" symbol.",
			   avro_describe(reader), shown);
}

static bool
missing_default(Comparison *comparison, const AvroField *field, const WalkPath *path)
{
	/* Java goes on to compare such an enum with the record, and so names that rule. */
	if (field->type->default_symbol >= 0)
		return problem(
			comparison, path, "TYPE_MISMATCH",
			"The writer has no field %s, and the default of its enum covers only "
			"unknown symbols. Give the reader's field a \"default\" too.",
			avro_quote(field->name));
	return problem(
		comparison, path, "READER_FIELD_MISSING_DEFAULT_VALUE",
		"The writer has no field %s, and the reader has no default for it. Give "
		"the reader's field a \"default\", or \"aliases\" if it was renamed.",
		avro_quote(field->name));
}

static bool
reads_field(Comparison *comparison, const AvroField *field, const AvroType *writer,
			const WalkPath *path)
{
	int position = avro_find_member(writer, field->name, strlen(field->name));
	ListCell *cell;

	walk_step(&comparison->walk, 1 + list_length(field->aliases));
	foreach(cell, field->aliases)
	{
		const char *alias = lfirst(cell);
		int aliased = avro_find_member(writer, alias, strlen(alias));

		if (aliased >= 0 && position >= 0)
			return problem(comparison, path, "AMBIGUOUS_FIELD_ALIAS",
						   "The reader's field %s matches the writer's %s, and again "
						   "through its alias %s. Remove that alias.",
						   avro_quote(field->name),
						   avro_quote(writer->fields[position].name),
						   avro_quote(alias));
		position = Max(position, aliased);
	}
	if (position >= 0)
		return reads(comparison, field->type, writer->fields[position].type, path);
	return field->default_value != NULL || missing_default(comparison, field, path);
}

static bool
reads_fields(Comparison *comparison, const AvroType *reader, const AvroType *writer,
			 const WalkPath *path)
{
	bool result = true;

	for (int i = 0; i < reader->count; i++)
	{
		const WalkPath inner = {.parent = path, .field = reader->fields[i].name};

		result &=
			reads_field(comparison, &reader->fields[i], writer, path ? &inner : NULL);
	}
	return result;
}

/* writer is not a union. */
static bool
some_branch_reads(Comparison *comparison, const AvroType *reader,
				  const AvroType *writer, const WalkPath *path)
{
	const AvroType *closest = NULL;
	BranchSearch search;
	const AvroType *branch;

	branch_search_begin(&search, &comparison->branches, reader, writer);
	while ((branch = branch_search_next(&search)) != NULL)
	{
		if (reads(comparison, branch, writer, NULL))
			return true;
		if (closest == NULL && branch->kind == writer->kind)
			closest = branch;
	}
	if (closest == NULL)
		return problem(
			comparison, path, "MISSING_UNION_BRANCH",
			"The reader's union %s has no branch for the writer's %s. Add that "
			"branch%s.",
			avro_describe(reader), avro_describe(writer),
			writer->full_name ? ", or an alias if the type was renamed" : "");

	/* Java stops at the union, but what needs changing is inside the branch. */
	if (path != NULL)
	{
		report(comparison, path, "MISSING_UNION_BRANCH",
			   psprintf("The reader's union has a branch for the writer's %s, but that "
						"branch cannot read it. Fix the problems listed for that type.",
						avro_describe(writer)));
		reads(comparison, closest, writer, path);
	}
	return false;
}

static bool
reads_every_branch(Comparison *comparison, const AvroType *reader,
				   const AvroType *writer, const WalkPath *path)
{
	bool result = true;

	for (int i = 0; i < writer->count; i++)
		result &= reads(comparison, reader, writer->branches[i], path);
	return result;
}

static bool
reads_named(Comparison *comparison, const AvroType *reader, const AvroType *writer,
			const WalkPath *path)
{
	bool name_matches = reads_name(comparison, reader, writer, path);

	if (!name_matches && path == NULL)
		return false;
	if (reader->kind == AVRO_KIND_RECORD)
		return reads_fields(comparison, reader, writer, path) && name_matches;
	if (reader->kind == AVRO_KIND_ENUM)
		return reads_symbols(comparison, reader, writer, path) && name_matches;
	return reads_size(comparison, reader, writer, path) && name_matches;
}

static bool
reads_composite(Comparison *comparison, const AvroType *reader, const AvroType *writer,
				const WalkPath *path)
{
	const WalkPath inner = {.parent = path, .is_map = reader->kind == AVRO_KIND_MAP};

	if (writer->kind == AVRO_KIND_UNION)
		return reads_every_branch(comparison, reader, writer, path);
	if (reader->kind == AVRO_KIND_UNION)
		return some_branch_reads(comparison, reader, writer, path);
	if (reader->element != NULL)
		return reads(comparison, reader->element, writer->element,
					 path ? &inner : NULL);
	return reads_named(comparison, reader, writer, path);
}

static bool
reads(Comparison *comparison, const AvroType *reader, const AvroType *writer,
	  const WalkPath *path)
{
	int *verdict;

	walk_step(&comparison->walk, 1);
	if (reader->kind != AVRO_KIND_UNION && writer->kind != AVRO_KIND_UNION)
	{
		if (reader->kind != writer->kind)
			return avro_promotes(reader->kind, writer->kind) ||
				   type_mismatch(comparison, reader, writer, path);
		if (reader->kind <= AVRO_KIND_STRING)
			return true;
	}

	verdict = walk_note(&comparison->walk, reader, writer);
	if (*verdict == UNCHECKED)
	{
		/* A pair that is met again inside itself passes there. */
		*verdict = READABLE;
		if (!reads_composite(comparison, reader, writer, NULL))
			*verdict = UNREADABLE;
	}
	if (*verdict == UNREADABLE && path != NULL)
	{
		*verdict = REPORTED;
		reads_composite(comparison, reader, writer, path);
	}
	return *verdict == READABLE;
}

List *
avro_compare(const AvroSchema *reader, const AvroSchema *writer)
{
	Comparison comparison = {.branches.walk = &comparison.walk};
	const WalkPath root = {0};

	reads(&comparison, reader->root, writer->root, &root);
	hash_destroy(comparison.walk.pairs);
	hash_destroy(comparison.branches.by_name);
	return comparison.problems;
}
