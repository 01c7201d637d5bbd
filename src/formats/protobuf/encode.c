/*
 * encode.c
 *		From jsonb to Protobuf binary.
 *
 * The bytes are those that Google's libraries write: fields in the order of their
 * numbers, and none for a field without presence that has its default.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/bitmapset.h"
#include "utils/builtins.h"

#include "formats/protobuf/encode.h"
#include "formats/protobuf/framing.h"

/* A member of an object, and the field that it names. */
typedef struct GivenField
{
	const ProtoField *field;
	JsonbValue value;
} GivenField;

#define ST_SORT sort_given
#define ST_ELEMENT_TYPE GivenField
#define ST_COMPARE(a, b) ((a)->field->index - (b)->field->index)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static bool
fail_value(Encoder *encoder, const char *message)
{
	return fail(encoder->failure, ERRCODE_INVALID_PARAMETER_VALUE, "%s", message);
}

static bool
failure_in_member(Encoder *encoder, const ProtoField *field)
{
	return failure_in_field(encoder->failure, field->key, strlen(field->key));
}

static bool
failure_in_key(Encoder *encoder, const JsonbValue *key)
{
	return failure_in_field(encoder->failure, key->val.string.val, key->val.string.len);
}

bool
encoder_descend(Encoder *encoder)
{
	return ++encoder->depth <= MAX_NESTING || fail_too_deep(encoder->failure);
}

/* The JSON mapping lets a string stand for a number, and map keys are always so. */
static bool
integer_bits(Encoder *encoder, ProtoType type, const JsonbValue *value, uint64 *bits)
{
	char digits[MAXINT8LEN + 1] = {0};
	int64 number;
	int64 min;
	uint64 max;

	if (value->type == jbvString)
	{
		if ((Size) value->val.string.len < sizeof(digits))
			memcpy(digits, value->val.string.val, value->val.string.len);
		return wire_digits_to_bits(type, digits, 10, bits) ||
			   fail_expected(
				   encoder->failure,
				   psprintf("a number that fits %s", proto_type_keyword(type)), value);
	}
	wire_integer_range(type, &min, &max);
	if (min == 0)
		return input_unsigned(value, max, bits, encoder->failure);
	if (!input_integer(value, min, (int64) max, &number, encoder->failure))
		return false;
	*bits = wire_integer_to_bits(type, number);
	return true;
}

static bool
real_bits(Encoder *encoder, ProtoType type, const JsonbValue *value, uint64 *bits)
{
	float single = 0;
	double real = 0;

	if (!(type == PROTO_FLOAT ? input_float(value, &single, encoder->failure)
							  : input_double(value, &real, encoder->failure)))
		return false;
	*bits = wire_real_to_bits(type, type == PROTO_FLOAT ? single : real);
	return true;
}

static bool
enum_bits(Encoder *encoder, const ProtoEnum *enumeration, const JsonbValue *value,
		  uint64 *bits)
{
	const ProtoEnumValue *symbol;

	*bits = 0;
	if (value->type == jbvNull && enumeration->is_null)
		return true;
	if (value->type == jbvString)
	{
		symbol = proto_symbol_find(encoder->schema, enumeration, value->val.string.val,
								   value->val.string.len);
		if (symbol != NULL)
		{
			*bits = (uint64) symbol->number;
			return true;
		}
	}
	else if (value->type != jbvNumeric)
		return fail_expected(encoder->failure, "an enum's symbol or number", value);
	else if (!integer_bits(encoder, PROTO_INT32, value, bits))
		return false;
	else if (!enumeration->closed ||
			 proto_find_enum_value(enumeration, (int32) *bits) != NULL)
		return true;
	return fail_value(encoder, psprintf("enum %s has no such value",
										proto_full_name(&enumeration->element)));
}

/* For the types that can be packed. */
static bool
scalar_bits(Encoder *encoder, const ProtoField *field, const JsonbValue *value,
			uint64 *bits)
{
	switch (field->type)
	{
		case PROTO_FLOAT:
		case PROTO_DOUBLE:
			return real_bits(encoder, field->type, value, bits);
		case PROTO_ENUM:
			return enum_bits(encoder, field->enumeration, value, bits);
		case PROTO_BOOL:
			*bits = value->type == jbvBool && value->val.boolean;
			return value->type == jbvBool ||
				   fail_expected(encoder->failure, "true or false", value);
		default:
			return integer_bits(encoder, field->type, value, bits);
	}
}

