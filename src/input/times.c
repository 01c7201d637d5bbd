/*
 * times.c
 *		Reading ISO 8601 dates, times and durations out of jsonb strings.
 *
 * The server's parser will not do: it rounds to microseconds, and what it makes
 * of a string depends on DateStyle, TimeZone and, for "now", the clock.
 */
#include "postgres.h"

#include "common/int.h"
#include "utils/datetime.h"

#include "input/input.h"

#define MAX_YEAR_DIGITS 7
#define MAX_OFFSET_HOURS 23
#define NANOS_PER_MILLI 1000000

typedef struct Scanner
{
	const char *next;
	const char *end;
} Scanner;

static Scanner
scanner_for(const JsonbValue *string)
{
	return (Scanner){string->val.string.val,
					 string->val.string.val + string->val.string.len};
}

static bool
at_end(const Scanner *scanner)
{
	return scanner->next == scanner->end;
}

/* Takes a symbol, or a capital letter in either case. */
static inline bool
take(Scanner *scanner, char symbol)
{
	bool is_letter = symbol >= 'A' && symbol <= 'Z';

	if (at_end(scanner) || (*scanner->next != symbol &&
							!(is_letter && *scanner->next == symbol - 'A' + 'a')))
		return false;
	scanner->next++;
	return true;
}

static int
digits_ahead(const Scanner *scanner)
{
	const char *next = scanner->next;

	while (next < scanner->end && *next >= '0' && *next <= '9')
		next++;
	return (int) (next - scanner->next);
}

/* count is small enough not to overflow. */
static inline bool
take_digits(Scanner *scanner, int count, int64 *out)
{
	const char *digits = scanner->next;
	int64 number = 0;

	if (scanner->end - digits < count)
		return false;
	for (int i = 0; i < count; i++)
	{
		if (digits[i] < '0' || digits[i] > '9')
			return false;
		number = number * 10 + (digits[i] - '0');
	}
	scanner->next += count;
	*out = number;
	return true;
}

/* An optional fraction of a second, with nothing but zeros past nanoseconds. */
static bool
take_fraction(Scanner *scanner, int32 *nanos)
{
	int32 unit = NANOS_PER_SECOND;
	int count;

	*nanos = 0;
	if (!take(scanner, '.') && !take(scanner, ','))
		return true;
	count = digits_ahead(scanner);
	for (int i = 0; i < count; i++)
	{
		int digit = *scanner->next++ - '0';

		unit /= 10;
		if (unit == 0 && digit != 0)
			return false;
		*nanos += digit * unit;
	}
	return count > 0;
}

/* Takes the era off the far end, where to_jsonb() puts it. */
static bool
take_bc(Scanner *scanner)
{
	if (scanner->end - scanner->next < 3 || memcmp(scanner->end - 3, " BC", 3) != 0)
		return false;
	scanner->end -= 3;
	return true;
}

static bool
take_date(Scanner *scanner, int32 *days)
{
	bool bc = take_bc(scanner);
	bool negative = !bc && !take(scanner, '+') && take(scanner, '-');
	int width = digits_ahead(scanner);
	bool extended = width != sizeof("YYYYMMDD") - 1;
	int64 year, month, day;

	if (!extended)
		width = 4;
	if (width < 4 || width > MAX_YEAR_DIGITS || !take_digits(scanner, width, &year) ||
		take(scanner, '-') != extended || !take_digits(scanner, 2, &month) ||
		take(scanner, '-') != extended || !take_digits(scanner, 2, &day) ||
		(bc && year == 0))
		return false;

	if (bc || negative)
		year = bc - year; /* 1 BC is the year 0 */
	if (month < 1 || month > MONTHS_PER_YEAR || day < 1 ||
		day > day_tab[isleap(year)][month - 1] || !IS_VALID_JULIAN(year, month, day))
		return false;
	*days = date2j((int) year, (int) month, (int) day) - UNIX_EPOCH_JDATE;
	return true;
}

