/*
 * scan.c
 *		What SQL needs to know of a batch before it is applied.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "sinks/records.h"

typedef struct SchemaUse
{
	int32 is_key;
	int32 schema_id;
	int32 partition;
	int32 first_byte; /* tells an id from a GUID */
} SchemaUse;

typedef struct Survey
{
	ReturnSetInfo *result;
	HTAB *seen;           /* of SchemaUse, for the schemas that exist */
	SchemaUse last[2];    /* of the value and of the key, to spare most lookups */
	MemoryContext memory; /* for one record */
} Survey;

/* What to ask another registry for, or NULL. The message's header is whole. */
static char *
reference(const bytea *framed, const Message *message, bool has_id)
{
	const char *data = VARDATA_ANY(framed);

	if (has_id && data[0] == 0)
		return psprintf("id:%d", message->schema_id);
	if (data[0] == 1)
		return psprintf("guid:%s", DatumGetCString(DirectFunctionCall1(
									   uuid_out, PointerGetDatum(data + 1))));
	return NULL;
}

static void
scan_part(Survey *scan, const Record *record, bool is_key)
{
	RecordPart start = is_key ? record->key : record->value;
	SchemaUse use = {.is_key = is_key, .partition = record->partition};
	NullableDatum timestamp = record_timestamp(record);
	const bytea *framed;
	CachedSchema *schema = NULL;
	Message message;
	Failure failure;
	bool has_id;
	char *name;

	if (start.bytes.data == NULL)
		return;
	start.bytes.length = Min(start.bytes.length, 1 + UUID_LEN); /* the longest header */
	framed = (bytea *) DatumGetPointer(record_part_framed(&start).value);
	if (message_is_tombstone(framed))
		return;
	has_id = message_unframe(framed, &message, &failure);
	if (has_id)
	{
		use.first_byte = (uint8) VARDATA_ANY(framed)[0];
		use.schema_id = message.schema_id;
		if (memcmp(&use, &scan->last[is_key], sizeof(use)) == 0 ||
			hash_search(scan->seen, &use, HASH_FIND, NULL) != NULL)
			return;
		schema = cache_acquire(use.schema_id, NO_READER, CACHE_SCHEMA_ONLY, &failure);
	}
	if (schema != NULL)
	{
		cache_release(schema);
		hash_search(scan->seen, &use, HASH_ENTER, NULL);
		scan->last[is_key] = use;
	}
	else if (failure.sqlstate != ERRCODE_UNDEFINED_OBJECT)
		return;

	name = reference(framed, &message, has_id);
	tuplestore_putvalues(
		scan->result->setResult, scan->result->setDesc,
		(Datum[]){BoolGetDatum(is_key), Int32GetDatum(use.schema_id),
				  name ? CStringGetTextDatum(name) : (Datum) 0,
				  Int32GetDatum(use.partition), Int64GetDatum(record->offset),
				  timestamp.value},
		(bool[]){false, schema == NULL, name == NULL, false, false, timestamp.isnull});
}

/*
 * (records, keys, values) -> setof schema_use
 *
 * Lists every record that names an unknown schema, and in each partition the first to
 * name each known one.
 */
PG_FUNCTION_INFO_V1(schema_registry_sink_schemas);
Datum
schema_registry_sink_schemas(PG_FUNCTION_ARGS)
{
	StringInfoData records = records_open(PG_GETARG_BYTEA_PP(0));
	HASHCTL table = {.keysize = sizeof(SchemaUse),
					 .entrysize = sizeof(SchemaUse),
					 .hcxt = CurrentMemoryContext};
	Survey scan = {.result = (ReturnSetInfo *) fcinfo->resultinfo,
				   .seen = hash_create("sink schemas", 16, &table,
									   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT),
				   .last = {{.is_key = -1}, {.is_key = -1}},
				   .memory = AllocSetContextCreate(CurrentMemoryContext, "sink scan",
												   ALLOCSET_DEFAULT_SIZES)};
	MemoryContext caller;
	Record record;

	InitMaterializedSRF(fcinfo, 0);
	caller = MemoryContextSwitchTo(scan.memory);
	while (records_next(&records, &record))
	{
		if (PG_GETARG_BOOL(1))
			scan_part(&scan, &record, true);
		if (PG_GETARG_BOOL(2))
			scan_part(&scan, &record, false);
		MemoryContextReset(scan.memory);
	}
	MemoryContextSwitchTo(caller);
	return (Datum) 0;
}

/* (records) -> setof (partition, offset, timestamp, key) */
PG_FUNCTION_INFO_V1(schema_registry_sink_records);
Datum
schema_registry_sink_records(PG_FUNCTION_ARGS)
{
	const ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	StringInfoData records = records_open(PG_GETARG_BYTEA_PP(0));
	Record record;

	InitMaterializedSRF(fcinfo, 0);
	while (records_next(&records, &record))
	{
		NullableDatum key = record_part_bare(&record.key);
		NullableDatum timestamp = record_timestamp(&record);

		tuplestore_putvalues(result->setResult, result->setDesc,
							 (Datum[]){Int32GetDatum(record.partition),
									   Int64GetDatum(record.offset), timestamp.value,
									   key.value},
							 (bool[]){false, false, timestamp.isnull, key.isnull});
	}
	return (Datum) 0;
}
