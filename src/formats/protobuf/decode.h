/*
 * decode.h
 *		From Protobuf binary to Values.
 */
#ifndef PROTOBUF_DECODE_H
#define PROTOBUF_DECODE_H

#include "formats/protobuf/plan.h"

typedef struct Decoder
{
	const ProtoPlan *plan;
	const Payload *payload;
	const char *end; /* of the payload */
	Tape *tape;
	Failure *failure;
} Decoder;

/* decode.c */

/* With a path, decodes only what is there, or gives VALUE_ABSENT. */
extern bool protobuf_decode(const ProtoPlan *plan, const Payload *payload,
							const ValuePath *path, Tape *tape, Value *out,
							Failure *failure);

/*
 * Replaces a message's bytes with its value. They are one VALUE_BYTES, or an array of
 * them to be merged. depth counts the objects and arrays around it.
 */
extern bool decode_message(const Decoder *decoder, const MessagePlan *plan, int depth,
						   Value *value);

/* decode_well_known.c */

/* Replaces a record of a well-known type with what the type is shown as. */
extern bool decode_well_known(const Decoder *decoder, const MessagePlan *plan,
							  int depth, Value *value);

/* Where in the message a byte is, or -1 if it is not there. */
static inline int64
decoder_offset(const Decoder *decoder, const char *at)
{
	const Payload *payload = decoder->payload;
	uintptr_t distance = (uintptr_t) at - (uintptr_t) payload->data;

	return distance <= payload->size ? payload->offset + (int64) distance : -1;
}

/* Room for text on the tape, or NULL if the result would be too large. */
static inline char *
decoder_take_text(const Decoder *decoder, Size length)
{
	decoder->tape->room -= (int64) length;
	if (unlikely(decoder->tape->room < 0))
		return NULL;
	return (char *) tape_take(decoder->tape, length / sizeof(Value) + 1);
}

#endif
