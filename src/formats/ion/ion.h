/*
 * ion.h
 *		Amazon Ion 1.0: binary values, and shared symbol tables as their schemas.
 */
#ifndef ION_ION_H
#define ION_ION_H

#include "utils/hsearch.h"

#include "formats/format.h"

typedef struct IonTable
{
	const char *name;
	int64 version;
	Value *symbols; /* strings, or null where the text is left out */
	int count;
} IonTable;

/* It serves as its own plan. */
typedef struct IonSchema
{
	const char *text;
	IonTable *own;
	HTAB *tables; /* that and its references', for ion_find_table() */
} IonSchema;

/* table.c */
extern IonSchema *ion_parse(const SchemaSource *source, Failure *failure);

/* That version of a table, or else the highest. NULL if there is none. */
extern const IonTable *ion_find_table(const IonSchema *schema, const Value *name,
									  int64 version);

/* decode.c: schema is NULL for a payload that may import nothing. */
extern bool ion_decode(const void *schema, const Payload *payload, Tape *tape,
					   Value *out, Failure *failure);

#endif
