/*
 * to_jsonb.c
 *		SQL functions for payloads that describe themselves, and so need no schema.
 */
#include "postgres.h"

#include "api/arguments.h"
#include "formats/ion/ion.h"

PG_FUNCTION_INFO_V1(cbor_to_jsonb);
PG_FUNCTION_INFO_V1(msgpack_to_jsonb);
PG_FUNCTION_INFO_V1(bson_to_jsonb);
PG_FUNCTION_INFO_V1(ion_to_jsonb);

static Datum
read_to_jsonb(FunctionCallInfo fcinfo, const Notation *notation)
{
	bytea *bytes = PG_GETARG_BYTEA_PP(0);
	Payload payload = {.data = VARDATA_ANY(bytes), .size = VARSIZE_ANY_EXHDR(bytes)};
	Jsonb *result = NULL;
	Failure failure;
	Value value;
	Tape tape;

	tape_init(&tape);
	if (notation->read(&payload, &tape, &value, &failure))
		result = value_to_jsonb_within(&value, payload.data, payload.size, &failure);
	if (result != NULL)
		PG_RETURN_JSONB_P(result);
	framing_hint_if_framed(&payload, &failure);
	failure_raise(&failure);
}

Datum
cbor_to_jsonb(PG_FUNCTION_ARGS)
{
	return read_to_jsonb(fcinfo, &cbor_notation);
}

Datum
msgpack_to_jsonb(PG_FUNCTION_ARGS)
{
	return read_to_jsonb(fcinfo, &msgpack_notation);
}

Datum
bson_to_jsonb(PG_FUNCTION_ARGS)
{
	return read_to_jsonb(fcinfo, &bson_notation);
}

static bool
read_ion(const Payload *payload, Tape *tape, Value *out, Failure *failure)
{
	return ion_decode(NULL, payload, tape, out, failure);
}

Datum
ion_to_jsonb(PG_FUNCTION_ARGS)
{
	return read_to_jsonb(fcinfo, &(Notation){.read = read_ion});
}
