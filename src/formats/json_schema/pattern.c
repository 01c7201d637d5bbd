/*
 * pattern.c
 *		ECMA-262 regular expressions, run by PCRE2.
 *
 * PCRE2 counts its match limit afresh at each starting position, and cannot be
 * interrupted. So it calls back at every step, where we count for the whole search
 * and let a cancel through. It takes all its memory from the current context, which
 * makes it safe to leave that way, and is why its JIT is not used.
 */
#include "postgres.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "formats/json_schema/pattern.h"

#define MAX_MATCH_STEPS 10000000
#define MAX_MATCH_MEGABYTES 64

/* A repeat such as [a-z]+ is one step to PCRE2, however far it runs. */
#define BYTES_PER_STEP 64

/* PCRE2 refuses less than this, but only after taking hundreds of times its size. */
#define MAX_PATTERN_BYTES 65536

#define ECMA_OPTIONS                                                                   \
	(PCRE2_UTF | PCRE2_ALT_BSUX | PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS |     \
	 PCRE2_MATCH_UNSET_BACKREF | PCRE2_NEVER_BACKSLASH_C)
#define ECMA_EXTRA_OPTIONS (PCRE2_EXTRA_ALT_BSUX | PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES)
#define ECMA_SPACES "\\s\\p{Z}\\uFEFF"

struct Matcher
{
	pcre2_general_context *memory;
	pcre2_match_context *context;
	pcre2_match_data *data;
	int steps;
	Size position; /* in the subject, at the last step */
};

/* PCRE2 knows Unicode's general categories only by their short names. */
static const char *const category_names[][2] = {
	{"Letter", "L"},
	{"Cased_Letter", "L&"},
	{"Uppercase_Letter", "Lu"},
	{"Lowercase_Letter", "Ll"},
	{"Titlecase_Letter", "Lt"},
	{"Modifier_Letter", "Lm"},
	{"Other_Letter", "Lo"},
	{"Mark", "M"},
	{"Nonspacing_Mark", "Mn"},
	{"Spacing_Mark", "Mc"},
	{"Enclosing_Mark", "Me"},
	{"Number", "N"},
	{"Decimal_Number", "Nd"},
	{"digit", "Nd"},
	{"Letter_Number", "Nl"},
	{"Other_Number", "No"},
	{"Punctuation", "P"},
	{"punct", "P"},
	{"Connector_Punctuation", "Pc"},
	{"Dash_Punctuation", "Pd"},
	{"Open_Punctuation", "Ps"},
	{"Close_Punctuation", "Pe"},
	{"Initial_Punctuation", "Pi"},
	{"Final_Punctuation", "Pf"},
	{"Other_Punctuation", "Po"},
	{"Symbol", "S"},
	{"Math_Symbol", "Sm"},
	{"Currency_Symbol", "Sc"},
	{"Modifier_Symbol", "Sk"},
	{"Other_Symbol", "So"},
	{"Separator", "Z"},
	{"Space_Separator", "Zs"},
	{"Line_Separator", "Zl"},
	{"Paragraph_Separator", "Zp"},
	{"Other", "C"},
	{"Control", "Cc"},
	{"cntrl", "Cc"},
	{"Format", "Cf"},
	{"Surrogate", "Cs"},
	{"Private_Use", "Co"},
	{"Unassigned", "Cn"},
};

static void *
allocate(PCRE2_SIZE size, void *unused)
{
	return palloc(size);
}

static void
release(void *pointer, void *unused)
{
	if (pointer != NULL)
		pfree(pointer);
}

/* Rewrites \p{name}, and returns what follows it. */
static const char *
rewrite_property(StringInfo out, const char *escape)
{
	const char *start = escape + strlen("\\p{");
	Size length = strcspn(start, "}\\");
	const char *name = pnstrdup(start, length);

	if (strncmp(name, "General_Category=", 17) == 0 || strncmp(name, "gc=", 3) == 0)
		name = strchr(name, '=') + 1;
	for (Size i = 0; i < lengthof(category_names); i++)
	{
		if (strcmp(name, category_names[i][0]) == 0)
			name = category_names[i][1];
	}
	appendStringInfo(out, "\\%c{%s", escape[1], name);
	if (start[length] != '}')
		return start + length;
	appendStringInfoChar(out, '}');
	return start + length + 1;
}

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

