/*
 * view_definition.c
 *		What a typed view, or an index or statistics for one, was made with.
 *
 * Their own expressions say so. No record of it has to follow them through renames,
 * drops and dumps. The expressions are read without a lock, and never evaluated.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_index.h"
#include "catalog/pg_rewrite.h"
#include "catalog/pg_statistic_ext.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteSupport.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"

#include "api/arguments.h"
#include "views/calls.h"

/* The position of _view_row()'s argument "fields". */
#define VIEW_ROW_FIELDS 3

/* The columns of _stored_calls(). */
enum
{
	CALL_FUNCTION,
	CALL_ATTNUM,
	CALL_RELATION,
	CALL_MESSAGE_COLUMN,
	CALL_READING,
	CALL_TYPES,
	CALL_PATH,
	CALL_OPTIONS,
	CALL_READER_ID,
	CALL_RAISE,
	CALL_TEXT,
	CALL_COLUMNS
};

typedef struct CallWalk
{
	FunctionCallInfo fcinfo;
	const Query *query; /* of a view, or else NULL */
	Oid relation;       /* of an index or of statistics */
	AttrNumber attnum;  /* the view's column that is being walked, or 0 */
	bool with_text;
} CallWalk;

/* Releases the row. NULL if there is no row or no tree. */
static void *
stored_tree(int cache, HeapTuple row, AttrNumber column)
{
	bool is_null = true;
	Datum stored =
		row != NULL ? SysCacheGetAttr(cache, row, column, &is_null) : (Datum) 0;
	void *tree = is_null ? NULL : stringToNode(TextDatumGetCString(stored));

	if (row != NULL)
		ReleaseSysCache(row);
	return tree;
}

static Query *
view_query(Oid view)
{
	List *actions = NIL;

	if (get_rel_relkind(view) == RELKIND_VIEW)
		actions = stored_tree(RULERELNAME,
							  SearchSysCache2(RULERELNAME, ObjectIdGetDatum(view),
											  CStringGetDatum(ViewSelectRuleName)),
							  Anum_pg_rewrite_ev_action);
	return actions != NIL ? linitial_node(Query, actions) : NULL;
}

/* Follows a column through subqueries, and returns the entry that it comes from. */
static const RangeTblEntry *
column_entry(const Query *query, const Var *column, AttrNumber *attnum)
{
	const RangeTblEntry *entry = rt_fetch(column->varno, query->rtable);
	const TargetEntry *target =
		entry->rtekind == RTE_SUBQUERY
			? get_tle_by_resno(entry->subquery->targetList, column->varattno)
			: NULL;

	if (target != NULL && IsA(target->expr, Var) &&
		((Var *) target->expr)->varlevelsup == 0)
		return column_entry(entry->subquery, (Var *) target->expr, attnum);
	*attnum = column->varattno;
	return entry;
}

/* The fields argument, if the entry is a call of _view_row(); otherwise NULL. */
static ArrayType *
view_row_fields(const RangeTblEntry *entry)
{
	const FuncExpr *call;
	const Const *fields;

	if (entry->rtekind != RTE_FUNCTION)
		return NULL;
	call = (FuncExpr *) linitial_node(RangeTblFunction, entry->functions)->funcexpr;
	if (!IsA(call, FuncExpr) || view_call_name(call) == NULL ||
		strcmp(view_call_name(call), "_view_row") != 0)
		return NULL;
	fields = list_nth(call->args, VIEW_ROW_FIELDS);
	return IsA(fields, Const) && !fields->constisnull
			   ? DatumGetArrayTypeP(fields->constvalue)
			   : NULL;
}

static void
return_origin(FunctionCallInfo fcinfo, const Query *query, const TargetEntry *target)
{
	Datum values[3] = {Int16GetDatum(target->resno)};
	bool nulls[3] = {false};
	AttrNumber attnum;
	const RangeTblEntry *entry = column_entry(query, (Var *) target->expr, &attnum);
	ArrayType *fields = view_row_fields(entry);
	int position = attnum;

	if (attnum <= 0 || (fields == NULL && entry->rtekind != RTE_RELATION))
		return;
	if (fields != NULL)
	{
		values[2] =
			array_ref(fields, 1, &position, -1, -1, false, TYPALIGN_INT, &nulls[2]);
		values[1] = CStringGetTextDatum(nulls[2] ? "reason" : "field");
	}
	else
	{
		values[1] = CStringGetTextDatum("source");
		values[2] = CStringGetTextDatum(get_attname(entry->relid, attnum, false));
	}
	return_row(fcinfo, values, nulls);
}

/*
 * (view) -> setof (attnum, kind, origin)
 *
 * Of the columns that come from the source, or from _view_row().
 */
PG_FUNCTION_INFO_V1(schema_registry_view_origins);
Datum
schema_registry_view_origins(PG_FUNCTION_ARGS)
{
	const Query *query = view_query(PG_GETARG_OID(0));

	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(TargetEntry, target, query != NULL ? query->targetList : NIL)
	{
		if (IsA(target->expr, Var))
			return_origin(fcinfo, query, target);
	}
	return (Datum) 0;
}

