/*
 * decode.c
 *		Reading a payload into Values: the loop that runs for every row.
 *
 * avro_read_value() reads anything, and says what is wrong with it. The loops over
 * fields and items first try read_plain_scalar(), which keeps its position in a
 * register, and gives up on whatever is unusual.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/avro/reader.h"
#include "output/text.h"

static bool read_record(AvroCursor *cursor, const AvroRecordPlan *record, Tape *tape,
						Value *out);
static bool read_array(AvroCursor *cursor, const AvroElement *element, Tape *tape,
					   Value *out);
static bool read_map(AvroCursor *cursor, const AvroElement *element, Tape *tape,
					 Value *out);

static pg_noinline bool
fail_result_size(AvroCursor *cursor, const Tape *tape)
{
	fail_too_large(cursor->failure);
	if (tape->allocated > MAX_TAPE_VALUES)
		failure_detail(cursor->failure, "A message may also hold only %zu values.",
					   MAX_TAPE_VALUES);
	return avro_failure_here(cursor);
}

static pg_attribute_always_inline bool
read_string(AvroCursor *cursor, Value *out)
{
	const char *bytes;
	Size length;

	if (!avro_read_bytes(cursor, &bytes, &length))
		return false;
	*out = (Value){.kind = VALUE_STRING, .length = length, .bytes = bytes};
	return likely(text_is_clean_within(bytes, length, cursor->start, cursor->end)) ||
		   avro_accept_unclean(cursor, out);
}

static inline bool
read_bytes(AvroCursor *cursor, const AvroOp *op, Value *out)
{
	const char *bytes;
	Size length;

	return avro_read_bytes(cursor, &bytes, &length) &&
		   ((op->kind == VALUE_DECIMAL &&
			 value_set_small_decimal(out, bytes, length, op->scale)) ||
			avro_interpret_bytes(cursor, op, bytes, length, out));
}

static inline bool
read_symbol(AvroCursor *cursor, const AvroSymbols *symbols, Value *out)
{
	int64 index;

	if (!avro_read_index(cursor, "enum symbol", symbols->count, &index))
		return false;
	*out = symbols->values[index];
	return likely(out->kind != VALUE_ABSENT) ||
		   avro_fail_symbol(cursor, symbols, index);
}

bool
avro_read_value(AvroCursor *cursor, const AvroOp *op, Tape *tape, Value *out)
{
	bool truth = true;

	if (op->optional && !avro_read_presence(cursor, op, &truth))
		return false;
	if (!truth)
	{
		out->kind = VALUE_NULL;
		return true;
	}

	switch (op->code)
	{
		case OP_NULL:
			out->kind = VALUE_NULL;
			return true;
		case OP_BOOLEAN:
			if (!avro_read_boolean(cursor, &truth))
				return false;
			out->kind = truth ? VALUE_TRUE : VALUE_FALSE;
			return true;
		case OP_INT:
			*out = (Value){.kind = op->kind, .scale = (int16) op->scale};
			return avro_read_int(cursor, &out->integer);
		case OP_LONG:
			*out = (Value){.kind = op->kind, .scale = (int16) op->scale};
			return avro_read_long(cursor, &out->integer);
		case OP_DOUBLE:
			out->kind = VALUE_DOUBLE;
			return avro_read_double(cursor, &out->real);
		case OP_STRING:
			return read_string(cursor, out);
		case OP_BYTES:
			return read_bytes(cursor, op, out);
		case OP_ENUM:
			return read_symbol(cursor, op->symbols, out);
		case OP_RECORD:
			return read_record(cursor, op->record, tape, out);
		case OP_ARRAY:
			return read_array(cursor, op->element, tape, out);
		case OP_MAP:
			return read_map(cursor, op->element, tape, out);
		case OP_UNION:
			return avro_read_branch(cursor, &op) &&
				   avro_read_value(cursor, op, tape, out);
		default:
			return avro_read_rare(cursor, op, out);
	}
}

/* Returns the position after the value, or NULL to leave it to avro_read_value(). */
static pg_attribute_always_inline const uint8 *
read_plain_scalar(const AvroCursor *cursor, const uint8 *next, const AvroOp *op,
				  Value *out)
{
	const uint8 *end = cursor->end;
	uint64 bits;
	Size size;

	if (op->optional)
	{
		if (unlikely(next == end || (*next | 2) != 2))
			return NULL;
		if (*next++ == 2 * op->null_branch)
		{
			out->kind = VALUE_NULL;
			return next;
		}
	}
	if (unlikely(next == end))
		return NULL;

	if (op->code == OP_STRING)
	{
		size = *next / 2;
		if (unlikely(
				!avro_is_short_count(*next++) || size > (Size) (end - next) ||
				!text_is_clean_within((const char *) next, size, cursor->start, end)))
			return NULL;
		*out =
			(Value){.kind = VALUE_STRING, .length = size, .bytes = (const char *) next};
		return next + size;
	}
	if (op->code == OP_INT || op->code == OP_LONG)
	{
		if (unlikely(
				end - next < (int) sizeof(bits) ||
				(size = read_varint_word(next, &bits)) == 0 ||
				(op->code == OP_INT && (bits > PG_UINT32_MAX || size > MAX_INT_BYTES))))
			return NULL;
		*out = (Value){.kind = op->kind,
					   .scale = (int16) op->scale,
					   .integer = avro_unzigzag(bits)};
		return next + size;
	}
	if (op->code == OP_BOOLEAN && likely(*next <= 1))
	{
		out->kind = VALUE_FALSE + *next;
		return next + 1;
	}
	if (op->code == OP_DOUBLE && likely(end - next >= (int) sizeof(bits)))
	{
		out->kind = VALUE_DOUBLE;
		out->natural = read_little_endian64(next);
		return next + sizeof(bits);
	}

	size = *next / 2;
	if (!avro_is_short_count(*next++))
		return NULL;
	if (op->code == OP_BYTES && op->kind == VALUE_DECIMAL &&
		size <= (Size) (end - next) &&
		value_set_small_decimal(out, (const char *) next, size, op->scale))
		return next + size;
	if (op->code == OP_ENUM && size < (Size) op->symbols->count)
	{
		*out = op->symbols->values[size];
		return likely(out->kind != VALUE_ABSENT) ? next : NULL;
	}
	return NULL;
}

