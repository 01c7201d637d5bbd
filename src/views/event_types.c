/*
 * event_types.c
 *		Choosing one of a schema's event types, and following it through versions.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

#include "registry/cache.h"
#include "registry/table_row.h"
#include "views/event_types.h"

/* The leading columns of the versions table, none of which is ever null. */
enum
{
	COLUMN_SUBJECT = 1,
	COLUMN_VERSION,
	COLUMN_SCHEMA_ID
};

static List *
types_of(const CachedSchema *schema)
{
	return schema->format->types != NULL ? schema->format->types(schema->schema) : NIL;
}

static bool
ends_with_name(const char *full_name, const char *name)
{
	Size length = strlen(name);
	Size full_length = strlen(full_name);

	return full_length > length && full_name[full_length - length - 1] == '.' &&
		   strcmp(full_name + full_length - length, name) == 0;
}

static List *
find_types(const List *types, const char *name)
{
	List *found = NIL;

	foreach_ptr(EventType, type, types)
	{
		if (strcmp(type->name, name) == 0)
			return list_make1(pstrdup(name));
		if (ends_with_name(type->name, name) || names_include(type->aliases, name))
			found = lappend(found, pstrdup(type->name));
	}
	return found;
}

List *
event_types_find(int32 schema_id, const char *name)
{
	CachedSchema *schema = cache_require_schema(schema_id);
	List *types = types_of(schema);
	List *found = NIL;

	if (name != NULL)
		found = find_types(types, name);
	else if (schema->format->has_named_types && types != NIL)
		found = list_make1(pstrdup(((EventType *) linitial(types))->name));
	cache_release(schema);
	return found;
}

static Datum
column(Relation versions, HeapTuple row, int number)
{
	bool is_null;

	return heap_getattr(row, number, RelationGetDescr(versions), &is_null);
}

static List *
ids_before(Relation versions, Datum subject, int32 schema_id)
{
	List *ids = NIL;
	int before = 0;

	foreach_ptr(
		HeapTupleData, row,
		table_rows_fetch(versions, "versions_pkey", (KeyValue){F_TEXTEQ, subject}))
	{
		int32 id = DatumGetInt32(column(versions, row, COLUMN_SCHEMA_ID));

		if (id == schema_id)
			before = list_length(ids);
		ids = lappend_int(ids, id);
	}
	return list_truncate(ids, before);
}

static List *
earlier_ids(int32 schema_id, const text *subject)
{
	Relation versions = table_open(registry_relation("versions"), AccessShareLock);
	List *ids = NIL;

	if (subject != NULL)
		ids = ids_before(versions, PointerGetDatum(subject), schema_id);
	else
	{
		foreach_ptr(HeapTupleData, row,
					table_rows_fetch(versions, "versions_schema_id",
									 (KeyValue){F_INT4EQ, Int32GetDatum(schema_id)}))
			ids = list_concat(
				ids,
				ids_before(versions, column(versions, row, COLUMN_SUBJECT), schema_id));
	}
	table_close(versions, AccessShareLock);
	return ids;
}

/*
 * Where a schema is a file of types, only a type of the same unqualified name is the
 * same one, in another package. Elsewhere, a schema's one type succeeds the one before
 * it.
 */
static const char *
former_name(const CachedSchema *earlier, const List *types, const char *name)
{
	const char *dot = strrchr(name, '.');
	const char *unqualified = dot != NULL ? dot + 1 : name;
	List *earlier_types = types_of(earlier);
	const char *found = NULL;

	if (!earlier->format->has_named_types)
		return list_length(types) == 1 && list_length(earlier_types) == 1
				   ? ((EventType *) linitial(earlier_types))->name
				   : NULL;

	foreach_ptr(EventType, type, earlier_types)
	{
		if (strcmp(type->name, unqualified) != 0 &&
			!ends_with_name(type->name, unqualified))
			continue;
		if (found != NULL)
			return NULL;
		found = type->name;
	}
	return found;
}

List *
event_type_former_names(int32 schema_id, const char *type, const text *subject)
{
	CachedSchema *schema = cache_require_schema(schema_id);
	List *types = types_of(schema);
	List *taken = NIL;
	List *former = NIL;
	ListCell *id;

	foreach_ptr(EventType, present, types)
		taken = lappend(taken, unconstify(char *, present->name));
	if (type == NULL && taken != NIL)
		type = linitial(taken);
	foreach(id, type != NULL ? earlier_ids(schema_id, subject) : NIL)
	{
		Failure ignored;
		CachedSchema *earlier =
			cache_acquire(lfirst_int(id), NO_READER, CACHE_SCHEMA_ONLY, &ignored);
		const char *name = NULL;

		CHECK_FOR_INTERRUPTS();
		if (earlier == NULL)
			continue;
		if (earlier->format == schema->format)
			name = former_name(earlier, types, type);
		if (name != NULL && !names_include(taken, name) && !names_include(former, name))
			former = lappend(former, pstrdup(name));
		cache_release(earlier);
	}
	cache_release(schema);
	return former;
}
