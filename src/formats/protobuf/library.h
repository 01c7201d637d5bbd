/*
 * library.h
 *		What we use of libprotobuf, as C functions.
 *
 * No exception comes out of these, and their callbacks must not raise an error.
 * They neither log nor open a file.
 */
#ifndef PROTOBUF_LIBRARY_H
#define PROTOBUF_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C"
{
#endif

/* Levels of definitions, or of an option's value. */
#define PROTO_MAX_NESTING 100

/*
 * Tokens in a file, each counted once more for every brace around it. The parser's
 * memory grows with this sum. What it copies counts too, by the byte.
 */
#define PROTO_MAX_TOKENS 4000000

/* A parsed element has this extra field: its line << 32 | its column. */
#define LIBRARY_POSITION_FIELD 900

/*
 * It also has this one for each of its statements that declare several things, such
 * as "reserved 1, 2;": the field that holds them << 32 | the index of the first.
 */
#define LIBRARY_STATEMENT_FIELD 901

/* A parsed file has this one for each import, in order: its line << 32 | its column. */
#define LIBRARY_IMPORT_FIELD 902

/* A parsed message or enum has this one if it is declared with a ProtoVisibility. */
#define LIBRARY_VISIBILITY_FIELD 903

/* FileDescriptorProto.edition, which is newer than libprotobuf 3. */
#define LIBRARY_EDITION_FIELD 14

	/* These two are numbered as in descriptor.proto. */
	typedef enum ProtoEdition
	{
		EDITION_NONE,
		EDITION_2023 = 1000,
		EDITION_2024 = 1001
	} ProtoEdition;

	typedef enum ProtoVisibility
	{
		VISIBILITY_UNSET,
		VISIBILITY_LOCAL,
		VISIBILITY_EXPORT
	} ProtoVisibility;

	typedef enum LibraryStatus
	{
		LIBRARY_OK,
		LIBRARY_INVALID,
		LIBRARY_TOO_DEEP,
		LIBRARY_TOO_LONG,
		LIBRARY_INTERRUPTED,
		LIBRARY_OUT_OF_MEMORY
	} LibraryStatus;

	typedef struct LibraryCall
	{
		void *(*allocate)(size_t size); /* NULL if out of memory */
		bool (*interrupted)(void);

		LibraryStatus status;

		/* With LIBRARY_OK, a FileDescriptorProto from allocate(). */
		char *descriptor;
		size_t size;

		/* With LIBRARY_INVALID. The message may be cut inside a character. */
		int line;
		int column;
		char message[200];
	} LibraryCall;

	/* The one symbol of the module in parser/. */
	typedef struct ProtobufLibrary
	{
		/* Checks only the syntax: names stay as written and options uninterpreted. */
		void (*parse)(LibraryCall *call, const char *text, int length);

		/* One of the google/protobuf files. Any other name is LIBRARY_INVALID. */
		void (*find)(LibraryCall *call, const char *name);

		/* Reads a quoted string, in place. Returns the new length, or -1. */
		int (*unquote)(char *text, int length);
	} ProtobufLibrary;

	/* NULL under "make with_protobuf=no". */
	extern const ProtobufLibrary *protobuf_library(void);

#ifdef __cplusplus
}
#endif

#endif
