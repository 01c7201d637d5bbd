/*
 * jsonb.c
 *		Writing Values as jsonb.
 *
 * This writes jsonb's stored format directly, where pushJsonbValue() would build a
 * second tree and sort every record's keys again for every row. The bytes are the
 * ones that the server would write for the same document.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/builtins.h"

#include "output/jsonb.h"
#include "output/numeric.h"
#include "output/spelling.h"
#include "output/value.h"

/* Most results fit here, and are then copied to an allocation of the right size. */
#define STACK_BUFFER_SIZE 8192

/* Enough for any value of a fixed size, with its alignment. */
#define SCALAR_ROOM 64
StaticAssertDecl(SCALAR_ROOM >= sizeof(int32) + Max(NUMERIC_ROOM, SPELLING_ROOM),
				 "a scalar must fit in the room kept for it");

/* Copying this many bytes takes less time than a call to copy fewer. */
#define SHORT_STRING 32
StaticAssertDecl(SCALAR_ROOM >= SHORT_STRING, "a short string must fit in that room");

StaticAssertDecl(SCALAR_ROOM >= SHORT_PREFIX, "and so must a short prefix");
StaticAssertDecl(SHORT_PREFIX >= SHORT_STRING, "a key is copied as a short string");

/* Maps with up to this many members are sorted without allocating. */
#define FEW_MEMBERS 12

/* Reading the stack's depth is a call, so it is done for only some containers. */
#define CONTAINERS_PER_CHECK 32

/*
 * The buffer moves as it grows, so positions in it are offsets. Each function that
 * writes takes the position to write at and returns the position after what it
 * wrote, or REFUSED if the result is too large or would hold U+0000.
 */
typedef struct Writer
{
	char *data;
	Size capacity; /* not counting SCALAR_ROOM bytes more, which are always there */
	bool on_stack;
	uint32 containers; /* begun so far */
	JEntry rare_type;  /* of what write_rare_value() wrote last */

	/* The addresses in the payload that have SHORT_STRING bytes to read. */
	uintptr_t roomy_start;
	Size roomy_count;
} Writer;

#define REFUSED 0

/* Of a map. Its value follows its key. */
typedef struct Member
{
	const Value *key;
} Member;

static Size write_array(Writer *writer, Size start, const Value *items, Size count,
						uint32 flags);
static Size write_record(Writer *writer, Size start, const RecordValue *record);
static Size write_map(Writer *writer, Size start, const Value *map);
static Size write_sparse_record(Writer *writer, Size start, const RecordValue *record);

static pg_noinline bool
grow(Writer *writer, Size needed)
{
	Size capacity = Min(Max(needed, writer->capacity * 2), MAX_RESULT_BYTES);

	if (needed > MAX_RESULT_BYTES)
		return false;
	CHECK_FOR_INTERRUPTS();
	if (writer->on_stack)
		writer->data =
			memcpy(palloc(capacity + SCALAR_ROOM), writer->data, STACK_BUFFER_SIZE);
	else
		writer->data = repalloc(writer->data, capacity + SCALAR_ROOM);
	writer->capacity = capacity;
	writer->on_stack = false;
	return true;
}

/* Makes room up to end, and for one scalar after that. */
static inline bool
reserve(Writer *writer, Size end)
{
	return likely(end <= writer->capacity) || grow(writer, end);
}

/* Numbers and containers start on an int boundary, after zeros. */
static inline Size
align(Writer *writer, Size at)
{
	memset(writer->data + at, 0, sizeof(int32));
	return INTALIGN(at);
}

static inline Size
write_bytes(Writer *writer, Size at, const void *bytes, Size length)
{
	if (!reserve(writer, at + length))
		return REFUSED;
	memcpy(writer->data + at, bytes, length);
	return at + length;
}

/* What is copied past the string's end is overwritten, or is past the result's. */
static inline Size
write_string(Writer *writer, Size at, const char *bytes, Size length)
{
	if (unlikely(length > SHORT_STRING || at > writer->capacity ||
				 (uintptr_t) bytes - writer->roomy_start >= writer->roomy_count))
		return write_bytes(writer, at, bytes, length);
	memcpy(writer->data + at, bytes, SHORT_STRING);
	return at + length;
}

