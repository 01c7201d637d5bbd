/*
 * decode.c
 *		From Protobuf binary to Values.
 *
 * A record starts as a copy of its defaults, and each field in the bytes updates its
 * slot. A singular message may come in several pieces that must be merged, so its slot
 * first collects their bytes, and is decoded when its parent has been read.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "output/text.h"
#include "formats/protobuf/decode.h"
#include "formats/protobuf/framing.h"
#include "support/varint.h"

/* Reading the stack's depth is a call, so it is done at only some levels. */
#define UNCHECKED_LEVELS 8

/* A message while its fields are read. */
typedef struct OpenRecord
{
	const MessagePlan *plan;
	Value *fields;
	Value **chosen; /* by oneof: the slot that is set, or NULL */
	int depth;      /* of its fields */
} OpenRecord;

static pg_noinline bool
fail_bytes(const Decoder *decoder, WireError error, const char *at)
{
	return fail_wire(decoder->failure, error, decoder_offset(decoder, at));
}

/* The fields of a map's entry and of most well-known types are not shown. */
static pg_noinline bool
failure_in_member(const Decoder *decoder, const FieldPlan *field)
{
	const ProtoField *source = field->source;

	if (source->owner->map_entry || !proto_is_shown_as_object(source->owner))
		return false;
	return failure_in_field(decoder->failure, source->key, strlen(source->key));
}

static inline Value
bytes_value(WireInput content)
{
	return (Value){
		.kind = VALUE_BYTES, .length = wire_left(&content), .bytes = content.next};
}

static pg_noinline WireError
read_group(WireInput *in, uint32 tag, WireInput *content)
{
	WireField group;
	WireError error = wire_read_value(in, tag, &group);

	*content = group.content;
	return error;
}

/* A varint may be read ahead into what follows its message, up to the payload's end. */
static pg_attribute_always_inline WireError
read_bits(const Decoder *decoder, WireInput *in, WireType type, uint64 *bits)
{
	if (type == WIRE_VARINT &&
		likely((Size) (decoder->end - in->next) >= sizeof(uint64)))
	{
		Size size = read_varint_word(in->next, bits);

		if (likely(size > 0 && size <= wire_left(in)))
		{
			in->next += size;
			return WIRE_OK;
		}
	}
	return wire_read_bits(in, type, bits);
}

/* Reads one value of the field's type. A message stays bytes. */
static pg_attribute_always_inline bool
read_value(const Decoder *decoder, const FieldPlan *field, WireInput *in, Value *out)
{
	WireType wire_type = field->tag & 7;
	const char *start = in->next;
	WireInput content;
	WireError error;
	uint64 bits;

	if (wire_can_pack(wire_type))
	{
		error = read_bits(decoder, in, wire_type, &bits);
		if (unlikely(error != WIRE_OK))
			return fail_bytes(decoder, error, start);
		if (field->type != PROTO_ENUM)
			wire_bits_to_value(field->type, bits, out);
		else
		{
			plan_enum_value(field->enumeration, (int32) bits, out);
			if (unlikely(out->kind == VALUE_INTEGER) &&
				field->written_enumeration != NULL)
				plan_enum_value(field->written_enumeration, (int32) bits, out);
		}
		return true;
	}

	error = likely(wire_type == WIRE_BYTES) ? wire_read_bytes(in, &content)
											: read_group(in, field->tag, &content);
	if (unlikely(error != WIRE_OK))
		return fail_bytes(decoder, error, start);
	*out = bytes_value(content);
	if (field->type != PROTO_STRING)
		return true;
	out->kind = VALUE_STRING;
	return likely(text_is_clean_within(out->bytes, out->length, decoder->payload->data,
									   decoder->end)) ||
		   value_accept_unclean(out, decoder->payload->envelope.nul,
								decoder_offset(decoder, out->bytes), decoder->failure);
}

/* To a closed enum, a number that it lacks is an unknown field. */
static inline bool
is_unknown_number(const FieldPlan *field, const Value *value)
{
	return field->enumeration != NULL && value->kind == VALUE_INTEGER &&
		   field->enumeration->closed;
}

static pg_noinline bool
add_piece(const Decoder *decoder, Value *pieces, const Value *piece)
{
	Value *last;

	if (pieces->kind == VALUE_BYTES)
	{
		Value first = *pieces;

		*pieces = (Value){.kind = VALUE_ARRAY};
		last = tape_append(decoder->tape, pieces, 1);
		if (last == NULL)
			return fail_too_large(decoder->failure);
		*last = first;
	}
	last = tape_append(decoder->tape, pieces, 1);
	if (last == NULL)
		return fail_too_large(decoder->failure);
	*last = *piece;
	return true;
}