static bool
encode_content(Encoder *encoder, const ProtoField *field, const JsonbValue *value)
{
	if (field->message != NULL)
		return encode_message(encoder, field->message, value);
	if (field->type == PROTO_BYTES)
		return input_bytes(value, encoder->out, encoder->failure);
	if (!input_text(value, encoder->failure))
		return false;
	appendBinaryStringInfo(encoder->out, value->val.string.val, value->val.string.len);
	return true;
}

/* Appends one occurrence, unless it is a default that may be left out. */
static bool
encode_occurrence(Encoder *encoder, const ProtoField *field, const JsonbValue *value,
				  bool skip_default)
{
	WireType type = wire_type_of(field->type);
	StringInfo out = encoder->out;
	int before = out->len;
	uint64 bits;
	int start;

	CHECK_FOR_INTERRUPTS();
	if ((Size) out->len > MAX_RESULT_BYTES)
		return fail_too_large(encoder->failure);
	if (wire_can_pack(type))
	{
		if (!scalar_bits(encoder, field, value, &bits))
			return false;
		if (bits != 0 || !skip_default)
			wire_put_bits(out, field->number, type, bits);
		return true;
	}

	start = wire_begin(out, field->number, type);
	if (!encode_content(encoder, field, value))
		return false;
	if (out->len == start && skip_default)
		out->len = before;
	else
		wire_end(out, field->number, type, start);
	return true;
}

static bool
encode_array(Encoder *encoder, const ProtoField *field, const JsonbValue *array)
{
	InputItems elements;
	uint32 count = input_elements(array, &elements);
	bool packed = field->packed && count > 0;
	int start = packed ? wire_begin(encoder->out, field->number, WIRE_BYTES) : 0;

	for (uint32 i = 0; i < count; i++)
	{
		JsonbValue element;
		uint64 bits = 0;

		CHECK_FOR_INTERRUPTS();
		input_next(&elements, &element);
		if (!(packed ? scalar_bits(encoder, field, &element, &bits)
					 : encode_occurrence(encoder, field, &element, false)))
			return failure_in_element(encoder->failure, i);
		if (packed)
			wire_append_bits(encoder->out, wire_type_of(field->type), bits);
	}
	if (packed)
		wire_end(encoder->out, field->number, WIRE_BYTES, start);
	return true;
}

static bool
encode_map(Encoder *encoder, const ProtoField *field, const JsonbValue *object)
{
	const ProtoField *key_field = proto_member(field->message, ENTRY_KEY);
	InputItems keys;
	InputItems values;

	for (uint32 left = input_members(object, &keys, &values); left > 0; left--)
	{
		int start = wire_begin(encoder->out, field->number, WIRE_BYTES);
		JsonbValue name;
		JsonbValue key;
		JsonbValue value;

		input_next(&keys, &name);
		input_next(&values, &value);
		key = name;
		if (key_field->type == PROTO_BOOL &&
			(input_is_word(&name, "true") || input_is_word(&name, "false")))
			key = (JsonbValue){.type = jbvBool,
							   .val.boolean = input_is_word(&name, "true")};
		if (!encode_occurrence(encoder, key_field, &key, false) ||
			!encode_occurrence(encoder, proto_member(field->message, ENTRY_VALUE),
							   &value, false))
			return failure_in_key(encoder, &name);
		wire_end(encoder->out, field->number, WIRE_BYTES, start);
	}
	return true;
}

bool
encode_field(Encoder *encoder, const ProtoField *field, const JsonbValue *value)
{
	bool is_map = proto_is_map(field);

	if (field->label != LABEL_REPEATED)
		return encode_occurrence(encoder, field, value, !proto_has_presence(field));
	if (!(is_map ? input_is_object(value) : input_is_array(value)))
		return fail_expected(encoder->failure, is_map ? "an object" : "an array",
							 value);
	if (!encoder_descend(encoder) || !(is_map ? encode_map(encoder, field, value)
											  : encode_array(encoder, field, value)))
		return false;
	encoder->depth--;
	return true;
}

