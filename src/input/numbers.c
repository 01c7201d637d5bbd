/*
 * numbers.c
 *		Reading integers, floats and decimals out of jsonb.
 *
 * A number of up to 16 digits is read as it is stored. Others, and all failures, go by
 * numeric's text, which is exact and has no exponent. The server's own casts would
 * round, and would throw their errors.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "common/int.h"
#include "common/shortest_dec.h"
#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"
#include "utils/float.h"
#include "utils/fmgrprotos.h"
#include "utils/numeric.h"

#include "input/input.h"
#include "support/numeric_layout.h"
#include "support/radix.h"

#define SMALL_DIGITS 4

static const int64 powers_of_ten[] = {1,
									  10,
									  100,
									  1000,
									  10000,
									  100000,
									  1000000,
									  10000000,
									  100000000,
									  1000000000,
									  10000000000,
									  100000000000,
									  1000000000000,
									  10000000000000,
									  100000000000000,
									  1000000000000000,
									  10000000000000000,
									  100000000000000000,
									  1000000000000000000};

/* The number is digits * 10^exponent. */
typedef struct SmallNumber
{
	int64 digits;
	int exponent;
} SmallNumber;

static inline bool
read_small(const JsonbValue *value, SmallNumber *out)
{
	const uint16 *words;
	int count;
	int weight;

	if (value->type != jbvNumeric || !VARATT_IS_4B_U(value->val.numeric))
		return false;
	words = (const uint16 *) VARDATA(value->val.numeric);
	count = (int) ((VARSIZE(value->val.numeric) - VARHDRSZ) / sizeof(uint16)) - 1;
	if ((words[0] & NUMERIC_FORM_MASK) != SHORT_FORM || count > SMALL_DIGITS)
		return false;

	weight = ((words[0] - SHORT_MIN_WEIGHT) & SHORT_WEIGHT_MASK) + SHORT_MIN_WEIGHT;
	out->exponent = count == 0 ? 0 : (weight + 1 - count) * BASE_DECIMALS;
	out->digits = 0;
	for (int i = 1; i <= count; i++)
		out->digits = out->digits * NUMERIC_BASE + words[i];
	if (words[0] & SHORT_NEGATIVE)
		out->digits = -out->digits;
	return true;
}

/* value * 10^scale, if value is small and that is a whole number that fits. */
static inline bool
read_small_scaled(const JsonbValue *value, int scale, int64 *out)
{
	SmallNumber number;
	int exponent;

	if (!read_small(value, &number))
		return false;
	exponent = number.exponent + scale;
	if (abs(exponent) >= (int) lengthof(powers_of_ten))
		return false;
	if (exponent >= 0)
		return !pg_mul_s64_overflow(number.digits, powers_of_ten[exponent], out);
	*out = number.digits / powers_of_ten[-exponent];
	return number.digits % powers_of_ten[-exponent] == 0;
}

static char *
number_text(const JsonbValue *number)
{
	return DatumGetCString(
		DirectFunctionCall1(numeric_out, NumericGetDatum(number->val.numeric)));
}

static bool
only_zeros(const char *digits)
{
	return digits[strspn(digits, "0")] == '\0';
}

/* Sets *overflow instead of failing, because only the caller knows its range. */
static bool
read_whole_number(const JsonbValue *value, bool *negative, uint64 *magnitude,
				  bool *overflow, Failure *failure)
{
	char *text;
	const char *next;
	bool whole;

	if (value->type != jbvNumeric)
		return fail_expected(failure, "an integer", value);

	text = number_text(value);
	*negative = text[0] == '-';
	for (next = text + *negative; *next != '\0' && *next != '.'; next++)
		*overflow |= pg_mul_u64_overflow(*magnitude, 10, magnitude) ||
					 pg_add_u64_overflow(*magnitude, *next - '0', magnitude);
	whole = *next == '\0' || only_zeros(next + 1);
	pfree(text);

	return whole || fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
						 "expected an integer, found a fraction");
}

