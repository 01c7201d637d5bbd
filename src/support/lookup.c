/*
 * lookup.c
 *		Hash tables that find a pointer by an owner and a name.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "support/lookup.h"

typedef struct LookupKey
{
	const void *owner;
	const char *name;
	int length;
} LookupKey;

typedef struct LookupEntry
{
	LookupKey key;
	void *pointer;
} LookupEntry;

static uint32
hash_key(const void *pointer, Size size)
{
	const LookupKey *key = pointer;

	return hash_combine(murmurhash32((uint32) (uintptr_t) key->owner),
						hash_bytes((const unsigned char *) key->name, key->length));
}

static int
match_keys(const void *left, const void *right, Size size)
{
	const LookupKey *a = left;
	const LookupKey *b = right;

	return a->owner != b->owner || a->length != b->length ||
		   memcmp(a->name, b->name, a->length) != 0;
}

HTAB *
lookup_create(void)
{
	HASHCTL options = {.keysize = sizeof(LookupKey),
					   .entrysize = sizeof(LookupEntry),
					   .hash = hash_key,
					   .match = match_keys,
					   .hcxt = CurrentMemoryContext};

	return hash_create("lookup by name", 16, &options,
					   HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
}

void **
lookup_slot(HTAB *table, const void *owner, const char *name, int length)
{
	LookupKey key = {owner, name, length};
	bool found;
	LookupEntry *entry = hash_search(table, &key, HASH_ENTER, &found);

	if (!found)
		entry->pointer = NULL;
	return &entry->pointer;
}

void *
lookup_find(HTAB *table, const void *owner, const char *name, int length)
{
	LookupKey key = {owner, name, length};
	LookupEntry *entry = hash_search(table, &key, HASH_FIND, NULL);

	return entry ? entry->pointer : NULL;
}
