/*
 * apply.c
 *		Applying a batch, and finding the records that are at fault when that fails.
 *
 * A whole batch is tried in one subtransaction. After a failure the next try takes half
 * as many changes, and after a success twice as many. So a bad row costs a number of
 * subtransactions that grows with the logarithm of the good rows around it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "sinks/sink.h"
#include "support/compat.h"

/*
 * A batch is written in parts, since small messages can decode to large rows. A small
 * part reuses memory that is at hand, and a large one folds more changes to each key.
 */
#define PART_BYTES(sink) ((Size) (sink_is_keyed(sink) ? 32 : 1) * 1024 * 1024)
#define PART_CHANGES 16384

typedef struct Partition
{
	int32 number;
	int64 next_offset; /* records from here on are left for a later batch */
	int64 written;
	int64 rejected;
	int64 written_below;
	NullableDatum last_timestamp;
	const char *state;
	const char *error; /* or NULL */
} Partition;

typedef struct Batch
{
	Sink *sink;
	StringInfoData records;
	Partition *partitions; /* in order */
	int partition_count;
	bool stop_on_error;

	/* The part at hand, and the changes in it that are being tried. */
	MemoryContext part_memory;
	MemoryContext try_memory;
	Change *changes;
	int count;
	Change *reading; /* the one that is being read, or NULL */
	int start;
	int tried;
} Batch;

/* Whether trying the same again may well succeed. */
static bool
is_transient(int sqlstate)
{
	switch (ERRCODE_TO_CATEGORY(sqlstate))
	{
		case ERRCODE_CONNECTION_EXCEPTION:
		case ERRCODE_INVALID_TRANSACTION_STATE:
		case ERRCODE_TRANSACTION_ROLLBACK:
		case ERRCODE_INSUFFICIENT_RESOURCES:
		case ERRCODE_OPERATOR_INTERVENTION:
		case ERRCODE_SYSTEM_ERROR:
			return true;
		default:
			return sqlstate == ERRCODE_LOCK_NOT_AVAILABLE ||
				   sqlstate == ERRCODE_OBJECT_IN_USE ||
				   sqlstate == ERRCODE_DATA_CORRUPTED ||
				   sqlstate == ERRCODE_INDEX_CORRUPTED;
	}
}

/* Whether a statement would fail so for any row. */
static bool
is_setup_fault(int sqlstate)
{
	switch (ERRCODE_TO_CATEGORY(sqlstate))
	{
		case ERRCODE_INVALID_SCHEMA_NAME:
		case ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION:
		case ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE:
			return true;
		default:
			return false;
	}
}

/* Runs a step in a subtransaction. Returns its error, unless that is transient. */
static ErrorData *
attempt(void (*step)(Batch *), Batch *batch, MemoryContext memory)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(memory);
	PG_TRY();
	{
		step(batch);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(memory);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = owner;

	if (error != NULL && is_transient(error->sqlerrcode))
		ReThrowError(error);
	return error;
}

static void
reject(Batch *batch, Change *change, const ErrorData *error)
{
	bool too_long = error->sqlerrcode == ERRCODE_PROGRAM_LIMIT_EXCEEDED &&
					sink_is_keyed(batch->sink) && change->has_key;
	MemoryContext caller = MemoryContextSwitchTo(batch->part_memory);
	char *text = psprintf(
		"%s%s%s%s", too_long ? "the key or the row is too long: " : "", error->message,
		error->detail ? ": " : "", error->detail ? error->detail : "");

	change->kind = CHANGE_REJECT;
	change_set_reason(change, text, error->hint);
	pfree(text);
	MemoryContextSwitchTo(caller);
}

static int
compare_partitions(const void *a, const void *b)
{
	int32 left = ((const Partition *) a)->number;
	int32 right = ((const Partition *) b)->number;

	return (left > right) - (left < right);
}

