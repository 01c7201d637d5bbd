/*
 * symbols.c
 *		The symbols that are in force at a place in an Ion payload.
 */
#include "postgres.h"

#include "formats/ion/reader.h"

#define SYMBOL(text)                                                                   \
	{                                                                                  \
		.kind = VALUE_STRING, .length = sizeof(text) - 1, .bytes = (text)              \
	}

/* Symbol 0 has no text, and Ion's text form spells it so. */
static const Value system_symbols[] = {
	SYMBOL("$0"),       SYMBOL("$ion"),
	SYMBOL("$ion_1_0"), SYMBOL("$ion_symbol_table"),
	SYMBOL("name"),     SYMBOL("version"),
	SYMBOL("imports"),  SYMBOL("symbols"),
	SYMBOL("max_id"),   SYMBOL("$ion_shared_symbol_table")};
static const SymbolSpan system_span = {0, lengthof(system_symbols), system_symbols};

void
ion_reset_symbols(IonReader *reader)
{
	list_free(reader->spans);
	reader->spans = NIL;
	reader->next_id = system_span.count;
	reader->recent = &system_span;
}

bool
ion_search_symbol(IonReader *reader, const uint8 *at, uint64 id, Value *out)
{
	const SymbolSpan *span = &system_span;

	for (int low = 0, high = list_length(reader->spans); low < high;)
	{
		int middle = low + (high - low) / 2;
		const SymbolSpan *tried = list_nth(reader->spans, middle);

		if (tried->first_id > id)
			high = middle;
		else
		{
			span = tried;
			low = middle + 1;
		}
	}
	reader->recent = span;
	if (id - span->first_id < span->count)
	{
		*out = span->symbols[id - span->first_id];
		if (out->kind == VALUE_STRING || out->kind == VALUE_NUL_STRING)
			return ion_charge_symbol(reader, out);
	}
	return binary_fail(
		&reader->in, at,
		psprintf("No symbol table has the text of symbol " UINT64_FORMAT ".", id));
}

/* It takes id_count ids, whether it has that many symbols or not. */
static bool
add_span(IonReader *reader, const Value *symbols, uint64 count, uint64 id_count)
{
	SymbolSpan *span = (SymbolSpan *) binary_scratch(&reader->in, sizeof(SymbolSpan));

	if (span == NULL)
		return false;
	*span = (SymbolSpan){reader->next_id, Min(count, id_count), symbols};
	reader->spans = lappend(reader->spans, span);
	reader->next_id += id_count;
	return true;
}

static bool
is_word(const Value *value, const char *word)
{
	return value->kind == VALUE_STRING && value->length == strlen(word) &&
		   memcmp(value->bytes, word, value->length) == 0;
}

/* NULL unless it is there and of that kind, since Ion ignores any other. */
static const Value *
member(const Value *object, const char *name, ValueKind kind)
{
	for (uint32 i = 0; object->kind == VALUE_MAP && i < object->length; i += 2)
	{
		if (object->items[i + 1].kind == kind && is_word(&object->items[i], name))
			return &object->items[i + 1];
	}
	return NULL;
}

/* Another version can stand in, if the import says how many ids it takes. */
static bool
import_table(IonReader *reader, const uint8 *at, const Value *import)
{
	const Value *name = member(import, "name", VALUE_STRING);
	const Value *given_version = member(import, "version", VALUE_INTEGER);
	const Value *max_id = member(import, "max_id", VALUE_INTEGER);
	int64 version = given_version != NULL ? Max(given_version->integer, 1) : 1;
	bool is_sized = max_id != NULL && max_id->integer >= 0;
	const IonTable *table;

	if (name == NULL || name->length == 0 || is_word(name, "$ion"))
		return true;
	if (is_sized && max_id->integer > PG_INT32_MAX)
		return binary_fail(&reader->in, at, "An import has too many symbols.");
	table =
		reader->schema != NULL ? ion_find_table(reader->schema, name, version) : NULL;
	if (table != NULL && (is_sized || table->version == version))
		return add_span(reader, table->symbols, table->count,
						is_sized ? max_id->integer : table->count);

	fail(reader->in.failure, ERRCODE_INVALID_BINARY_REPRESENTATION,
		 "Ion data imports a symbol table that is not known");
	failure_detail(reader->in.failure, "It is version " INT64_FORMAT " of table %s.",
				   version, path_step(name->bytes, name->length) + 1);
	failure_hint(
		reader->in.failure,
		"Decode it with a schema of format ION that is that table, or has it as "
		"a reference.");
	return binary_failed_at(&reader->in, at);
}

bool
ion_use_table(IonReader *reader, const uint8 *at, const Value *table)
{
	const Value *imports = member(table, "imports", VALUE_ARRAY);
	const Value *continued = member(table, "imports", VALUE_STRING);
	const Value *symbols = member(table, "symbols", VALUE_ARRAY);

	if (continued == NULL || !is_word(continued, system_symbols[SYMBOL_TABLE_ID].bytes))
		ion_reset_symbols(reader);
	for (uint32 i = 0; imports != NULL && i < imports->length; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!import_table(reader, at, &imports->items[i]))
			return false;
	}
	return symbols == NULL ||
		   add_span(reader, symbols->items, symbols->length, symbols->length);
}
