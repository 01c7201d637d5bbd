/*
 * lookup.h
 *		Hash tables that find a pointer by an owner and a name.
 */
#ifndef SUPPORT_LOOKUP_H
#define SUPPORT_LOOKUP_H

#include "utils/hsearch.h"

/* In the current memory context. */
extern HTAB *lookup_create(void);

/*
 * Where the pointer for this key is kept; it starts as NULL. The owner is compared
 * by address, and the name by its bytes, which must outlive the table.
 */
extern void **lookup_slot(HTAB *table, const void *owner, const char *name, int length);

/* The pointer for this key, or NULL. */
extern void *lookup_find(HTAB *table, const void *owner, const char *name, int length);

#endif
