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
 * it, as in Avro Java. The plan points into neither schema.
 */
extern AvroPlan *avro_plan(const AvroSchema *writer, const AvroSchema *reader,
						   const PlanOptions *options);

/* Decodes a payload that holds exactly one value. */
extern bool avro_decode_payload(const AvroPlan *plan, const Payload *payload,
								Tape *tape, Value *out, Failure *failure);

/* Decodes the first value of a payload, and moves the payload past it. */
extern bool avro_decode_next(const AvroPlan *plan, Payload *payload, Tape *tape,
							 Value *out, Failure *failure);

/* See Format.sent_type. */
extern const char *avro_sent_type(const AvroPlan *plan, const Payload *payload);

/* See Format.extract. */
extern bool avro_extract(const AvroPlan *plan, const Payload *payload,
						 const ValuePath *path, Tape *tape, Value *out,
						 Failure *failure);

#endif
