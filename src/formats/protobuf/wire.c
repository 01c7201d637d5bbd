/*
 * wire.c
 *		Protobuf's binary encoding, for payloads and descriptors alike.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/protobuf/wire.h"

WireError
wire_read_long_varint(WireInput *in, uint64 *out)
{
	const uint8 *bytes = (const uint8 *) in->next;
	Size most = Min(wire_left(in), MAX_VARINT_BYTES);
	uint64 bits = 0;

	for (Size i = 0; i < most; i++)
	{
		bits |= (uint64) (bytes[i] & 0x7F) << (7 * i);
		if (!IS_HIGHBIT_SET(bytes[i]))
		{
			in->next += i + 1;
			*out = bits;
			return WIRE_OK;
		}
	}
	return most == MAX_VARINT_BYTES ? WIRE_LONG_VARINT : WIRE_TRUNCATED;
}

static WireError read_value(WireInput *in, uint64 tag, int depth, WireField *out);

static WireError
read_group(WireInput *in, int depth, WireField *out)
{
	if (depth >= MAX_NESTING)
		return WIRE_TOO_DEEP;
	check_stack_depth();

	out->content.next = in->next;
	for (;;)
	{
		WireField inner;
		WireError error;
		uint64 tag;

		CHECK_FOR_INTERRUPTS();
		out->content.end = in->next;
		error = wire_read_varint(in, &tag);
		if (error != WIRE_OK || tag == wire_tag((int32) out->number, WIRE_GROUP_END))
			return error;
		error = read_value(in, tag, depth + 1, &inner);
		if (error != WIRE_OK)
			return error;
	}
}

static WireError
read_value(WireInput *in, uint64 tag, int depth, WireField *out)
{
	*out = (WireField){
		.number = (uint32) tag >> 3, .type = tag & 7, .content = {in->next, in->next}};
	if (tag > PG_UINT32_MAX || out->number == 0)
		return WIRE_BAD_TAG;

	switch (out->type)
	{
		case WIRE_VARINT:
		case WIRE_FIXED64:
		case WIRE_FIXED32:
			return wire_read_bits(in, out->type, &out->bits);
		case WIRE_BYTES:
			return wire_read_bytes(in, &out->content);
		case WIRE_GROUP:
			return read_group(in, depth, out);
		case WIRE_GROUP_END:
			return WIRE_STRAY_GROUP_END;
	}
	return WIRE_BAD_TAG;
}

WireError
wire_read_value(WireInput *in, uint64 tag, WireField *out)
{
	return read_value(in, tag, 0, out);
}

WireError
wire_read_field(WireInput *in, WireField *out)
{
	uint64 tag;
	WireError error = wire_read_varint(in, &tag);

	return error != WIRE_OK ? error : read_value(in, tag, 0, out);
}

bool
fail_wire(Failure *failure, WireError error, int64 offset)
{
	static const char *const messages[] = {
		[WIRE_TRUNCATED] = "Protobuf data ends too early",
		[WIRE_LONG_VARINT] = "Protobuf varint is too long",
		[WIRE_BAD_TAG] = "Protobuf field has an invalid tag",
		[WIRE_STRAY_GROUP_END] = "Protobuf data ends a group that is not open",
	};

	if (error == WIRE_TOO_DEEP)
		fail_too_deep(failure);
	else
		fail(failure, ERRCODE_INVALID_BINARY_REPRESENTATION, "%s", messages[error]);
	failure->offset = offset;
	return false;
}

WireType
wire_type_of(ProtoType type)
{
	switch (type)
	{
		case PROTO_DOUBLE:
		case PROTO_FIXED64:
		case PROTO_SFIXED64:
			return WIRE_FIXED64;
		case PROTO_FLOAT:
		case PROTO_FIXED32:
		case PROTO_SFIXED32:
			return WIRE_FIXED32;
		case PROTO_STRING:
		case PROTO_BYTES:
		case PROTO_MESSAGE:
			return WIRE_BYTES;
		case PROTO_GROUP:
			return WIRE_GROUP;
		default:
			return WIRE_VARINT;
	}
}

uint64
wire_real_to_bits(ProtoType type, double real)
{
	float single = (float) real;
	uint32 low;
	uint64 bits;

	memcpy(&low, &single, sizeof(low));
	memcpy(&bits, &real, sizeof(bits));
	return type == PROTO_FLOAT ? low : bits;
}

void
wire_integer_range(ProtoType type, int64 *min, uint64 *max)
{
	switch (type)
	{
		case PROTO_UINT32:
		case PROTO_FIXED32:
			*min = 0;
			*max = PG_UINT32_MAX;
			break;
		case PROTO_UINT64:
		case PROTO_FIXED64:
			*min = 0;
			*max = PG_UINT64_MAX;
			break;
		case PROTO_INT64:
		case PROTO_SINT64:
		case PROTO_SFIXED64:
			*min = PG_INT64_MIN;
			*max = PG_INT64_MAX;
			break;
		default:
			*min = PG_INT32_MIN;
			*max = PG_INT32_MAX;
			break;
	}
}

uint64
wire_integer_to_bits(ProtoType type, int64 number)
{
	bool zigzag = type == PROTO_SINT32 || type == PROTO_SINT64;

	return zigzag ? zigzag_encode(number) : (uint64) number;
}

bool
wire_digits_to_bits(ProtoType type, const char *digits, int base, uint64 *bits)
{
	bool negative = digits[0] == '-';
	int64 min;
	uint64 max;
	uint64 magnitude;
	char *end;

	if (!isdigit((unsigned char) digits[negative]))
		return false;
	wire_integer_range(type, &min, &max);
	errno = 0;
	magnitude = strtou64(digits + negative, &end, base);
	*bits = wire_integer_to_bits(type, (int64) (negative ? -magnitude : magnitude));
	return errno == 0 && *end == '\0' && magnitude <= (negative ? -(uint64) min : max);
}

static int
write_varint(char *to, uint64 bits)
{
	int length = 0;

	for (; bits >= 0x80; bits >>= 7)
		to[length++] = (char) (bits | 0x80);
	to[length++] = (char) bits;
	return length;
}

void
wire_append_varint(StringInfo out, uint64 bits)
{
	char bytes[MAX_VARINT_BYTES];

	appendBinaryStringInfo(out, bytes, write_varint(bytes, bits));
}

void
wire_append_bits(StringInfo out, WireType type, uint64 bits)
{
	if (type == WIRE_VARINT)
	{
		wire_append_varint(out, bits);
		return;
	}
#ifdef WORDS_BIGENDIAN
	bits = pg_bswap64(bits);
#endif
	appendBinaryStringInfo(out, (const char *) &bits,
						   type == WIRE_FIXED64 ? sizeof(uint64) : sizeof(uint32));
}

void
wire_put_bits(StringInfo out, int32 number, WireType type, uint64 bits)
{
	wire_append_varint(out, wire_tag(number, type));
	wire_append_bits(out, type, bits);
}

void
wire_put_bytes(StringInfo out, int32 number, const char *bytes, int length)
{
	wire_append_varint(out, wire_tag(number, WIRE_BYTES));
	wire_append_varint(out, length);
	appendBinaryStringInfo(out, bytes, length);
}

int
wire_begin(StringInfo out, int32 number, WireType type)
{
	wire_append_varint(out, wire_tag(number, type));

	/* Most lengths take one byte. The content moves up for one that takes more. */
	if (type == WIRE_BYTES)
		appendStringInfoCharMacro(out, '\0');
	return out->len;
}

void
wire_end(StringInfo out, int32 number, WireType type, int start)
{
	int length = out->len - start;
	char prefix[MAX_VARINT_BYTES];
	int extra;

	if (type == WIRE_GROUP)
	{
		wire_append_varint(out, wire_tag(number, WIRE_GROUP_END));
		return;
	}
	extra = write_varint(prefix, length) - 1;
	if (extra > 0)
	{
		appendStringInfoSpaces(out, extra);
		memmove(out->data + start + extra, out->data + start, length);
	}
	memcpy(out->data + start - 1, prefix, extra + 1);
}
