/*
 * datum_scalar.c
 *		Values as scalar datums.
 *
 * A pair of value and type that is not handled here goes through text, which
 * gives the same result more slowly. Dates and times are the exception: they have
 * no text outside years 1 to 9999.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "catalog/pg_type.h"
#include "common/int.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/timestamp.h"
#include "utils/uuid.h"

#include "input/input.h"
#include "support/byte_order.h"
#include "output/datum_target.h"

#define UNIX_EPOCH_DAYS ((int64) (UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE))
#define NANOSECONDS_PER_SECOND 1000000000

/* What Debezium sends for a TOASTed value that an update left alone. It is not JSON. */
#define DEBEZIUM_UNAVAILABLE "__debezium_unavailable_value"

static bool
is_instant(const Value *value)
{
	return value->kind == VALUE_TIMESTAMP || value->kind == VALUE_LOCAL_TIMESTAMP;
}

/*
 * Whether value->integer is the number that was written. A date or time goes into
 * a numeric column as that number, as Debezium's would from decode().
 */
static bool
is_count(const Value *value)
{
	return value->kind == VALUE_INTEGER || value->kind == VALUE_DATE ||
		   value->kind == VALUE_TIME || value->kind == VALUE_INFINITY ||
		   (is_instant(value) && value->scale > 0);
}

static int64
floor_divide(int64 dividend, int64 divisor, int64 *remainder)
{
	int64 borrow = dividend % divisor < 0;

	*remainder = dividend % divisor + borrow * divisor;
	return dividend / divisor - borrow;
}

/* Splits a time or an instant into whole seconds and what remains. */
static int64
split_seconds(const Value *value, int64 *microseconds)
{
	static const int64 units_per_second[] = {1, 1000, 1000000, NANOSECONDS_PER_SECOND};
	int64 units = units_per_second[value->scale / 3];
	int64 fraction;
	int64 seconds = floor_divide(value->integer, units, &fraction);

	fraction *= NANOSECONDS_PER_SECOND / units;
	if (is_instant(value))
		fraction += value->length;

	/* The very arithmetic of the input functions, so that halves round alike. */
	*microseconds =
		(int64) rint((double) fraction / NANOSECONDS_PER_SECOND * USECS_PER_SEC);
	return seconds;
}

/* A time or an instant, plus some seconds. False on overflow. */
static bool
count_microseconds(const Value *value, int64 added_seconds, int64 *result)
{
	int64 fraction;
	int64 seconds;

	if (value->scale == 6 && value->length == 0)
		return !pg_add_s64_overflow(value->integer, added_seconds * USECS_PER_SEC,
									result);
	seconds = split_seconds(value, &fraction);
	return !pg_add_s64_overflow(seconds, added_seconds, &seconds) &&
		   !pg_mul_s64_overflow(seconds, USECS_PER_SEC, result) &&
		   !pg_add_s64_overflow(*result, fraction, result);
}

static Datum
apply_typmod(PGFunction coercion, Datum datum, const DatumTarget *target)
{
	return target->typmod < 0
			   ? datum
			   : DirectFunctionCall2(coercion, datum, Int32GetDatum(target->typmod));
}

/* The next four return false if the value is out of the type's range. */

static bool
as_date(const Value *value, Datum *out)
{
	int64 days = value->integer;
	int64 rest;

	if (is_instant(value))
		days = floor_divide(split_seconds(value, &rest), SECS_PER_DAY, &rest);
	if (pg_add_s64_overflow(days, UNIX_EPOCH_DAYS, &days) || !IS_VALID_DATE(days))
		return false;
	*out = DateADTGetDatum((DateADT) days);
	return true;
}

/* With or without time zone: a value that has none is taken as UTC. */
static bool
as_timestamp(const Value *value, const DatumTarget *target, Datum *out)
{
	Timestamp result;

	if (value->kind == VALUE_DATE)
	{
		if (!as_date(value, out) ||
			pg_mul_s64_overflow(DatumGetDateADT(*out), USECS_PER_DAY, &result))
			return false;
	}
	else if (!count_microseconds(value, UNIX_EPOCH_DAYS * SECS_PER_DAY, &result))
		return false;
	if (!IS_VALID_TIMESTAMP(result))
		return false;

	/* Rounding can carry it past the end. */
	*out = apply_typmod(timestamp_scale, TimestampGetDatum(result), target);
	return IS_VALID_TIMESTAMP(DatumGetTimestamp(*out));
}

static bool
as_time(const Value *value, const DatumTarget *target, Datum *out)
{
	TimeADT result;

	if (!count_microseconds(value, 0, &result) || result < 0 || result > USECS_PER_DAY)
		return false;
	*out = apply_typmod(time_scale, TimeADTGetDatum(result), target);
	return true;
}

