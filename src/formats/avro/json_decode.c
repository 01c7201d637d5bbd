/*
 * json_decode.c
 *		From the binary encoding to the specification's JSON encoding.
 *
 * The text is written as the payload is read, so nothing is allocated for a count.
 */
#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "formats/avro/cursor.h"
#include "formats/avro/reader.h"
#include "formats/avro/json.h"

static bool print_value(AvroCursor *cursor, const AvroType *type, StringInfo out);

static bool
check_size(AvroCursor *cursor, const StringInfoData *out)
{
	CHECK_FOR_INTERRUPTS();
	return (Size) out->len <= MAX_RESULT_BYTES || fail_too_large(cursor->failure) ||
		   avro_failure_here(cursor);
}

/* Unless it is text, each byte becomes the character with that code point. */
static bool
print_quoted(AvroCursor *cursor, const char *bytes, Size length, bool is_text,
			 StringInfo out)
{
	appendStringInfoCharMacro(out, '"');
	for (Size i = 0; i < length; i++)
	{
		char escape[] = "\\u00XX";
		uint8 byte = (uint8) bytes[i];

		if (byte < ' ' || (byte > '~' && !is_text))
		{
			hex_encode(&bytes[i], 1, escape + strlen("\\u00"));
			appendStringInfoString(out, escape);
		}
		else
		{
			if (byte == '"' || byte == '\\')
				appendStringInfoCharMacro(out, '\\');
			appendStringInfoCharMacro(out, (char) byte);
		}
		if (!check_size(cursor, out))
			return false;
	}
	appendStringInfoCharMacro(out, '"');
	return true;
}

static bool
print_name(AvroCursor *cursor, const char *name, StringInfo out)
{
	return print_quoted(cursor, name, strlen(name), true, out);
}

static bool
print_key(AvroCursor *cursor, const char *name, StringInfo out)
{
	if (!print_name(cursor, name, out))
		return false;
	appendStringInfoCharMacro(out, ':');
	return true;
}

/* Any UTF-8 will do here, U+0000 included. */
static bool
print_string(AvroCursor *cursor, const char **text, Size *length, StringInfo out)
{
	if (!avro_read_bytes(cursor, text, length))
		return false;
	for (Size done = 0; done < *length; done++)
	{
		CHECK_FOR_INTERRUPTS();
		done += pg_encoding_verifymbstr(PG_UTF8, *text + done, (int) (*length - done));
		if (done < *length && (*text)[done] != '\0')
			return fail_unclean_text(cursor->failure, *text + done, *length - done,
									 avro_offset_of(cursor, *text + done));
	}
	return print_quoted(cursor, *text, *length, true, out);
}

static bool
print_integer(int64 number, StringInfo out)
{
	char digits[MAXINT8LEN + 1];

	appendBinaryStringInfo(out, digits, pg_lltoa(number, digits));
	return true;
}

/* A whole number gets ".0": many parsers would read "-0" as the integer 0. */
static bool
print_real(double number, bool is_float, StringInfo out)
{
	char digits[DOUBLE_SHORTEST_DECIMAL_LEN];

	if (is_float)
		float_to_shortest_decimal_buf((float) number, digits);
	else
		double_to_shortest_decimal_buf(number, digits);

	if (!isfinite(number))
		appendStringInfo(out, "\"%s\"", digits);
	else
		appendStringInfo(out, "%s%s", digits, strpbrk(digits, ".e") ? "" : ".0");
	return true;
}

/* A field or an element, which counts against the limit if it takes no bytes. */
static bool
print_part(AvroCursor *cursor, const AvroType *type, StringInfo out)
{
	const uint8 *start = cursor->next;

	return print_value(cursor, type, out) &&
		   (cursor->next != start || avro_count_empty_values(cursor, 1));
}

static bool
print_record(AvroCursor *cursor, const AvroType *type, StringInfo out)
{
	if (!avro_descend(cursor))
		return false;
	appendStringInfoCharMacro(out, '{');
	for (int i = 0; i < type->count; i++)
	{
		const AvroField *field = &type->fields[i];

		if (i > 0)
			appendStringInfoCharMacro(out, ',');
		if (!print_key(cursor, field->name, out) ||
			!print_part(cursor, field->type, out))
			return failure_in_field(cursor->failure, field->name, strlen(field->name));
	}
	appendStringInfoCharMacro(out, '}');
	cursor->depth--;
	return true;
}

