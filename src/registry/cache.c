/*
 * cache.c
 *		Parsed schemas and their plans, kept per backend.
 *
 * Stored schemas never change, so an entry goes stale in only two ways: the
 * transaction that inserted its schema rolls back, or the table is dropped or
 * emptied, which invalidates its relcache entry. A rollback reaches the server's
 * own cached plans too, since they hold the results of immutable calls on constants.
 *
 * An entry is a schema, a plan, or the reason why there is none. It owns all that it
 * uses, in one memory context; a plan keeps its schemas only if it points into them.
 * The least recently used entries go when the cache is full. One that goes while it
 * is pinned is only retired: it can no longer be found, and is freed when its last
 * user is done.
 */
#include "postgres.h"

#include <limits.h>

#include "access/transam.h"
#include "access/xact.h"
#include "common/hashfn.h"
#include "lib/ilist.h"
#include "utils/guc.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/plancache.h"

#include "registry/cache.h"
#include "registry/catalog.h"
#include "registry/table_row.h"

/* GUIDs and fingerprints that are remembered; past this they are all forgotten. */
#define MAX_ALIASES 10000

typedef struct CacheKey
{
	int32 id;
	int32 reader_id;
	CacheUse use;
	const char *view; /* or NULL */
} CacheKey;

/* A schema can appear only when a transaction finishes, or with our own next command.
 */
typedef struct Moment
{
	uint64 finished_transactions;
	CommandId command;
} Moment;

typedef struct CacheEntry
{
	CachedSchema public; /* first, so that one converts to the other */
	CacheKey key;
	dlist_node link; /* in recently_used or in retired */
	MemoryContext context;
	int64 pins;
	Failure *failure; /* or NULL */
	Moment loaded;
	bool uncommitted;
	bool is_retired;
} CacheEntry;

typedef struct CacheSlot
{
	CacheKey key;
	char status;
	CacheEntry *entry;
} CacheSlot;

#define SH_PREFIX slots
#define SH_ELEMENT_TYPE CacheSlot
#define SH_KEY_TYPE CacheKey
#define SH_KEY key
#define SH_HASH_KEY(table, key)                                                        \
	murmurhash32(((uint32) (key).id * 31 + (uint32) (key).reader_id) * 4 + (key).use)
#define SH_EQUAL(table, a, b)                                                          \
	((a).id == (b).id && (a).reader_id == (b).reader_id && (a).use == (b).use &&       \
	 ((a).view == (b).view ||                                                          \
	  ((a).view && (b).view && strcmp((a).view, (b).view) == 0)))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* Another name for a schema id. */
typedef struct SchemaAlias
{
	struct AliasKey
	{
		bool is_guid;
		unsigned char bytes[UUID_LEN];
	} key;
	int32 id;
} SchemaAlias;

uint64 cache_epoch;

static int size_limit_kb = 64 * 1024;

static MemoryContext cache_context;
static slots_hash *slots;
static HTAB *aliases;
static dlist_head recently_used = DLIST_STATIC_INIT(recently_used);
static dlist_head retired = DLIST_STATIC_INIT(retired);
static Size total_size;
static int64 total_pins;

static Oid schemas_table;
static uint64 invalidations;

static void
free_retired(CacheEntry *entry)
{
	dlist_delete(&entry->link);
	MemoryContextDelete(entry->context);
}

static void
retire(CacheEntry *entry)
{
	slots_delete(slots, entry->key);
	total_size -= entry->public.size;
	dlist_delete(&entry->link);
	dlist_push_head(&retired, &entry->link);
	entry->is_retired = true;
	if (entry->pins == 0)
		free_retired(entry);
}

static void
forget_aliases(void)
{
	hash_destroy(aliases);
	aliases = NULL;
}

static void
forget(bool only_uncommitted)
{
	dlist_mutable_iter iter;

	forget_aliases();
	dlist_foreach_modify(iter, &recently_used)
	{
		CacheEntry *entry = dlist_container(CacheEntry, link, iter.cur);

		if (entry->uncommitted || !only_uncommitted)
			retire(entry);
	}
}

