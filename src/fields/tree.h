/*
 * tree.h
 *		A schema's fields at every depth.
 *
 * A record is listed once, but has a path for every way to it. There can be
 * exponentially many of those, so a walk over paths has a limit.
 */
#ifndef FIELDS_TREE_H
#define FIELDS_TREE_H

#include "formats/fields.h"

#define MAX_FIELD_PATHS 1000000

/* Lives in the current memory context, and points into the schema. */
typedef struct FieldTree
{
	const Format *format; /* has a listing */
	const void *schema;
	SchemaField whole; /* holds only the types that no other leads to */
	List *types;       /* all that the format put there */
	HTAB *records;
	Walk walk;
} FieldTree;

/* Where a walk is, and how much it has seen. Starts zeroed. */
typedef struct FieldPath
{
	StringInfoData text;
	int64 count;
	Size bytes;
} FieldPath;

typedef void (*FieldVisitor)(const char *path, const SchemaField *field,
							 void *argument);

extern FieldTree *field_tree(const Format *format, const void *schema);

/* The SchemaFields of a record. */
extern List *field_tree_list(FieldTree *tree, const void *record);

/* Visits each field before those inside it. Past the limit, it fails and visits none.
 */
extern bool field_tree_visit(FieldTree *tree, FieldVisitor visit, void *argument,
							 Failure *failure);

/* These cut the path to length, and go on from there. The first checks the limit. */
extern bool field_path_to_field(FieldPath *path, int length, const SchemaField *field,
								Failure *failure);
extern void field_path_to_record(FieldPath *path, int length, const SchemaField *field,
								 const HeldRecord *held);

#endif
