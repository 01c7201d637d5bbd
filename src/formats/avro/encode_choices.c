/*
 * encode_choices.c
 *		Finding the branches of a union that a jsonb value might fit.
 *
 * To try every branch of a wide union for every value would be quadratic. So an enum is
 * indexed by its symbols, a fixed by its size, and a record by its keys. A field whose
 * enum has one symbol is a tag, and is indexed by its key and that symbol together.
 * The index holds only hashes, since a collision costs no more than a trial.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "formats/avro/encode_choices.h"

#define FEW_CHOICES 8

/* Many unions can share a large type, so the schema's size does not bound this. */
#define MAX_INDEX_ENTRIES 4000000

typedef struct ChoiceIndex
{
	ChoiceList always; /* the first branch, and those that are not indexed */
	ChoiceList by_hash;
	bool has_sizes;
} ChoiceIndex;

static bool
takes(const AvroType *type, StringMark mark, JsonType json)
{
	if (mark == MARK_JSON)
		return true;
	if (type->logical == AVRO_LOGICAL_DECIMAL ||
		type->logical == AVRO_LOGICAL_BIG_DECIMAL)
		return json == JSON_TYPE_NUMBER;

	switch (type->kind)
	{
		case AVRO_KIND_NULL:
			return json == JSON_TYPE_NULL;
		case AVRO_KIND_BOOLEAN:
			return json == JSON_TYPE_BOOLEAN;
		case AVRO_KIND_INT:
		case AVRO_KIND_LONG:
			return json == JSON_TYPE_NUMBER ||
				   (json == JSON_TYPE_STRING && type->logical != AVRO_LOGICAL_NONE);
		case AVRO_KIND_FLOAT:
		case AVRO_KIND_DOUBLE:
			return json == JSON_TYPE_NUMBER || json == JSON_TYPE_STRING;
		case AVRO_KIND_ARRAY:
			return json == JSON_TYPE_ARRAY;
		case AVRO_KIND_RECORD:
		case AVRO_KIND_MAP:
			return json == JSON_TYPE_OBJECT;
		default:
			return json == JSON_TYPE_STRING ||
				   (json == JSON_TYPE_NUMBER && mark == MARK_NUMERIC);
	}
}

UnionChoices *
avro_list_choices(AvroEncoder *encoder, const AvroType *type)
{
	UnionChoices *choices =
		MemoryContextAllocZero(encoder->context, sizeof(UnionChoices));

	for (int i = 0; i < type->count; i++)
	{
		StringMark mark = avro_string_mark(type->branches[i]);

		for (JsonType json = 0; json < JSON_TYPE_COUNT; json++)
		{
			ChoiceList *list = &choices->by_type[json];

			if (!takes(type->branches[i], mark, json))
				continue;
			if (list->items == NULL)
				list->items = MemoryContextAlloc(encoder->context,
												 sizeof(Choice) * (type->count - i));
			list->items[list->count++] = (Choice){.branch = i};
		}
	}
	return choices;
}

static uint32
hash_text(const char *text, Size length)
{
	return hash_bytes((const unsigned char *) text, (int) length);
}

static uint32
hash_key(const AvroType *record, const FieldKey *key)
{
	const AvroType *type = record->fields[key->field].type;
	uint32 hash = hash_text(key->name, key->length);

	if (type->kind == AVRO_KIND_ENUM && type->count == 1)
		return hash_combine(hash,
							hash_text(type->symbols[0], strlen(type->symbols[0])));
	return hash;
}

/* How many hashes a branch is found by; 0 if it is always tried. */
static int
count_hashes(AvroEncoder *encoder, const AvroType *branch)
{
	if (branch->kind == AVRO_KIND_RECORD)
		return avro_notes_on(encoder, branch)->key_count;
	if (branch->kind == AVRO_KIND_ENUM)
		return branch->count;
	return branch->kind == AVRO_KIND_FIXED && branch->logical == AVRO_LOGICAL_NONE;
}

static uint32
nth_hash(AvroEncoder *encoder, const AvroType *branch, int n)
{
	if (branch->kind == AVRO_KIND_RECORD)
		return hash_key(branch, &avro_notes_on(encoder, branch)->keys[n]);
	if (branch->kind == AVRO_KIND_ENUM)
		return hash_text(branch->symbols[n], strlen(branch->symbols[n]));
	return murmurhash32(branch->count);
}

static int
compare_choices(const void *left, const void *right, void *unused)
{
	const Choice *a = left;
	const Choice *b = right;

	return a->hash != b->hash ? (a->hash < b->hash ? -1 : 1) : a->branch - b->branch;
}

