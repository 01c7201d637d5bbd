/*
 * framing.c
 *		SQL functions that read a message's header, take it off or put it on.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "api/arguments.h"

PG_FUNCTION_INFO_V1(registry_framing);
PG_FUNCTION_INFO_V1(registry_schema_id);
PG_FUNCTION_INFO_V1(registry_try_schema_id);
PG_FUNCTION_INFO_V1(registry_payload);
PG_FUNCTION_INFO_V1(registry_frame);
PG_FUNCTION_INFO_V1(registry_message_type);

Datum
registry_framing(PG_FUNCTION_ARGS)
{
	bytea *bytes = PG_GETARG_BYTEA_PP(0);
	const Framing *framing =
		framing_recognize(VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes));

	if (framing == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(framing->name));
}

Datum
registry_schema_id(PG_FUNCTION_ARGS)
{
	Message message;

	if (!message_argument(fcinfo, &message))
		PG_RETURN_NULL();
	PG_RETURN_INT32(message.schema_id);
}

Datum
registry_try_schema_id(PG_FUNCTION_ARGS)
{
	bytea *framed = PG_GETARG_BYTEA_PP(0);
	Failure ignored;
	Message message;

	if (message_is_tombstone(framed) || !message_unframe(framed, &message, &ignored))
		PG_RETURN_NULL();
	PG_RETURN_INT32(message.schema_id);
}

Datum
registry_payload(PG_FUNCTION_ARGS)
{
	StringInfoData out;
	Failure failure;
	Message message;

	if (!message_argument(fcinfo, &message))
		PG_RETURN_NULL();
	bytea_result_begin(&out);
	if (!message_payload(&message, &out, &failure))
		failure_raise(&failure);
	PG_RETURN_BYTEA_P(bytea_result_finish(&out));
}

/* For (payload, schema_id, type), of which the last may be NULL. */
Datum
registry_frame(PG_FUNCTION_ARGS)
{
	StringInfoData out;
	Failure failure;
	Message message;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		PG_RETURN_NULL();
	message_from_bare(PG_GETARG_BYTEA_PP(0), PG_GETARG_INT32(1), NULL, &message);
	if (!PG_ARGISNULL(2))
		message.payload.envelope.type_name = text_to_cstring(PG_GETARG_TEXT_PP(2));
	bytea_result_begin(&out);
	if (!message_frame(&message, &out, &failure))
		failure_raise(&failure);
	PG_RETURN_BYTEA_P(bytea_result_finish(&out));
}

Datum
registry_message_type(PG_FUNCTION_ARGS)
{
	bytea *framed = PG_GETARG_BYTEA_PP(0);
	const char *type = NULL;
	Failure failure;
	Message message;

	if (message_is_tombstone(framed) || !message_unframe(framed, &message, &failure) ||
		!message_survey(&message, &type, &failure) || type == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(type));
}