/* Errors that are thrown leave their pins behind. */
static void
drop_pins(void)
{
	dlist_mutable_iter iter;

	dlist_foreach_modify(iter, &recently_used)
		dlist_container(CacheEntry, link, iter.cur)->pins = 0;
	dlist_foreach_modify(iter, &retired)
		free_retired(dlist_container(CacheEntry, link, iter.cur));
	total_pins = 0;
	cache_epoch++;
}

static void
on_relation_change(Datum argument, Oid relation)
{
	if (relation == schemas_table || !OidIsValid(relation))
	{
		invalidations++;
		forget(false);
	}
}

static void
on_transaction_event(XactEvent event, void *argument)
{
	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PARALLEL_PRE_COMMIT ||
		event == XACT_EVENT_PRE_PREPARE)
		return;
	if (total_pins > 0)
		drop_pins();

	if (last_uncommitted_fetch == InvalidSubTransactionId)
		return;
	last_uncommitted_fetch = InvalidSubTransactionId;
	forget(true);

	/* A prepared transaction may still be rolled back. */
	if (event != XACT_EVENT_COMMIT)
		ResetPlanCache();
}

/* A row that was last fetched before this subtransaction began is not its own. */
static void
on_subtransaction_event(SubXactEvent event, SubTransactionId own,
						SubTransactionId parent, void *argument)
{
	if (event != SUBXACT_EVENT_ABORT_SUB || last_uncommitted_fetch < own)
		return;
	last_uncommitted_fetch = parent;
	forget(true);
	ResetPlanCache();
}

void
cache_init(void)
{
	DefineCustomIntVariable(
		"schema_registry.cache_size",
		"Sets the memory that a connection may keep for compiled schemas.", NULL,
		&size_limit_kb, size_limit_kb, 64, MAX_KILOBYTES, PGC_USERSET, GUC_UNIT_KB,
		NULL, NULL, NULL);

	cache_context = AllocSetContextCreate(TopMemoryContext, "schema_registry cache",
										  ALLOCSET_SMALL_SIZES);
	slots = slots_create(cache_context, 64, NULL);
	CacheRegisterRelcacheCallback(on_relation_change, (Datum) 0);
	RegisterXactCallback(on_transaction_event, NULL);
	RegisterSubXactCallback(on_subtransaction_event, NULL);
}

/* Notes an entry's size, and makes room for it. It stays even if it is too large. */
static void
account_for(CacheEntry *entry)
{
	total_size -= entry->public.size;
	entry->public.size = MemoryContextMemAllocated(entry->context, true);
	total_size += entry->public.size;

	while (total_size > (Size) size_limit_kb * 1024)
	{
		CacheEntry *oldest = dlist_tail_element(CacheEntry, link, &recently_used);

		if (oldest == entry)
			break;
		retire(oldest);
	}
}

static Moment
current_moment(void)
{
	/* Read without its lock: a torn value costs one more lookup. */
	return (Moment){TransamVariables->xactCompletionCount, GetCurrentCommandId(false)};
}

/* Whether it failed for want of something that may have been registered since. */
static bool
may_succeed_now(const CacheEntry *entry)
{
	Moment now = current_moment();

	return entry->failure->sqlstate == ERRCODE_UNDEFINED_OBJECT &&
		   (now.finished_transactions != entry->loaded.finished_transactions ||
			now.command != entry->loaded.command);
}

static bool
read_schema(CacheEntry *entry, int32 id, StoredSchema *stored, Failure *failure)
{
	if (!catalog_read_schema(id, stored, failure))
		return false;
	entry->uncommitted |= stored->uncommitted;
	return true;
}

static bool
parse_schema(const StoredSchema *stored, int32 id, void **schema, Failure *failure)
{
	*schema = stored->format->parse(stored->format, &stored->source, failure);
	if (*schema == NULL)
		failure->schema_id = id;
	return *schema != NULL;
}

