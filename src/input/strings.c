/*
 * strings.c
 *		Reading text, bytes and UUIDs out of jsonb strings.
 */
#include "postgres.h"

#include <ctype.h>

#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/uuid.h"

#include "input/input.h"

bool
input_text(const JsonbValue *value, Failure *failure)
{
	if (value->type != jbvString)
		return fail_expected(failure, "a string", value);
	if (GetDatabaseEncoding() != PG_UTF8 &&
		pg_encoding_verifymbstr(PG_UTF8, value->val.string.val,
								value->val.string.len) != value->val.string.len)
		return fail(failure, ERRCODE_CHARACTER_NOT_IN_REPERTOIRE,
					"string is not valid UTF-8");
	return true;
}

static bool
is_hex_pair(const char *next, const char *end)
{
	return end - next >= 2 && isxdigit((unsigned char) next[0]) &&
		   isxdigit((unsigned char) next[1]);
}

/* hex_decode() would throw its error, so the digits are checked first. */
static bool
append_hex(const char *start, const char *end, StringInfo out)
{
	for (const char *next = start; next < end;)
	{
		if (is_hex_pair(next, end))
			next += 2;
		else if (strchr(" \t\r\n", *next))
			next++;
		else
			return false;
	}
	enlargeStringInfo(out, (int) (end - start) / 2);
	out->len += (int) hex_decode(start, end - start, out->data + out->len);
	out->data[out->len] = '\0';
	return true;
}

static bool
is_octal_byte(const char *next, const char *end)
{
	return end - next >= 3 && next[0] >= '0' && next[0] <= '3' && next[1] >= '0' &&
		   next[1] <= '7' && next[2] >= '0' && next[2] <= '7';
}

static bool
append_escaped(const char *next, const char *end, StringInfo out)
{
	while (next < end)
	{
		char byte = *next++;

		if (byte == '\\' && is_octal_byte(next, end))
		{
			byte =
				(char) ((next[0] - '0') << 6 | (next[1] - '0') << 3 | (next[2] - '0'));
			next += 3;
		}
		else if (byte == '\\' && (next == end || *next++ != '\\'))
			return false;
		appendStringInfoCharMacro(out, byte);
	}
	return true;
}

bool
input_bytes(const JsonbValue *value, StringInfo out, Failure *failure)
{
	const char *start;
	const char *end;
	bool is_hex;

	if (value->type != jbvString)
		return fail_expected(failure, "a string of bytes", value);

	start = value->val.string.val;
	end = start + value->val.string.len;
	is_hex = end - start >= 2 && start[0] == '\\' && start[1] == 'x';
	if (is_hex ? append_hex(start + 2, end, out) : append_escaped(start, end, out))
		return true;
	fail(failure, ERRCODE_INVALID_PARAMETER_VALUE, "string is not valid as bytes");
	return failure_hint(failure, "Write bytes as bytea does, such as \"\\\\x0aff\".");
}

/* The spelling with four hyphens. Its digits are unpredictable, so this has no branch
 * on them. */
static bool
read_usual_uuid(const uint8 *text, char *out)
{
	static const uint8 places[UUID_LEN] = {0,  2,  4,  6,  9,  11, 14, 16,
										   19, 21, 24, 26, 28, 30, 32, 34};
	static uint8 digits[PG_UINT8_MAX + 1]; /* with 0x10 added, or else 0 */
	uint8 all = 0x10;

	for (int i = digits['f'] == 0 ? 0 : 16; i < 16; i++)
		digits[(uint8) "0123456789ABCDEF"[i]] = digits[(uint8) "0123456789abcdef"[i]] =
			(uint8) (0x10 + i);
	for (int i = 0; i < UUID_LEN; i++)
	{
		uint8 high = digits[text[places[i]]];
		uint8 low = digits[text[places[i] + 1]];

		all &= high & low;
		out[i] = (char) (high << 4 | (low & 0x0F));
	}
	return all != 0 && text[8] == '-' && text[13] == '-' && text[18] == '-' &&
		   text[23] == '-';
}

bool
input_uuid(const JsonbValue *value, char *out, Failure *failure)
{
	const char *next;
	const char *end;
	int filled;

	if (value->type != jbvString)
		return fail_expected(failure, "a UUID", value);

	next = value->val.string.val;
	end = next + value->val.string.len;
	if (end - next == 2 * UUID_LEN + 4 && read_usual_uuid((const uint8 *) next, out))
		return true;
	for (filled = 0; filled < UUID_LEN; filled++)
	{
		if (filled >= 4 && filled <= 10 && filled % 2 == 0 && next < end &&
			*next == '-')
			next++;
		if (!is_hex_pair(next, end))
			break;
		hex_decode(next, 2, out + filled);
		next += 2;
	}
	return (filled == UUID_LEN && next == end) ||
		   fail(failure, ERRCODE_INVALID_PARAMETER_VALUE, "string is not a valid UUID");
}
