/*
 * normalize.h
 *		A field's default as Confluent normalizes it.
 */
#ifndef AVRO_NORMALIZE_H
#define AVRO_NORMALIZE_H

#include "formats/avro/schema.h"

/* NULL if normalizing drops it. */
extern const JsonNode *avro_normalize_default(const AvroType *type,
											  const JsonNode *value);

#endif
