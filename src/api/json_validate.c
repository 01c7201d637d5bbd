/*
 * json_validate.c
 *		SQL functions that check jsonb against a registered JSON Schema.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"

#include "formats/json_schema/validate.h"
#include "framing/message.h"
#include "support/bounds.h"

PG_FUNCTION_INFO_V1(registry_json_is_valid);
PG_FUNCTION_INFO_V1(registry_json_errors);

/* The rows of json_errors. A small value can have very many, with long paths. */
typedef struct Rows
{
	const ReturnSetInfo *result;
	Size bytes;
} Rows;

/* For (value, schema_id). */
static bool
validate_by_id(FunctionCallInfo fcinfo, ViolationHandler handler, void *argument)
{
	const Jsonb *value = PG_GETARG_JSONB_P(0);
	Failure failure;
	CachedSchema *cached =
		cache_acquire(PG_GETARG_INT32(1), NO_READER, CACHE_SCHEMA_ONLY, &failure);
	bool valid;

	if (cached == NULL ||
		(cached->format->notation == NULL &&
		 !message_refuse_format(cached, json_schema_format.name, &failure)) ||
		!message_finish(cached,
						json_schema_validate(cached->schema, value, handler, argument,
											 &valid, &failure),
						&failure))
		failure_raise(&failure);
	return valid;
}

Datum
registry_json_is_valid(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(validate_by_id(fcinfo, NULL, NULL));
}

static bool
add_row(const Violation *violation, void *argument)
{
	Rows *rows = argument;
	StringInfoData path;
	Datum values[3];
	bool nulls[lengthof(values)] = {0};

	initStringInfo(&path);
	appendStringInfoChar(&path, '$');
	for (int i = list_length(violation->steps) - 1; i >= 0; i--)
		appendStringInfoString(&path, list_nth(violation->steps, i));
	values[0] = CStringGetTextDatum(path.data);
	values[1] = CStringGetTextDatum(violation->keyword);
	values[2] = CStringGetTextDatum(violation->message);
	tuplestore_putvalues(rows->result->setResult, rows->result->setDesc, values, nulls);
	rows->bytes += path.len + strlen(violation->keyword) + strlen(violation->message);
	return rows->bytes <= MAX_RESULT_BYTES;
}

Datum
registry_json_errors(PG_FUNCTION_ARGS)
{
	Rows rows = {.result = (ReturnSetInfo *) fcinfo->resultinfo};
	Failure failure;

	InitMaterializedSRF(fcinfo, 0);
	validate_by_id(fcinfo, add_row, &rows);
	if (rows.bytes > MAX_RESULT_BYTES)
	{
		fail_too_large(&failure);
		failure_raise(&failure);
	}
	return (Datum) 0;
}
