/*
 * write.c
 *		Changes as statements on the table and on its rejects.
 *
 * Rows reach a statement as a relation named "changes", the way a trigger gets its
 * transition table. Plain SQL does the rest, so that the table's privileges, defaults,
 * triggers and partitions all apply. The search path is the user's, for the sake of
 * those triggers, so every operator here is qualified.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "parser/parse_oper.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/guc.h"

#include "sinks/sink.h"
#include "support/compat.h"

#define OPEN_REJECTS                                                                   \
	"NOT superseded AND topic OPERATOR(pg_catalog.=) $1 "                              \
	"AND id OPERATOR(pg_catalog.>) $2"
#define OF_KEYS " AND key_hash OPERATOR(pg_catalog.=) ANY ($3)"

static Tuplestorestate *
begin_rows(void)
{
	/* The rows are in memory already, so there is nothing to gain from a file. */
	return tuplestore_begin_heap(false, false, MAX_KILOBYTES);
}

static void
execute(const char *statement, TupleDesc shape, Tuplestorestate *rows)
{
	EphemeralNamedRelationData relation = {
		.md = {.name = "changes",
			   .tupdesc = shape,
			   .enrtype = ENR_NAMED_TUPLESTORE,
			   .enrtuples = (double) tuplestore_tuple_count(rows)},
		.reldata = rows};

	SPI_register_relation(&relation);
	SPI_execute(statement, false, 0);
	SPI_unregister_relation(relation.md.name);
	tuplestore_end(rows);
}

/* Column i of the sink is c<i>. With flags, a bytea follows that says which are kept.
 */
static void
execute_for(const Sink *sink, const char *statement, const List *changes, bool flags)
{
	int count = sink->column_count;
	TupleDesc shape = CreateTemplateTupleDesc(count + flags);
	Tuplestorestate *rows = begin_rows();

	for (int i = 0; i < count; i++)
	{
		const Column *column = &sink->columns[i];
		AttrNumber number = (AttrNumber) (i + 1);

		TupleDescInitEntry(shape, number, psprintf("c%d", i), column->type,
						   column->typmod, 0);
		if (OidIsValid(column->collation))
			TupleDescInitEntryCollation(shape, number, column->collation);
	}
	if (flags)
		TupleDescInitEntry(shape, (AttrNumber) (count + 1), "kept", BYTEAOID, -1, 0);

	foreach_ptr(Change, change, changes)
	{
		Datum *values = change->values;
		bool *nulls = change->nulls;

		if (flags)
		{
			values = memcpy(palloc(sizeof(Datum) * (count + 1)), values,
							sizeof(Datum) * count);
			nulls = memcpy(palloc0(count + 1), nulls, count);
			values[count] =
				PointerGetDatum(cstring_to_text_with_len((char *) change->kept, count));
		}
		tuplestore_putvalues(rows, shape, values, nulls);
	}
	execute(statement, shape, rows);
}

static const char *
column_name(const Sink *sink, int position)
{
	return quote_identifier(sink->columns[position].name);
}

/* What goes before an item of a list that is being built. */
static const char *
separator(const StringInfoData *list, const char *between)
{
	return list->len > 0 ? between : "";
}

/* Joins the table t and the changes c. */
static char *
key_condition(const Sink *sink)
{
	StringInfoData condition;

	initStringInfo(&condition);
	for (int i = 0; i < list_length(sink->key); i++)
	{
		int position = list_nth_int(sink->key, i);
		Oid type = sink->columns[position].type;
		Oid equal;

		get_sort_group_operators(type, false, true, false, NULL, &equal, NULL, NULL);
		appendStringInfoString(&condition, separator(&condition, " AND "));
		generate_operator_clause(&condition,
								 psprintf("t.%s", column_name(sink, position)), type,
								 equal, psprintf("c.c%d", position), type);
	}
	return condition.data;
}

