/*
 * protocol.h
 *		Reading the parts of Thrift's binary and compact protocols.
 */
#ifndef THRIFT_PROTOCOL_H
#define THRIFT_PROTOCOL_H

#include "formats/binary/reader.h"
#include "formats/thrift/wire.h"
#include "support/varint.h"

typedef struct ThriftReader
{
	bool compact;
	bool for_view;
	int field_bool; /* a compact field's head holds its boolean; 0 once that is read */
	BinaryReader in;
} ThriftReader;

/* The head of a list, a set or a map. */
typedef struct ContainerHead
{
	uint64 count;
	ThriftKind key; /* THRIFT_NONE unless it is a map */
	ThriftKind element;
} ContainerHead;

extern bool protocol_long_varint(BinaryReader *in, uint64 *out);
extern bool protocol_container(ThriftReader *reader, ThriftKind kind,
							   ContainerHead *head);
extern bool protocol_skip(ThriftReader *reader, ThriftKind kind);

static inline bool
protocol_varint(BinaryReader *in, uint64 *out)
{
	int size = binary_left(in) >= sizeof(uint64) ? read_varint_word(in->at, out) : 0;

	in->at += size;
	return likely(size > 0) || protocol_long_varint(in, out);
}

static inline bool
protocol_integer(ThriftReader *reader, ThriftKind kind, int64 *out)
{
	const uint8 *start = reader->in.at;
	int size = thrift_integer_size(kind);
	uint64 bits = 0;
	bool was_read;

	if (!reader->compact || size == 1)
	{
		was_read = binary_big_endian(&reader->in, size, &bits);
		*out = sign_extend(bits, size);
		return was_read;
	}
	was_read = protocol_varint(&reader->in, &bits);
	*out = (int64) (bits >> 1 ^ -(bits & 1));
	return was_read &&
		   (likely(sign_extend(*out, size) == *out) ||
			binary_fail(&reader->in, start, "An integer is too large for its type."));
}

static inline bool
protocol_size(ThriftReader *reader, uint64 *out)
{
	return reader->compact ? protocol_varint(&reader->in, out)
						   : binary_big_endian(&reader->in, sizeof(int32), out);
}

static inline bool
protocol_bool(ThriftReader *reader, bool *out)
{
	const uint8 *byte;

	*out = reader->field_bool == COMPACT_TRUE;
	if (reader->field_bool != 0)
	{
		reader->field_bool = 0;
		return true;
	}
	if ((byte = binary_take(&reader->in, 1)) == NULL)
		return false;

	/* In a compact list, some writers have 0 for false. */
	*out = *byte == 1;
	return *byte <= (reader->compact ? COMPACT_FALSE : 1) ||
		   binary_fail(&reader->in, byte, "A boolean is neither true nor false.");
}

#define BINARY_KIND(kind, binary, compact) [binary] = (kind),
#define COMPACT_KIND(kind, binary, compact) [compact] = (kind),

/* The kind that a code, which was found at that place, stands for. */
static inline bool
protocol_kind(ThriftReader *reader, const uint8 *at, uint8 code, ThriftKind *out)
{
	static const uint8 kinds[2][PG_UINT8_MAX + 1] = {
		{THRIFT_WIRE_CODES(BINARY_KIND)},
		{[COMPACT_FALSE] = THRIFT_BOOL, THRIFT_WIRE_CODES(COMPACT_KIND)}};

	*out = kinds[reader->compact][code];
	return likely(*out != THRIFT_NONE) ||
		   binary_fail(&reader->in, at, "No value has this type.");
}

/* *id is that of the field before, or 0. Gives THRIFT_NONE at the end of the struct. */
static pg_attribute_always_inline bool
protocol_field(ThriftReader *reader, int64 *id, ThriftKind *kind)
{
	const uint8 *head = binary_take(&reader->in, 1);
	uint8 code;

	CHECK_FOR_INTERRUPTS();
	*kind = THRIFT_NONE;
	if (head == NULL || *head == 0)
		return head != NULL;
	code = reader->compact ? *head & 0x0F : *head;
	if (!protocol_kind(reader, head, code, kind))
		return false;
	if (reader->compact)
	{
		reader->field_bool = *kind == THRIFT_BOOL ? code : 0;
		*id += *head >> 4;
		if (*head >> 4 != 0)
			return true;
	}
	return protocol_integer(reader, THRIFT_I16, id);
}

#endif
