/*
 * cluster.c
 *		Questions to the brokers, about topics and offsets.
 */
#include "postgres_fe.h"

#include <regex.h>

#include "programs/common/log.h"
#include "programs/kafka/client.h"
#include "programs/kafka/cluster.h"

#define TIMEOUT_MS 4000

static bool
fail(rd_kafka_t *handle, const char *action, rd_kafka_resp_err_t error, char *problem)
{
	char cause[MAX_PROBLEM_BYTES];
	bool unreachable = error == RD_KAFKA_RESP_ERR__TRANSPORT ||
					   error == RD_KAFKA_RESP_ERR__TIMED_OUT ||
					   error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;

	if (!unreachable)
		strlcpy(cause, rd_kafka_err2str(error), sizeof(cause));
	else if (!client_problem(rd_kafka_opaque(handle), cause))
		strlcpy(cause, "no broker answers. Check their addresses and security.protocol",
				sizeof(cause));
	snprintf(problem, MAX_PROBLEM_BYTES, "could not %s: %s", action, cause);
	return false;
}

bool
cluster_same_partitions(const PartitionList *a, const PartitionList *b)
{
	if (a->cnt != b->cnt)
		return false;
	for (int i = 0; i < a->cnt; i++)
		if (a->elems[i].partition != b->elems[i].partition ||
			strcmp(a->elems[i].topic, b->elems[i].topic) != 0)
			return false;
	return true;
}

bool
cluster_metadata(rd_kafka_t *handle, const rd_kafka_metadata_t **metadata,
				 char *problem)
{
	rd_kafka_resp_err_t error =
		rd_kafka_metadata(handle, true, NULL, metadata, TIMEOUT_MS);

	return !error || fail(handle, "reach Kafka", error, problem);
}

static bool
add_topic(const rd_kafka_metadata_topic_t *topic, PartitionList *list, char *problem)
{
	if (topic->err)
	{
		snprintf(problem, MAX_PROBLEM_BYTES, "topic \"%s\": %s", topic->topic,
				 rd_kafka_err2str(topic->err));
		return false;
	}
	if (rd_kafka_topic_partition_list_find(list, topic->topic, 0) == NULL)
		rd_kafka_topic_partition_list_add_range(list, topic->topic, 0,
												topic->partition_cnt - 1);
	return true;
}

