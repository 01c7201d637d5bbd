/*
 * resolution.h
 *		How the parts of a reader's schema pair with those of a writer's.
 */
#ifndef AVRO_RESOLUTION_H
#define AVRO_RESOLUTION_H

#include "formats/avro/schema.h"

/* Whether one primitive kind reads another that differs from it. */
extern bool avro_promotes(AvroKind reader, AvroKind writer);

/* Whether the reader has the writer's full name, as its own or as an alias. */
extern bool avro_full_names_match(const AvroType *reader, const AvroType *writer);

/* The same, or their names are equal but for the namespace. */
extern bool avro_names_match(const AvroType *reader, const AvroType *writer);

/* Whether they have one full name, through the aliases of either. */
extern bool avro_is_same_type(const AvroType *reader, const AvroType *writer);

/*
 * For each field of the reader, the position of the writer's field that it takes,
 * or -1. No writer's field is taken twice: as when Avro Java decodes, an alias
 * renames it, and so comes before a field that has its old name.
 */
extern int *avro_pair_fields(const AvroType *reader, const AvroType *writer);

/*
 * The same, but a field that the writer has renamed is found through the writer's
 * alias, even if a new field has taken its old name.
 */
extern int *avro_pair_fields_both_ways(const AvroType *reader, const AvroType *writer);

#endif