static inline void
choose(const OpenRecord *record, const FieldPlan *field)
{
	Value **chosen = &record->chosen[field->oneof];
	Value *slot = &record->fields[field->slot];

	if (*chosen != NULL && *chosen != slot)
		(*chosen)->kind = VALUE_ABSENT;
	*chosen = slot;
}

static pg_attribute_always_inline bool
read_singular(const Decoder *decoder, const OpenRecord *record, const FieldPlan *field,
			  WireInput *in)
{
	Value *slot = &record->fields[field->slot];
	Value value;

	if (likely(field->shape == SHAPE_SCALAR && field->oneof < 0 &&
			   field->enumeration == NULL))
		return read_value(decoder, field, in, slot);

	if (!read_value(decoder, field, in, &value))
		return false;
	if (unlikely(is_unknown_number(field, &value)) && !record->plan->source->map_entry)
		return true;
	if (field->oneof >= 0)
		choose(record, field);
	if (field->shape == SHAPE_MESSAGE && unlikely(slot->kind != VALUE_ABSENT) &&
		slot->length > 0)
		return add_piece(decoder, slot, &value);
	*slot = value;
	return true;
}

static bool
read_element(const Decoder *decoder, const FieldPlan *field, WireInput *in, int depth,
			 Value *array)
{
	Value *element = tape_append(decoder->tape, array, 1);

	if (unlikely(element == NULL))
		return fail_too_large(decoder->failure);
	if (unlikely(!read_value(decoder, field, in, element)) ||
		(field->message != NULL &&
		 !decode_message(decoder, field->message, depth + 1, element)))
		return failure_in_element(decoder->failure, array->length - 1);
	if (unlikely(is_unknown_number(field, element)))
		array->length--;
	return true;
}

static bool
read_packed(const Decoder *decoder, const FieldPlan *field, WireInput *in, Value *array)
{
	const char *start = in->next;
	WireInput run;
	WireError error = wire_read_bytes(in, &run);

	if (unlikely(error != WIRE_OK))
		return fail_bytes(decoder, error, start);
	while (run.next < run.end)
	{
		CHECK_FOR_INTERRUPTS();
		if (!read_element(decoder, field, &run, 0, array))
			return false;
	}
	return true;
}

/* Makes a map's key a string. */
static bool
spell_key(const Decoder *decoder, Value *key)
{
	char *digits;

	if (key->kind == VALUE_STRING || key->kind == VALUE_NUL_STRING)
		return true;
	if (key->kind == VALUE_TRUE || key->kind == VALUE_FALSE)
	{
		key->bytes = key->kind == VALUE_TRUE ? "true" : "false";
		key->length = strlen(key->bytes);
	}
	else
	{
		digits = decoder_take_text(decoder, MAXINT8LEN + 1);
		if (digits == NULL)
			return fail_too_large(decoder->failure);
		key->length = key->kind == VALUE_UNSIGNED ? pg_ulltoa_n(key->natural, digits)
												  : pg_lltoa(key->integer, digits);
		key->bytes = digits;
	}
	key->kind = VALUE_STRING;
	return true;
}

static bool read_fields(const Decoder *decoder, const OpenRecord *record, WireInput in);

static bool
read_entry(const Decoder *decoder, const FieldPlan *field, WireInput *in, int depth,
		   Value *map)
{
	const MessagePlan *plan = field->message;
	const FieldPlan *value = &plan->fields[ENTRY_VALUE];
	Value pair[2] = {plan->initial[ENTRY_KEY], plan->initial[ENTRY_VALUE]};
	OpenRecord entry = {.plan = plan, .fields = pair, .depth = depth + 1};
	const char *start = in->next;
	WireInput content;
	WireError error = wire_read_bytes(in, &content);
	Value *items;

	/* The keys "key" and "value" sort as the members do. */
	Assert(value->slot == ENTRY_VALUE);
	if (unlikely(error != WIRE_OK))
		return fail_bytes(decoder, error, start);
	if (!read_fields(decoder, &entry, content) || !spell_key(decoder, &pair[ENTRY_KEY]))
		return false;
	if (value->message != NULL &&
		!decode_message(decoder, value->message, entry.depth, &pair[ENTRY_VALUE]))
		return failure_in_field(decoder->failure, pair[ENTRY_KEY].bytes,
								pair[ENTRY_KEY].length);
	if (unlikely(is_unknown_number(value, &pair[ENTRY_VALUE])))
		return true;

	items = tape_append(decoder->tape, map, lengthof(pair));
	if (unlikely(items == NULL))
		return fail_too_large(decoder->failure);
	memcpy(items, pair, sizeof(pair));
	return true;
}

