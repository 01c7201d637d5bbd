/*
 * skip.c
 *		Passing over values without building them.
 *
 * The ops here read the writer's types as they are, with no reader.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/avro/reader.h"

static pg_attribute_always_inline bool
skip_value(AvroCursor *cursor, const AvroOp *op)
{
	bool truth = true;
	const char *bytes;
	Size length;
	int64 number;

	if (op->optional && !avro_read_presence(cursor, op, &truth))
		return false;
	if (!truth)
		return true;

	switch (op->code)
	{
		case OP_NULL:
			return true;
		case OP_BOOLEAN:
			return avro_read_boolean(cursor, &truth);
		case OP_INT:
			return avro_read_int(cursor, &number);
		case OP_LONG:
		case OP_CONNECT_COUNT:
			return avro_read_long(cursor, &number);
		case OP_FLOAT:
			return avro_read_fixed(cursor, sizeof(float), &bytes);
		case OP_DOUBLE:
		case OP_MICROSECONDS:
			return avro_read_fixed(cursor, sizeof(double), &bytes);
		case OP_STRING:
		case OP_BYTES:
		case OP_BIG_DECIMAL:
		case OP_CONNECT_TEXT:
			return avro_read_bytes(cursor, &bytes, &length);
		case OP_FIXED:
			return avro_read_fixed(cursor, op->size, &bytes);
		case OP_ENUM:
			return avro_read_index(cursor, "enum symbol", op->symbols->count, &number);
		case OP_RECORD:
			return avro_skip_fields(cursor, op->record, op->record->step_count);
		case OP_ARRAY:
		case OP_MAP:
			return avro_skip_items(cursor, op, &number);
		case OP_UNION:
			return avro_read_branch(cursor, &op) && avro_skip_value(cursor, op);
		case OP_VARIABLE_DECIMAL:
			return avro_read_int(cursor, &number) &&
				   avro_read_bytes(cursor, &bytes, &length);
		default:
			elog(ERROR, "cannot skip Avro op %d", op->code);
	}
}

bool
avro_skip_value(AvroCursor *cursor, const AvroOp *op)
{
	return skip_value(cursor, op);
}

bool
avro_skip_fields(AvroCursor *cursor, const AvroRecordPlan *record, int count)
{
	const AvroFieldStep *end = record->steps + count;

	CHECK_FOR_INTERRUPTS();
	if (!avro_descend(cursor) || !avro_count_empty_values(cursor, record->empty_fields))
		return false;
	for (const AvroFieldStep *step = record->steps; step < end; step++)
	{
		if (unlikely(!skip_value(cursor, &step->op)))
			return avro_failure_in_step(cursor, record, step);
	}
	cursor->depth--;
	return true;
}

bool
avro_skip_items(AvroCursor *cursor, const AvroOp *op, int64 *total)
{
	int64 count;

	*total = 0;
	if (!avro_descend(cursor))
		return false;
	do
	{
		if (!avro_read_block(cursor, op->element->takes_no_bytes, &count))
			return false;
		for (int64 end = *total + count; *total < end; ++*total)
		{
			const char *key = NULL;
			Size length = 0;

			CHECK_FOR_INTERRUPTS();
			if (op->code == OP_MAP && !avro_read_bytes(cursor, &key, &length))
				return false;
			if (unlikely(!avro_skip_value(cursor, &op->element->op)))
				return key ? failure_in_field(cursor->failure, key, length)
						   : failure_in_element(cursor->failure, *total);
		}
	} while (count > 0);
	cursor->depth--;
	return true;
}