static bool
add_matching_topics(const rd_kafka_metadata_t *metadata, const char *pattern,
					PartitionList *list, char *problem)
{
	regex_t compiled;
	bool ok = true;

	/* Java and PostgreSQL have these classes. Here they would silently match letters.
	 */
	for (const char *c = pattern; (c = strchr(c, '\\')) != NULL && c[1] != '\0'; c += 2)
		ok &= c[1] != 'd' && c[1] != 'D';

	if (!ok || regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
	{
		snprintf(problem, MAX_PROBLEM_BYTES,
				 "\"%s\" is not a POSIX extended regular expression%s", pattern,
				 ok ? "" : ". Write [0-9] for a digit");
		return false;
	}

	for (int i = 0; i < metadata->topic_cnt; i++)
	{
		const rd_kafka_metadata_topic_t *topic = &metadata->topics[i];

		/* Kafka's own topics, such as __consumer_offsets, are read only by name. */
		if (strncmp(topic->topic, "__", 2) != 0 &&
			regexec(&compiled, topic->topic, 0, NULL, 0) == 0)
			ok &= add_topic(topic, list, problem);
	}
	regfree(&compiled);
	return ok;
}

bool
cluster_find_partitions(const rd_kafka_metadata_t *metadata, const char *topic,
						PartitionList *list, char *problem)
{
	if (topic[0] == '^')
		return add_matching_topics(metadata, topic, list, problem);

	for (int i = 0; i < metadata->topic_cnt; i++)
		if (strcmp(metadata->topics[i].topic, topic) == 0)
			return add_topic(&metadata->topics[i], list, problem);

	snprintf(problem, MAX_PROBLEM_BYTES,
			 "topic \"%s\" does not exist, or this Kafka user may not describe it",
			 topic);
	return false;
}

static bool
list_offsets(rd_kafka_t *handle, int64 position, PartitionList *list, char *problem)
{
	rd_kafka_resp_err_t error;

	for (int i = 0; i < list->cnt; i++)
		list->elems[i].offset = position;

	error = rd_kafka_offsets_for_times(handle, list, TIMEOUT_MS);
	for (int i = 0; i < list->cnt && !error; i++)
		error = list->elems[i].err;
	return !error || fail(handle, "look up offsets", error, problem);
}

bool
cluster_find_offsets(rd_kafka_t *handle, int64 position, PartitionList *list,
					 char *problem)
{
	PartitionList *ends;
	bool ok;

	if (list->cnt == 0)
		return true;
	if (position < 0)
		return list_offsets(handle, position, list, problem);

	/* The ends come first, so that a record that arrives in between is not skipped. */
	ends = rd_kafka_topic_partition_list_copy(list);
	ok = list_offsets(handle, RD_KAFKA_OFFSET_END, ends, problem) &&
		 list_offsets(handle, position, list, problem);
	for (int i = 0; ok && i < list->cnt; i++)
		if (list->elems[i].offset < 0)
			list->elems[i].offset = ends->elems[i].offset;
	rd_kafka_topic_partition_list_destroy(ends);
	return ok;
}

bool
cluster_watermarks(rd_kafka_t *handle, const char *topic, int32 partition, int64_t *low,
				   int64_t *high, char *problem)
{
	rd_kafka_resp_err_t error = rd_kafka_query_watermark_offsets(
		handle, topic, partition, low, high, TIMEOUT_MS);

	return !error || fail(handle, "look up offsets", error, problem);
}

static int64
tombstone_time(const rd_kafka_ConfigResource_t *topic)
{
	size_t count;
	const rd_kafka_ConfigEntry_t **entries =
		rd_kafka_ConfigResource_configs(topic, &count);
	bool compacted = false;
	int64 time = -1;

	for (size_t i = 0; i < count; i++)
	{
		const char *name = rd_kafka_ConfigEntry_name(entries[i]);
		const char *value = rd_kafka_ConfigEntry_value(entries[i]);

		if (value != NULL && strcmp(name, "cleanup.policy") == 0)
			compacted = strstr(value, "compact") != NULL;
		if (value != NULL && strcmp(name, "delete.retention.ms") == 0)
			time = strtoi64(value, NULL, 10);
	}
	return compacted ? time : -1;
}

/* The answer about each topic of a list whose topics are grouped. */
static rd_kafka_event_t *
describe_topics(rd_kafka_t *handle, int32 broker, const PartitionList *list)
{
	rd_kafka_ConfigResource_t **topics = pg_malloc(list->cnt * sizeof(*topics));
	rd_kafka_AdminOptions_t *request =
		rd_kafka_AdminOptions_new(handle, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS);
	rd_kafka_queue_t *queue = rd_kafka_queue_new(handle);
	rd_kafka_event_t *answer;
	size_t count = 0;

	for (int i = 0; i < list->cnt; i++)
		if (i == 0 || strcmp(list->elems[i].topic, list->elems[i - 1].topic) != 0)
			topics[count++] = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC,
														  list->elems[i].topic);

	rd_kafka_AdminOptions_set_request_timeout(request, TIMEOUT_MS, NULL, 0);
	rd_kafka_AdminOptions_set_broker(request, broker, NULL, 0);
	rd_kafka_DescribeConfigs(handle, topics, count, request, queue);
	answer = rd_kafka_queue_poll(queue, -1);

	rd_kafka_queue_destroy(queue);
	rd_kafka_AdminOptions_destroy(request);
	rd_kafka_ConfigResource_destroy_array(topics, count);
	free(topics);
	return answer;
}

bool
cluster_tombstone_times(rd_kafka_t *handle, const rd_kafka_metadata_t *metadata,
						const PartitionList *list, int64 *times, char *problem)
{
	/* Any broker knows. By default the question would wait for a controller. */
	int32 broker = metadata->broker_cnt > 0 ? metadata->brokers[0].id : -1;
	rd_kafka_event_t *answer = describe_topics(handle, broker, list);
	rd_kafka_resp_err_t error = rd_kafka_event_error(answer);
	const rd_kafka_ConfigResource_t **topics = NULL;
	size_t count = 0;

	for (int i = 0; i < list->cnt; i++)
		times[i] = -1;
	if (!error)
		topics = rd_kafka_DescribeConfigs_result_resources(answer, &count);

	for (size_t t = 0; t < count && !error; t++)
	{
		const char *name = rd_kafka_ConfigResource_name(topics[t]);
		int64 time = tombstone_time(topics[t]);

		if (rd_kafka_ConfigResource_error(topics[t]) ==
			RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
			log_message("without DescribeConfigs on topic \"%s\", tombstones that "
						"expire unread go unnoticed",
						name);
		else
			error = rd_kafka_ConfigResource_error(topics[t]);

		for (int i = 0; i < list->cnt; i++)
			if (strcmp(list->elems[i].topic, name) == 0)
				times[i] = time;
	}
	rd_kafka_event_destroy(answer);

	return !error || error == RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE ||
		   fail(handle, "read the topics' settings", error, problem);
}