static inline const FieldPlan *
find_field(const MessagePlan *plan, uint64 tag)
{
	const ProtoField *source;

	if (likely(tag >> 3 < plan->number_limit))
		return plan->by_number[tag >> 3];
	source = tag <= PG_UINT32_MAX ? proto_find_member(plan->source, (int32) (tag >> 3))
								  : NULL;
	return source != NULL ? &plan->fields[source->index] : NULL;
}

static bool
is_padding(const Decoder *decoder, const OpenRecord *record, WireInput rest)
{
	if (!decoder->payload->envelope.padded || record->depth > 1 ||
		rest.end != decoder->end)
		return false;
	while (rest.next < rest.end && *rest.next == 0)
		rest.next++;
	return rest.next == rest.end;
}

/* Skips the field that starts at start, whose tag has been read. */
static pg_noinline bool
skip_field(const Decoder *decoder, const OpenRecord *record, const char *start,
		   uint64 tag, WireInput *in)
{
	WireField skipped;
	WireError error = wire_read_value(in, tag, &skipped);

	if (likely(error == WIRE_OK))
		return true;
	if (!is_padding(decoder, record, (WireInput){start, in->end}))
		return fail_bytes(decoder, error, start);
	decoder->tape->padding = in->end - start;
	in->next = in->end;
	return true;
}

/* A plain field's tag, and the byte after it, are read before they are checked. */
#define PLAIN_FIELD_BYTES 3

/*
 * Reads fields for as long as they are plain and sound, and returns where it stopped.
 * The general loop takes over there, and is the one to report what is wrong.
 */
static pg_attribute_always_inline const char *
read_plain_fields(const Decoder *decoder, const OpenRecord *record, WireInput in)
{
	const PlainField *table = record->plan->plain;
	uint32 limit = record->plan->plain_limit;
	const char *payload_end = decoder->end;
	Value *fields = record->fields;

	while (in.next < in.end && (Size) (payload_end - in.next) >= PLAIN_FIELD_BYTES &&
		   likely(!INTERRUPTS_PENDING_CONDITION()))
	{
		const char *content = in.next + 1;
		uint32 tag = (uint8) *in.next;
		const PlainField *field;
		Value *slot;
		Size size;

		if (IS_HIGHBIT_SET(tag))
			tag = (tag & 0x7F) | (uint8) *content++ << 7;
		if (tag >> 3 >= limit || (field = &table[tag >> 3])->tag != tag)
			break;
		slot = &fields[field->slot];

		/* A few branches are predicted better than a switch's jump. */
		if (field->kind >= PLAIN_STRING)
		{
			size = 1 + (uint8) *content;
			if (unlikely(IS_HIGHBIT_SET(*content) ||
						 (ptrdiff_t) size > in.end - content))
				break;
			if (field->kind == PLAIN_STRING
					? !text_is_clean_within(content + 1, size - 1,
											decoder->payload->data, payload_end)
					: slot->kind != VALUE_ABSENT)
				break;
			*slot = (Value){.kind = field->kind == PLAIN_STRING ? VALUE_STRING
																: VALUE_BYTES,
							.length = size - 1,
							.bytes = content + 1};
		}
		else if (field->kind == PLAIN_DOUBLE)
		{
			size = sizeof(double);
			if (unlikely((ptrdiff_t) size > in.end - content))
				break;
			wire_bits_to_value(PROTO_DOUBLE, read_little_endian64(content), slot);
		}
		else
		{
			uint64 bits;

			if (unlikely(field->kind == PLAIN_NOT ||
						 (Size) (payload_end - content) < sizeof(bits)))
				break;
			size = read_varint_word(content, &bits);
			if (unlikely(size == 0 || (ptrdiff_t) size > in.end - content))
				break;
			if (field->kind == PLAIN_ENUM)
			{
				Value symbol;

				plan_enum_value(record->plan->by_number[tag >> 3]->enumeration,
								(int32) bits, &symbol);
				if (unlikely(symbol.kind == VALUE_INTEGER))
					break;
				*slot = symbol;
				in.next = content + size;
				continue;
			}
			slot->kind =
				field->kind == PLAIN_BOOL ? VALUE_FALSE + (bits != 0) : VALUE_INTEGER;
			slot->integer = field->kind == PLAIN_INT32 ? (int32) bits : (int64) bits;
		}
		in.next = content + size;
	}
	return in.next;
}