static Partition *
partition_of(const Batch *batch, const Record *record)
{
	Partition wanted = {.number = record->partition};
	Partition *found = bsearch(&wanted, batch->partitions, batch->partition_count,
							   sizeof(Partition), compare_partitions);

	if (found == NULL)
		ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
				errmsg("batch has a record of partition %d, but not its offsets",
					   record->partition));
	return found;
}

static void
read_part(Batch *batch)
{
	Record record;

	while (batch->count < PART_CHANGES &&
		   MemoryContextMemAllocated(batch->part_memory, true) <
			   PART_BYTES(batch->sink) &&
		   records_next(&batch->records, &record))
	{
		if (record.offset >= partition_of(batch, &record)->next_offset)
			continue;
		batch->reading = &batch->changes[batch->count++];
		*batch->reading = (Change){.record = record};
		change_read(batch->sink, batch->reading);
		batch->reading = NULL;
	}
}

static void
write_tried(Batch *batch)
{
	write_changes(batch->sink, batch->changes + batch->start, batch->tried);
}

static void
count_tried(Batch *batch)
{
	for (int i = batch->start; i < batch->start + batch->tried; i++)
	{
		const Change *change = &batch->changes[i];
		Partition *partition = partition_of(batch, &change->record);

		if (change->record.offset >= partition->next_offset)
			continue;
		partition->last_timestamp = record_timestamp(&change->record);
		if (change->kind == CHANGE_REJECT)
			partition->rejected++;
		else if (change->kind != CHANGE_NONE)
		{
			partition->written++;
			partition->written_below =
				Max(partition->written_below, change->record.offset + 1);
		}
	}
}

static bool
stops(const Batch *batch, const Change *change)
{
	return change->kind == CHANGE_HALT ||
		   (change->kind == CHANGE_REJECT && batch->stop_on_error);
}

/* Leaves the change at start, and all that follows it in its partition. */
static void
stop_partition(Batch *batch)
{
	const Change *change = &batch->changes[batch->start];
	Partition *partition = partition_of(batch, &change->record);

	partition->next_offset = change->record.offset;
	partition->state = "stopped";
	partition->error = psprintf("The record at offset " INT64_FORMAT
								" cannot be written: %s (To try it "
								"again, call resume_sink; to pass it, seek_sink.)",
								change->record.offset, change->reason);
	for (int i = batch->start; i < batch->count; i++)
	{
		if (batch->changes[i].record.partition == partition->number)
			batch->changes[i].kind = CHANGE_NONE;
	}
}

static void
write_part(Batch *batch)
{
	int window = batch->count;

	for (batch->start = 0; batch->start < batch->count;)
	{
		Change *first = &batch->changes[batch->start];
		int most = Min(window, batch->count - batch->start);
		ErrorData *error;

		for (batch->tried = 0;
			 batch->tried < most && !stops(batch, first + batch->tried);)
			batch->tried++;
		if (batch->tried == 0)
		{
			stop_partition(batch);
			continue;
		}

		MemoryContextReset(batch->try_memory);
		error = attempt(write_tried, batch, batch->try_memory);
		if (error == NULL)
		{
			count_tried(batch);
			batch->start += batch->tried;
			if (first->kind != CHANGE_REJECT || window > 1)
				window = Min(window * 2, batch->count);
		}
		else if (is_setup_fault(error->sqlerrcode) ||
				 (batch->tried == 1 && first->kind == CHANGE_REJECT))
			ReThrowError(error);
		else
		{
			if (batch->tried == 1)
				reject(batch, first, error);
			window = Max(batch->tried / 2, 1);
		}
	}
}

