/*
 * symbols.c
 *		Finding declarations by name.
 *
 * One hash table serves a whole schema. Its key is a simple name and the address of
 * what that name is declared in, so no full name is ever stored.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "formats/protobuf/schema.h"

typedef struct SymbolKey
{
	const void *table;
	const char *name;
	Size length;
} SymbolKey;

typedef struct Symbol
{
	SymbolKey key;
	void *element;
	uint32 hash;
	char status;
} Symbol;

static inline uint32
hash_key(SymbolKey key)
{
	return (uint32) hash_bytes_extended((const unsigned char *) key.name,
										(int) key.length, (uintptr_t) key.table);
}

static inline bool
keys_equal(SymbolKey a, SymbolKey b)
{
	return a.table == b.table && a.length == b.length &&
		   memcmp(a.name, b.name, a.length) == 0;
}

#define SH_PREFIX symbols
#define SH_ELEMENT_TYPE Symbol
#define SH_KEY_TYPE SymbolKey
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_key(key)
#define SH_EQUAL(table, a, b) keys_equal(a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, symbol) ((symbol)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

void
proto_symbols_init(ProtoSchema *schema)
{
	schema->symbols = symbols_create(CurrentMemoryContext, 32, NULL);
}

void *
proto_symbol_add(ProtoSchema *schema, const void *table, const char *name,
				 void *element)
{
	bool found;
	Symbol *symbol =
		symbols_insert(schema->symbols, (SymbolKey){table, name, strlen(name)}, &found);

	if (!found)
		symbol->element = element;
	return symbol->element;
}

void *
proto_symbol_find(const ProtoSchema *schema, const void *table, const char *name,
				  Size length)
{
	Symbol *symbol = symbols_lookup(schema->symbols, (SymbolKey){table, name, length});

	return symbol != NULL ? symbol->element : NULL;
}

/* Follows a dotted name down from scope. */
static ProtoElement *
descend(const ProtoSchema *schema, const ProtoElement *scope, const char *name)
{
	for (;;)
	{
		Size length = strcspn(name, ".");
		ProtoElement *found = proto_symbol_find(schema, scope, name, length);

		if (found == NULL || name[length] == '\0')
			return found;
		scope = found;
		name += length + 1;
	}
}

void *
proto_resolve(const ProtoSchema *schema, const ProtoElement *scope, const char *name,
			  bool extension)
{
	if (name[0] == '.')
	{
		scope = &schema->root;
		name++;
	}

	/* As in Confluent, a partial match in an inner scope does not end the search. */
	for (; scope != NULL; scope = scope->scope)
	{
		ProtoElement *found = descend(schema, scope, name);

		CHECK_FOR_INTERRUPTS();
		if (found == NULL)
			continue;
		if (extension ? found->kind == ELEMENT_FIELD &&
							((ProtoField *) found)->extendee != NULL
					  : found->kind == ELEMENT_MESSAGE || found->kind == ELEMENT_ENUM)
			return found;
	}
	return NULL;
}

const ProtoMessage *
proto_resolve_message(const ProtoSchema *schema, const ProtoElement *scope,
					  const char *name)
{
	const ProtoElement *found = proto_resolve(schema, scope, name, false);

	return found != NULL && found->kind == ELEMENT_MESSAGE
			   ? (const ProtoMessage *) found
			   : NULL;
}
