/*
 * check_message.c
 *		A trigger that admits only good messages of one subject.
 *
 * A CHECK constraint could not do this: it is in force while a dump is loaded,
 * before the registry has its rows. Triggers are restored after all data.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "api/arguments.h"
#include "framing/message.h"

/* A schema that this statement has already found in the subject. */
typedef struct Admitted
{
	const Framing *framing; /* several ids can share a GUID or a fingerprint */
	int32 id;
} Admitted;

/* Like the registry's other readers, this sees all that is committed. */
static bool
subject_has_schema(const char *subject, const bytea *framed)
{
	static SPIPlanPtr plan;
	Datum arguments[] = {CStringGetTextDatum(subject), PointerGetDatum(framed)};
	bool found;

	SPI_connect();
	if (plan == NULL)
	{
		SPIPlanPtr prepared =
			SPI_prepare("SELECT WHERE schema_registry._subject_has_schema($1, $2)",
						lengthof(arguments), (Oid[]){TEXTOID, BYTEAOID});

		if (prepared == NULL || SPI_keepplan(prepared) != 0)
			elog(ERROR, "could not prepare the query for a subject's versions");
		plan = prepared;
	}
	if (SPI_execute_snapshot(plan, arguments, NULL, GetLatestSnapshot(),
							 InvalidSnapshot, true, false, 1) != SPI_OK_SELECT)
		elog(ERROR, "could not read a subject's versions");
	found = SPI_processed > 0;
	SPI_finish();
	return found;
}

static bool
check_subject(FunctionCallInfo fcinfo, const char *subject, const bytea *framed,
			  int32 id, Failure *failure)
{
	List **found = call_site_state(fcinfo, sizeof(List *));
	const Admitted named = {
		framing_recognize(VARDATA_ANY(framed), VARSIZE_ANY_EXHDR(framed)), id};
	MemoryContext caller;

	foreach_ptr(Admitted, admitted, *found)
	{
		if (admitted->framing == named.framing && admitted->id == id)
			return true;
	}
	if (!subject_has_schema(subject, framed))
		return fail(failure, ERRCODE_CHECK_VIOLATION,
					"schema id %d is not in subject \"%s\"", id, subject);

	caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
	*found = lappend(*found, memcpy(palloc(sizeof(named)), &named, sizeof(named)));
	MemoryContextSwitchTo(caller);
	return true;
}

static int
message_column(Relation table, const char *name)
{
	int column = SPI_fnumber(RelationGetDescr(table), name);

	if (column <= 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" of relation \"%s\" does not exist", name,
					   RelationGetRelationName(table)));
	if (getBaseType(SPI_gettypeid(RelationGetDescr(table), column)) != BYTEAOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" of relation \"%s\" is not of type bytea", name,
					   RelationGetRelationName(table)));
	return column;
}

/* The row's message; NULL for a tombstone, and for one that an update leaves alone. */
static bytea *
new_message(const TriggerData *trigger, HeapTuple row)
{
	TupleDesc descriptor = RelationGetDescr(trigger->tg_relation);
	int column = message_column(trigger->tg_relation, trigger->tg_trigger->tgargs[0]);
	bool isnull;
	Datum value = SPI_getbinval(row, descriptor, column, &isnull);
	bytea *framed;

	if (isnull)
		return NULL;
	if (TRIGGER_FIRED_BY_UPDATE(trigger->tg_event))
	{
		Datum old = SPI_getbinval(trigger->tg_trigtuple, descriptor, column, &isnull);

		if (!isnull && datum_image_eq(old, value, false, -1))
			return NULL;
	}
	framed = DatumGetByteaPP(value);
	return message_is_tombstone(framed) ? NULL : framed;
}

static void
name_checked_column(void *argument)
{
	const TriggerData *trigger = argument;

	errcontext("checking column \"%s\" of relation \"%s\"",
			   trigger->tg_trigger->tgargs[0],
			   RelationGetRelationName(trigger->tg_relation));
}

PG_FUNCTION_INFO_V1(schema_registry_check_message);
Datum
schema_registry_check_message(PG_FUNCTION_ARGS)
{
	TriggerData *trigger = (TriggerData *) fcinfo->context;
	ErrorContextCallback context = {error_context_stack, name_checked_column, trigger};
	HeapTuple row;
	bytea *framed;
	Message message;
	Failure failure;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_FOR_ROW(trigger->tg_event) ||
		TRIGGER_FIRED_BY_DELETE(trigger->tg_event) || trigger->tg_trigger->tgnargs != 2)
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("check_message must be fired for each row of INSERT or UPDATE, "
					   "with a column and a subject as its arguments"));

	row = TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) ? trigger->tg_newtuple
													 : trigger->tg_trigtuple;
	framed = new_message(trigger, row);
	if (framed == NULL)
		return PointerGetDatum(row);

	error_context_stack = &context;
	if (!message_unframe(framed, &message, &failure) ||
		message_to_jsonb(&message, NO_READER, &failure) == NULL ||
		!check_subject(fcinfo, trigger->tg_trigger->tgargs[1], framed,
					   message.schema_id, &failure))
		failure_raise(&failure);
	error_context_stack = context.previous;
	return PointerGetDatum(row);
}
