/*
 * string_formats.h
 *		Recognizing the formats of JSON Schema that a string may have.
 */
#ifndef INFER_STRING_FORMATS_H
#define INFER_STRING_FORMATS_H

#include "utils/jsonb.h"

/* The name of the string's format, at an address that stays the same; or NULL. */
extern const char *string_format(const JsonbValue *string);

#endif
