/*
 * compatibility.c
 *		The compatibility trigger, and the same check as a dry run.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/rel.h"

#include "registry/compatibility.h"

PG_FUNCTION_INFO_V1(registry_check_trigger);
PG_FUNCTION_INFO_V1(registry_conflicts);
PG_FUNCTION_INFO_V1(registry_enforce);

/* A column of the new row as text, or NULL. */
static char *
new_value(const TriggerData *trigger, const char *name)
{
	TupleDesc descriptor = RelationGetDescr(trigger->tg_relation);
	int column = SPI_fnumber(descriptor, name);

	if (column <= 0)
		elog(ERROR, "the trigger's table has no column \"%s\"", name);
	return SPI_getvalue(trigger->tg_trigtuple, descriptor, column);
}

/* The result lasts until SPI_finish. */
static HeapTupleHeader
select_schema(const char *id)
{
	Oid type = INT4OID;
	Datum value = Int32GetDatum(pg_strtoint32(id));
	bool is_null;

	if (SPI_execute_with_args("SELECT s FROM schema_registry.schemas s WHERE s.id = $1",
							  1, &type, &value, NULL, false, 0) != SPI_OK_SELECT ||
		SPI_processed != 1)
		elog(ERROR, "could not read schema %s", id);
	return DatumGetHeapTupleHeader(
		SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &is_null));
}

/* Checks a new version under the level that an earlier trigger gave it. */
Datum
registry_check_trigger(PG_FUNCTION_ARGS)
{
	TriggerData *trigger = (TriggerData *) fcinfo->context;
	Proposal proposal = {0};
	const char *schema_id;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_BEFORE(trigger->tg_event) ||
		!TRIGGER_FIRED_BY_INSERT(trigger->tg_event) ||
		!TRIGGER_FIRED_FOR_ROW(trigger->tg_event))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("the compatibility check must fire before each inserted row"));

	SPI_connect();
	proposal.subject = new_value(trigger, "subject");
	proposal.level = new_value(trigger, "admitted_under");
	schema_id = new_value(trigger, "schema_id");
	if (proposal.subject == NULL || schema_id == NULL)
		elog(ERROR, "a version needs a subject and a schema id");
	proposal.candidate = select_schema(schema_id);
	compatibility_enforce(&proposal);
	SPI_finish();
	return PointerGetDatum(trigger->tg_trigtuple);
}

static Proposal
dry_run(FunctionCallInfo fcinfo)
{
	return (Proposal){.subject = text_to_cstring(PG_GETARG_TEXT_PP(0)),
					  .candidate = PG_GETARG_HEAPTUPLEHEADER(1),
					  .dry_run = true};
}

Datum
registry_conflicts(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	Proposal proposal = dry_run(fcinfo);
	List *conflicts;
	ListCell *cell;

	proposal.only_version = PG_GETARG_INT32(2);
	if (PG_NARGS() > 3)
		proposal.level = text_to_cstring(PG_GETARG_TEXT_PP(3));
	conflicts = compatibility_conflicts(&proposal);

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, conflicts)
	{
		const Conflict *conflict = lfirst(cell);
		Datum values[] = {Int32GetDatum(conflict->version),
						  conflict->direction ? CStringGetTextDatum(conflict->direction)
											  : 0,
						  CStringGetTextDatum(conflict->problem.path),
						  CStringGetTextDatum(conflict->problem.rule),
						  CStringGetTextDatum(conflict->problem.message)};
		bool nulls[lengthof(values)] = {conflict->version == NO_VERSION,
										conflict->direction == NULL};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}

Datum
registry_enforce(PG_FUNCTION_ARGS)
{
	Proposal proposal = dry_run(fcinfo);

	compatibility_enforce(&proposal);
	PG_RETURN_VOID();
}
