/*
 * arguments.h
 *		Arguments and results that several SQL functions share.
 */
#ifndef API_ARGUMENTS_H
#define API_ARGUMENTS_H

#include "funcapi.h"
#include "utils/array.h"

#include "formats/avro/schema.h"
#include "framing/message.h"

/* An avro_schema argument, kept parsed at its call site while it stays the same. */
typedef struct SchemaArgument
{
	text *source;
	MemoryContext context; /* holds source and schema; reset on a change */
	AvroSchema *schema;
} SchemaArgument;

/*
 * Makes argument->schema the parsed form of an avro_schema value, or raises.
 * argument starts zeroed and lives in parent. Returns whether it changed.
 */
extern bool schema_argument_update(SchemaArgument *argument, Datum value,
								   MemoryContext parent);

/* Memory that starts zeroed and lasts from one call at this site to the next. */
extern void *call_site_state(FunctionCallInfo fcinfo, Size size);

/* Reads the header of the first argument, or raises. False for a tombstone. */
static inline bool
message_argument(FunctionCallInfo fcinfo, Message *message)
{
	bytea *framed = PG_GETARG_BYTEA_PP(0);
	Failure failure;

	if (message_is_tombstone(framed))
		return false;
	if (!message_unframe(framed, message, &failure))
		failure_raise(&failure);
	return true;
}

/* The reader_id that an overload adds at this position, or NO_READER. */
static inline int32
reader_argument(FunctionCallInfo fcinfo, int position)
{
	return PG_NARGS() > position ? PG_GETARG_INT32(position) : NO_READER;
}

static inline Datum
jsonb_or_null(FunctionCallInfo fcinfo, Jsonb *result)
{
	fcinfo->isnull = result == NULL;
	return PointerGetDatum(result);
}

/* The elements of a text[] as C strings. Raises if one is NULL. */
extern List *strings_from_array(ArrayType *array);

/* NULL if an element is NULL. */
extern ValuePath *path_from_array(ArrayType *array);

/* Of a list of C strings. */
extern Datum text_array(const List *strings);

/* Adds a row to the result that InitMaterializedSRF() has set up. */
static inline void
return_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	const ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

/* Start a StringInfo with room for a varlena header, and finish it as a bytea. */
extern void bytea_result_begin(StringInfo out);
extern bytea *bytea_result_finish(StringInfo out);

#endif
