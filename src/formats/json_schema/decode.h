/*
 * decode.h
 *		From a message to Values. See format.h for each function.
 */
#ifndef JSON_SCHEMA_DECODE_H
#define JSON_SCHEMA_DECODE_H

#include "formats/format.h"

extern void *json_plan(const void *writer, const void *reader,
					   const PlanOptions *options, Failure *failure);
extern bool json_plan_stands_alone(const void *opaque);
extern bool json_decode(const void *opaque, const Payload *payload, Tape *tape,
						Value *out, Failure *failure);
extern const char *json_sent_type(const void *opaque, const Payload *payload,
								  const Value *value);

#endif
