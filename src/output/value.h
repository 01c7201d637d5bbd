/*
 * value.h
 *		Setting the Values that need checking, and turning Values into results.
 */
#ifndef OUTPUT_VALUE_H
#define OUTPUT_VALUE_H

#include "utils/numeric.h"

#include "support/failure.h"
#include "output/tape.h"

/* The keys and array indexes that jsonb_extract_path() would take. */
typedef struct ValuePath
{
	int count;
	struct PathStep
	{
		const char *key;
		int length;
		bool is_index;
		int index; /* negative counts from the end */
	} steps[FLEXIBLE_ARRAY_MEMBER];
} ValuePath;

/* From a list of C strings, which it points to. */
extern ValuePath *path_from_keys(const List *keys);

/* Adds the first count steps of a path to a failure's. Returns false. */
extern bool failure_in_path(Failure *failure, const ValuePath *path, int count);

/* Which of count elements a step names. False if it names none. */
static inline bool
path_step_position(const struct PathStep *step, uint32 count, uint32 *position)
{
	int64 index = step->index < 0 ? (int64) count + step->index : step->index;

	*position = (uint32) index;
	return step->is_index && index >= 0 && index < count;
}

/* Whether this is UTF-8 without U+0000, and so fit for text and jsonb. */
extern bool text_is_clean(const char *bytes, Size length);

/* Says why it is not, as 22021 or 22P05. offset is that of bytes in the message. */
extern bool fail_unclean_text(Failure *failure, const char *bytes, Size length,
							  int64 offset);

/* What becomes of a string with U+0000, where that is not to fail the decoding. */
typedef struct NulRule
{
	const char *replacement; /* NULL makes it a VALUE_NUL_STRING */
	bool met;                /* one of those has been made */
	Size copied; /* bytes of the strings with replacements, in one message */
} NulRule;

/* Applies the rule to a string that is not clean, or fails as above. rule may be NULL.
 */
extern bool value_accept_unclean(Value *string, NulRule *rule, int64 offset,
								 Failure *failure);

/* Fails as 22P05, with its path, if there is a VALUE_NUL_STRING anywhere in value. */
extern bool value_check_no_nul(const Value *value, Failure *failure);

/* From big-endian two's complement. Fails if numeric cannot hold it. */
extern bool value_set_decimal(Value *out, const char *bytes, Size length, int64 scale,
							  Failure *failure);

/* The same for a decimal that is too small to need checking; false for any other. */
static inline bool
value_set_small_decimal(Value *out, const char *bytes, Size length, int64 scale)
{
	*out = (Value){.kind = VALUE_DECIMAL,
				   .scale = (int16) scale,
				   .length = (uint32) length,
				   .bytes = bytes};
	return length > 0 && length <= sizeof(uint64) && scale == (int8) scale;
}

/* Follows path from step first. False if nothing is there. out may be value. */
extern bool value_follow(const Value *value, const ValuePath *path, int first,
						 Value *out);

/* NULL, with a failure, only if the result is too large or holds a VALUE_NUL_STRING. */
extern Jsonb *value_to_jsonb(const Value *value, Failure *failure);

/* The same, but faster: it may read any part of the payload that value points into. */
extern Jsonb *value_to_jsonb_within(const Value *value, const char *payload,
									Size payload_size, Failure *failure);

/* As the ->> operator would show it. value is not VALUE_NULL. Fails likewise. */
extern text *value_to_text(const Value *value, Failure *failure);

/* As a cast to json would show it. Fails likewise. */
extern text *jsonb_to_json_text(Jsonb *jsonb, Failure *failure);

/* Of an integer, a decimal or a finite float; otherwise NULL. */
extern Numeric value_to_numeric(const Value *value);

/* Whether the value is JSON's null, also inside VALUE_JSONB. */
extern bool value_is_null(const Value *value);

#endif
