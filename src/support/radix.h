/*
 * radix.h
 *		Converting long integers between binary and decimal.
 */
#ifndef SUPPORT_RADIX_H
#define SUPPORT_RADIX_H

#define RADIX_BINARY 65536
#define RADIX_DECIMAL 10000

/* The digits that the result of converting count digits needs room for. */
#define RADIX_ROOM(count) ((count) + (count) / 4 + 2)

/*
 * Converts up to a million digits from one of the two radixes to the other, and returns
 * how many the result has, without leading zeros. The least significant comes first.
 */
extern int radix_convert(const uint16 *digits, int count, uint32 to, uint16 *out);

#endif
