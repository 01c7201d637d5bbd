/*
 * diff.c
 *		What changed between two schemas, field by field.
 *
 * No rule of compatibility is repeated here. A change is safe in a direction if the
 * format's compare() has no problem at that field. A problem that no change accounts
 * for becomes a change of its own, so that the verdicts always add up to compare()'s.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "fields/diff.h"
#include "support/lookup.h"

#define BYTES_PER_STEP 64

enum
{
	OLD,
	NEW
};

/* A field or a held record in each schema. One may be NULL. */
typedef struct Pair
{
	const void *side[2];
	struct RecordPair *inside; /* for two held records */
	List *records;             /* for two fields: a Pair for each record in both */
} Pair;

typedef struct RecordPair
{
	const void *record[2];
	List *fields; /* of Pair */
	bool is_open; /* the walk is inside it */

	/* For each side as the reader. Its address owns the paths that have a problem. */
	bool is_compared[2];
} RecordPair;

typedef struct Diff
{
	FieldTree *tree[2];
	const Format *format;
	List *problems[2]; /* of the whole schemas, by reader */
	RecordPair whole;  /* the same, as sets */
	HTAB *problem_paths;
	HTAB *records;
	Walk walk;
	FieldPath path;
	List *changes;
} Diff;

static void diff_field(Diff *diff, RecordPair *parent, Pair *pair, int length);

static void
name_set(HTAB *table, const void *owner, const char *name, void *value)
{
	CHECK_FOR_INTERRUPTS();
	*lookup_slot(table, owner, name, (int) strlen(name)) = value;
}

static void *
name_get(HTAB *table, const void *owner, const char *name)
{
	return lookup_find(table, owner, name, (int) strlen(name));
}

/* What an item is known by, and then what it was known by. */
typedef List *(*NamesOf)(const void *item);

static List *
field_names(const void *item)
{
	const SchemaField *field = item;

	if (field->is_numbered)
		return list_make1(psprintf("%d", field->number));
	return lcons(unconstify(char *, field->name), list_copy(field->aliases));
}

static List *
record_names(const void *item)
{
	const HeldRecord *held = item;
	List *names =
		list_make1(psprintf("%s %s", held->steps, held->name ? held->name : ""));

	foreach_ptr(char, alias, held->aliases)
		names = lappend(names, psprintf("%s %s", held->steps, alias));
	return names;
}

static Pair *
new_pair(const void *old, const void *new)
{
	Pair *pair = palloc(sizeof(Pair));

	*pair = (Pair){{old, new}};
	return pair;
}

/* Many fields can hold a record with one long name, so its text counts as steps. */
static List *
counted(Diff *diff, List *names)
{
	foreach_ptr(char, name, names)
		walk_step(&diff->walk, (int64) (strlen(name) / sizeof(void *)));
	return names;
}

/* A Pair for each new item, and then for each old one that is left. */
static List *
pair_up(Diff *diff, const List *old, const List *new, NamesOf names_of)
{
	HTAB *table = lookup_create();
	List *olds = NIL;
	List *pairs = NIL;

	walk_step(&diff->walk,
			  (int64) (list_length(old) + list_length(new)) * STEPS_PER_ENTRY);
	foreach_ptr(void, item, old)
		olds = lappend(olds, new_pair(item, NULL));
	foreach_ptr(void, item, new)
		pairs = lappend(pairs, new_pair(NULL, item));

	/* Own names first. Then aliases, of either side, since a diff may run backwards. */
	for (int pass = 0; pass < 2; pass++)
	{
		foreach_ptr(Pair, pair, olds)
		{
			List *names =
				pair->side[NEW] ? NIL : counted(diff, names_of(pair->side[OLD]));

			foreach_ptr(char, name, pass == 0 ? list_truncate(names, 1) : names)
				name_set(table, NULL, name, pair);
		}
		foreach_ptr(Pair, pair, pairs)
		{
			List *names =
				pair->side[OLD] ? NIL : counted(diff, names_of(pair->side[NEW]));

			foreach_ptr(char, name, pass == 0 ? list_truncate(names, 1) : names)
			{
				Pair *found = name_get(table, NULL, name);

				if (found == NULL || found->side[NEW] || pair->side[OLD])
					continue;
				pair->side[OLD] = found->side[OLD];
				found->side[NEW] = pair->side[NEW];
			}
		}
	}
	foreach_ptr(Pair, pair, olds)
	{
		if (pair->side[NEW] == NULL)
			pairs = lappend(pairs, pair);
	}
	hash_destroy(table);
	return pairs;
}

static RecordPair *
record_pair(Diff *diff, const HeldRecord *old, const HeldRecord *new)
{
	RecordPair key = {{old->record, new->record}};
	bool found;
	RecordPair *entry = hash_search(diff->records, &key, HASH_ENTER, &found);

	if (!found)
	{
		key.fields =
			pair_up(diff, field_tree_list(diff->tree[OLD], old->record),
					field_tree_list(diff->tree[NEW], new->record), field_names);
		*entry = key;
	}
	return entry;
}

