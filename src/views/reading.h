/*
 * reading.h
 *		What a view or a sink takes from each message.
 *
 * SQL states a reading as a jsonb object, which _reading() makes:
 *
 *	reader		the id of the schema whose fields are the columns
 *	path		the keys that lead to those fields
 *	also		dotted paths to further columns
 *	type		the full name of the reader's event type
 *	only		whether well-formed messages of other types are left out
 *	former		what earlier versions called the type
 *	nul			what U+0000 becomes
 *	retyped		pairs of an origin and a type modifier, for a view's column_types
 *
 * Only the first is required. Views, indexes and statistics store these objects, so
 * what one means can never change. It lists no fields, as an index has little room.
 */
#ifndef VIEWS_READING_H
#define VIEWS_READING_H

#include "formats/format.h"

typedef struct Retyping
{
	const char *origin;
	int32 typmod;
} Retyping;

typedef struct Reading
{
	int32 reader_id;
	List *path; /* of char *, as is also */
	List *also;
	ViewType type;
	bool only;
	const char *nul; /* or NULL */
	List *retyped;   /* of Retyping */
} Reading;

typedef struct ReadingColumn
{
	const char *origin; /* the name of a field, or a dotted path */
	bool is_also;
	Oid type;
	int32 typmod;

	/* These are set only on request. */
	const char *doc;
	List *aliases;
	text *fallback;
} ReadingColumn;

/* These raise on failure, and their results are in the current memory context. */
extern Reading *reading_from_jsonb(Jsonb *jsonb);
extern List *reading_columns(const Reading *reading, bool describe);

/* The keys that lead from the whole event to a column. */
extern List *reading_keys(const Reading *reading, const char *origin, bool is_also);

#endif
