/*
 * view_columns.c
 *		What create_view needs to know of schemas, and of a view that it made before.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "api/arguments.h"
#include "api/view_row.h"
#include "registry/cache.h"

static CachedSchema *
acquire_schema(int32 id)
{
	Failure failure;
	CachedSchema *schema = cache_acquire(id, NO_READER, CACHE_SCHEMA_ONLY, &failure);

	if (schema == NULL)
		failure_raise(&failure);
	return schema;
}

static void
return_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

/* (schema_id, path) -> setof (field, type, doc, aliases) */
PG_FUNCTION_INFO_V1(schema_registry_schema_fields);
Datum
schema_registry_schema_fields(PG_FUNCTION_ARGS)
{
	ValuePath *path = path_from_array(PG_GETARG_ARRAYTYPE_P(1));
	CachedSchema *schema = acquire_schema(PG_GETARG_INT32(0));
	List *columns = NIL;
	ListCell *cell;
	Failure failure;

	if (path == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("path must not contain nulls"));
	if (schema->format->columns == NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("schemas of format \"%s\" do not describe their fields",
					   schema->format->name),
				errhint("Write the view with schema_registry.populate_record and a row "
						"type of your own."));
	if (!schema->format->columns(schema->schema, path, &columns, &failure))
	{
		failure.schema_id = schema->id;
		failure_raise(&failure);
	}

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, columns)
	{
		const FieldColumn *column = lfirst(cell);
		char *type = format_type_with_typemod(column->type, column->typmod);
		Datum values[] = {CStringGetTextDatum(column->name), CStringGetTextDatum(type),
						  column->doc ? CStringGetTextDatum(column->doc) : (Datum) 0,
						  text_array(column->aliases)};
		bool nulls[] = {false, false, column->doc == NULL, false};

		return_row(fcinfo, values, nulls);
	}
	cache_release(schema);
	return (Datum) 0;
}

/* (reader_id, writer_id) -> the first reason why the one cannot read the other */
PG_FUNCTION_INFO_V1(schema_registry_read_problem);
Datum
schema_registry_read_problem(PG_FUNCTION_ARGS)
{
	CachedSchema *reader = acquire_schema(PG_GETARG_INT32(0));
	CachedSchema *writer = acquire_schema(PG_GETARG_INT32(1));
	char *problem = NULL;

	if (strcmp(reader->format->name, writer->format->name) != 0)
		problem = psprintf("Its format is %s, not %s.", writer->format->name,
						   reader->format->name);
	else if (reader->format->compare != NULL)
	{
		List *found = reader->format->compare(reader->schema, writer->schema, true);
		const Incompatibility *first = found == NIL ? NULL : linitial(found);

		if (first != NULL)
			problem = psprintf("At %s: %s", first->path, first->message);
	}
	cache_release(writer);
	cache_release(reader);

	if (problem == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(problem));
}

/* The fields argument, if the entry is a call of _view_row(); otherwise NULL. */
static ArrayType *
view_row_fields(const RangeTblEntry *entry)
{
	const FuncExpr *call;
	const Const *fields;
	FmgrInfo function;

	if (entry->rtekind != RTE_FUNCTION)
		return NULL;
	call = (FuncExpr *) linitial_node(RangeTblFunction, entry->functions)->funcexpr;
	if (!IsA(call, FuncExpr))
		return NULL;
	fmgr_info(call->funcid, &function);
	if (function.fn_addr != schema_registry_view_row ||
		list_length(call->args) <= VIEW_ROW_FIELDS)
		return NULL;
	fields = list_nth(call->args, VIEW_ROW_FIELDS);
	if (!IsA(fields, Const) || fields->constisnull)
		return NULL;
	return DatumGetArrayTypeP(fields->constvalue);
}

/* Returns no row for a column that create_view would not have made. */
static void
return_origin(FunctionCallInfo fcinfo, const Query *query, const TargetEntry *target)
{
	const Var *column = (Var *) target->expr;
	const RangeTblEntry *entry;
	ArrayType *fields;
	Datum values[3] = {Int16GetDatum(target->resno)};
	bool nulls[3] = {false};

	if (!IsA(column, Var) || column->varattno <= 0)
		return;
	entry = rt_fetch(column->varno, query->rtable);
	fields = view_row_fields(entry);

	if (fields != NULL)
	{
		int position = column->varattno;

		values[2] =
			array_ref(fields, 1, &position, -1, -1, false, TYPALIGN_INT, &nulls[2]);
		values[1] = CStringGetTextDatum(nulls[2] ? "reason" : "field");
	}
	else if (entry->rtekind == RTE_RELATION)
	{
		values[1] = CStringGetTextDatum("source");
		values[2] =
			CStringGetTextDatum(get_attname(entry->relid, column->varattno, false));
	}
	else
		return;
	return_row(fcinfo, values, nulls);
}

/*
 * (view) -> setof (attnum, kind, origin)
 *
 * The view's own query says what each column shows, so no record of that has to
 * follow the view through renames, drops and dumps.
 */
PG_FUNCTION_INFO_V1(schema_registry_view_origins);
Datum
schema_registry_view_origins(PG_FUNCTION_ARGS)
{
	Relation view = relation_open(PG_GETARG_OID(0), AccessShareLock);

	InitMaterializedSRF(fcinfo, 0);
	if (view->rd_rel->relkind == RELKIND_VIEW)
	{
		const Query *query = copyObject(get_view_query(view));
		ListCell *cell;

		foreach(cell, query->targetList)
			return_origin(fcinfo, query, lfirst_node(TargetEntry, cell));
	}
	relation_close(view, AccessShareLock);
	return (Datum) 0;
}
