/*
 * branch_choice.c
 *		Which of a reader's types takes a writer's when decoding.
 */
#include "postgres.h"

#include "formats/avro/branch_choice.h"
#include "formats/avro/resolution.h"

bool
avro_outlines_match(const AvroType *reader, const AvroType *writer)
{
	if (reader->kind != writer->kind)
		return avro_promotes(reader->kind, writer->kind);
	if (writer->kind == AVRO_KIND_FIXED && reader->count != writer->count)
		return false;
	if (writer->kind == AVRO_KIND_FIXED || writer->kind == AVRO_KIND_ENUM)
		return avro_names_match(reader, writer);
	return true;
}

static int *
pair_fields(Walk *walk, const AvroType *reader, const AvroType *writer)
{
	walk_step(walk, reader->count + writer->count + 1);
	return avro_pair_fields(reader, writer);
}

const AvroField *
avro_missing_field(Walk *walk, const AvroType *reader, const AvroType *writer)
{
	int *sources = pair_fields(walk, reader, writer);
	const AvroField *missing = NULL;

	for (int i = 0; i < reader->count && missing == NULL; i++)
	{
		if (sources[i] < 0 && reader->fields[i].default_value == NULL)
			missing = &reader->fields[i];
	}
	pfree(sources);
	return missing;
}

/* Whether every value of the writer's type would fail, at a glance. */
static bool
plainly_unreadable(Walk *walk, const AvroType *reader, const AvroType *writer)
{
	walk_step(walk, 1);
	if (writer->kind == AVRO_KIND_UNION)
		return false;
	if (reader->kind == AVRO_KIND_UNION)
	{
		for (int i = 0; i < reader->count; i++)
		{
			if (!plainly_unreadable(walk, reader->branches[i], writer))
				return false;
		}
		return true;
	}
	return !avro_outlines_match(reader, writer) ||
		   (writer->kind == AVRO_KIND_RECORD &&
			avro_missing_field(walk, reader, writer) != NULL);
}

static bool
fields_fit(Walk *walk, const AvroType *reader, const AvroType *writer)
{
	int *sources = pair_fields(walk, reader, writer);
	bool fit = true;

	for (int i = 0; i < reader->count && fit; i++)
	{
		const AvroField *field = &reader->fields[i];

		fit = sources[i] < 0 ? field->default_value != NULL
							 : !plainly_unreadable(walk, field->type,
												   writer->fields[sources[i]].type);
	}
	pfree(sources);
	return fit;
}

/* By full name or alias, then by short name, and a record at last by its fields. */
static const AvroType *
choose_named(BranchIndex *index, const AvroType *reader, const AvroType *writer)
{
	bool is_record = writer->kind == AVRO_KIND_RECORD;
	const AvroType *namesake = NULL;
	const AvroType *branch;
	BranchSearch search;

	branch_search_begin(&search, index, reader, writer);
	while ((branch = branch_search_next(&search)) != NULL)
	{
		walk_step(index->walk, 1);
		if (branch->kind != writer->kind)
			continue;
		if (avro_full_names_match(branch, writer))
			return branch;
		if (is_record ? fields_fit(index->walk, branch, writer)
					  : namesake == NULL && avro_outlines_match(branch, writer))
			namesake = branch;
	}
	if (namesake != NULL || !is_record)
		return namesake;

	for (int i = 0; i < reader->count; i++)
	{
		branch = reader->branches[i];
		walk_step(index->walk, 1);
		if (branch->kind == AVRO_KIND_RECORD && fields_fit(index->walk, branch, writer))
			return branch;
	}
	return NULL;
}

const AvroType *
avro_choose_branch(BranchIndex *index, const AvroType *reader, const AvroType *writer)
{
	const AvroType *promoted = NULL;
	const AvroType *branch;
	BranchSearch search;

	if (writer->full_name != NULL)
		return choose_named(index, reader, writer);

	branch_search_begin(&search, index, reader, writer);
	while ((branch = branch_search_next(&search)) != NULL)
	{
		if (branch->kind == writer->kind)
			return branch;
		if (promoted == NULL && avro_promotes(branch->kind, writer->kind))
			promoted = branch;
	}
	return promoted;
}
