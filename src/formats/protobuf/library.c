/*
 * library.c
 *		Loading the module that holds libprotobuf, once it is needed.
 */
#include "postgres.h"

#include "fmgr.h"

#include "formats/protobuf/library.h"

const ProtobufLibrary *
protobuf_library(void)
{
	static const ProtobufLibrary *library;

#ifndef WITHOUT_PROTOBUF
	if (library == NULL)
		library = load_external_function("$libdir/schema_registry_protobuf",
										 "schema_registry_protobuf", true, NULL);
#endif
	return library;
}
