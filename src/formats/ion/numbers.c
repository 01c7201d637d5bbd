/*
 * numbers.c
 *		Ion's integers, decimals and timestamps.
 */
#include "postgres.h"

#include "utils/datetime.h"

#include "formats/ion/reader.h"
#include "input/input.h"

#define NANO_DIGITS 9

/* Goes on from the bits so far. Every use is far below the limit. */
static bool
read_groups(BinaryReader *in, const uint8 *start, uint64 *number)
{
	const uint8 *byte;

	do
	{
		CHECK_FOR_INTERRUPTS();
		if ((byte = binary_take(in, 1)) == NULL)
			return false;
		if (*number >> 48 != 0)
			return binary_fail(in, start,
							   "A length, an id or an exponent is too large.");
		*number = *number << 7 | (*byte & 0x7F);
	} while (*byte < 0x80);
	return true;
}

bool
ion_long_natural(BinaryReader *in, uint64 *out)
{
	*out = 0;
	return read_groups(in, in->at, out);
}

/* A VarInt, whose first byte has a sign in place of one bit. */
static bool
read_signed(BinaryReader *in, int64 *out)
{
	const uint8 *first = binary_take(in, 1);
	uint64 magnitude;

	if (first == NULL)
		return false;
	magnitude = *first & 0x3F;
	if (*first < 0x80 && !read_groups(in, first, &magnitude))
		return false;
	*out = *first & 0x40 ? -(int64) magnitude : (int64) magnitude;
	return true;
}

/* Reads the rest as a big-endian number, if that is below 2^63. */
static bool
take_small(BinaryReader *in, uint64 *out)
{
	Size size = binary_left(in);

	*out = 0;
	if (size > sizeof(uint64) || (size == sizeof(uint64) && *in->at >= 0x80))
		return false;
	while (in->at < in->end)
		*out = *out << BITS_PER_BYTE | *in->at++;
	return true;
}

bool
ion_integer(BinaryReader *in, bool negative, Value *out)
{
	const uint8 *start = in->at;
	uint64 magnitude;

	while (in->at < in->end && *in->at == 0)
		in->at++;
	if (!take_small(in, &magnitude))
	{
		start = in->at;
		in->at = in->end;
		return binary_decimal(in, negative, start, in->end - start, 0, out);
	}
	*out = integer_value(negative ? -(int64) magnitude : (int64) magnitude);
	return !negative || magnitude != 0 ||
		   binary_fail(in, start, "An integer is negative zero.");
}

/* An exponent, and then a coefficient whose top bit is its sign. */
bool
ion_decimal(BinaryReader *in, Value *out)
{
	int64 exponent = 0;
	char *magnitude;
	Size size;
	bool negative;

	if (in->at < in->end && !read_signed(in, &exponent))
		return false;
	size = binary_left(in);
	if ((magnitude = binary_scratch(in, size)) == NULL)
		return false;
	memcpy(magnitude, in->at, size);
	negative = size > 0 && *in->at >= 0x80;
	if (negative)
		magnitude[0] &= 0x7F;
	in->at = in->end;
	return binary_decimal(in, negative, magnitude, size, -exponent, out);
}

/* Digits past the nanosecond are cut off. */
static bool
read_fraction(BinaryReader *in, uint32 *nanos)
{
	const uint8 *start = in->at;
	uint64 digits = 0;
	int64 exponent;

	if (!read_signed(in, &exponent))
		return false;
	if (binary_left(in) == 1 && *in->at == 0x80)
		in->at++;
	if ((in->at < in->end && *in->at >= 0x80) || !take_small(in, &digits))
		return binary_fail(in, start,
						   "A fraction of a second is negative or too long.");

	for (; digits != 0 && exponent < -NANO_DIGITS; exponent++)
		digits /= 10;
	for (; digits != 0 && digits < NANOS_PER_SECOND && exponent > -NANO_DIGITS;
		 exponent--)
		digits *= 10;
	*nanos = (uint32) digits;
	return digits < NANOS_PER_SECOND ||
		   binary_fail(in, start, "A fraction of a second is not below 1.");
}

/* Its parts are in UTC, so the offset before them is not needed. */
bool
ion_timestamp(BinaryReader *in, Value *out)
{
	enum
	{
		PART_YEAR,
		PART_MONTH,
		PART_DAY,
		PART_HOUR,
		PART_MINUTE,
		PART_SECOND,
		PARTS
	};
	const uint8 *start = in->at;
	uint64 parts[PARTS] = {[PART_MONTH] = 1, [PART_DAY] = 1};
	uint32 nanos = 0;
	int count = 0;
	int64 offset;
	int64 days;

	if (!read_signed(in, &offset))
		return false;
	for (; count < PARTS &&
		   (in->at < in->end || count == PART_YEAR || count == PART_MINUTE);
		 count++)
	{
		if (!ion_natural(in, &parts[count]))
			return false;
	}
	if (in->at < in->end && !read_fraction(in, &nanos))
		return false;

	/* An offset can carry the years 1 and 9999 over their edges. */
	if (parts[PART_YEAR] > 10000 || parts[PART_MONTH] - 1 >= MONTHS_PER_YEAR ||
		parts[PART_DAY] - 1 >=
			(uint64) day_tab[isleap(parts[PART_YEAR])][parts[PART_MONTH] - 1] ||
		parts[PART_HOUR] >= HOURS_PER_DAY || parts[PART_MINUTE] >= MINS_PER_HOUR ||
		parts[PART_SECOND] >= SECS_PER_MINUTE)
		return binary_fail(in, start, "A timestamp has a part that is out of range.");

	days =
		date2j((int) parts[PART_YEAR], (int) parts[PART_MONTH], (int) parts[PART_DAY]) -
		UNIX_EPOCH_JDATE;
	if (count <= PART_HOUR)
		*out = (Value){.kind = VALUE_DATE, .integer = days};
	else
		*out = (Value){.kind = VALUE_TIMESTAMP,
					   .integer = days * SECS_PER_DAY +
								  (int64) (parts[PART_HOUR] * SECS_PER_HOUR +
										   parts[PART_MINUTE] * SECS_PER_MINUTE +
										   parts[PART_SECOND]),
					   .length = nanos};
	return true;
}
