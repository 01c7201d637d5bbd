/*
 * branches.h
 *		Finding the branches of a reader's union that could take a writer's type.
 *
 * A union can have a hundred thousand named branches, so to try each of them for
 * each branch of another would be quadratic.
 */
#ifndef AVRO_BRANCHES_H
#define AVRO_BRANCHES_H

#include "formats/avro/schema.h"
#include "support/walk.h"

/* Takes in each union as it is first searched. */
typedef struct BranchIndex
{
	Walk *walk;    /* that pays for it */
	HTAB *by_name; /* NULL at first */
} BranchIndex;

typedef struct BranchSearch
{
	const List *candidates[2];
	int next;
} BranchSearch;

/*
 * For a named type, this finds the branches whose name matches, those with its full
 * name first. For any other type but a union, it finds all the unnamed branches.
 */
extern void branch_search_begin(BranchSearch *search, BranchIndex *index,
								const AvroType *reader, const AvroType *writer);

/* NULL at the end. A branch may come twice. */
extern const AvroType *branch_search_next(BranchSearch *search);

#endif
