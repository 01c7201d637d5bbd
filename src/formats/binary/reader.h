/*
 * reader.h
 *		What the readers of CBOR, MessagePack, BSON, Ion and Thrift share.
 *
 * Each of them only has to tell its kinds of value apart. Bounds, limits, strings,
 * keys and errors are dealt with here. Every function that returns false or NULL has
 * filled in the reader's Failure.
 */
#ifndef BINARY_READER_H
#define BINARY_READER_H

#include "miscadmin.h"

#include "formats/format.h"
#include "output/text.h"
#include "support/byte_order.h"

#define FIRST_PENDING_VALUES 256

typedef struct BinaryReader
{
	const uint8 *at;
	const uint8 *end; /* of the payload, or of a container that states its size */
	const Payload *payload;
	const char *format; /* its name in messages */
	Tape *tape;
	Failure *failure;
	int depth;
	MemoryContext spelling; /* for what spelling a key leaves behind, or NULL */

	/* Every item takes a byte, so all counts together cannot exceed the payload. */
	Size unclaimed;

	/* A stack of the items of open containers that state no count. */
	Value *pending;
	Size pending_count;
	Size pending_capacity;
	Value first_pending[FIRST_PENDING_VALUES];
} BinaryReader;

extern void binary_begin(BinaryReader *reader, const char *format,
						 const Payload *payload, Tape *tape, Failure *failure);

/* Returns whether the value was read, and nothing but padding follows it. */
extern bool binary_finish(BinaryReader *reader, bool was_read);

extern bool binary_fail(const BinaryReader *reader, const void *at, const char *detail);
extern bool binary_fail_short(const BinaryReader *reader);

/* Gives the Failure that another module has filled in the offset of at. */
extern bool binary_failed_at(const BinaryReader *reader, const void *at);

static inline Size
binary_left(const BinaryReader *reader)
{
	return reader->end - reader->at;
}

/* Passes over bytes and returns the first. */
static inline const uint8 *
binary_take(BinaryReader *reader, uint64 size)
{
	const uint8 *bytes = reader->at;

	if (unlikely(size > binary_left(reader)))
	{
		binary_fail_short(reader);
		return NULL;
	}
	reader->at += size;
	return bytes;
}

/* An unsigned integer of one to eight bytes. */
static inline bool
binary_big_endian(BinaryReader *reader, int size, uint64 *out)
{
	const uint8 *bytes = binary_take(reader, size);

	*out = 0;
	if (bytes == NULL)
		return false;
	if (likely(reader->end - bytes >= (int) sizeof(uint64)))
		*out = pg_bswap64(read_little_endian64(bytes)) >> (64 - size * BITS_PER_BYTE);
	else
	{
		for (int i = 0; i < size; i++)
			*out = *out << BITS_PER_BYTE | bytes[i];
	}
	return true;
}

static inline int64
sign_extend(uint64 bits, int size)
{
	int unused = 64 - size * BITS_PER_BYTE;

	return (int64) (bits << unused) >> unused;
}

static inline Value
integer_value(int64 integer)
{
	return (Value){.kind = VALUE_INTEGER, .integer = integer};
}

static inline Value
unsigned_value(uint64 natural)
{
	return (Value){.kind = natural > PG_INT64_MAX ? VALUE_UNSIGNED : VALUE_INTEGER,
				   .natural = natural};
}

static inline Value
float_value(uint32 bits)
{
	float real;

	memcpy(&real, &bits, sizeof(real));
	return (Value){.kind = VALUE_FLOAT, .real = real};
}

/* Where a writer may shorten a double, which a float's shortest digits would round. */
static inline Value
widened_float_value(uint32 bits)
{
	return (Value){.kind = VALUE_DOUBLE, .real = float_value(bits).real};
}

static inline Value
double_value(uint64 bits)
{
	return (Value){.kind = VALUE_DOUBLE, .natural = bits};
}

static inline Value
string_value(const char *clean)
{
	return (Value){.kind = VALUE_STRING, .bytes = clean, .length = strlen(clean)};
}

static inline bool
binary_bytes(BinaryReader *reader, uint64 size, Value *out)
{
	*out = (Value){.kind = VALUE_BYTES,
				   .length = (uint32) size,
				   .bytes = (const char *) binary_take(reader, size)};
	return out->bytes != NULL;
}

