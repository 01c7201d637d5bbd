/*
 * worker.c
 *		The thread that runs one sink.
 *
 * It has a consumer and a connection of its own, so that no sink holds up another.
 * There is one way to recover from anything: halt, and claim the partitions again.
 */
#include "postgres_fe.h"

#include <pthread.h>

#include "common/logging.h"

#include "programs/common/clock.h"
#include "programs/kafka/options.h"
#include "programs/kafka/sink.h"
#include "programs/kafka/worker.h"

#define IDLE_WAIT_MS 100
#define FIRST_ORDERS_WAIT_US 10000

/* The least time between two writes of a topic, unless a full batch is waiting. */
#define LINGER_SECONDS 0.02

#define COPY_SECONDS 1.0
#define JOIN_SECONDS 30.0
#define MIN_BACKOFF_SECONDS 0.05
#define MAX_BACKOFF_SECONDS 2.0

/* A problem that has not come again for this long is over. */
#define PROBLEM_SECONDS 4.0

struct Worker
{
	pthread_t thread;
	char *group;
	atomic_bool ended;

	pthread_mutex_t lock; /* for the next three */
	Orders news;          /* none if its partitions are NULL */
	Progress progress;
	char problem[MAX_PROBLEM_BYTES];

	/* The rest is the thread's own. */
	Sink sink;
	char *label;
	Orders orders;
	bool subscribed;
	int next_to_write; /* an index: the topics take turns */
	double write_at;
	double copy_at;
	double claim_at;
	double unshared_since; /* or 0 */
	double backoff;
	double problem_until;
};

static void
discard_orders(Orders *orders)
{
	if (orders->partitions != NULL)
		rd_kafka_topic_partition_list_destroy(orders->partitions);
	orders->partitions = NULL;
}

static void
take_news(Worker *worker)
{
	Sink *sink = &worker->sink;
	Orders news;

	pthread_mutex_lock(&worker->lock);
	news = worker->news;
	worker->news.partitions = NULL;
	pthread_mutex_unlock(&worker->lock);
	if (news.partitions == NULL)
		return;

	discard_orders(&worker->orders);
	worker->orders = news;
	worker->subscribed = false;
	worker->claim_at = 0;
	snprintf(sink->generation, sizeof(sink->generation), INT64_FORMAT, news.generation);
	sink->keyed = news.keyed;
	if (sink->consumer.fetching)
		consumer_halt(&sink->consumer);
}

/* The group refuses us only once, and a broker only every few seconds. */
static bool
can_read(const Consumer *consumer)
{
	for (int i = 0; i < consumer->partitions.count; i++)
		if (consumer->partitions.items[i].state != PARTITION_STOPPED &&
			!consumer->partitions.items[i].readable)
			return false;
	return consumer->fetching;
}

static Progress
find_progress(const Consumer *consumer)
{
	Progress progress = PROGRESS_CAUGHT_UP;

	if (!can_read(consumer))
		return PROGRESS_BEHIND;

	for (int i = 0; i < consumer->partitions.count; i++)
	{
		const Partition *partition = &consumer->partitions.items[i];

		if (partition->state == PARTITION_STOPPED)
			progress = PROGRESS_STUCK;
		else if (partition->stored < partition->goal)
			return PROGRESS_BEHIND;
	}
	return progress;
}

static void
publish_status(Worker *worker)
{
	Sink *sink = &worker->sink;

	pthread_mutex_lock(&worker->lock);
	if (options.once && worker->news.partitions == NULL)
		worker->progress = find_progress(&sink->consumer);
	if (sink->problem[0] != '\0')
	{
		strlcpy(worker->problem, sink->problem, sizeof(worker->problem));
		worker->problem_until = clock_now() + PROBLEM_SECONDS;
	}
	else if (worker->problem[0] != '\0' && clock_now() > worker->problem_until &&
			 (can_read(&sink->consumer) || !worker->orders.running))
		worker->problem[0] = '\0';
	pthread_mutex_unlock(&worker->lock);
	sink->problem[0] = '\0';
}

static void
back_off(Worker *worker)
{
	Sink *sink = &worker->sink;

	if (sink->consumer.fetching)
		consumer_halt(&sink->consumer);
	worker->backoff =
		Min(Max(2 * worker->backoff, MIN_BACKOFF_SECONDS), MAX_BACKOFF_SECONDS);
	worker->claim_at = clock_now() + worker->backoff;
}

static void
note_long_wait(Worker *worker)
{
	if (worker->unshared_since == 0 || worker->orders.partitions->cnt == 0)
		worker->unshared_since = clock_now();

	/* Only this thread writes worker->problem, and the group's own reason is better. */
	if (clock_now() > worker->unshared_since + JOIN_SECONDS &&
		worker->problem[0] == '\0')
		snprintf(worker->sink.problem, MAX_PROBLEM_BYTES,
				 "the consumer group \"%s\" has not shared out its partitions",
				 worker->group);
}

/* Takes the next steps towards fetching. False if one has failed. */
static bool
prepare(Worker *worker)
{
	Sink *sink = &worker->sink;
	Consumer *consumer = &sink->consumer;

	if (consumer->handle == NULL)
	{
		worker->subscribed = false;
		if (!consumer_open(consumer, worker->group, sink->problem))
			return false;
	}
	if (!worker->subscribed)
	{
		if (!consumer_subscribe(consumer, worker->orders.partitions, sink->problem))
			return false;
		worker->subscribed = true;
	}
	if (consumer->share == NULL)
	{
		note_long_wait(worker);
		return true;
	}
	worker->unshared_since = 0;

	/* A custom plan would hold several copies of the batch. Triggers do not get this.
	 */
	if (sink->connection == NULL &&
		(sink->connection = connection_open(sink->problem)) != NULL)
		PQclear(PQexec(sink->connection, "SET plan_cache_mode = force_generic_plan"));
	worker->next_to_write = 0;
	return sink->connection != NULL && sink_claim(sink);
}