/* Reads at next, not at the cursor. Returns the position after the value, or NULL. */
static pg_attribute_always_inline const uint8 *
read_item(AvroCursor *cursor, const uint8 *next, const AvroOp *op, Tape *tape,
		  Value *out)
{
	const uint8 *after = read_plain_scalar(cursor, next, op, out);
	bool read;

	if (likely(after != NULL))
		return after;
	cursor->next = next;
	read = op->code == OP_RECORD && !op->optional
			   ? read_record(cursor, op->record, tape, out)
			   : avro_read_value(cursor, op, tape, out);
	return read ? cursor->next : NULL;
}

static bool
read_record(AvroCursor *cursor, const AvroRecordPlan *record, Tape *tape, Value *out)
{
	const AvroFieldStep *end = record->steps + record->step_count;
	const uint8 *next = cursor->next;
	Value *fields;

	CHECK_FOR_INTERRUPTS();
	if (!avro_descend(cursor) || !avro_count_empty_values(cursor, record->empty_fields))
		return false;
	fields = tape_record(tape, record->shape, out);
	if (unlikely(fields == NULL))
		return fail_result_size(cursor, tape);

	for (const AvroFieldStep *step = record->steps; step < end; step++)
	{
		if (likely(step->slot != SKIPPED_FIELD))
			next = read_item(cursor, next, &step->op, tape, &fields[step->slot]);
		else
		{
			cursor->next = next;
			next = avro_skip_value(cursor, &step->op) ? cursor->next : NULL;
		}
		if (unlikely(next == NULL))
			return avro_failure_in_step(cursor, record, step);
	}
	cursor->next = next;
	for (int i = 0; i < record->default_count; i++)
	{
		const AvroDefault *entry = &record->defaults[i];

		if (unlikely(entry->value.kind == VALUE_ABSENT))
			return avro_fail_default(cursor, record, entry);
		fields[entry->slot] = entry->value;
	}
	cursor->depth--;
	return true;
}

