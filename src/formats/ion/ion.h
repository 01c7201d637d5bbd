/*
 * ion.h
 *		Amazon Ion 1.0: binary values, and shared symbol tables as their schemas.
 */
#ifndef ION_ION_H
#define ION_ION_H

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
	List *tables; /* of IonTable: its own, and then its references' */
} IonSchema;

/* table.c */
extern IonSchema *ion_parse(const SchemaSource *source, Failure *failure);

/* decode.c: schema is NULL for a payload that may import nothing. */
extern bool ion_decode(const void *schema, const Payload *payload, Tape *tape,
					   Value *out, Failure *failure);

#endif
