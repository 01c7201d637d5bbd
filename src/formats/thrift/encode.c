/*
 * encode.c
 *		From jsonb to Thrift's binary and compact protocols.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/uuid.h"

#include "formats/binary/writer.h"
#include "formats/thrift/wire.h"

typedef struct Encoder
{
	bool compact;
	StringInfo out;
	StringInfoData scratch;
	Size field_bytes; /* of the structs so far, as a decoder would count them */
	Failure *failure;
} Encoder;

static bool write_value(Encoder *encoder, const ThriftType *type,
						const JsonbValue *value, int depth);

#define BOTH_CODES(kind, binary, compact) [kind] = {binary, compact},

static int
code_of(const Encoder *encoder, const ThriftType *type)
{
	static const uint8 codes[][2] = {THRIFT_WIRE_CODES(BOTH_CODES)};

	return codes[type->wire][encoder->compact];
}

static void
write_byte(Encoder *encoder, uint64 byte)
{
	appendStringInfoCharMacro(encoder->out, (char) byte);
}

static void
write_varint(Encoder *encoder, uint64 number)
{
	for (; number >= 0x80; number >>= 7)
		write_byte(encoder, number | 0x80);
	write_byte(encoder, number);
}

static void
write_integer(Encoder *encoder, ThriftKind kind, int64 number)
{
	if (encoder->compact && kind != THRIFT_I8)
		write_varint(encoder, (uint64) number << 1 ^ (uint64) (number >> 63));
	else
		append_big_endian(encoder->out, number, thrift_integer_size(kind));
}

static void
write_size(Encoder *encoder, uint32 size)
{
	if (encoder->compact)
		write_varint(encoder, size);
	else
		append_big_endian(encoder->out, size, sizeof(int32));
}

static bool
write_number(Encoder *encoder, const ThriftType *type, const JsonbValue *value)
{
	int64 max = thrift_integer_max(type->wire);
	int64 number;

	if (type->kind == THRIFT_ENUM && value->type == jbvString)
	{
		const ThriftMember *symbol =
			thrift_find_name(type, value->val.string.val, value->val.string.len);

		if (symbol == NULL)
			return fail(encoder->failure, ERRCODE_INVALID_PARAMETER_VALUE,
						"string is not a symbol of enum %s", type->name);
		number = symbol->id;
	}
	else if (!input_integer(value, -max - 1, max, &number, encoder->failure))
		return false;
	write_integer(encoder, type->wire, number);
	return true;
}

static bool
write_scalar(Encoder *encoder, const ThriftType *type, const JsonbValue *value)
{
	char uuid[UUID_LEN];
	uint64 bits;
	double real;

	switch (type->kind)
	{
		case THRIFT_BOOL:
			if (value->type != jbvBool)
				return fail_expected(encoder->failure, "a boolean", value);
			write_byte(encoder, value->val.boolean ? 1
								: encoder->compact ? COMPACT_FALSE
												   : 0);
			return true;
		case THRIFT_DOUBLE:
			if (!input_double(value, &real, encoder->failure))
				return false;
			memcpy(&bits, &real, sizeof(bits));
			append_big_endian(encoder->out, encoder->compact ? pg_bswap64(bits) : bits,
							  sizeof(bits));
			return true;
		case THRIFT_STRING:
			if (!input_text(value, encoder->failure))
				return false;
			write_size(encoder, value->val.string.len);
			append_string_bytes(encoder->out, value);
			return true;
		case THRIFT_BINARY:
			resetStringInfo(&encoder->scratch);
			if (!input_bytes(value, &encoder->scratch, encoder->failure))
				return false;
			write_size(encoder, encoder->scratch.len);
			appendBinaryStringInfo(encoder->out, encoder->scratch.data,
								   encoder->scratch.len);
			return true;
		case THRIFT_UUID:
			if (!input_uuid(value, uuid, encoder->failure))
				return false;
			appendBinaryStringInfo(encoder->out, uuid, UUID_LEN);
			return true;
		default:
			return write_number(encoder, type, value);
	}
}

