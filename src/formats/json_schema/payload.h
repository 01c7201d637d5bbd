/*
 * payload.h
 *		Reading and writing the JSON text of a message.
 */
#ifndef JSON_SCHEMA_PAYLOAD_H
#define JSON_SCHEMA_PAYLOAD_H

#include "formats/format.h"
#include "support/json_text.h"

/* Objects become VALUE_MAP. Refuses what jsonb's input would, but never throws. */
extern bool json_payload_read(const Payload *payload, Tape *tape, Value *out,
							  Failure *failure);

/* The same for JSON in a string or a key. NULL on failure. */
extern Jsonb *json_payload_to_jsonb(const char *text, Size size, Failure *failure);

/* Appends text that json_payload_read() takes back. */
extern bool json_payload_write(const Jsonb *value, StringInfo out, Failure *failure);

/*
 * A value written in a schema, or NULL on failure. With keep_nul its strings may
 * hold U+0000, and then it is fit only for comparing.
 */
extern Jsonb *json_node_to_jsonb(const JsonNode *node, bool keep_nul, Failure *failure);

#endif
