/*
 * pravega.h
 *		Pravega's events: the byte 01, an encoding id, and a payload.
 */
#ifndef FRAMING_PRAVEGA_H
#define FRAMING_PRAVEGA_H

#include "framing/message.h"
#include "support/codec.h"

/* Encodings that were read before. They never change, so none goes stale. */
typedef struct EncodingCache EncodingCache;

/* It lives, and grows, in context. */
extern EncodingCache *encoding_cache_make(MemoryContext context);

/* By Pravega's name for it. An unknown one fails as 42704. */
extern bool pravega_find_codec(const char *name, Codec *codec, Failure *failure);

/* As message_unframe(). The message lasts until the cache is next used. */
extern bool pravega_unframe(EncodingCache *cache, const bytea *event, const text *group,
							Message *out, Failure *failure);

/* Appends the event. */
extern bool pravega_from_jsonb(EncodingCache *cache, const Jsonb *value,
							   const text *group, int32 encoding_id, StringInfo out,
							   Failure *failure);

#endif
