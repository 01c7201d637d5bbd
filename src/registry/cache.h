/*
 * cache.h
 *		Parsed schemas and their plans, kept per backend.
 */
#ifndef REGISTRY_CACHE_H
#define REGISTRY_CACHE_H

#include "utils/uuid.h"

#include "formats/format.h"

#define NO_READER PG_INT32_MIN

typedef struct CachedSchema
{
	int32 id;
	const Format *format;
	void *schema; /* only if acquired for CACHE_SCHEMA_ONLY */
	void *plan;   /* only if not */
	Size size;    /* of the memory that it holds */
} CachedSchema;

typedef enum CacheUse
{
	CACHE_SCHEMA_ONLY,
	CACHE_JSONB_PLAN,
	CACHE_NATIVE_PLAN
} CacheUse;

extern void cache_init(void);

/*
 * NULL on failure. The entry stays until it is released or the transaction ends,
 * so an error need not release it.
 */
extern CachedSchema *cache_acquire(int32 id, int32 reader_id, CacheUse use,
								   Failure *failure);
extern void cache_release(CachedSchema *schema);

/* As cache_acquire() for CACHE_SCHEMA_ONLY, but raises on failure. */
extern CachedSchema *cache_require_schema(int32 id);

/* The same for a view's plan. Views whose types differ must have different keys. */
extern CachedSchema *cache_acquire_for_view(int32 id, int32 reader_id,
											const ViewType *type, const char *key,
											Failure *failure);

/* Whether acquiring an entry that is held would give the same one. */
extern bool cache_is_current(const CachedSchema *schema);

/* Changes when the end of a transaction releases what had not been released. */
extern uint64 cache_epoch;

extern bool cache_find_guid(const pg_uuid_t *guid, int32 *id, Failure *failure);
extern bool cache_find_fingerprint(int64 fingerprint, int32 *id, Failure *failure);

#endif