/* With only set, reads just that field and those that can displace it. */
static pg_attribute_always_inline bool
read_some_fields(const Decoder *decoder, const OpenRecord *record, WireInput in,
				 const FieldPlan *only)
{
	while (in.next < in.end)
	{
		const char *start =
			only == NULL ? read_plain_fields(decoder, record, in) : in.next;
		const FieldPlan *field;
		WireError error;
		uint64 tag;
		bool ok;

		if (start == in.end)
			break;
		CHECK_FOR_INTERRUPTS();
		in.next = start;
		error = wire_read_varint(&in, &tag);
		if (unlikely(error != WIRE_OK))
			return fail_bytes(decoder, error, start);
		field = find_field(record->plan, tag);
		if (only != NULL && field != NULL && field != only &&
			(only->oneof < 0 || field->oneof != only->oneof))
			field = NULL;

		if (likely(field != NULL && tag == field->tag))
		{
			Value *slot = &record->fields[field->slot];

			if (likely(field->shape <= SHAPE_MESSAGE))
				ok = read_singular(decoder, record, field, &in);
			else if (field->shape == SHAPE_ARRAY)
				ok = read_element(decoder, field, &in, record->depth, slot);
			else
				ok = read_entry(decoder, field, &in, record->depth, slot);
		}
		else if (field != NULL && field->has_other_shape)
			ok = fail_at(decoder->failure, decoder_offset(decoder, start),
						 ERRCODE_INVALID_BINARY_REPRESENTATION,
						 "field has another type in the version that wrote it");
		else if (field != NULL && field->shape == SHAPE_ARRAY &&
				 (tag & 7) == WIRE_BYTES && wire_can_pack(field->tag & 7))
			ok = read_packed(decoder, field, &in, &record->fields[field->slot]);
		else if (skip_field(decoder, record, start, tag, &in))
			continue;
		else
			return false;

		if (unlikely(!ok))
			return failure_in_member(decoder, field);
	}
	return true;
}

static bool
read_fields(const Decoder *decoder, const OpenRecord *record, WireInput in)
{
	return read_some_fields(decoder, record, in, NULL);
}

/* Replaces a message's bytes with a record, whose messages are still bytes. */
static pg_attribute_always_inline bool
read_record(const Decoder *decoder, const MessagePlan *plan, int depth,
			const FieldPlan *only, Value *value)
{
	/* Copied whole, the value would have to wait for the stores that just made it. */
	Value whole = {.length = value->length, .bytes = value->bytes};
	const Value *pieces = value->kind == VALUE_ARRAY ? value->items : &whole;
	uint32 count = value->kind == VALUE_ARRAY ? value->length : 1;
	OpenRecord record = {.plan = plan, .depth = depth};

	record.fields = tape_record(decoder->tape, plan->shape, value);
	if (unlikely(record.fields == NULL))
		return fail_too_large(decoder->failure);
	for (int slot = 0; slot < plan->shape->count; slot++)
		record.fields[slot] = plan->initial[slot];
	record.chosen = (Value **) tape_take(decoder->tape, plan->oneof_count);
	for (int i = 0; i < plan->oneof_count; i++)
		record.chosen[i] = NULL;

	for (const Value *piece = pieces; piece < pieces + count; piece++)
	{
		WireInput in = {piece->bytes, piece->bytes + piece->length};

		/* Many a small message has only plain fields, and so needs no call. */
		if (only == NULL &&
			(in.next = read_plain_fields(decoder, &record, in)) == in.end)
			continue;
		if (!(only != NULL ? read_some_fields(decoder, &record, in, only)
						   : read_fields(decoder, &record, in)))
			return false;
	}
	return true;
}

static pg_noinline bool
fail_required(const Decoder *decoder, const FieldPlan *field, const char *end)
{
	fail_at(decoder->failure, decoder_offset(decoder, end),
			ERRCODE_INVALID_BINARY_REPRESENTATION,
			"required Protobuf field is missing");
	return failure_in_member(decoder, field);
}

