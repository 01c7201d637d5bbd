/*
 * diff.h
 *		What changed between two schemas, field by field.
 */
#ifndef FIELDS_DIFF_H
#define FIELDS_DIFF_H

#include "fields/tree.h"

typedef struct FieldChange
{
	const char *path;
	const char *change;
	const char *old; /* or NULL */
	const char *new; /* or NULL */
	bool backward;   /* the new schema reads this field of the old one's data */
	bool forward;
} FieldChange;

/* Each FieldChange, in the order of the new schema's fields. Raises past the limit. */
extern List *fields_diff(FieldTree *old, FieldTree *new);

#endif
