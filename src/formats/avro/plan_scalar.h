/*
 * plan_scalar.h
 *		The op for a value that has no parts.
 */
#ifndef AVRO_PLAN_SCALAR_H
#define AVRO_PLAN_SCALAR_H

#include "formats/avro/plan.h"

/* The types' outlines match. False for an enum, and for what has parts. */
extern bool avro_plan_scalar(const AvroType *writer, const AvroType *reader,
							 bool native, AvroOp *op);

#endif
