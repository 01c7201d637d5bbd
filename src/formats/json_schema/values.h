/*
 * values.h
 *		Equality and arithmetic on jsonb values, as JSON Schema means them.
 */
#ifndef JSON_SCHEMA_VALUES_H
#define JSON_SCHEMA_VALUES_H

#include "utils/jsonb.h"

/* The elements of an array, sorted so that they can be searched. */
typedef struct ValueSet
{
	JsonbValue *values;
	uint32 count;
} ValueSet;

/* Some total order in which equal values, such as 1 and 1.0, give 0. */
extern int values_compare(const JsonbValue *a, const JsonbValue *b);

/* Points into the array. */
extern ValueSet value_set_from_array(const JsonbValue *array);
extern bool value_set_contains(const ValueSet *set, const JsonbValue *value);

extern bool array_has_repeats(const JsonbValue *array);

extern int number_compare(Numeric a, Numeric b);
extern bool number_is_multiple(Numeric number, Numeric divisor);

/* With by_spelling, 1.0 is no integer. */
extern bool number_is_integer(Numeric number, bool by_spelling);

#endif
