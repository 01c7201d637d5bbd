/*
 * arguments.h
 *		Arguments and results that several SQL functions share.
 */
#ifndef API_ARGUMENTS_H
#define API_ARGUMENTS_H

#include "fmgr.h"
#include "utils/array.h"

#include "formats/avro/schema.h"
#include "registry/cache.h"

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

/* NULL if an element is NULL. Points into the array. */
extern ValuePath *path_from_array(ArrayType *array);

/* Of a list of C strings. */
extern Datum text_array(const List *strings);

/* Start a StringInfo with room for a varlena header, and finish it as a bytea. */
extern void bytea_result_begin(StringInfo out);
extern bytea *bytea_result_finish(StringInfo out);

#endif