static void
insert_rows(const Sink *sink, const List *rows)
{
	StringInfoData columns;
	StringInfoData key;
	StringInfoData assignments;
	const char *conflict = "";

	initStringInfo(&columns);
	initStringInfo(&key);
	initStringInfo(&assignments);
	for (int i = 0; i < sink->column_count; i++)
	{
		const char *name = column_name(sink, i);

		appendStringInfo(&columns, "%s%s", separator(&columns, ", "), name);
		if (sink->columns[i].is_key)
			appendStringInfo(&key, "%s%s", separator(&key, ", "), name);
		else
			appendStringInfo(&assignments, "%s%s = excluded.%s",
							 separator(&assignments, ", "), name, name);
	}
	if (sink_is_keyed(sink))
		conflict =
			psprintf("ON CONFLICT (%s) DO %s%s", key.data,
					 assignments.len > 0 ? "UPDATE SET " : "NOTHING", assignments.data);
	execute_for(sink,
				psprintf("INSERT INTO %s AS t (%s) OVERRIDING SYSTEM VALUE "
						 "SELECT * FROM changes %s",
						 sink->table, columns.data, conflict),
				rows, false);
}

static Datum
key_hashes(const Sink *sink, const List *changes)
{
	ArrayBuildState *hashes = initArrayResult(INT8OID, CurrentMemoryContext, false);

	foreach_ptr(Change, change, changes)
		accumArrayResult(hashes, Int64GetDatum(change_key_hash(sink, change)), false,
						 INT8OID, CurrentMemoryContext);
	return makeArrayResult(hashes, CurrentMemoryContext);
}

/* Returns how many rows it met. With no changes, it is about every key. */
static uint64
execute_on_open_rejects(const Sink *sink, const char *start, const List *changes,
						long limit)
{
	Oid types[] = {TEXTOID, INT8OID, INT8ARRAYOID};
	Datum arguments[] = {sink->topic, Int64GetDatum(sink->rejects_after),
						 key_hashes(sink, changes)};

	SPI_execute_with_args(
		psprintf("%s WHERE " OPEN_REJECTS "%s", start, changes != NIL ? OF_KEYS : ""),
		lengthof(types), types, arguments, NULL, false, limit);
	return SPI_processed;
}

bool
has_open_reject(const Sink *sink, const List *changes)
{
	return execute_on_open_rejects(sink, psprintf("SELECT FROM %s", sink->rejects),
								   changes, 1) > 0;
}

static void
supersede_rejects(const Sink *sink, const List *changes)
{
	if (sink->may_be_stale)
		execute_on_open_rejects(
			sink, psprintf("UPDATE %s SET superseded = true", sink->rejects), changes,
			0);
}

/* An UPDATE leaves a kept value where it is stored, however large. */
static void
update_rows(const Sink *sink, const List *rows)
{
	StringInfoData assignments;

	if (sink->may_be_stale && has_open_reject(sink, rows))
		raise_unknown_value();

	initStringInfo(&assignments);
	for (int i = 0; i < sink->column_count; i++)
	{
		const char *name = column_name(sink, i);

		if (sink->columns[i].is_key)
			continue;
		appendStringInfo(&assignments, "%s%s = ", separator(&assignments, ", "), name);
		if (sink->columns[i].source == FROM_FIELD)
			appendStringInfo(&assignments,
							 "CASE WHEN pg_catalog.get_byte(c.kept, %d)::boolean "
							 "THEN t.%s ELSE c.c%d END",
							 i, name, i);
		else
			appendStringInfo(&assignments, "c.c%d", i);
	}
	execute_for(sink,
				psprintf("UPDATE %s t SET %s FROM changes c WHERE %s", sink->table,
						 assignments.data, key_condition(sink)),
				rows, true);
	if (SPI_processed < (uint64) list_length(rows))
		raise_unknown_value();
}

static void
write_keyed(const Sink *sink, Change *changes, int count)
{
	List *folded = changes_fold(sink, changes, count);
	List *deletes = NIL;
	List *updates = NIL;
	List *rows = NIL;

	foreach_ptr(Change, change, folded)
	{
		List **list = change->kind == CHANGE_DELETE ? &deletes
					  : change->kept != NULL        ? &updates
													: &rows;

		*list = lappend(*list, change);
	}
	if (deletes != NIL)
		execute_for(sink,
					psprintf("DELETE FROM %s t USING changes c WHERE %s", sink->table,
							 key_condition(sink)),
					deletes, false);
	if (updates != NIL)
		update_rows(sink, updates);
	if (rows != NIL)
		insert_rows(sink, rows);
	if (folded != NIL)
		supersede_rejects(sink, folded);
}