static bool
as_interval(const Value *value, const DatumTarget *target, Datum *out)
{
	/* Leaves room for rounding to the typmod, which would raise on overflow. */
	const int64 longest = PG_INT64_MAX - USECS_PER_SEC;
	Interval *result = palloc0(sizeof(Interval));

	if (value->kind == VALUE_DURATION)
	{
		uint32 months = read_little_endian32(value->bytes);
		uint32 days = read_little_endian32(value->bytes + 4);

		if (months > PG_INT32_MAX || days > PG_INT32_MAX)
			return false;
		result->month = (int32) months;
		result->day = (int32) days;
		result->time = (int64) read_little_endian32(value->bytes + 8) * 1000;
	}
	else if (!count_microseconds(value, 0, &result->time) || result->time > longest ||
			 result->time < -longest)
		return false;
	*out = apply_typmod(interval_scale, IntervalPGetDatum(result), target);
	return true;
}

static bool
as_integer(int64 number, const DatumTarget *target, Datum *out)
{
	switch (target->type)
	{
		case INT2OID:
			*out = Int16GetDatum((int16) number);
			return number >= PG_INT16_MIN && number <= PG_INT16_MAX;
		case INT4OID:
			*out = Int32GetDatum((int32) number);
			return number >= PG_INT32_MIN && number <= PG_INT32_MAX;
		default:
			*out = Int64GetDatum(number);
			return true;
	}
}

/* Also of a decimal with nothing but zeros after its point. */
static bool
whole_number(const Value *value, int64 *out)
{
	JsonbValue number = {.type = jbvNull};
	Failure ignored;

	if (likely(is_count(value)))
	{
		*out = value->integer;
		return true;
	}
	if (value->kind == VALUE_DECIMAL)
		number =
			(JsonbValue){.type = jbvNumeric, .val.numeric = value_to_numeric(value)};
	else if (value->kind == VALUE_JSONB)
		input_root(value->jsonb, &number);
	return number.type == jbvNumeric &&
		   input_integer(&number, PG_INT64_MIN, PG_INT64_MAX, out, &ignored);
}

/* Its shortest text would give a large one other last digits. */
static bool
whole_real(const Value *value, int64 *out)
{
	if ((value->kind != VALUE_FLOAT && value->kind != VALUE_DOUBLE) ||
		!FLOAT8_FITS_IN_INT64(value->real) || rint(value->real) != value->real)
		return false;
	*out = (int64) value->real;
	return true;
}

/* For the pairs that a conversion would round without a word. */
static bool
is_held_exactly(const Value *value, const DatumTarget *target)
{
	int64 fraction;

	if (target->type == FLOAT4OID && value->kind == VALUE_DOUBLE)
		return !isfinite(value->real) ||
			   (fabs(value->real) <= FLT_MAX && (float) value->real == value->real);
	if (target->type == DATEOID && is_instant(value))
		return split_seconds(value, &fraction) % SECS_PER_DAY == 0 && fraction == 0;
	return true;
}

/* Most UUIDs travel as strings, and the server's own parser is slow. */
bool
value_to_uuid(const Value *value, char *uuid)
{
	JsonbValue string = {.type = jbvString};
	Failure ignored;

	if (value->kind == VALUE_UUID)
		memcpy(uuid, value->bytes, UUID_LEN);
	if (value->kind != VALUE_STRING)
		return value->kind == VALUE_UUID;
	string.val.string.val = unconstify(char *, value->bytes);
	string.val.string.len = (int) value->length;
	return input_uuid(&string, uuid, &ignored);
}

/* Whether a decimal is sure to be neither rounded nor refused by a numeric column. */
static bool
decimal_fits_typmod(const Value *value, int32 typmod)
{
	int64 most_digits;

	if (typmod < 0)
		return true;

	/* A bit is just under 0.302 digits, and one bit is the sign. */
	most_digits = ((int64) value->length * BITS_PER_BYTE - 1) * 302 / 1000 + 1;
	typmod -= VARHDRSZ;
	return value->scale == (typmod & 0xffff) && value->scale <= NUMERIC_MAX_PRECISION &&
		   most_digits <= typmod >> 16;
}

/* The server's JSON parser is bounded only by the stack, and raises at its end. */
static bool
json_is_too_deep(const char *json, Size length)
{
	bool in_string = false;
	int depth = 0;

	for (Size i = 0; i < length && depth <= MAX_NESTING; i++)
	{
		if (json[i] == '"')
			in_string = !in_string;
		else if (in_string)
			i += json[i] == '\\';
		else if (json[i] == '[' || json[i] == '{')
			depth++;
		else if (json[i] == ']' || json[i] == '}')
			depth--;
	}
	return depth > MAX_NESTING;
}

