/*
 * single_object.c
 *		Avro's single-object encoding: C3 01 and the schema's fingerprint.
 */
#include "postgres.h"

#include "framing/framing.h"
#include "registry/cache.h"
#include "support/byte_order.h"

static bool
open_by_fingerprint(const char *naming, void *scope, Message *message, Failure *failure)
{
	return cache_find_fingerprint((int64) read_little_endian64(naming),
								  &message->schema_id, failure);
}

const Framing single_object_framing = {
	.name = "single-object",
	.magic = "\xC3\x01",
	.magic_size = 2,
	.header_size = 2 + sizeof(int64),
	.open = open_by_fingerprint,
};