/* The first partition that has moved, from next_to_write on, or NULL. */
static Partition *
find_moved(Worker *worker)
{
	Partitions *all = &worker->sink.consumer.partitions;

	for (int i = worker->next_to_write; i < all->count; i++)
		if (partition_has_moved(&all->items[i]))
			return &all->items[i];
	return NULL;
}

static bool
write_next_topic(Worker *worker, Partition *first)
{
	Partitions *all = &worker->sink.consumer.partitions;
	int next = (int) (first - all->items);

	if (worker->next_to_write == 0)
		worker->write_at = clock_now() + LINGER_SECONDS;
	while (next < all->count && strcmp(all->items[next].topic, first->topic) == 0)
		next++;
	worker->next_to_write = next;

	if (!sink_write(&worker->sink, first))
		return false;
	worker->backoff = 0;
	return true;
}

static bool
judge_ranges(Sink *sink)
{
	Partitions *all = &sink->consumer.partitions;

	for (int i = 0; i < all->count; i++)
		if (all->items[i].state == PARTITION_OUT_OF_RANGE &&
			!partition_has_moved(&all->items[i]) &&
			!sink_judge_range(sink, &all->items[i]))
			return false;
	return true;
}

static void
copy_offsets(Worker *worker)
{
	if (worker->sink.uncopied)
		consumer_copy_offsets(&worker->sink.consumer);
	worker->sink.uncopied = false;
	worker->copy_at = clock_now() + COPY_SECONDS;
}

/* Writes one batch, or waits for one to form. False if a step has failed. */
static bool
advance(Worker *worker)
{
	Sink *sink = &worker->sink;
	Consumer *consumer = &sink->consumer;
	Partition *moved = find_moved(worker);
	int wait_ms = IDLE_WAIT_MS;

	if (worker->next_to_write > 0)
	{
		if (moved != NULL)
			return write_next_topic(worker, moved);
		worker->next_to_write = 0;
		wait_ms = 0;
	}
	else if (moved != NULL)
	{
		wait_ms = clock_remaining(worker->write_at);
		if (wait_ms == 0 || consumer_full(consumer))
			return write_next_topic(worker, moved);
	}

	if (clock_now() >= worker->copy_at)
		copy_offsets(worker);
	consumer_resume_due(consumer);
	consumer_collect(consumer, wait_ms, sink->problem);
	return judge_ranges(sink);
}

static void
stand_by(Worker *worker)
{
	Sink *sink = &worker->sink;
	int wait_ms = clock_remaining(worker->claim_at);

	if (wait_ms == 0 || wait_ms > IDLE_WAIT_MS)
		wait_ms = IDLE_WAIT_MS;
	if (sink->consumer.handle == NULL)
		pg_usleep(worker->orders.partitions == NULL ? FIRST_ORDERS_WAIT_US
													: wait_ms * 1000L);
	else
		consumer_collect(&sink->consumer, wait_ms, sink->problem);
}

static void *
run(void *argument)
{
	Worker *worker = argument;
	Sink *sink = &worker->sink;
	Consumer *consumer = &sink->consumer;

	while (!sink->ending)
	{
		bool ok = true;

		take_news(worker);
		if (consumer->handle != NULL && rd_kafka_fatal_error(consumer->handle, NULL, 0))
		{
			consumer_close(consumer);
			back_off(worker);
		}
		if (consumer->fetching)
			ok = advance(worker);
		else
		{
			if (worker->orders.running && clock_now() >= worker->claim_at)
				ok = prepare(worker);
			if (ok && !consumer->fetching)
				stand_by(worker);
		}
		if (!ok)
			back_off(worker);
		publish_status(worker);
	}

	PQfinish(sink->connection);
	copy_offsets(worker);
	consumer_close(consumer);
	worker->ended = true;
	return NULL;
}

Worker *
worker_start(const char *sink, const char *group, SinkMetrics *metrics)
{
	Worker *worker = pg_malloc0(sizeof(Worker));

	worker->group = pg_strdup(group);
	worker->label = psprintf("sink \"%s\"", sink);
	worker->sink.name = pg_strdup(sink);
	worker->sink.metrics = metrics;
	worker->sink.consumer.client.label = worker->label;
	pthread_mutex_init(&worker->lock, NULL);

	errno = pthread_create(&worker->thread, NULL, run, worker);
	if (errno != 0)
		pg_fatal("could not start a thread: %m");
	return worker;
}

void
worker_instruct(Worker *worker, const Orders *orders)
{
	pthread_mutex_lock(&worker->lock);
	discard_orders(&worker->news);
	worker->news = *orders;
	worker->news.partitions = rd_kafka_topic_partition_list_copy(orders->partitions);
	worker->progress = PROGRESS_BEHIND;
	pthread_mutex_unlock(&worker->lock);
}

Progress
worker_status(Worker *worker, char *problem)
{
	Progress progress;

	pthread_mutex_lock(&worker->lock);
	progress = worker->progress;
	strlcpy(problem, worker->problem, MAX_PROBLEM_BYTES);
	pthread_mutex_unlock(&worker->lock);
	return progress;
}

bool
worker_end(Worker *worker)
{
	worker->sink.ending = true;
	if (!worker->ended)
		return false;

	pthread_join(worker->thread, NULL);
	pthread_mutex_destroy(&worker->lock);
	discard_orders(&worker->news);
	discard_orders(&worker->orders);
	free(worker->sink.name);
	free(worker->label);
	free(worker->group);
	free(worker);
	return true;
}
