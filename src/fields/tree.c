/*
 * tree.c
 *		A schema's fields at every depth.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/json.h"

#include "fields/tree.h"
#include "support/bounds.h"

typedef struct ListedRecord
{
	const void *record;
	List *fields;
	bool is_open; /* the walk is inside it */
	bool is_used; /* by a field of another of the schema's types */
	bool is_reached;
} ListedRecord;

typedef struct Visit
{
	FieldTree *tree;
	FieldPath path;
	FieldVisitor visit; /* NULL while counting */
	void *argument;
	Failure *failure;
} Visit;

static ListedRecord *
listed(FieldTree *tree, const void *record)
{
	bool found;
	ListedRecord *entry =
		hash_search(tree->records, (const void *) &record, HASH_ENTER, &found);

	CHECK_FOR_INTERRUPTS();
	check_stack_depth();
	if (!found)
		*entry = (ListedRecord){
			record, tree->format->listing->list(tree->schema, record, &tree->walk)};
	return entry;
}

List *
field_tree_list(FieldTree *tree, const void *record)
{
	return listed(tree, record)->fields;
}

static void
mark_used(FieldTree *tree, const void *record)
{
	foreach_ptr(SchemaField, field, field_tree_list(tree, record))
	{
		foreach_ptr(HeldRecord, held, field->records)
			listed(tree, held->record)->is_used |= held->record != record;
	}
}

static void
mark_reached(FieldTree *tree, const void *record)
{
	ListedRecord *entry = listed(tree, record);

	if (entry->is_reached)
		return;
	entry->is_reached = true;
	foreach_ptr(SchemaField, field, entry->fields)
	{
		foreach_ptr(HeldRecord, held, field->records)
			mark_reached(tree, held->record);
	}
}

/* The default type, those that no other uses, and one of each cycle that is left. */
static List *
outermost_types(FieldTree *tree)
{
	List *outermost = NIL;

	foreach_ptr(HeldRecord, type, tree->types)
		mark_used(tree, type->record);
	for (int pass = 0; pass < 2; pass++)
	{
		foreach_ptr(HeldRecord, type, tree->types)
		{
			const ListedRecord *entry = listed(tree, type->record);

			if (entry->is_reached || (entry->is_used && pass == 0 && outermost != NIL))
				continue;
			outermost = lappend(outermost, type);
			mark_reached(tree, type->record);
		}
	}
	return outermost;
}

FieldTree *
field_tree(const Format *format, const void *schema)
{
	FieldTree *tree = palloc(sizeof(FieldTree));
	HASHCTL options = {.keysize = sizeof(void *),
					   .entrysize = sizeof(ListedRecord),
					   .hcxt = CurrentMemoryContext};

	*tree = (FieldTree){.format = format,
						.schema = schema,
						.records = hash_create("listed records", 16, &options,
											   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT)};
	tree->whole = format->listing->whole(schema, &tree->walk);
	tree->types = tree->whole.records;
	if (format->has_named_types)
		tree->whole.records = outermost_types(tree);
	return tree;
}

static void
cut(FieldPath *path, int length)
{
	if (path->text.data == NULL)
	{
		initStringInfo(&path->text);
		appendStringInfoChar(&path->text, '$');
	}
	path->text.len = length;
	path->text.data[length] = '\0';
}

static Size
text_size(const char *text)
{
	return text != NULL ? strlen(text) : 0;
}

bool
field_path_to_field(FieldPath *path, int length, const SchemaField *field,
					Failure *failure)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

	CHECK_FOR_INTERRUPTS();
	cut(path, length);
	if (field->name != NULL)
	{
		appendStringInfoChar(&path->text, '.');
		if (field->name[0] != '\0' && field->name[strspn(field->name, plain)] == '\0')
			appendStringInfoString(&path->text, field->name);
		else
			escape_json(&path->text, field->name);
	}

	path->count += Max(list_length(field->records), 1);
	path->bytes += path->text.len + strlen(field->type) + text_size(field->rules) +
				   text_size(field->doc) + text_size(field->default_value);
	if (path->count <= MAX_FIELD_PATHS && path->bytes <= MAX_RESULT_BYTES)
		return true;
	fail(failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED, "schema has too many fields to list");
	return failure_detail(failure, "The limit is %d paths, with 256 MB of text.",
						  MAX_FIELD_PATHS);
}

/* Where a field holds several records, the path names the one that is meant. */
void
field_path_to_record(FieldPath *path, int length, const SchemaField *field,
					 const HeldRecord *held)
{
	cut(path, length);
	appendStringInfoString(&path->text, held->steps);
	if (held->name != NULL && list_length(field->records) > 1)
		appendStringInfo(&path->text, "(%s)", held->name);
}

static bool
visit_field(Visit *visit, const SchemaField *field, int length)
{
	if (!field_path_to_field(&visit->path, length, field, visit->failure))
		return false;
	if (visit->visit != NULL && field->name != NULL)
		visit->visit(visit->path.text.data, field, visit->argument);

	length = visit->path.text.len;
	foreach_ptr(HeldRecord, held, field->records)
	{
		ListedRecord *entry = listed(visit->tree, held->record);
		int inner_length;

		if (entry->is_open || entry->fields == NIL)
			continue;
		field_path_to_record(&visit->path, length, field, held);
		inner_length = visit->path.text.len;
		entry->is_open = true;
		foreach_ptr(SchemaField, inner, entry->fields)
		{
			if (!visit_field(visit, inner, inner_length))
				return false;
		}
		entry->is_open = false;
	}
	return true;
}

bool
field_tree_visit(FieldTree *tree, FieldVisitor visit, void *argument, Failure *failure)
{
	Visit counting = {.tree = tree, .failure = failure};
	Visit real = {tree, .visit = visit, .argument = argument, .failure = failure};

	return visit_field(&counting, &tree->whole, 1) &&
		   visit_field(&real, &tree->whole, 1);
}
