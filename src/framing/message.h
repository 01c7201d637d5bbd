/*
 * message.h
 *		Decoding and encoding by schema id, in any format.
 */
#ifndef FRAMING_MESSAGE_H
#define FRAMING_MESSAGE_H

#include "framing/framing.h"
#include "registry/cache.h"

/* As cache_acquire(), for a schema that must have the format, unless that is NULL. */
extern CachedSchema *message_acquire(int32 id, int32 reader_id, CacheUse use,
									 const Format *format, Failure *failure);

/* Releases a schema that should have had another format, and returns false. */
extern bool message_refuse_format(CachedSchema *schema, const char *wanted,
								  Failure *failure);

/* Releases a schema and returns succeeded. Without that, the failure gets its id. */
extern bool message_finish(CachedSchema *schema, bool succeeded, Failure *failure);

/*
 * Returns the schema, which the caller releases when it has finished with out, or
 * NULL on failure. With a path, there is no reader and out may be VALUE_ABSENT.
 */
extern CachedSchema *message_decode(const Message *message, int32 reader_id,
									CacheUse use, const ValuePath *path, Tape *tape,
									Value *out, Failure *failure);

/* The same with a plan that the caller has acquired. A failure releases it. */
extern bool message_run_plan(CachedSchema *schema, const Payload *payload,
							 const ValuePath *path, Tape *tape, Value *out,
							 Failure *failure);

/* NULL on failure. */
extern Jsonb *message_to_jsonb(const Message *message, int32 reader_id,
							   Failure *failure);

/* Appends the bare value, as the format's own decoder would take it. */
extern bool message_payload(const Message *message, StringInfo out, Failure *failure);

/* The reverse: appends a bare message in Confluent's framing. */
extern bool message_frame(const Message *message, StringInfo out, Failure *failure);

/*
 * Checks that a message is well formed, whatever its strings hold, and takes off any
 * padding. Unless type is NULL, sets it to the name of the type sent, or to NULL.
 */
extern bool message_survey(Message *message, const char **type, Failure *failure);

/* Appends the value, after Confluent's header if the envelope asks for that. */
extern bool message_encode(const Jsonb *value, int32 schema_id, const Format *format,
						   const Envelope *envelope, StringInfo out, Failure *failure);

#endif