static bool
write_list(Encoder *encoder, const ThriftType *type, const JsonbValue *value, int depth)
{
	int code = code_of(encoder, type->element);
	InputItems items;
	uint32 count;

	if (!input_is_array(value))
		return fail_expected(encoder->failure, "an array", value);
	count = input_elements(value, &items);
	write_byte(encoder,
			   encoder->compact ? Min(count, COMPACT_LONG_LIST) << 4 | code : code);
	if (!encoder->compact || count >= COMPACT_LONG_LIST)
		write_size(encoder, count);
	for (uint32 i = 0; i < count; i++)
	{
		JsonbValue item;

		input_next(&items, &item);
		if (!write_value(encoder, type->element, &item, depth))
			return failure_in_element(encoder->failure, i);
	}
	return true;
}

/* A key that is no string was decoded to its JSON text. Other text is left to fail. */
static pg_noinline JsonbValue
key_value(const ThriftType *type, JsonbValue key)
{
	Payload text = {.data = key.val.string.val, .size = key.val.string.len};
	const Jsonb *parsed;
	Failure ignored;
	Value value;
	Tape tape;

	if (type->wire == THRIFT_BINARY || type->kind == THRIFT_UUID ||
		(type->kind == THRIFT_ENUM && thrift_find_name(type, text.data, text.size)))
		return key;
	tape_init(&tape);
	if (json_schema_format.notation->read(&text, &tape, &value, &ignored) &&
		(parsed = value_to_jsonb(&value, &ignored)) != NULL)
		input_root(parsed, &key);
	return key;
}

static bool
write_map(Encoder *encoder, const ThriftType *type, const JsonbValue *value, int depth)
{
	int key_code = code_of(encoder, type->key);
	int value_code = code_of(encoder, type->element);
	InputItems keys;
	InputItems values;
	MemoryContext parsed;
	uint32 count;

	if (!input_is_object(value))
		return fail_expected(encoder->failure, "an object", value);
	count = input_members(value, &keys, &values);
	if (!encoder->compact)
		append_big_endian(encoder->out, key_code << 8 | value_code, 2);
	write_size(encoder, count);
	if (encoder->compact && count > 0)
		write_byte(encoder, key_code << 4 | value_code);

	parsed =
		AllocSetContextCreate(CurrentMemoryContext, "map key", ALLOCSET_DEFAULT_SIZES);
	while (count-- > 0)
	{
		MemoryContext caller = MemoryContextSwitchTo(parsed);
		JsonbValue name;
		JsonbValue key;
		JsonbValue item;

		input_next(&keys, &name);
		input_next(&values, &item);
		key = key_value(type->key, name);
		MemoryContextSwitchTo(caller);
		if (!write_value(encoder, type->key, &key, depth) ||
			!write_value(encoder, type->element, &item, depth))
			return failure_in_field(encoder->failure, name.val.string.val,
									name.val.string.len);
		MemoryContextReset(parsed);
	}
	MemoryContextDelete(parsed);
	return true;
}

static bool
write_field(Encoder *encoder, const ThriftMember *field, int32 last_id,
			const JsonbValue *value, int depth)
{
	int32 delta = field->id - last_id;
	bool is_short = encoder->compact && delta > 0 && delta <= 0x0F;
	bool is_in_head =
		encoder->compact && field->type->kind == THRIFT_BOOL && value->type == jbvBool;
	int code = is_in_head && !value->val.boolean ? COMPACT_FALSE
												 : code_of(encoder, field->type);

	write_byte(encoder, is_short ? delta << 4 | code : code);
	if (!is_short)
		write_integer(encoder, THRIFT_I16, field->id);
	return is_in_head || write_value(encoder, field->type, value, depth);
}