/* Hours, then perhaps minutes, then perhaps seconds. Gives how many, or 0. */
static int
take_clock(Scanner *scanner, int64 *seconds)
{
	bool extended = digits_ahead(scanner) == 2;
	int parts = 0;

	*seconds = 0;
	for (int unit = SECS_PER_HOUR; unit > 0; unit /= 60, parts++)
	{
		int64 part;

		if (parts > 0 && !(extended ? take(scanner, ':') : digits_ahead(scanner) > 0))
			break;
		if (!take_digits(scanner, 2, &part) || part >= 60)
			return 0;
		*seconds += part * unit;
	}
	return parts;
}

/* Up to 24:00:00, the end of the day. */
static bool
take_time(Scanner *scanner, InputTime *out)
{
	int parts = take_clock(scanner, &out->seconds);

	if (parts == 0 || (parts == 3 && !take_fraction(scanner, &out->nanos)))
		return false;
	return out->seconds + (out->nanos > 0) <= SECS_PER_DAY;
}

static bool
take_offset(Scanner *scanner, int64 *seconds)
{
	bool west;

	take(scanner, ' ');
	if (take(scanner, 'Z'))
		return true;
	west = take(scanner, '-');
	if ((!west && !take(scanner, '+')) || take_clock(scanner, seconds) == 0 ||
		*seconds / SECS_PER_HOUR > MAX_OFFSET_HOURS)
		return false;
	if (west)
		*seconds = -*seconds;
	return true;
}

static bool
fail_spelling(Failure *failure, const JsonbValue *value, const char *what,
			  const char *example)
{
	if (input_is_word(value, "infinity") || input_is_word(value, "-infinity"))
		return fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
					"an infinite %s cannot be encoded", what);
	fail(failure, ERRCODE_INVALID_PARAMETER_VALUE, "string is not a valid %s", what);
	return failure_hint(failure, "Use ISO 8601, such as \"%s\".", example);
}

bool
input_date(const JsonbValue *value, int32 *out, Failure *failure)
{
	Scanner scanner;

	if (value->type != jbvString)
		return fail_expected(failure, "a date", value);
	scanner = scanner_for(value);
	return (take_date(&scanner, out) && at_end(&scanner)) ||
		   fail_spelling(failure, value, "date", "2024-01-31");
}

bool
input_time(const JsonbValue *value, InputTime *out, Failure *failure)
{
	Scanner scanner;

	if (value->type != jbvString)
		return fail_expected(failure, "a time", value);
	scanner = scanner_for(value);
	*out = (InputTime){0};
	take(&scanner, 'T');
	if (!take_time(&scanner, out) || !at_end(&scanner))
		return fail_spelling(failure, value, "time", "12:34:56.789");
	return out->seconds < SECS_PER_DAY ||
		   fail(failure, ERRCODE_INVALID_PARAMETER_VALUE, "time is outside the day");
}

static bool
take_timestamp(Scanner *scanner, InputTime *out, bool *has_time, bool *has_offset)
{
	int32 days;
	int64 offset = 0;

	if (!take_date(scanner, &days))
		return false;
	*has_time = take(scanner, 'T') || take(scanner, ' ');
	if (*has_time && !take_time(scanner, out))
		return false;
	*has_offset = *has_time && !at_end(scanner);
	if (*has_offset && !take_offset(scanner, &offset))
		return false;
	out->seconds += (int64) days * SECS_PER_DAY - offset;
	return at_end(scanner);
}

