/*
 * decode.c
 *		SQL functions that decode a whole message or payload to jsonb.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "api/arguments.h"
#include "formats/avro/decode.h"
#include "framing/message.h"

PG_FUNCTION_INFO_V1(registry_decode);
PG_FUNCTION_INFO_V1(registry_try_decode);
PG_FUNCTION_INFO_V1(registry_decode_error);
PG_FUNCTION_INFO_V1(avro_decode);
PG_FUNCTION_INFO_V1(avro_try_decode);
PG_FUNCTION_INFO_V1(avro_to_jsonb);

/* What avro_to_jsonb() keeps at its call site. */
typedef struct InlinePlan
{
	SchemaArgument writer;
	SchemaArgument reader;
	MemoryContext context;
	AvroPlan *plan;
} InlinePlan;

/* For (message [, reader_id]). A tombstone succeeds with a NULL result. */
static inline bool
decode_framed(FunctionCallInfo fcinfo, Jsonb **result, Failure *failure)
{
	bytea *framed = PG_GETARG_BYTEA_PP(0);
	Message message;

	*result = NULL;
	if (message_is_tombstone(framed))
		return true;
	if (message_unframe(framed, &message, failure))
		*result = message_to_jsonb(&message, reader_argument(fcinfo, 1), failure);
	return *result != NULL;
}

/* For (payload, schema_id [, reader_id]). NULL on failure. */
static inline Jsonb *
decode_bare(FunctionCallInfo fcinfo, Failure *failure)
{
	Message message;

	message_from_bare(PG_GETARG_BYTEA_PP(0), PG_GETARG_INT32(1), &avro_format,
					  &message);
	return message_to_jsonb(&message, reader_argument(fcinfo, 2), failure);
}

Datum
registry_decode(PG_FUNCTION_ARGS)
{
	Failure failure;
	Jsonb *result;

	if (!decode_framed(fcinfo, &result, &failure))
		failure_raise(&failure);
	return jsonb_or_null(fcinfo, result);
}

Datum
registry_try_decode(PG_FUNCTION_ARGS)
{
	Failure failure;
	Jsonb *result;

	decode_framed(fcinfo, &result, &failure);
	return jsonb_or_null(fcinfo, result);
}

Datum
registry_decode_error(PG_FUNCTION_ARGS)
{
	Failure failure;
	Jsonb *result;

	if (decode_framed(fcinfo, &result, &failure))
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(failure_text(&failure)));
}

Datum
avro_decode(PG_FUNCTION_ARGS)
{
	Failure failure;
	Jsonb *result = decode_bare(fcinfo, &failure);

	if (result == NULL)
		failure_raise(&failure);
	PG_RETURN_JSONB_P(result);
}

Datum
avro_try_decode(PG_FUNCTION_ARGS)
{
	Failure failure;

	return jsonb_or_null(fcinfo, decode_bare(fcinfo, &failure));
}

/* The plan for (payload, writer [, reader]). */
static const AvroPlan *
inline_plan(FunctionCallInfo fcinfo)
{
	InlinePlan *state = call_site_state(fcinfo, sizeof(InlinePlan));
	MemoryContext site = fcinfo->flinfo->fn_mcxt;
	AvroPlan *plan = state->plan;
	MemoryContext caller;

	/* An error below may leave a new schema beside the old plan. */
	state->plan = NULL;
	if (schema_argument_update(&state->writer, PG_GETARG_DATUM(1), site))
		plan = NULL;
	if (PG_NARGS() > 2 &&
		schema_argument_update(&state->reader, PG_GETARG_DATUM(2), site))
		plan = NULL;

	if (plan == NULL)
	{
		if (state->context == NULL)
			state->context =
				AllocSetContextCreate(site, "Avro plan", ALLOCSET_START_SMALL_SIZES);
		MemoryContextReset(state->context);
		caller = MemoryContextSwitchTo(state->context);
		plan = avro_plan(state->writer.schema, state->reader.schema, &(PlanOptions){0});
		MemoryContextSwitchTo(caller);
	}
	state->plan = plan;
	return plan;
}

Datum
avro_to_jsonb(PG_FUNCTION_ARGS)
{
	bytea *bytes = PG_GETARG_BYTEA_PP(0);
	Payload payload = {.data = VARDATA_ANY(bytes), .size = VARSIZE_ANY_EXHDR(bytes)};
	Jsonb *result = NULL;
	Failure failure;
	Value value;
	Tape tape;

	tape_init(&tape);
	if (avro_decode_payload(inline_plan(fcinfo), &payload, &tape, &value, &failure))
		result = value_to_jsonb_within(&value, payload.data, payload.size, &failure);
	if (result != NULL)
		PG_RETURN_JSONB_P(result);
	framing_hint_if_framed(&payload, &failure);
	failure_raise(&failure);
}