static void
apply_batch(Batch *batch)
{
	/* A reset keeps the first block, so later parts do not fault their pages in anew.
	 */
	batch->part_memory = AllocSetContextCreate(
		CurrentMemoryContext, "sink rows", PART_BYTES(batch->sink) / 2,
		ALLOCSET_DEFAULT_INITSIZE, ALLOCSET_DEFAULT_MAXSIZE);
	batch->try_memory = AllocSetContextCreate(CurrentMemoryContext, "sink errors",
											  ALLOCSET_SMALL_SIZES);
	batch->changes = palloc(sizeof(Change) * PART_CHANGES);

	while (batch->records.cursor < batch->records.len)
	{
		ErrorData *error;

		MemoryContextReset(batch->part_memory);
		batch->count = 0;
		while ((error = attempt(read_part, batch, batch->part_memory)) != NULL)
		{
			if (batch->reading == NULL)
				ReThrowError(error);
			reject(batch, batch->reading, error);
			batch->reading = NULL;
		}
		MemoryContextReset(batch->sink->scratch);
		write_part(batch);
	}
	MemoryContextDelete(batch->part_memory);
}

static void
read_partitions(Batch *batch)
{
	const JsonNode *list = plan_list(batch->sink->plan, "partitions");

	batch->partition_count = list->count;
	batch->partitions = palloc0(sizeof(Partition) * list->count);
	for (int i = 0; i < list->count; i++)
	{
		Partition *partition = &batch->partitions[i];
		int64 number = -1;

		json_text_int64(json_text_member(&list->children[i], "partition"), &number);
		json_text_int64(json_text_member(&list->children[i], "next_offset"),
						&partition->next_offset);
		partition->number = (int32) number;
		partition->last_timestamp.isnull = true;
		partition->state = plan_string(&list->children[i], "state");
		partition->error = json_text_string_member(&list->children[i], "error");
	}
	qsort(batch->partitions, list->count, sizeof(Partition), compare_partitions);
}

static void
return_progress(FunctionCallInfo fcinfo, const Batch *batch)
{
	const ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < batch->partition_count; i++)
	{
		const Partition *partition = &batch->partitions[i];
		const char *reason = partition->error;
		Datum values[] = {Int32GetDatum(partition->number),
						  Int64GetDatum(partition->next_offset),
						  CStringGetTextDatum(partition->state),
						  reason ? CStringGetTextDatum(reason) : (Datum) 0,
						  Int64GetDatum(partition->written),
						  Int64GetDatum(partition->rejected),
						  Int64GetDatum(partition->written_below),
						  partition->last_timestamp.value};
		bool nulls[lengthof(values)] = {
			[3] = reason == NULL, [7] = partition->last_timestamp.isnull};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
}

/* (plan, records) -> setof progress */
PG_FUNCTION_INFO_V1(schema_registry_sink_apply);
Datum
schema_registry_sink_apply(PG_FUNCTION_ARGS)
{
	Batch batch = {.records = records_open(PG_GETARG_BYTEA_PP(1))};
	int settings = NewGUCNestLevel();

	/* The table's triggers get the settings that a new session would have, not ours. */
	set_config_option("search_path", NULL, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
					  true, 0, false);
	set_config_option("plan_cache_mode", NULL, PGC_USERSET, PGC_S_SESSION,
					  GUC_ACTION_SAVE, true, 0, false);
	batch.sink = sink_open(PG_GETARG_TEXT_PP(0));
	batch.stop_on_error = plan_flag(batch.sink->plan, "stop_on_error");
	read_partitions(&batch);

	/* At the commit it would be too late to tell which row broke a constraint. */
	SPI_connect();
	SPI_execute("SET CONSTRAINTS ALL IMMEDIATE", false, 0);
	batch.sink->may_be_stale =
		sink_is_keyed(batch.sink) && has_open_reject(batch.sink, NIL);
	SPI_finish();

	apply_batch(&batch);
	AtEOXact_GUC(true, settings);
	return_progress(fcinfo, &batch);
	return (Datum) 0;
}

/* (sqlstate) -> boolean */
PG_FUNCTION_INFO_V1(schema_registry_is_transient);
Datum
schema_registry_is_transient(PG_FUNCTION_ARGS)
{
	const char *code = text_to_cstring(PG_GETARG_TEXT_PP(0));

	PG_RETURN_BOOL(
		strlen(code) == 5 &&
		is_transient(MAKE_SQLSTATE(code[0], code[1], code[2], code[3], code[4])));
}
