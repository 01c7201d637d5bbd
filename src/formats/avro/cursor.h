/*
 * cursor.h
 *		Reading the primitives of Avro's binary encoding, within bounds.
 *
 * Every function returns false after filling in the cursor's Failure.
 */
#ifndef AVRO_CURSOR_H
#define AVRO_CURSOR_H

#include "formats/format.h"
#include "support/varint.h"

/* Avro Java refuses an int that is padded past this. */
#define MAX_INT_BYTES 5

typedef struct AvroCursor
{
	const uint8 *next;
	const uint8 *end;
	const uint8 *start;
	int64 start_offset;
	int depth;

	/*
	 * Each item of an array or map has a byte to itself, unless its type takes
	 * none. So counts, summed over all levels, cannot exceed the payload's size.
	 */
	int64 items_left;
	int64 empty_values_left;

	NulRule *nul;
	Failure *failure;
} AvroCursor;

static inline void
avro_cursor_init(AvroCursor *cursor, const Payload *payload, Failure *failure)
{
	cursor->start = cursor->next = (const uint8 *) payload->data;
	cursor->end = cursor->start + payload->size;
	cursor->start_offset = payload->offset;
	cursor->depth = 0;
	cursor->items_left = (int64) payload->size;
	cursor->empty_values_left = MAX_EMPTY_VALUES;
	cursor->nul = payload->envelope.nul;
	cursor->failure = failure;
}

static inline Size
avro_bytes_left(const AvroCursor *cursor)
{
	return cursor->end - cursor->next;
}

static inline int64
avro_offset_of(const AvroCursor *cursor, const void *position)
{
	return cursor->start_offset + ((const uint8 *) position - cursor->start);
}

/* Fails as 22P03, at a position in the payload. */
extern bool avro_fail(AvroCursor *cursor, const void *position, const char *message);
extern bool avro_fail_truncated(AvroCursor *cursor);

/* Gives a failure that has just been set the cursor's offset. */
extern bool avro_failure_here(AvroCursor *cursor);

/* Checks that nothing but allowed padding follows the value. */
extern bool avro_read_end(AvroCursor *cursor, const Envelope *envelope);

extern bool avro_read_long_slowly(AvroCursor *cursor, int64 *value);
extern bool avro_read_block_slowly(AvroCursor *cursor, bool empty_items, int64 *count);
extern bool avro_fail_int(AvroCursor *cursor, const uint8 *position);
extern bool avro_fail_length(AvroCursor *cursor, const uint8 *position, int64 length);
extern bool avro_fail_index(AvroCursor *cursor, const uint8 *position, const char *what,
							int count);
extern bool avro_fail_empty_values(AvroCursor *cursor);
extern bool avro_check_depth(AvroCursor *cursor);

static inline int64
avro_unzigzag(uint64 bits)
{
	return (int64) (bits >> 1) ^ -(int64) (bits & 1);
}

/* Whether a byte is the whole of a length or an index, which is then half of it. */
static inline bool
avro_is_short_count(uint8 byte)
{
	return (byte & 0x81) == 0;
}

/* The inverse of avro_read_long(), for the few integers that avro-c does not write. */
static inline void
avro_append_long(StringInfo out, int64 value)
{
	uint64 bits = ((uint64) value << 1) ^ (uint64) (value >> 63);

	for (; bits >= 0x80; bits >>= 7)
		appendStringInfoChar(out, (char) (bits | 0x80));
	appendStringInfoChar(out, (char) bits);
}

static inline bool
avro_read_long(AvroCursor *cursor, int64 *value)
{
	uint64 bits;
	int size;

	if (unlikely(avro_bytes_left(cursor) < sizeof(bits)) ||
		(size = read_varint_word(cursor->next, &bits)) == 0)
		return avro_read_long_slowly(cursor, value);
	cursor->next += size;
	*value = avro_unzigzag(bits);
	return true;
}

