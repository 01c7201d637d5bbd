/*
 * schema.c
 *		Looking things up in a Thrift schema.
 */
#include "postgres.h"

#include "formats/thrift/schema.h"
#include "support/lookup.h"

#define MAX_TYPE_TEXT 500

/* Symbols may share a number, and then this is the first of them. */
const ThriftMember *
thrift_search_id(const ThriftType *type, int64 id)
{
	int low = 0;
	int high = type->count;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (type->by_id[middle]->id < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low < type->count && type->by_id[low]->id == id ? type->by_id[low] : NULL;
}

const ThriftMember *
thrift_find_name(const ThriftType *type, const char *name, Size length)
{
	int slot = record_shape_find(type->shape, name, length);

	return slot >= 0 ? type->by_slot[slot] : NULL;
}

const ThriftType *
thrift_find_struct(const ThriftSchema *schema, const char *name)
{
	if (name == NULL)
		return schema->structs != NIL ? linitial(schema->structs) : NULL;
	return lookup_find(schema->structs_by_name, NULL, name, (int) strlen(name));
}

const ThriftType *
thrift_require_struct(const ThriftSchema *schema, const char *name, Failure *failure)
{
	const ThriftType *found = thrift_find_struct(schema, name);

	if (found == NULL && name == NULL)
		fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
			 "Thrift schema declares no struct");
	else if (found == NULL)
		fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
			 "Thrift schema has no struct \"%s\"", name);
	return found;
}

const char *
thrift_kind_name(ThriftKind kind)
{
	static const char *const names[] = {
		[THRIFT_NONE] = "nothing",  [THRIFT_BOOL] = "bool",     [THRIFT_I8] = "i8",
		[THRIFT_I16] = "i16",       [THRIFT_I32] = "i32",       [THRIFT_I64] = "i64",
		[THRIFT_DOUBLE] = "double", [THRIFT_BINARY] = "binary", [THRIFT_UUID] = "uuid",
		[THRIFT_STRUCT] = "struct", [THRIFT_LIST] = "list",     [THRIFT_SET] = "set",
		[THRIFT_MAP] = "map",       [THRIFT_STRING] = "string", [THRIFT_ENUM] = "enum"};

	return names[kind];
}

static void
append_type(StringInfo text, const ThriftType *type)
{
	if (text->len > MAX_TYPE_TEXT)
	{
		appendStringInfoString(text, "...");
		return;
	}
	appendStringInfoString(text, type->name != NULL ? type->name
													: thrift_kind_name(type->kind));
	if (type->element == NULL)
		return;
	appendStringInfoChar(text, '<');
	if (type->key != NULL)
	{
		append_type(text, type->key);
		appendStringInfoString(text, ", ");
	}
	append_type(text, type->element);
	appendStringInfoChar(text, '>');
}

char *
thrift_type_text(const ThriftType *type)
{
	StringInfoData text;

	initStringInfo(&text);
	append_type(&text, type);
	return repalloc(text.data, text.len + 1);
}
