/*
 * encode_scalar.h
 *		Turning a jsonb scalar into a value of an Avro type.
 */
#ifndef AVRO_ENCODE_SCALAR_H
#define AVRO_ENCODE_SCALAR_H

#include "formats/avro/encode_tree.h"

/* How far a value would come back changed, from least to most. */
typedef enum Loss
{
	LOSS_NONE,
	LOSS_SPELLING, /* it reads back in another form, or with fields filled in */
	LOSS_DOUBLE,   /* it was rounded */
	LOSS_FLOAT
} Loss;

/* What the property "pg.type" lets a string type take besides strings. */
typedef enum StringMark
{
	MARK_NONE,
	MARK_JSON,
	MARK_NUMERIC
} StringMark;

extern StringMark avro_string_mark(const AvroType *type);

/* type is no record, array, map or union, and mark is its own. */
extern bool avro_node_from_scalar(AvroTree *tree, AvroNode *node, const AvroType *type,
								  StringMark mark, const JsonbValue *value);

/* Judges the node that the function above made. */
extern Loss avro_scalar_loss(const AvroNode *node, const AvroType *type,
							 StringMark mark, const JsonbValue *value);

#endif
