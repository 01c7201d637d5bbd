/*
 * shape.h
 *		What many JSON values have in common, and the JSON Schema that says so.
 *
 * A Shape stands for all values that were found at one path. So memory follows the
 * number of distinct paths, and not the number of values.
 */
#ifndef INFER_SHAPE_H
#define INFER_SHAPE_H

#include "utils/hsearch.h"
#include "utils/jsonb.h"

typedef struct Inference
{
	MemoryContext context; /* holds all of it */
	HTAB *members;         /* each Shape, by the one above it and its key */
	struct Shape *root;
	int64 size; /* at the least, of the schema that has every Shape made */
} Inference;

extern Inference *inference_create(MemoryContext context);

/* These raise if the schema would be too large to register. */
extern void inference_add(Inference *inference, const Jsonb *value);

/* No value may be added after this. */
extern char *inference_schema(Inference *inference);

#endif
