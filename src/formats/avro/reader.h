/*
 * reader.h
 *		Running an op against a payload: what decoding, skipping and extracting share.
 */
#ifndef AVRO_READER_H
#define AVRO_READER_H

#include "formats/avro/cursor.h"
#include "formats/avro/plan.h"

/* decode.c */
extern bool avro_read_value(AvroCursor *cursor, const AvroOp *op, Tape *tape,
							Value *out);

/* decode_rare.c */

/* Reads the scalars that are too rare to earn a place in the main loop. */
extern bool avro_read_rare(AvroCursor *cursor, const AvroOp *op, Value *out);

/* Makes a value of bytes that have been read, for any op that reads bytes. */
extern bool avro_interpret_bytes(AvroCursor *cursor, const AvroOp *op,
								 const char *bytes, Size length, Value *out);

/* As value_accept_unclean(), for a string in the payload. */
extern bool avro_accept_unclean(AvroCursor *cursor, Value *string);

extern bool avro_fail_symbol(AvroCursor *cursor, const AvroSymbols *symbols,
							 int64 index);
extern bool avro_fail_default(AvroCursor *cursor, const AvroRecordPlan *record,
							  const AvroDefault *entry);

/* Adds one of the writer's fields to the path of a failure. */
extern bool avro_failure_in_step(AvroCursor *cursor, const AvroRecordPlan *record,
								 const AvroFieldStep *step);

/* skip.c: these check the layout of what they pass, but not its text or decimals. */
extern bool avro_skip_value(AvroCursor *cursor, const AvroOp *op);
extern bool avro_skip_fields(AvroCursor *cursor, const AvroRecordPlan *record,
							 int count);

/* Passes a whole array or map, and counts its items. */
extern bool avro_skip_items(AvroCursor *cursor, const AvroOp *op, int64 *total);

/* Reads the index before an optional value. */
static inline bool
avro_read_presence(AvroCursor *cursor, const AvroOp *op, bool *present)
{
	int64 branch = 0;

	if (likely(cursor->next < cursor->end && (*cursor->next | 2) == 2))
		branch = *cursor->next++ >> 1;
	else if (!avro_read_index(cursor, "union branch", 2, &branch))
		return false;
	*present = branch != op->null_branch;
	return true;
}

/* Reads the index of an OP_UNION, and gives the op for what follows. */
static inline bool
avro_read_branch(AvroCursor *cursor, const AvroOp **op)
{
	const AvroBranches *branches = (*op)->branches;
	int64 branch;

	if (!avro_read_index(cursor, "union branch", branches->count, &branch))
		return false;
	*op = &branches->ops[branch];
	return true;
}

#endif
