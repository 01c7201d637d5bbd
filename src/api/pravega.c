/*
 * pravega.c
 *		SQL functions that decode and encode Pravega's events.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "api/arguments.h"
#include "framing/pravega.h"

PG_FUNCTION_INFO_V1(pravega_decode);
PG_FUNCTION_INFO_V1(pravega_try_decode);
PG_FUNCTION_INFO_V1(pravega_decode_error);
PG_FUNCTION_INFO_V1(pravega_frame);
PG_FUNCTION_INFO_V1(pravega_encode);
PG_FUNCTION_INFO_V1(pravega_check_codec);

static EncodingCache *
site_encodings(FunctionCallInfo fcinfo)
{
	FmgrInfo *site = fcinfo->flinfo;

	if (site->fn_extra == NULL)
		site->fn_extra = encoding_cache_make(site->fn_mcxt);
	return site->fn_extra;
}

/* For (event, group_name [, reader_id]). An empty event succeeds with a NULL result. */
static bool
decode_event(FunctionCallInfo fcinfo, Jsonb **result, Failure *failure)
{
	bytea *event = PG_GETARG_BYTEA_PP(0);
	Message message;

	*result = NULL;
	if (message_is_tombstone(event))
		return true;
	if (pravega_unframe(site_encodings(fcinfo), event, PG_GETARG_TEXT_PP(1), &message,
						failure))
		*result = message_to_jsonb(&message, reader_argument(fcinfo, 2), failure);
	return *result != NULL;
}

Datum
pravega_decode(PG_FUNCTION_ARGS)
{
	Failure failure;
	Jsonb *result;

	if (!decode_event(fcinfo, &result, &failure))
		failure_raise(&failure);
	return jsonb_or_null(fcinfo, result);
}

Datum
pravega_try_decode(PG_FUNCTION_ARGS)
{
	Failure failure;
	Jsonb *result;

	decode_event(fcinfo, &result, &failure);
	return jsonb_or_null(fcinfo, result);
}

Datum
pravega_decode_error(PG_FUNCTION_ARGS)
{
	Failure failure;
	Jsonb *result;

	if (decode_event(fcinfo, &result, &failure))
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(failure_text(&failure)));
}

/* A payload that does not decode keeps its padding, so that a view can give the reason.
 */
Datum
pravega_frame(PG_FUNCTION_ARGS)
{
	bytea *event = PG_GETARG_BYTEA_PP(0);
	StringInfoData out;
	Failure failure;
	Message message;

	if (message_is_tombstone(event))
		PG_RETURN_NULL();
	if (!pravega_unframe(site_encodings(fcinfo), event, PG_GETARG_TEXT_PP(1), &message,
						 &failure))
		failure_raise(&failure);
	if (message.payload.envelope.padded && !message_survey(&message, NULL, &failure) &&
		failure.sqlstate == ERRCODE_FEATURE_NOT_SUPPORTED)
		failure_raise(&failure);
	bytea_result_begin(&out);
	if (!message_frame(&message, &out, &failure))
		failure_raise(&failure);
	PG_RETURN_BYTEA_P(bytea_result_finish(&out));
}

Datum
pravega_encode(PG_FUNCTION_ARGS)
{
	StringInfoData out;
	Failure failure;

	bytea_result_begin(&out);
	if (!pravega_from_jsonb(site_encodings(fcinfo), PG_GETARG_JSONB_P(0),
							PG_GETARG_TEXT_PP(1), PG_GETARG_INT32(2), &out, &failure))
		failure_raise(&failure);
	PG_RETURN_BYTEA_P(bytea_result_finish(&out));
}

Datum
pravega_check_codec(PG_FUNCTION_ARGS)
{
	Failure failure;
	Codec codec;

	if (!pravega_find_codec(text_to_cstring(PG_GETARG_TEXT_PP(0)), &codec, &failure))
		failure_raise(&failure);
	PG_RETURN_VOID();
}
