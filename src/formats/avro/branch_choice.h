/*
 * branch_choice.h
 *		Which of a reader's types takes a writer's when decoding.
 *
 * Avro Java's decoder is looser about records than its compatibility check, so
 * this differs from compatibility.c.
 */
#ifndef AVRO_BRANCH_CHOICE_H
#define AVRO_BRANCH_CHOICE_H

#include "formats/avro/branches.h"

/* Whether the reader takes the writer, their parts aside. Neither is a union. */
extern bool avro_outlines_match(const AvroType *reader, const AvroType *writer);

/* A field of the reader that has no counterpart and no default, or NULL. */
extern const AvroField *avro_missing_field(Walk *walk, const AvroType *reader,
										   const AvroType *writer);

/* The branch of the reader's union for a type that is no union, or NULL. */
extern const AvroType *avro_choose_branch(BranchIndex *index, const AvroType *reader,
										  const AvroType *writer);

#endif
