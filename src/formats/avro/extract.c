/*
 * extract.c
 *		Skipping to one value in a payload, and decoding only that.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/avro/reader.h"

typedef struct Search
{
	AvroCursor cursor;
	const struct PathStep *end; /* of the path */
	Tape *tape;
	Value *out; /* VALUE_ABSENT until the value is found */
} Search;

static bool follow(Search *search, const AvroOp *op, const struct PathStep *step);

static bool
follow_field(Search *search, const AvroRecordPlan *record, const struct PathStep *step)
{
	int slot = record_shape_find(record->shape, step->key, step->length);
	const AvroFieldStep *field;
	int position;

	if (slot < 0)
		return true;
	position = record->step_of_slot[slot];
	field = &record->steps[position];
	return avro_skip_fields(&search->cursor, record, position) &&
		   avro_descend(&search->cursor) &&
		   (follow(search, &field->op, step + 1) ||
			avro_failure_in_step(&search->cursor, record, field));
}

static bool
follow_element(Search *search, const AvroOp *array, const struct PathStep *step)
{
	AvroCursor *cursor = &search->cursor;
	const AvroElement *element = array->element;
	int64 wanted = step->index;
	int64 left_in_block = 0;

	if (!step->is_index)
		return true;
	if (wanted < 0)
	{
		AvroCursor ahead = *cursor;
		int64 total;

		if (!avro_skip_items(&ahead, array, &total))
			return false;
		wanted += total;
	}
	if (!avro_descend(cursor))
		return false;

	for (int64 position = 0; position <= wanted; position++, left_in_block--)
	{
		CHECK_FOR_INTERRUPTS();
		if (left_in_block == 0 &&
			!avro_read_block(cursor, element->takes_no_bytes, &left_in_block))
			return false;
		if (left_in_block == 0)
			break;
		if (position == wanted ? !follow(search, &element->op, step + 1)
							   : !avro_skip_value(cursor, &element->op))
			return failure_in_element(cursor->failure, position);
	}
	return true;
}

/* The last of equal keys wins, so the whole map is passed before going back. */
static bool
follow_key(Search *search, const AvroElement *element, const struct PathStep *step)
{
	AvroCursor *cursor = &search->cursor;
	AvroCursor match = {0};
	int64 count;

	if (!avro_descend(cursor))
		return false;
	do
	{
		if (!avro_read_block(cursor, false, &count))
			return false;
		for (int64 i = 0; i < count; i++)
		{
			const char *key;
			Size length;

			CHECK_FOR_INTERRUPTS();
			if (!avro_read_bytes(cursor, &key, &length))
				return false;
			if (length == (Size) step->length && memcmp(key, step->key, length) == 0)
				match = *cursor;
			if (!avro_skip_value(cursor, &element->op))
				return failure_in_field(cursor->failure, key, length);
		}
	} while (count > 0);

	if (match.next == NULL)
		return true;
	*cursor = match;
	return follow(search, &element->op, step + 1) ||
		   failure_in_field(cursor->failure, step->key, step->length);
}

static bool
follow(Search *search, const AvroOp *op, const struct PathStep *step)
{
	AvroCursor *cursor = &search->cursor;
	bool present = true;

	if (step == search->end)
		return avro_read_value(cursor, op, search->tape, search->out);
	if (op->optional && !avro_read_presence(cursor, op, &present))
		return false;
	if (!present)
		return true;

	switch (op->code)
	{
		case OP_RECORD:
			return follow_field(search, op->record, step);
		case OP_ARRAY:
			return follow_element(search, op, step);
		case OP_MAP:
			return follow_key(search, op->element, step);
		case OP_UNION:
			return avro_read_branch(cursor, &op) && follow(search, op, step);
		default:
			return true;
	}
}

bool
avro_extract(const AvroPlan *plan, const Payload *payload, const ValuePath *path,
			 Tape *tape, Value *out, Failure *failure)
{
	Search search;

	if (path->count == 0)
		return avro_decode_payload(plan, payload, tape, out, failure);

	avro_cursor_init(&search.cursor, payload, failure);
	search.end = path->steps + path->count;
	search.tape = tape;
	search.out = out;
	out->kind = VALUE_ABSENT;
	if (follow(&search, &plan->root, path->steps))
		return true;
	failure->has_path = true;
	return false;
}
