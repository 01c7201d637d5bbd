/*
 * bson.c
 *		Reading and writing BSON, as version 1.1 of its specification defines it.
 *
 * libbson is not used. It ends the process when it runs out of memory. Its iterator
 * allocates nothing, but would replace only the checks of lengths here, and does not
 * say what is wrong.
 */
#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"
#include "utils/uuid.h"

#include "formats/binary/reader.h"
#include "formats/binary/writer.h"

enum
{
	BSON_DOUBLE = 1,
	BSON_STRING,
	BSON_DOCUMENT,
	BSON_ARRAY,
	BSON_BINARY,
	BSON_UNDEFINED,
	BSON_OBJECT_ID,
	BSON_BOOLEAN,
	BSON_DATETIME,
	BSON_NULL,
	BSON_REGEX,
	BSON_POINTER,
	BSON_CODE,
	BSON_SYMBOL,
	BSON_SCOPED_CODE,
	BSON_INT32,
	BSON_TIMESTAMP,
	BSON_INT64,
	BSON_DECIMAL,
	BSON_MAX_KEY = 0x7F,
	BSON_MIN_KEY = 0xFF
};

#define SUBTYPE_OLD_BINARY 2
#define SUBTYPE_UUID 4
#define OBJECT_ID_SIZE 12

/* IEEE 754's decimal128. Its upper half is a sign, an exponent and these bits. */
#define DECIMAL_SIZE 16
#define DECIMAL_DIGITS 34
#define DECIMAL_BIAS 6176
#define DECIMAL_UPPER_BITS 49

/* The halves of 10^34. */
#define DECIMAL_LIMIT_UPPER UINT64CONST(0x0001ED09BEAD87C0)
#define DECIMAL_LIMIT_LOWER UINT64CONST(0x378D8E6400000000)

static bool read_document(BinaryReader *reader, ValueKind kind, Value *out);

static inline bool
read_size(BinaryReader *reader, uint32 least, uint32 *size)
{
	const uint8 *bytes = binary_take(reader, sizeof(int32));

	*size = bytes != NULL ? read_little_endian32(bytes) : 0;
	return bytes != NULL &&
		   (*size >= least || binary_fail(reader, bytes, "A length is too small."));
}

static inline bool
take_terminator(BinaryReader *reader)
{
	const uint8 *last = binary_take(reader, 1);

	return last != NULL &&
		   (*last == 0 || binary_fail(reader, last, "A zero byte is missing."));
}

static inline bool
read_string(BinaryReader *reader, Value *out)
{
	uint32 size;

	return read_size(reader, 1, &size) && binary_string(reader, size - 1, out) &&
		   take_terminator(reader);
}

static inline bool
read_name(BinaryReader *reader, Value *out)
{
	Size size = strnlen((const char *) reader->at, binary_left(reader));

	return binary_string(reader, size, out) && binary_take(reader, 1) != NULL;
}

static bool
read_binary(BinaryReader *reader, Value *out)
{
	const uint8 *subtype;
	uint32 size;

	if (!read_size(reader, 0, &size) || (subtype = binary_take(reader, 1)) == NULL ||
		!binary_bytes(reader, size, out))
		return false;
	if (*subtype == SUBTYPE_UUID && size == UUID_LEN)
		out->kind = VALUE_UUID;
	if (*subtype != SUBTYPE_OLD_BINARY)
		return true;
	if (size < sizeof(int32) ||
		read_little_endian32(out->bytes) != size - sizeof(int32))
		return binary_fail(reader, out->bytes, "The two lengths of a value differ.");
	out->bytes += sizeof(int32);
	out->length -= sizeof(int32);
	return true;
}

static bool
read_object_id(BinaryReader *reader, Value *out)
{
	const uint8 *bytes = binary_take(reader, OBJECT_ID_SIZE);
	char *hex = bytes != NULL ? binary_scratch(reader, 2 * OBJECT_ID_SIZE) : NULL;

	if (hex == NULL)
		return false;
	*out = (Value){.kind = VALUE_STRING,
				   .bytes = hex,
				   .length = hex_encode((const char *) bytes, OBJECT_ID_SIZE, hex)};
	return true;
}

static bool
read_decimal(BinaryReader *reader, Value *out)
{
	const uint8 *bytes = binary_take(reader, DECIMAL_SIZE);
	uint64 magnitude[2] = {0};
	uint64 upper;
	uint64 lower;
	bool negative;
	int64 exponent;

	if (bytes == NULL)
		return false;
	lower = read_little_endian64(bytes);
	upper = read_little_endian64(bytes + sizeof(uint64));
	negative = upper >> 63;
	if ((upper >> 59 & 0x0F) == 0x0F)
	{
		double infinity = negative ? -INFINITY : INFINITY;

		*out = (Value){.kind = VALUE_DOUBLE, .real = upper >> 58 & 1 ? NAN : infinity};
		return true;
	}

	/* A coefficient of more than 34 digits, in either layout, counts as zero. */
	if ((upper >> 61 & 3) == 3)
		exponent = (int64) (upper >> (DECIMAL_UPPER_BITS - 2) & 0x3FFF);
	else
	{
		exponent = (int64) (upper >> DECIMAL_UPPER_BITS & 0x3FFF);
		upper &= (UINT64CONST(1) << DECIMAL_UPPER_BITS) - 1;
		if (upper < DECIMAL_LIMIT_UPPER ||
			(upper == DECIMAL_LIMIT_UPPER && lower < DECIMAL_LIMIT_LOWER))
		{
			magnitude[0] = pg_hton64(upper);
			magnitude[1] = pg_hton64(lower);
		}
	}
	return binary_decimal(reader, negative, magnitude, sizeof(magnitude),
						  DECIMAL_BIAS - exponent, out);
}

