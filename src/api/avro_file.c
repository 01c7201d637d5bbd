/*
 * avro_file.c
 *		The SQL functions on Avro object container files.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"

#include "api/arguments.h"
#include "formats/avro/container.h"

PG_FUNCTION_INFO_V1(avro_read_file);
PG_FUNCTION_INFO_V1(avro_file_schema);
PG_FUNCTION_INFO_V1(avro_file_agg_transfn);
PG_FUNCTION_INFO_V1(avro_file_agg_finalfn);

static AvroFileReader *
open_file(FunctionCallInfo fcinfo)
{
	bytea *file = PG_GETARG_BYTEA_PP(0);
	SchemaArgument reader_schema = {0};
	AvroFileReader *reader;
	Failure failure;

	if (PG_NARGS() > 1)
		schema_argument_update(&reader_schema, PG_GETARG_DATUM(1),
							   CurrentMemoryContext);
	reader = avro_file_open(VARDATA_ANY(file), VARSIZE_ANY_EXHDR(file),
							reader_schema.schema, &failure);
	if (reader == NULL)
		failure_raise(&failure);
	return reader;
}

Datum
avro_read_file(PG_FUNCTION_ARGS)
{
	FuncCallContext *calls;
	Failure failure;
	Jsonb *value;

	if (SRF_IS_FIRSTCALL())
	{
		MemoryContext caller;

		calls = SRF_FIRSTCALL_INIT();
		caller = MemoryContextSwitchTo(calls->multi_call_memory_ctx);
		calls->user_fctx = open_file(fcinfo);
		MemoryContextSwitchTo(caller);
	}

	calls = SRF_PERCALL_SETUP();
	if (!avro_file_next(calls->user_fctx, &value, &failure))
		failure_raise(&failure);
	if (value == NULL)
		SRF_RETURN_DONE(calls);
	SRF_RETURN_NEXT(calls, JsonbPGetDatum(value));
}

Datum
avro_file_schema(PG_FUNCTION_ARGS)
{
	bytea *file = PG_GETARG_BYTEA_PP(0);
	AvroFileHeader header;
	Failure failure;

	if (!avro_file_header(VARDATA_ANY(file), VARSIZE_ANY_EXHDR(file), &header,
						  &failure))
		failure_raise(&failure);
	PG_RETURN_TEXT_P(cstring_to_text(header.schema_text));
}

typedef struct FileState
{
	SchemaArgument schema;
	char *codec_name;
	AvroFileWriter *writer;
	int64 rows;
} FileState;

static FileState *
start_file(Datum schema, const char *codec_name, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	FileState *state = palloc0(sizeof(FileState));
	Failure failure;

	schema_argument_update(&state->schema, schema, context);
	state->codec_name = pstrdup(codec_name);
	state->writer = avro_file_create(state->schema.schema, codec_name, &failure);
	if (state->writer == NULL)
		failure_raise(&failure);
	MemoryContextSwitchTo(caller);
	return state;
}

/* Takes the state, a value, the schema and perhaps the codec. */
Datum
avro_file_agg_transfn(PG_FUNCTION_ARGS)
{
	FileState *state = PG_ARGISNULL(0) ? NULL : (FileState *) PG_GETARG_POINTER(0);
	bool has_codec = PG_NARGS() > 3;
	const char *codec_name;
	MemoryContext context;
	Failure failure;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "avro_file_agg_transfn called in non-aggregate context");
	if (PG_ARGISNULL(2) || (has_codec && PG_ARGISNULL(3)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("schema and codec of an Avro file must not be null"));
	codec_name = has_codec ? text_to_cstring(PG_GETARG_TEXT_PP(3)) : "null";

	if (state == NULL)
		state = start_file(PG_GETARG_DATUM(2), codec_name, context);
	else if (schema_argument_update(&state->schema, PG_GETARG_DATUM(2), context) ||
			 pg_strcasecmp(codec_name, state->codec_name) != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("all rows of an Avro file must have the same schema and codec"),
				errhint("Use GROUP BY to make one file for each."));

	state->rows++;
	if (!PG_ARGISNULL(1) &&
		!avro_file_append(state->writer, PG_GETARG_JSONB_P(1), &failure))
	{
		failure_detail(&failure, "This is in row " INT64_FORMAT " of the input.",
					   state->rows);
		failure_raise(&failure);
	}
	PG_RETURN_POINTER(state);
}

Datum
avro_file_agg_finalfn(PG_FUNCTION_ARGS)
{
	const FileState *state = (FileState *) PG_GETARG_POINTER(0);
	StringInfoData out;
	Failure failure;

	bytea_result_begin(&out);
	if (!avro_file_contents(state->writer, &out, &failure))
		failure_raise(&failure);
	PG_RETURN_BYTEA_P(bytea_result_finish(&out));
}
