/*
 * spelling.c
 *		The text of values that JSON has no type for.
 *
 * It is what to_jsonb() gives for the matching type with every setting at its
 * default and the time zone UTC. The server's own functions depend on those
 * settings and stop at microseconds.
 */
#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"
#include "utils/datetime.h"

#include "output/spelling.h"
#include "support/byte_order.h"

/* 0001-01-01 and 9999-12-31, in days since 1970. */
#define FIRST_DAY (-719162)
#define LAST_DAY 2932896

#define NANOS_PER_SECOND 1000000000

#define APPEND_LITERAL(out, literal)                                                   \
	((char *) memcpy(out, literal, sizeof(literal) - 1) + sizeof(literal) - 1)

#define TEN_PAIRS(tens)                                                                \
	tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens       \
		 "8" tens "9"

static inline char *
append_two_digits(char *out, uint32 number)
{
	static const char pairs[] =
		TEN_PAIRS("0") TEN_PAIRS("1") TEN_PAIRS("2") TEN_PAIRS("3") TEN_PAIRS("4")
			TEN_PAIRS("5") TEN_PAIRS("6") TEN_PAIRS("7") TEN_PAIRS("8") TEN_PAIRS("9");

	memcpy(out, pairs + 2 * (Size) number, 2);
	return out + 2;
}

/*
 * j2date() takes twice as long. Years are counted from March, which puts the leap day
 * last, and months then follow a line: five of them have 153 days.
 */
static inline char *
append_date(char *out, int64 days)
{
	const uint32 days_in_400_years = 146097;
	const uint32 days_in_4_years = 1461;
	const uint32 march_to_january = 306;
	uint32 quarter_days = 4 * ((uint32) (days - FIRST_DAY) + march_to_january) + 3;
	uint32 in_century = quarter_days % days_in_400_years | 3;
	uint32 day = in_century % days_in_4_years / 4;
	uint32 month = (5 * day + 2) / 153;
	uint32 is_next_year = day >= march_to_january;
	uint32 year = quarter_days / days_in_400_years * 100 +
				  in_century / days_in_4_years + is_next_year;

	out = append_two_digits(out, year / 100);
	out = append_two_digits(out, year % 100);
	*out++ = '-';
	out = append_two_digits(out, month + 3 - is_next_year * MONTHS_PER_YEAR);
	*out++ = '-';
	return append_two_digits(out, day - (153 * month + 2) / 5 + 1);
}

static inline char *
append_fraction(char *out, uint32 nanos)
{
	uint32 micros = nanos / 1000;

	if (nanos == 0)
		return out;
	*out++ = '.';
	out = append_two_digits(out, micros / 10000);
	out = append_two_digits(out, micros / 100 % 100);
	out = append_two_digits(out, micros % 100);
	if (nanos % 1000 != 0)
	{
		out = append_two_digits(out, nanos % 1000 / 10);
		*out++ = (char) ('0' + nanos % 10);
	}
	while (out[-1] == '0')
		out--;
	return out;
}

static inline char *
append_time(char *out, uint32 seconds, uint32 nanos)
{
	out = append_two_digits(out, seconds / SECS_PER_HOUR);
	*out++ = ':';
	out = append_two_digits(out, seconds / SECS_PER_MINUTE % MINS_PER_HOUR);
	*out++ = ':';
	out = append_two_digits(out, seconds % SECS_PER_MINUTE);
	return append_fraction(out, nanos);
}

/* Rounds down, so that the remainder is never negative. */
static inline int64
divide_down(int64 number, int64 divisor, uint32 *remainder)
{
	int64 rest = number % divisor;

	*remainder = (uint32) (rest < 0 ? rest + divisor : rest);
	return number / divisor - (rest < 0);
}

/* Splits a time or timestamp into days, seconds of the day and nanoseconds. */
static inline int64
split_time(const Value *value, uint32 *seconds, uint32 *nanos)
{
	int64 whole = value->integer;

	/* Each unit is spelled out so that its division is by a constant. */
	*nanos = 0;
	if (value->scale == 3)
	{
		whole = divide_down(whole, 1000, nanos);
		*nanos *= 1000000;
	}
	else if (value->scale == 6)
	{
		whole = divide_down(whole, 1000000, nanos);
		*nanos *= 1000;
	}
	else if (value->scale == 9)
		whole = divide_down(whole, NANOS_PER_SECOND, nanos);
	return divide_down(whole, SECS_PER_DAY, seconds);
}

static char *
append_timestamp(char *out, const Value *value)
{
	uint32 seconds;
	uint32 nanos;
	int64 days = split_time(value, &seconds, &nanos);

	if (days < FIRST_DAY || days > LAST_DAY)
		return out;
	out = append_date(out, days);
	*out++ = 'T';
	out = append_time(out, seconds, nanos + value->length);
	return value->kind == VALUE_TIMESTAMP ? APPEND_LITERAL(out, "+00:00") : out;
}

static char *
append_duration(char *out, const char *bytes)
{
	uint32 millis = read_little_endian32(bytes + 8);

	*out++ = 'P';
	out += pg_ultoa_n(read_little_endian32(bytes), out);
	*out++ = 'M';
	out += pg_ultoa_n(read_little_endian32(bytes + 4), out);
	out = APPEND_LITERAL(out, "DT");
	out += pg_ultoa_n(millis / 1000, out);
	out = append_fraction(out, millis % 1000 * 1000000);
	*out++ = 'S';
	return out;
}

static char *
append_uuid(char *out, const char *bytes)
{
	static const int group_sizes[] = {4, 2, 2, 2, 6};

	for (Size i = 0; i < lengthof(group_sizes); i++)
	{
		if (i > 0)
			*out++ = '-';
		out += hex_encode(bytes, group_sizes[i], out);
		bytes += group_sizes[i];
	}
	return out;
}

static char *
append_non_finite(char *out, double value)
{
	if (isnan(value))
		return APPEND_LITERAL(out, "NaN");
	if (value < 0)
		*out++ = '-';
	return APPEND_LITERAL(out, "Infinity");
}

Size
spell_value(char *out, const Value *value)
{
	uint32 seconds;
	uint32 nanos;

	switch (value->kind)
	{
		case VALUE_DATE:
			if (value->integer < FIRST_DAY || value->integer > LAST_DAY)
				return 0;
			return append_date(out, value->integer) - out;
		case VALUE_TIME:
			if (split_time(value, &seconds, &nanos) != 0)
				return 0;
			return append_time(out, seconds, nanos) - out;
		case VALUE_TIMESTAMP:
		case VALUE_LOCAL_TIMESTAMP:
			return append_timestamp(out, value) - out;
		case VALUE_DURATION:
			return append_duration(out, value->bytes) - out;
		case VALUE_INFINITY:
			return (value->scale < 0 ? APPEND_LITERAL(out, "-infinity")
									 : APPEND_LITERAL(out, "infinity")) -
				   out;
		case VALUE_UUID:
			return append_uuid(out, value->bytes) - out;
		case VALUE_FLOAT:
		case VALUE_DOUBLE:
			return append_non_finite(out, value->real) - out;
		default:
			elog(ERROR, "unrecognized value kind: %d", value->kind);
	}
}
