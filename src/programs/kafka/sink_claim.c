/*
 * sink_claim.c
 *		Learning from the database where each partition goes on, and whether it may.
 */
#include "postgres_fe.h"

#include "programs/common/log.h"
#include "programs/kafka/sink.h"

#define CLAIM                                                                          \
	"SELECT topic, partition, next_offset, seek_to, state, error"                      \
	" FROM schema_registry._sink_claim($1, $2, $3, $4, $5, $6)"

enum
{
	TOPIC,
	PARTITION,
	NEXT_OFFSET,
	SEEK_TO,
	STATE,
	REASON
};

static bool
add_tombstone_times(Sink *sink, const rd_kafka_metadata_t *metadata,
					const PartitionList *share, StringInfo array)
{
	int64 *times = pg_malloc(share->cnt * sizeof(int64));
	bool ok = cluster_tombstone_times(sink->consumer.handle, metadata, share, times,
									  sink->problem);

	for (int i = 0; i < share->cnt; i++)
		array_add_number(array, times[i]);
	free(times);
	return ok;
}

static PGresult *
ask_for_offsets(Sink *sink, const PartitionList *share)
{
	rd_kafka_t *handle = sink->consumer.handle;
	const rd_kafka_metadata_t *metadata;
	PartitionArrays arrays;
	PGresult *result = NULL;
	StringInfoData times;
	char *cluster_id;

	/* This also names the leaders, which librdkafka would take a second to ask for. */
	if (!cluster_metadata(handle, &metadata, sink->problem))
		return NULL;
	cluster_id = rd_kafka_clusterid(handle, 0);
	arrays = partition_arrays(share);
	array_init(&times);

	if (!sink->keyed || add_tombstone_times(sink, metadata, share, &times))
	{
		const char *values[] = {NULL,
								NULL,
								cluster_id,
								arrays.topics.data,
								arrays.numbers.data,
								sink->keyed ? times.data : NULL};

		result = sink_call(sink, CLAIM, lengthof(values), values, NULL, NULL);
	}

	rd_kafka_metadata_destroy(metadata);
	rd_kafka_mem_free(handle, cluster_id);
	free(times.data);
	partition_arrays_free(&arrays);
	return result;
}

static bool
is_stopped(const PGresult *claimed, int row)
{
	return strcmp(PQgetvalue(claimed, row, STATE), "stopped") == 0;
}

static bool
needs_placing(const PGresult *claimed, int row)
{
	return !PQgetisnull(claimed, row, SEEK_TO) && !is_stopped(claimed, row);
}

/* Finds and stores the offsets of all that seek the same position as one row. */
static bool
place(Sink *sink, const PGresult *claimed, int first)
{
	int64 position = result_int64(claimed, first, SEEK_TO);
	PartitionList *list = rd_kafka_topic_partition_list_new(0);
	PGresult *result = NULL;

	for (int row = first; row < PQntuples(claimed); row++)
		if (needs_placing(claimed, row) &&
			result_int64(claimed, row, SEEK_TO) == position)
			rd_kafka_topic_partition_list_add(
				list, PQgetvalue(claimed, row, TOPIC),
				(int32) result_int64(claimed, row, PARTITION));

	if (cluster_find_offsets(sink->consumer.handle, position, list, sink->problem))
	{
		PartitionArrays arrays = partition_arrays(list);
		const char *values[] = {NULL,
								NULL,
								arrays.topics.data,
								arrays.numbers.data,
								arrays.offsets.data,
								PQgetvalue(claimed, first, SEEK_TO)};

		result = sink_call(sink, PLACE_STATEMENT, lengthof(values), values, NULL, NULL);
		partition_arrays_free(&arrays);
	}

	rd_kafka_topic_partition_list_destroy(list);
	PQclear(result);
	return result != NULL;
}

/* The claim's rows once each has an offset, or NULL. */
static PGresult *
claim_placed(Sink *sink, const PartitionList *share)
{
	PGresult *claimed;

	while ((claimed = ask_for_offsets(sink, share)) != NULL)
	{
		int row = 0;
		bool placed;

		while (row < PQntuples(claimed) && !needs_placing(claimed, row))
			row++;
		if (row == PQntuples(claimed))
			break;

		placed = place(sink, claimed, row);
		PQclear(claimed);
		if (!placed || sink->ending)
			return NULL;
	}
	return claimed;
}

static void
adopt_partitions(Sink *sink, const PGresult *claimed, PartitionList *share)
{
	for (int row = 0; row < PQntuples(claimed); row++)
	{
		Partition *partition =
			partitions_add(&sink->consumer.partitions, PQgetvalue(claimed, row, TOPIC),
						   (int32) result_int64(claimed, row, PARTITION),
						   result_int64(claimed, row, NEXT_OFFSET));
		const rd_kafka_topic_partition_t *asked = rd_kafka_topic_partition_list_find(
			share, partition->topic, partition->number);

		partition->goal = asked != NULL ? asked->offset : 0;
		if (is_stopped(claimed, row))
			sink_stop_partition(sink, partition, PQgetvalue(claimed, row, REASON));
	}
	partitions_sort(&sink->consumer.partitions);
}

bool
sink_claim(Sink *sink)
{
	Consumer *consumer = &sink->consumer;
	PartitionList *share = rd_kafka_topic_partition_list_copy(consumer->share);
	bool ok = true;

	partitions_clear(&consumer->partitions);
	if (share->cnt > 0)
	{
		PGresult *claimed = claim_placed(sink, share);

		/* The group may have changed its mind meanwhile. */
		ok = claimed != NULL && consumer->share != NULL &&
			 cluster_same_partitions(share, consumer->share);
		if (ok)
			adopt_partitions(sink, claimed, share);
		PQclear(claimed);
	}
	rd_kafka_topic_partition_list_destroy(share);

	sink->uncopied = ok;
	return ok && consumer_fetch(consumer, sink->problem);
}

void
sink_stop_partition(Sink *sink, Partition *partition, const char *reason)
{
	log_message("sink \"%s\": stopped at topic \"%s\", partition %d: %s", sink->name,
				partition->topic, partition->number, reason);
	consumer_suspend(&sink->consumer, partition, PARTITION_STOPPED);
}

static PGresult *
report_range(Sink *sink, const Partition *partition, int64 low, int64 high)
{
	const int64 numbers[] = {partition->number, partition->stored, low, high};
	char texts[lengthof(numbers)][32];
	const char *values[] = {NULL,     NULL,     partition->topic, texts[0],
							texts[1], texts[2], texts[3]};

	for (size_t i = 0; i < lengthof(numbers); i++)
		snprintf(texts[i], sizeof(texts[i]), INT64_FORMAT, numbers[i]);
	return sink_call(
		sink, "SELECT schema_registry._sink_out_of_range($1, $2, $3, $4, $5, $6, $7)",
		lengthof(values), values, NULL, NULL);
}

bool
sink_judge_range(Sink *sink, Partition *partition)
{
	PGresult *verdict = NULL;
	int64_t low;
	int64_t high;
	bool stopped;

	if (cluster_watermarks(sink->consumer.handle, partition->topic, partition->number,
						   &low, &high, sink->problem))
		verdict = report_range(sink, partition, low, high);

	stopped = verdict != NULL && !PQgetisnull(verdict, 0, 0);
	if (stopped)
		sink_stop_partition(sink, partition, PQgetvalue(verdict, 0, 0));
	PQclear(verdict);
	return stopped;
}