static bool
as_json(const Value *value, DatumTarget *target, Datum *out, Failure *failure)
{
	static const Value unavailable = {.kind = VALUE_STRING,
									  .bytes = DEBEZIUM_UNAVAILABLE,
									  .length = sizeof(DEBEZIUM_UNAVAILABLE) - 1};
	Jsonb *jsonb;

	if (value->kind == VALUE_JSON_TEXT && value->length == unavailable.length &&
		memcmp(value->bytes, unavailable.bytes, unavailable.length) == 0)
		value = &unavailable;
	if (value->kind == VALUE_JSON_TEXT)
		return json_is_too_deep(value->bytes, value->length)
				   ? fail_too_deep(failure)
				   : datum_from_text(value, target, out, failure);

	jsonb = value_to_jsonb(value, failure);
	if (jsonb == NULL)
		return false;

	/* A datum must outlast the row or the plan that the value is in. */
	if (value->kind == VALUE_JSONB && target->type == JSONBOID)
		jsonb = DatumGetJsonbPCopy(JsonbPGetDatum(jsonb));
	*out = target->type == JSONBOID
			   ? JsonbPGetDatum(jsonb)
			   : PointerGetDatum(jsonb_to_json_text(jsonb, failure));
	if (value->kind != VALUE_JSONB && target->type != JSONBOID)
		pfree(jsonb);
	return DatumGetPointer(*out) != NULL;
}

bool
datum_from_scalar(const Value *value, DatumTarget *target, Datum *out, Failure *failure)
{
	const int time_overflow = ERRCODE_DATETIME_VALUE_OUT_OF_RANGE;
	ValueKind kind = value->kind;
	Value calendar;
	int64 whole;

	if (unlikely(kind == VALUE_NUL_STRING))
		return value_check_no_nul(value, failure);
	if (unlikely(target->exact) && !is_held_exactly(value, target))
	{
		fail_misfit(failure, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, target);
		failure->detail = "It would be rounded.";
		return false;
	}
	if (unlikely(kind == VALUE_RECORD) &&
		value_from_calendar_fields(value, target->type, &calendar))
		return datum_from_scalar(&calendar, target, out, failure);

	switch (target->type)
	{
		case BOOLOID:
			if (kind != VALUE_TRUE && kind != VALUE_FALSE)
				break;
			*out = BoolGetDatum(kind == VALUE_TRUE);
			return true;
		case INT2OID:
		case INT4OID:
		case INT8OID:
			if (!whole_number(value, &whole) &&
				!(target->exact && whole_real(value, &whole)))
				break;
			return as_integer(whole, target, out) ||
				   fail_misfit(failure, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, target);
		case FLOAT4OID:
			if (kind != VALUE_FLOAT)
				break;
			*out = Float4GetDatum((float4) value->real);
			return true;
		case FLOAT8OID:
			if (kind != VALUE_DOUBLE && !is_count(value))
				break;
			*out = Float8GetDatum(kind == VALUE_DOUBLE ? value->real
													   : (float8) value->integer);
			return true;
		case NUMERICOID:
			if (is_count(value) && target->typmod >= 0)
				return datum_from_text(
					&(Value){.kind = VALUE_INTEGER, .integer = value->integer}, target,
					out, failure);
			if (is_count(value))
				*out = NumericGetDatum(int64_to_numeric(value->integer));
			else if (kind == VALUE_DECIMAL &&
					 decimal_fits_typmod(value, target->typmod))
				*out = NumericGetDatum(value_to_numeric(value));
			else
				break;
			return true;
		case TEXTOID:
		case BYTEAOID:
			if (kind != (target->type == TEXTOID ? VALUE_STRING : VALUE_BYTES))
				break;
			*out = PointerGetDatum(
				cstring_to_text_with_len(value->bytes, (int) value->length));
			return true;
		case UUIDOID:
			*out = PointerGetDatum(palloc(UUID_LEN));
			if (!value_to_uuid(value, DatumGetPointer(*out)))
				break;
			return true;
		case DATEOID:
			if (kind != VALUE_DATE && !is_instant(value))
				break;
			return as_date(value, out) || fail_misfit(failure, time_overflow, target);
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			if (kind != VALUE_DATE && !is_instant(value))
				break;
			return as_timestamp(value, target, out) ||
				   fail_misfit(failure, time_overflow, target);
		case TIMEOID:
			if (kind != VALUE_TIME)
				break;
			return as_time(value, target, out) ||
				   fail_misfit(failure, time_overflow, target);
		case INTERVALOID:
			if (kind != VALUE_DURATION && kind != VALUE_TIME)
				break;
			return as_interval(value, target, out) ||
				   fail_misfit(failure, time_overflow, target);
		case JSONOID:
		case JSONBOID:
			return as_json(value, target, out, failure);
		default:
			break;
	}
	return datum_from_text(value, target, out, failure);
}
