/*
 * numeric.c
 *		Writing numbers in numeric's stored format.
 */
#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"
#include "port/pg_bitutils.h"
#include "utils/builtins.h"

#include "output/numeric.h"
#include "output/value.h"
#include "support/radix.h"

#define MAX_WHOLE_DECIMALS 131072

/* What fits in four digits. */
#define SMALL_LIMIT UINT64CONST(10000000000000000)

/* Enough for a decimal of precision 76, the largest in common use. */
#define FEW_BINARY_DIGITS 16

static const uint32 powers_of_ten[BASE_DECIMALS] = {1, 10, 100, 1000};

static inline uint16
short_header(bool negative, int weight, int scale)
{
	return SHORT_FORM | (negative ? SHORT_NEGATIVE : 0) | scale << SHORT_SCALE_SHIFT |
		   (weight & SHORT_WEIGHT_MASK);
}

/*
 * The general case: digits * 10^-scale, the least significant digit first. They are
 * overwritten, and need room for one more.
 */
static Size
write_digits(char *out, bool negative, uint16 *digits, int count, int scale)
{
	int padding = -scale & (BASE_DECIMALS - 1);
	uint16 *word = (uint16 *) (out + VARHDRSZ);
	uint32 carry = 0;
	int last = 0;
	int weight;

	/* Make the decimal point fall between two digits. */
	for (int i = 0; i < count; i++)
	{
		carry += digits[i] * powers_of_ten[padding];
		digits[i] = carry % NUMERIC_BASE;
		carry /= NUMERIC_BASE;
	}
	if (carry != 0)
		digits[count++] = (uint16) carry;

	weight = count == 0 ? 0 : count - 1 - (scale + padding) / BASE_DECIMALS;
	negative &= count > 0;
	scale = Max(scale, 0);
	if (scale <= SHORT_MAX_SCALE && weight >= SHORT_MIN_WEIGHT &&
		weight <= SHORT_MAX_WEIGHT)
		*word++ = short_header(negative, weight, scale);
	else
	{
		*word++ = (negative ? LONG_NEGATIVE : 0) | scale;
		*word++ = (uint16) weight;
	}

	while (last < count && digits[last] == 0)
		last++;
	while (count > last)
		*word++ = digits[--count];
	SET_VARSIZE(out, (char *) word - out);
	return VARSIZE(out);
}

static pg_noinline Size
write_scaled(char *out, bool negative, uint64 magnitude, int scale)
{
	uint16 digits[MAXINT8LEN / BASE_DECIMALS + 1];
	int count = 0;

	for (; magnitude != 0; magnitude /= NUMERIC_BASE)
		digits[count++] = magnitude % NUMERIC_BASE;
	return write_digits(out, negative, digits, count, scale);
}

/* The four digits of a magnitude below SMALL_LIMIT, the first in the lowest bits. */
static inline uint64
pack_digits(uint64 magnitude)
{
	/* No division waits for another. What overflows in one term, the next takes away.
	 */
	uint64 first_three = magnitude / NUMERIC_BASE;
	uint64 first_two = magnitude / ((uint64) NUMERIC_BASE * NUMERIC_BASE);
	uint64 first = magnitude / ((uint64) NUMERIC_BASE * NUMERIC_BASE * NUMERIC_BASE);

	return (magnitude << 48) +
		   first_three * ((UINT64CONST(1) << 32) - ((uint64) NUMERIC_BASE << 48)) +
		   first_two * ((UINT64CONST(1) << 16) - ((uint64) NUMERIC_BASE << 32)) +
		   first * (1 - ((uint64) NUMERIC_BASE << 16));
}

/*
 * The common case: packed digits, not all zero, of which fraction_digits follow the
 * point. Sizes of numbers are unpredictable, so this has no branch.
 */
