/*
 * text.h
 *		Checking a string quickly when it lies inside a larger payload.
 *
 * Most strings are short, and mispredicting their lengths costs more than checking
 * them. So a whole window of bytes is classified at once, without a branch, and
 * what lies past the string is masked off. This takes characters of one and two
 * bytes; the rest, and machines without SSE2, go to the server's own check.
 */
#ifndef OUTPUT_TEXT_H
#define OUTPUT_TEXT_H

#include "output/value.h"

#ifdef __SSE2__

#include <emmintrin.h>

#define TEXT_WINDOW 32

/* A bit for each byte of a window that is below limit once shift is added, as int8. */
static inline uint64
text_bytes_below(const char *window, int8 shift, int8 limit)
{
	const __m128i *halves = (const __m128i *) window;
	__m128i first = _mm_add_epi8(_mm_loadu_si128(halves), _mm_set1_epi8(shift));
	__m128i second = _mm_add_epi8(_mm_loadu_si128(halves + 1), _mm_set1_epi8(shift));

	return (uint32) _mm_movemask_epi8(_mm_cmplt_epi8(first, _mm_set1_epi8(limit))) |
		   (uint32) _mm_movemask_epi8(_mm_cmplt_epi8(second, _mm_set1_epi8(limit)))
			   << 16;
}

/*
 * Whether up to TEXT_WINDOW bytes are whole characters up to U+07FF. Near the end of
 * the payload, which is at least that large, the window starts before them.
 */
static inline bool
text_is_simple(const char *bytes, Size length, const char *payload_end)
{
	const char *window = Min(bytes, payload_end - TEXT_WINDOW);
	uint64 wanted = ((UINT64CONST(1) << length) - 1) << (bytes - window);
	uint64 not_ascii = text_bytes_below(window, 0, 1); /* or NUL */
	uint64 trails = text_bytes_below(window, 0, (int8) 0xC0) & wanted;
	uint64 leads =
		text_bytes_below(window, 0x80 - 0xC2, (int8) (0x80 + 0xE0 - 0xC2)) & wanted;

	return (((not_ascii & wanted) ^ (leads | trails)) | (leads << 1 ^ trails)) == 0;
}

#endif

extern bool text_is_clean_slowly(const char *bytes, Size length, const char *start,
								 const char *end);

/* As text_is_clean(), for bytes within a payload, any part of which it may read. */
static inline bool
text_is_clean_within(const char *bytes, Size length, const void *start, const void *end)
{
#ifdef __SSE2__
	if (likely(length <= TEXT_WINDOW &&
			   (const char *) end - (const char *) start >= TEXT_WINDOW &&
			   text_is_simple(bytes, length, end)))
		return true;
#endif
	return text_is_clean_slowly(bytes, length, start, end);
}

#endif
