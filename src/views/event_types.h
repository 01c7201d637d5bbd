/*
 * event_types.h
 *		Choosing one of a schema's event types, and following it through versions.
 *
 * These raise on failure, and their results are in the current memory context.
 */
#ifndef VIEWS_EVENT_TYPES_H
#define VIEWS_EVENT_TYPES_H

#include "nodes/pg_list.h"

/*
 * The full names of the types that a user may mean. Without a name, that of the type
 * which a view must stay with, if it must.
 */
extern List *event_types_find(int32 schema_id, const char *name);

/*
 * What the versions before a schema called its type, which is NULL or a full name.
 * Without a subject, every subject that has the schema counts.
 */
extern List *event_type_former_names(int32 schema_id, const char *type,
									 const text *subject);

#endif