static ChoiceIndex *
make_index(AvroEncoder *encoder, const AvroType *type, ChoiceList all)
{
	ChoiceIndex *index = MemoryContextAllocZero(encoder->context, sizeof(ChoiceIndex));
	ChoiceList *by_hash = &index->by_hash;
	Size entries = 0;

	for (int i = 0; i < all.count; i++)
		entries += count_hashes(encoder, type->branches[all.items[i].branch]);
	if (encoder->index_entries + entries > MAX_INDEX_ENTRIES)
	{
		index->always = all;
		return index;
	}
	encoder->index_entries += entries;

	index->always.items =
		MemoryContextAlloc(encoder->context, sizeof(Choice) * all.count);
	by_hash->items = MemoryContextAlloc(encoder->context, sizeof(Choice) * entries);
	for (int i = 0; i < all.count; i++)
	{
		int position = all.items[i].branch;
		const AvroType *branch = type->branches[position];
		int count = count_hashes(encoder, branch);

		CHECK_FOR_INTERRUPTS();
		if (i == 0 || count == 0)
			index->always.items[index->always.count++] = all.items[i];
		for (int n = 0; n < count; n++)
			by_hash->items[by_hash->count++] =
				(Choice){nth_hash(encoder, branch, n), position};
		index->has_sizes |= branch->kind == AVRO_KIND_FIXED;
	}
	qsort_interruptible(by_hash->items, by_hash->count, sizeof(Choice), compare_choices,
						NULL);
	return index;
}

/* The position of the first choice whose hash is not below this. */
static int
first_from(ChoiceList sorted, uint64 hash)
{
	int low = 0;
	int high = sorted.count;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (sorted.items[middle].hash < hash)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static ChoiceList
choices_under(const ChoiceIndex *index, uint32 hash)
{
	int first = first_from(index->by_hash, hash);

	return (ChoiceList){index->by_hash.items + first,
						first_from(index->by_hash, (uint64) hash + 1) - first};
}

static void
search_by_string(ChoiceSearch *search, const ChoiceIndex *index,
				 const JsonbValue *string)
{
	StringInfoData bytes;
	Failure failure;

	search->lists[1] =
		choices_under(index, hash_text(string->val.string.val, string->val.string.len));
	if (!index->has_sizes)
		return;
	initStringInfo(&bytes);
	if (input_bytes(string, &bytes, &failure))
		search->lists[2] = choices_under(index, murmurhash32(bytes.len));
	else
		failure_free(&failure);
	pfree(bytes.data);
}

/* A record must have every key of the object, so the rarest one decides. */
static void
search_by_members(ChoiceSearch *search, const ChoiceIndex *index,
				  const JsonbValue *object)
{
	int fewest = PG_INT32_MAX;
	InputItems keys;
	InputItems values;

	for (uint32 left = input_members(object, &keys, &values); left > 0 && fewest > 1;
		 left--)
	{
		JsonbValue key;
		JsonbValue value;
		ChoiceList by_key;
		ChoiceList by_tag = {0};
		uint32 hash;

		input_next(&keys, &key);
		input_next(&values, &value);
		hash = hash_text(key.val.string.val, key.val.string.len);
		by_key = choices_under(index, hash);
		if (value.type == jbvString)
			by_tag = choices_under(index,
								   hash_combine(hash, hash_text(value.val.string.val,
																value.val.string.len)));
		if (by_key.count + by_tag.count < fewest)
		{
			fewest = by_key.count + by_tag.count;
			search->lists[1] = by_key;
			search->lists[2] = by_tag;
		}
	}
}

void
choice_search_begin(ChoiceSearch *search, AvroEncoder *encoder, const AvroType *type,
					const JsonbValue *value)
{
	ChoiceList all = avro_choices_for(encoder, type, value);
	JsonType json = json_type_of(value);
	ChoiceIndex **index = &encoder->notes[type->number].choices->indexes[json];
	bool has_members =
		json == JSON_TYPE_OBJECT && JsonContainerSize(value->val.binary.data) > 0;

	*search = (ChoiceSearch){.lists[0] = all, .last_branch = -1};
	if (all.count <= FEW_CHOICES || (json != JSON_TYPE_STRING && !has_members))
		return;
	if (*index == NULL)
		*index = make_index(encoder, type, all);
	search->lists[0] = (*index)->always;
	if ((*index)->by_hash.count == 0)
		return;
	if (has_members)
		search_by_members(search, *index, value);
	else
		search_by_string(search, *index, value);
}

int
choice_search_next(ChoiceSearch *search)
{
	int next = -1;

	for (Size i = 0; i < lengthof(search->lists); i++)
	{
		ChoiceList *list = &search->lists[i];

		for (; list->count > 0 && list->items->branch <= search->last_branch;
			 list->count--)
			list->items++;
		if (list->count > 0 && (next < 0 || list->items->branch < next))
			next = list->items->branch;
	}
	search->last_branch = next;
	return next;
}
