/*
 * message.c
 *		Decoding and encoding by schema id, in any format.
 */
#include "postgres.h"

#include "framing/message.h"

/* Past this much, the processor sees the pattern. */
#define PREFETCH_BYTES 1024
#define PREFETCH_STRIDE 64

/*
 * A scan has touched only the start of the row, and a decoder would miss the cache on
 * each further line in turn. A page fills from its end, so the scan's next row lies
 * just below, and is about as large. Prefetching a wrong address does no harm.
 */
static inline void
message_prefetch(const Payload *payload)
{
	uintptr_t start = (uintptr_t) payload->data;

	/* Rounded up, so that the ends of the loops are predictable. */
	Size reach = TYPEALIGN(256, Min(payload->size, PREFETCH_BYTES) + PREFETCH_STRIDE);

	for (Size at = PREFETCH_STRIDE; at <= reach; at += PREFETCH_STRIDE)
	{
		__builtin_prefetch((const void *) (start + at));
		__builtin_prefetch((const void *) (start - at));
	}
}

CachedSchema *
message_acquire(int32 id, int32 reader_id, CacheUse use, const Format *format,
				Failure *failure)
{
	CachedSchema *schema = cache_acquire(id, reader_id, use, failure);

	if (likely(schema == NULL || format == NULL || schema->format == format))
		return schema;
	message_refuse_format(schema, format->name, failure);
	return NULL;
}

bool
message_refuse_format(CachedSchema *schema, const char *wanted, Failure *failure)
{
	fail(failure, ERRCODE_INVALID_PARAMETER_VALUE, "schema id %d has format %s, not %s",
		 schema->id, schema->format->name, wanted);
	cache_release(schema);
	return false;
}

bool
message_finish(CachedSchema *schema, bool succeeded, Failure *failure)
{
	if (!succeeded)
		failure->schema_id = schema->id;
	cache_release(schema);
	return succeeded;
}

bool
message_run_plan(CachedSchema *schema, const Payload *payload, const ValuePath *path,
				 Tape *tape, Value *out, Failure *failure)
{
	bool decoded;

	if (path != NULL && schema->format->extract != NULL)
		decoded =
			schema->format->extract(schema->plan, payload, path, tape, out, failure);
	else
	{
		decoded = schema->format->decode(schema->plan, payload, tape, out, failure);
		if (decoded && path != NULL && !value_follow(out, path, 0, out))
			out->kind = VALUE_ABSENT;
	}
	if (likely(decoded))
		return true;
	if (!payload->envelope.padded)
		framing_hint_if_framed(payload, failure);
	else if (failure->offset >= 0)
		failure_detail(failure, "The offset is in the decompressed payload.");
	return message_finish(schema, false, failure);
}

CachedSchema *
message_decode(const Message *message, int32 reader_id, CacheUse use,
			   const ValuePath *path, Tape *tape, Value *out, Failure *failure)
{
	CachedSchema *schema;

	message_prefetch(&message->payload);
	schema =
		message_acquire(message->schema_id, reader_id, use, message->format, failure);
	return schema != NULL &&
				   message_run_plan(schema, &message->payload, path, tape, out, failure)
			   ? schema
			   : NULL;
}

Jsonb *
message_to_jsonb(const Message *message, int32 reader_id, Failure *failure)
{
	CachedSchema *schema;
	Jsonb *result;
	Value value;
	Tape tape;

	tape_init(&tape);
	schema = message_decode(message, reader_id, CACHE_JSONB_PLAN, NULL, &tape, &value,
							failure);
	if (schema == NULL)
		return NULL;
	result = value_to_jsonb_within(&value, message->payload.data, message->payload.size,
								   failure);
	message_finish(schema, result != NULL, failure);
	return result;
}

bool
message_payload(const Message *message, StringInfo out, Failure *failure)
{
	const Payload *payload = &message->payload;
	CachedSchema *schema = message_acquire(message->schema_id, NO_READER,
										   CACHE_SCHEMA_ONLY, NULL, failure);
	bool copied = true;

	if (schema == NULL)
		return false;
	if (payload->envelope.confluent && schema->format->unframe != NULL)
		copied = schema->format->unframe(schema->schema, payload, out, failure);
	else
		appendBinaryStringInfo(out, payload->data, (int) payload->size);
	return message_finish(schema, copied, failure);
}

/* As message_acquire(), for writing a value in that envelope. */
static CachedSchema *
acquire_to_write(int32 id, const Format *format, const Envelope *envelope,
				 Failure *failure)
{
	CachedSchema *schema =
		message_acquire(id, NO_READER, CACHE_SCHEMA_ONLY, format, failure);

	if (schema == NULL || envelope->type_name == NULL ||
		schema->format->has_named_types)
		return schema;
	fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
		 "format \"%s\" has no named messages", schema->format->name);
	message_finish(schema, false, failure);
	return NULL;
}

bool
message_frame(const Message *message, StringInfo out, Failure *failure)
{
	const Payload *payload = &message->payload;
	CachedSchema *schema =
		acquire_to_write(message->schema_id, NULL, &payload->envelope, failure);
	bool copied = true;

	if (schema == NULL)
		return false;
	framing_append_header(&confluent_framing, message->schema_id, out);
	if (schema->format->frame != NULL)
		copied = schema->format->frame(schema->schema, payload, out, failure);
	else
		appendBinaryStringInfo(out, payload->data, (int) payload->size);
	return message_finish(schema, copied, failure);
}

bool
message_survey(Message *message, const char **type, Failure *failure)
{
	Payload *payload = &message->payload;
	NulRule *rule = payload->envelope.nul;
	NulRule keep = {0};
	CachedSchema *schema;
	Value value;
	Tape tape;

	tape_init(&tape);
	payload->envelope.nul = &keep;
	schema = message_decode(message, NO_READER, CACHE_JSONB_PLAN, NULL, &tape, &value,
							failure);
	if (schema != NULL && type != NULL)
	{
		const char *name =
			schema->format->sent_type != NULL
				? schema->format->sent_type(schema->plan, payload, &value)
				: NULL;

		*type = name != NULL ? pstrdup(name) : NULL;
	}
	payload->envelope.nul = rule;
	if (schema == NULL)
		return false;
	cache_release(schema);
	payload->size -= tape.padding;
	return true;
}

bool
message_encode(const Jsonb *value, int32 schema_id, const Format *format,
			   const Envelope *envelope, StringInfo out, Failure *failure)
{
	CachedSchema *schema;

	message_prefetch(&(Payload){.data = (const char *) value, .size = VARSIZE(value)});
	schema = acquire_to_write(schema_id, format, envelope, failure);
	if (schema == NULL)
		return false;
	if (envelope->confluent)
		framing_append_header(&confluent_framing, schema_id, out);
	return message_finish(
		schema, schema->format->encode(schema->schema, value, envelope, out, failure),
		failure);
}