static bool
read_scoped_code(BinaryReader *reader, Value *out)
{
	const uint8 *start = reader->at;
	uint32 size;

	return read_size(reader, 0, &size) &&
		   binary_describe(reader, "$code", "$scope", out) &&
		   read_string(reader, &out->items[1]) && binary_enter(reader) &&
		   read_document(reader, VALUE_MAP, &out->items[3]) && binary_leave(reader) &&
		   (reader->at - start == size ||
			binary_fail(reader, start, "The two lengths of a value differ."));
}

/* The types that read_value() leaves out to stay small. */
static pg_noinline bool
read_rare_value(BinaryReader *reader, const uint8 *type, Value *out)
{
	const uint8 *bytes;

	switch (*type)
	{
		case BSON_BINARY:
			return read_binary(reader, out);
		case BSON_OBJECT_ID:
			return read_object_id(reader, out);
		case BSON_DECIMAL:
			return read_decimal(reader, out);
		case BSON_CODE:
		case BSON_SYMBOL:
			return read_string(reader, out);
		case BSON_SCOPED_CODE:
			return read_scoped_code(reader, out);
		case BSON_REGEX:
			return binary_describe(reader, "$regex", "$options", out) &&
				   read_name(reader, &out->items[1]) &&
				   read_name(reader, &out->items[3]);
		case BSON_POINTER:
			return binary_describe(reader, "$ref", "$id", out) &&
				   read_string(reader, &out->items[1]) &&
				   read_object_id(reader, &out->items[3]);
		case BSON_TIMESTAMP:
			bytes = binary_take(reader, sizeof(uint64));
			if (bytes == NULL || !binary_describe(reader, "t", "i", out))
				return false;
			out->items[1] = integer_value(read_little_endian32(bytes + sizeof(uint32)));
			out->items[3] = integer_value(read_little_endian32(bytes));
			return true;
		case BSON_MIN_KEY:
		case BSON_MAX_KEY:
			if (!binary_describe(reader, *type == BSON_MIN_KEY ? "$minKey" : "$maxKey",
								 NULL, out))
				return false;
			out->items[1] = integer_value(1);
			return true;
		default:
			return binary_fail(reader, type, "No value has this type.");
	}
}

static inline bool
read_value(BinaryReader *reader, const uint8 *type, Value *out)
{
	const uint8 *bytes;

	switch (*type)
	{
		case BSON_STRING:
			return read_string(reader, out);
		case BSON_DOCUMENT:
			return read_document(reader, VALUE_MAP, out);
		case BSON_ARRAY:
			return read_document(reader, VALUE_ARRAY, out);
		case BSON_NULL:
		case BSON_UNDEFINED:
			*out = (Value){.kind = VALUE_NULL};
			return true;
		case BSON_BOOLEAN:
			if ((bytes = binary_take(reader, 1)) == NULL)
				return false;
			*out = (Value){.kind = *bytes ? VALUE_TRUE : VALUE_FALSE};
			return *bytes <= 1 || binary_fail(reader, bytes, "A boolean is 0 or 1.");
		case BSON_INT32:
			if ((bytes = binary_take(reader, sizeof(int32))) == NULL)
				return false;
			*out = integer_value((int32) read_little_endian32(bytes));
			return true;
		case BSON_DOUBLE:
		case BSON_INT64:
		case BSON_DATETIME:
			if ((bytes = binary_take(reader, sizeof(int64))) == NULL)
				return false;
			*out = (Value){.kind = *type == BSON_DOUBLE  ? VALUE_DOUBLE
								   : *type == BSON_INT64 ? VALUE_INTEGER
														 : VALUE_TIMESTAMP,
						   .scale = *type == BSON_DATETIME ? 3 : 0,
						   .natural = read_little_endian64(bytes)};
			return true;
		default:
			return read_rare_value(reader, type, out);
	}
}

