/*
 * defaults.h
 *		Resolving a document to a reader schema, by filling in its defaults.
 */
#ifndef JSON_SCHEMA_DEFAULTS_H
#define JSON_SCHEMA_DEFAULTS_H

#include "formats/json_schema/schema.h"

typedef struct Defaults Defaults;

/* NULL if no document of the writer's can need a default. */
extern Defaults *defaults_plan(const JsonSchema *writer, const JsonSchema *reader);

/* Adds to what a Notation has read. Fails if the result would be too large. */
extern bool defaults_apply(const Defaults *defaults, Tape *tape, Value *value,
						   Failure *failure);

#endif