/* For any other field, null means that it is not set. */
static bool
holds_null(const ProtoField *field)
{
	return field->label != LABEL_REPEATED &&
		   ((field->message != NULL &&
			 field->message->well_known == WELL_KNOWN_VALUE) ||
			(field->enumeration != NULL && field->enumeration->is_null));
}

/* given is sorted. */
static bool
check_presence(Encoder *encoder, const ProtoMessage *message, const GivenField *given,
			   int count)
{
	Bitmapset *oneofs = NULL;
	int next = 0;

	for (int i = 0; i < count; i++)
	{
		const ProtoField *field = given[i].field;

		if (i > 0 && given[i - 1].field == field)
			fail_value(encoder, "field is given under both its name and its JSON name");
		else if (field->oneof != NULL && bms_is_member(field->oneof->index, oneofs))
			fail_value(encoder, psprintf("more than one field of oneof %s is set",
										 field->oneof->element.name));
		else
		{
			if (field->oneof != NULL)
				oneofs = bms_add_member(oneofs, field->oneof->index);
			continue;
		}
		return failure_in_member(encoder, field);
	}
	bms_free(oneofs);

	foreach_ptr(ProtoField, field, message->required)
	{
		while (next < count && given[next].field->index < field->index)
			next++;
		if (next == count || given[next].field != field)
			return fail_value(encoder, "required field is missing") ||
				   failure_in_member(encoder, field);
	}
	return true;
}

static bool
encode_members(Encoder *encoder, const ProtoMessage *message, const JsonbValue *object,
			   bool in_any, GivenField *given)
{
	InputItems keys;
	InputItems values;
	int count = 0;

	for (uint32 left = input_members(object, &keys, &values); left > 0; left--)
	{
		GivenField *next = &given[count];
		JsonbValue key;

		CHECK_FOR_INTERRUPTS();
		input_next(&keys, &key);
		input_next(&values, &next->value);
		if (in_any && input_is_word(&key, ANY_TYPE_KEY))
			continue;
		next->field = proto_find_key(encoder->schema, message, key.val.string.val,
									 key.val.string.len);
		if (next->field == NULL)
			return fail_value(encoder, psprintf("message %s has no such field",
												proto_full_name(&message->element))) ||
				   failure_in_key(encoder, &key);
		count += next->value.type != jbvNull || holds_null(next->field);
	}
	sort_given(given, count);
	if (!check_presence(encoder, message, given, count))
		return false;

	for (int i = 0; i < count; i++)
	{
		if (!encode_field(encoder, given[i].field, &given[i].value))
			return failure_in_member(encoder, given[i].field);
	}
	return true;
}

bool
encode_object(Encoder *encoder, const ProtoMessage *message, const JsonbValue *object,
			  bool in_any)
{
	GivenField *given;
	bool ok;

	if (!input_is_object(object))
		return fail_expected(encoder->failure, "an object", object);
	if (!encoder_descend(encoder))
		return false;

	/* No field has more than two keys, and the first unknown one is an error. */
	given = palloc(Min(JsonContainerSize(object->val.binary.data),
					   2 * (Size) list_length(message->members) + 1) *
				   sizeof(GivenField));
	ok = encode_members(encoder, message, object, in_any, given);
	pfree(given);
	encoder->depth--;
	return ok;
}

bool
encode_message(Encoder *encoder, const ProtoMessage *message, const JsonbValue *value)
{
	check_stack_depth();
	return proto_is_shown_as_object(message)
			   ? encode_object(encoder, message, value, false)
			   : encode_well_known(encoder, message, value);
}

bool
protobuf_encode(const ProtoSchema *schema, const Jsonb *value, const Envelope *envelope,
				StringInfo out, Failure *failure)
{
	Encoder encoder = {.schema = schema, .out = out, .failure = failure};
	const ProtoMessage *message =
		protobuf_find_message(schema, envelope->type_name, failure);
	JsonbValue root;

	if (message == NULL || !protobuf_check_resolved(schema, failure) ||
		(envelope->confluent &&
		 !protobuf_append_indexes(schema, message, out, failure)))
		return false;
	input_root(value, &root);
	if (!encode_message(&encoder, message, &root))
	{
		failure->has_path = true;
		return false;
	}
	return (Size) out->len <= MAX_RESULT_BYTES || fail_too_large(failure);
}