/* Both are read before either is parsed, so that an unknown reader fails cheaply. */
static bool
load_schemas(CacheEntry *entry, void **writer, void **reader, Failure *failure)
{
	const CacheKey *key = &entry->key;
	StoredSchema written;
	StoredSchema read;

	if (!read_schema(entry, key->id, &written, failure))
		return false;
	entry->public.format = written.format;
	if (key->reader_id == NO_READER)
		return parse_schema(&written, key->id, writer, failure);

	if (!read_schema(entry, key->reader_id, &read, failure))
		return false;
	if (strcmp(read.format->name, written.format->name) != 0)
	{
		fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
			 "reader and writer schemas have different formats");
		failure->other_type = true;
		return failure_detail(failure, "Reader %d is %s, and writer %d is %s.",
							  key->reader_id, read.format->name, key->id,
							  written.format->name);
	}
	return parse_schema(&written, key->id, writer, failure) &&
		   parse_schema(&read, key->reader_id, reader, failure);
}

/* Runs in the entry's context, and leaves there only what the entry needs. */
static void
compile_entry(CacheEntry *entry, const ViewType *view)
{
	MemoryContext schemas = AllocSetContextCreate(
		entry->context, "schema_registry schema", ALLOCSET_START_SMALL_SIZES);
	const PlanOptions options = {.native = entry->key.use == CACHE_NATIVE_PLAN,
								 .view = view};
	CachedSchema *cached = &entry->public;
	void *writer = NULL;
	void *reader = NULL;
	Failure failure;
	bool loaded;

	MemoryContextSwitchTo(schemas);
	loaded = load_schemas(entry, &writer, &reader, &failure);
	MemoryContextSwitchTo(entry->context);
	if (loaded && entry->key.use == CACHE_SCHEMA_ONLY)
	{
		cached->schema = writer;
		return;
	}

	if (loaded && (cached->plan = cached->format->plan(writer, reader, &options,
													   &failure)) == NULL)
		failure.schema_id = cached->id;
	if (cached->plan == NULL)
	{
		entry->failure = palloc(sizeof(Failure));
		*entry->failure = failure_copy(&failure);
	}
	else if (cached->format->plan_stands_alone == NULL ||
			 !cached->format->plan_stands_alone(cached->plan))
		return;
	MemoryContextDelete(schemas);
}

