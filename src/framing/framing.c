/*
 * framing.c
 *		Finding the framing of a message, and reading its header.
 */
#include "postgres.h"

#include "port/pg_bswap.h"

#include "framing/framing.h"

static const Framing *const recognized_framings[] = {
	&confluent_framing, &confluent_guid_framing, &single_object_framing};

bool
framing_matches(const Framing *framing, const char *data, Size size)
{
	for (Size i = 0; i < framing->magic_size && i < size; i++)
	{
		if (data[i] != framing->magic[i])
			return false;
	}
	return true;
}

const Framing *
framing_recognize(const char *data, Size size)
{
	for (Size i = 0; size > 0 && i < lengthof(recognized_framings); i++)
	{
		if (framing_matches(recognized_framings[i], data, size))
			return recognized_framings[i];
	}
	return NULL;
}

bool
framing_open(const Framing *framing, const bytea *framed, void *scope, Message *out,
			 Failure *failure)
{
	const char *data = VARDATA_ANY(framed);
	Size size = VARSIZE_ANY_EXHDR(framed);

	if (unlikely(size < framing->header_size))
	{
		fail_at(failure, (int64) size, ERRCODE_INVALID_BINARY_REPRESENTATION,
				"message ends inside its header");
		return failure_detail(failure, "The header takes %zu bytes.",
							  framing->header_size);
	}
	*out = (Message){.payload = {.data = data + framing->header_size,
								 .size = size - framing->header_size,
								 .offset = (int64) framing->header_size}};
	return framing->open(data + framing->magic_size, scope, out, failure);
}

void
framing_append_header(const Framing *framing, int32 id, StringInfo out)
{
	uint32 big_endian = pg_hton32((uint32) id);

	Assert(framing->header_size == framing->magic_size + sizeof(id));
	appendBinaryStringInfo(out, framing->magic, (int) framing->magic_size);
	appendBinaryStringInfo(out, (const char *) &big_endian, sizeof(big_endian));
}

void
framing_hint_if_framed(const Payload *payload, Failure *failure)
{
	const Framing *framing = framing_recognize(payload->data, payload->size);

	if (failure->hint == NULL && payload->offset == 0 && framing != NULL &&
		payload->size >= framing->header_size)
		failure_hint(failure,
					 "The payload seems to start with a header that names its "
					 "schema. Use schema_registry.decode() for such messages.");
}

static pg_noinline bool
fail_header(Failure *failure)
{
	fail_at(failure, 0, ERRCODE_INVALID_BINARY_REPRESENTATION,
			"message does not start with a known header");
	failure_detail(failure, "A message starts with 00 and a schema id, 01 and a GUID, "
							"or C3 01 and a fingerprint.");
	return failure_hint(
		failure, "schema_registry.inspect() says what the bytes look like. "
				 "schema_registry.frame() gives a header to a payload that has none.");
}

bool
message_unframe(const bytea *framed, Message *out, Failure *failure)
{
	const Framing *framing =
		framing_recognize(VARDATA_ANY(framed), VARSIZE_ANY_EXHDR(framed));

	return likely(framing != NULL) ? framing_open(framing, framed, NULL, out, failure)
								   : fail_header(failure);
}

void
message_from_bare(const bytea *payload, int32 schema_id, const Format *format,
				  Message *out)
{
	*out = (Message){
		.schema_id = schema_id,
		.payload = {.data = VARDATA_ANY(payload), .size = VARSIZE_ANY_EXHDR(payload)},
		.format = format};
}
