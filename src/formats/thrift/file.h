/*
 * file.h
 *		A file of Thrift IDL, between parsing and linking.
 */
#ifndef THRIFT_FILE_H
#define THRIFT_FILE_H

#include "miscadmin.h"

#include "formats/thrift/schema.h"
#include "support/lexer.h"
#include "support/lookup.h"

/* A name is repeated in every path and problem that it has a part in. */
#define MAX_NAME_BYTES 255

/* A value as written. Its token is the opening sign of a list or a map. */
typedef struct Literal
{
	Token token;
	List *items; /* a map's keys and values alternate */
	const struct ThriftFile *file;
} Literal;

/* What a name stands for: a type, or a constant. */
typedef struct Definition
{
	ThriftType *type;
	const Literal *constant;
	bool is_resolved; /* every name in its type is */
} Definition;

typedef struct ThriftFile
{
	Lexer lexer;
	const char *prefix; /* by which other files name it; NULL for the schema's own */
	List *definitions;

	/*
	 * Shared by all files. Under no owner it has each file by its path, under a file
	 * that one's Definitions, and under its lexer's source the files that it includes.
	 */
	HTAB *names;
} ThriftFile;

static inline bool
thrift_within_depth(const ThriftFile *file, int depth)
{
	check_stack_depth();
	return depth <= MAX_NESTING || fail_too_deep(file->lexer.failure);
}

/* parse.c */
extern bool thrift_parse_file(ThriftFile *file);

/* link.c: by a plain name, or one with a prefix. NULL if there is none. */
extern Definition *thrift_find_definition(const ThriftFile *file, const char *name,
										  Size length);

/* constants.c: room is what all defaults of a schema may still take, in bytes. */
extern bool thrift_set_defaults(ThriftType *type, int64 *room);

#endif
