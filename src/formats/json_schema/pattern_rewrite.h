/*
 * pattern_rewrite.h
 *		From a schema's regular expression to one for PCRE2.
 *
 * A pattern is ECMA-262's. Many were written for Java's validators, so what means
 * nothing in ECMA-262's Unicode mode has the meaning that Java gives it.
 */
#ifndef JSON_SCHEMA_PATTERN_REWRITE_H
#define JSON_SCHEMA_PATTERN_REWRITE_H

#include "lib/stringinfo.h"

/* PCRE2 refuses groups that are nested deeper. */
#define MAX_GROUP_DEPTH 250

/* pattern_rewrite.c: the text at end must be a NUL */

extern void pattern_rewrite(StringInfo out, const char *at, const char *end);

/* pattern_property.c: appends what \p{name} or \P{name} stands for */

extern void pattern_append_property(StringInfo out, const char *name, bool negated,
									bool in_class);

/* pattern_repeat.c: replaces counts that are too large for PCRE2; false if it cannot */

extern bool pattern_split_repeats(StringInfo pattern);

#endif
