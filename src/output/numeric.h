/*
 * numeric.h
 *		Writing numbers in numeric's stored format.
 *
 * Each function writes a whole varlena at an int-aligned address, and returns its
 * size. The bytes are the ones that numeric_in() gives for the same digits.
 */
#ifndef OUTPUT_NUMERIC_H
#define OUTPUT_NUMERIC_H

#include "output/tape.h"
#include "support/numeric_layout.h"

/* The room that an integer or a float needs. */
#define NUMERIC_ROOM 24

extern Size numeric_write_integer(char *out, bool negative, uint64 magnitude);

/* These take finite values, and write their shortest digits. */
extern Size numeric_write_double(char *out, double value);
extern Size numeric_write_float(char *out, float value);

static inline Size
numeric_decimal_room(const Value *decimal)
{
	return NUMERIC_ROOM + 2 * (Size) decimal->length;
}

extern Size numeric_write_decimal(char *out, const Value *decimal);

static inline Size
numeric_write_signed(char *out, int64 value)
{
	const uint16 one_digit[] = {SHORT_FORM, (uint16) value};

	if (value > 0 && value < NUMERIC_BASE)
	{
		SET_VARSIZE(out, VARHDRSZ + sizeof(one_digit));
		memcpy(out + VARHDRSZ, one_digit, sizeof(one_digit));
		return VARHDRSZ + sizeof(one_digit);
	}
	return numeric_write_integer(out, value < 0,
								 value < 0 ? -(uint64) value : (uint64) value);
}

#endif