/* Puts each member of an object in the slot of its field. The others stay null. */
static bool
sort_members(Encoder *encoder, const ThriftType *type, const JsonbValue *object,
			 JsonbValue *slots)
{
	InputItems keys;
	InputItems values;
	int set = 0;

	for (uint32 count = input_members(object, &keys, &values); count > 0; count--)
	{
		const ThriftMember *field;
		JsonbValue key;

		input_next(&keys, &key);
		field = thrift_find_name(type, key.val.string.val, key.val.string.len);
		if (field == NULL)
			return fail(encoder->failure, ERRCODE_INVALID_PARAMETER_VALUE,
						"struct %s has no such field", type->name) ||
				   failure_in_field(encoder->failure, key.val.string.val,
									key.val.string.len);
		input_next(&values, &slots[field->slot]);
		set += slots[field->slot].type != jbvNull;
	}
	return !type->is_union || set == 1 ||
		   fail(encoder->failure, ERRCODE_INVALID_PARAMETER_VALUE,
				"union %s must have exactly one field", type->name);
}

/* As in generated code, a default is written unless its field is optional. */
static bool
write_struct(Encoder *encoder, const ThriftType *type, const JsonbValue *value,
			 int depth)
{
	JsonbValue *slots = palloc0(type->count * sizeof(JsonbValue));
	int32 last_id = 0;

	if (!input_is_object(value))
		return fail_expected(encoder->failure, "an object", value);

	/* An absent field takes time but no bytes. Past this, nothing could decode it. */
	encoder->field_bytes += type->shape->prefix_size;
	if (encoder->field_bytes > MAX_RESULT_BYTES)
		return fail_too_large(encoder->failure);
	if (!sort_members(encoder, type, value, slots))
		return false;
	for (int i = 0; i < type->count; i++)
	{
		const ThriftMember *field = type->by_id[i];
		JsonbValue *given = &slots[field->slot];

		if (given->type == jbvNull && field->default_value != NULL &&
			field->requiredness != REQUIREDNESS_OPTIONAL)
			input_root(field->default_value, given);
		if (given->type == jbvNull && field->requiredness != REQUIREDNESS_REQUIRED)
			continue;
		if (given->type == jbvNull)
			fail(encoder->failure, ERRCODE_INVALID_PARAMETER_VALUE,
				 "required field is missing");
		if (given->type == jbvNull ||
			!write_field(encoder, field, last_id, given, depth))
			return failure_in_field(encoder->failure, field->name.bytes,
									field->name.length);
		last_id = field->id;
	}
	write_byte(encoder, 0);
	pfree(slots);
	return true;
}

static bool
write_value(Encoder *encoder, const ThriftType *type, const JsonbValue *value,
			int depth)
{
	CHECK_FOR_INTERRUPTS();
	if ((Size) encoder->out->len > MAX_RESULT_BYTES)
		return fail_too_large(encoder->failure);
	if (type->kind != THRIFT_STRUCT && type->element == NULL)
		return write_scalar(encoder, type, value);

	check_stack_depth();
	if (++depth > MAX_NESTING)
		return fail_too_deep(encoder->failure);
	if (type->kind == THRIFT_STRUCT)
		return write_struct(encoder, type, value, depth);
	return (type->kind == THRIFT_MAP ? write_map : write_list)(encoder, type, value,
															   depth);
}

bool
thrift_encode(void *opaque, const Jsonb *value, const Envelope *envelope,
			  StringInfo out, Failure *failure)
{
	const ThriftSchema *schema = opaque;
	const ThriftType *type =
		thrift_require_struct(schema, envelope->type_name, failure);
	Encoder encoder = {.compact = schema->compact, .out = out, .failure = failure};
	JsonbValue root;

	if (type == NULL)
		return false;
	if (envelope->confluent)
		thrift_append_name(schema, type, out);
	initStringInfo(&encoder.scratch);
	input_root(value, &root);
	if (write_value(&encoder, type, &root, 0))
		return true;
	failure->has_path = true;
	return false;
}