static inline Size
write_packed(char *out, bool negative, uint64 digits, int fraction_digits, int scale)
{
	uint16 *words = (uint16 *) (out + VARHDRSZ);
	uint32 first = (uint32) pg_rightmost_one_pos64(digits) / 16;
	uint32 last = (uint32) pg_leftmost_one_pos64(digits) / 16;
	Size size = VARHDRSZ + (2 + last - first) * sizeof(uint16);

	digits >>= first * 16;
#ifdef WORDS_BIGENDIAN
	for (int i = 0; i < 4; i++)
		words[i + 1] = (uint16) (digits >> i * 16);
#else
	memcpy(words + 1, &digits, sizeof(digits));
#endif
	SET_VARSIZE(out, size);
	words[0] = short_header(negative, 3 - (int) first - fraction_digits, scale);
	return size;
}

static Size
write_zero(char *out)
{
	SET_VARSIZE(out, VARHDRSZ + sizeof(uint16));
	*(uint16 *) (out + VARHDRSZ) = short_header(false, 0, 0);
	return VARHDRSZ + sizeof(uint16);
}

Size
numeric_write_integer(char *out, bool negative, uint64 magnitude)
{
	if (magnitude == 0)
		return write_zero(out);
	if (magnitude >= SMALL_LIMIT)
		return write_scaled(out, negative, magnitude, 0);
	return write_packed(out, negative, pack_digits(magnitude), 0, 0);
}

/* From what float4out and float8out print, such as -1.25e-07. */
static Size
write_printed(char *out, const char *text)
{
	bool negative = *text == '-';
	bool after_point = false;
	uint64 magnitude = 0;
	int scale = 0;

	for (text += negative; *text != '\0' && *text != 'e'; text++)
	{
		if (*text == '.')
			after_point = true;
		else
		{
			magnitude = magnitude * 10 + (*text - '0');
			scale += after_point;
		}
	}
	if (*text == 'e')
		scale -= (int) strtol(text + 1, NULL, 10);
	return write_scaled(out, negative, magnitude, scale);
}

Size
numeric_write_float(char *out, float value)
{
	char text[FLOAT_SHORTEST_DECIMAL_LEN];

	float_to_shortest_decimal_buf(value, text);
	return write_printed(out, text);
}

static pg_noinline Size
write_long_double(char *out, double value)
{
	char text[DOUBLE_SHORTEST_DECIMAL_LEN];

	double_to_shortest_decimal_buf(value, text);
	return write_printed(out, text);
}

/*
 * No two decimals of up to 15 digits read as the same double. So if rounding to
 * such a decimal gives the double back, that decimal less its trailing zeros is the
 * shortest. The division that tests this is as exact as strtod(), because both of
 * its operands are exact.
 */
Size
numeric_write_double(char *out, double value)
{
	static const double factors[] = {1, 1e4, 1e8, 1e12};
	double size = fabs(value);
	int fraction_digits = (size < 1e3) + (size < 1e7) + (size < 1e11);
	int64 magnitude;
	uint64 digits;
	uint32 last_digit;
	int last;
	int scale;

	if (!(size < 1e15))
		return write_long_double(out, value);
	magnitude = (int64) (size * factors[fraction_digits] + 0.5);
	if ((double) ((double) magnitude / factors[fraction_digits]) != size)
		return write_long_double(out, value);
	if (magnitude == 0)
		return write_zero(out);

	digits = pack_digits(magnitude);
	last = pg_leftmost_one_pos64(digits) >> 4;
	last_digit = (uint32) (digits >> last * 16);
	scale = (fraction_digits + last - 3) * BASE_DECIMALS - (last_digit % 10 == 0) -
			(last_digit % 100 == 0) - (last_digit % 1000 == 0);
	return write_packed(out, value < 0, digits, fraction_digits, Max(scale, 0));
}

