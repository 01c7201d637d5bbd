/*
 * encode_scalar.c
 *		Turning a jsonb scalar into a value of an Avro type, logical types included.
 */
#include "postgres.h"

#include "utils/uuid.h"

#include "formats/avro/encode_scalar.h"
#include "input/input.h"
#include "output/spelling.h"
#include "output/value.h"

StringMark
avro_string_mark(const AvroType *type)
{
	const char *mark =
		type->kind == AVRO_KIND_STRING ? avro_string_property(type, "pg.type") : NULL;

	if (!mark)
		return MARK_NONE;
	if (strcmp(mark, "json") == 0 || strcmp(mark, "jsonb") == 0)
		return MARK_JSON;
	return strcmp(mark, "numeric") == 0 ? MARK_NUMERIC : MARK_NONE;
}

/* initStringInfo() would take a kilobyte for each value. */
static StringInfoData
small_buffer(void)
{
	const int size = 16;

	return (StringInfoData){.data = palloc0(size), .maxlen = size};
}

static bool
read_time(const AvroType *type, const JsonbValue *value, InputTime *time,
		  Failure *failure)
{
	if (type->logical == AVRO_LOGICAL_TIME)
		return input_time(value, time, failure);
	return input_timestamp(value, type->logical == AVRO_LOGICAL_LOCAL_TIMESTAMP, time,
						   failure);
}

/* A date or a time may also be its raw number, as the decoder gives far ones. */
static bool
read_integer(const AvroType *type, const JsonbValue *value, int64 *out,
			 Failure *failure)
{
	int64 max = type->kind == AVRO_KIND_INT ? PG_INT32_MAX : PG_INT64_MAX;
	InputTime time;
	int32 days;

	if (type->logical == AVRO_LOGICAL_NONE || value->type == jbvNumeric)
		return input_integer(value, -max - 1, max, out, failure);
	if (type->logical != AVRO_LOGICAL_DATE)
		return read_time(type, value, &time, failure) &&
			   input_time_units(time, type->scale, out, failure);
	if (!input_date(value, &days, failure))
		return false;
	*out = days;
	return true;
}

static bool
append_decimal(const AvroType *type, const JsonbValue *value, StringInfo out,
			   Failure *failure)
{
	int padding;

	if (!input_decimal(value, type->precision, type->scale, out, failure))
		return false;

	/* A fixed extends the sign. */
	padding = type->kind == AVRO_KIND_FIXED ? type->count - out->len : 0;
	if (padding > 0)
	{
		if ((Size) type->count > MAX_RESULT_BYTES)
			return fail_too_large(failure);
		enlargeStringInfo(out, padding);
		memmove(out->data + padding, out->data, out->len + 1);
		memset(out->data, IS_HIGHBIT_SET(out->data[padding]) ? 0xff : 0, padding);
		out->len += padding;
	}
	return true;
}

/* The bytes of a big-decimal are an encoded pair: unscaled value, then scale. */
static bool
append_big_decimal(const JsonbValue *value, StringInfo out, Failure *failure)
{
	StringInfoData unscaled = small_buffer();
	int scale = value->type == jbvNumeric ? input_scale(value) : 0;
	AvroNode parts[2];

	if (!input_decimal(value, 0, scale, &unscaled, failure))
		return false;
	parts[0] = (AvroNode){
		.kind = AVRO_NODE_BYTES, .length = unscaled.len, .bytes = unscaled.data};
	parts[1] = (AvroNode){.kind = AVRO_NODE_LONG, .integer = scale};
	avro_fields_write(parts, lengthof(parts), out);
	pfree(unscaled.data);
	return true;
}

static void
append_little_endian(StringInfo out, uint32 number)
{
	for (int shift = 0; shift < 32; shift += 8)
		appendStringInfoChar(out, (char) (number >> shift));
}

static bool
append_bytes(const AvroType *type, const JsonbValue *value, StringInfo out,
			 Failure *failure)
{
	char uuid[UUID_LEN];
	InputDuration duration;

	switch (type->logical)
	{
		case AVRO_LOGICAL_DECIMAL:
			return append_decimal(type, value, out, failure);
		case AVRO_LOGICAL_BIG_DECIMAL:
			return append_big_decimal(value, out, failure);
		case AVRO_LOGICAL_UUID:
			if (!input_uuid(value, uuid, failure))
				return false;
			appendBinaryStringInfo(out, uuid, UUID_LEN);
			return true;
		case AVRO_LOGICAL_DURATION:
			if (!input_duration(value, &duration, failure))
				return false;
			append_little_endian(out, duration.months);
			append_little_endian(out, duration.days);
			append_little_endian(out, duration.milliseconds);
			return true;
		default:
			return input_bytes(value, out, failure);
	}
}

static bool
is_printed(StringMark mark, const JsonbValue *value)
{
	return mark == MARK_JSON || (mark == MARK_NUMERIC && value->type == jbvNumeric);
}

static pg_noinline bool
build_printed(AvroTree *tree, AvroNode *node, const AvroType *type, JsonbValue value)
{
	Jsonb *whole = JsonbValueToJsonb(&value);
	text *printed = jsonb_to_json_text(whole, tree->failure);

	pfree(whole);
	if (printed == NULL)
		return false;
	value.type = jbvString;
	value.val.string.val = VARDATA(printed);
	value.val.string.len = (int) (VARSIZE(printed) - VARHDRSZ);
	return input_text(&value, tree->failure) &&
		   avro_node_bytes(tree, node, type, value.val.string.val,
						   value.val.string.len);
}

