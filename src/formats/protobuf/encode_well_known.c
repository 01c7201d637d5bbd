/*
 * encode_well_known.c
 *		Taking back what decode_well_known.c shows.
 */
#include "postgres.h"

#include "formats/protobuf/encode.h"
#include "formats/protobuf/framing.h"

static void
put_time(Encoder *encoder, int64 seconds, int64 nanos)
{
	if (seconds != 0)
		wire_put_bits(encoder->out, TIME_SECONDS + 1, WIRE_VARINT, (uint64) seconds);
	if (nanos != 0)
		wire_put_bits(encoder->out, TIME_NANOS + 1, WIRE_VARINT, (uint64) nanos);
}

static bool
encode_timestamp(Encoder *encoder, const JsonbValue *value)
{
	InputTime time;

	if (!input_timestamp(value, false, &time, encoder->failure))
		return false;
	if (time.seconds < TIMESTAMP_MIN_SECONDS || time.seconds > TIMESTAMP_MAX_SECONDS)
		return fail(encoder->failure, ERRCODE_INVALID_PARAMETER_VALUE,
					"a Protobuf Timestamp must be in the years 1 to 9999");
	put_time(encoder, time.seconds, time.nanos);
	return true;
}

static bool
at_digit(const WireInput *text)
{
	return text->next < text->end && *text->next >= '0' && *text->next <= '9';
}

static bool
accept_char(WireInput *text, char expected)
{
	if (text->next == text->end || *text->next != expected)
		return false;
	text->next++;
	return true;
}

static bool
encode_duration(Encoder *encoder, const JsonbValue *value)
{
	WireInput text = {value->val.string.val,
					  value->val.string.val + value->val.string.len};
	int sign = accept_char(&text, '-') ? -1 : 1;
	bool has_digits = at_digit(&text);
	int64 seconds = 0;
	int64 nanos = 0;

	while (at_digit(&text) && seconds <= DURATION_MAX_SECONDS)
		seconds = seconds * 10 + (*text.next++ - '0');
	if (accept_char(&text, '.'))
	{
		for (int64 unit = NANOS_PER_SECOND / 10; unit > 0 && at_digit(&text);
			 unit /= 10)
			nanos += unit * (*text.next++ - '0');
	}
	if (!has_digits || !accept_char(&text, 's') || text.next != text.end ||
		seconds > DURATION_MAX_SECONDS)
	{
		fail(encoder->failure, ERRCODE_INVALID_PARAMETER_VALUE,
			 "invalid Protobuf Duration");
		return failure_hint(
			encoder->failure,
			"Write seconds, as in \"-1.5s\", with at most nine decimals "
			"and up to 10,000 years.");
	}
	put_time(encoder, sign * seconds, sign * nanos);
	return true;
}

static bool
encode_field_mask(Encoder *encoder, const JsonbValue *value)
{
	WireInput text = {value->val.string.val,
					  value->val.string.val + value->val.string.len};

	if (!input_text(value, encoder->failure))
		return false;
	while (text.next < text.end)
	{
		int start = wire_begin(encoder->out, 1, WIRE_BYTES);

		for (; text.next < text.end && !accept_char(&text, ','); text.next++)
		{
			if (*text.next >= 'A' && *text.next <= 'Z')
				appendStringInfoChar(encoder->out, '_');
			appendStringInfoChar(encoder->out, (char) pg_ascii_tolower(*text.next));
		}
		wire_end(encoder->out, 1, WIRE_BYTES, start);
	}
	return true;
}

static int
value_member_for(const JsonbValue *value)
{
	switch (value->type)
	{
		case jbvNull:
			return VALUE_OF_NULL;
		case jbvNumeric:
			return VALUE_OF_NUMBER;
		case jbvString:
			return VALUE_OF_STRING;
		case jbvBool:
			return VALUE_OF_BOOL;
		default:
			return input_is_object(value) ? VALUE_OF_STRUCT : VALUE_OF_LIST;
	}
}

static bool
find_member(const JsonbValue *object, const char *key, JsonbValue *out)
{
	return getKeyJsonValueFromContainer(object->val.binary.data, key, (int) strlen(key),
										out) != NULL;
}

/* For the types that an Any shows under one key. type is NULL if it is unknown. */
static bool
encode_any_value(Encoder *encoder, const ProtoMessage *type, const JsonbValue *object)
{
	JsonbValue value;

	if (JsonContainerSize(object->val.binary.data) != 2 ||
		!find_member(object, ANY_VALUE_KEY, &value))
	{
		fail(encoder->failure, ERRCODE_INVALID_PARAMETER_VALUE,
			 "expected just the keys \"" ANY_TYPE_KEY "\" and \"" ANY_VALUE_KEY "\"");
		return type == NULL &&
			   failure_detail(encoder->failure,
							  "Neither the schema nor its imports define the type, so "
							  "the value must be given as bytes.");
	}
	if (!encoder_descend(encoder))
		return false;
	if (!(type != NULL ? encode_message(encoder, type, &value)
					   : input_bytes(&value, encoder->out, encoder->failure)))
		return failure_in_field(encoder->failure, ANY_VALUE_KEY, strlen(ANY_VALUE_KEY));
	encoder->depth--;
	return true;
}

static bool
encode_any(Encoder *encoder, const ProtoMessage *any, const JsonbValue *object)
{
	StringInfo out = encoder->out;
	const ProtoMessage *type;
	JsonbValue url;
	int before;
	int start;

	if (!input_is_object(object))
		return fail_expected(encoder->failure, "an object", object);
	if (JsonContainerSize(object->val.binary.data) == 0)
		return true;
	if (!find_member(object, ANY_TYPE_KEY, &url))
		return fail(encoder->failure, ERRCODE_INVALID_PARAMETER_VALUE,
					"a Protobuf Any needs the key \"" ANY_TYPE_KEY "\"");
	if (!encode_field(encoder, proto_member(any, ANY_URL), &url))
		return failure_in_field(encoder->failure, ANY_TYPE_KEY, strlen(ANY_TYPE_KEY));

	type =
		protobuf_find_type_url(encoder->schema, url.val.string.val, url.val.string.len);
	before = out->len;
	start = wire_begin(out, ANY_VALUE + 1, WIRE_BYTES);
	if (!(type != NULL && proto_is_shown_as_object(type)
			  ? encode_object(encoder, type, object, true)
			  : encode_any_value(encoder, type, object)))
		return false;
	if (out->len == start)
		out->len = before;
	else
		wire_end(out, ANY_VALUE + 1, WIRE_BYTES, start);
	return true;
}

bool
encode_well_known(Encoder *encoder, const ProtoMessage *message,
				  const JsonbValue *value)
{
	WellKnown kind = message->well_known;

	if (kind == WELL_KNOWN_WRAPPER)
		return encode_field(encoder, proto_member(message, 0), value);
	if (kind == WELL_KNOWN_VALUE)
		return encode_field(encoder, proto_member(message, value_member_for(value)),
							value);
	if (kind == WELL_KNOWN_ANY)
		return encode_any(encoder, message, value);

	if (input_is_object(value))
		return encode_object(encoder, message, value, false);
	if (value->type != jbvString)
		return fail_expected(encoder->failure, "a string", value);
	if (kind == WELL_KNOWN_TIMESTAMP)
		return encode_timestamp(encoder, value);
	return kind == WELL_KNOWN_DURATION ? encode_duration(encoder, value)
									   : encode_field_mask(encoder, value);
}
