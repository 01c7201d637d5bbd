/*
 * branches.c
 *		Finding the branches of a reader's union that could take a writer's type.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "formats/avro/branches.h"

typedef enum Heading
{
	UNNAMED,
	BY_FULL_NAME, /* or by alias */
	BY_SHORT_NAME
} Heading;

typedef struct BranchKey
{
	const AvroType *owner;
	Heading heading;
	const char *name;
} BranchKey;

typedef struct BranchEntry
{
	BranchKey key;
	List *branches;
} BranchEntry;

static uint32
hash_key(const void *pointer, Size key_size)
{
	const BranchKey *key = pointer;

	return hash_combine(
		murmurhash32(key->owner->number),
		hash_bytes((const unsigned char *) key->name, (int) strlen(key->name)));
}

static int
match_keys(const void *left, const void *right, Size key_size)
{
	const BranchKey *a = left;
	const BranchKey *b = right;

	return a->owner != b->owner || a->heading != b->heading ||
		   strcmp(a->name, b->name) != 0;
}

static BranchEntry *
find_entry(BranchIndex *index, BranchKey key)
{
	return hash_search(index->by_name, &key, HASH_FIND, NULL);
}

static BranchEntry *
make_entry(BranchIndex *index, BranchKey key)
{
	bool found;
	BranchEntry *entry = hash_search(index->by_name, &key, HASH_ENTER, &found);

	CHECK_FOR_INTERRUPTS();
	if (!found)
		entry->branches = NIL;
	return entry;
}

static void
add_branch(BranchIndex *index, BranchKey key, AvroType *branch)
{
	BranchEntry *entry = make_entry(index, key);

	entry->branches = lappend(entry->branches, branch);
}

static void
add_union(BranchIndex *index, const AvroType *type)
{
	/* This entry, even if it stays empty, shows that the union has been added. */
	make_entry(index, (BranchKey){type, UNNAMED, ""});

	for (int i = 0; i < type->count; i++)
	{
		AvroType *branch = type->branches[i];
		ListCell *cell;

		if (branch->full_name == NULL)
		{
			add_branch(index, (BranchKey){type, UNNAMED, ""}, branch);
			continue;
		}
		add_branch(index, (BranchKey){type, BY_FULL_NAME, branch->full_name}, branch);
		add_branch(index, (BranchKey){type, BY_SHORT_NAME, branch->name}, branch);
		walk_step(index->walk, (int64) list_length(branch->aliases) * STEPS_PER_ENTRY);
		foreach(cell, branch->aliases)
			add_branch(index, (BranchKey){type, BY_FULL_NAME, lfirst(cell)}, branch);
	}
}

static const List *
branches_under(BranchIndex *index, BranchKey key)
{
	const BranchEntry *entry = find_entry(index, key);

	return entry ? entry->branches : NIL;
}

void
branch_search_begin(BranchSearch *search, BranchIndex *index, const AvroType *reader,
					const AvroType *writer)
{
	const BranchKey unnamed = {reader, UNNAMED, ""};

	if (index->by_name == NULL)
	{
		HASHCTL options = {.keysize = sizeof(BranchKey),
						   .entrysize = sizeof(BranchEntry),
						   .hash = hash_key,
						   .match = match_keys,
						   .hcxt = CurrentMemoryContext};

		index->by_name =
			hash_create("Avro union branches", 32, &options,
						HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
	}
	if (find_entry(index, unnamed) == NULL)
		add_union(index, reader);

	*search = (BranchSearch){0};
	if (writer->full_name == NULL)
	{
		search->candidates[0] = branches_under(index, unnamed);
		return;
	}
	search->candidates[0] =
		branches_under(index, (BranchKey){reader, BY_FULL_NAME, writer->full_name});
	search->candidates[1] =
		branches_under(index, (BranchKey){reader, BY_SHORT_NAME, writer->name});
}

const AvroType *
branch_search_next(BranchSearch *search)
{
	int position = search->next++;

	for (Size i = 0; i < lengthof(search->candidates); i++)
	{
		if (position < list_length(search->candidates[i]))
			return list_nth(search->candidates[i], position);
		position -= list_length(search->candidates[i]);
	}
	return NULL;
}