static void
insert_rejects(Sink *sink, const List *rejects)
{
	static const Oid types[] = {TEXTOID,  INT4OID,  INT8OID, TIMESTAMPTZOID, BYTEAOID,
								BYTEAOID, JSONBOID, TEXTOID, INT8OID,        BOOLOID};
	TupleDesc shape = CreateTemplateTupleDesc(lengthof(types));
	Tuplestorestate *rows = begin_rows();

	for (int i = 0; i < shape->natts; i++)
		TupleDescInitEntry(shape, (AttrNumber) (i + 1), psprintf("c%d", i), types[i],
						   -1, 0);
	foreach_ptr(Change, change, rejects)
	{
		const Record *record = &change->record;
		NullableDatum row[] = {
			{sink->topic},
			{Int32GetDatum(record->partition)},
			{Int64GetDatum(record->offset)},
			record_timestamp(record),
			record_part_bare(&record->key),
			record_part_bare(&record->value),
			record_headers(record),
			{CStringGetTextDatum(change->reason)},
			{Int64GetDatum(change->has_key ? change_key_hash(sink, change) : 0),
			 !change->has_key},
			{BoolGetDatum(change->is_superseded)}};
		Datum values[lengthof(types)];
		bool nulls[lengthof(types)];

		for (int i = 0; i < shape->natts; i++)
		{
			values[i] = row[i].value;
			nulls[i] = row[i].isnull;
		}
		tuplestore_putvalues(rows, shape, values, nulls);
	}
	execute(
		psprintf("INSERT INTO %s (topic, partition, \"offset\", \"timestamp\", key, "
				 "value, headers, reason, key_hash, superseded) SELECT * FROM changes",
				 sink->rejects),
		shape, rows);
	sink->may_be_stale = sink_is_keyed(sink);
}

static List *
changes_of_kind(Change *changes, int count, ChangeKind kind)
{
	List *chosen = NIL;

	for (int i = 0; i < count; i++)
	{
		if (changes[i].kind == kind)
			chosen = lappend(chosen, &changes[i]);
	}
	return chosen;
}

/*
 * How many changes can be written together. A truncate goes alone, and a change that
 * keeps a value must find the rejects before it in their table.
 */
static int
run_length(const Change *changes, int count)
{
	bool has_reject = false;

	for (int i = 0; i < count; i++)
	{
		if (changes[i].kind == CHANGE_TRUNCATE)
			return Max(i, 1);
		if (has_reject && changes[i].kind == CHANGE_ROW && changes[i].kept != NULL)
			return i;
		has_reject |= changes[i].kind == CHANGE_REJECT;
	}
	return count;
}

/* A truncate deletes, so that readers neither wait for it nor see it too early. */
static void
write_run(Sink *sink, Change *changes, int count)
{
	List *chosen;

	if (changes->kind == CHANGE_TRUNCATE)
	{
		SPI_execute(psprintf("DELETE FROM %s", sink->table), false, 0);
		supersede_rejects(sink, NIL);
	}
	else if (sink_is_keyed(sink))
		write_keyed(sink, changes, count);
	else if ((chosen = changes_of_kind(changes, count, CHANGE_ROW)) != NIL)
		insert_rows(sink, chosen);

	if ((chosen = changes_of_kind(changes, count, CHANGE_REJECT)) != NIL)
		insert_rejects(sink, chosen);
}

/* A connection frees what its run has made, and ends with a failed subtransaction. */
void
write_changes(Sink *sink, Change *changes, int count)
{
	for (int start = 0, length; start < count; start += length)
	{
		length = run_length(changes + start, count - start);
		SPI_connect();
		write_run(sink, changes + start, length);
		SPI_finish();
	}
}