static Size
write_hex(Writer *writer, Size at, const Value *value)
{
	if (!reserve(writer, at + 2 + 2 * (Size) value->length))
		return REFUSED;
	writer->data[at++] = '\\';
	writer->data[at++] = 'x';
	return at + hex_encode(value->bytes, value->length, writer->data + at);
}

static Size
write_finished(Writer *writer, Size at, const Jsonb *jsonb, JEntry *type)
{
	const JsonbContainer *root = &jsonb->root;

	if (!JsonContainerIsScalar(root))
	{
		*type = JENTRY_ISCONTAINER;
		return write_bytes(writer, align(writer, at), root, VARSIZE(jsonb) - VARHDRSZ);
	}
	*type = root->children[0] & JENTRY_TYPEMASK;
	if (*type == JENTRY_ISNUMERIC)
		at = align(writer, at);
	return write_bytes(writer, at, &root->children[1],
					   JBE_OFFLENFLD(root->children[0]));
}

/* The kinds that write_value() leaves out to stay small. */
static pg_noinline Size
write_rare_value(Writer *writer, Size at, const Value *value, JEntry *type)
{
	Size length;

	*type = JENTRY_ISSTRING;
	if (value->kind == VALUE_NUL_STRING)
		return REFUSED;
	if (value->kind == VALUE_JSONB)
		return write_finished(writer, at, value->jsonb, type);
	if (value->kind == VALUE_BYTES)
		return write_hex(writer, at, value);
	if (value->kind == VALUE_JSON_TEXT)
		return write_bytes(writer, at, value->bytes, value->length);

	*type = JENTRY_ISNUMERIC;
	if (value->kind == VALUE_UNSIGNED)
	{
		at = align(writer, at);
		return at + numeric_write_integer(writer->data + at, false, value->natural);
	}
	if (value->kind == VALUE_FLOAT && isfinite(value->real))
	{
		at = align(writer, at);
		return at + numeric_write_float(writer->data + at, (float) value->real);
	}

	length = spell_value(writer->data + at, value);
	if (length > 0)
	{
		*type = JENTRY_ISSTRING;
		return at + length;
	}
	at = align(writer, at);
	return at + numeric_write_signed(writer->data + at, value->integer);
}

static inline Size
write_container(Writer *writer, Size at, const Value *value)
{
	if (unlikely(++writer->containers % CONTAINERS_PER_CHECK == 0))
	{
		check_stack_depth();
		CHECK_FOR_INTERRUPTS();
	}
	if (value->kind == VALUE_RECORD)
		return write_record(writer, at, value->record);
	if (value->kind == VALUE_ARRAY)
		return write_array(writer, at, value->items, value->length, JB_FARRAY);
	if (value->kind == VALUE_MAP)
		return write_map(writer, at, value);
	return write_sparse_record(writer, at, value->record);
}

static pg_attribute_always_inline Size
write_value(Writer *writer, Size at, const Value *value, JEntry *type)
{
	static const JEntry literal_types[] = {[VALUE_NULL] = JENTRY_ISNULL,
										   [VALUE_FALSE] = JENTRY_ISBOOL_FALSE,
										   [VALUE_TRUE] = JENTRY_ISBOOL_TRUE};

	if (value->kind <= VALUE_TRUE)
	{
		*type = literal_types[value->kind];
		return at;
	}
	if (value->kind == VALUE_STRING)
	{
		*type = JENTRY_ISSTRING;
		return write_string(writer, at, value->bytes, value->length);
	}
	if (!reserve(writer, at))
		return REFUSED;

	*type = JENTRY_ISNUMERIC;
	switch (value->kind)
	{
		case VALUE_INTEGER:
			at = align(writer, at);
			return at + numeric_write_signed(writer->data + at, value->integer);
		case VALUE_DOUBLE:
			if (!isfinite(value->real))
				break;
			at = align(writer, at);
			return at + numeric_write_double(writer->data + at, value->real);
		case VALUE_DECIMAL:
			at = align(writer, at);
			if (!reserve(writer, at + numeric_decimal_room(value)))
				return REFUSED;
			return at + numeric_write_decimal(writer->data + at, value);
		case VALUE_ARRAY:
		case VALUE_MAP:
		case VALUE_RECORD:
		case VALUE_SPARSE_RECORD:
			*type = JENTRY_ISCONTAINER;
			return write_container(writer, align(writer, at), value);
		default:
			break;
	}
	at = write_rare_value(writer, at, value, &writer->rare_type);
	*type = writer->rare_type;
	return at;
}