/* The names in an array are ignored, as MongoDB's drivers ignore them. */
static bool
read_document(BinaryReader *reader, ValueKind kind, Value *out)
{
	const uint8 *outer_end = reader->end;
	Size first = reader->pending_count;
	uint32 size;

	if (!binary_enter(reader) || !read_size(reader, sizeof(int32) + 1, &size))
		return false;
	if (size - sizeof(int32) > binary_left(reader))
		return binary_fail_short(reader);
	reader->end = reader->at + (size - sizeof(int32) - 1);

	for (int64 index = 0; reader->at < reader->end; index++)
	{
		const uint8 *type = reader->at++;
		Value name;
		Value value;

		if (!read_name(reader, &name))
			return false;
		if (!read_value(reader, type, &value))
			return kind == VALUE_MAP ? binary_failed_in(reader, &name)
									 : failure_in_element(reader->failure, index);
		if ((kind == VALUE_MAP && !binary_push(reader, &name)) ||
			!binary_push(reader, &value))
			return false;
	}
	reader->end = outer_end;
	return take_terminator(reader) && binary_collect(reader, kind, first, out) &&
		   binary_leave(reader);
}

static bool
read_payload(const Payload *payload, Tape *tape, Value *out, Failure *failure)
{
	BinaryReader reader;

	binary_begin(&reader, "BSON", payload, tape, failure);
	return binary_finish(&reader, read_document(&reader, VALUE_MAP, out));
}

static bool
write_decimal(StringInfo out, const JsonbValue *number, Failure *failure)
{
	int scale = input_scale(number);
	int start = out->len;
	uint64 sign;
	uint64 upper;
	uint64 lower;

	if (scale > DECIMAL_BIAS)
		return fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
					"number has too many digits after the point");
	if (!input_decimal(number, DECIMAL_DIGITS, scale, out, failure))
		return false;

	/* From two's complement to a sign and a magnitude. */
	upper = lower = sign = IS_HIGHBIT_SET(out->data[start]) ? PG_UINT64_MAX : 0;
	for (int i = start; i < out->len; i++)
	{
		upper = upper << 8 | lower >> 56;
		lower = lower << 8 | (uint8) out->data[i];
	}
	if (sign != 0)
	{
		lower = -lower;
		upper = ~upper + (lower == 0);
	}
	upper |= sign << 63 | (uint64) (DECIMAL_BIAS - scale) << DECIMAL_UPPER_BITS;

	out->len = start;
	append_little_endian(out, lower, sizeof(lower));
	append_little_endian(out, upper, sizeof(upper));
	return true;
}

static int
type_of(const Item *item)
{
	static const uint8 types[] = {
		[ITEM_NULL] = BSON_NULL,     [ITEM_FALSE] = BSON_BOOLEAN,
		[ITEM_TRUE] = BSON_BOOLEAN,  [ITEM_STRING] = BSON_STRING,
		[ITEM_DOUBLE] = BSON_DOUBLE, [ITEM_DECIMAL] = BSON_DECIMAL,
		[ITEM_ARRAY] = BSON_ARRAY,   [ITEM_OBJECT] = BSON_DOCUMENT};

	if (item->kind != ITEM_NATURAL && item->kind != ITEM_NEGATIVE)
		return types[item->kind];
	if (item->size > PG_INT64_MAX)
		return BSON_DECIMAL;
	return item->size > PG_INT32_MAX ? BSON_INT64 : BSON_INT32;
}

static bool
write_item(StringInfo out, const Item *item, Failure *failure)
{
	int type = type_of(item);

	if (item->index < 0 && type != BSON_DOCUMENT)
		return fail_expected(failure, "an object", item->value);
	if (item->index >= 0)
	{
		append_little_endian(out, type, 1);
		if (item->key != NULL)
			append_string_bytes(out, item->key);
		else
			appendStringInfo(out, INT64_FORMAT, item->index);
		appendStringInfoChar(out, '\0');
	}

	switch (type)
	{
		case BSON_BOOLEAN:
			append_little_endian(out, item->kind == ITEM_TRUE, 1);
			break;
		case BSON_STRING:
			append_little_endian(out, item->size + 1, sizeof(int32));
			append_string_bytes(out, item->value);
			appendStringInfoChar(out, '\0');
			break;
		case BSON_INT32:
		case BSON_INT64:
		case BSON_DOUBLE:
			append_little_endian(out,
								 item->kind == ITEM_NEGATIVE ? ~item->size : item->size,
								 type == BSON_INT32 ? sizeof(int32) : sizeof(int64));
			break;
		case BSON_DECIMAL:
			return write_decimal(out, item->value, failure);
		case BSON_ARRAY:
		case BSON_DOCUMENT:
			append_little_endian(out, 0, sizeof(int32));
			break;
		default:
			break;
	}
	return true;
}

static void
close_document(StringInfo out, int head_end)
{
	int start = head_end - (int) sizeof(int32);
	uint32 size = pg_hton32(pg_bswap32(out->len + 1 - start));

	appendStringInfoChar(out, '\0');
	memcpy(out->data + start, &size, sizeof(size));
}

static bool
write_payload(const Jsonb *value, StringInfo out, Failure *failure)
{
	return binary_write(&(BinaryWriter){write_item, close_document}, value, out,
						failure);
}

const Notation bson_notation = {read_payload, write_payload};
