/*
 * names.c
 *		Names in Avro schemas, and in messages about them.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "formats/avro/names.h"

#define MAX_QUOTED_BYTES 100
#define MAX_BRANCHES_SHOWN 5

bool
avro_name_is_valid(const char *name, bool dotted)
{
	for (const char *part = name;; part++)
	{
		Size length = strspn(part, AVRO_NAME_CHARACTERS);

		if (length == 0 || (*part >= '0' && *part <= '9'))
			return false;
		part += length;
		if (!dotted || *part != '.')
			return *part == '\0';
	}
}

const char *
avro_namespace(const AvroType *type)
{
	if (type->name == type->full_name)
		return "";
	return pnstrdup(type->full_name, type->name - type->full_name - 1);
}

static uint32
hash_name(const void *key, Size key_size)
{
	const char *name = *(const char *const *) key;

	return hash_bytes((const unsigned char *) name, (int) strlen(name));
}

static int
match_names(const void *left, const void *right, Size key_size)
{
	return strcmp(*(const char *const *) left, *(const char *const *) right);
}

HTAB *
avro_name_table(Size entry_size)
{
	HASHCTL options = {.keysize = sizeof(char *),
					   .entrysize = entry_size,
					   .hash = hash_name,
					   .match = match_names,
					   .hcxt = CurrentMemoryContext};

	return hash_create("Avro names", 16, &options,
					   HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
}

static int
compare_cells(const ListCell *left, const ListCell *right)
{
	CHECK_FOR_INTERRUPTS();
	return strcmp(lfirst(left), lfirst(right));
}

List *
avro_distinct_names(List *names, bool sorted)
{
	List *distinct = NIL;
	HTAB *seen;
	ListCell *cell;

	if (list_length(names) < 2)
		return names;

	seen = avro_name_table(sizeof(char *));
	foreach(cell, names)
	{
		char *name = lfirst(cell);
		bool found;

		CHECK_FOR_INTERRUPTS();
		hash_search(seen, (const void *) &name, HASH_ENTER, &found);
		if (!found)
			distinct = lappend(distinct, name);
	}
	hash_destroy(seen);
	if (sorted)
		list_sort(distinct, compare_cells);
	return distinct;
}

List *
avro_field_names(const AvroType *record, bool as_columns)
{
	List *names = NIL;
	bool renamed = false;

	for (int i = 0; i < record->count; i++)
	{
		const AvroField *field = &record->fields[i];
		const char *column =
			as_columns ? json_text_string_member(field->json, "pg.column") : NULL;

		renamed |= column != NULL;
		names = lappend(names, unconstify(char *, column ? column : field->name));
	}
	if (renamed && list_length(avro_distinct_names(names, false)) < record->count)
		return avro_field_names(record, false);
	return names;
}

char *
avro_quote(const char *name)
{
	int length = (int) strnlen(name, MAX_QUOTED_BYTES + 1);
	int shown = pg_encoding_mbcliplen(PG_UTF8, name, length, MAX_QUOTED_BYTES);
	char *quoted = palloc(shown + sizeof("\"...\""));

	sprintf(quoted, "\"%.*s%s\"", shown, name, shown < length ? "..." : "");
	return quoted;
}

const char *
avro_describe(const AvroType *type)
{
	const char *list = "";

	if (type->full_name != NULL)
		return psprintf("%s %s", avro_kind_name(type->kind),
						avro_quote(type->full_name));
	if (type->kind != AVRO_KIND_UNION)
		return avro_kind_name(type->kind);

	for (int i = 0; i < Min(type->count, MAX_BRANCHES_SHOWN); i++)
		list = psprintf("%s%s%s", list, i > 0 ? ", " : "",
						avro_describe(type->branches[i]));
	return psprintf("[%s%s]", list, type->count > MAX_BRANCHES_SHOWN ? ", ..." : "");
}
