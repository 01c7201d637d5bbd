/*
 * compiler.h
 *		What the parts of the compiler share.
 */
#ifndef JSON_SCHEMA_COMPILER_H
#define JSON_SCHEMA_COMPILER_H

#include "utils/hsearch.h"

#include "formats/json_schema/resources.h"

typedef struct Compiler
{
	ResourceIndex *index;
	HTAB *subschemas; /* by JsonNode */
	List *queue;

	/* What is being compiled, and its valid keywords. */
	Subschema *schema;
	Resource *resource;
	const JsonNode *given[KEYWORD_COUNT];
} Compiler;

/* compile.c */

/* The subschema for json, which is filled in when its turn comes. */
extern const Subschema *compiler_enqueue(Compiler *compiler, const JsonNode *json,
										 Resource *around);

/* The first flaw is kept. */
extern void add_flaw(Subschema *schema, const JsonNode *json, const char *detail,
					 const char *hint);

/* rules.c: fills in schema from compiler->given */
extern void compile_keywords(Compiler *compiler, Subschema *schema);

#endif
