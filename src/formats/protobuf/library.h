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

	typedef enum LibraryStatus
	{
		LIBRARY_OK,
		LIBRARY_INVALID,
		LIBRARY_TOO_DEEP,
		LIBRARY_TOO_LONG,
		LIBRARY_INTERRUPTED,
		LIBRARY_OUT_OF_MEMORY,
		LIBRARY_ABSENT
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

	/* Checks only the syntax: names stay as written and options uninterpreted. */
	extern void protobuf_library_parse(LibraryCall *call, const char *text, int length);

	/* One of the google/protobuf files. Any other name is LIBRARY_INVALID. */
	extern void protobuf_library_find(LibraryCall *call, const char *name);

	/* Reads a quoted string, in place. Returns the new length, or -1. */
	extern int protobuf_library_unquote(char *text, int length);

#ifdef __cplusplus
}
#endif

#endif