static pg_attribute_always_inline bool
read_element(AvroCursor *cursor, const AvroOp *op, Tape *tape, Value *out)
{
	const uint8 *next;

	if (op->code == OP_RECORD && !op->optional)
		return read_record(cursor, op->record, tape, out);
	next = read_item(cursor, cursor->next, op, tape, out);
	if (unlikely(next == NULL))
		return false;
	cursor->next = next;
	return true;
}

static pg_noinline bool
read_array(AvroCursor *cursor, const AvroElement *element, Tape *tape, Value *out)
{
	*out = (Value){.kind = VALUE_ARRAY};
	if (!avro_descend(cursor))
		return false;
	for (;;)
	{
		int64 count;
		Value *item;

		if (!avro_read_block(cursor, element->takes_no_bytes, &count))
			return false;
		if (count == 0)
			break;
		item = tape_append(tape, out, count);
		if (unlikely(item == NULL))
			return fail_result_size(cursor, tape);
		for (const Value *end = item + count; item < end; item++)
		{
			CHECK_FOR_INTERRUPTS();
			if (unlikely(!read_element(cursor, &element->op, tape, item)))
				return failure_in_element(cursor->failure, item - out->items);
		}
	}
	cursor->depth--;
	return true;
}

static pg_noinline bool
read_map(AvroCursor *cursor, const AvroElement *element, Tape *tape, Value *out)
{
	*out = (Value){.kind = VALUE_MAP};
	if (!avro_descend(cursor))
		return false;
	for (;;)
	{
		int64 count;
		Value *key;

		if (!avro_read_block(cursor, false, &count))
			return false;
		if (count == 0)
			break;
		key = tape_append(tape, out, 2 * count);
		if (unlikely(key == NULL))
			return fail_result_size(cursor, tape);
		for (const Value *end = key + 2 * count; key < end; key += 2)
		{
			CHECK_FOR_INTERRUPTS();
			if (unlikely(!read_string(cursor, key)))
				return false;
			if (unlikely(!read_element(cursor, &element->op, tape, key + 1)))
				return failure_in_field(cursor->failure, key->bytes, key->length);
		}
	}
	cursor->depth--;
	return true;
}

bool
avro_decode_payload(const AvroPlan *plan, const Payload *payload, Tape *tape,
					Value *out, Failure *failure)
{
	AvroCursor cursor;
	bool decoded;

	avro_cursor_init(&cursor, payload, failure);
	if (unlikely(plan->root_is_bytes && payload->envelope.confluent))
		decoded = avro_interpret_bytes(&cursor, &plan->root, payload->data,
									   payload->size, out);
	else
	{
		decoded = avro_read_value(&cursor, &plan->root, tape, out) &&
				  (likely(cursor.next == cursor.end) ||
				   avro_read_end(&cursor, &payload->envelope));
		tape->padding = avro_bytes_left(&cursor);
	}
	if (unlikely(!decoded))
		failure->has_path = !failure->other_type;
	return decoded;
}

const char *
avro_sent_type(const AvroPlan *plan, const Payload *payload)
{
	AvroCursor cursor;
	Failure failure;
	int64 branch = 0;

	avro_cursor_init(&cursor, payload, &failure);
	if (plan->root_is_union && !avro_read_small(&cursor, &branch))
		return NULL;
	return plan->root_names[branch];
}

bool
avro_decode_next(const AvroPlan *plan, Payload *payload, Tape *tape, Value *out,
				 Failure *failure)
{
	AvroCursor cursor;

	avro_cursor_init(&cursor, payload, failure);
	if (!avro_read_value(&cursor, &plan->root, tape, out))
	{
		failure->has_path = true;
		return false;
	}
	payload->data = (const char *) cursor.next;
	payload->size = avro_bytes_left(&cursor);
	payload->offset = avro_offset_of(&cursor, cursor.next);
	return true;
}
