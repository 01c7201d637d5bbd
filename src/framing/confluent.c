/*
 * confluent.c
 *		Confluent's headers: 00 and a schema id, or 01 and a GUID.
 */
#include "postgres.h"

#include "framing/framing.h"
#include "registry/cache.h"
#include "support/byte_order.h"

static bool
open_by_id(const char *naming, void *scope, Message *message, Failure *failure)
{
	message->payload.envelope.confluent = true;
	message->schema_id = (int32) read_big_endian32(naming);
	return true;
}

static bool
open_by_guid(const char *naming, void *scope, Message *message, Failure *failure)
{
	message->payload.envelope.confluent = true;
	return cache_find_guid((const pg_uuid_t *) naming, &message->schema_id, failure);
}

const Framing confluent_framing = {
	.name = "confluent",
	.magic = "\x00",
	.magic_size = 1,
	.header_size = 1 + sizeof(int32),
	.open = open_by_id,
};

const Framing confluent_guid_framing = {
	.name = "confluent-guid",
	.magic = "\x01",
	.magic_size = 1,
	.header_size = 1 + UUID_LEN,
	.open = open_by_guid,
};
