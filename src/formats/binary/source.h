/*
 * source.h
 *		The limit on a Thrift or Ion schema together with its references.
 */
#ifndef BINARY_SOURCE_H
#define BINARY_SOURCE_H

#include "formats/format.h"

/* Parsed text takes many times its size. */
static inline bool
source_is_within_limit(const SchemaSource *source, Failure *failure)
{
	Size size = strlen(source->text);

	foreach_ptr(SchemaReference, reference, source->references)
		size += strlen(reference->text);
	if (size <= MAX_SCHEMA_BYTES)
		return true;
	fail(failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED, "schema is too large");
	return failure_detail(failure, "The limit is %zu MB, with its references.",
						  MAX_SCHEMA_BYTES >> 20);
}

#endif
