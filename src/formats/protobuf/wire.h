/*
 * wire.h
 *		Protobuf's binary encoding, for payloads and descriptors alike.
 */
#ifndef PROTOBUF_WIRE_H
#define PROTOBUF_WIRE_H

#include "formats/protobuf/schema.h"
#include "support/byte_order.h"

#define MAX_VARINT_BYTES 10

typedef enum WireType
{
	WIRE_VARINT,
	WIRE_FIXED64,
	WIRE_BYTES,
	WIRE_GROUP,
	WIRE_GROUP_END,
	WIRE_FIXED32
} WireType;

typedef struct WireInput
{
	const char *next;
	const char *end;
} WireInput;

/* Why input cannot be read. */
typedef enum WireError
{
	WIRE_OK,
	WIRE_TRUNCATED,
	WIRE_LONG_VARINT,
	WIRE_BAD_TAG,
	WIRE_STRAY_GROUP_END,
	WIRE_TOO_DEEP
} WireError;

/* A field as it stands in the bytes. */
typedef struct WireField
{
	uint32 number;
	WireType type;
	uint64 bits;       /* of a varint or a fixed-size value */
	WireInput content; /* of bytes, or of a group */
} WireField;

extern WireError wire_read_long_varint(WireInput *in, uint64 *out);

static inline WireError
wire_read_varint(WireInput *in, uint64 *out)
{
	if (likely(in->next < in->end && !IS_HIGHBIT_SET(*in->next)))
	{
		*out = (uint8) *in->next++;
		return WIRE_OK;
	}
	return wire_read_long_varint(in, out);
}

static inline Size
wire_left(const WireInput *in)
{
	return in->end - in->next;
}

static inline WireError
wire_read_fixed(WireInput *in, Size size, uint64 *out)
{
	if (unlikely(wire_left(in) < size))
		return WIRE_TRUNCATED;
	*out = size == sizeof(uint64) ? read_little_endian64(in->next)
								  : read_little_endian32(in->next);
	in->next += size;
	return WIRE_OK;
}

/* type is WIRE_VARINT, WIRE_FIXED32 or WIRE_FIXED64. */
static inline WireError
wire_read_bits(WireInput *in, WireType type, uint64 *out)
{
	if (type == WIRE_VARINT)
		return wire_read_varint(in, out);
	if (type == WIRE_FIXED64)
		return wire_read_fixed(in, sizeof(uint64), out);
	return wire_read_fixed(in, sizeof(uint32), out);
}

static inline WireError
wire_read_bytes(WireInput *in, WireInput *content)
{
	uint64 length;
	WireError error = wire_read_varint(in, &length);

	if (unlikely(error != WIRE_OK))
		return error;
	if (unlikely(length > wire_left(in)))
		return WIRE_TRUNCATED;
	content->next = in->next;
	content->end = in->next += length;
	return WIRE_OK;
}

/* Fails as 22P03, or as too deep. offset is where the field starts. */
extern bool fail_wire(Failure *failure, WireError error, int64 offset);

/* Reads what follows a tag. */
extern WireError wire_read_value(WireInput *in, uint64 tag, WireField *out);

/* Reads a tag and what follows it. */
extern WireError wire_read_field(WireInput *in, WireField *out);

static inline uint32
wire_tag(int32 number, WireType type)
{
	return (uint32) number << 3 | type;
}

static inline int64
zigzag_decode(uint64 bits)
{
	return (int64) (bits >> 1) ^ -(int64) (bits & 1);
}

static inline uint64
zigzag_encode(int64 number)
{
	return (uint64) number << 1 ^ (number < 0 ? PG_UINT64_MAX : 0);
}

/* How one value of the type is written. */
extern WireType wire_type_of(ProtoType type);

static inline bool
wire_can_pack(WireType type)
{
	return type != WIRE_BYTES && type != WIRE_GROUP;
}

static inline bool
proto_can_pack(const ProtoField *field)
{
	return field->label == LABEL_REPEATED && wire_can_pack(wire_type_of(field->type));
}

/* Makes out a number or a boolean. An enum gives its number. */
static pg_attribute_always_inline void
wire_bits_to_value(ProtoType type, uint64 bits, Value *out)
{
	uint32 low = (uint32) bits;
	float single;

	out->kind = VALUE_INTEGER;
	switch (type)
	{
		case PROTO_INT32:
		case PROTO_SFIXED32:
		case PROTO_ENUM:
			out->integer = (int32) low;
			break;
		case PROTO_UINT32:
		case PROTO_FIXED32:
			out->integer = low;
			break;
		case PROTO_SINT32:
			out->integer = zigzag_decode(low);
			break;
		case PROTO_SINT64:
			out->integer = zigzag_decode(bits);
			break;
		case PROTO_UINT64:
		case PROTO_FIXED64:
			out->kind = VALUE_UNSIGNED;
			out->natural = bits;
			break;
		case PROTO_BOOL:
			out->kind = bits != 0 ? VALUE_TRUE : VALUE_FALSE;
			break;
		case PROTO_FLOAT:
			memcpy(&single, &low, sizeof(single));
			out->kind = VALUE_FLOAT;
			out->real = single;
			break;
		case PROTO_DOUBLE:
			out->kind = VALUE_DOUBLE;
			memcpy(&out->real, &bits, sizeof(bits));
			break;
		default:
			out->integer = (int64) bits;
			break;
	}
}

/* The other way, for a float or a double. */
extern uint64 wire_real_to_bits(ProtoType type, double real);

/* From text, as strtoll() takes it; false unless the integer type holds it. */
extern bool wire_digits_to_bits(ProtoType type, const char *digits, int base,
								uint64 *bits);

/* The least and greatest value of an integer type or an enum. */
extern void wire_integer_range(ProtoType type, int64 *min, uint64 *max);
extern uint64 wire_integer_to_bits(ProtoType type, int64 number);

extern void wire_append_varint(StringInfo out, uint64 bits);
extern void wire_append_bits(StringInfo out, WireType type, uint64 bits);

/* These write a tag too. */
extern void wire_put_bits(StringInfo out, int32 number, WireType type, uint64 bits);
extern void wire_put_bytes(StringInfo out, int32 number, const char *bytes, int length);

/*
 * Surround the content of a WIRE_BYTES or WIRE_GROUP field. wire_begin() returns
 * where in out the content starts.
 */
extern int wire_begin(StringInfo out, int32 number, WireType type);
extern void wire_end(StringInfo out, int32 number, WireType type, int start);

#endif
