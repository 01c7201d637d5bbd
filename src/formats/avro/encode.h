/*
 * encode.h
 *		Writing Avro's binary encoding.
 */
#ifndef AVRO_ENCODE_H
#define AVRO_ENCODE_H

#include "formats/avro/schema.h"

/* See Format.encode. */
extern bool avro_encode_jsonb(AvroSchema *schema, const Jsonb *value,
							  const Envelope *envelope, StringInfo out,
							  Failure *failure);

#endif
