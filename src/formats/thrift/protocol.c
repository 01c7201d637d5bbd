/*
 * protocol.c
 *		The slow paths of Thrift's protocols, and passing over a value.
 */
#include "postgres.h"

#include "utils/uuid.h"

#include "formats/thrift/protocol.h"

bool
protocol_long_varint(BinaryReader *in, uint64 *out)
{
	const uint8 *start = in->at;

	*out = 0;
	for (int shift = 0;; shift += 7)
	{
		const uint8 *byte = binary_take(in, 1);

		if (byte == NULL)
			return false;
		if (shift == 63 && *byte > 1)
			return binary_fail(in, start, "An integer has more than 64 bits.");
		*out |= (uint64) (*byte & 0x7F) << shift;
		if (*byte < 0x80)
			return true;
	}
}

/* The kinds of an empty one are not read, as writers differ in what they put there. */
bool
protocol_container(ThriftReader *reader, ThriftKind kind, ContainerHead *head)
{
	bool is_map = kind == THRIFT_MAP;
	const uint8 *codes;

	*head = (ContainerHead){0};
	if (reader->compact && is_map)
	{
		if (!protocol_size(reader, &head->count))
			return false;
		return head->count == 0 ||
			   ((codes = binary_take(&reader->in, 1)) != NULL &&
				protocol_kind(reader, codes, *codes >> 4, &head->key) &&
				protocol_kind(reader, codes, *codes & 0x0F, &head->element));
	}

	if ((codes = binary_take(&reader->in, 1 + is_map)) == NULL)
		return false;
	if (reader->compact && *codes >> 4 != COMPACT_LONG_LIST)
		head->count = *codes >> 4;
	else if (!protocol_size(reader, &head->count))
		return false;
	return head->count == 0 ||
		   ((!is_map || protocol_kind(reader, codes, *codes, &head->key)) &&
			protocol_kind(reader, codes + is_map,
						  reader->compact ? *codes & 0x0F : codes[is_map],
						  &head->element));
}

static bool
skip_struct(ThriftReader *reader)
{
	ThriftKind kind;
	int64 id = 0;

	while (protocol_field(reader, &id, &kind))
	{
		if (kind == THRIFT_NONE)
			return true;
		if (!protocol_skip(reader, kind))
			break;
	}
	return false;
}

static bool
skip_container(ThriftReader *reader, ThriftKind kind)
{
	ContainerHead head;

	if (!protocol_container(reader, kind, &head))
		return false;
	for (; head.count > 0; head.count--)
	{
		CHECK_FOR_INTERRUPTS();
		if ((kind == THRIFT_MAP && !protocol_skip(reader, head.key)) ||
			!protocol_skip(reader, head.element))
			return false;
	}
	return true;
}

bool
protocol_skip(ThriftReader *reader, ThriftKind kind)
{
	BinaryReader *in = &reader->in;
	uint64 size;
	int64 integer;
	bool truth;

	if (thrift_is_integer(kind))
		return protocol_integer(reader, kind, &integer);
	switch (kind)
	{
		case THRIFT_BOOL:
			return protocol_bool(reader, &truth);
		case THRIFT_DOUBLE:
			return binary_take(in, sizeof(double)) != NULL;
		case THRIFT_UUID:
			return binary_take(in, UUID_LEN) != NULL;
		case THRIFT_BINARY:
			return protocol_size(reader, &size) && binary_take(in, size) != NULL;
		case THRIFT_STRUCT:
			return binary_enter(in) && skip_struct(reader) && binary_leave(in);
		default:
			return binary_enter(in) && skip_container(reader, kind) && binary_leave(in);
	}
}
