/*
 * payload.c
 *		Reading and writing the JSON text of a message.
 *
 * The server's parser cannot serve here. Before PostgreSQL 16 its callbacks can stop
 * it only by throwing, as numeric's input does, and try_decode() has no
 * subtransaction to catch that in.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "port/pg_bswap.h"
#include "utils/fmgrprotos.h"
#include "utils/memutils.h"

#include "formats/json_schema/payload.h"
#include "input/input.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* What numeric can hold, and the digits that always fit in an int64. */
#define MAX_WHOLE_DIGITS 131072
#define MAX_FRACTION_DIGITS 16383
#define MAX_EXPONENT 1000000000
#define INT64_DIGITS 18

/* Only padding with zeros could make a number that fits any longer. */
#define MAX_NUMBER_BYTES (1024L * 1024)

#define END_OF_TEXT (-1)

typedef struct Reader
{
	const Payload *payload;
	const char *at;
	const char *end;
	Tape *tape;
	Failure *failure;
	bool keep_nul; /* in a VALUE_STRING, which must then never be stored */
} Reader;

static bool read_value(Reader *reader, Value *out, int depth);

static int64
offset_of(const Reader *reader, const char *at)
{
	return reader->payload->offset + (at - reader->payload->data);
}

static pg_noinline bool
fail_syntax(const Reader *reader, const char *expected)
{
	fail_at(reader->failure, offset_of(reader, reader->at),
			ERRCODE_INVALID_BINARY_REPRESENTATION,
			reader->at == reader->end ? "JSON data ended early" : "invalid JSON data");
	return failure_detail(reader->failure, "Expected %s.", expected);
}

static inline int
peek(const Reader *reader)
{
	return reader->at < reader->end ? (unsigned char) *reader->at : END_OF_TEXT;
}

static inline bool
consume(Reader *reader, char wanted)
{
	if (peek(reader) != wanted)
		return false;
	reader->at++;
	return true;
}

static bool
consume_word(Reader *reader, const char *word)
{
	Size length = strlen(word);

	if ((Size) (reader->end - reader->at) < length ||
		memcmp(reader->at, word, length) != 0)
		return false;
	reader->at += length;
	return true;
}

static inline void
skip_space(Reader *reader)
{
	for (int c = peek(reader); c == ' ' || c == '\n' || c == '\r' || c == '\t';
		 c = peek(reader))
		reader->at++;
}

static bool
read_code_unit(Reader *reader, pg_wchar *unit)
{
	*unit = 0;
	for (int i = 0; i < 4; i++, reader->at++)
	{
		int c = peek(reader);

		if (!isxdigit(c))
			return fail_syntax(reader, "four hexadecimal digits after \\u");
		*unit = *unit * 16 + (c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10);
	}
	return true;
}

/* Reads what follows a backslash. */
static bool
read_escape(Reader *reader, pg_wchar *code)
{
	static const char letters[] = "\"\\/bfnrt";
	static const char meanings[] = "\"\\/\b\f\n\r\t";
	const char *start = reader->at - 1;
	const char *letter = memchr(letters, peek(reader), sizeof(letters) - 1);
	pg_wchar second = 0;

	if (letter != NULL)
	{
		reader->at++;
		*code = (unsigned char) meanings[letter - letters];
		return true;
	}
	if (!consume(reader, 'u'))
		return fail_syntax(reader, "a valid escape after the backslash");
	if (!read_code_unit(reader, code))
		return false;
	if (*code == 0 && !reader->keep_nul && reader->payload->envelope.nul == NULL)
		return fail_at(reader->failure, offset_of(reader, start),
					   ERRCODE_UNTRANSLATABLE_CHARACTER,
					   "string holds U+0000, which jsonb cannot store");
	if (!is_utf16_surrogate_first(*code) && !is_utf16_surrogate_second(*code))
		return true;

	if (consume_word(reader, "\\u") && !read_code_unit(reader, &second))
		return false;
	if (!is_utf16_surrogate_first(*code) || !is_utf16_surrogate_second(second))
	{
		reader->at = start;
		return fail_syntax(reader, "a high surrogate followed by a low one");
	}
	*code = surrogate_pair_to_codepoint(*code, second);
	return true;
}