static pg_noinline Size
write_long_decimal(char *out, const Value *decimal)
{
	const uint8 *bytes = (const uint8 *) decimal->bytes;
	bool negative = bytes[0] >= 0x80;
	int count = (int) (decimal->length + 1) / 2;
	uint16 few[FEW_BINARY_DIGITS + RADIX_ROOM(FEW_BINARY_DIGITS) + 1];
	uint16 *binary = count <= FEW_BINARY_DIGITS
						 ? few
						 : palloc((count + RADIX_ROOM(count) + 1) * sizeof(uint16));
	uint16 *converted = binary + count;
	uint32 carry = negative;
	Size size;

	memset(binary, 0, count * sizeof(uint16));
	for (uint32 i = 0; i < decimal->length; i++)
	{
		uint8 byte = bytes[decimal->length - 1 - i];

		carry += negative ? (uint8) ~byte : byte;
		binary[i / 2] |= (carry & 0xFF) << i % 2 * 8;
		carry >>= 8;
	}
	count = radix_convert(binary, count, RADIX_DECIMAL, converted);
	size = write_digits(out, negative, converted, count, decimal->scale);
	if (binary != few)
		pfree(binary);
	return size;
}

Size
numeric_write_decimal(char *out, const Value *decimal)
{
	const uint8 *bytes = (const uint8 *) decimal->bytes;
	bool negative = bytes[0] >= 0x80;
	int scale = decimal->scale;
	int padding = -scale & (BASE_DECIMALS - 1);
	uint64 magnitude = negative ? PG_UINT64_MAX : 0;

	if (decimal->length > sizeof(uint64))
		return write_long_decimal(out, decimal);

	/* Most amounts have one to three bytes, and which is unpredictable. */
	if (decimal->length <= 3)
	{
		uint32 bits = (uint32) bytes[0] << 24 | bytes[decimal->length / 2] << 16 |
					  bytes[decimal->length - 1] << 8;

		magnitude = (uint64) ((int64) (int32) bits >> (32 - 8 * decimal->length));
	}
	else
	{
		for (uint32 i = 0; i < decimal->length; i++)
			magnitude = magnitude << 8 | bytes[i];
	}
	if (negative)
		magnitude = -magnitude;

	if (unlikely(magnitude == 0 || magnitude >= SMALL_LIMIT / 1000 || scale < 0 ||
				 scale > SHORT_MAX_SCALE))
		return write_scaled(out, negative, magnitude, scale);
	return write_packed(out, negative, pack_digits(magnitude * powers_of_ten[padding]),
						(scale + padding) / BASE_DECIMALS, scale);
}

bool
value_set_decimal(Value *out, const char *bytes, Size length, int64 scale,
				  Failure *failure)
{
	if (unlikely(length == 0))
		return fail(failure, ERRCODE_INVALID_BINARY_REPRESENTATION,
					"decimal has no digits");

	/* A fixed-size decimal is mostly copies of its sign. */
	while (length > sizeof(uint64) && (int8) bytes[0] == ((int8) bytes[1] < 0 ? -1 : 0))
	{
		bytes++;
		length--;
	}

	/* A byte is worth just under 2.41 decimals. */
	if (unlikely(scale > MAX_NUMERIC_SCALE || scale < PG_INT16_MIN ||
				 (int64) length * 241 / 100 + 1 - scale > MAX_WHOLE_DECIMALS))
	{
		fail(failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
			 "decimal does not fit in numeric");
		return failure_detail(failure,
							  "The limit is %d digits before the point and %d after.",
							  MAX_WHOLE_DECIMALS, MAX_NUMERIC_SCALE);
	}
	*out = (Value){.kind = VALUE_DECIMAL,
				   .scale = (int16) scale,
				   .length = (uint32) length,
				   .bytes = bytes};
	return true;
}

Numeric
value_to_numeric(const Value *value)
{
	char *out;

	if (value->kind == VALUE_DECIMAL)
		numeric_write_decimal(out = palloc(numeric_decimal_room(value)), value);
	else if (value->kind == VALUE_INTEGER)
		numeric_write_signed(out = palloc(NUMERIC_ROOM), value->integer);
	else if (value->kind == VALUE_UNSIGNED)
		numeric_write_integer(out = palloc(NUMERIC_ROOM), false, value->natural);
	else if (value->kind == VALUE_FLOAT && isfinite(value->real))
		numeric_write_float(out = palloc(NUMERIC_ROOM), (float) value->real);
	else if (value->kind == VALUE_DOUBLE && isfinite(value->real))
		numeric_write_double(out = palloc(NUMERIC_ROOM), value->real);
	else
		return NULL;
	return (Numeric) out;
}
