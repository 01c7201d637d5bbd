/*
 * cbor.c
 *		Reading and writing CBOR, as RFC 8949 defines it.
 *
 * libcbor cannot serve here. Its tree allocates by claimed lengths, and in 0.8 its
 * streaming decoder refuses valid data: the tags 6 to 20, and simple values.
 */
#include "postgres.h"

#include <math.h>

#include "utils/uuid.h"

#include "formats/binary/reader.h"
#include "formats/binary/writer.h"

/* The upper three bits of an item's first byte. */
enum
{
	MAJOR_NATURAL = 0x00,
	MAJOR_NEGATIVE = 0x20,
	MAJOR_BYTES = 0x40,
	MAJOR_TEXT = 0x60,
	MAJOR_ARRAY = 0x80,
	MAJOR_MAP = 0xA0,
	MAJOR_TAG = 0xC0,
	MAJOR_SIMPLE = 0xE0,
	MAJOR_MASK = 0xE0
};

/* The lower five. Below ONE_BYTE they are the argument itself. */
enum
{
	SIMPLE_FALSE = 20,
	SIMPLE_TRUE,
	SIMPLE_NULL,
	SIMPLE_UNDEFINED,
	ONE_BYTE,
	TWO_BYTES,
	FOUR_BYTES,
	EIGHT_BYTES,
	INDEFINITE = 31
};

#define BREAK (MAJOR_SIMPLE | INDEFINITE)

enum
{
	TAG_TIME_TEXT = 0,
	TAG_EPOCH_SECONDS = 1,
	TAG_BIG_NATURAL = 2,
	TAG_BIG_NEGATIVE = 3,
	TAG_DECIMAL = 4,
	TAG_URI = 32,
	TAG_UUID = 37,
	TAG_EPOCH_DAYS = 100,
	TAG_SET = 258,
	TAG_DATE_TEXT = 1004,
	TAG_SELF_DESCRIBED = 55799
};

static bool read_item(BinaryReader *reader, Value *out);

/* Reads what follows a first byte that is not of indefinite length. */
static inline bool
read_argument(BinaryReader *reader, const uint8 *first, uint64 *argument)
{
	int low = *first & ~MAJOR_MASK;

	*argument = low;
	if (low < ONE_BYTE)
		return true;
	if (low <= EIGHT_BYTES)
		return binary_big_endian(reader, 1 << (low - ONE_BYTE), argument);
	return binary_fail(reader, first, "No value starts with this byte.");
}

static bool
take_break(BinaryReader *reader)
{
	if (reader->at == reader->end || *reader->at != BREAK)
		return false;
	reader->at++;
	return true;
}

/* Adds up the sizes of a string's chunks and, unless joined is NULL, copies them. */
static bool
read_chunks(BinaryReader *reader, int major, char *joined, Size *total)
{
	for (*total = 0; !take_break(reader);)
	{
		const uint8 *first = binary_take(reader, 1);
		uint64 size;
		Value chunk;

		CHECK_FOR_INTERRUPTS();
		if (first == NULL)
			return false;
		if ((*first & MAJOR_MASK) != major)
			return binary_fail(reader, first, "A string has a chunk of another type.");
		if (!read_argument(reader, first, &size) || !binary_bytes(reader, size, &chunk))
			return false;
		if (joined != NULL)
			memcpy(joined + *total, chunk.bytes, size);
		*total += size;
	}
	return true;
}

static bool
read_chunked_string(BinaryReader *reader, int major, Value *out)
{
	const uint8 *start = reader->at;
	char *joined;
	Size size;

	if (!read_chunks(reader, major, NULL, &size) ||
		(joined = binary_scratch(reader, size)) == NULL)
		return false;
	reader->at = start;
	read_chunks(reader, major, joined, &size);
	*out = (Value){.kind = major == MAJOR_TEXT ? VALUE_STRING : VALUE_BYTES,
				   .bytes = joined,
				   .length = size};
	return major == MAJOR_BYTES || binary_check_string(reader, start, out);
}