/* The same for a length, a count or an index, which mostly takes one byte. */
static inline bool
avro_read_small(AvroCursor *cursor, int64 *value)
{
	if (likely(cursor->next < cursor->end && *cursor->next < 0x80))
	{
		*value = avro_unzigzag(*cursor->next++);
		return true;
	}
	return avro_read_long_slowly(cursor, value);
}

static inline bool
avro_read_int(AvroCursor *cursor, int64 *value)
{
	const uint8 *position = cursor->next;

	return avro_read_long(cursor, value) &&
		   (likely(*value == (int32) *value &&
				   cursor->next - position <= MAX_INT_BYTES) ||
			avro_fail_int(cursor, position));
}

/* The index of a "union branch" or an "enum symbol", of which there are count. */
static inline bool
avro_read_index(AvroCursor *cursor, const char *what, int count, int64 *index)
{
	const uint8 *position = cursor->next;

	return avro_read_small(cursor, index) &&
		   (likely((uint64) *index < (uint64) count) ||
			avro_fail_index(cursor, position, what, count));
}

static inline bool
avro_read_fixed(AvroCursor *cursor, Size size, const char **bytes)
{
	*bytes = (const char *) cursor->next;
	if (unlikely(size > avro_bytes_left(cursor)))
		return avro_fail_truncated(cursor);
	cursor->next += size;
	return true;
}

/* Bytes or a string, whose text is not checked. */
static inline bool
avro_read_bytes(AvroCursor *cursor, const char **bytes, Size *length)
{
	const uint8 *position = cursor->next;
	int64 claimed = 0;

	if (!avro_read_small(cursor, &claimed))
		return false;
	*bytes = (const char *) cursor->next;
	*length = (Size) claimed;
	if (unlikely((uint64) claimed > avro_bytes_left(cursor)))
		return avro_fail_length(cursor, position, claimed);
	cursor->next += claimed;
	return true;
}

static inline bool
avro_read_boolean(AvroCursor *cursor, bool *value)
{
	const char *byte;

	if (!avro_read_fixed(cursor, 1, &byte))
		return false;
	*value = *byte != 0;
	return likely((uint8) *byte <= 1) ||
		   avro_fail(cursor, byte, "Avro boolean is neither 0 nor 1");
}

static inline bool
avro_read_float(AvroCursor *cursor, float *value)
{
	const char *bytes;
	uint32 bits;

	if (!avro_read_fixed(cursor, sizeof(bits), &bytes))
		return false;
	bits = read_little_endian32(bytes);
	memcpy(value, &bits, sizeof(bits));
	return true;
}

static inline bool
avro_read_double(AvroCursor *cursor, double *value)
{
	const char *bytes;
	uint64 bits;

	if (!avro_read_fixed(cursor, sizeof(bits), &bytes))
		return false;
	bits = read_little_endian64(bytes);
	memcpy(value, &bits, sizeof(bits));
	return true;
}

/* Counts values that take no bytes against their limit. */
static inline bool
avro_count_empty_values(AvroCursor *cursor, int64 count)
{
	if (unlikely(count > cursor->empty_values_left))
		return avro_fail_empty_values(cursor);
	cursor->empty_values_left -= count;
	return true;
}

/*
 * Reads the header of a block of an array or map; a count of 0 ends it. The count
 * has been checked, so that it is safe to allocate for. empty_items says that the
 * items take no bytes.
 */
static inline bool
avro_read_block(AvroCursor *cursor, bool empty_items, int64 *count)
{
	if (likely(!empty_items && cursor->next < cursor->end &&
			   avro_is_short_count(*cursor->next)))
	{
		*count = *cursor->next / 2;
		if (likely((Size) *count < avro_bytes_left(cursor) &&
				   *count <= cursor->items_left))
		{
			cursor->next++;
			cursor->items_left -= *count;
			return true;
		}
	}
	return avro_read_block_slowly(cursor, empty_items, count);
}

/* Brackets each record, array and map. Leave with cursor->depth--. */
static inline bool
avro_descend(AvroCursor *cursor)
{
	/* Few payloads are deep enough to need the checks. */
	return likely(++cursor->depth < 16) || avro_check_depth(cursor);
}

#endif