static bool
fail_integer_range(Failure *failure, int64 min, uint64 max)
{
	fail(failure, ERRCODE_INVALID_PARAMETER_VALUE, "integer is out of range");
	return failure_detail(
		failure, "The range is " INT64_FORMAT " to " UINT64_FORMAT ".", min, max);
}

bool
input_integer(const JsonbValue *value, int64 min, int64 max, int64 *out,
			  Failure *failure)
{
	bool negative = false;
	bool overflow = false;
	uint64 magnitude = 0;

	if (likely(read_small_scaled(value, 0, out) && *out >= min && *out <= max))
		return true;
	if (!read_whole_number(value, &negative, &magnitude, &overflow, failure))
		return false;
	*out = (int64) (negative ? 0 - magnitude : magnitude);
	if (overflow || magnitude > (uint64) PG_INT64_MAX + negative || *out < min ||
		*out > max)
		return fail_integer_range(failure, min, max);
	return true;
}

bool
input_unsigned(const JsonbValue *value, uint64 max, uint64 *out, Failure *failure)
{
	bool negative = false;
	bool overflow = false;

	*out = 0;
	if (!read_whole_number(value, &negative, out, &overflow, failure))
		return false;
	if (overflow || negative || *out > max)
		return fail_integer_range(failure, 0, max);
	return true;
}

bool
input_real_text(const char *number, bool is_float, double *out, Failure *failure)
{
	errno = 0;
	*out = is_float ? strtof(number, NULL) : strtod(number, NULL);

	/* A subnormal result sets ERANGE too. */
	if (errno == ERANGE && (*out == 0 || isinf(*out)))
		return fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
					"number is out of range for type %s",
					is_float ? "float" : "double");
	return true;
}

static bool
read_real(const JsonbValue *value, bool is_float, double *out, Failure *failure)
{
	if (value->type == jbvNumeric)
	{
		char *text = number_text(value);
		bool fits = input_real_text(text, is_float, out, failure);

		pfree(text);
		return fits;
	}

	if (input_is_word(value, "NaN"))
		*out = get_float8_nan();
	else if (input_is_word(value, "Infinity"))
		*out = get_float8_infinity();
	else if (input_is_word(value, "-Infinity"))
		*out = -get_float8_infinity();
	else
		return fail_expected(failure, "a number", value);
	return true;
}

bool
input_float(const JsonbValue *value, float *out, Failure *failure)
{
	double real = 0;

	if (!read_real(value, true, &real, failure))
		return false;
	*out = (float) real;
	return true;
}

bool
input_double(const JsonbValue *value, double *out, Failure *failure)
{
	const int64 exact_limit = INT64CONST(1) << DBL_MANT_DIG;
	SmallNumber number;

	/* Both operands are exact, so the quotient is rounded as strtod() would. */
	if (likely(read_small(value, &number) && number.exponent <= 0 &&
			   -number.exponent < (int) lengthof(powers_of_ten) &&
			   number.digits < exact_limit && number.digits > -exact_limit))
	{
		*out = (double) number.digits / (double) powers_of_ten[-number.exponent];
		return true;
	}
	return read_real(value, false, out, failure);
}

