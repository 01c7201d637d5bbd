/*
 * encode_default.h
 *		Encoding a field's default, as Avro Java does.
 */
#ifndef AVRO_ENCODE_DEFAULT_H
#define AVRO_ENCODE_DEFAULT_H

#include "formats/avro/encode_tree.h"
#include "support/walk.h"

/* A field that the input leaves out takes its default, or else null. */
extern bool avro_node_missing_field(AvroTree *tree, AvroNode *node,
									const AvroField *field);

/*
 * The binary encoding of a field's default, or NULL if that is no value of the
 * field's type. walk pays for the work, and must already have a note.
 */
extern char *avro_default_to_binary(Walk *walk, const AvroField *field, Size *size);

#endif
