/*
 * survey.c
 *		Finding each sink's partitions and their ends, and telling the database.
 *
 * One client does this for all sinks. It fetches no records, so its questions neither
 * wait behind a fetch nor delay one, and it sees the lag of a sink that is paused.
 */
#include "postgres_fe.h"

#include "common/logging.h"

#include "programs/common/clock.h"
#include "programs/kafka/client.h"
#include "programs/kafka/options.h"
#include "programs/kafka/settings.h"
#include "programs/kafka/survey.h"

#define LOCK_NOT_AVAILABLE "55P03"

static Client client = {.label = "Kafka"};
static rd_kafka_t *handle;
static const rd_kafka_metadata_t *metadata;
static double due_at;

void
survey_open(void)
{
	/* We refresh the metadata ourselves. */
	static const char *const fixed[] = {"isolation.level",
										"read_committed",
										"allow.auto.create.topics",
										"false",
										REFRESH_SETTING,
										"300000",
										NULL};
	rd_kafka_conf_t *conf = client_conf(&client, (const char *const[]){NULL});
	char error[MAX_PROBLEM_BYTES];

	client_set(conf, fixed);
	handle = rd_kafka_new(RD_KAFKA_CONSUMER, conf, error, sizeof(error));
	if (handle == NULL)
		pg_fatal("%s", error);
}

static void
forget_metadata(void)
{
	if (metadata != NULL)
		rd_kafka_metadata_destroy(metadata);
	metadata = NULL;
}

void
survey_close(void)
{
	forget_metadata();
	rd_kafka_destroy(handle);
}

bool
survey_due(void)
{
	return clock_now() >= due_at;
}

const char *
survey_cluster(void)
{
	static char problem[MAX_PROBLEM_BYTES];
	const char *interval = settings_get(REFRESH_SETTING);
	bool ok;

	forget_metadata();
	rd_kafka_poll(handle, 0);
	ok = cluster_metadata(handle, &metadata, problem);
	if (!ok)
		return problem;

	client_forget_problem(&client);
	due_at = clock_now() + strtod(interval ? interval : DEFAULT_REFRESH, NULL) / 1000;
	return NULL;
}

/*
 * Runs a statement with the sink's name and generation, perhaps a position, and a
 * list. It is no problem to be out of date, or to meet the locks of a batch.
 */
static bool
tell_database(PGconn *connection, const char *statement, const Definition *sink,
			  const char *position, const PartitionList *list, char *problem)
{
	PartitionArrays arrays = partition_arrays(list);
	const char *values[] = {sink->name,          sink->generation,
							arrays.topics.data,  arrays.numbers.data,
							arrays.offsets.data, position};
	PGresult *result =
		PQexecParams(connection, statement, lengthof(values) - (position == NULL), NULL,
					 values, NULL, NULL, 0);
	bool ok = !result_has_state(result, OUT_OF_DATE) &&
			  !result_has_state(result, LOCK_NOT_AVAILABLE) &&
			  result_ok(connection, result, problem);

	PQclear(result);
	partition_arrays_free(&arrays);
	return ok;
}

static bool
place_start(PGconn *connection, const Definition *sink, PartitionList *list,
			char *problem)
{
	return cluster_find_offsets(handle, strtoi64(sink->start_at, NULL, 10), list,
								problem) &&
		   tell_database(connection, PLACE_STATEMENT, sink, sink->start_at, list,
						 problem);
}

static bool
report_ends(PGconn *connection, const Definition *sink, PartitionList *list,
			char *problem)
{
	/* Only --once needs the ends. Otherwise the partitions that have a leader go on. */
	if (!cluster_find_offsets(handle, RD_KAFKA_OFFSET_END, list, problem))
	{
		if (options.once)
			return false;
		for (int i = 0; i < list->cnt; i++)
			list->elems[i].offset = RD_KAFKA_OFFSET_INVALID;
	}
	return tell_database(connection,
						 "SELECT schema_registry._sink_report($1, $2, $3, $4, $5)",
						 sink, NULL, list, problem);
}

PartitionList *
survey_sink(PGconn *connection, const Definition *sink, char *problem)
{
	PartitionList *list = rd_kafka_topic_partition_list_new(0);

	for (size_t i = 0; i < json_array_size(sink->topics); i++)
	{
		const char *topic = json_string_value(json_array_get(sink->topics, i));

		if (topic != NULL)
			cluster_find_partitions(metadata, topic, list, problem);
	}
	rd_kafka_topic_partition_list_sort(list, NULL, NULL);

	if ((sink->start_at == NULL || place_start(connection, sink, list, problem)) &&
		report_ends(connection, sink, list, problem))
		return list;

	rd_kafka_topic_partition_list_destroy(list);
	return NULL;
}