/* Checks a string that was found at that place, and applies the rule for U+0000. */
extern bool binary_check_string(BinaryReader *reader, const void *at, Value *string);

static pg_attribute_always_inline bool
binary_string(BinaryReader *reader, uint64 size, Value *out)
{
	const char *bytes = (const char *) binary_take(reader, size);
	const Payload *payload = reader->payload;

	*out = (Value){.kind = VALUE_STRING, .length = (uint32) size, .bytes = bytes};
	return bytes != NULL &&
		   (likely(text_is_clean_within(bytes, size, payload->data,
										payload->data + payload->size)) ||
			binary_check_string(reader, bytes, out));
}

/* Room for bytes that a Value needs and the payload does not have as they are. */
extern char *binary_scratch(BinaryReader *reader, Size size);

/* From a big-endian magnitude, which is taken as 10^scale times the number. */
extern bool binary_decimal(BinaryReader *reader, bool negative, const void *magnitude,
						   Size size, int64 scale, Value *out);

/*
 * For what JSON has no word for: makes out an object with one or two keys. The value
 * of the first is to go into items[1], and that of the second into items[3].
 */
extern bool binary_describe(BinaryReader *reader, const char *first, const char *second,
							Value *out);

/* Every container is read between these. */
static inline bool
binary_enter(BinaryReader *reader)
{
	CHECK_FOR_INTERRUPTS();
	if (++reader->depth % 8 == 0)
		check_stack_depth();
	return likely(reader->depth <= MAX_NESTING) || fail_too_deep(reader->failure) ||
		   binary_failed_at(reader, reader->at);
}

static inline bool
binary_leave(BinaryReader *reader)
{
	reader->depth--;
	return true;
}

/* Makes out an array or a map with count uninitialized elements or entries. */
static inline bool
binary_counted(BinaryReader *reader, ValueKind kind, uint64 count, Value *out)
{
	int width = kind == VALUE_MAP ? 2 : 1;

	if (unlikely(count > Min(reader->unclaimed, binary_left(reader)) / width))
		return binary_fail_short(reader);
	reader->unclaimed -= count * width;
	*out = (Value){.kind = kind};
	return likely(tape_append(reader->tape, out, count * width) != NULL) ||
		   fail_too_large(reader->failure);
}

/*
 * Where the count is not stated, note pending_count, push each item once it is read,
 * and collect them.
 */
extern bool binary_grow_pending(BinaryReader *reader);
extern bool binary_collect(BinaryReader *reader, ValueKind kind, Size first,
						   Value *out);

static inline bool
binary_push(BinaryReader *reader, const Value *item)
{
	CHECK_FOR_INTERRUPTS();
	if (unlikely(reader->pending_count == reader->pending_capacity) &&
		!binary_grow_pending(reader))
		return false;
	reader->pending[reader->pending_count++] = *item;
	return true;
}

extern bool binary_spell_key(BinaryReader *reader, Value *key);

/* A key that is not a string becomes its JSON text. */
static inline bool
binary_key(BinaryReader *reader, Value *key)
{
	return likely(key->kind == VALUE_STRING) || binary_spell_key(reader, key);
}

static inline bool
binary_failed_in(const BinaryReader *reader, const Value *key)
{
	return failure_in_field(reader->failure, key->bytes, key->length);
}

typedef bool (*ReadItem)(BinaryReader *reader, Value *out);

/* Reads the items of an array or a map whose keys and values describe themselves. */
static pg_attribute_always_inline bool
binary_read_counted(BinaryReader *reader, ValueKind kind, uint64 count, ReadItem read,
					Value *out)
{
	if (!binary_enter(reader) || !binary_counted(reader, kind, count, out))
		return false;
	for (Value *item = out->items, *end = item + out->length; item < end; item++)
	{
		CHECK_FOR_INTERRUPTS();
		if (kind == VALUE_MAP)
		{
			if (!read(reader, item) || !binary_key(reader, item))
				return false;
			item++;
		}
		if (!read(reader, item))
			return kind == VALUE_MAP
					   ? binary_failed_in(reader, item - 1)
					   : failure_in_element(reader->failure, item - out->items);
	}
	return binary_leave(reader);
}

#endif
