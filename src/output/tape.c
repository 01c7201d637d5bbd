/*
 * tape.c
 *		The tape's slow paths, and record shapes.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "output/jsonb.h"
#include "output/tape.h"

/* Blocks double up to this, so that a large message wastes little. */
#define MAX_BLOCK_VALUES 65536

StaticAssertDecl(sizeof(RecordValue) <= sizeof(Value),
				 "a record's header must fit in one value");

/* Past the limit, the result has no room left either, which every decoder notices. */
static bool
count_values(Tape *tape, Size count)
{
	tape->allocated += count;
	if (tape->allocated > MAX_TAPE_VALUES)
		tape->room = -1;
	return tape->room >= 0;
}

Value *
tape_spill(Tape *tape, Size count)
{
	Size size = Max(count, Min(tape->allocated + TAPE_INLINE_VALUES, MAX_BLOCK_VALUES));
	Value *block = palloc_extended(size * sizeof(Value), MCXT_ALLOC_HUGE);

	count_values(tape, size);

	/* A request that fills a block by itself leaves the current one in use. */
	if (count < size)
	{
		tape->next = block + count;
		tape->end = block + size;
	}
	return block;
}

/*
 * A long list has an allocation to itself, so that growing leaves no copy behind. Only
 * its items are counted, since the rest is never touched.
 */
static bool
grow_long_list(Tape *tape, Value *list, Size count)
{
	Size length = list->length;
	int scale = (int) pg_ceil_log2_64(length + count);
	Size size = sizeof(Value) << scale;
	bool was_long = length > 0 && (1 << list->scale) > TAPE_SHORT_LIST;

	if (!count_values(tape, was_long ? count : length + count))
		return false;
	if (!was_long)
	{
		Value *items = palloc(size);

		list->items =
			length > 0 ? memcpy(items, list->items, length * sizeof(Value)) : items;
	}
	else if (scale > list->scale)
		list->items = repalloc(list->items, size);
	list->scale = (int16) scale;
	return true;
}

bool
tape_grow_list(Tape *tape, Value *list, Size count)
{
	uint32 scale;
	Value *items;

	if (list->length + count > TAPE_SHORT_LIST)
		return grow_long_list(tape, list, count);

	scale = pg_ceil_log2_32((uint32) (list->length + count));
	items = tape_take(tape, (Size) 1 << scale);
	list->items = memcpy(items, list->items, list->length * sizeof(Value));
	list->scale = (int16) scale;
	return true;
}

static int
compare_name_positions(const void *a, const void *b, void *names)
{
	const char *left = ((const char **) names)[*(const int *) a];
	const char *right = ((const char **) names)[*(const int *) b];

	return compare_jsonb_keys(left, strlen(left), right, strlen(right));
}

RecordShape *
record_shape_make(const char *const *names, int count, int *slots)
{
	RecordShape *shape = palloc(sizeof(RecordShape));
	int *order = palloc(count * sizeof(int));
	Size keys_start = jsonb_keys_start(count);
	JsonbContainer *object;
	Size key_bytes = 0;

	for (int i = 0; i < count; i++)
	{
		order[i] = i;
		key_bytes += strlen(names[i]);
	}
	qsort_interruptible(order, count, sizeof(int), compare_name_positions,
						(void *) names);

	shape->count = count;
	shape->names = palloc(count * sizeof(char *));
	shape->name_lengths = palloc(count * sizeof(uint32));
	shape->prefix_size = keys_start + key_bytes;
	shape->prefix = palloc0(shape->prefix_size + SHORT_PREFIX);

	object = (JsonbContainer *) shape->prefix;
	object->header = JB_FOBJECT | count;
	key_bytes = 0;
	for (int slot = 0; slot < count; slot++)
	{
		const char *name = names[order[slot]];
		uint32 length = strlen(name);

		slots[order[slot]] = slot;
		shape->names[slot] = name;
		shape->name_lengths[slot] = length;
		memcpy(shape->prefix + keys_start + key_bytes, name, length);
		key_bytes += length;
		object->children[slot] = jsonb_entry(slot, JENTRY_ISSTRING, length, key_bytes);
	}
	pfree(order);
	return shape;
}

int
record_shape_find(const RecordShape *shape, const char *name, Size length)
{
	int low = 0;
	int high = shape->count;

	while (low < high)
	{
		int middle = low + (high - low) / 2;
		int order = compare_jsonb_keys(name, length, shape->names[middle],
									   shape->name_lengths[middle]);

		if (order == 0)
			return middle;
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return -1;
}