static Datum
type_array(const ArrayExpr *array)
{
	ArrayBuildState *types = initArrayResult(REGTYPEOID, CurrentMemoryContext, false);

	foreach_ptr(Const, type, array->elements)
	{
		if (IsA(type, Const) && type->consttype == REGTYPEOID)
			accumArrayResult(types, type->constvalue, type->constisnull, REGTYPEOID,
							 CurrentMemoryContext);
	}
	return makeArrayResult(types, CurrentMemoryContext);
}

/* An argument goes to the first free column of its type. */
static void
place_argument(const Node *argument, Datum *values, bool *nulls)
{
	static const Oid types[CALL_COLUMNS] = {
		[CALL_READING] = JSONBOID,  [CALL_TYPES] = REGTYPEARRAYOID,
		[CALL_PATH] = TEXTARRAYOID, [CALL_OPTIONS] = JSONBOID,
		[CALL_READER_ID] = INT4OID, [CALL_RAISE] = BOOLOID};
	const Const *constant = (const Const *) argument;

	for (int i = 0; i < CALL_COLUMNS; i++)
	{
		if (!nulls[i] || types[i] != exprType(argument))
			continue;
		if (i == CALL_TYPES && IsA(argument, ArrayExpr))
			values[i] = type_array((const ArrayExpr *) argument);
		else if (IsA(argument, Const) && !constant->constisnull)
			values[i] = constant->constvalue;
		else
			return;
		nulls[i] = false;
		return;
	}
}

static void
return_call(const CallWalk *walk, FuncExpr *call, const Var *message)
{
	Datum values[CALL_COLUMNS] = {0};
	bool nulls[CALL_COLUMNS];
	AttrNumber attnum = message->varattno;
	Oid relation = walk->query != NULL
					   ? column_entry(walk->query, message, &attnum)->relid
					   : walk->relation;
	const char *column = get_attname(relation, attnum, true);
	const char *function = view_call_name(call);

	if (column == NULL || function == NULL)
		return;
	for (int i = 0; i < CALL_COLUMNS; i++)
		nulls[i] = i > CALL_MESSAGE_COLUMN;
	values[CALL_FUNCTION] = CStringGetTextDatum(function);
	values[CALL_ATTNUM] = Int16GetDatum(walk->attnum);
	values[CALL_RELATION] = ObjectIdGetDatum(relation);
	values[CALL_MESSAGE_COLUMN] = CStringGetTextDatum(column);
	foreach_ptr(Node, argument, call->args)
		place_argument(argument, values, nulls);
	if (walk->with_text && walk->query == NULL)
	{
		values[CALL_TEXT] = CStringGetTextDatum(deparse_expression(
			(Node *) call, deparse_context_for("source", relation), false, false));
		nulls[CALL_TEXT] = false;
	}
	return_row(walk->fcinfo, values, nulls);
}

/* Subqueries are not entered. */
static bool
walk_calls(Node *node, void *context)
{
	CallWalk walk = *(CallWalk *) context;

	if (node == NULL)
		return false;
	if (IsA(node, TargetEntry))
		walk.attnum = ((TargetEntry *) node)->resno;
	else if (IsA(node, FuncExpr) && view_call_column((FuncExpr *) node) != NULL)
		return_call(&walk, (FuncExpr *) node, view_call_column((FuncExpr *) node));
	return expression_tree_walker(node, walk_calls, &walk);
}

/* (catalog, object, with_text) -> setof call */
PG_FUNCTION_INFO_V1(schema_registry_stored_calls);
Datum
schema_registry_stored_calls(PG_FUNCTION_ARGS)
{
	bool is_statistics = PG_GETARG_OID(0) == StatisticExtRelationId;
	int cache = is_statistics ? STATEXTOID : INDEXRELID;
	Query *query = is_statistics ? NULL : view_query(PG_GETARG_OID(1));
	CallWalk walk = {.fcinfo = fcinfo, .query = query, .with_text = PG_GETARG_BOOL(2)};
	HeapTuple row;

	InitMaterializedSRF(fcinfo, 0);
	if (query != NULL)
		query_tree_walker(query, walk_calls, &walk, QTW_IGNORE_JOINALIASES);
	else if ((row = SearchSysCache1(cache, PG_GETARG_DATUM(1))) != NULL)
	{
		walk.relation = is_statistics
							? ((Form_pg_statistic_ext) GETSTRUCT(row))->stxrelid
							: ((Form_pg_index) GETSTRUCT(row))->indrelid;
		walk_calls(stored_tree(cache, row,
							   is_statistics ? Anum_pg_statistic_ext_stxexprs
											 : Anum_pg_index_indexprs),
				   &walk);
	}
	return (Datum) 0;
}