/* Replaces a string with a copy that has its escapes resolved. */
static bool
unescape(Reader *reader, Value *string)
{
	const char *end = string->bytes + string->length;
	unsigned char *out =
		(unsigned char *) tape_take(reader->tape, string->length / sizeof(Value) + 1);

	if (reader->tape->room < 0)
		return fail_too_large(reader->failure);
	reader->at = string->bytes;
	string->bytes = (const char *) out;
	while (reader->at < end)
	{
		pg_wchar code;

		if (!consume(reader, '\\'))
			*out++ = *reader->at++;
		else if (read_escape(reader, &code))
			out += pg_utf_mblen(unicode_to_utf8(code, out));
		else
			return false;
		CHECK_FOR_INTERRUPTS();
	}
	string->length = (uint32) ((const char *) out - string->bytes);
	return reader->payload->envelope.nul == NULL ||
		   value_accept_unclean(string, reader->payload->envelope.nul,
								offset_of(reader, end), reader->failure);
}

/* Reads what follows an opening quote. */
static bool
read_string(Reader *reader, Value *out)
{
	const char *start = reader->at;
	const char *at = start;
	bool has_escape = false;
	unsigned char bits = 0;

	for (; at < reader->end && *at != '"' && (unsigned char) *at >= ' '; at++)
	{
		bits |= (unsigned char) *at;
		if (unlikely(*at == '\\'))
		{
			has_escape = true;
			if (at + 1 < reader->end && (at[1] == '"' || at[1] == '\\'))
				at++;
		}
	}
	reader->at = at;
	if (peek(reader) != '"')
		return fail_syntax(reader, at == reader->end
									   ? "a closing quote"
									   : "an escape in place of a control character");
	if (IS_HIGHBIT_SET(bits) && !text_is_clean(start, at - start))
		return fail_unclean_text(reader->failure, start, at - start,
								 offset_of(reader, start));

	*out = (Value){.kind = VALUE_STRING, .bytes = start, .length = at - start};
	if (has_escape && !unescape(reader, out))
		return false;
	reader->at++;
	return true;
}

/* Adds digits to *value, which wraps around, and returns how many there were. */
static inline int64
read_digits(Reader *reader, uint64 *value)
{
	const char *start = reader->at;

	for (int c = peek(reader); c >= '0' && c <= '9'; c = peek(reader))
	{
		*value = *value * 10 + (c - '0');
		reader->at++;
	}
	return reader->at - start;
}

static pg_noinline bool
fail_number(const Reader *reader, const char *start)
{
	fail_at(reader->failure, offset_of(reader, start), ERRCODE_PROGRAM_LIMIT_EXCEEDED,
			"number does not fit in numeric");
	return failure_detail(reader->failure,
						  "The limit is %d digits before the point and %d after.",
						  MAX_WHOLE_DIGITS, MAX_FRACTION_DIGITS);
}