static inline bool
lacks_a_field(const RecordValue *record)
{
	for (int slot = 0; slot < record->shape->count; slot++)
	{
		if (record->fields[slot].kind == VALUE_ABSENT)
			return true;
	}
	return false;
}

bool
decode_message(const Decoder *decoder, const MessagePlan *plan, int depth, Value *value)
{
	const Value *last =
		value->kind == VALUE_ARRAY ? &value->items[value->length - 1] : value;
	const char *end = last->bytes + last->length;
	Value *fields;

	depth += plan->is_level;
	if (unlikely(depth > UNCHECKED_LEVELS))
	{
		if (depth > MAX_NESTING)
			return fail_too_deep(decoder->failure);
		check_stack_depth();
	}
	if (!read_record(decoder, plan, depth, NULL, value))
		return false;

	fields = value->record->fields;
	for (int i = 0; i < plan->unfinished_count; i++)
	{
		const FieldPlan *field = plan->unfinished[i];
		Value *slot = &fields[field->slot];

		if (slot->kind == VALUE_ABSENT)
		{
			if (unlikely(field->required))
				return fail_required(decoder, field, end);
		}
		else if (field->shape == SHAPE_MESSAGE &&
				 !decode_message(decoder, field->message, depth, slot))
			return failure_in_member(decoder, field);
	}
	if (plan->has_optional && lacks_a_field(value->record))
		value->kind = VALUE_SPARSE_RECORD;
	return plan->well_known == WELL_KNOWN_NONE ||
		   decode_well_known(decoder, plan, depth, value);
}

/* Replaces a message's bytes with one of its fields. A message stays bytes. */
static bool
read_one_field(const Decoder *decoder, const MessagePlan *plan, int depth,
			   const FieldPlan *field, Value *value)
{
	int slot = field->slot;

	if (!read_record(decoder, plan, depth, field, value))
		return false;
	*value = value->record->fields[slot];
	return true;
}

/* Replaces a message's bytes with what is at path, from step on. */
static bool
extract(const Decoder *decoder, const MessagePlan *plan, const ValuePath *path,
		int step, Value *value)
{
	const FieldPlan *field;
	const ProtoField *source;

	check_stack_depth();
	if (step == path->count || plan->well_known != WELL_KNOWN_NONE ||
		step >= MAX_NESTING)
	{
		if (!decode_message(decoder, plan, step, value))
			return false;
		if (!value_follow(value, path, step, value))
			value->kind = VALUE_ABSENT;
		return true;
	}

	/* The table also has JSON names, which the decoded value does not. */
	source = proto_find_key(decoder->plan->reader, plan->source, path->steps[step].key,
							path->steps[step].length);
	if (source == NULL ||
		!proto_key_is(source, path->steps[step].key, path->steps[step].length))
	{
		value->kind = VALUE_ABSENT;
		return true;
	}
	field = &plan->fields[source->index];
	if (!read_one_field(decoder, plan, step + 1, field, value))
		return false;

	if (field->shape == SHAPE_MESSAGE && value->kind != VALUE_ABSENT)
		return extract(decoder, field->message, path, step + 1, value) ||
			   failure_in_member(decoder, field);
	if (!value_follow(value, path, step + 1, value))
		value->kind = VALUE_ABSENT;
	return true;
}

static pg_noinline bool
fail_not_in_reader(Failure *failure, const ProtoPlan *plan, const ProtoMessage *written,
				   const Payload *payload)
{
	if (plan->shown != NULL)
		return fail_other_type(failure, proto_full_name(&written->element),
							   proto_full_name(&plan->shown->element));
	return fail_at(failure, payload->offset, ERRCODE_INVALID_BINARY_REPRESENTATION,
				   "reader schema has no Protobuf message \"%s\"",
				   proto_full_name(&written->element));
}

bool
protobuf_decode(const ProtoPlan *plan, const Payload *payload, const ValuePath *path,
				Tape *tape, Value *out, Failure *failure)
{
	Decoder decoder = {plan, payload, payload->data + payload->size, tape, failure};
	WireInput body;
	const ProtoMessage *written =
		protobuf_open_payload(plan->writer, payload, &body, failure);
	const MessagePlan *root;

	if (written == NULL)
		return false;
	root = plan->roots[written->id];
	if (root == NULL)
		return fail_not_in_reader(failure, plan, written, payload);

	*out = bytes_value(body);
	if (path != NULL ? extract(&decoder, root, path, 0, out)
					 : decode_message(&decoder, root, 0, out))
		return true;
	failure->has_path = true;
	return false;
}
