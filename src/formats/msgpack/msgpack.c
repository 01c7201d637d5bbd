/*
 * msgpack.c
 *		Reading and writing MessagePack.
 *
 * msgpack-c cannot serve here. It only builds whole trees, allocates them by claimed
 * lengths, and stops at 32 levels.
 */
#include "postgres.h"

#include "formats/binary/reader.h"
#include "formats/binary/writer.h"

/* First bytes. Those that end in a size start a run, in which the size doubles. */
enum
{
	FIX_MAP = 0x80,
	FIX_ARRAY = 0x90,
	FIX_STRING = 0xA0,
	NIL_BYTE = 0xC0,
	FALSE_BYTE = 0xC2,
	TRUE_BYTE = 0xC3,
	BINARY_8 = 0xC4,
	EXTENSION_8 = 0xC7,
	FLOAT_32 = 0xCA,
	FLOAT_64 = 0xCB,
	UNSIGNED_8 = 0xCC,
	SIGNED_8 = 0xD0,
	FIX_EXTENSION_1 = 0xD4,
	STRING_8 = 0xD9,
	ARRAY_16 = 0xDC,
	MAP_16 = 0xDE,
	FIX_NEGATIVE = 0xE0
};

#define EXTENSION_TIMESTAMP (-1)

static bool read_item(BinaryReader *reader, Value *out);

static bool
read_timestamp(BinaryReader *reader, uint64 size, Value *out)
{
	const uint8 *start = reader->at;
	uint64 seconds;
	uint64 nanos = 0;

	if (size != 4 && size != 8 && size != 12)
		return binary_fail(reader, start, "A timestamp takes 4, 8 or 12 bytes.");
	if ((size == 12 && !binary_big_endian(reader, 4, &nanos)) ||
		!binary_big_endian(reader, (int) Min(size, 8), &seconds))
		return false;
	if (size == 8)
	{
		nanos = seconds >> 34;
		seconds &= (UINT64CONST(1) << 34) - 1;
	}
	*out = (Value){
		.kind = VALUE_TIMESTAMP, .integer = (int64) seconds, .length = (uint32) nanos};
	return nanos < NANOS_PER_SECOND ||
		   binary_fail(reader, start, "A timestamp has too many nanoseconds.");
}

static pg_noinline bool
read_extension(BinaryReader *reader, uint64 size, Value *out)
{
	const uint8 *type = binary_take(reader, 1);

	if (type == NULL)
		return false;
	if ((int8) *type == EXTENSION_TIMESTAMP)
		return read_timestamp(reader, size, out);
	if (!binary_describe(reader, "type", "data", out))
		return false;
	out->items[1] = integer_value((int8) *type);
	return binary_bytes(reader, size, &out->items[3]);
}

static pg_noinline bool
read_container(BinaryReader *reader, ValueKind kind, uint64 count, Value *out)
{
	return binary_read_counted(reader, kind, count, read_item, out);
}

/* Reads what follows a first byte from BINARY_8 up to FIX_NEGATIVE. */
static inline bool
read_sized(BinaryReader *reader, int first, Value *out)
{
	static const uint8 sizes[] = {1, 2, 4, 1, 2, 4, 4,  8, 1, 2, 4, 8, 1, 2,
								  4, 8, 1, 2, 4, 8, 16, 1, 2, 4, 2, 4, 2, 4};
	int size = sizes[first - BINARY_8];
	uint64 number;

	if (first >= FIX_EXTENSION_1 && first < STRING_8)
		return read_extension(reader, size, out);
	if (!binary_big_endian(reader, size, &number))
		return false;

	if (first >= ARRAY_16)
		return read_container(reader, first >= MAP_16 ? VALUE_MAP : VALUE_ARRAY, number,
							  out);
	if (first >= STRING_8)
		return binary_string(reader, number, out);
	if (first >= SIGNED_8)
		*out = integer_value(sign_extend(number, size));
	else if (first >= UNSIGNED_8)
		*out = unsigned_value(number);
	else if (first >= FLOAT_32)
		*out = first == FLOAT_64 ? double_value(number) : float_value((uint32) number);
	else
		return first >= EXTENSION_8 ? read_extension(reader, number, out)
									: binary_bytes(reader, number, out);
	return true;
}

