/*
 * consumer.c
 *		A sink's Kafka consumer.
 *
 * The group only shares out the partitions. Nothing is fetched until the database has
 * said from where, and the group's own offsets are never read.
 */
#include "postgres_fe.h"

#include "programs/common/clock.h"
#include "programs/kafka/consumer.h"
#include "programs/kafka/options.h"

#define FIRST_BATCH_RECORDS 12500
#define MIN_BATCH_RECORDS 10
#define MAX_BATCH_RECORDS 50000
#define SLOW_BATCH_SECONDS 2.0
#define BATCH_BYTES (8 * 1024 * 1024)
#define RETRY_SECONDS 1.0
#define SEEK_TIMEOUT_MS 2000

/* See wake_fetchers(). A record counts as its value and what librdkafka adds to it. */
#define FIRST_WITH_QUEUE_BACKOFF 0x020200ff
#define WAKE_BYTES (2 * 1024 * 1024)
#define RECORD_OVERHEAD 400

/* clang-format off */
static const char *const default_settings[] = {
	/* Memory: the queue, plus one fetch from each broker once it is decompressed. */
	"queued.min.messages", "40000",
	"queued.max.messages.kbytes", "16384",
	"fetch.max.bytes", "1048576",
	"fetch.queue.backoff.ms", "10",

	/* A broker sends a larger record all the same. */
	"receive.message.max.bytes", "1000000000",

	/* Other requests to a broker queue up behind a fetch that waits. */
	"fetch.wait.max.ms", "100",

	"session.timeout.ms", "10000",
	"heartbeat.interval.ms", "1000",
	"check.crcs", "true",
	REFRESH_SETTING, DEFAULT_REFRESH,
	"metadata.max.age.ms", "900000",
	NULL};

static const char *const fixed_settings[] = {
	"isolation.level", "read_committed",
	"auto.offset.reset", "error",
	"enable.auto.commit", "false",
	"enable.auto.offset.store", "false",
	"enable.partition.eof", "true",
	"allow.auto.create.topics", "false",

	/* The default would give every topic of one partition to the same program. */
	"partition.assignment.strategy", "roundrobin",

	/* Users raise it for relays. Here it would only force larger fetches. */
	"message.max.bytes", "1000000",
	NULL};
/* clang-format on */

static void
replace_list(PartitionList **list, PartitionList *replacement)
{
	if (*list != NULL)
		rd_kafka_topic_partition_list_destroy(*list);
	*list = replacement;
}

void
consumer_halt(Consumer *consumer)
{
	PartitionList *none = rd_kafka_topic_partition_list_new(0);

	rd_kafka_assign(consumer->handle, none);
	rd_kafka_topic_partition_list_destroy(none);
	consumer->fetching = false;
}

static void
take_share(Consumer *consumer, const PartitionList *share)
{
	replace_list(&consumer->share, rd_kafka_topic_partition_list_copy(share));
	rd_kafka_topic_partition_list_sort(consumer->share, NULL, NULL);
	consumer_halt(consumer);
}

static void
on_rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t event, PartitionList *share,
			 void *client)
{
	Consumer *consumer = ((Client *) client)->owner;

	if (event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS)
	{
		take_share(consumer, share);
		return;
	}
	replace_list(&consumer->share, NULL);
	rd_kafka_assign(handle, NULL);
	consumer->fetching = false;
}

/* Only a copy has failed, and the next one makes up for it. */
static void
on_commit(rd_kafka_t *handle, rd_kafka_resp_err_t error, PartitionList *offsets,
		  void *client)
{
}

bool
consumer_open(Consumer *consumer, const char *group, char *problem)
{
	rd_kafka_conf_t *conf = client_conf(&consumer->client, default_settings);

	consumer->client.owner = consumer;
	consumer->batch_records = FIRST_BATCH_RECORDS;
	client_set(conf, fixed_settings);
	rd_kafka_conf_set(conf, "group.id", group, NULL, 0);
	rd_kafka_conf_set_rebalance_cb(conf, on_rebalance);
	rd_kafka_conf_set_offset_commit_cb(conf, on_commit);

	consumer->handle =
		rd_kafka_new(RD_KAFKA_CONSUMER, conf, problem, MAX_PROBLEM_BYTES);
	if (consumer->handle == NULL)
	{
		rd_kafka_conf_destroy(conf);
		return false;
	}
	rd_kafka_poll_set_consumer(consumer->handle);
	return true;
}

