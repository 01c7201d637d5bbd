/*
 * writer.h
 *		What the writers of CBOR, MessagePack and BSON share: the walk over jsonb.
 */
#ifndef BINARY_WRITER_H
#define BINARY_WRITER_H

#include "port/pg_bswap.h"

#include "input/input.h"

/* A number has the first kind that holds it exactly. */
typedef enum ItemKind
{
	ITEM_NULL,
	ITEM_FALSE,
	ITEM_TRUE,
	ITEM_STRING,   /* value, and its length in size */
	ITEM_NATURAL,  /* size */
	ITEM_NEGATIVE, /* size, which is -1 - the number; no less than PG_INT64_MIN */
	ITEM_DOUBLE,   /* value, and in size the bits of a double that prints the same */
	ITEM_DECIMAL,  /* value */
	ITEM_ARRAY,    /* size */
	ITEM_OBJECT    /* size */
} ItemKind;

typedef struct Item
{
	ItemKind kind;
	uint64 size;
	const JsonbValue *value;
	const JsonbValue *key; /* NULL unless it is in an object */
	int64 index;           /* in its array or object; -1 for the whole value */
} Item;

typedef struct BinaryWriter
{
	/* Appends an item's key, and then the scalar or the head of the container. */
	bool (*write)(StringInfo out, const Item *item, Failure *failure);

	/* Ends the container whose head ended at that length of out. Optional. */
	void (*close)(StringInfo out, int head_end);
} BinaryWriter;

extern bool binary_write(const BinaryWriter *writer, const Jsonb *value, StringInfo out,
						 Failure *failure);

/* Appends the last size bytes of a number. */
static inline void
append_big_endian(StringInfo out, uint64 number, int size)
{
	uint64 bytes = pg_hton64(number);

	appendBinaryStringInfo(out, (const char *) (&bytes + 1) - size, size);
}

static inline void
append_little_endian(StringInfo out, uint64 number, int size)
{
	uint64 bytes = pg_hton64(pg_bswap64(number));

	appendBinaryStringInfo(out, (const char *) &bytes, size);
}

static inline void
append_string_bytes(StringInfo out, const JsonbValue *string)
{
	appendBinaryStringInfo(out, string->val.string.val, string->val.string.len);
}

/* 0 to 3, for a number that needs 1, 2, 4 or 8 bytes. */
static inline int
width_log2(uint64 number)
{
	return (number > PG_UINT8_MAX) + (number > PG_UINT16_MAX) +
		   (number > PG_UINT32_MAX);
}

#endif
