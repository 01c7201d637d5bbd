/*
 * wire.c
 *		Which struct a payload holds.
 */
#include "postgres.h"

#include "formats/thrift/wire.h"

#define NAME_MARK '\xFF'

const ThriftType *
thrift_open_payload(const ThriftSchema *schema, const Payload *payload, Payload *body,
					Failure *failure)
{
	const ThriftType *found = NULL;
	const char *name_end;

	*body = *payload;
	if (!payload->envelope.confluent || payload->size == 0 ||
		payload->data[0] != NAME_MARK)
		return thrift_require_struct(schema, payload->envelope.type_name, failure);

	name_end = memchr(payload->data, '\0', payload->size);
	if (name_end != NULL)
		found = thrift_find_struct(schema, payload->data + 1);
	if (found == NULL)
	{
		fail_at(failure, payload->offset, ERRCODE_INVALID_BINARY_REPRESENTATION,
				"message names no struct of its schema");
		return NULL;
	}
	body->data = name_end + 1;
	body->size -= body->data - payload->data;
	body->offset += body->data - payload->data;
	return found;
}

void
thrift_append_name(const ThriftSchema *schema, const ThriftType *type, StringInfo out)
{
	if (type == thrift_find_struct(schema, NULL))
		return;
	appendStringInfoChar(out, NAME_MARK);
	appendBinaryStringInfo(out, type->name, (int) strlen(type->name) + 1);
}