static List *
compare(const Diff *diff, const void *reader, const void *writer)
{
	return diff->format->compare ? diff->format->compare(reader, writer, false) : NIL;
}

/* "$.lines" of "$.lines[*].price". */
static char *
first_step(const char *path)
{
	const char *end = path[1] == '.' ? path + 2 : path + 1;

	if (*end != '"')
		return pnstrdup(path, end + strcspn(end, ".[") - path);
	for (end++; *end != '\0' && *end != '"'; end++)
		end += end[0] == '\\' && end[1] != '\0';
	return pnstrdup(path, end + (*end != '\0') - path);
}

/* Each comparison covers all that lies below, so what it takes counts towards the
 * limit. */
static void
find_problems_in(Diff *diff, RecordPair *records, int reader)
{
	const FieldListing *listing = diff->format->listing;
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "diff of a record", ALLOCSET_SMALL_SIZES);
	MemoryContext lasting = MemoryContextSwitchTo(scratch);
	const bool *owner = &records->is_compared[reader];
	List *problems = compare(
		diff, listing->rooted_at(diff->tree[reader]->schema, records->record[reader]),
		listing->rooted_at(diff->tree[!reader]->schema, records->record[!reader]));

	foreach_ptr(Incompatibility, problem, problems)
	{
		const char *step = first_step(problem->path);

		if (name_get(diff->problem_paths, owner, step) == NULL)
			name_set(diff->problem_paths, owner, MemoryContextStrdup(lasting, step),
					 records);
	}
	MemoryContextSwitchTo(lasting);
	walk_step(&diff->walk,
			  (int64) (MemoryContextMemAllocated(scratch, true) / BYTES_PER_STEP));
	MemoryContextDelete(scratch);
}

static bool
has_problem(Diff *diff, RecordPair *records, int reader, const char *path)
{
	bool *owner;

	if (diff->format->listing->rooted_at == NULL)
		records = &diff->whole;
	owner = &records->is_compared[reader];
	if (!*owner && records != &diff->whole)
		find_problems_in(diff, records, reader);
	else if (!*owner)
	{
		foreach_ptr(Incompatibility, problem, diff->problems[reader])
			name_set(diff->problem_paths, owner, problem->path, problem);
	}
	*owner = true;
	return name_get(diff->problem_paths, owner, path) != NULL;
}

static bool
has_problem_at_key(Diff *diff, RecordPair *records, int reader, const char *key)
{
	char *step = path_step(key, strlen(key));
	char *path = psprintf("$%s", step);
	bool found = has_problem(diff, records, reader, path);

	pfree(path);
	pfree(step);
	return found;
}

/* parent is NULL for the schemas as a whole. */
static bool
reads(Diff *diff, RecordPair *parent, const Pair *pair, int reader)
{
	bool by_value_path = diff->format->listing->rooted_at != NULL;

	if (diff->problems[reader] == NIL)
		return true;
	if (parent == NULL)
		return diff->format->has_named_types &&
			   !has_problem(diff, &diff->whole, reader, "$");

	for (int side = OLD; side <= NEW; side++)
	{
		const SchemaField *field = pair->side[side];

		if (field == NULL)
			continue;
		if (by_value_path && (side == reader || pair->side[reader] == NULL) &&
			has_problem_at_key(diff, parent, reader, field->name))
			return false;
		foreach_ptr(char, path, field->problem_paths)
		{
			if (has_problem(diff, parent, reader, path))
				return false;
		}
	}
	return true;
}

static FieldChange *
add_change(Diff *diff, const char *path, const char *what, const char *old,
		   const char *new)
{
	FieldChange *change = palloc(sizeof(FieldChange));

	*change = (FieldChange){pstrdup(path), what, old, new, true, true};
	diff->path.bytes +=
		strlen(path) + (old ? strlen(old) : 0) + (new ? strlen(new) : 0);
	diff->changes = lappend(diff->changes, change);
	return change;
}

static void
add_judged_change(Diff *diff, RecordPair *parent, const Pair *pair, const char *what,
				  const char *old, const char *new)
{
	FieldChange *change = add_change(diff, diff->path.text.data, what, old, new);

	change->backward = reads(diff, parent, pair, NEW);
	change->forward = reads(diff, parent, pair, OLD);
}

static bool
differ(const char *old, const char *new)
{
	return old && new ? strcmp(old, new) != 0 : old != new;
}

static const char *
full_type(const SchemaField *field)
{
	if (field == NULL)
		return NULL;
	return psprintf("%s%s%s%s", field->type, field->nullable ? " or null" : "",
					field->rules ? ", " : "", field->rules ? field->rules : "");
}

/* Two records pair by name, or by being all that their fields hold. */
static List *
pair_records(Diff *diff, const SchemaField *old, const SchemaField *new)
{
	if (old->records == NIL || new->records == NIL)
		return NIL;
	if (list_length(old->records) == 1 && list_length(new->records) == 1 &&
		diff->format->listing->rooted_at != NULL &&
		!differ(((HeldRecord *) linitial(old->records))->steps,
				((HeldRecord *) linitial(new->records))->steps))
		return list_make1(new_pair(linitial(old->records), linitial(new->records)));
	return pair_up(diff, old->records, new->records, record_names);
}

