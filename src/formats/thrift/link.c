/*
 * link.c
 *		From files of Thrift IDL to a schema: resolving names, and indexing members.
 */
#include "postgres.h"

#include "formats/binary/source.h"
#include "formats/thrift/file.h"

/* Constants that refer to each other can stand for far more than their text. */
#define MAX_DEFAULTS_BYTES (4 * MAX_SCHEMA_BYTES)

Definition *
thrift_find_definition(const ThriftFile *file, const char *name, Size length)
{
	Size start = length;

	while (start > 0 && name[start - 1] != '.')
		start--;
	if (start > 0)
		file = lookup_find(file->names, file->lexer.source, name, (int) start - 1);
	return file != NULL
			   ? lookup_find(file->names, file, name + start, (int) (length - start))
			   : NULL;
}

static bool resolve(const ThriftFile *file, ThriftType **place, int depth);

/* Those of included files have been resolved already. */
static bool
resolve_definition(const ThriftFile *file, Definition *definition, int depth)
{
	if (!definition->is_resolved)
		definition->is_resolved = resolve(file, &definition->type, depth);
	return definition->is_resolved;
}

/* Typedefs that form a cycle fail by their depth. */
static bool
resolve(const ThriftFile *file, ThriftType **place, int depth)
{
	ThriftType *type = *place;
	Definition *found;

	CHECK_FOR_INTERRUPTS();
	if (!thrift_within_depth(file, depth))
		return false;
	if (type->name == NULL)
		return (type->key == NULL || resolve(file, &type->key, depth + 1)) &&
			   (type->element == NULL || resolve(file, &type->element, depth + 1));

	found = thrift_find_definition(file, type->name, strlen(type->name));
	if (found == NULL || found->constant != NULL)
		return type->kind == THRIFT_UUID ||
			   lexer_fail(&file->lexer, type->at,
						  psprintf("Type \"%s\" is not defined", type->name));
	if (!resolve_definition(file, found, depth + 1))
		return false;
	*place = found->type;
	return true;
}

static int
compare_ids(const void *left, const void *right)
{
	const ThriftMember *a = *(ThriftMember *const *) left;
	const ThriftMember *b = *(ThriftMember *const *) right;

	if (a->id != b->id)
		return a->id < b->id ? -1 : 1;
	return (a->at > b->at) - (a->at < b->at);
}

static void
index_members(ThriftType *type)
{
	int count = type->count = list_length(type->members);
	const char **names = palloc(count * sizeof(char *));
	int *slots = palloc(count * sizeof(int));

	type->by_id = palloc(count * sizeof(ThriftMember *));
	type->by_slot = palloc(count * sizeof(ThriftMember *));
	for (int i = 0; i < count; i++)
	{
		type->by_id[i] = list_nth(type->members, i);
		names[i] = type->by_id[i]->name.bytes;
	}
	type->shape = record_shape_make(names, count, slots);
	for (int i = 0; i < count; i++)
	{
		type->by_id[i]->slot = slots[i];
		type->by_slot[slots[i]] = type->by_id[i];
	}
	qsort(type->by_id, count, sizeof(ThriftMember *), compare_ids);
	pfree(names);
	pfree(slots);
}

static bool
link_fields(const ThriftFile *file, ThriftType *type)
{
	for (int i = 0; i < type->count; i++)
	{
		ThriftMember *field = type->by_id[i];

		if (i > 0 && field->id == type->by_id[i - 1]->id)
			return lexer_fail(&file->lexer, field->at,
							  psprintf("Field id %d is already taken", field->id));
		if (!resolve(file, &field->type, 1))
			return false;
		if (field->requiredness == REQUIREDNESS_REQUIRED)
			field->required_number = type->required_count++;
	}
	return true;
}

/* Returns the file's structs through structs, in the order written. */
static bool
link_file(ThriftFile *file, List **structs, int64 *room)
{
	*structs = NIL;
	foreach_ptr(Definition, definition, file->definitions)
	{
		/* So far, only structs and enums are. */
		if (!definition->is_resolved)
			continue;
		index_members(definition->type);
		if (definition->type->kind == THRIFT_STRUCT)
			*structs = lappend(*structs, definition->type);
	}
	foreach_ptr(Definition, definition, file->definitions)
	{
		if (!resolve_definition(file, definition, 1))
			return false;
	}
	foreach_ptr(ThriftType, type, *structs)
	{
		if (!link_fields(file, type))
			return false;
	}
	foreach_ptr(ThriftType, type, *structs)
	{
		if (!thrift_set_defaults(type, room))
			return false;
	}
	return true;
}

/* "shared" of "common/shared.thrift". */
static char *
prefix_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *name = slash != NULL ? slash + 1 : path;
	const char *dot = strrchr(name, '.');

	return pnstrdup(name, dot != NULL ? (Size) (dot - name) : strlen(name));
}

static ThriftFile *
open_file(HTAB *names, const char *path, const char *text, Failure *failure)
{
	ThriftFile *file = palloc(sizeof(ThriftFile));

	*file = (ThriftFile){.lexer = lexer_start("Thrift", path, text, failure),
						 .prefix = path != NULL ? prefix_of(path) : NULL,
						 .names = names};
	return file;
}

ThriftSchema *
thrift_parse(const SchemaSource *source, Failure *failure)
{
	ThriftSchema *schema = palloc0(sizeof(ThriftSchema));
	HTAB *names = lookup_create();
	int64 room = MAX_DEFAULTS_BYTES;
	ThriftFile *file;
	List *structs;

	if (!source_is_within_limit(source, failure))
		return NULL;
	foreach_ptr(SchemaReference, reference, source->references)
	{
		file = open_file(names, reference->name, reference->text, failure);
		if (!thrift_parse_file(file) || !link_file(file, &structs, &room))
			return NULL;
		*lookup_slot(names, NULL, reference->name, (int) strlen(reference->name)) =
			file;
	}
	file = open_file(names, NULL, source->text, failure);
	if (file->lexer.token.kind == TOKEN_END)
	{
		lexer_expected(&file->lexer, "a definition, such as a struct");
		return NULL;
	}
	if (!thrift_parse_file(file) || !link_file(file, &structs, &room))
		return NULL;
	hash_destroy(names);

	schema->text = file->lexer.source;
	schema->structs_by_name = lookup_create();
	for (int i = list_length(structs) - 1; i >= 0; i--)
	{
		ThriftType *type = list_nth(structs, i);

		schema->structs = lappend(schema->structs, type);
		*lookup_slot(schema->structs_by_name, NULL, type->name,
					 (int) strlen(type->name)) = type;
	}
	return schema;
}
