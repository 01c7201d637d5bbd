/*
 * plan.c
 *		Matching the plan that _sink_plan() made with the table's columns.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/namespace.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_oper.h"
#include "rewrite/rewriteHandler.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "sinks/sink.h"
#include "support/compat.h"

static const struct
{
	const char *name;
	Oid type;
} record_columns[FROM_FIELD] = {
	[FROM_TOPIC] = {"topic", TEXTOID},
	[FROM_PARTITION] = {"partition", INT4OID},
	[FROM_OFFSET] = {"offset", INT8OID},
	[FROM_TIMESTAMP] = {"timestamp", TIMESTAMPTZOID},
	[FROM_KEY] = {"key", BYTEAOID},
	[FROM_VALUE] = {"value", BYTEAOID},
	[FROM_HEADERS] = {"headers", JSONBOID},
};

static const char *const mode_names[] = {[SINK_LOG] = "log",
										 [SINK_APPEND] = "append",
										 [SINK_UPSERT] = "upsert",
										 [SINK_DEBEZIUM] = "debezium"};

/* A missing list is an empty one. */
const JsonNode *
plan_list(const JsonNode *node, const char *name)
{
	static const JsonNode empty = {.kind = JSON_KIND_ARRAY};
	const JsonNode *list = json_text_member(node, name);

	return list != NULL && list->kind == JSON_KIND_ARRAY ? list : &empty;
}

const char *
plan_string(const JsonNode *node, const char *name)
{
	const char *string = json_text_string_member(node, name);

	if (string == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("plan of a sink lacks \"%s\"", name));
	return string;
}

bool
plan_flag(const JsonNode *node, const char *name)
{
	const JsonNode *flag = json_text_member(node, name);

	return flag != NULL && flag->kind == JSON_KIND_TRUE;
}

static const char *
item_string(const JsonNode *list, int position)
{
	const JsonNode *item = &list->children[position];

	return item->kind == JSON_KIND_STRING ? item->text : "";
}

/* -1 if the sink does not fill that column. */
int
sink_find_column(const Sink *sink, const char *name)
{
	for (int i = 0; i < sink->column_count; i++)
	{
		if (strcmp(sink->columns[i].name, name) == 0)
			return i;
	}
	return -1;
}

/* NULL for a column that the table lacks or generates. */
static Column *
add_column(Sink *sink, Relation table, const char *name, ColumnSource source)
{
	AttrNumber number = get_attnum(RelationGetRelid(table), name);
	Form_pg_attribute attribute;
	Column *column;

	if (number <= 0 || sink_find_column(sink, name) >= 0)
		return NULL;
	attribute = TupleDescAttr(RelationGetDescr(table), number - 1);
	if (attribute->attgenerated)
		return NULL;

	column = &sink->columns[sink->column_count++];
	*column = (Column){.name = name, .source = source, .typmod = -1};
	if (source == FROM_FIELD)
	{
		Expr *fallback = (Expr *) build_column_default(table, number);

		column->type = attribute->atttypid;
		column->typmod = attribute->atttypmod;
		column->collation = attribute->attcollation;
		column->fallback =
			fallback == NULL ? NULL : ExecInitExpr(expression_planner(fallback), NULL);
	}
	else
		column->type = record_columns[source].type; /* INSERT casts it */
	return column;
}

static void
make_key(Column *column)
{
	Oid less;

	get_sort_group_operators(column->type, true, false, false, &less, NULL, NULL, NULL);
	column->is_key = true;
	column->order = palloc0(sizeof(SortSupportData));
	column->order->ssup_cxt = CurrentMemoryContext;
	column->order->ssup_collation = column->collation;
	PrepareSortSupportFromOrderingOp(less, column->order);
}

static void
add_columns(Sink *sink, Relation table)
{
	const JsonNode *keys = plan_list(sink->plan, "key_columns");
	const JsonNode *names = plan_list(sink->plan, "columns");
	int sources = sink->mode == SINK_LOG ? FROM_FIELD : FROM_KEY;

	sink->columns = palloc(sizeof(Column) * RelationGetNumberOfAttributes(table));
	for (int i = 0; i < keys->count; i++)
	{
		const char *name = item_string(keys, i);
		Column *column = add_column(sink, table, name, FROM_FIELD);

		if (column == NULL)
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
					errmsg("key column \"%s\" of table %s is missing or generated",
						   name, sink->table));
		make_key(column);
		sink->key = lappend_int(sink->key, sink->column_count - 1);
	}
	for (int i = 0; i < names->count; i++)
		add_column(sink, table, item_string(names, i), FROM_FIELD);
	for (int source = 0; source < sources; source++)
		add_column(sink, table,
				   psprintf("%s%s", sink->mode == SINK_LOG ? "" : "_",
							record_columns[source].name),
				   source);
}

static void
require_insert(const RangeVar *name, Oid table, Oid previous, void *argument)
{
	if (OidIsValid(table) &&
		pg_class_aclcheck(table, GetUserId(), ACL_INSERT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, name->relname);
}

/* The sink lives in the current memory context. Its table stays locked. */
Sink *
sink_open(const text *plan)
{
	Sink *sink = palloc0(sizeof(Sink));
	char *schema;
	char *name;
	int64 id;
	Relation table;
	Failure failure;

	sink->plan =
		json_text_parse(VARDATA_ANY(plan), VARSIZE_ANY_EXHDR(plan), "plan", &failure);
	if (sink->plan == NULL)
		failure_raise(&failure);
	for (SinkMode mode = 0; mode < lengthof(mode_names); mode++)
	{
		if (strcmp(plan_string(sink->plan, "mode"), mode_names[mode]) == 0)
			sink->mode = mode;
	}
	sink->scratch = AllocSetContextCreate(CurrentMemoryContext, "sink record",
										  ALLOCSET_DEFAULT_SIZES);
	sink->topic = CStringGetTextDatum(plan_string(sink->plan, "topic"));
	sink->created = plan_flag(sink->plan, "created");
	sink->expressions = CreateStandaloneExprContext();
	json_text_int64(json_text_member(sink->plan, "rejects_after"),
					&sink->rejects_after);
	sink->bare_schema_id =
		json_text_int64(json_text_member(sink->plan, "bare_schema_id"), &id)
			? (int32) id
			: NO_READER;

	schema = pstrdup(plan_string(sink->plan, "schema"));
	name = pstrdup(plan_string(sink->plan, "table"));
	sink->table = quote_qualified_identifier(schema, name);
	sink->rejects =
		quote_qualified_identifier(schema, plan_string(sink->plan, "rejects"));

	/* Anyone can make up a plan, and must not lock another's table or run its defaults.
	 */
	table =
		table_open(RangeVarGetRelidExtended(makeRangeVar(schema, name, -1),
											RowExclusiveLock, 0, require_insert, NULL),
				   NoLock);
	add_columns(sink, table);
	table_close(table, NoLock);
	sink->key_reader = key_reader_make(sink);
	layouts_open(sink);
	return sink;
}
