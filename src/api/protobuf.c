/*
 * protobuf.c
 *		SQL functions for Protobuf payloads that have no header.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "api/arguments.h"
#include "framing/message.h"

PG_FUNCTION_INFO_V1(registry_protobuf_decode);
PG_FUNCTION_INFO_V1(registry_protobuf_encode);

/* For (..., schema_id [, message]). */
static const char *
message_name(FunctionCallInfo fcinfo)
{
	return PG_NARGS() > 2 ? text_to_cstring(PG_GETARG_TEXT_PP(2)) : NULL;
}

Datum
registry_protobuf_decode(PG_FUNCTION_ARGS)
{
	Message message;
	Failure failure;
	Jsonb *result;

	message_from_bare(PG_GETARG_BYTEA_PP(0), PG_GETARG_INT32(1), &protobuf_format,
					  &message);
	message.payload.envelope.type_name = message_name(fcinfo);
	result = message_to_jsonb(&message, NO_READER, &failure);
	if (result == NULL)
		failure_raise(&failure);
	PG_RETURN_JSONB_P(result);
}

Datum
registry_protobuf_encode(PG_FUNCTION_ARGS)
{
	Envelope envelope = {.type_name = message_name(fcinfo)};
	StringInfoData out;
	Failure failure;

	bytea_result_begin(&out);
	if (!message_encode(PG_GETARG_JSONB_P(0), PG_GETARG_INT32(1), &protobuf_format,
						&envelope, &out, &failure))
		failure_raise(&failure);
	PG_RETURN_BYTEA_P(bytea_result_finish(&out));
}
