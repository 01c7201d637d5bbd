/*
 * input.h
 *		Reading values back out of jsonb, for every format's encoder.
 *
 * Each function takes back what src/output writes, whatever the session's
 * settings. A value of the wrong JSON type, or one that would lose something,
 * fails as 22023; the caller adds the path.
 */
#ifndef INPUT_INPUT_H
#define INPUT_INPUT_H

#include "lib/stringinfo.h"
#include "utils/jsonb.h"

#include "support/failure.h"

#define NANOS_PER_SECOND INT64CONST(1000000000)

/* Steps through an array's elements, or an object's keys or values, in stored order. */
typedef struct InputItems
{
	const JEntry *entry;
	const char *base;
	uint32 offset;
} InputItems;

/* Where an item is among those, for reading it later. */
typedef struct InputPlace
{
	uint32 start;
	JEntry end; /* with its type */
} InputPlace;

/* items.c */

/* A scalar, or jbvBinary for an array or an object. Points into jsonb. */
extern void input_root(const Jsonb *jsonb, JsonbValue *out);

/* These return how many times input_next() may be called on each InputItems. */
extern uint32 input_elements(const JsonbValue *array, InputItems *elements);
extern uint32 input_members(const JsonbValue *object, InputItems *keys,
							InputItems *values);
extern void input_next(InputItems *items, JsonbValue *out);

/* The two halves of input_next(): stepping over an item, and reading it. */
static inline InputPlace
input_pass(InputItems *items)
{
	JEntry entry = *items->entry++;
	uint32 start = items->offset;

	JBE_ADVANCE_OFFSET(items->offset, entry);
	return (InputPlace){start, (entry & JENTRY_TYPEMASK) | items->offset};
}

static inline void
input_read(const InputItems *items, InputPlace place, JsonbValue *out)
{
	char *base = unconstify(char *, items->base);
	uint32 end = JBE_OFFLENFLD(place.end);

	if (JBE_ISSTRING(place.end))
	{
		out->type = jbvString;
		out->val.string.val = base + place.start;
		out->val.string.len = (int) (end - place.start);
	}
	else if (JBE_ISNUMERIC(place.end))
	{
		out->type = jbvNumeric;
		out->val.numeric = (Numeric) (base + INTALIGN(place.start));
	}
	else if (JBE_ISCONTAINER(place.end))
	{
		out->type = jbvBinary;
		out->val.binary.data = (JsonbContainer *) (base + INTALIGN(place.start));
		out->val.binary.len = (int) (end - INTALIGN(place.start));
	}
	else
	{
		out->type = JBE_ISNULL(place.end) ? jbvNull : jbvBool;
		out->val.boolean = JBE_ISBOOL_TRUE(place.end);
	}
}

/* "null", "a string" and so on. */
extern const char *input_describe(const JsonbValue *value);

/* "expected <expected>, found a string", and the like. */
extern bool fail_expected(Failure *failure, const char *expected,
						  const JsonbValue *found);

static inline bool
input_is_object(const JsonbValue *value)
{
	return value->type == jbvBinary && JsonContainerIsObject(value->val.binary.data);
}

static inline bool
input_is_array(const JsonbValue *value)
{
	return value->type == jbvBinary && JsonContainerIsArray(value->val.binary.data);
}

static inline bool
input_is_word(const JsonbValue *value, const char *word)
{
	return value->type == jbvString && (Size) value->val.string.len == strlen(word) &&
		   memcmp(value->val.string.val, word, strlen(word)) == 0;
}

/* numbers.c */

/* A whole number; 1.0 is one. */
extern bool input_integer(const JsonbValue *value, int64 min, int64 max, int64 *out,
						  Failure *failure);
extern bool input_unsigned(const JsonbValue *value, uint64 max, uint64 *out,
						   Failure *failure);

/*
 * A number, rounded to the nearest, or "NaN", "Infinity" or "-Infinity". As in a
 * cast, a number fails if it would become infinite or zero.
 */
extern bool input_float(const JsonbValue *value, float *out, Failure *failure);
extern bool input_double(const JsonbValue *value, double *out, Failure *failure);

/* The same from a number as JSON spells it, which keeps the sign of a zero. */
extern bool input_real_text(const char *number, bool is_float, double *out,
							Failure *failure);

/* Whether real, which one of those made from value, prints as the same number. */
extern bool input_real_is_exact(const JsonbValue *value, double real, bool is_float);

/* The digits that a number shows after its point. */
extern int input_scale(const JsonbValue *number);

/*
 * Appends value * 10^scale in the fewest bytes of big-endian two's complement.
 * Never rounds. A precision of 0 allows any number of digits.
 */
extern bool input_decimal(const JsonbValue *value, int precision, int scale,
						  StringInfo out, Failure *failure);

/* strings.c */

/* Checks for a string of valid UTF-8, which a SQL_ASCII database does not promise. */
extern bool input_text(const JsonbValue *value, Failure *failure);

/* Appends the bytes of a string in bytea's hex or escape format. */
extern bool input_bytes(const JsonbValue *value, StringInfo out, Failure *failure);

/* Sets 16 bytes from 32 hex digits, with or without the usual hyphens. */
extern bool input_uuid(const JsonbValue *value, char *out, Failure *failure);

/* times.c: ISO 8601 in the basic or extended format, and to_jsonb()'s years BC */

typedef struct InputTime
{
	int64 seconds;
	int32 nanos;  /* added to seconds, and never negative */
	bool assumed; /* a timestamp left out its offset or its time of day */
} InputTime;

typedef struct InputDuration
{
	uint32 months;
	uint32 days;
	uint32 milliseconds;
} InputDuration;

/* Days since 1970. */
extern bool input_date(const JsonbValue *value, int32 *out, Failure *failure);

/* Since midnight. */
extern bool input_time(const JsonbValue *value, InputTime *out, Failure *failure);

/* Since 1970. With no offset the time is UTC; a local one must have no offset. */
extern bool input_timestamp(const JsonbValue *value, bool local, InputTime *out,
							Failure *failure);

/* As a count of 10^-scale seconds. Never rounds. */
extern bool input_time_units(InputTime time, int scale, int64 *out, Failure *failure);

extern bool input_duration(const JsonbValue *value, InputDuration *out,
						   Failure *failure);

#endif
