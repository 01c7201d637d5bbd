/*
 * tape.h
 *		A decoded message, between a format and the SQL result.
 *
 * A decoder describes a message as Values, and the rest of src/output turns
 * those into jsonb, text or native datums. Two passes are needed because jsonb
 * stores fields in key order, which is not the order they arrive in.
 *
 * Values are carved from a Tape that lives on the caller's stack and spills into
 * the current memory context. They point into the payload and into the plan
 * instead of copying, so they last only as long as all three.
 */
#ifndef OUTPUT_TAPE_H
#define OUTPUT_TAPE_H

#include "utils/jsonb.h"

#include "support/bounds.h"
#include "support/compat.h"

/* Each comment names the members of Value that the kind uses. */
typedef enum ValueKind
{
	VALUE_NULL,
	VALUE_FALSE,
	VALUE_TRUE,
	VALUE_STRING,          /* bytes, length: already checked by text_is_clean() */
	VALUE_BYTES,           /* bytes, length */
	VALUE_INTEGER,         /* integer */
	VALUE_UNSIGNED,        /* natural */
	VALUE_FLOAT,           /* real, which holds a float exactly */
	VALUE_DOUBLE,          /* real */
	VALUE_DECIMAL,         /* bytes, length, scale: set by value_set_decimal() */
	VALUE_UUID,            /* bytes: 16 of them */
	VALUE_DATE,            /* integer: days since 1970 */
	VALUE_TIME,            /* integer, scale: 10^-scale seconds since midnight */
	VALUE_TIMESTAMP,       /* the same since 1970 UTC, plus length nanoseconds */
	VALUE_LOCAL_TIMESTAMP, /* as VALUE_TIMESTAMP, in no time zone */
	VALUE_DURATION,        /* bytes: months, days, milliseconds; little-endian uint32 */
	VALUE_JSONB,           /* jsonb: a finished value, a raw scalar included */
	VALUE_JSON_TEXT, /* bytes, length: clean, but maybe not JSON; only from native plans
					  */
	VALUE_INFINITY,  /* scale: its sign; integer: the number that stood for it */
	VALUE_NUL_STRING, /* a string with U+0000, which fails only if it is used */
	VALUE_ARRAY,      /* items, length */
	VALUE_MAP,        /* items, length: string key and value alternate, in any order */
	VALUE_RECORD,     /* record */
	VALUE_SPARSE_RECORD, /* record, whose fields may be VALUE_ABSENT */
	VALUE_ABSENT
} ValueKind;

typedef struct Value
{
	uint8 kind;    /* a ValueKind */
	int16 scale;   /* decimal digits after the point; for times 0, 3, 6 or 9 */
	uint32 length; /* of bytes, or of items: twice a map's entries */
	union
	{
		int64 integer;
		uint64 natural;
		double real;
		const char *bytes;
		const Jsonb *jsonb;
		struct Value *items;
		struct RecordValue *record;
	};
} Value;

/* This many bytes can be read past a prefix, so that a short copy needs no length. */
#define SHORT_PREFIX 64

/* The keys of a record, sorted and laid out as jsonb once, when a plan is made. */
typedef struct RecordShape
{
	int count;
	const char **names; /* by slot */
	uint32 *name_lengths;
	char *prefix; /* a jsonb object's header, entries and keys */
	Size prefix_size;
} RecordShape;

typedef struct RecordValue
{
	const RecordShape *shape;
	Value fields[FLEXIBLE_ARRAY_MEMBER]; /* by slot */
} RecordValue;

/*
 * names must be distinct, clean, and outlive the shape. Sets slots[i] to the
 * place of names[i] in RecordValue.fields.
 */
extern RecordShape *record_shape_make(const char *const *names, int count, int *slots);

/* The slot of a name, or -1. */
extern int record_shape_find(const RecordShape *shape, const char *name, Size length);

#define TAPE_INLINE_VALUES 512
#define MAX_TAPE_VALUES (MAX_TAPE_BYTES / sizeof(Value))

typedef struct Tape
{
	Value *next;
	Value *end;
	int64 room;     /* bytes that the result may still grow by, at the most */
	Size allocated; /* values in spilled blocks and long lists */
	Size padding;   /* zero bytes that the decoder found after the value */
	Value first_block[TAPE_INLINE_VALUES];
} Tape;

static inline void
tape_init(Tape *tape)
{
	tape->next = tape->first_block;
	tape->end = tape->first_block + TAPE_INLINE_VALUES;
	tape->room = MAX_RESULT_BYTES;
	tape->allocated = 0;
	tape->padding = 0;
}

extern Value *tape_spill(Tape *tape, Size count);

/*
 * Uninitialized values. The caller has charged them to tape->room, which turns negative
 * once the tape has MAX_TAPE_BYTES.
 */
static inline Value *
tape_take(Tape *tape, Size count)
{
	Value *values = tape->next;

	if (unlikely(count > (Size) (tape->end - values)))
		return tape_spill(tape, count);
	tape->next += count;
	return values;
}

/*
 * Makes out a record and returns its uninitialized fields, or NULL if the result
 * would be too large.
 */
static inline Value *
tape_record(Tape *tape, const RecordShape *shape, Value *out)
{
	tape->room -= (int64) shape->prefix_size;
	if (unlikely(tape->room < 0))
		return NULL;
	out->kind = VALUE_RECORD;
	out->record = (RecordValue *) tape_take(tape, (Size) shape->count + 1);
	out->record->shape = shape;
	return out->record->fields;
}

#define TAPE_SHORT_LIST 65536

/* Leaves log2 of the capacity in the list's scale. False if the tape is full. */
extern bool tape_grow_list(Tape *tape, Value *list, Size count);

/*
 * Adds count uninitialized items to an array or map, which starts with length 0,
 * and returns the first, or NULL if the result would be too large. The earlier
 * items may move, and so may not be shared. Adding one at a time takes amortized
 * constant time.
 */
static inline Value *
tape_append(Tape *tape, Value *list, uint64 count)
{
	uint32 length = list->length;

	if (unlikely(count > (uint64) Max(tape->room, 0) / sizeof(JEntry)))
		return NULL;
	tape->room -= (int64) (count * sizeof(JEntry));
	if (length == 0 && likely(count <= TAPE_SHORT_LIST))
	{
		list->items = tape_take(tape, count);
		list->scale = 0;
	}
	else if ((length + count > TAPE_SHORT_LIST ||
			  length + count > (UINT64CONST(1) << list->scale)) &&
			 !tape_grow_list(tape, list, count))
		return NULL;
	list->length = length + (uint32) count;
	return list->items + length;
}

#endif