/* Leaves an unusual number to numeric's input, once that is sure to take it. */
static bool
convert_number(Reader *reader, const char *start, int64 whole_digits,
			   int64 fraction_digits, Value *out)
{
	char *text = pnstrdup(start, reader->at - start);
	const char *mark = strpbrk(text, "eE");
	double exponent = mark ? strtod(mark + 1, NULL) : 0;
	Size prefix = strspn(text, "-0.");
	bool is_zero = !isdigit((unsigned char) text[prefix]);
	JsonbValue number = {.type = jbvNumeric};
	Jsonb *jsonb;
	Jsonb *kept;

	for (Size i = 0; i < prefix; i++)
		whole_digits -= text[i] == '0';
	if ((double) fraction_digits - exponent > MAX_FRACTION_DIGITS ||
		exponent >
			(is_zero ? MAX_EXPONENT : (double) (MAX_WHOLE_DIGITS - whole_digits)))
		return fail_number(reader, start);

	number.val.numeric = DatumGetNumeric(
		DirectFunctionCall3(numeric_in, CStringGetDatum(text),
							ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));

	/*
	 * The server's buffer has a kilobyte, however short the number is. The copy cannot
	 * be on the tape, since a VALUE_JSONB may be returned as the result.
	 */
	jsonb = JsonbValueToJsonb(&number);
	kept = memcpy(palloc(VARSIZE(jsonb)), jsonb, VARSIZE(jsonb));
	*out = (Value){.kind = VALUE_JSONB, .jsonb = kept};
	reader->tape->room -= (int64) GetMemoryChunkSpace(kept);
	pfree(jsonb);
	pfree(number.val.numeric);
	pfree(text);
	return true;
}

static bool
read_number(Reader *reader, Value *out)
{
	const char *start = reader->at;
	bool negative = consume(reader, '-');
	uint64 digits = 0;
	int64 whole = consume(reader, '0') ? 1 : read_digits(reader, &digits);
	int64 fraction = 0;
	bool has_exponent;
	uint64 *bytes;

	if (whole == 0)
		return fail_syntax(reader, negative ? "a digit" : "a value");
	if (consume(reader, '.') && (fraction = read_digits(reader, &digits)) == 0)
		return fail_syntax(reader, "a digit");
	has_exponent = consume(reader, 'e') || consume(reader, 'E');
	if (has_exponent)
	{
		if (!consume(reader, '+'))
			consume(reader, '-');
		if (read_digits(reader, &digits) == 0)
			return fail_syntax(reader, "a digit");
	}
	if (unlikely(reader->at - start > MAX_NUMBER_BYTES))
		return fail_number(reader, start);
	if (has_exponent || whole + fraction > INT64_DIGITS)
		return convert_number(reader, start, whole, fraction, out);

	*out = (Value){.kind = VALUE_INTEGER,
				   .integer = negative ? -(int64) digits : (int64) digits};
	if (fraction == 0)
		return true;
	bytes = &tape_take(reader->tape, 1)->natural;
	*bytes = pg_hton64((uint64) out->integer);
	return value_set_decimal(out, (const char *) bytes, sizeof(*bytes), fraction,
							 reader->failure);
}

static bool
read_element(Reader *reader, Value *array, int depth)
{
	Value *element = tape_append(reader->tape, array, 1);

	if (element == NULL)
		return fail_too_large(reader->failure);
	return read_value(reader, element, depth) ||
		   failure_in_element(reader->failure, array->length - 1);
}

static bool
read_member(Reader *reader, Value *object, int depth)
{
	Value *key = tape_append(reader->tape, object, 2);

	if (key == NULL)
		return fail_too_large(reader->failure);
	skip_space(reader);
	if (!consume(reader, '"'))
		return fail_syntax(reader, "a key in double quotes");
	if (!read_string(reader, key))
		return false;
	skip_space(reader);
	if (!consume(reader, ':'))
		return fail_syntax(reader, "a colon");
	return read_value(reader, key + 1, depth) ||
		   failure_in_field(reader->failure, key->bytes, key->length);
}

/* Reads what follows an opening bracket or brace. */
static bool
read_container(Reader *reader, bool is_object, Value *out, int depth)
{
	char closer = is_object ? '}' : ']';

	if (depth > MAX_NESTING)
	{
		fail_too_deep(reader->failure);
		reader->failure->offset = offset_of(reader, reader->at - 1);
		return false;
	}
	check_stack_depth();

	*out = (Value){.kind = is_object ? VALUE_MAP : VALUE_ARRAY};
	skip_space(reader);
	if (consume(reader, closer))
		return true;
	do
	{
		CHECK_FOR_INTERRUPTS();
		if (!(is_object ? read_member(reader, out, depth)
						: read_element(reader, out, depth)))
			return false;
		skip_space(reader);
	} while (consume(reader, ','));
	return consume(reader, closer) ||
		   fail_syntax(reader, is_object ? "a comma or a closing brace"
										 : "a comma or a closing bracket");
}