/* It is built under the caller's memory context, so that an error leaves nothing. */
static CacheEntry *
load_entry(CacheKey key, const ViewType *view)
{
	MemoryContext context = AllocSetContextCreate(
		CurrentMemoryContext, "schema_registry entry", ALLOCSET_START_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	CacheEntry *entry = palloc(sizeof(CacheEntry));
	uint64 invalidations_before;
	CacheSlot *slot;
	bool found;

	if (key.view != NULL)
		key.view = pstrdup(key.view);
	*entry = (CacheEntry){.public.id = key.id,
						  .key = key,
						  .context = context,
						  .loaded = current_moment()};
	schemas_table = catalog_schemas_table();
	invalidations_before = invalidations;
	compile_entry(entry, view);
	MemoryContextSwitchTo(caller);

	/* What may have gone stale meanwhile serves this call only. */
	entry->is_retired =
		invalidations != invalidations_before || slots_lookup(slots, key) != NULL;
	if (!entry->is_retired)
	{
		slot = slots_insert(slots, key, &found);
		slot->entry = entry;
	}
	MemoryContextSetParent(context, cache_context);
	dlist_push_head(entry->is_retired ? &retired : &recently_used, &entry->link);
	if (entry->is_retired)
		entry->public.size = MemoryContextMemAllocated(context, true);
	else
		account_for(entry);
	return entry;
}

/* entry is NULL, or remembers a failure. Returns NULL if that stands. */
static pg_noinline CacheEntry *
load_or_fail(CacheEntry *entry, CacheKey key, const ViewType *view, Failure *failure)
{
	if (entry != NULL && may_succeed_now(entry))
	{
		retire(entry);
		entry = NULL;
	}
	if (entry == NULL)
		entry = load_entry(key, view);
	if (entry->failure == NULL)
		return entry;

	*failure = failure_copy(entry->failure);
	if (entry->is_retired)
		free_retired(entry);
	return NULL;
}

static pg_attribute_always_inline CachedSchema *
acquire(CacheKey key, const ViewType *view, Failure *failure)
{
	CacheSlot *slot;
	CacheEntry *entry = NULL;

	if (key.reader_id == key.id)
		key.reader_id = NO_READER;
	slot = slots_lookup(slots, key);
	if (likely(slot != NULL))
	{
		entry = slot->entry;
		dlist_move_head(&recently_used, &entry->link);
	}
	if (unlikely(entry == NULL || entry->failure != NULL) &&
		(entry = load_or_fail(entry, key, view, failure)) == NULL)
		return NULL;
	entry->pins++;
	total_pins++;
	return &entry->public;
}

CachedSchema *
cache_acquire(int32 id, int32 reader_id, CacheUse use, Failure *failure)
{
	return acquire((CacheKey){id, reader_id, use}, NULL, failure);
}

CachedSchema *
cache_require_schema(int32 id)
{
	Failure failure;
	CachedSchema *schema = cache_acquire(id, NO_READER, CACHE_SCHEMA_ONLY, &failure);

	if (schema == NULL)
		failure_raise(&failure);
	return schema;
}

CachedSchema *
cache_acquire_for_view(int32 id, int32 reader_id, const ViewType *type, const char *key,
					   Failure *failure)
{
	return acquire((CacheKey){id, reader_id, CACHE_NATIVE_PLAN, key}, type, failure);
}

bool
cache_is_current(const CachedSchema *schema)
{
	return !((const CacheEntry *) schema)->is_retired;
}

void
cache_release(CachedSchema *schema)
{
	CacheEntry *entry = (CacheEntry *) schema;

	entry->pins--;
	total_pins--;
	if (unlikely(entry->is_retired))
	{
		if (entry->pins == 0)
			free_retired(entry);
	}
	else if (schema->plan == NULL)
		account_for(entry); /* encoding may have added to it */
}

static bool
recall_alias(const struct AliasKey *key, int32 *id)
{
	const SchemaAlias *alias =
		aliases ? hash_search(aliases, key, HASH_FIND, NULL) : NULL;

	if (alias != NULL)
		*id = alias->id;
	return alias != NULL;
}

static void
remember_alias(const struct AliasKey *key, int32 id)
{
	schemas_table = catalog_schemas_table();
	if (aliases != NULL && hash_get_num_entries(aliases) >= MAX_ALIASES)
		forget_aliases();
	if (aliases == NULL)
	{
		HASHCTL options = {.keysize = sizeof(*key),
						   .entrysize = sizeof(SchemaAlias),
						   .hcxt = cache_context};

		aliases = hash_create("schema_registry aliases", 64, &options,
							  HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}
	((SchemaAlias *) hash_search(aliases, key, HASH_ENTER, NULL))->id = id;
}

bool
cache_find_guid(const pg_uuid_t *guid, int32 *id, Failure *failure)
{
	struct AliasKey key = {.is_guid = true};

	memcpy(key.bytes, guid->data, UUID_LEN);
	if (recall_alias(&key, id))
		return true;
	if (!catalog_find_guid(guid, id, failure))
		return false;
	remember_alias(&key, *id);
	return true;
}

bool
cache_find_fingerprint(int64 fingerprint, int32 *id, Failure *failure)
{
	struct AliasKey key = {.is_guid = false};

	memcpy(key.bytes, &fingerprint, sizeof(fingerprint));
	if (recall_alias(&key, id))
		return true;
	if (!catalog_find_fingerprint(fingerprint, id, failure))
		return false;
	remember_alias(&key, *id);
	return true;
}
