/*
 * pattern.h
 *		ECMA-262 regular expressions, run by PCRE2.
 */
#ifndef JSON_SCHEMA_PATTERN_H
#define JSON_SCHEMA_PATTERN_H

#include "support/failure.h"

typedef struct Pattern
{
	const char *source; /* terminated, but may hold NUL */
	int length;
	void *code;
} Pattern;

/* Scratch space for any number of searches. */
typedef struct Matcher Matcher;

/* Keeps source. NULL, with a phrase in *problem, if it is not valid. */
extern Pattern *pattern_compile(const char *source, int length, const char **problem);

extern Matcher *matcher_create(void);
extern void matcher_free(Matcher *matcher);

/* What the last search took. */
extern int matcher_steps(const Matcher *matcher);

/* Sets *found. Fails past the limit on matching, and on invalid UTF-8. */
extern bool pattern_search(const Pattern *pattern, Matcher *matcher,
						   const char *subject, int length, bool *found,
						   Failure *failure);

#endif
