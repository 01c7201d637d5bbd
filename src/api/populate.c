/*
 * populate.c
 *		Messages as rows of a given type.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "api/arguments.h"
#include "output/datum.h"
#include "framing/message.h"

/* A call site's result type. */
typedef struct PopulateSite
{
	DatumTarget *target;
	bool needs_base; /* it is record, and only the base row can tell the columns */
} PopulateSite;

static PopulateSite *
populate_site(FunctionCallInfo fcinfo)
{
	PopulateSite *site = call_site_state(fcinfo, sizeof(PopulateSite));
	MemoryContext caller;
	TupleDesc columns;
	int32 typmod = -1;
	Oid type;

	if (site->target != NULL)
		return site;

	type = get_fn_expr_argtype(fcinfo->flinfo, 0);
	if (!type_is_rowtype(type))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("first argument of %s must be a row type",
					   get_func_name(fcinfo->flinfo->fn_oid)));
	if (type == RECORDOID &&
		get_call_result_type(fcinfo, NULL, &columns) == TYPEFUNC_COMPOSITE)
		typmod = BlessTupleDesc(CreateTupleDescCopy(columns))->tdtypmod;

	caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
	site->target = datum_target_make(type, typmod);
	site->needs_base = type == RECORDOID && typmod < 0;
	MemoryContextSwitchTo(caller);
	return site;
}

/* row starts as the base row. The last argument is the reader's id. */
static bool
populate(FunctionCallInfo fcinfo, const PopulateSite *site, Message message,
		 NullableDatum *row, Failure *failure)
{
	NulRule keep = {0};
	int last = PG_NARGS() - 1;
	int32 reader_id = PG_ARGISNULL(last) ? NO_READER : PG_GETARG_INT32(last);
	CachedSchema *schema;
	Tape tape;
	Value value;

	if (site->needs_base && row->isnull)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("could not determine row type for result of %s",
					   get_func_name(fcinfo->flinfo->fn_oid)),
				errhint("Give a base row that is not null, or call the function in "
						"FROM with a column definition list."));

	tape_init(&tape);
	message.payload.envelope.nul = &keep;
	schema = message_decode(&message, reader_id, CACHE_NATIVE_PLAN, NULL, &tape, &value,
							failure);
	return schema != NULL &&
		   message_finish(schema, value_to_datum(&value, site->target, 0, row, failure),
						  failure);
}

static Datum
populate_framed(FunctionCallInfo fcinfo, bool raise)
{
	PopulateSite *site = populate_site(fcinfo);
	NullableDatum row = fcinfo->args[0];
	bytea *framed = PG_ARGISNULL(1) ? NULL : PG_GETARG_BYTEA_PP(1);
	Message message;
	Failure failure;

	if (framed == NULL || message_is_tombstone(framed))
		PG_RETURN_NULL();
	if (!message_unframe(framed, &message, &failure) ||
		!populate(fcinfo, site, message, &row, &failure))
	{
		if (raise)
			failure_raise(&failure);
		PG_RETURN_NULL();
	}
	fcinfo->isnull = row.isnull;
	return row.value;
}

PG_FUNCTION_INFO_V1(schema_registry_populate_record);
Datum
schema_registry_populate_record(PG_FUNCTION_ARGS)
{
	return populate_framed(fcinfo, true);
}

PG_FUNCTION_INFO_V1(schema_registry_try_populate_record);
Datum
schema_registry_try_populate_record(PG_FUNCTION_ARGS)
{
	return populate_framed(fcinfo, false);
}

PG_FUNCTION_INFO_V1(avro_populate_record);
Datum
avro_populate_record(PG_FUNCTION_ARGS)
{
	PopulateSite *site = populate_site(fcinfo);
	NullableDatum row = fcinfo->args[0];
	Message message;
	Failure failure;

	if (PG_ARGISNULL(1) || PG_ARGISNULL(2))
		PG_RETURN_NULL();
	message_from_bare(PG_GETARG_BYTEA_PP(1), PG_GETARG_INT32(2), &avro_format,
					  &message);
	if (!populate(fcinfo, site, message, &row, &failure))
		failure_raise(&failure);
	fcinfo->isnull = row.isnull;
	return row.value;
}
