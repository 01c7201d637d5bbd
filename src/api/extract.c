/*
 * extract.c
 *		SQL functions that decode one value inside a message or payload.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "api/arguments.h"
#include "framing/message.h"

PG_FUNCTION_INFO_V1(registry_extract_path);
PG_FUNCTION_INFO_V1(registry_extract_path_text);
PG_FUNCTION_INFO_V1(avro_extract_path);
PG_FUNCTION_INFO_V1(avro_extract_path_text);

/* A path argument, kept parsed at its call site while it stays the same. */
typedef struct PathArgument
{
	MemoryContext context;
	ArrayType *array;
	ValuePath *path;
} PathArgument;

/* The last argument; NULL if an element is. */
static const ValuePath *
path_argument(FunctionCallInfo fcinfo)
{
	PathArgument *state = call_site_state(fcinfo, sizeof(PathArgument));
	ArrayType *array = PG_GETARG_ARRAYTYPE_P(PG_NARGS() - 1);
	Size size = VARSIZE(array);
	MemoryContext caller;

	if (likely(state->array != NULL && VARSIZE(state->array) == size &&
			   memcmp(state->array, array, size) == 0))
		return state->path;

	state->array = NULL;
	if (state->context == NULL)
		state->context = AllocSetContextCreate(fcinfo->flinfo->fn_mcxt, "path argument",
											   ALLOCSET_SMALL_SIZES);
	MemoryContextReset(state->context);
	caller = MemoryContextSwitchTo(state->context);
	array = memcpy(palloc(size), array, size);
	state->path = path_from_array(array);
	state->array = array;
	MemoryContextSwitchTo(caller);
	return state->path;
}

static Datum
extract(FunctionCallInfo fcinfo, Message message, bool as_text)
{
	NulRule keep = {0};
	const ValuePath *path = path_argument(fcinfo);
	CachedSchema *schema;
	void *result = NULL;
	Failure failure;
	Value value;
	Tape tape;

	if (path == NULL)
		PG_RETURN_NULL();
	tape_init(&tape);
	message.payload.envelope.nul = &keep;
	schema = message_decode(&message, NO_READER, CACHE_JSONB_PLAN, path, &tape, &value,
							&failure);
	if (schema == NULL)
		failure_raise(&failure);

	/* It may be a default, which goes when its schema leaves the cache. */
	if (value.kind == VALUE_JSONB)
		value.jsonb = DatumGetJsonbPCopy(JsonbPGetDatum(value.jsonb));

	fcinfo->isnull = value.kind == VALUE_ABSENT || (as_text && value_is_null(&value));
	if (!fcinfo->isnull)
		result = as_text ? (void *) value_to_text(&value, &failure)
						 : (void *) value_to_jsonb(&value, &failure);
	if (!message_finish(schema, result != NULL || fcinfo->isnull, &failure))
	{
		failure_in_path(&failure, path, path->count);
		failure_raise(&failure);
	}
	PG_RETURN_POINTER(result);
}

static Datum
extract_framed(FunctionCallInfo fcinfo, bool as_text)
{
	Message message;

	if (!message_argument(fcinfo, &message))
		PG_RETURN_NULL();
	return extract(fcinfo, message, as_text);
}

static Datum
extract_bare(FunctionCallInfo fcinfo, bool as_text)
{
	Message message;

	message_from_bare(PG_GETARG_BYTEA_PP(0), PG_GETARG_INT32(1), &avro_format,
					  &message);
	return extract(fcinfo, message, as_text);
}

Datum
registry_extract_path(PG_FUNCTION_ARGS)
{
	return extract_framed(fcinfo, false);
}

Datum
registry_extract_path_text(PG_FUNCTION_ARGS)
{
	return extract_framed(fcinfo, true);
}

Datum
avro_extract_path(PG_FUNCTION_ARGS)
{
	return extract_bare(fcinfo, false);
}

Datum
avro_extract_path_text(PG_FUNCTION_ARGS)
{
	return extract_bare(fcinfo, true);
}
