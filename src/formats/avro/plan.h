/*
 * plan.h
 *		A writer's and a reader's schema, compiled for decoding.
 *
 * Names, aliases, promotions, defaults and logical types are all settled here,
 * once. What is left for each row is a tree of ops, with cycles through records.
 * It has its own copy of each name, since a parsed schema is many times its size.
 */
#ifndef AVRO_PLAN_H
#define AVRO_PLAN_H

#include "formats/avro/decode.h"

/* What is in the payload. Each comment names the member of AvroOp that it uses. */
typedef enum AvroOpCode
{
	OP_NULL,
	OP_BOOLEAN,
	OP_INT,
	OP_LONG,
	OP_FLOAT,
	OP_DOUBLE,
	OP_STRING, /* bytes or a string, read as text */
	OP_BYTES,  /* the same, read as anything else */
	OP_FIXED,  /* size */
	OP_ENUM,   /* symbols */
	OP_RECORD, /* record */
	OP_ARRAY,  /* element */
	OP_MAP,    /* element */
	OP_UNION,  /* branches */

	OP_BIG_DECIMAL,      /* bytes that hold bytes and a scale */
	OP_VARIABLE_DECIMAL, /* Debezium's record of a scale and bytes */
	OP_MICROSECONDS,     /* a double that stands for a length of time */
	OP_CONNECT_COUNT,    /* an int or a long that Debezium may use for infinity */
	OP_CONNECT_TEXT,     /* a string likewise */

	/* The rest come only from a reader's schema, and so are never skipped. */
	OP_INT_TO_REAL,
	OP_LONG_TO_REAL,
	OP_MISMATCH /* mismatch */
} AvroOpCode;

typedef struct AvroOp
{
	uint8 code; /* an AvroOpCode */
	uint8 kind; /* the ValueKind of a scalar result */

	/* The value is preceded by the index into a union of it and null. */
	bool optional;
	uint8 null_branch;

	int32 scale; /* of a decimal or a time */
	union
	{
		struct
		{
			int size;
			int precision; /* of a decimal, or 0 if none is declared */
		};
		const struct AvroSymbols *symbols;
		const struct AvroRecordPlan *record;
		const struct AvroElement *element;
		const struct AvroBranches *branches;
		const struct AvroMismatch *mismatch;
	};
} AvroOp;

typedef struct AvroSymbols
{
	const char *description; /* of the writer's enum */
	int count;
	Value values[FLEXIBLE_ARRAY_MEMBER]; /* one that the reader lacks is VALUE_ABSENT,
											with the writer's name */
} AvroSymbols;

typedef struct AvroElement
{
	AvroOp op;
	bool takes_no_bytes;
} AvroElement;

typedef struct AvroBranches
{
	int count;
	AvroOp ops[FLEXIBLE_ARRAY_MEMBER];
} AvroBranches;

/* What the reader cannot read, which is an error only if a payload holds it. */
typedef struct AvroMismatch
{
	const char *writer; /* descriptions, or with other_type, names */
	const char *reader;
	const char *missing; /* the reader's field that has no default, or NULL */
	bool other_type;
} AvroMismatch;

#define SKIPPED_FIELD (-1)

typedef struct AvroFieldStep
{
	AvroOp op;
	int slot; /* in the result, or SKIPPED_FIELD */
} AvroFieldStep;

/* A reader's field that the writer lacks. */
typedef struct AvroDefault
{
	int slot;
	Value value; /* if it is no value of its type: VALUE_ABSENT, with that type's
					description */
} AvroDefault;

typedef struct AvroRecordPlan
{
	const RecordShape *shape;
	AvroFieldStep *steps; /* one for each of the writer's fields */
	int step_count;
	int empty_fields; /* how many of them take no bytes */
	AvroDefault *defaults;
	int default_count;
	const char **step_names;
	int *step_of_slot; /* only if the record is read as written */
} AvroRecordPlan;

struct AvroPlan
{
	AvroOp root;
	bool root_is_bytes; /* which Confluent's framing writes without a length */
	bool root_is_union;
	const char **root_names; /* of its branches, or of itself; that may be NULL */
};

#endif
