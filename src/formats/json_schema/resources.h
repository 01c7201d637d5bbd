/*
 * resources.h
 *		Finding what a $ref points at, among a schema and its references.
 */
#ifndef JSON_SCHEMA_RESOURCES_H
#define JSON_SCHEMA_RESOURCES_H

#include "formats/json_schema/schema.h"

/*
 * The index lives in the memory context that is current when it is loaded. The
 * documents and their Resources go into a longer-lived one.
 */
typedef struct ResourceIndex ResourceIndex;

typedef struct RefTarget
{
	const JsonNode *json;
	Resource *resource;

	/* The name of the $dynamicAnchor that the fragment found, if any. */
	const char *dynamic_anchor;
} RefTarget;

/* Parses the schema and its references. NULL on failure. */
extern ResourceIndex *resources_load(const SchemaSource *source, MemoryContext lasting,
									 Resource **root, Failure *failure);

/*
 * A short pattern or $id can compile to much more than its text. Past a limit on
 * the memory taken since loading began, this throws, as running out of it would.
 */
extern void resources_check_memory(const ResourceIndex *index);

/* The resource that starts at json, or else the one around it. */
extern Resource *resource_at(const ResourceIndex *index, const JsonNode *json,
							 Resource *around);

/* False, with flaw's detail and hint set, if there is no such target. */
extern bool resources_resolve(ResourceIndex *index, Resource *from, const JsonNode *ref,
							  RefTarget *target, Flaw *flaw);

#endif
