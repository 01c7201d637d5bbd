/*
 * validate.h
 *		Checking jsonb against a compiled schema.
 */
#ifndef JSON_SCHEMA_VALIDATE_H
#define JSON_SCHEMA_VALIDATE_H

#include "formats/json_schema/schema.h"

/* One way in which a value breaks its schema. */
typedef struct Violation
{
	List *steps; /* of the value's path, innermost first, as in a Failure */
	const char *keyword;
	const char *message; /* a lower-case phrase that quotes no value */
} Violation;

/* Returns whether to go on. The violation lasts only for the call. */
typedef bool (*ViolationHandler)(const Violation *violation, void *argument);

/*
 * Sets *valid, and hands each violation to handler unless that is NULL. Fails only
 * if there can be no verdict: past a limit, or on a flaw in the schema.
 */
extern bool json_schema_validate(const JsonSchema *schema, const Jsonb *value,
								 ViolationHandler handler, void *argument, bool *valid,
								 Failure *failure);

/* The same without a handler, for many tests that share one limit through *steps. */
extern bool json_schema_test(const JsonSchema *schema, const Jsonb *value, int64 *steps,
							 bool *valid, Failure *failure);

#endif