static pg_noinline bool
build_bytes(AvroTree *tree, AvroNode *node, const AvroType *type,
			const JsonbValue *value)
{
	StringInfoData bytes = small_buffer();

	if (append_bytes(type, value, &bytes, tree->failure) &&
		avro_node_bytes(tree, node, type, bytes.data, bytes.len))
		return true;

	/* A union may go on to try many more branches. */
	pfree(bytes.data);
	return false;
}

bool
avro_node_from_scalar(AvroTree *tree, AvroNode *node, const AvroType *type,
					  StringMark mark, const JsonbValue *value)
{
	Failure *failure = tree->failure;
	int64 integer;
	double real;
	float single;

	switch (type->kind)
	{
		case AVRO_KIND_NULL:
			return value->type == jbvNull ? avro_node_null(node)
										  : fail_expected(failure, "null", value);
		case AVRO_KIND_BOOLEAN:
			return value->type == jbvBool
					   ? avro_node_integer(node, AVRO_NODE_BOOLEAN, value->val.boolean)
					   : fail_expected(failure, "a boolean", value);
		case AVRO_KIND_INT:
		case AVRO_KIND_LONG:
			return read_integer(type, value, &integer, failure) &&
				   avro_node_integer(node, AVRO_NODE_LONG, integer);
		case AVRO_KIND_FLOAT:
			return input_float(value, &single, failure) &&
				   avro_node_real(node, type, single);
		case AVRO_KIND_DOUBLE:
			return input_double(value, &real, failure) &&
				   avro_node_real(node, type, real);
		case AVRO_KIND_STRING:
			if (unlikely(is_printed(mark, value)))
				return build_printed(tree, node, type, *value);
			return input_text(value, failure) &&
				   avro_node_bytes(tree, node, type, value->val.string.val,
								   value->val.string.len);
		case AVRO_KIND_ENUM:
			return input_text(value, failure) &&
				   avro_node_symbol(tree, node, type, value->val.string.val,
									value->val.string.len);
		case AVRO_KIND_BYTES:
		case AVRO_KIND_FIXED:
			return build_bytes(tree, node, type, value);
		default:
			elog(ERROR, "unexpected Avro type %d", type->kind);
	}
}

/* Whether the decoder would give this raw number back as a string. */
static bool
is_shown_as_time(const AvroType *type, int64 number)
{
	Value value = {.kind = type->logical == AVRO_LOGICAL_DATE   ? VALUE_DATE
						   : type->logical == AVRO_LOGICAL_TIME ? VALUE_TIME
																: VALUE_TIMESTAMP,
				   .scale = (int16) type->scale,
				   .integer = number};
	char spelling[SPELLING_ROOM];

	return spell_value(spelling, &value) > 0;
}

static bool
contains(const JsonbValue *string, char symbol)
{
	return memchr(string->val.string.val, symbol, string->val.string.len) != NULL;
}

/*
 * A string such as "1200" or "20240131" is a time only where nothing else will
 * have it. Another offset is no loss: the instant is the same.
 */
static bool
is_plainly_time(const AvroType *type, const JsonbValue *string)
{
	InputTime time;
	Failure unused;

	if (type->logical == AVRO_LOGICAL_DATE)
		return contains(string, '-');
	return contains(string, ':') && read_time(type, string, &time, &unused) &&
		   !time.assumed;
}

static bool
is_lower_case_hex(const JsonbValue *string)
{
	const char *text = string->val.string.val;
	int length = string->val.string.len;

	if (length < 2 || text[0] != '\\' || text[1] != 'x')
		return false;
	for (int i = 2; i < length; i++)
	{
		if (!strchr("0123456789abcdef", text[i]))
			return false;
	}
	return true;
}

static bool
keeps_spelling(const AvroNode *node, const AvroType *type, StringMark mark,
			   const JsonbValue *value)
{
	switch (type->logical)
	{
		case AVRO_LOGICAL_NONE:
			if (type->kind == AVRO_KIND_BYTES || type->kind == AVRO_KIND_FIXED)
				return is_lower_case_hex(value);
			return !is_printed(mark, value);
		case AVRO_LOGICAL_UUID:
			return type->kind == AVRO_KIND_STRING || contains(value, '-');
		case AVRO_LOGICAL_DATE:
		case AVRO_LOGICAL_TIME:
		case AVRO_LOGICAL_TIMESTAMP:
		case AVRO_LOGICAL_LOCAL_TIMESTAMP:
			return value->type == jbvNumeric ? !is_shown_as_time(type, node->integer)
											 : is_plainly_time(type, value);
		default:
			return true;
	}
}

Loss
avro_scalar_loss(const AvroNode *node, const AvroType *type, StringMark mark,
				 const JsonbValue *value)
{
	if (type->kind == AVRO_KIND_FLOAT)
		return input_real_is_exact(value, node->real, true) ? LOSS_NONE : LOSS_FLOAT;
	if (type->kind == AVRO_KIND_DOUBLE)
		return input_real_is_exact(value, node->real, false) ? LOSS_NONE : LOSS_DOUBLE;
	return keeps_spelling(node, type, mark, value) ? LOSS_NONE : LOSS_SPELLING;
}
