/*
 * view_field.c
 *		The functions that a typed view calls, and the choice between two of them.
 *
 * Dumps hold these calls, so their arguments cannot change.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "catalog/pg_inherits.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "utils/builtins.h"
#include "utils/rel.h"

#include "views/calls.h"
#include "views/shared_row.h"

PG_FUNCTION_INFO_V1(schema_registry_field);
Datum
schema_registry_field(PG_FUNCTION_ARGS)
{
	return shared_row_field(fcinfo);
}

/* Damage is for ever. A schema or a format that is missing may arrive, and must raise.
 */
PG_FUNCTION_INFO_V1(schema_registry_indexed_field);
Datum
schema_registry_indexed_field(PG_FUNCTION_ARGS)
{
	const RowOutcome *row = shared_row_outcome(fcinfo, true);

	if (row->verdict == ROW_BAD && row->may_change)
		failure_raise(&row->failure);
	return shared_row_field(fcinfo);
}

PG_FUNCTION_INFO_V1(schema_registry_reason);
Datum
schema_registry_reason(PG_FUNCTION_ARGS)
{
	const RowOutcome *row = shared_row_outcome(fcinfo, false);

	if (row->verdict != ROW_BAD)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(failure_text(&row->failure)));
}

PG_FUNCTION_INFO_V1(schema_registry_is_shown);
Datum
schema_registry_is_shown(PG_FUNCTION_ARGS)
{
	const RowOutcome *row = shared_row_outcome(fcinfo, false);

	PG_RETURN_BOOL(row->verdict != ROW_OTHER_TYPE);
}

PG_FUNCTION_INFO_V1(schema_registry_require_good);
Datum
schema_registry_require_good(PG_FUNCTION_ARGS)
{
	const RowOutcome *row = shared_row_outcome(fcinfo, false);

	if (row->verdict == ROW_BAD)
		failure_raise(&row->failure);
	PG_RETURN_BOOL(true);
}

/* Whether the node has the indexed twin of the call, which then takes that function. */
static bool
adopt_indexed_twin(Node *node, void *context)
{
	FuncExpr *call = context;
	const FuncExpr *twin = (FuncExpr *) node;

	if (node == NULL)
		return false;
	if (IsA(node, FuncExpr) && list_length(twin->args) == list_length(call->args) &&
		view_call_column(twin) != NULL &&
		view_call_column(twin)->varattno == view_call_column(call)->varattno &&
		equal(list_copy_tail(twin->args, VIEW_READING),
			  list_copy_tail(call->args, VIEW_READING)) &&
		view_call_name(twin) != NULL &&
		strcmp(view_call_name(twin), "_indexed_field") == 0)
	{
		call->funcid = twin->funcid;
		return true;
	}
	return expression_tree_walker(node, adopt_indexed_twin, context);
}

/* Only an index that covers every row shows that no row has an unknown id. */
static bool
adopt_from_indexes(Relation source, FuncExpr *call)
{
	ListCell *cell;
	bool adopted = false;

	foreach(cell, RelationGetIndexList(source))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		adopted = index->rd_index->indisvalid &&
				  RelationGetIndexPredicate(index) == NIL &&
				  adopt_indexed_twin((Node *) RelationGetIndexExpressions(index), call);
		index_close(index, AccessShareLock);
		if (adopted)
			break;
	}
	return adopted &&
		   (source->rd_rel->relkind != RELKIND_RELATION ||
			find_inheritance_children(RelationGetRelid(source), NoLock) == NIL);
}

/*
 * Turns _field() into _indexed_field() where the source has an index on that. Both
 * then give the same for every row, and the planner can match the index. The call
 * names the source itself, so that the expressions of statistics are turned as well.
 */
PG_FUNCTION_INFO_V1(schema_registry_field_support);
Datum
schema_registry_field_support(PG_FUNCTION_ARGS)
{
	const Node *request = (Node *) PG_GETARG_POINTER(0);
	const Const *source_id;
	FuncExpr call;
	Relation source;
	bool adopted;

	if (!IsA(request, SupportRequestSimplify))
		PG_RETURN_POINTER(NULL);
	call = *((SupportRequestSimplify *) request)->fcall;
	source_id = list_nth(call.args, VIEW_SOURCE);
	if (!IsA(source_id, Const) || source_id->constisnull ||
		view_call_column(&call) == NULL)
		PG_RETURN_POINTER(NULL);
	source =
		try_relation_open(DatumGetObjectId(source_id->constvalue), AccessShareLock);
	if (source == NULL)
		PG_RETURN_POINTER(NULL);

	call.args = list_delete_last(list_copy(call.args));
	adopted = adopt_from_indexes(source, &call);
	relation_close(source, AccessShareLock);
	PG_RETURN_POINTER(adopted ? copyObject(&call) : NULL);
}
