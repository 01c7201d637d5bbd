/*
 * framing.h
 *		Which of a schema's messages a payload holds.
 */
#ifndef PROTOBUF_FRAMING_H
#define PROTOBUF_FRAMING_H

#include "formats/protobuf/wire.h"

/* The message of that name, or the first if name is NULL. NULL on failure. */
extern const ProtoMessage *protobuf_find_message(const ProtoSchema *schema,
												 const char *name, Failure *failure);

/* An EventType for each message that the file itself declares, outermost first. */
extern List *protobuf_event_types(const ProtoSchema *schema);

/* The one of those that has this full name, or NULL. */
extern const ProtoMessage *protobuf_find_event(const ProtoSchema *schema,
											   const char *name);

/* The message that a ViewType names. NULL on failure. */
extern const ProtoMessage *protobuf_shown_message(const ProtoSchema *schema,
												  const char *name, Failure *failure);

/* Reads any message indexes, and sets body to what follows. NULL on failure. */
extern const ProtoMessage *protobuf_open_payload(const ProtoSchema *schema,
												 const Payload *payload,
												 WireInput *body, Failure *failure);

extern bool protobuf_append_indexes(const ProtoSchema *schema,
									const ProtoMessage *message, StringInfo out,
									Failure *failure);

/* The message that an Any's type URL names, or NULL. */
extern const ProtoMessage *protobuf_find_type_url(const ProtoSchema *schema,
												  const char *url, Size length);

#endif
