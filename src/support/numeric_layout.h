/*
 * numeric_layout.h
 *		How the server stores a numeric.
 *
 * A numeric is a sign, a display scale, and base-10000 digits without leading or
 * trailing zeros; the weight is the power of 10000 of the first digit. The server
 * keeps these definitions private, but pg_upgrade relies on their never changing.
 */
#ifndef SUPPORT_NUMERIC_LAYOUT_H
#define SUPPORT_NUMERIC_LAYOUT_H

#define NUMERIC_BASE 10000
#define BASE_DECIMALS 4

/* The most digits that a numeric can show after its point. */
#define MAX_NUMERIC_SCALE 16383

/* The short form has one word before its digits. */
#define NUMERIC_FORM_MASK 0xC000
#define SHORT_FORM 0x8000
#define SHORT_NEGATIVE 0x2000
#define SHORT_SCALE_SHIFT 7
#define SHORT_MAX_SCALE 63
#define SHORT_WEIGHT_MASK 0x7F
#define SHORT_MIN_WEIGHT (-64)
#define SHORT_MAX_WEIGHT 63

/* The long form has two: the sign with the scale, and the weight. */
#define LONG_NEGATIVE 0x4000

#endif
