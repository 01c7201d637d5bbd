/*
 * cursor.c
 *		The cursor's slow paths and errors.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/avro/cursor.h"

bool
avro_fail(AvroCursor *cursor, const void *position, const char *message)
{
	return fail_at(cursor->failure, avro_offset_of(cursor, position),
				   ERRCODE_INVALID_BINARY_REPRESENTATION, "%s", message);
}

bool
avro_fail_truncated(AvroCursor *cursor)
{
	return avro_fail(cursor, cursor->next, "Avro data ends early");
}

bool
avro_failure_here(AvroCursor *cursor)
{
	cursor->failure->offset = avro_offset_of(cursor, cursor->next);
	return false;
}

bool
avro_fail_int(AvroCursor *cursor, const uint8 *position)
{
	return avro_fail(cursor, position, "Avro int is out of range");
}

bool
avro_fail_length(AvroCursor *cursor, const uint8 *position, int64 length)
{
	if (length < 0)
		return avro_fail(cursor, position, "Avro length is negative");
	avro_fail(cursor, position, "Avro data ends early");
	return failure_detail(cursor->failure,
						  "The length given there exceeds the bytes left (%zu).",
						  avro_bytes_left(cursor));
}

bool
avro_fail_index(AvroCursor *cursor, const uint8 *position, const char *what, int count)
{
	avro_fail(cursor, position, psprintf("Avro %s does not exist", what));
	return failure_detail(cursor->failure, "The schema has %d there.", count);
}

bool
avro_fail_empty_values(AvroCursor *cursor)
{
	fail(cursor->failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
		 "too many values that take no bytes");
	failure_detail(cursor->failure, "The limit is %d in a message.", MAX_EMPTY_VALUES);
	return avro_failure_here(cursor);
}

bool
avro_check_depth(AvroCursor *cursor)
{
	check_stack_depth();
	return cursor->depth <= MAX_NESTING || fail_too_deep(cursor->failure) ||
		   avro_failure_here(cursor);
}

bool
avro_read_long_slowly(AvroCursor *cursor, int64 *value)
{
	const uint8 *next = cursor->next;
	uint64 bits = 0;

	*value = 0;
	for (int shift = 0; next < cursor->end; shift += 7)
	{
		uint8 byte = *next++;

		/* The tenth byte has one bit left to give. */
		if (shift == 63 && byte > 1)
			return avro_fail(cursor, cursor->next, "Avro long is out of range");
		bits |= (uint64) (byte & 0x7F) << shift;
		if (byte < 0x80)
		{
			cursor->next = next;
			*value = avro_unzigzag(bits);
			return true;
		}
	}
	return avro_fail_truncated(cursor);
}

bool
avro_read_block_slowly(AvroCursor *cursor, bool empty_items, int64 *count)
{
	const uint8 *position = cursor->next;

	CHECK_FOR_INTERRUPTS();
	if (!avro_read_small(cursor, count))
		return false;

	/* A negative count is followed by the block's size, which Avro Java ignores. */
	if (*count < 0)
	{
		int64 size;

		if (!avro_read_long(cursor, &size))
			return false;
		*count = *count == PG_INT64_MIN ? PG_INT64_MAX : -*count;
	}

	if (empty_items)
		return avro_count_empty_values(cursor, *count);
	if ((uint64) *count > avro_bytes_left(cursor) || *count > cursor->items_left)
		return avro_fail_length(cursor, position, *count);
	cursor->items_left -= *count;
	return true;
}

bool
avro_read_end(AvroCursor *cursor, const Envelope *envelope)
{
	const uint8 *next = cursor->next;

	while (envelope->padded && next < cursor->end && *next == 0)
		next++;
	if (likely(next == cursor->end))
		return true;
	avro_fail(cursor, cursor->next, "bytes are left over after the Avro value");
	return failure_detail(cursor->failure, "Bytes left: %zu.", avro_bytes_left(cursor));
}