bool
input_timestamp(const JsonbValue *value, bool local, InputTime *out, Failure *failure)
{
	Scanner scanner;
	bool has_time;
	bool has_offset;

	if (value->type != jbvString)
		return fail_expected(failure, "a timestamp", value);
	scanner = scanner_for(value);
	*out = (InputTime){0};
	if (!take_timestamp(&scanner, out, &has_time, &has_offset))
		return fail_spelling(failure, value, "timestamp",
							 local ? "2024-01-31T12:34:56.789"
								   : "2024-01-31T12:34:56.789+00:00");
	if (local && has_offset)
		return fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
					"a local timestamp cannot have a time zone offset");
	out->assumed = local ? !has_time : !has_offset;
	return true;
}

bool
input_time_units(InputTime time, int scale, int64 *out, Failure *failure)
{
	int64 per_second = 1;
	int64 unit;
	int64 fraction;

	for (int i = 0; i < scale; i++)
		per_second *= 10;
	unit = NANOS_PER_SECOND / per_second;
	if (time.nanos % unit != 0)
	{
		fail(failure, ERRCODE_INVALID_PARAMETER_VALUE, "time is too precise");
		failure_detail(failure, "The type holds %d digits after the second.", scale);
		return failure_hint(failure, "Round it first, with date_trunc() or a cast.");
	}

	/* The earliest instants fit, though their whole seconds alone would not. */
	fraction = time.nanos / unit;
	if (time.seconds < 0)
	{
		time.seconds++;
		fraction -= per_second;
	}
	if (pg_mul_s64_overflow(time.seconds, per_second, out) ||
		pg_add_s64_overflow(*out, fraction, out))
		return fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
					"timestamp is out of range");
	return true;
}

/* Adds a component such as "3D" to total, if that is what comes next. */
static bool
take_component(Scanner *scanner, char designator, int64 unit, int64 *total)
{
	/* Enough for any count that fits, and too few to overflow total. */
	const int max_digits = 12;
	Scanner ahead = *scanner;
	int width = digits_ahead(&ahead);
	int64 count;
	int32 nanos = 0;

	if (width == 0 || width > max_digits || !take_digits(&ahead, width, &count) ||
		(designator == 'S' && !take_fraction(&ahead, &nanos)) ||
		nanos % NANOS_PER_MILLI != 0 || !take(&ahead, designator))
		return false;
	*total += count * unit + nanos / NANOS_PER_MILLI;
	*scanner = ahead;
	return true;
}

static bool
take_duration(Scanner *scanner, int64 *months, int64 *days, int64 *milliseconds)
{
	bool any;

	if (!take(scanner, 'P'))
		return false;
	any = take_component(scanner, 'Y', MONTHS_PER_YEAR, months);
	any |= take_component(scanner, 'M', 1, months);
	any |= take_component(scanner, 'W', 7, days);
	any |= take_component(scanner, 'D', 1, days);
	if (take(scanner, 'T'))
	{
		any = take_component(scanner, 'H', INT64CONST(1000) * SECS_PER_HOUR,
							 milliseconds);
		any |= take_component(scanner, 'M', INT64CONST(1000) * SECS_PER_MINUTE,
							  milliseconds);
		any |= take_component(scanner, 'S', 1000, milliseconds);
	}
	return any && at_end(scanner);
}

bool
input_duration(const JsonbValue *value, InputDuration *out, Failure *failure)
{
	Scanner scanner;
	int64 months = 0;
	int64 days = 0;
	int64 milliseconds = 0;

	if (value->type != jbvString)
		return fail_expected(failure, "a duration", value);
	scanner = scanner_for(value);
	if (!take_duration(&scanner, &months, &days, &milliseconds))
		fail_spelling(failure, value, "duration", "P1M2DT3.004S");
	else if (Max(Max(months, days), milliseconds) > PG_UINT32_MAX)
		fail(failure, ERRCODE_INVALID_PARAMETER_VALUE, "duration is out of range");
	else
	{
		*out = (InputDuration){(uint32) months, (uint32) days, (uint32) milliseconds};
		return true;
	}
	return failure_detail(
		failure,
		"A duration holds whole months, days and milliseconds, each from 0 to %u.",
		PG_UINT32_MAX);
}
