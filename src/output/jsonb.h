/*
 * jsonb.h
 *		The rules of jsonb's layout that utils/jsonb.h gives only in words.
 */
#ifndef OUTPUT_JSONB_H
#define OUTPUT_JSONB_H

#include "utils/jsonb.h"

/* An object's keys are ordered by length, and then by their bytes. */
static inline int
compare_jsonb_keys(const char *a, Size a_length, const char *b, Size b_length)
{
	if (a_length != b_length)
		return a_length < b_length ? -1 : 1;
	return memcmp(a, b, a_length);
}

/* Where the keys of an object start: after an entry for each key and each value. */
static inline Size
jsonb_keys_start(Size count)
{
	return offsetof(JsonbContainer, children) + 2 * count * sizeof(JEntry);
}

/* An entry holds its item's length, or at intervals the offset of the item's end. */
static inline JEntry
jsonb_entry(Size position, JEntry type, Size length, Size end)
{
	if (unlikely(position % JB_OFFSET_STRIDE == 0))
		return type | JENTRY_HAS_OFF | (JEntry) end;
	return type | (JEntry) length;
}

#endif