bool
input_real_is_exact(const JsonbValue *value, double real, bool is_float)
{
	char digits[DOUBLE_SHORTEST_DECIMAL_LEN];
	Datum printed;
	bool equal;

	if (value->type != jbvNumeric)
		return true;

	if (is_float)
		float_to_shortest_decimal_buf((float) real, digits);
	else
		double_to_shortest_decimal_buf(real, digits);
	printed = DirectFunctionCall3(numeric_in, CStringGetDatum(digits),
								  ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
	equal = DatumGetBool(
		DirectFunctionCall2(numeric_eq, printed, NumericGetDatum(value->val.numeric)));
	pfree(DatumGetPointer(printed));
	return equal;
}

int
input_scale(const JsonbValue *number)
{
	return DatumGetInt32(
		DirectFunctionCall1(numeric_scale, NumericGetDatum(number->val.numeric)));
}

/* Appends the integer made of count digits and then some zeros. */
static void
append_twos_complement(StringInfo out, bool negative, const char *digits, int count,
					   int zeros)
{
	int total = count + zeros;
	int used = (total + BASE_DECIMALS - 1) / BASE_DECIMALS;
	uint16 *decimal = palloc0((used + RADIX_ROOM(used) + 1) * sizeof(uint16));
	uint16 *binary = decimal + used;
	uint8 sign = negative ? 0xff : 0;
	bool started = false;

	for (int i = 0; i < count; i++)
	{
		int place = total - 1 - i;

		decimal[place / BASE_DECIMALS] +=
			(digits[i] - '0') * powers_of_ten[place % BASE_DECIMALS];
	}

	/* One more digit, which is zero, makes room for the sign. */
	used = radix_convert(decimal, used, RADIX_BINARY, binary) + 1;

	/* -n is the complement of n - 1, and numeric has no negative zero. */
	for (int i = 0; negative && binary[i]-- == 0; i++)
		;

	for (int i = used * 2 - 1; i >= 0; i--)
	{
		uint8 byte = (uint8) (binary[i / 2] >> (i % 2 * 8)) ^ sign;

		if (!started && byte == sign && i > 0)
			continue;
		if (!started && IS_HIGHBIT_SET(byte ^ sign))
			appendStringInfoCharMacro(out, (char) sign);
		started = true;
		appendStringInfoCharMacro(out, (char) byte);
	}
	pfree(decimal);
}

/* False, with nothing appended, unless value is small and surely fits. */
static bool
append_small_decimal(const JsonbValue *value, int precision, int scale, StringInfo out)
{
	const int most_digits = lengthof(powers_of_ten) - 1;
	int64 limit =
		powers_of_ten[precision > 0 ? Min(precision, most_digits) : most_digits];
	int64 unscaled;
	uint64 bytes;
	int length;

	if (!read_small_scaled(value, scale, &unscaled) || unscaled >= limit ||
		unscaled <= -limit)
		return false;
	length =
		pg_leftmost_one_pos64((uint64) (unscaled < 0 ? ~unscaled : unscaled) << 1 | 1) /
			BITS_PER_BYTE +
		1;
	bytes = pg_hton64((uint64) unscaled);
	appendBinaryStringInfo(out, (char *) &bytes + sizeof(bytes) - length, length);
	return true;
}

static bool
append_unscaled(char *text, int precision, int scale, StringInfo out, Failure *failure)
{
	bool negative = text[0] == '-';
	char *digits = text + negative;
	char *point = strchr(digits, '.');
	int shown = point ? (int) strlen(point + 1) : 0;
	int kept = Min(shown, scale);
	int count;
	int zeros;

	if (point)
	{
		if (!only_zeros(point + 1 + kept))
		{
			fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
				 "number has too many digits after the point");
			return failure_detail(failure, "The scale is %d.", scale);
		}
		memmove(point, point + 1, kept);
		point[kept] = '\0';
	}
	digits += strspn(digits, "0");
	count = (int) strlen(digits);
	zeros = count > 0 ? scale - kept : 0;

	if (precision > 0 && count > precision - zeros)
	{
		fail(failure, ERRCODE_INVALID_PARAMETER_VALUE, "number has too many digits");
		return failure_detail(failure, "The precision is %d and the scale is %d.",
							  precision, scale);
	}
	append_twos_complement(out, negative, digits, count, zeros);
	return true;
}

bool
input_decimal(const JsonbValue *value, int precision, int scale, StringInfo out,
			  Failure *failure)
{
	char *text;
	bool fits;

	if (value->type != jbvNumeric)
		return fail_expected(failure, "a number", value);
	if (scale > MAX_NUMERIC_SCALE)
	{
		fail(failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED, "decimal scale is too large");
		return failure_detail(failure, "The limit is %d.", MAX_NUMERIC_SCALE);
	}

	if (likely(append_small_decimal(value, precision, scale, out)))
		return true;

	text = number_text(value);
	fits = append_unscaled(text, precision, scale, out, failure);
	pfree(text);
	return fits;
}
