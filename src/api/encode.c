/*
 * encode.c
 *		SQL functions that encode jsonb as a message or an Avro payload.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "api/arguments.h"
#include "framing/message.h"

PG_FUNCTION_INFO_V1(registry_encode);
PG_FUNCTION_INFO_V1(avro_encode);
PG_FUNCTION_INFO_V1(jsonb_to_avro);

/* For (value, schema_id, ...). */
static Datum
encode_by_id(FunctionCallInfo fcinfo, const Format *format, const Envelope *envelope)
{
	StringInfoData out;
	Failure failure;

	bytea_result_begin(&out);
	if (!message_encode(PG_GETARG_JSONB_P(0), PG_GETARG_INT32(1), format, envelope,
						&out, &failure))
		failure_raise(&failure);
	PG_RETURN_BYTEA_P(bytea_result_finish(&out));
}

Datum
registry_encode(PG_FUNCTION_ARGS)
{
	Envelope envelope = {.confluent = true};

	if (PG_NARGS() > 2)
		envelope.type_name = text_to_cstring(PG_GETARG_TEXT_PP(2));
	return encode_by_id(fcinfo, NULL, &envelope);
}

Datum
avro_encode(PG_FUNCTION_ARGS)
{
	const Envelope bare = {0};

	return encode_by_id(fcinfo, &avro_format, &bare);
}

Datum
jsonb_to_avro(PG_FUNCTION_ARGS)
{
	SchemaArgument *schema = call_site_state(fcinfo, sizeof(SchemaArgument));
	const Envelope bare = {0};
	StringInfoData out;
	Failure failure;

	schema_argument_update(schema, PG_GETARG_DATUM(1), fcinfo->flinfo->fn_mcxt);
	bytea_result_begin(&out);
	if (!avro_format.encode(schema->schema, PG_GETARG_JSONB_P(0), &bare, &out,
							&failure))
		failure_raise(&failure);
	PG_RETURN_BYTEA_P(bytea_result_finish(&out));
}
