/*
 * catalog.h
 *		Reading stored schemas.
 *
 * These read with a fresh snapshot, so they see every committed schema whatever
 * the isolation level. They work for any role, on a standby and in a parallel
 * worker, and never wait for a registration.
 */
#ifndef REGISTRY_CATALOG_H
#define REGISTRY_CATALOG_H

#include "access/htup.h"
#include "utils/uuid.h"

#include "formats/format.h"

typedef struct StoredSchema
{
	const Format *format;
	SchemaSource source;

	/* This transaction inserted it, so a rollback may take it away. */
	bool uncommitted;
} StoredSchema;

/* An unknown id, GUID, fingerprint or format fails as 42704. */
extern bool catalog_read_schema(int32 id, StoredSchema *out, Failure *failure);
extern bool catalog_find_guid(const pg_uuid_t *guid, int32 *id, Failure *failure);
extern bool catalog_find_fingerprint(int64 fingerprint, int32 *id, Failure *failure);

/* Reads a value of the schemas table's row type, which need not be stored. */
extern bool catalog_read_candidate(HeapTupleHeader candidate, StoredSchema *out,
								   Failure *failure);

/* Raises an error if the schema is invalid. */
extern void *catalog_parse(const StoredSchema *stored);

/* Ends with NULL. */
extern const Format *const built_in_formats[];

/* A custom format is allocated in the current memory context. */
extern const Format *catalog_find_format(const char *name, Failure *failure);

/* The schemas table. Invalidating its relcache entry empties every cache. */
extern Oid catalog_schemas_table(void);

#endif