/* Rewrites one escape, and returns what follows it. */
static const char *
rewrite_escape(StringInfo out, const char *at, bool in_class)
{
	const char *next = at + 2;
	char letter = at[1];

	if (is_utf16_surrogate_first(utf16_escape(at)) &&
		is_utf16_surrogate_second(utf16_escape(at + 6)))
	{
		appendStringInfo(
			out, "\\u{%X}",
			surrogate_pair_to_codepoint(utf16_escape(at), utf16_escape(at + 6)));
		return at + 12;
	}

	if ((letter == 'p' || letter == 'P') && *next == '{')
		next = rewrite_property(out, at);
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

/* Spells differently what PCRE2's options do not bring into line with ECMA-262. */
static void
rewrite(StringInfo out, const char *at, const char *end)
{
	bool in_class = false;

	while (at < end)
	{
		if (*at == '\\' && at + 1 < end)
		{
			at = rewrite_escape(out, at, in_class);
			continue;
		}
		if (in_class && needs_escape_in_class(at))
			appendStringInfoChar(out, '\\');
		if (*at == '.' && !in_class)
			appendStringInfoString(out, "[^\\n\\r\\u2028\\u2029]");
		else
			appendStringInfoChar(out, *at);
		if (*at == '[' || *at == ']')
			in_class = *at == '[';
		at++;
	}
}

Pattern *
pattern_compile(const char *source, int length, const char **problem)
{
	pcre2_general_context *memory;
	pcre2_compile_context *context;
	Pattern *pattern;
	StringInfoData text;
	PCRE2_SIZE offset;
	int error;

	if (length > MAX_PATTERN_BYTES)
	{
		*problem = "it is longer than " CppAsString2(MAX_PATTERN_BYTES) " bytes";
		return NULL;
	}

	memory = pcre2_general_context_create(allocate, release, NULL);
	context = pcre2_compile_context_create(memory);
	pattern = palloc(sizeof(Pattern));
	initStringInfo(&text);
	rewrite(&text, source, source + length);
	pcre2_set_compile_extra_options(context, ECMA_EXTRA_OPTIONS);
	pattern->source = source;
	pattern->length = length;
	pattern->code =
		pcre2_compile((PCRE2_SPTR) text.data, text.len,
					  ECMA_OPTIONS | PCRE2_AUTO_CALLOUT, &error, &offset, context);
	pfree(text.data);
	pcre2_compile_context_free(context);
	pcre2_general_context_free(memory);

	if (pattern->code == NULL)
	{
		PCRE2_UCHAR message[256];

		pcre2_get_error_message(error, message, sizeof(message));
		*problem = pstrdup((const char *) message);
		return NULL;
	}
	return pattern;
}

static int
count_step(pcre2_callout_block *block, void *argument)
{
	Matcher *matcher = argument;

	CHECK_FOR_INTERRUPTS();
	if (block->current_position > matcher->position)
		matcher->steps +=
			(int) ((block->current_position - matcher->position) / BYTES_PER_STEP);
	matcher->position = block->current_position;
	return ++matcher->steps > MAX_MATCH_STEPS ? PCRE2_ERROR_MATCHLIMIT : 0;
}

Matcher *
matcher_create(void)
{
	Matcher *matcher = palloc(sizeof(Matcher));

	matcher->memory = pcre2_general_context_create(allocate, release, NULL);
	matcher->context = pcre2_match_context_create(matcher->memory);
	matcher->data = pcre2_match_data_create(1, matcher->memory);
	pcre2_set_match_limit(matcher->context, MAX_MATCH_STEPS);
	pcre2_set_heap_limit(matcher->context, MAX_MATCH_MEGABYTES * 1024);
	pcre2_set_callout(matcher->context, count_step, matcher);
	return matcher;
}

void
matcher_free(Matcher *matcher)
{
	pcre2_match_data_free(matcher->data);
	pcre2_match_context_free(matcher->context);
	pcre2_general_context_free(matcher->memory);
	pfree(matcher);
}

int
matcher_steps(const Matcher *matcher)
{
	return matcher->steps;
}

bool
pattern_search(const Pattern *pattern, Matcher *matcher, const char *subject,
			   int length, bool *found, Failure *failure)
{
	int result;

	matcher->steps = 0;
	matcher->position = 0;
	result = pcre2_match(pattern->code, (PCRE2_SPTR) subject, length, 0, 0,
						 matcher->data, matcher->context);
	*found = result >= 0;
	if (result >= 0 || result == PCRE2_ERROR_NOMATCH)
		return true;
	if (result <= PCRE2_ERROR_UTF8_ERR1 && result >= PCRE2_ERROR_UTF8_ERR21)
		return fail(failure, ERRCODE_CHARACTER_NOT_IN_REPERTOIRE,
					"string is not valid UTF-8");

	fail(failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED, "pattern is too costly to match");
	failure_detail(failure, "The limit is %d steps and %d MB for one string.",
				   MAX_MATCH_STEPS, MAX_MATCH_MEGABYTES);
	return failure_hint(
		failure, "Look for nested repetition in the pattern, such as \"(a+)+\".");
}
