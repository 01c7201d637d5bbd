/*
 * sink_write.c
 *		Writing a batch of one topic's records.
 *
 * The call names the offsets that the batch began from, and the database refuses it
 * whole if they are no longer the stored ones. So whatever goes wrong, it is safe to
 * forget what we hold, read the offsets again, and fetch from there.
 */
#include "postgres_fe.h"

#include "programs/common/clock.h"
#include "programs/kafka/mirror.h"
#include "programs/kafka/options.h"
#include "programs/kafka/sink.h"

#define WRITE                                                                          \
	"SELECT partition, next_offset, state, error, written, rejected, missing"          \
	" FROM schema_registry._sink_write($1, $2, $3, $4, $5, $6, $7, $8, $9)"

/* How soon a partition goes on after --registry has brought news. */
#define FETCHED_SECONDS 0.05

enum
{
	PARTITION,
	NEXT_OFFSET,
	STATE,
	REASON,
	WRITTEN,
	REJECTED,
	MISSING
};

typedef struct Batch
{
	const char *topic;
	StringInfoData numbers; /* this and the next three are parallel arrays */
	StringInfoData from;
	StringInfoData next;
	StringInfoData ends;
	StringInfoData records;
	int record_count;

	/* What the other registry lacked before this write, and after it. Or NULL. */
	char *absent;
	char *absent_now;
} Batch;

static Batch
take_batch(Consumer *consumer, Partition *first)
{
	Partitions *all = &consumer->partitions;
	Batch batch = {.topic = first->topic};

	array_init(&batch.numbers);
	array_init(&batch.from);
	array_init(&batch.next);
	array_init(&batch.ends);
	initStringInfo(&batch.records);

	for (Partition *partition = first; partition < all->items + all->count &&
									   strcmp(partition->topic, batch.topic) == 0;
		 partition++)
	{
		if (!partition_has_moved(partition))
			continue;
		array_add_number(&batch.numbers, partition->number);
		array_add_number(&batch.from, partition->stored);
		array_add_number(&batch.next, partition->position);
		array_add_number(&batch.ends, consumer_end_offset(consumer, partition));
		batch.record_count += partition->record_count;
		partition_take(all, partition, &batch.records);

		if (partition->absent != NULL)
		{
			free(batch.absent);
			batch.absent = partition->absent;
			partition->absent = NULL;
		}
	}
	return batch;
}

static void
free_batch(Batch *batch)
{
	free(batch->numbers.data);
	free(batch->from.data);
	free(batch->next.data);
	free(batch->ends.data);
	free(batch->records.data);
	free(batch->absent);
	free(batch->absent_now);
}

static PGresult *
send_batch(Sink *sink, const Batch *batch)
{
	const char *absent = batch->absent != NULL ? batch->absent : "{}";
	const char *values[] = {NULL,
							NULL,
							batch->topic,
							batch->numbers.data,
							batch->from.data,
							batch->next.data,
							batch->ends.data,
							batch->records.data,
							options.registry != NULL ? absent : NULL};
	int lengths[lengthof(values)] = {[7] = batch->records.len};
	int formats[lengthof(values)] = {[7] = 1};
	double started = clock_now();
	PGresult *result =
		sink_call(sink, WRITE, lengthof(values), values, lengths, formats);

	consumer_pace(&sink->consumer, batch->record_count, clock_now() - started,
				  result != NULL);
	return result;
}

/* Asks --registry for what a partition waits for. False if that stops the sink. */
static bool
fetch_missing(Sink *sink, Batch *batch, const PGresult *result)
{
	char problem[MAX_PROBLEM_BYTES];
	MirrorVerdict verdict;
	int row = 0;

	while (row < PQntuples(result) &&
		   strcmp(PQgetvalue(result, row, STATE), "waiting") != 0)
		row++;
	if (options.registry == NULL || row == PQntuples(result))
		return true;

	verdict =
		mirror_fetch(sink->connection, sink->name, PQgetvalue(result, row, MISSING),
					 &batch->absent_now, problem);
	if (verdict == MIRROR_FAILED)
		strlcpy(sink->problem, problem, sizeof(sink->problem));
	else if (verdict == MIRROR_CONFLICT)
		PQclear(PQexecParams(
			sink->connection,
			"SELECT schema_registry._sink_trouble($1, $2, stop => true)", 2, NULL,
			(const char *[]){sink->name, problem}, NULL, NULL, 0));
	return verdict != MIRROR_CONFLICT;
}

/* Whether --registry may have told us anything that the write did not know. */
static bool
has_news(const Batch *batch, const char *missing)
{
	return batch->absent_now != NULL &&
		   (batch->absent == NULL || strcmp(batch->absent, batch->absent_now) != 0 ||
			strcmp(missing, batch->absent_now) != 0);
}

/* An unknown id is given up within a minute. A subject may never come. */
static bool
waits_without_end(const PGresult *result, int row)
{
	return strstr(PQgetvalue(result, row, MISSING), "subject:") != NULL;
}

static void
note_outcome(Sink *sink, const Batch *batch, Partition *partition,
			 const PGresult *result, int row)
{
	const char *state = PQgetvalue(result, row, STATE);
	const char *reason = PQgetvalue(result, row, REASON);

	partition->stored = result_int64(result, row, NEXT_OFFSET);
	sink->uncopied = true;
	sink->metrics->written += result_int64(result, row, WRITTEN);
	sink->metrics->rejected += result_int64(result, row, REJECTED);
	if (strcmp(state, "running") == 0 && partition->stored == partition->sent)
		return;

	partition_rewind(&sink->consumer.partitions, partition);
	if (batch->absent_now != NULL)
		partition->absent = pg_strdup(batch->absent_now);

	if (strcmp(state, "stopped") != 0 &&
		has_news(batch, PQgetvalue(result, row, MISSING)))
	{
		consumer_suspend(&sink->consumer, partition, PARTITION_WAITING);
		partition->retry_at = clock_now() + FETCHED_SECONDS;
	}
	else if (strcmp(state, "stopped") == 0 ||
			 (options.once && sink->problem[0] == '\0' &&
			  waits_without_end(result, row)))
		sink_stop_partition(sink, partition, reason);
	else
	{
		complain(&sink->waiting, "sink \"%s\" is waiting: %s", sink->name, reason);
		consumer_suspend(&sink->consumer, partition, PARTITION_WAITING);
	}
}

bool
sink_write(Sink *sink, Partition *first)
{
	Batch batch = take_batch(&sink->consumer, first);
	PGresult *result = send_batch(sink, &batch);
	bool ok = result != NULL && fetch_missing(sink, &batch, result);

	for (int row = 0; row < PQntuples(result); row++)
	{
		Partition *partition =
			partitions_find(&sink->consumer.partitions, batch.topic,
							(int32) result_int64(result, row, PARTITION));

		if (partition != NULL)
			note_outcome(sink, &batch, partition, result, row);
	}
	sink->metrics->batches += result != NULL;

	free_batch(&batch);
	PQclear(result);
	return ok;
}