static bool
read_literal(Reader *reader, const char *word, ValueKind kind, Value *out)
{
	*out = (Value){.kind = kind};
	return consume_word(reader, word) || fail_syntax(reader, "a value");
}

static bool
read_value(Reader *reader, Value *out, int depth)
{
	skip_space(reader);
	switch (peek(reader))
	{
		case '"':
			reader->at++;
			return read_string(reader, out);
		case '{':
		case '[':
			return read_container(reader, *reader->at++ == '{', out, depth + 1);
		case 't':
			return read_literal(reader, "true", VALUE_TRUE, out);
		case 'f':
			return read_literal(reader, "false", VALUE_FALSE, out);
		case 'n':
			return read_literal(reader, "null", VALUE_NULL, out);
		default:
			return read_number(reader, out);
	}
}

static bool
read_text(const Payload *payload, bool keep_nul, Tape *tape, Value *out,
		  Failure *failure)
{
	Reader reader = {.payload = payload,
					 .at = payload->data,
					 .end = payload->data + payload->size,
					 .tape = tape,
					 .failure = failure,
					 .keep_nul = keep_nul};

	consume_word(&reader, BYTE_ORDER_MARK);
	if (!read_value(&reader, out, 0))
		return false;
	skip_space(&reader);
	tape->padding = reader.end - reader.at;
	while (payload->envelope.padded && peek(&reader) == '\0')
		reader.at++;
	return reader.at == reader.end || fail_syntax(&reader, "nothing after the value");
}

bool
json_payload_read(const Payload *payload, Tape *tape, Value *out, Failure *failure)
{
	return read_text(payload, false, tape, out, failure);
}

static Jsonb *
text_to_jsonb(const char *text, Size size, bool keep_nul, Failure *failure)
{
	const Payload payload = {.data = text, .size = size};
	Value value;
	Tape tape;

	tape_init(&tape);
	return read_text(&payload, keep_nul, &tape, &value, failure)
			   ? value_to_jsonb(&value, failure)
			   : NULL;
}

Jsonb *
json_payload_to_jsonb(const char *text, Size size, Failure *failure)
{
	return text_to_jsonb(text, size, false, failure);
}

Jsonb *
json_node_to_jsonb(const JsonNode *node, bool keep_nul, Failure *failure)
{
	StringInfoData text;
	Jsonb *jsonb;

	initStringInfo(&text);
	json_text_print(&text, node, false);
	jsonb = text_to_jsonb(text.data, text.len, keep_nul, failure);
	pfree(text.data);
	return jsonb;
}

static bool
nests_within(const JsonbValue *value, int levels)
{
	InputItems keys;
	InputItems items;
	uint32 count;

	if (value->type != jbvBinary)
		return true;
	if (levels == 0)
		return false;
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	count = input_is_array(value) ? input_elements(value, &items)
								  : input_members(value, &keys, &items);
	while (count-- > 0)
	{
		JsonbValue item;

		input_next(&items, &item);
		if (!nests_within(&item, levels - 1))
			return false;
	}
	return true;
}

bool
json_payload_write(const Jsonb *value, StringInfo out, Failure *failure)
{
	int start = out->len;
	JsonbValue root;

	input_root(value, &root);
	if (!nests_within(&root, MAX_NESTING))
		return fail_too_deep(failure);
	JsonbToCString(out, unconstify(JsonbContainer *, &value->root),
				   (int) VARSIZE(value));

	/* A SQL_ASCII database lets any bytes into jsonb. */
	return text_is_clean(out->data + start, out->len - start) ||
		   fail(failure, ERRCODE_CHARACTER_NOT_IN_REPERTOIRE,
				"string is not valid UTF-8");
}
