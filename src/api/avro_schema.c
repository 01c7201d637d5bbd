/*
 * avro_schema.c
 *		The type avro_schema, and the functions that look at or make schemas.
 */
#include "postgres.h"

#include "funcapi.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "formats/avro/lint.h"

PG_FUNCTION_INFO_V1(avro_schema_in);
PG_FUNCTION_INFO_V1(avro_schema_recv);
PG_FUNCTION_INFO_V1(avro_canonical);
PG_FUNCTION_INFO_V1(avro_fingerprint);
PG_FUNCTION_INFO_V1(avro_incompatibilities);
PG_FUNCTION_INFO_V1(avro_optional);
PG_FUNCTION_INFO_V1(avro_lint);
PG_FUNCTION_INFO_V1(avro_schema_for);

static AvroSchema *
parse_or_raise(const char *definition)
{
	const SchemaSource source = {.text = definition};
	Failure failure;
	AvroSchema *schema = avro_parse(&source, &failure);

	if (schema == NULL)
		failure_raise(&failure);
	return schema;
}

static AvroSchema *
parsed_argument(FunctionCallInfo fcinfo, int position)
{
	return parse_or_raise(text_to_cstring(PG_GETARG_TEXT_PP(position)));
}

/* Input functions may be called in a context that lasts, so the tree is freed. */
static text *
checked_schema(const char *definition)
{
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "avro_schema input", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	parse_or_raise(definition);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return cstring_to_text(definition);
}

Datum
avro_schema_in(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(checked_schema(PG_GETARG_CSTRING(0)));
}

Datum
avro_schema_recv(PG_FUNCTION_ARGS)
{
	StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
	int length;

	PG_RETURN_TEXT_P(checked_schema(
		pq_getmsgtext(message, message->len - message->cursor, &length)));
}

Datum
avro_canonical(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(avro_canonical_form(parsed_argument(fcinfo, 0))));
}

Datum
avro_fingerprint(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(avro_schema_fingerprint(parsed_argument(fcinfo, 0)));
}

/* Adds a row to the result of a set-returning function whose columns are all text. */
static void
return_row(FunctionCallInfo fcinfo, const char *const *columns)
{
	const ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	int count = result->setDesc->natts;
	Datum values[4];
	bool nulls[lengthof(values)] = {0};

	Assert(count <= (int) lengthof(values));
	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < count; i++)
		values[i] = CStringGetTextDatum(columns[i]);
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	for (int i = 0; i < count; i++)
		pfree(DatumGetPointer(values[i]));
}

Datum
avro_incompatibilities(PG_FUNCTION_ARGS)
{
	const AvroSchema *reader = parsed_argument(fcinfo, 0);
	List *problems = avro_compare(reader, parsed_argument(fcinfo, 1));
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, problems)
	{
		const Incompatibility *problem = lfirst(cell);
		const char *const row[] = {problem->path, problem->rule, problem->message};

		return_row(fcinfo, row);
	}
	return (Datum) 0;
}

Datum
avro_lint(PG_FUNCTION_ARGS)
{
	static const char *const severities[] = {
		[LINT_ERROR] = "error", [LINT_WARNING] = "warning", [LINT_ADVICE] = "advice"};
	const AvroSchema *schema;
	List *findings;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	if (PG_ARGISNULL(0))
		return (Datum) 0;

	schema = parsed_argument(fcinfo, 0);
	findings =
		avro_lint_schema(schema, PG_ARGISNULL(1) ? NULL : parsed_argument(fcinfo, 1));
	foreach(cell, findings)
	{
		const LintFinding *finding = lfirst(cell);
		const char *const row[] = {severities[finding->severity], finding->path,
								   finding->rule, finding->message};

		return_row(fcinfo, row);
	}
	return (Datum) 0;
}

/* The unions that this adds can take a schema past the limits, hence the check. */
Datum
avro_optional(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(checked_schema(avro_print_optional(parsed_argument(fcinfo, 0))));
}

Datum
avro_schema_for(PG_FUNCTION_ARGS)
{
	const AvroSchema *schema =
		parse_or_raise(avro_relation_schema(PG_GETARG_OID(0), PG_GETARG_BOOL(1)));

	PG_RETURN_TEXT_P(cstring_to_text(avro_print(schema, PRINT_STORED)));
}
