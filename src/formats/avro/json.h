/*
 * json.h
 *		The JSON encoding of the Avro specification, to and from the binary one.
 *
 * Unlike jsonb it keeps union branches, U+0000 and negative zero. Logical types
 * stay raw.
 */
#ifndef AVRO_JSON_H
#define AVRO_JSON_H

#include "formats/avro/schema.h"

/* Appends the JSON for a payload that holds exactly one value. */
extern bool avro_binary_to_json(const AvroSchema *schema, const Payload *payload,
								StringInfo out, Failure *failure);

/* Appends the binary encoding. A missing field is treated as it is in jsonb. */
extern bool avro_json_to_binary(const AvroSchema *schema, const Payload *json,
								StringInfo out, Failure *failure);

#endif
