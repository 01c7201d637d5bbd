/*
 * latest_id.c
 *		A subject's latest schema id, looked up once for all the rows of a query.
 *
 * The server calls a stable function again for each row, even with a constant. A
 * call site can also outlive a query, as in PL/pgSQL, so its answer is kept only
 * while all that decides which rows it would see stays the same.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/snapmgr.h"

#include "api/arguments.h"

/* Below one xmax, transactions only ever finish. So counting them is enough. */
typedef struct Visibility
{
	TransactionId xmax;
	uint32 running;
	int32 running_subtransactions;
	CommandId command;
	SubTransactionId subtransaction;
	Oid role;
} Visibility;

typedef struct LatestSite
{
	Visibility visibility;
	text *subject; /* NULL until there is an answer */
	int32 id;
} LatestSite;

static Visibility
current_visibility(void)
{
	Snapshot snapshot = GetActiveSnapshot();

	return (Visibility){.xmax = snapshot->xmax,
						.running = snapshot->xcnt,
						.running_subtransactions = snapshot->subxcnt,
						.command = snapshot->curcid,
						.subtransaction = GetCurrentSubTransactionId(),
						.role = GetUserId()};
}

static int32
look_up(Datum subject)
{
	static SPIPlanPtr plan;
	bool is_null;
	int32 id;

	SPI_connect();
	if (plan == NULL)
	{
		SPIPlanPtr prepared = SPI_prepare(
			"SELECT (schema_registry.find_version($1)).schema_id", 1, (Oid[]){TEXTOID});

		if (prepared == NULL || SPI_keepplan(prepared) != 0)
			elog(ERROR, "could not prepare the query for a subject's latest version");
		plan = prepared;
	}
	if (SPI_execute_plan(plan, &subject, NULL, true, 1) != SPI_OK_SELECT)
		elog(ERROR, "could not read a subject's latest version");
	id = DatumGetInt32(
		SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &is_null));
	SPI_finish();
	return id;
}

PG_FUNCTION_INFO_V1(registry_latest_id);
Datum
registry_latest_id(PG_FUNCTION_ARGS)
{
	LatestSite *site = call_site_state(fcinfo, sizeof(LatestSite));
	text *subject = PG_GETARG_TEXT_PP(0);
	Visibility visibility = current_visibility();

	if (site->subject != NULL)
	{
		if (memcmp(&site->visibility, &visibility, sizeof(Visibility)) == 0 &&
			datum_image_eq(PointerGetDatum(site->subject), PointerGetDatum(subject),
						   false, -1))
			PG_RETURN_INT32(site->id);
		pfree(site->subject);
		site->subject = NULL;
	}

	site->id = look_up(PointerGetDatum(subject));
	site->visibility = visibility;
	site->subject =
		memcpy(MemoryContextAlloc(fcinfo->flinfo->fn_mcxt, VARSIZE_ANY(subject)),
			   subject, VARSIZE_ANY(subject));
	PG_RETURN_INT32(site->id);
}
