/*
 * radix.c
 *		Converting long integers between binary and decimal.
 *
 * A digit at a time would take quadratic time, most of a second for the longest
 * numeric. So only short pieces are converted that way. Neighbours are then joined,
 * level by level, as high * power + low, with Karatsuba's multiplication.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "support/radix.h"

/* A piece has this many digits once converted; a power of two. */
#define PIECE 32

/* And this many before: the most for which even the next power of their radix fits. */
#define BINARY_PIECE 26
#define DECIMAL_PIECE 38

/* Shorter factors are multiplied the plain way. */
#define KARATSUBA_DIGITS 16

/* Takes the lowest digit off a number. Each division is by a constant. */
static inline uint16
take_digit(uint64 *number, uint32 radix)
{
	uint64 whole = *number;

	*number = radix == RADIX_BINARY ? whole / RADIX_BINARY : whole / RADIX_DECIMAL;
	return (uint16) (whole - *number * radix);
}

static int
convert_piece(const uint16 *digits, int count, uint32 to, uint16 *out)
{
	uint64 from = to == RADIX_BINARY ? RADIX_DECIMAL : RADIX_BINARY;
	int used = 0;

	while (count > 0)
	{
		uint64 carry = digits[--count];

		for (int i = 0; i < used; i++)
		{
			carry += out[i] * from;
			out[i] = take_digit(&carry, to);
		}
		while (carry != 0)
			out[used++] = take_digit(&carry, to);
	}
	return used;
}

/*
 * Multiplies as polynomials, so without carrying. A sum on the way may wrap around,
 * but no final coefficient does. product and scratch each have room for 2 * count.
 */
static void
multiply(const uint64 *a, const uint64 *b, Size count, uint64 *product, uint64 *scratch)
{
	Size half = count / 2;

	if (count == KARATSUBA_DIGITS)
	{
		memset(product, 0, 2 * count * sizeof(uint64));
		for (Size i = 0; i < count; i++)
			for (Size j = 0; j < count; j++)
				product[i + j] += a[i] * b[j];
		return;
	}

	CHECK_FOR_INTERRUPTS();
	for (Size i = 0; i < half; i++)
	{
		product[i] = a[i] + a[half + i];
		product[half + i] = b[i] + b[half + i];
	}
	multiply(product, product + half, half, scratch, scratch + count);
	multiply(a, b, half, product, scratch + count);
	multiply(a + half, b + half, half, product + count, scratch + count);
	for (Size i = 0; i < count; i++)
		scratch[i] -= product[i] + product[count + i];
	for (Size i = 0; i < count; i++)
		product[half + i] += scratch[i];
}

/* Replaces two neighbours of width digits with high * power + low. */
static void
join(uint16 *pair, const uint16 *power, Size width, uint32 radix)
{
	uint64 *factors = palloc(6 * width * sizeof(uint64));
	uint64 *product = factors + 2 * width;
	uint64 carry = 0;

	for (Size i = 0; i < width; i++)
	{
		factors[i] = pair[width + i];
		factors[width + i] = power[i];
	}
	multiply(factors, factors + width, width, product, product + 2 * width);
	for (Size i = 0; i < 2 * width; i++)
	{
		carry += product[i] + (i < width ? pair[i] : 0);
		pair[i] = take_digit(&carry, radix);
	}
	pfree(factors);
}

int
radix_convert(const uint16 *digits, int count, uint32 to, uint16 *out)
{
	int step = to == RADIX_BINARY ? DECIMAL_PIECE : BINARY_PIECE;
	uint16 first_power[DECIMAL_PIECE + 1] = {0};
	uint16 *result;
	uint16 *power;
	Size used;
	Size room;

	if (count <= step)
		return convert_piece(digits, count, to, out);

	used = (Size) (count + step - 1) / step * PIECE;
	room = pg_nextpower2_32(used);
	result = palloc0(room * sizeof(uint16));
	power = palloc0(room * sizeof(uint16));
	for (int at = 0; at < count; at += step)
		convert_piece(digits + at, Min(step, count - at), to,
					  result + (Size) at / step * PIECE);
	first_power[step] = 1;
	convert_piece(first_power, step + 1, to, power);

	for (Size width = PIECE; width < used; width *= 2)
	{
		for (Size at = 0; at + width < used; at += 2 * width)
			join(result + at, power, width, to);
		if (2 * width < used)
		{
			/* The square is the power joined to zero. */
			uint16 *square = palloc0(room * sizeof(uint16));

			memcpy(square + width, power, width * sizeof(uint16));
			join(square, power, width, to);
			pfree(power);
			power = square;
		}
	}

	while (used > 0 && result[used - 1] == 0)
		used--;
	memcpy(out, result, used * sizeof(uint16));
	pfree(result);
	pfree(power);
	return (int) used;
}
