/*
 * decode_well_known.c
 *		The types that are not shown as an object of their fields.
 *
 * A value that its type's spelling cannot show, such as a Timestamp past the year 9999,
 * stays that object, so that nothing is lost.
 */
#include "postgres.h"

#include "input/input.h"
#include "formats/protobuf/decode.h"
#include "formats/protobuf/framing.h"

#define DURATION_ROOM 32

static inline Value *
member(const MessagePlan *plan, const Value *record, int index)
{
	return &record->record->fields[plan->fields[index].slot];
}

static Value
string_value(const char *text, Size length)
{
	return (Value){.kind = VALUE_STRING, .length = length, .bytes = text};
}

/* Typed columns hold a wider range of years. */
static void
show_timestamp(int64 seconds, int64 nanos, bool native, Value *out)
{
	if (nanos >= 0 && nanos < NANOS_PER_SECOND &&
		(native ||
		 (seconds >= TIMESTAMP_MIN_SECONDS && seconds <= TIMESTAMP_MAX_SECONDS)))
		*out = (Value){.kind = VALUE_TIMESTAMP, .length = nanos, .integer = seconds};
}

static bool
show_duration(const Decoder *decoder, int64 seconds, int64 nanos, Value *out)
{
	char *text;
	int length;

	if (seconds < -DURATION_MAX_SECONDS || seconds > DURATION_MAX_SECONDS ||
		nanos <= -NANOS_PER_SECOND || nanos >= NANOS_PER_SECOND ||
		(seconds < 0 && nanos > 0) || (seconds > 0 && nanos < 0))
		return true;
	text = decoder_take_text(decoder, DURATION_ROOM);
	if (text == NULL)
		return fail_too_large(decoder->failure);

	length =
		snprintf(text, DURATION_ROOM, "%s%lld.%09lld",
				 seconds < 0 || nanos < 0 ? "-" : "", llabs(seconds), llabs(nanos));
	if (nanos == 0)
		length -= strlen(".000000000");
	for (; nanos != 0 && nanos % 1000 == 0; nanos /= 1000)
		length -= strlen("000");
	text[length++] = 's';
	*out = string_value(text, length);
	return true;
}

/* Joins the paths in camel case, if they can be told from that again. */
static bool
show_field_mask(const Decoder *decoder, const Value *paths, Value *out)
{
	Size room = paths->length;
	Size length = 0;
	char *text;

	for (uint32 i = 0; i < paths->length; i++)
		room += paths->items[i].length;
	text = decoder_take_text(decoder, room);
	if (text == NULL)
		return fail_too_large(decoder->failure);

	for (uint32 i = 0; i < paths->length; i++)
	{
		const char *next = paths->items[i].bytes;
		const char *end = next + paths->items[i].length;

		if (next == end || paths->items[i].kind == VALUE_NUL_STRING)
			return true;
		if (i > 0)
			text[length++] = ',';
		for (; next < end; next++)
		{
			if (*next == ',' || (*next >= 'A' && *next <= 'Z'))
				return true;
			if (*next != '_')
				text[length++] = *next;
			else if (++next < end && *next >= 'a' && *next <= 'z')
				text[length++] = (char) pg_ascii_toupper(*next);
			else
				return true;
		}
	}
	*out = string_value(text, length);
	return true;
}

static bool
add_pair(const Decoder *decoder, Value *map, const char *key, const Value *value)
{
	Value *pair = tape_append(decoder->tape, map, 2);

	if (pair == NULL)
		return fail_too_large(decoder->failure);
	pair[0] = string_value(key, strlen(key));
	pair[1] = *value;
	return true;
}

/* The content stays bytes if neither the schema nor its imports define its type. */
static bool
show_any(const Decoder *decoder, Value url, Value content, int depth, Value *out)
{
	const ProtoMessage *type =
		protobuf_find_type_url(decoder->plan->reader, url.bytes, url.length);
	const RecordShape *shape;

	*out = (Value){.kind = VALUE_MAP};
	if (url.length == 0 && content.length == 0)
		return true;
	if (!add_pair(decoder, out, ANY_TYPE_KEY, &url))
		return false;
	if (type == NULL)
		return add_pair(decoder, out, ANY_VALUE_KEY, &content);

	if (!decode_message(decoder, &decoder->plan->messages[type->id],
						proto_is_shown_as_object(type) ? depth - 1 : depth, &content))
		return false;
	if (!proto_is_shown_as_object(type) ||
		(content.kind != VALUE_RECORD && content.kind != VALUE_SPARSE_RECORD))
		return add_pair(decoder, out, ANY_VALUE_KEY, &content);

	shape = content.record->shape;
	for (int slot = 0; slot < shape->count; slot++)
	{
		const Value *field = &content.record->fields[slot];

		if (field->kind != VALUE_ABSENT &&
			!add_pair(decoder, out, shape->names[slot], field))
			return false;
	}
	return true;
}

static bool
show_decimal(const Decoder *decoder, Value unscaled, int64 scale, Value *out)
{
	static const char zero = 0;

	if (unscaled.length == 0)
		return value_set_decimal(out, &zero, sizeof(zero), scale, decoder->failure);
	return value_set_decimal(out, unscaled.bytes, unscaled.length, scale,
							 decoder->failure);
}

bool
decode_well_known(const Decoder *decoder, const MessagePlan *plan, int depth,
				  Value *value)
{
	const Value record = {.record = value->record};

	switch (plan->well_known)
	{
		case WELL_KNOWN_WRAPPER:
			*value = *member(plan, &record, 0);
			break;
		case WELL_KNOWN_VALUE:
			value->kind = VALUE_NULL;
			for (int i = 0; i < plan->shape->count; i++)
			{
				if (i != VALUE_OF_NULL &&
					member(plan, &record, i)->kind != VALUE_ABSENT)
					*value = *member(plan, &record, i);
			}
			break;
		case WELL_KNOWN_TIMESTAMP:
			show_timestamp(member(plan, &record, TIME_SECONDS)->integer,
						   member(plan, &record, TIME_NANOS)->integer,
						   decoder->plan->native, value);
			break;
		case WELL_KNOWN_DURATION:
			return show_duration(decoder, member(plan, &record, TIME_SECONDS)->integer,
								 member(plan, &record, TIME_NANOS)->integer, value);
		case WELL_KNOWN_FIELD_MASK:
			return show_field_mask(decoder, member(plan, &record, 0), value);
		case WELL_KNOWN_ANY:
			return show_any(decoder, *member(plan, &record, ANY_URL),
							*member(plan, &record, ANY_VALUE), depth, value);
		case WELL_KNOWN_DECIMAL:
			return show_decimal(decoder, *member(plan, &record, DECIMAL_UNSCALED),
								member(plan, &record, DECIMAL_SCALE)->integer, value);
		case WELL_KNOWN_NONE:
			break;
	}
	return true;
}
