/*
 * schema.c
 *		Questions about a parsed Avro type.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/avro/schema.h"

/* A field, symbol or branch. They are sorted by length first, which settles most steps.
 */
typedef struct AvroName
{
	const char *text;
	Size length;
	int position;
} AvroName;

const char *
avro_kind_name(AvroKind kind)
{
	static const char *const names[] = {
		[AVRO_KIND_NULL] = "null",     [AVRO_KIND_BOOLEAN] = "boolean",
		[AVRO_KIND_INT] = "int",       [AVRO_KIND_LONG] = "long",
		[AVRO_KIND_FLOAT] = "float",   [AVRO_KIND_DOUBLE] = "double",
		[AVRO_KIND_BYTES] = "bytes",   [AVRO_KIND_STRING] = "string",
		[AVRO_KIND_RECORD] = "record", [AVRO_KIND_ENUM] = "enum",
		[AVRO_KIND_ARRAY] = "array",   [AVRO_KIND_MAP] = "map",
		[AVRO_KIND_UNION] = "union",   [AVRO_KIND_FIXED] = "fixed",
	};

	return names[kind];
}

const char *
avro_type_name(const AvroType *type)
{
	return type->full_name ? type->full_name : avro_kind_name(type->kind);
}

const char *
avro_string_property(const AvroType *type, const char *key)
{
	return json_text_string_member(type->json, key);
}

static int
compare_names(const void *left, const void *right)
{
	const AvroName *a = left;
	const AvroName *b = right;

	CHECK_FOR_INTERRUPTS();
	if (a->length != b->length)
		return a->length < b->length ? -1 : 1;
	return memcmp(a->text, b->text, a->length);
}

int
avro_index_members(AvroType *type)
{
	AvroName *names = palloc(type->count * sizeof(AvroName));

	for (int i = 0; i < type->count; i++)
	{
		const char *text = type->kind == AVRO_KIND_RECORD ? type->fields[i].name
						   : type->kind == AVRO_KIND_ENUM
							   ? type->symbols[i]
							   : avro_type_name(type->branches[i]);

		names[i] = (AvroName){.text = text, .length = strlen(text), .position = i};
	}
	qsort(names, type->count, sizeof(AvroName), compare_names);
	type->names = names;

	for (int i = 1; i < type->count; i++)
	{
		if (compare_names(&names[i - 1], &names[i]) == 0)
			return Max(names[i - 1].position, names[i].position);
	}
	return -1;
}

int
avro_find_member(const AvroType *type, const char *name, Size length)
{
	const AvroName wanted = {.text = name, .length = length};
	const AvroName *found =
		bsearch(&wanted, type->names, type->count, sizeof(AvroName), compare_names);

	if (found == NULL)
		return -1;

	/* A union can have both a map and a record named "map". The first one counts. */
	if (type->kind == AVRO_KIND_UNION)
	{
		if (found > type->names && compare_names(found - 1, found) == 0)
			found--;
		if (found + 1 < type->names + type->count &&
			compare_names(found, found + 1) == 0)
			return Min(found[0].position, found[1].position);
	}
	return found->position;
}

int
avro_null_branch(const AvroType *type)
{
	for (int i = 0; type->kind == AVRO_KIND_UNION && i < type->count; i++)
	{
		if (type->branches[i]->kind == AVRO_KIND_NULL)
			return i;
	}
	return -1;
}

const AvroType *
avro_without_null(const AvroType *type)
{
	int null_branch = type->count == 2 ? avro_null_branch(type) : -1;

	return null_branch < 0 ? type : type->branches[1 - null_branch];
}
