/*
 * schema.c
 *		Naming, finding and ordering the parts of a schema.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/protobuf/schema.h"

/* Room for any schema with all its names written out in full. */
#define MAX_PRINTED_BYTES (2 * PROTO_MAX_TOTAL_NAME_BYTES)

typedef struct SortEntry
{
	void *pointer;
	int position;
} SortEntry;

typedef struct SortOrder
{
	int (*compare)(const void *, const void *);
} SortOrder;

bool
fail_schema(Failure *failure)
{
	return fail(failure, ERRCODE_INVALID_TEXT_REPRESENTATION,
				"invalid Protobuf schema");
}

bool
fail_element(Failure *failure, const ProtoElement *element, const char *sentence)
{
	fail_schema(failure);
	if (element->file->element.name != NULL)
		failure_detail(failure, "In import \"%s\".", element->file->element.name);
	if (element->line > 0)
		failure_detail(failure, "Line %d, column %d:", element->line, element->column);
	else
	{
		for (; element != NULL && element->kind > ELEMENT_FILE;
			 element = element->scope)
		{
			if (element->name != NULL)
				failure_in_field(failure, element->name, strlen(element->name));
		}
		failure->has_path = true;
	}
	return failure_detail(failure, "%s", sentence);
}

bool
fail_unresolved(Failure *failure, const ProtoElement *element, const char *type_name)
{
	fail_element(failure, element, psprintf("Type \"%s\" is not defined.", type_name));
	return failure_hint(failure, "Define it, or import the file that does.");
}

bool
protobuf_check_resolved(const ProtoSchema *schema, Failure *failure)
{
	const ProtoField *field = schema->unresolved;

	return field == NULL || fail_unresolved(failure, &field->element, field->type_name);
}

bool
fail_schema_too_deep(Failure *failure)
{
	fail(failure, ERRCODE_STATEMENT_TOO_COMPLEX,
		 "Protobuf schema is nested too deeply");
	return failure_detail(failure, "The limit is %d levels.", PROTO_MAX_NESTING);
}

static char *
qualified_name(const ProtoElement *element, bool with_package)
{
	const ProtoElement *outside = element;
	Size size = 0;
	char *name;

	for (; outside->scope != NULL && (with_package || outside->kind != ELEMENT_PACKAGE);
		 outside = outside->scope)
		size += strlen(outside->name) + 1;

	name = palloc0(size + 1);
	for (; element != outside; element = element->scope)
	{
		Size length = strlen(element->name);

		size -= length + 1;
		memcpy(name + size, element->name, length);
		if (size > 0)
			name[size - 1] = '.';
	}
	return name;
}

char *
proto_full_name(const ProtoElement *element)
{
	return qualified_name(element, true);
}

char *
proto_local_name(const ProtoElement *element)
{
	return qualified_name(element, false);
}

int
proto_compare_fields(const void *a, const void *b)
{
	return COMPARE_NUMBERS(((const ProtoField *) a)->number,
						   ((const ProtoField *) b)->number);
}

int
proto_compare_values(const void *a, const void *b)
{
	return COMPARE_NUMBERS(((const ProtoEnumValue *) a)->number,
						   ((const ProtoEnumValue *) b)->number);
}

/* Numbers come before names. */
int
proto_compare_ranges(const void *a, const void *b)
{
	const ProtoRange *x = a;
	const ProtoRange *y = b;

	if (x->name != NULL && y->name != NULL)
		return strcmp(x->name, y->name);
	if (x->name != NULL || y->name != NULL)
		return x->name != NULL ? 1 : -1;
	return COMPARE_NUMBERS(x->first, y->first);
}

void *
proto_search(const List *sorted, const void *key,
			 int (*compare)(const void *, const void *))
{
	int low = 0;
	int high = list_length(sorted);

	while (low < high)
	{
		int middle = (low + high) / 2;
		int order = compare(key, list_nth(sorted, middle));

		if (order == 0)
			return list_nth(sorted, middle);
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return NULL;
}

const ProtoField *
proto_find_member(const ProtoMessage *message, int32 number)
{
	ProtoField key = {.number = number};

	return proto_search(message->members, &key, proto_compare_fields);
}

const ProtoEnumValue *
proto_find_enum_value(const ProtoEnum *enumeration, int32 number)
{
	ProtoEnumValue key = {.number = number};

	return proto_search(enumeration->by_number, &key, proto_compare_values);
}

static int
compare_entries(const void *a, const void *b, void *order)
{
	const SortEntry *x = a;
	const SortEntry *y = b;
	int result = ((SortOrder *) order)->compare(x->pointer, y->pointer);

	return result != 0 ? result : x->position - y->position;
}

List *
proto_sorted(const List *list, int (*compare)(const void *, const void *))
{
	int count = list_length(list);
	SortEntry *entries = palloc(count * sizeof(SortEntry));
	SortOrder order = {compare};
	List *sorted = NIL;

	for (int i = 0; i < count; i++)
		entries[i] = (SortEntry){list_nth(list, i), i};
	qsort_interruptible(entries, count, sizeof(SortEntry), compare_entries, &order);
	for (int i = 0; i < count; i++)
		sorted = lappend(sorted, entries[i].pointer);
	pfree(entries);
	return sorted;
}

void
proto_indent(StringInfo out, int depth)
{
	CHECK_FOR_INTERRUPTS();
	if (out->len > MAX_PRINTED_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("Protobuf schema is too large"),
				errdetail("As text it has more than %d MB.", MAX_PRINTED_BYTES >> 20));
	appendStringInfoSpaces(out, 2 * depth);
}

char *
proto_camel_case(const char *name)
{
	char *result = palloc0(strlen(name) + 1);
	char *to = result;

	for (const char *from = name; *from != '\0'; from++)
	{
		if (*from != '_')
			*to++ = (char) (from > name && from[-1] == '_' ? pg_ascii_toupper(*from)
														   : *from);
	}
	return result;
}

const char *
proto_type_keyword(ProtoType type)
{
	static const char *const keywords[] = {
		[PROTO_DOUBLE] = "double",     [PROTO_FLOAT] = "float",
		[PROTO_INT64] = "int64",       [PROTO_UINT64] = "uint64",
		[PROTO_INT32] = "int32",       [PROTO_FIXED64] = "fixed64",
		[PROTO_FIXED32] = "fixed32",   [PROTO_BOOL] = "bool",
		[PROTO_STRING] = "string",     [PROTO_GROUP] = "group",
		[PROTO_MESSAGE] = "message",   [PROTO_BYTES] = "bytes",
		[PROTO_UINT32] = "uint32",     [PROTO_ENUM] = "enum",
		[PROTO_SFIXED32] = "sfixed32", [PROTO_SFIXED64] = "sfixed64",
		[PROTO_SINT32] = "sint32",     [PROTO_SINT64] = "sint64",
	};

	return keywords[type];
}