void
consumer_close(Consumer *consumer)
{
	if (consumer->handle != NULL)
	{
		rd_kafka_consumer_close(consumer->handle);
		rd_kafka_destroy(consumer->handle);
	}
	consumer->handle = NULL;
	consumer->fetching = false;
	replace_list(&consumer->topics, NULL);
	replace_list(&consumer->share, NULL);
	partitions_clear(&consumer->partitions);
}

static bool
succeeded(const char *action, rd_kafka_resp_err_t error, char *problem)
{
	if (error)
		snprintf(problem, MAX_PROBLEM_BYTES, "could not %s: %s", action,
				 rd_kafka_err2str(error));
	return !error;
}

bool
consumer_subscribe(Consumer *consumer, const PartitionList *all, char *problem)
{
	PartitionList *topics;
	rd_kafka_resp_err_t error;

	/*
	 * A short run would spend seconds on joining, and disturb the group twice. If a
	 * member writes the same records, the offsets in the database let only one pass.
	 */
	if (options.once)
	{
		take_share(consumer, all);
		return true;
	}

	topics = rd_kafka_topic_partition_list_new(0);
	for (int i = 0; i < all->cnt; i++)
		if (all->elems[i].partition == 0)
			rd_kafka_topic_partition_list_add(topics, all->elems[i].topic, 0);

	if (consumer->topics != NULL && cluster_same_partitions(topics, consumer->topics))
		error = RD_KAFKA_RESP_ERR_NO_ERROR;
	else if (topics->cnt == 0)
		error = rd_kafka_unsubscribe(consumer->handle);
	else
		error = rd_kafka_subscribe(consumer->handle, topics);

	replace_list(&consumer->topics, topics);
	if (error)
		replace_list(&consumer->topics, NULL);
	return succeeded("subscribe", error, problem);
}

static void
add_to_list(PartitionList *list, const Partition *partition, int64 offset)
{
	rd_kafka_topic_partition_list_add(list, partition->topic, partition->number)
		->offset = offset;
}

/* The partitions in a state, at their positions. */
static PartitionList *
list_in_state(const Partitions *all, PartitionState state)
{
	PartitionList *list = rd_kafka_topic_partition_list_new(all->count);

	for (int i = 0; i < all->count; i++)
		if (all->items[i].state == state)
			add_to_list(list, &all->items[i], all->items[i].position);
	return list;
}

bool
consumer_fetch(Consumer *consumer, char *problem)
{
	PartitionList *list = list_in_state(&consumer->partitions, PARTITION_FETCHING);
	rd_kafka_resp_err_t error;

	/* A pause outlives the assignment. */
	rd_kafka_resume_partitions(consumer->handle, list);
	error = rd_kafka_assign(consumer->handle, list);
	rd_kafka_topic_partition_list_destroy(list);

	consumer->fetching = !error;
	return succeeded("start fetching", error, problem);
}

void
consumer_suspend(Consumer *consumer, Partition *partition, PartitionState state)
{
	PartitionList *list = rd_kafka_topic_partition_list_new(1);

	add_to_list(list, partition, partition->position);
	rd_kafka_pause_partitions(consumer->handle, list);
	rd_kafka_topic_partition_list_destroy(list);

	partition->state = state;
	partition->retry_at = clock_now() + RETRY_SECONDS;
}

void
consumer_resume_due(Consumer *consumer)
{
	double now = clock_now();

	for (int i = 0; i < consumer->partitions.count && consumer->fetching; i++)
	{
		Partition *partition = &consumer->partitions.items[i];
		PartitionList *list;
		rd_kafka_error_t *error;

		if (partition->state != PARTITION_WAITING || now < partition->retry_at)
			continue;

		/* The seek discards whatever the resumption has begun to fetch. */
		list = rd_kafka_topic_partition_list_new(1);
		add_to_list(list, partition, partition->position);
		rd_kafka_resume_partitions(consumer->handle, list);
		error = rd_kafka_seek_partitions(consumer->handle, list, SEEK_TIMEOUT_MS);
		if (error != NULL || list->elems[0].err)
			consumer_halt(consumer);
		partition->state = PARTITION_FETCHING;

		rd_kafka_error_destroy(error);
		rd_kafka_topic_partition_list_destroy(list);
	}
}

/*
 * Once its queue has been full, an old librdkafka fetches again only after a second,
 * however soon the queue drains. Any request to the broker ends that sleep, so we
 * send a cheap one and do not wait for the answer.
 */