static void
diff_record(Diff *diff, const SchemaField *holder, Pair *pair, int length)
{
	if (pair->side[OLD] == NULL || pair->side[NEW] == NULL)
		return;
	if (pair->inside == NULL)
		pair->inside = record_pair(diff, pair->side[OLD], pair->side[NEW]);
	if (pair->inside->is_open || pair->inside->fields == NIL)
		return;

	field_path_to_record(&diff->path, length, holder, pair->side[NEW]);
	length = diff->path.text.len;
	pair->inside->is_open = true;
	foreach_ptr(Pair, fields, pair->inside->fields)
		diff_field(diff, pair->inside, fields, length);
	pair->inside->is_open = false;
}

/* Types that a schema declares can come and go, whether or not a field holds them. */
static void
diff_declared_types(Diff *diff)
{
	const SchemaField *whole = &diff->tree[NEW]->whole;
	HTAB *outermost = lookup_create();

	foreach_ptr(HeldRecord, type, whole->records)
		name_set(outermost, NULL, type->name, type);
	foreach_ptr(
		Pair, pair,
		pair_up(diff, diff->tree[OLD]->types, diff->tree[NEW]->types, record_names))
	{
		const HeldRecord *old = pair->side[OLD];
		const HeldRecord *new = pair->side[NEW];
		const char *name = new ? new->name : old->name;
		const char *path = psprintf("$.%s", name);
		FieldChange *change;

		if (old != NULL && new != NULL)
		{
			if (name_get(outermost, NULL, name))
				diff_record(diff, whole, pair, 1);
			continue;
		}
		change = add_change(diff, psprintf("$(%s)", name), new ? "added" : "removed",
							old ? name : NULL, new ? name : NULL);
		change->backward = !has_problem(diff, &diff->whole, NEW, path);
		change->forward = !has_problem(diff, &diff->whole, OLD, path);
	}
}

static void
diff_field(Diff *diff, RecordPair *parent, Pair *pair, int length)
{
	const SchemaField *old = pair->side[OLD];
	const SchemaField *new = pair->side[NEW];
	Failure failure;

	check_stack_depth();
	if (!field_path_to_field(&diff->path, length, new ? new : old, &failure))
		failure_raise(&failure);
	if (old == NULL || new == NULL)
	{
		add_judged_change(diff, parent, pair, new ? "added" : "removed", full_type(old),
						  full_type(new));
		return;
	}

	if (differ(old->name, new->name))
		add_judged_change(diff, parent, pair, "renamed", old->name, new->name);
	if (differ(old->type, new->type) || differ(old->rules, new->rules) ||
		old->nullable != new->nullable)
		add_judged_change(diff, parent, pair, "retyped", full_type(old),
						  full_type(new));
	if (differ(old->default_value, new->default_value))
		add_change(diff, diff->path.text.data, "default", old->default_value,
				   new->default_value);
	if (differ(old->doc, new->doc))
		add_change(diff, diff->path.text.data, "doc", old->doc, new->doc);

	if (parent == NULL && diff->format->has_named_types)
	{
		diff_declared_types(diff);
		return;
	}
	if (pair->records == NIL)
		pair->records = pair_records(diff, old, new);
	length = diff->path.text.len;
	foreach_ptr(Pair, records, pair->records)
		diff_record(diff, new, records, length);
}

/* Such as a new "not" in a JSON Schema. The change carries compare()'s explanation. */
static void
add_unexplained(Diff *diff, int reader)
{
	const Incompatibility *problem;
	FieldChange *change;

	foreach_ptr(FieldChange, known, diff->changes)
	{
		if (!(reader == NEW ? known->backward : known->forward))
			return;
	}
	if (diff->problems[reader] == NIL)
		return;
	problem = linitial(diff->problems[reader]);
	change = add_change(diff, problem->path, "retyped", NULL, problem->message);
	change->backward = reader != NEW;
	change->forward = reader != OLD;
}

List *
fields_diff(FieldTree *old, FieldTree *new)
{
	HASHCTL options = {.keysize = 2 * sizeof(void *),
					   .entrysize = sizeof(RecordPair),
					   .hcxt = CurrentMemoryContext};
	Diff diff = {.tree = {old, new}, .format = new->format};

	if (old->format != new->format)
	{
		FieldChange *change =
			add_change(&diff, "$", "retyped", old->format->name, new->format->name);

		change->backward = change->forward = false;
		return diff.changes;
	}

	diff.problem_paths = lookup_create();
	diff.records = hash_create("record pairs", 16, &options,
							   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	diff.problems[NEW] = compare(&diff, new->schema, old->schema);
	diff.problems[OLD] = compare(&diff, old->schema, new->schema);
	diff_field(&diff, NULL, new_pair(&old->whole, &new->whole), 1);
	add_unexplained(&diff, NEW);
	add_unexplained(&diff, OLD);
	return diff.changes;
}