static bool
read_until_break(BinaryReader *reader, ValueKind kind, Value *out)
{
	Size first = reader->pending_count;

	if (!binary_enter(reader))
		return false;
	for (int64 index = 0; !take_break(reader); index++)
	{
		Value key = {0};
		Value item = {0};

		if (kind == VALUE_MAP &&
			!(read_item(reader, &key) && binary_key(reader, &key) &&
			  binary_push(reader, &key)))
			return false;
		if (!read_item(reader, &item))
			return kind == VALUE_MAP ? binary_failed_in(reader, &key)
									 : failure_in_element(reader->failure, index);
		if (!binary_push(reader, &item))
			return false;
	}
	return binary_collect(reader, kind, first, out) && binary_leave(reader);
}

static pg_noinline bool
read_indefinite(BinaryReader *reader, const uint8 *first, Value *out)
{
	int major = *first & MAJOR_MASK;

	if (major == MAJOR_BYTES || major == MAJOR_TEXT)
		return read_chunked_string(reader, major, out);
	if (major == MAJOR_ARRAY || major == MAJOR_MAP)
		return read_until_break(reader, major == MAJOR_MAP ? VALUE_MAP : VALUE_ARRAY,
								out);
	return binary_fail(reader, first, "No value starts with this byte.");
}

/* The number that big-endian bytes spell or, if negative, -1 minus that. */
static pg_noinline bool
make_bignum(BinaryReader *reader, bool negative, const void *bytes, Size size,
			Value *out)
{
	char *signed_bytes = binary_scratch(reader, size + 1);
	char sign = negative ? (char) 0xFF : 0;

	if (signed_bytes == NULL)
		return false;
	signed_bytes[0] = sign;
	for (Size i = 0; i < size; i++)
		signed_bytes[i + 1] = (char) (((const char *) bytes)[i] ^ sign);
	return value_set_decimal(out, signed_bytes, size + 1, 0, reader->failure) ||
		   binary_failed_at(reader, reader->at);
}

/* Whether a value is an exponent and a mantissa. */
static bool
is_decimal_fraction(const Value *value)
{
	const Value *parts = value->items;

	return value->kind == VALUE_ARRAY && value->length == 2 &&
		   parts[0].kind == VALUE_INTEGER &&
		   (parts[1].kind == VALUE_INTEGER || parts[1].kind == VALUE_UNSIGNED ||
			(parts[1].kind == VALUE_DECIMAL && parts[1].scale == 0));
}

static bool
make_decimal(BinaryReader *reader, const Value *parts, Value *out)
{
	int64 scale = -Max(parts[0].integer, -PG_INT64_MAX);
	bool negative = parts[1].kind == VALUE_INTEGER && parts[1].integer < 0;
	uint64 magnitude = pg_hton64(negative ? -parts[1].natural : parts[1].natural);

	if (parts[1].kind != VALUE_DECIMAL)
		return binary_decimal(reader, negative, &magnitude, sizeof(magnitude), scale,
							  out);
	return value_set_decimal(out, parts[1].bytes, parts[1].length, scale,
							 reader->failure) ||
		   binary_failed_at(reader, reader->at);
}

/* A float has no digits to spare below a microsecond. False if it is no time. */
static bool
convert_epoch_seconds(Value *value)
{
	double whole;
	int64 micros;

	if (value->kind == VALUE_INTEGER)
	{
		*value = (Value){.kind = VALUE_TIMESTAMP, .integer = value->integer};
		return true;
	}
	if (value->kind != VALUE_DOUBLE || !(fabs(value->real) < 1e15))
		return false;
	whole = floor(value->real);
	micros = (int64) rint((value->real - whole) * 1e6);
	*value = (Value){.kind = VALUE_TIMESTAMP,
					 .integer = (int64) whole + micros / 1000000,
					 .length = micros % 1000000 * 1000};
	return true;
}

/* Tags can nest, and each would read a long text again. */
#define MAX_TIME_TEXT 100

/* Text that names no instant, such as a leap second, stays as it is. */
static void
convert_time_text(Value *value)
{
	JsonbValue text = {.type = jbvString};
	InputTime time;
	Failure ignored;

	if (value->length > MAX_TIME_TEXT)
		return;
	text.val.string.val = unconstify(char *, value->bytes);
	text.val.string.len = (int) value->length;
	if (!input_timestamp(&text, false, &time, &ignored))
		failure_free(&ignored);
	else if (!time.assumed)
		*value = (Value){
			.kind = VALUE_TIMESTAMP, .integer = time.seconds, .length = time.nanos};
}

