/*
 * call.c
 *		Calling a custom format's functions.
 *
 * Verifying a function, and planning it if it is in SQL, costs far more than a
 * call, so a prepared call is kept from row to row until the transaction ends.
 *
 * What a language keeps in an FmgrInfo stands neither recursion nor an error. So a
 * call is taken off the list while it runs, and belongs to the caller's memory
 * context: a nested call prepares its own, and one that fails is never put back.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "lib/ilist.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "formats/custom/call.h"
#include "support/compat.h"

typedef struct PreparedCall
{
	dlist_node link;
	MemoryContext context; /* holds all of this */
	FunctionKind kind;
	char *name;
	char *search_path;
	FmgrInfo info;

	/* It is stale once any of these differs. */
	uint64 catalog_changes;
	CommandId command;
	Oid user;
} PreparedCall;

/* What surrounds a running function. */
typedef struct CallFrame
{
	PreparedCall *call;
	ErrorContextCallback error_context;
	int settings_level;
} CallFrame;

static dlist_head idle_calls = DLIST_STATIC_INIT(idle_calls);
static uint64 catalog_changes;

static void
on_catalog_change(Datum argument, int cache, uint32 hash)
{
	catalog_changes++;
}

/* Idle calls go with TopTransactionContext. */
static void
on_transaction_event(XactEvent event, void *argument)
{
	dlist_init(&idle_calls);
}

static void
watch_for_changes(void)
{
	static const int caches[] = {PROCOID, NAMESPACEOID, AUTHOID, AUTHMEMROLEMEM,
								 DATABASEOID};
	static bool watching;

	if (watching)
		return;
	for (Size i = 0; i < lengthof(caches); i++)
		CacheRegisterSyscacheCallback(caches[i], on_catalog_change, (Datum) 0);
	RegisterXactCallback(on_transaction_event, NULL);
	watching = true;
}

static PreparedCall *
prepare_call(const FormatFunction *function)
{
	MemoryContext context = AllocSetContextCreate(
		CurrentMemoryContext, "schema_registry function call", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	PreparedCall *call = palloc(sizeof(PreparedCall));
	Oid oid;

	watch_for_changes();
	*call = (PreparedCall){.context = context,
						   .kind = function->kind,
						   .name = pstrdup(function->name),
						   .catalog_changes = catalog_changes,
						   .command = GetCurrentCommandId(false),
						   .user = GetUserId()};
	oid = function_resolve(function);
	if (pg_proc_aclcheck(oid, call->user, ACL_EXECUTE) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, function->name);
	InvokeFunctionExecuteHook(oid);
	call->search_path = function_search_path(function, oid);
	fmgr_info(oid, &call->info);
	MemoryContextSwitchTo(caller);
	return call;
}

static PreparedCall *
take_call(const FormatFunction *function)
{
	dlist_mutable_iter iter;

	dlist_foreach_modify(iter, &idle_calls)
	{
		PreparedCall *call = dlist_container(PreparedCall, link, iter.cur);

		if (call->catalog_changes != catalog_changes ||
			call->command != GetCurrentCommandId(false) || call->user != GetUserId())
		{
			dlist_delete(&call->link);
			MemoryContextDelete(call->context);
		}
		else if (call->kind == function->kind &&
				 strcmp(call->name, function->name) == 0)
		{
			dlist_delete(&call->link);
			MemoryContextSetParent(call->context, CurrentMemoryContext);
			return call;
		}
	}
	return prepare_call(function);
}

static void
name_function(void *argument)
{
	const FormatFunction *function = argument;

	errcontext("%s of format \"%s\"", function_kind_name(function->kind),
			   function->format);
}

static void
enter(CallFrame *frame, const FormatFunction *function)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	frame->call = take_call(function);
	frame->error_context =
		(ErrorContextCallback){error_context_stack, name_function, (void *) function};
	error_context_stack = &frame->error_context;
	frame->settings_level = NewGUCNestLevel();
	set_config_option("search_path", frame->call->search_path, PGC_USERSET,
					  PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

static void
leave(CallFrame *frame)
{
	AtEOXact_GUC(false, frame->settings_level);
	error_context_stack = frame->error_context.previous;
	MemoryContextSetParent(frame->call->context, TopTransactionContext);
	dlist_push_head(&idle_calls, &frame->call->link);
}

struct varlena *
call_for_value(const FormatFunction *function, const void *input, const text *schema)
{
	LOCAL_FCINFO(fcinfo, 2);
	struct varlena *value;
	CallFrame frame;
	Datum result;

	enter(&frame, function);
	InitFunctionCallInfoData(*fcinfo, &frame.call->info, 2, DEFAULT_COLLATION_OID, NULL,
							 NULL);
	fcinfo->args[0] = (NullableDatum){.value = PointerGetDatum(input)};
	fcinfo->args[1] = (NullableDatum){.value = PointerGetDatum(schema)};
	result = FunctionCallInvoke(fcinfo);
	value = fcinfo->isnull ? NULL : PG_DETOAST_DATUM_COPY(result);
	leave(&frame);
	return value;
}

static Const *
text_constant(const text *value)
{
	return makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, PointerGetDatum(value),
					 false, false);
}

/* The executor knows both ways in which a function may return a set. */
static List *
collect_rows(FuncExpr *expression)
{
	ExprContext *context = CreateStandaloneExprContext();
	MemoryContext arguments = AllocSetContextCreate(
		CurrentMemoryContext, "schema_registry arguments", ALLOCSET_SMALL_SIZES);
	TupleDesc descriptor = CreateTemplateTupleDesc(1);
	TupleTableSlot *row;
	Tuplestorestate *store;
	List *rows = NIL;

	TupleDescInitEntry(descriptor, 1, NULL, TEXTOID, -1, 0);
	row = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
	store = ExecMakeTableFunctionResult(
		ExecInitTableFunctionResult((Expr *) expression, context, NULL), context,
		arguments, descriptor, false);
	while (tuplestore_gettupleslot(store, true, false, row))
	{
		bool is_null;
		Datum value = slot_getattr(row, 1, &is_null);

		CHECK_FOR_INTERRUPTS();
		if (!is_null)
			rows = lappend(rows, TextDatumGetCString(value));
	}
	ExecDropSingleTupleTableSlot(row);
	tuplestore_end(store);
	FreeExprContext(context, true);
	MemoryContextDelete(arguments);
	return rows;
}

List *
call_for_rows(const FormatFunction *function, const text *reader, const text *writer)
{
	FuncExpr *expression;
	CallFrame frame;
	List *rows;

	enter(&frame, function);
	expression = makeFuncExpr(frame.call->info.fn_oid, TEXTOID,
							  list_make2(text_constant(reader), text_constant(writer)),
							  DEFAULT_COLLATION_OID, DEFAULT_COLLATION_OID,
							  COERCE_EXPLICIT_CALL);
	expression->funcretset = true;
	rows = collect_rows(expression);
	leave(&frame);
	return rows;
}