static bool
print_entry(AvroCursor *cursor, const AvroType *type, StringInfo out)
{
	const char *key;
	Size length;

	if (!print_string(cursor, &key, &length, out))
		return false;
	appendStringInfoCharMacro(out, ':');
	return print_value(cursor, type, out) ||
		   failure_in_field(cursor->failure, key, length);
}

/* A false count needs no check: the bytes run out, or the empty values allowed. */
static bool
read_count(AvroCursor *cursor, uint64 *count)
{
	int64 claimed;
	int64 block_size;

	if (!avro_read_long(cursor, &claimed))
		return false;
	*count = claimed < 0 ? -(uint64) claimed : (uint64) claimed;
	return claimed >= 0 || avro_read_long(cursor, &block_size);
}

static bool
print_blocks(AvroCursor *cursor, const AvroType *type, StringInfo out)
{
	bool is_map = type->kind == AVRO_KIND_MAP;
	uint64 left = 0;

	if (!avro_descend(cursor))
		return false;
	appendStringInfoCharMacro(out, is_map ? '{' : '[');
	for (int64 index = 0;; index++, left--)
	{
		if (left == 0 && !read_count(cursor, &left))
			return false;
		if (left == 0)
			break;
		if (index > 0)
			appendStringInfoCharMacro(out, ',');
		if (is_map && !print_entry(cursor, type->element, out))
			return false;
		if (!is_map && !print_part(cursor, type->element, out))
			return failure_in_element(cursor->failure, index);
	}
	appendStringInfoCharMacro(out, is_map ? '}' : ']');
	cursor->depth--;
	return true;
}

static bool
print_branch(AvroCursor *cursor, const AvroType *branch, StringInfo out)
{
	if (branch->kind == AVRO_KIND_NULL)
		return print_value(cursor, branch, out);

	appendStringInfoCharMacro(out, '{');
	if (!print_key(cursor, avro_type_name(branch), out) ||
		!print_value(cursor, branch, out))
		return false;
	appendStringInfoCharMacro(out, '}');
	return true;
}

static bool
print_value(AvroCursor *cursor, const AvroType *type, StringInfo out)
{
	const char *bytes;
	Size length;
	int64 integer;
	double real;
	float single;
	bool truth;

	if (!check_size(cursor, out))
		return false;
	switch (type->kind)
	{
		case AVRO_KIND_NULL:
			appendStringInfoString(out, "null");
			return true;
		case AVRO_KIND_BOOLEAN:
			if (!avro_read_boolean(cursor, &truth))
				return false;
			appendStringInfoString(out, truth ? "true" : "false");
			return true;
		case AVRO_KIND_INT:
			return avro_read_int(cursor, &integer) && print_integer(integer, out);
		case AVRO_KIND_LONG:
			return avro_read_long(cursor, &integer) && print_integer(integer, out);
		case AVRO_KIND_FLOAT:
			return avro_read_float(cursor, &single) && print_real(single, true, out);
		case AVRO_KIND_DOUBLE:
			return avro_read_double(cursor, &real) && print_real(real, false, out);
		case AVRO_KIND_BYTES:
			return avro_read_bytes(cursor, &bytes, &length) &&
				   print_quoted(cursor, bytes, length, false, out);
		case AVRO_KIND_FIXED:
			return avro_read_fixed(cursor, type->count, &bytes) &&
				   print_quoted(cursor, bytes, type->count, false, out);
		case AVRO_KIND_STRING:
			return print_string(cursor, &bytes, &length, out);
		case AVRO_KIND_ENUM:
			return avro_read_index(cursor, "enum symbol", type->count, &integer) &&
				   print_name(cursor, type->symbols[integer], out);
		case AVRO_KIND_RECORD:
			return print_record(cursor, type, out);
		case AVRO_KIND_ARRAY:
		case AVRO_KIND_MAP:
			return print_blocks(cursor, type, out);
		case AVRO_KIND_UNION:
			return avro_read_index(cursor, "union branch", type->count, &integer) &&
				   print_branch(cursor, type->branches[integer], out);
	}
	pg_unreachable();
}

bool
avro_binary_to_json(const AvroSchema *schema, const Payload *payload, StringInfo out,
					Failure *failure)
{
	AvroCursor cursor;

	avro_cursor_init(&cursor, payload, failure);
	if (print_value(&cursor, schema->root, out) && check_size(&cursor, out) &&
		avro_read_end(&cursor, &payload->envelope))
		return true;
	failure->has_path = true;
	return false;
}
