/*
 * encode.h
 *		From jsonb to Protobuf binary.
 */
#ifndef PROTOBUF_ENCODE_H
#define PROTOBUF_ENCODE_H

#include "input/input.h"
#include "formats/protobuf/wire.h"

typedef struct Encoder
{
	const ProtoSchema *schema;
	StringInfo out;
	int depth; /* of objects and arrays */
	Failure *failure;
} Encoder;

/* encode.c */

extern bool protobuf_encode(const ProtoSchema *schema, const Jsonb *value,
							const Envelope *envelope, StringInfo out, Failure *failure);

/* These append a message's fields, with no tag or length around them. */
extern bool encode_message(Encoder *encoder, const ProtoMessage *message,
						   const JsonbValue *value);
extern bool encode_object(Encoder *encoder, const ProtoMessage *message,
						  const JsonbValue *object, bool in_any);

/* Appends every occurrence of a field that its value needs, which may be none. */
extern bool encode_field(Encoder *encoder, const ProtoField *field,
						 const JsonbValue *value);

/* Goes one level deeper. The caller takes it off depth again. */
extern bool encoder_descend(Encoder *encoder);

/* encode_well_known.c */

extern bool encode_well_known(Encoder *encoder, const ProtoMessage *message,
							  const JsonbValue *value);

#endif
