/*
 * pattern_rewrite.c
 *		Spelling differently what PCRE2's options do not bring into line.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "formats/json_schema/pattern_rewrite.h"

#define INTERSECTION "&&["
#define ECMA_SPACES "\\s\\p{Z}\\uFEFF"

/* The value of \uXXXX, or 0. */
static pg_wchar
utf16_escape(const char *at)
{
	char digits[5] = {0};

	if (at[0] != '\\' || at[1] != 'u')
		return 0;
	for (int i = 0; i < 4; i++)
	{
		if (!isxdigit((unsigned char) (digits[i] = at[2 + i])))
			return 0;
	}
	return (pg_wchar) strtol(digits, NULL, 16);
}

/* Such as \d, which stands for many characters and so cannot bound a range. */
static bool
is_class_escape(const char *at)
{
	return at[0] == '\\' && at[1] != '\0' && strchr("dDwWsSpP", at[1]) != NULL;
}

/* Of a name in braces that starts here; or NULL. */
static const char *
closing_brace(const char *at)
{
	const char *stop = *at == '{' ? at + strcspn(at, "}\\") : at;

	return stop != at && *stop == '}' ? stop : NULL;
}

/* Rewrites the literal text after \Q, and returns what follows its \E. */
static const char *
rewrite_quotation(StringInfo out, const char *at)
{
	for (; *at != '\0'; at++)
	{
		if (at[0] == '\\' && at[1] == 'E')
			return at + 2;
		if (IS_HIGHBIT_SET(*at))
			appendStringInfoChar(out, *at);
		else
			appendStringInfo(out, "\\u{%X}", *at);
	}
	return at;
}

/* Rewrites one escape, and returns what follows it. */
static const char *
rewrite_escape(StringInfo out, const char *at, bool in_class)
{
	const char *next = at + 2;
	char letter = at[1];
	const char *closing;

	if (is_utf16_surrogate_first(utf16_escape(at)) &&
		is_utf16_surrogate_second(utf16_escape(at + 6)))
	{
		appendStringInfo(
			out, "\\u{%X}",
			surrogate_pair_to_codepoint(utf16_escape(at), utf16_escape(at + 6)));
		return at + 12;
	}

	if ((letter == 'p' || letter == 'P') && (closing = closing_brace(next)) != NULL)
	{
		pattern_append_property(out, pnstrdup(next + 1, closing - next - 1),
								letter == 'P', in_class);
		next = closing + 1;
	}
	else if (letter == 'x' && *next == '{')
		appendStringInfoString(out, "\\u");
	else if (letter == 'Q')
		next = rewrite_quotation(out, next);
	else if (letter == 's')
		appendStringInfoString(out, in_class ? ECMA_SPACES : "[" ECMA_SPACES "]");
	else if (letter == 'S' && !in_class)
		appendStringInfoString(out, "[^" ECMA_SPACES "]");
	else if (letter == 'v')
		appendStringInfoString(out, "\\x0B");
	else
		appendBinaryStringInfo(out, at, 2);

	/* In [\w-.] the hyphen is itself, where PCRE2 would see a bad range. */
	if (in_class && *next == '-' && is_class_escape(at))
	{
		appendStringInfoString(out, "\\-");
		next++;
	}
	return next;
}

/* Whether PCRE2 might take it for part of a POSIX class, or of a bad range. */
static bool
needs_escape_in_class(const char *at)
{
	return *at == '[' || *at == ':' || *at == '.' || *at == '=' ||
		   (*at == '-' && is_class_escape(at + 1));
}

/* Rewrites a class up to its end, or up to stop if that is given, and returns that
 * place. */
static const char *
rewrite_members(StringInfo out, const char *at, const char *end, const char *stop)
{
	CHECK_FOR_INTERRUPTS();
	appendStringInfoChar(out, '[');
	while (at < end && *at != ']' &&
		   (stop == NULL || strncmp(at, stop, strlen(stop)) != 0))
	{
		if (*at == '\\' && at + 1 < end)
		{
			at = rewrite_escape(out, at, true);
			continue;
		}
		if (needs_escape_in_class(at))
			appendStringInfoChar(out, '\\');
		appendStringInfoChar(out, *at++);
	}
	if (at < end)
		appendStringInfoChar(out, ']');
	return at;
}

/*
 * In Java's [a-z&&[^x]], the later parts look back at what the first one matched.
 * Returns the place of the last bracket, or NULL if the class is not of that form.
 */
static const char *
rewrite_intersection(StringInfo out, const char *at, const char *end)
{
	bool negated = *at == '^';

	appendStringInfoString(out, negated ? "(?:(?!" : "(?:");
	at = rewrite_members(out, at + negated, end, INTERSECTION);
	if (*at != '&')
		return NULL;
	while (strncmp(at, INTERSECTION, strlen(INTERSECTION)) == 0)
	{
		appendStringInfoString(out, "(?<=");
		at = rewrite_members(out, at + strlen(INTERSECTION), end, NULL);
		appendStringInfoChar(out, ')');
		at += at < end;
	}
	appendStringInfoString(out, negated ? ")[^])" : ")");
	return *at == ']' ? at : NULL;
}

/* Rewrites what follows an opening bracket, and returns what follows the class. */
static const char *
rewrite_class(StringInfo out, const char *at, const char *end)
{
	int before = out->len;
	const char *last = rewrite_intersection(out, at, end);

	if (last == NULL)
	{
		out->len = before;
		last = rewrite_members(out, at, end, NULL);
	}
	return last + (last < end);
}

/* Whether a dot matches line ends after flags such as "?s" or "?i-s", or else as
 * before. */
static bool
apply_flags(const char *flags, Size length, bool before)
{
	const char *flag = memchr(flags, 's', length);

	return flag != NULL ? memchr(flags, '-', flag - flags) == NULL : before;
}

void
pattern_rewrite(StringInfo out, const char *at, const char *end)
{
	bool dot_is_any[MAX_GROUP_DEPTH + 1] = {false}; /* by depth */
	int depth = 0;

	while (at < end)
	{
		if (*at == '\\' && at + 1 < end)
		{
			at = rewrite_escape(out, at, false);
			continue;
		}
		if (*at == '[')
		{
			at = rewrite_class(out, at + 1, end);
			continue;
		}

		if (*at == '(' && depth < MAX_GROUP_DEPTH)
		{
			Size length = at[1] == '?' ? strspn(at + 2, "imsxU-") + 1 : 0;
			bool is_any = apply_flags(at + 1, length, dot_is_any[depth]);

			/* Flags that stand alone last until the end of the group around them. */
			if (at[1 + length] == ')')
				dot_is_any[depth] = is_any;
			dot_is_any[++depth] = is_any;
		}
		else if (*at == ')' && depth > 0)
			depth--;
		if (*at == '.' && !dot_is_any[depth])
			appendStringInfoString(out, "[^\\n\\r\\u2028\\u2029]");
		else
			appendStringInfoChar(out, *at);
		at++;
	}
}
