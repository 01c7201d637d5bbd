/*
 * events.h
 *		The kinds of event that a schema describes.
 *
 * They are the branches of its outermost oneOf, named by title or by $ref. A schema
 * without such branches is one kind, if it has a title.
 */
#ifndef JSON_SCHEMA_EVENTS_H
#define JSON_SCHEMA_EVENTS_H

#include "formats/json_schema/schema.h"

typedef struct JsonEvent
{
	EventType type;    /* first, so that one converts to the other */
	JsonSchema schema; /* whose root is the branch */
} JsonEvent;

/* A JsonEvent for each named branch. */
extern List *json_schema_branches(const JsonSchema *schema);

/* The title of the whole schema, or NULL. */
extern const char *json_schema_title(const JsonSchema *schema);

/* The first of these branches that goes by the name, or NULL. name may be NULL. */
extern const JsonEvent *json_event_named(const List *branches, const char *name);

/* The only one of them that a value meets. NULL on failure. */
extern const JsonEvent *json_event_of(const List *branches, const Jsonb *value,
									  Failure *failure);

#endif
