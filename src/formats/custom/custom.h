/*
 * custom.h
 *		A format whose work is done by database functions.
 */
#ifndef CUSTOM_CUSTOM_H
#define CUSTOM_CUSTOM_H

#include "formats/custom/function.h"
#include "formats/format.h"

/*
 * Keeps the strings. The functions, by FunctionKind, are looked up only when they
 * are called, so storing and printing schemas works without them.
 */
extern const Format *custom_format_make(const char *name, const char *const *functions,
										Oid trusted);

#endif