static bool
read_item(BinaryReader *reader, Value *out)
{
	const uint8 *start = binary_take(reader, 1);
	int first;

	if (start == NULL)
		return false;
	first = *start;
	if (first >= FIX_STRING && first < NIL_BYTE)
		return binary_string(reader, first - FIX_STRING, out);

	if (first < FIX_MAP || first >= FIX_NEGATIVE)
		*out = integer_value((int8) first);
	else if (first >= BINARY_8)
		return read_sized(reader, first, out);
	else if (first < FIX_STRING)
		return read_container(reader, first < FIX_ARRAY ? VALUE_MAP : VALUE_ARRAY,
							  first & 0x0F, out);
	else if (first == NIL_BYTE)
		*out = (Value){.kind = VALUE_NULL};
	else if (first >= FALSE_BYTE)
		*out = (Value){.kind = first == TRUE_BYTE ? VALUE_TRUE : VALUE_FALSE};
	else
		return binary_fail(reader, start, "No value starts with this byte.");
	return true;
}

static bool
read_payload(const Payload *payload, Tape *tape, Value *out, Failure *failure)
{
	BinaryReader reader;

	binary_begin(&reader, "MessagePack", payload, tape, failure);
	return binary_finish(&reader, read_item(&reader, out));
}

/* Appends a first byte, and a number of 2^width bytes. */
static void
write_sized(StringInfo out, int first, int width, uint64 number)
{
	append_big_endian(out, first, 1);
	append_big_endian(out, number, 1 << width);
}

static void
write_string(StringInfo out, const JsonbValue *string)
{
	int size = string->val.string.len;

	if (size < NIL_BYTE - FIX_STRING)
		append_big_endian(out, FIX_STRING + size, 1);
	else
		write_sized(out, STRING_8 + width_log2(size), width_log2(size), size);
	append_string_bytes(out, string);
}

static void
write_count(StringInfo out, int fixed, int first_16, uint64 count)
{
	bool is_long = count > PG_UINT16_MAX;

	if (count < FIX_ARRAY - FIX_MAP)
		append_big_endian(out, fixed + count, 1);
	else
		write_sized(out, first_16 + is_long, 1 + is_long, count);
}

static bool
write_item(StringInfo out, const Item *item, Failure *failure)
{
	static const uint8 literals[] = {
		[ITEM_NULL] = NIL_BYTE, [ITEM_FALSE] = FALSE_BYTE, [ITEM_TRUE] = TRUE_BYTE};
	uint64 size = item->size;

	if (item->key != NULL)
		write_string(out, item->key);
	switch (item->kind)
	{
		case ITEM_NULL:
		case ITEM_FALSE:
		case ITEM_TRUE:
			append_big_endian(out, literals[item->kind], 1);
			break;
		case ITEM_STRING:
			write_string(out, item->value);
			break;
		case ITEM_NATURAL:
			if (size < FIX_MAP)
				append_big_endian(out, size, 1);
			else
				write_sized(out, UNSIGNED_8 + width_log2(size), width_log2(size), size);
			break;
		case ITEM_NEGATIVE:
			if (size <= PG_UINT8_MAX - FIX_NEGATIVE)
				append_big_endian(out, ~size, 1);
			else
				write_sized(out, SIGNED_8 + width_log2(size * 2), width_log2(size * 2),
							~size);
			break;
		case ITEM_DOUBLE:
			write_sized(out, FLOAT_64, 3, size);
			break;
		case ITEM_DECIMAL:
			fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
				 "number does not fit in a 64-bit integer or a double");
			return failure_hint(failure, "Round it, or send it as a string.");
		case ITEM_ARRAY:
			write_count(out, FIX_ARRAY, ARRAY_16, size);
			break;
		case ITEM_OBJECT:
			write_count(out, FIX_MAP, MAP_16, size);
			break;
	}
	return true;
}

static bool
write_payload(const Jsonb *value, StringInfo out, Failure *failure)
{
	return binary_write(&(BinaryWriter){.write = write_item}, value, out, failure);
}

const Notation msgpack_notation = {read_payload, write_payload};
