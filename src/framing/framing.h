/*
 * framing.h
 *		The ways in which bytes name the schema that wrote them.
 *
 * A framing is a table, as a format is. It turns bytes into a Message, and from
 * there on nothing depends on which framing that was.
 */
#ifndef FRAMING_FRAMING_H
#define FRAMING_FRAMING_H

#include "formats/format.h"

/* A payload and the schema that wrote it. */
typedef struct Message
{
	int32 schema_id;
	Payload payload;

	/* The format that the caller requires, or NULL for any. */
	const Format *format;
} Message;

typedef struct Framing
{
	const char *name;
	const char *magic; /* how the header starts */
	Size magic_size;
	Size header_size;

	/*
	 * Completes a message whose payload is what follows the header. naming is the
	 * part of the header after the magic. scope is what framing_open() was given.
	 */
	bool (*open)(const char *naming, void *scope, Message *message, Failure *failure);
} Framing;

extern const Framing confluent_framing;
extern const Framing confluent_guid_framing;
extern const Framing single_object_framing;

/* Its ids mean something only within a group, so it is never recognized unasked. */
extern const Framing pravega_framing;

/* Whether the bytes, of which there are some, start as that header does. */
extern bool framing_matches(const Framing *framing, const char *data, Size size);

/* The one that such bytes start with, or NULL. */
extern const Framing *framing_recognize(const char *data, Size size);

/* For bytes that match the framing. */
extern bool framing_open(const Framing *framing, const bytea *framed, void *scope,
						 Message *out, Failure *failure);

/* Starts a header with a 32-bit id. */
extern void framing_append_header(const Framing *framing, int32 id, StringInfo out);

/* Adds a hint to the failure of a bare payload that seems to be framed. */
extern void framing_hint_if_framed(const Payload *payload, Failure *failure);

static inline bool
message_is_tombstone(const bytea *framed)
{
	return VARSIZE_ANY_EXHDR(framed) == 0;
}

/* Reads the header of a framed message, which is no tombstone. */
extern bool message_unframe(const bytea *framed, Message *out, Failure *failure);

/* Describes a payload that has no header. */
extern void message_from_bare(const bytea *payload, int32 schema_id,
							  const Format *format, Message *out);

#endif
