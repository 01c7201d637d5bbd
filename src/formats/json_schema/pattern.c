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

#include "miscadmin.h"

#include "formats/json_schema/pattern.h"
#include "formats/json_schema/pattern_rewrite.h"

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

struct Matcher
{
	pcre2_general_context *memory;
	pcre2_match_context *context;
	pcre2_match_data *data;
	int steps;
	Size position; /* in the subject, at the last step */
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

static pcre2_code *
compile(const StringInfoData *text, pcre2_compile_context *context, int *error)
{
	PCRE2_SIZE offset;

	return pcre2_compile((PCRE2_SPTR) text->data, text->len,
						 ECMA_OPTIONS | PCRE2_AUTO_CALLOUT, error, &offset, context);
}

Pattern *
pattern_compile(const char *source, int length, const char **problem)
{
	pcre2_general_context *memory;
	pcre2_compile_context *context;
	Pattern *pattern;
	StringInfoData text;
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
	pattern_rewrite(&text, source, source + length);
	pcre2_set_compile_extra_options(context, ECMA_EXTRA_OPTIONS);
	pattern->source = source;
	pattern->length = length;
	pattern->code = compile(&text, context, &error);
	if (pattern->code == NULL &&
		(error == PCRE2_ERROR_QUANTIFIER_TOO_BIG ||
		 error == PCRE2_ERROR_PATTERN_TOO_LARGE) &&
		pattern_split_repeats(&text))
		pattern->code = compile(&text, context, &error);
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