static void
wake_fetchers(Consumer *consumer)
{
	PartitionList *list = list_in_state(&consumer->partitions, PARTITION_FETCHING);

	for (int i = 0; i < list->cnt; i++)
		list->elems[i].offset = RD_KAFKA_OFFSET_END;
	rd_kafka_offsets_for_times(consumer->handle, list, 0);
	rd_kafka_topic_partition_list_destroy(list);
}

static bool
accept_event(Consumer *consumer, const rd_kafka_message_t *event, char *problem)
{
	Partition *partition;
	const char *reason =
		"the record is too large for PostgreSQL. seek_sink can skip it";

	if (event->rkt == NULL || event->partition < 0)
	{
		strlcpy(problem, rd_kafka_message_errstr(event), MAX_PROBLEM_BYTES);
		return false;
	}

	partition = partitions_find(&consumer->partitions, rd_kafka_topic_name(event->rkt),
								event->partition);
	if (!consumer->fetching || partition == NULL ||
		partition->state != PARTITION_FETCHING)
		return true;

	switch (event->err)
	{
		case RD_KAFKA_RESP_ERR_NO_ERROR:
			partition->readable = true;
			partition->at_end = false;
			consumer->unannounced += (int64) event->len + RECORD_OVERHEAD;
			if (event->offset < partition->position ||
				partition_hold(&consumer->partitions, partition, event))
				return true;
			break;

		/* This passes the transaction markers and aborted records at the end. */
		case RD_KAFKA_RESP_ERR__PARTITION_EOF:
			partition->readable = partition->at_end = true;
			partition->position = Max(partition->position, event->offset);
			return true;

		case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
			partition->state = PARTITION_OUT_OF_RANGE;
			return true;

		default:
			reason = rd_kafka_message_errstr(event);
			break;
	}

	/* librdkafka might carry on after what it could not read. */
	snprintf(problem, MAX_PROBLEM_BYTES,
			 "topic \"%s\", partition %d, offset " INT64_FORMAT ": %s",
			 partition->topic, partition->number, partition->position, reason);
	partition->readable = false;
	consumer_suspend(consumer, partition, PARTITION_WAITING);
	return false;
}

bool
consumer_full(const Consumer *consumer)
{
	return consumer->fetching &&
		   (consumer->partitions.record_count >= consumer->batch_records ||
			consumer->partitions.bytes >= BATCH_BYTES);
}

void
consumer_pace(Consumer *consumer, int records, double seconds, bool written)
{
	if (!written || seconds > SLOW_BATCH_SECONDS)
		consumer->batch_records = Max(records / 4, MIN_BATCH_RECORDS);
	else if (seconds < SLOW_BATCH_SECONDS / 4)
		consumer->batch_records = Min(consumer->batch_records * 2, MAX_BATCH_RECORDS);
}

bool
consumer_collect(Consumer *consumer, int wait_ms, char *problem)
{
	rd_kafka_message_t *event;
	bool ok = true;

	while (ok && !consumer_full(consumer) &&
		   (event = rd_kafka_consumer_poll(consumer->handle, wait_ms)) != NULL)
	{
		ok = accept_event(consumer, event, problem);
		rd_kafka_message_destroy(event);
		wait_ms = 0;
	}

	if (consumer->unannounced >= WAKE_BYTES &&
		rd_kafka_version() < FIRST_WITH_QUEUE_BACKOFF)
	{
		wake_fetchers(consumer);
		consumer->unannounced = 0;
	}
	return ok;
}

int64
consumer_end_offset(Consumer *consumer, const Partition *partition)
{
	int64_t low;
	int64_t high = -1;

	if (!partition->at_end)
		rd_kafka_get_watermark_offsets(consumer->handle, partition->topic,
									   partition->number, &low, &high);
	return Max(high, partition->position);
}

void
consumer_copy_offsets(Consumer *consumer)
{
	const Partitions *all = &consumer->partitions;
	PartitionList *list = rd_kafka_topic_partition_list_new(all->count);

	for (int i = 0; i < all->count; i++)
		if (all->items[i].state != PARTITION_STOPPED)
			add_to_list(list, &all->items[i], all->items[i].stored);
	if (list->cnt > 0 && consumer->share != NULL)
		rd_kafka_commit(consumer->handle, list, true);
	rd_kafka_topic_partition_list_destroy(list);
}
