/*
 * avro_json.c
 *		SQL functions for the JSON encoding of the Avro specification.
 */
#include "postgres.h"

#include "api/arguments.h"
#include "formats/avro/json.h"
#include "framing/message.h"

PG_FUNCTION_INFO_V1(avro_decode_json);
PG_FUNCTION_INFO_V1(avro_encode_json);

typedef bool (*Conversion)(const AvroSchema *schema, const Payload *input,
						   StringInfo out, Failure *failure);

/* For (input, schema_id). json and bytea are laid out alike. */
static Datum
convert(FunctionCallInfo fcinfo, Conversion conversion)
{
	bytea *bytes = PG_GETARG_BYTEA_PP(0);
	Payload input = {.data = VARDATA_ANY(bytes), .size = VARSIZE_ANY_EXHDR(bytes)};
	StringInfoData out;
	Failure failure;
	CachedSchema *schema = message_acquire(PG_GETARG_INT32(1), NO_READER,
										   CACHE_SCHEMA_ONLY, &avro_format, &failure);

	bytea_result_begin(&out);
	if (schema == NULL)
		failure_raise(&failure);
	if (!message_finish(schema, conversion(schema->schema, &input, &out, &failure),
						&failure))
	{
		framing_hint_if_framed(&input, &failure);
		failure_raise(&failure);
	}
	PG_RETURN_BYTEA_P(bytea_result_finish(&out));
}

Datum
avro_decode_json(PG_FUNCTION_ARGS)
{
	return convert(fcinfo, avro_binary_to_json);
}

Datum
avro_encode_json(PG_FUNCTION_ARGS)
{
	return convert(fcinfo, avro_json_to_binary);
}
