/*
 * view_row.c
 *		The function that the views of version 1.0 call, once for each row.
 *
 * Such a view reads
 *
 *		FROM source s, _view_row(s.message, reader_id, path, fields, raise)
 *			AS r(a column for each of fields, reason text)
 *
 * Dumps hold this call, so its arguments cannot change.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "api/arguments.h"
#include "views/event_types.h"
#include "views/row.h"

enum
{
	VIEW_ROW_MESSAGE,
	VIEW_ROW_READER_ID,
	VIEW_ROW_PATH,
	VIEW_ROW_FIELDS,
	VIEW_ROW_RAISE
};

typedef struct ViewSite
{
	MemoryContext context; /* holds the site, which is remade if an argument changes */
	Datum path_argument;
	Datum fields_argument;

	Reading reading;
	bool knows_former_names;
	RowReader *reader;
	TupleDesc descriptor;
	List *fields; /* the reason comes after their columns */
	NullableDatum *datums;
	Datum *values;
	bool *nulls;
} ViewSite;

static void
make_reader(ViewSite *site)
{
	site->reader = row_reader_make(&site->reading);
	for (int i = 0; i < list_length(site->fields); i++)
	{
		Form_pg_attribute column = TupleDescAttr(site->descriptor, i);

		row_add_column(site->reader, list_nth(site->fields, i), false, column->atttypid,
					   column->atttypmod);
		row_refuse_rounding(site->reader, i);
	}
}

static ViewSite *
make_site(FunctionCallInfo fcinfo)
{
	ViewSite *site = palloc0(sizeof(ViewSite));
	TupleDesc descriptor;

	site->context = CurrentMemoryContext;
	site->path_argument = datumCopy(PG_GETARG_DATUM(VIEW_ROW_PATH), false, -1);
	site->fields_argument = datumCopy(PG_GETARG_DATUM(VIEW_ROW_FIELDS), false, -1);
	site->fields = strings_from_array(DatumGetArrayTypeP(site->fields_argument));
	if (array_contains_nulls(DatumGetArrayTypeP(site->path_argument)) ||
		get_call_result_type(fcinfo, NULL, &descriptor) != TYPEFUNC_COMPOSITE ||
		descriptor->natts != list_length(site->fields) + 1 ||
		TupleDescAttr(descriptor, descriptor->natts - 1)->atttypid != TEXTOID)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("call does not have the form that create_view gives it"));
	site->descriptor = BlessTupleDesc(CreateTupleDescCopy(descriptor));

	site->reading.reader_id = PG_GETARG_INT32(VIEW_ROW_READER_ID);
	site->reading.path = strings_from_array(DatumGetArrayTypeP(site->path_argument));
	make_reader(site);
	site->datums = palloc(sizeof(NullableDatum) * descriptor->natts);
	site->values = palloc0(sizeof(Datum) * descriptor->natts);
	site->nulls = palloc(sizeof(bool) * descriptor->natts);
	return site;
}

static ViewSite *
view_site(FunctionCallInfo fcinfo)
{
	ViewSite *site = fcinfo->flinfo->fn_extra;
	MemoryContext caller;

	if (site != NULL)
	{
		if (site->reading.reader_id == PG_GETARG_INT32(VIEW_ROW_READER_ID) &&
			datumIsEqual(site->path_argument, PG_GETARG_DATUM(VIEW_ROW_PATH), false,
						 -1) &&
			datumIsEqual(site->fields_argument, PG_GETARG_DATUM(VIEW_ROW_FIELDS), false,
						 -1))
			return site;
		fcinfo->flinfo->fn_extra = NULL;
		MemoryContextDelete(site->context);
	}

	caller = MemoryContextSwitchTo(AllocSetContextCreate(
		fcinfo->flinfo->fn_mcxt, "typed view", ALLOCSET_SMALL_SIZES));
	site = make_site(fcinfo);
	MemoryContextSwitchTo(caller);
	fcinfo->flinfo->fn_extra = site;
	return site;
}

/* The call does not hold these, so they are looked up once a message may need them. */
static void
learn_former_names(ViewSite *site)
{
	List *names = event_type_former_names(site->reading.reader_id, NULL, NULL);
	MemoryContext caller = MemoryContextSwitchTo(site->context);

	foreach_ptr(char, name, names)
		site->reading.type.former_names =
			lappend(site->reading.type.former_names, pstrdup(name));
	make_reader(site);
	site->knows_former_names = true;
	MemoryContextSwitchTo(caller);
}

static bool
read_columns(ViewSite *site, const bytea *framed, Failure *failure)
{
	Message message;

	if (!message_unframe(framed, &message, failure))
		return false;
	while (row_decode(site->reader, &message, failure) != ROW_GOOD)
	{
		if (!failure->other_type || site->knows_former_names)
			return false;
		learn_former_names(site);
	}
	return row_locate(site->reader, failure) &&
		   row_take_all(site->reader, site->datums, failure);
}

PG_FUNCTION_INFO_V1(schema_registry_view_row);
Datum
schema_registry_view_row(PG_FUNCTION_ARGS)
{
	ViewSite *site = view_site(fcinfo);
	const bytea *framed = PG_GETARG_BYTEA_PP(VIEW_ROW_MESSAGE);
	int count = list_length(site->fields);
	Failure failure;
	bool is_good;

	if (message_is_tombstone(framed))
		PG_RETURN_NULL();
	is_good = read_columns(site, framed, &failure);
	if (!is_good && PG_GETARG_BOOL(VIEW_ROW_RAISE))
		failure_raise(&failure);

	for (int i = 0; i < count; i++)
	{
		site->nulls[i] = !is_good || site->datums[i].isnull;
		site->values[i] = site->nulls[i] ? (Datum) 0 : site->datums[i].value;
	}
	site->nulls[count] = is_good;
	site->values[count] =
		is_good ? (Datum) 0 : CStringGetTextDatum(failure_text(&failure));
	return HeapTupleGetDatum(
		heap_form_tuple(site->descriptor, site->values, site->nulls));
}
