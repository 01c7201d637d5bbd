/*
 * pattern_repeat.c
 *		Repeats with counts that are too large for PCRE2.
 *
 * It counts only to 65,535, and compiles a group once for each repetition. So a large
 * count is split into whole blocks and a rest, and a group is compiled once and called.
 */
#include "postgres.h"

#include <math.h>

#include "mb/pg_wchar.h"

#include "formats/json_schema/pattern_rewrite.h"
#include "support/bounds.h"

#define MAX_PCRE2_COUNT 65535

/* A group that is repeated no more often than this is left alone. */
#define FEW_REPETITIONS 16

/* Far more than PCRE2 can compile. */
#define MAX_SPLIT_BYTES (1024 * 1024)

#define UNBOUNDED PG_INT64_MAX

typedef struct Repeat
{
	int64 min;
	int64 max;
	char mode; /* '+' if possessive, '?' if lazy, or NUL */
} Repeat;

/* Reads a quantifier in braces, and returns what follows it; or NULL. */
static const char *
read_repeat(const char *at, Repeat *repeat)
{
	char *end;

	if (at[0] != '{' || !isdigit((unsigned char) at[1]))
		return NULL;
	repeat->min = repeat->max = strtoi64(at + 1, &end, 10);
	if (*end == ',')
		repeat->max =
			isdigit((unsigned char) *++end) ? strtoi64(end, &end, 10) : UNBOUNDED;
	if (*end++ != '}' || repeat->min > repeat->max || repeat->min > PG_INT32_MAX)
		return NULL;

	/* No string is that long. */
	if (repeat->max > (int64) MAX_RESULT_BYTES)
		repeat->max = UNBOUNDED;
	repeat->mode = (char) (*end == '+' || *end == '?' ? *end++ : '\0');
	return end;
}

/* Of an escape, a class or a character, as pattern_rewrite() leaves them. */
static Size
item_length(const char *at, const char *end)
{
	Size length = 1;

	if (*at == '[')
	{
		while (at + length < end && at[length] != ']')
			length += at[length] == '\\' ? 2 : 1;
		length++;
	}
	else if (*at != '\\')
		length = pg_utf_mblen((const unsigned char *) at);
	else if (at[1] != '\0' && strchr("pPu", at[1]) != NULL && at[2] == '{')
		length = strcspn(at, "}") + 1;
	else if (at[1] == 'u')
		length = 6;
	else if (at[1] == 'x')
		length = 4;
	else if (at[1] == 'c' || at[1] == 'p' || at[1] == 'P')
		length = 3;
	else
		length += pg_utf_mblen((const unsigned char *) at + 1);
	return Min(length, (Size) (end - at));
}

static void
append_repeat(StringInfo out, const Repeat *repeat)
{
	appendStringInfo(out, "{%d,", (int) repeat->min);
	if (repeat->max != UNBOUNDED)
		appendStringInfo(out, "%d", (int) repeat->max);
	appendStringInfoChar(out, '}');
	if (repeat->mode != '\0')
		appendStringInfoChar(out, repeat->mode);
}

/* block matches size times what unit does. */
static void
append_in_blocks(StringInfo out, const Repeat *repeat, const char *unit,
				 const char *block, int size)
{
	int least = (int) repeat->min;
	int more = repeat->max == UNBOUNDED ? -1 : (int) (repeat->max - least);

	appendStringInfo(out, "%s{%d}%s{%d}", block, least / size, unit, least % size);
	if (more < 0)
		appendStringInfo(out, "%s*", unit);
	else if (more < size)
		appendStringInfo(out, "%s{0,%d}", unit, more);
	else
		appendStringInfo(out, "(?:%s{%d}%s{0,%d}|%s{0,%d}%s{0,%d})", block, more / size,
						 unit, more % size, block, more / size - 1, unit, size - 1);
}

/* Repeats the item that out has from start on. False if the count can stay as it is. */
static bool
split_repeat(StringInfo out, int start, const Repeat *repeat, int number)
{
	bool is_group = out->data[start] == '(';
	int64 count = repeat->max == UNBOUNDED ? repeat->min : repeat->max;
	int size = is_group ? (int) sqrt((double) count) + 1 : MAX_PCRE2_COUNT;
	char *item;

	if (count <= (is_group ? FEW_REPETITIONS : MAX_PCRE2_COUNT))
		return false;
	item = pnstrdup(out->data + start, out->len - start);
	out->len = start;
	appendStringInfoString(out, repeat->mode == '+' ? "(?>" : "(?:");
	if (is_group)
	{
		char *unit = psprintf("(?&unit_%d)", number);

		appendStringInfo(out, "(?<unit_%d>%s){0}(?<block_%d>%s{%d}){0}", number, item,
						 number, unit, size);
		append_in_blocks(out, repeat, unit, psprintf("(?&block_%d)", number), size);
	}
	else
		append_in_blocks(out, repeat, item, psprintf("(?:%s{%d})", item, size), size);
	appendStringInfoChar(out, ')');
	pfree(item);
	return true;
}

bool
pattern_split_repeats(StringInfo pattern)
{
	const char *end = pattern->data + pattern->len;
	int group_starts[MAX_GROUP_DEPTH];
	int depth = 0;
	int item_start = -1; /* in out, of what a quantifier would repeat */
	StringInfoData out;

	if (strlen(pattern->data) != (Size) pattern->len)
		return false;
	initStringInfo(&out);
	for (const char *at = pattern->data; at < end;)
	{
		Repeat repeat;
		const char *next = item_start >= 0 ? read_repeat(at, &repeat) : NULL;

		if (next != NULL)
		{
			if (!split_repeat(&out, item_start, &repeat, (int) (at - pattern->data)))
				append_repeat(&out, &repeat);
			item_start = -1;
			at = next;
			continue;
		}

		/* Groups get other numbers here, and a called one captures nothing. */
		if ((at[0] == '\\' &&
			 (isdigit((unsigned char) at[1]) || at[1] == 'k' || at[1] == 'g')) ||
			(*at == '(' && depth == MAX_GROUP_DEPTH) || out.len > MAX_SPLIT_BYTES)
			return false;
		if (*at == '(')
			group_starts[depth++] = out.len;
		item_start = *at == ')' && depth > 0 ? group_starts[--depth]
					 : *at == '('            ? -1
											 : out.len;
		next = at + item_length(at, end);
		appendBinaryStringInfo(&out, at, (int) (next - at));
		at = next;
	}
	pfree(pattern->data);
	*pattern = out;
	return true;
}
