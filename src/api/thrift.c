/*
 * thrift.c
 *		The SQL function for Thrift payloads that have no header.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "api/arguments.h"

PG_FUNCTION_INFO_V1(registry_thrift_decode);

/* Whichever of the two protocols the schema has. With any other, decoding fails. */
static const Format *
protocol_of(int32 schema_id)
{
	Failure failure;
	CachedSchema *schema =
		cache_acquire(schema_id, NO_READER, CACHE_JSONB_PLAN, &failure);
	bool is_compact;

	if (schema == NULL)
		failure_raise(&failure);
	is_compact = schema->format == &thrift_compact_format;
	cache_release(schema);
	return is_compact ? &thrift_compact_format : &thrift_format;
}

/* For (payload, schema_id, type), of which the last may be NULL. */
Datum
registry_thrift_decode(PG_FUNCTION_ARGS)
{
	Message message;
	Failure failure;
	Jsonb *result;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		PG_RETURN_NULL();
	message_from_bare(PG_GETARG_BYTEA_PP(0), PG_GETARG_INT32(1),
					  protocol_of(PG_GETARG_INT32(1)), &message);
	if (!PG_ARGISNULL(2))
		message.payload.envelope.type_name = text_to_cstring(PG_GETARG_TEXT_PP(2));
	result = message_to_jsonb(&message, NO_READER, &failure);
	if (result == NULL)
		failure_raise(&failure);
	PG_RETURN_JSONB_P(result);
}