/* A tag that is not known, or is on a value that it does not suit, is shown. */
static pg_noinline bool
read_tagged(BinaryReader *reader, uint64 tag, Value *out)
{
	Value content;

	if (!binary_enter(reader) || !read_item(reader, out))
		return false;
	binary_leave(reader);
	content = *out;

	if (tag == TAG_URI || tag == TAG_SET || tag == TAG_DATE_TEXT ||
		tag == TAG_SELF_DESCRIBED)
		return true;
	if (tag == TAG_TIME_TEXT && content.kind == VALUE_STRING)
	{
		convert_time_text(out);
		return true;
	}
	if (tag == TAG_EPOCH_SECONDS && convert_epoch_seconds(out))
		return true;
	if ((tag == TAG_BIG_NATURAL || tag == TAG_BIG_NEGATIVE) &&
		content.kind == VALUE_BYTES)
		return make_bignum(reader, tag == TAG_BIG_NEGATIVE, content.bytes,
						   content.length, out);
	if (tag == TAG_DECIMAL && is_decimal_fraction(&content))
		return make_decimal(reader, content.items, out);

	if (tag == TAG_UUID && content.kind == VALUE_BYTES && content.length == UUID_LEN)
		out->kind = VALUE_UUID;
	else if (tag == TAG_EPOCH_DAYS && content.kind == VALUE_INTEGER)
		out->kind = VALUE_DATE;
	else
	{
		if (!binary_describe(reader, "tag", "value", out))
			return false;
		out->items[1] = unsigned_value(tag);
		out->items[3] = content;
	}
	return true;
}

static Value
half_value(uint64 bits)
{
	int exponent = (int) (bits >> 10) & 0x1F;
	int fraction = (int) bits & 0x3FF;
	double size = exponent == 0     ? ldexp(fraction, -24)
				  : exponent < 0x1F ? ldexp(fraction + 0x400, exponent - 25)
				  : fraction == 0   ? INFINITY
									: NAN;

	return (Value){.kind = VALUE_DOUBLE, .real = bits & 0x8000 ? -size : size};
}

static inline bool
read_simple(BinaryReader *reader, const uint8 *first, uint64 argument, Value *out)
{
	int low = *first & ~MAJOR_MASK;

	if (low == EIGHT_BYTES)
		*out = double_value(argument);
	else if (low == SIMPLE_FALSE || low == SIMPLE_TRUE)
		*out = (Value){.kind = low == SIMPLE_TRUE ? VALUE_TRUE : VALUE_FALSE};
	else if (low == SIMPLE_NULL || low == SIMPLE_UNDEFINED)
		*out = (Value){.kind = VALUE_NULL};
	else if (low == FOUR_BYTES)
		*out = widened_float_value((uint32) argument);
	else if (low == TWO_BYTES)
		*out = half_value(argument);
	else if (low == ONE_BYTE && argument <= INDEFINITE)
		return binary_fail(reader, first, "A simple value below 32 takes one byte.");
	else
	{
		if (!binary_describe(reader, "simple", NULL, out))
			return false;
		out->items[1] = unsigned_value(argument);
	}
	return true;
}

static pg_noinline bool
read_container(BinaryReader *reader, ValueKind kind, uint64 count, Value *out)
{
	return binary_read_counted(reader, kind, count, read_item, out);
}