static inline JsonbContainer *
container_at(Writer *writer, Size start)
{
	return (JsonbContainer *) (writer->data + start);
}

/*
 * Writes values as the last items of the container at start, whose entries they
 * fill from position up to entry_count.
 */
static pg_attribute_always_inline Size
write_items(Writer *writer, Size at, const Value *values, Size start, Size position,
			Size entry_count)
{
	Size data_start =
		start + offsetof(JsonbContainer, children) + entry_count * sizeof(JEntry);

	for (; position < entry_count; position++)
	{
		JEntry type;
		Size end = write_value(writer, at, values++, &type);

		if (unlikely(end == REFUSED))
			return REFUSED;
		container_at(writer, start)->children[position] =
			jsonb_entry(position, type, end - at, end - data_start);
		at = end;
	}
	return at;
}

static Size
write_array(Writer *writer, Size start, const Value *items, Size count, uint32 flags)
{
	Size at = start + offsetof(JsonbContainer, children) + count * sizeof(JEntry);

	if (!reserve(writer, at))
		return REFUSED;
	container_at(writer, start)->header = flags | count;
	return write_items(writer, at, items, start, 0, count);
}

static Size
write_record(Writer *writer, Size start, const RecordValue *record)
{
	const RecordShape *shape = record->shape;
	Size at = start + shape->prefix_size;

	if (!reserve(writer, at))
		return REFUSED;
	if (shape->prefix_size <= SHORT_PREFIX)
		memcpy(writer->data + start, shape->prefix, SHORT_PREFIX);
	else
		memcpy(writer->data + start, shape->prefix, shape->prefix_size);
	return write_items(writer, at, record->fields, start, shape->count,
					   2 * (Size) shape->count);
}

/* Writes an object from members that are in order and distinct. */
static Size
write_members(Writer *writer, Size start, const Member *members, Size count)
{
	Size data_start = start + jsonb_keys_start(count);
	Size at = data_start;

	if (!reserve(writer, at))
		return REFUSED;
	container_at(writer, start)->header = JB_FOBJECT | count;

	for (Size i = 0; i < count; i++)
	{
		const Value *key = members[i].key;

		at = write_string(writer, at, key->bytes, key->length);
		if (at == REFUSED || unlikely(key->kind == VALUE_NUL_STRING))
			return REFUSED;
		container_at(writer, start)->children[i] =
			jsonb_entry(i, JENTRY_ISSTRING, key->length, at - data_start);
	}
	for (Size i = 0; i < count; i++)
	{
		JEntry type;
		Size end = write_value(writer, at, members[i].key + 1, &type);

		if (end == REFUSED)
			return REFUSED;
		container_at(writer, start)->children[count + i] =
			jsonb_entry(count + i, type, end - at, end - data_start);
		at = end;
	}
	return at;
}

static inline int
compare_keys(const Member *a, const Member *b)
{
	return compare_jsonb_keys(a->key->bytes, a->key->length, b->key->bytes,
							  b->key->length);
}

/* Of equal keys, the one written last comes first. */
static inline int
compare_members(const Member *a, const Member *b)
{
	int order = compare_keys(a, b);

	return order != 0 ? order : (a->key < b->key) - (a->key > b->key);
}

