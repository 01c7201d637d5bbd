/*
 * decode.h
 *		Reading Avro's binary encoding.
 */
#ifndef AVRO_DECODE_H
#define AVRO_DECODE_H

#include "formats/avro/schema.h"

typedef struct AvroPlan AvroPlan;

/*
 * See Format.plan. What the reader cannot read fails only when a payload holds
 * it, as in Avro Java.
 */
extern AvroPlan *avro_plan(const AvroSchema *writer, const AvroSchema *reader,
						   bool native, Failure *failure);

/* Decodes a payload that holds exactly one value. */
extern bool avro_decode_payload(const AvroPlan *plan, const Payload *payload,
								Tape *tape, Value *out, Failure *failure);

/* Decodes the first value of a payload, and moves the payload past it. */
extern bool avro_decode_next(const AvroPlan *plan, Payload *payload, Tape *tape,
							 Value *out, Failure *failure);

/* See Format.extract. */
extern bool avro_extract(const AvroPlan *plan, const Payload *payload,
						 const ValuePath *path, Tape *tape, Value *out,
						 Failure *failure);

#endif
