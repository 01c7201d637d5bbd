/*
 * library_absent.c
 *		What stands in for library.cpp under "make with_protobuf=no".
 */
#include "postgres.h"

#include "formats/protobuf/library.h"

void
protobuf_library_parse(LibraryCall *call, const char *text, int length)
{
	call->status = LIBRARY_ABSENT;
}

void
protobuf_library_find(LibraryCall *call, const char *name)
{
	call->status = LIBRARY_ABSENT;
}

int
protobuf_library_unquote(char *text, int length) /* NOLINT(*-non-const-parameter) */
{
	return -1;
}