#define ST_SORT sort_members
#define ST_ELEMENT_TYPE Member
#define ST_COMPARE(a, b) compare_members(a, b)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static Size
list_map_members(const Value *map, Member *members)
{
	Size total = map->length / 2;
	Size count = 0;

	for (Size i = 0; i < total; i++)
		members[i].key = &map->items[2 * i];
	sort_members(members, total);
	for (Size i = 0; i < total; i++)
	{
		if (count == 0 || compare_keys(&members[count - 1], &members[i]) != 0)
			members[count++] = members[i];
	}
	return count;
}

static pg_noinline Size
write_map(Writer *writer, Size start, const Value *map)
{
	Size most = map->length / 2;
	Member few[FEW_MEMBERS];
	Member *members = most <= FEW_MEMBERS ? few : palloc(most * sizeof(Member));
	Size end = write_members(writer, start, members, list_map_members(map, members));

	if (members != few)
		pfree(members);
	return end;
}

static inline Size
count_present_fields(const RecordValue *record)
{
	Size count = 0;

	for (int slot = 0; slot < record->shape->count; slot++)
		count += record->fields[slot].kind != VALUE_ABSENT;
	return count;
}

/*
 * Which fields are absent is hard to predict. So every key is written, and the next one
 * overwrites it if it does not count. Until it is written, a value's entry holds its
 * slot.
 */
static pg_noinline Size
write_sparse_record(Writer *writer, Size start, const RecordValue *record)
{
	const RecordShape *shape = record->shape;
	const uint32 *lengths = shape->name_lengths;
	const char *key = shape->prefix + jsonb_keys_start(shape->count);
	Size count = count_present_fields(record);
	Size data_start = start + jsonb_keys_start(count);
	Size at = 0;
	JEntry *entries;
	char *keys;

	if (!reserve(writer, start + shape->prefix_size))
		return REFUSED;
	container_at(writer, start)->header = JB_FOBJECT | count;
	entries = container_at(writer, start)->children;
	keys = writer->data + data_start;
	for (Size slot = 0, i = 0; i < count; slot++)
	{
		Size length = lengths[slot];
		Size present = record->fields[slot].kind != VALUE_ABSENT;

		if (likely(length <= SHORT_STRING))
			memcpy(keys + at, key, SHORT_STRING);
		else
			memcpy(keys + at, key, length);
		entries[i] = jsonb_entry(i, JENTRY_ISSTRING, length, at + length);
		entries[count + i] = slot;
		key += length;
		at += length & -present;
		i += present;
	}

	at += data_start;
	for (Size i = count; i < 2 * count; i++)
	{
		JEntry type;
		Size end = write_value(
			writer, at, &record->fields[container_at(writer, start)->children[i]],
			&type);

		if (unlikely(end == REFUSED))
			return REFUSED;
		container_at(writer, start)->children[i] =
			jsonb_entry(i, type, end - at, end - data_start);
		at = end;
	}
	return at;
}

Jsonb *
value_to_jsonb(const Value *value, Failure *failure)
{
	return value_to_jsonb_within(value, NULL, 0, failure);
}

Jsonb *
value_to_jsonb_within(const Value *value, const char *payload, Size payload_size,
					  Failure *failure)
{
	int32 buffer[STACK_BUFFER_SIZE / sizeof(int32)];
	Writer writer = {.data = (char *) buffer,
					 .capacity = STACK_BUFFER_SIZE - SCALAR_ROOM,
					 .on_stack = true,
					 .roomy_start = (uintptr_t) payload,
					 .roomy_count = payload_size - Min(payload_size, SHORT_STRING - 1)};
	Size size;

	if (value->kind == VALUE_JSONB)
		return (Jsonb *) value->jsonb;

	if (value->kind >= VALUE_ARRAY)
		size = write_container(&writer, VARHDRSZ, value);
	else
		size = write_array(&writer, VARHDRSZ, value, 1, JB_FARRAY | JB_FSCALAR);
	if (size == REFUSED || size > MAX_RESULT_BYTES)
	{
		if (value_check_no_nul(value, failure))
			fail_too_large(failure);
		return NULL;
	}
	SET_VARSIZE(writer.data, size);
	return writer.on_stack ? memcpy(palloc(size), buffer, size) : (Jsonb *) writer.data;
}