static bool
read_item(BinaryReader *reader, Value *out)
{
	const uint8 *first = binary_take(reader, 1);
	uint64 argument;

	if (first == NULL)
		return false;
	if (unlikely((*first & ~MAJOR_MASK) == INDEFINITE))
		return read_indefinite(reader, first, out);
	if (!read_argument(reader, first, &argument))
		return false;
	if ((*first & MAJOR_MASK) == MAJOR_TEXT)
		return binary_string(reader, argument, out);

	switch (*first & MAJOR_MASK)
	{
		case MAJOR_NATURAL:
			*out = unsigned_value(argument);
			return true;
		case MAJOR_NEGATIVE:
			*out = integer_value((int64) ~argument);
			return argument <= PG_INT64_MAX ||
				   make_bignum(reader, true, first + 1, sizeof(uint64), out);
		case MAJOR_BYTES:
			return binary_bytes(reader, argument, out);
		case MAJOR_ARRAY:
			return read_container(reader, VALUE_ARRAY, argument, out);
		case MAJOR_MAP:
			return read_container(reader, VALUE_MAP, argument, out);
		case MAJOR_TAG:
			return read_tagged(reader, argument, out);
		default:
			return read_simple(reader, first, argument, out);
	}
}

static bool
read_payload(const Payload *payload, Tape *tape, Value *out, Failure *failure)
{
	BinaryReader reader;

	binary_begin(&reader, "CBOR", payload, tape, failure);
	return binary_finish(&reader, read_item(&reader, out));
}

static void
write_head(StringInfo out, int major, uint64 argument)
{
	int width = width_log2(argument);

	append_big_endian(out, major | (argument < ONE_BYTE ? argument : ONE_BYTE + width),
					  1);
	if (argument >= ONE_BYTE)
		append_big_endian(out, argument, 1 << width);
}

static bool
write_decimal(StringInfo out, const JsonbValue *number, Failure *failure)
{
	int scale = input_scale(number);
	StringInfoData digits;
	bool negative;
	int skipped;

	initStringInfo(&digits);
	if (!input_decimal(number, 0, scale, &digits, failure))
		return false;
	negative = IS_HIGHBIT_SET(digits.data[0]);
	for (int i = 0; negative && i < digits.len; i++)
		digits.data[i] = (char) ~digits.data[i];
	skipped = digits.data[0] == 0;

	if (scale > 0)
	{
		write_head(out, MAJOR_TAG, TAG_DECIMAL);
		write_head(out, MAJOR_ARRAY, 2);
		write_head(out, MAJOR_NEGATIVE, scale - 1);
	}
	write_head(out, MAJOR_TAG, negative ? TAG_BIG_NEGATIVE : TAG_BIG_NATURAL);
	write_head(out, MAJOR_BYTES, digits.len - skipped);
	appendBinaryStringInfo(out, digits.data + skipped, digits.len - skipped);
	pfree(digits.data);
	return true;
}

static bool
write_item(StringInfo out, const Item *item, Failure *failure)
{
	static const uint8 heads[] = {[ITEM_NULL] = MAJOR_SIMPLE | SIMPLE_NULL,
								  [ITEM_FALSE] = MAJOR_SIMPLE | SIMPLE_FALSE,
								  [ITEM_TRUE] = MAJOR_SIMPLE | SIMPLE_TRUE,
								  [ITEM_STRING] = MAJOR_TEXT,
								  [ITEM_NATURAL] = MAJOR_NATURAL,
								  [ITEM_NEGATIVE] = MAJOR_NEGATIVE,
								  [ITEM_ARRAY] = MAJOR_ARRAY,
								  [ITEM_OBJECT] = MAJOR_MAP};

	if (item->key != NULL)
	{
		write_head(out, MAJOR_TEXT, item->key->val.string.len);
		append_string_bytes(out, item->key);
	}

	/* A large integer stays one. */
	if (item->kind == ITEM_DECIMAL ||
		(item->kind == ITEM_DOUBLE && input_scale(item->value) == 0))
		return write_decimal(out, item->value, failure);
	if (item->kind == ITEM_DOUBLE)
	{
		append_big_endian(out, MAJOR_SIMPLE | EIGHT_BYTES, 1);
		append_big_endian(out, item->size, sizeof(double));
	}
	else
		write_head(out, heads[item->kind], item->size);
	if (item->kind == ITEM_STRING)
		append_string_bytes(out, item->value);
	return true;
}

static bool
write_payload(const Jsonb *value, StringInfo out, Failure *failure)
{
	return binary_write(&(BinaryWriter){.write = write_item}, value, out, failure);
}

const Notation cbor_notation = {read_payload, write_payload};
