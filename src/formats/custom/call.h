/*
 * call.h
 *		Calling a custom format's functions.
 *
 * A function runs as the current user, under a search_path of its own. Any error
 * is thrown. Results are in the current memory context.
 */
#ifndef CUSTOM_CALL_H
#define CUSTOM_CALL_H

#include "nodes/pg_list.h"

#include "formats/custom/function.h"

/* For a decoder or an encoder. The result is not toasted; NULL for SQL's NULL. */
extern struct varlena *call_for_value(const FormatFunction *function, const void *input,
									  const text *schema);

/* For a checker: the rows that are not NULL, as C strings. */
extern List *call_for_rows(const FormatFunction *function, const text *reader,
						   const text *writer);

#endif
