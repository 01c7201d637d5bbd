/*
 * metrics.c
 *		What --listen serves.
 *
 * A stopped sink is a metric, and leaves the program healthy: a restart, which is
 * what follows a failed check, would not help it.
 */
#include "postgres_fe.h"

#include <pthread.h>

#include "programs/common/clock.h"
#include "programs/common/prometheus.h"
#include "programs/kafka/metrics.h"

#define PREFIX "schema_registry_kafka_"
#define HEALTH_LASTS_SECONDS 60

static const struct
{
	const char *name;
	const char *type;
	size_t field;
	const char *help;
} sink_metrics[] = {
	{PREFIX "sink_written_total", "counter", offsetof(SinkMetrics, written),
	 "Records that this program has written."},
	{PREFIX "sink_rejected_total", "counter", offsetof(SinkMetrics, rejected),
	 "Records that this program has set aside."},
	{PREFIX "sink_batches_total", "counter", offsetof(SinkMetrics, batches),
	 "Batches that this program has committed."},
	{PREFIX "sink_lag", "gauge", offsetof(SinkMetrics, lag),
	 "Offsets yet to be read, in all partitions."},
	{PREFIX "sink_waiting", "gauge", offsetof(SinkMetrics, waiting),
	 "1 if a partition is waiting."},
	{PREFIX "sink_stopped", "gauge", offsetof(SinkMetrics, stopped),
	 "1 if a partition has stopped on an error."},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static SinkMetrics *sinks;
static const char *unreachable = "the program is starting";
static double checked_at;

SinkMetrics *
metrics_add_sink(const char *sink)
{
	SinkMetrics *metrics = pg_malloc0(sizeof(SinkMetrics));

	metrics->sink = pg_strdup(sink);
	pthread_mutex_lock(&lock);
	metrics->next = sinks;
	sinks = metrics;
	pthread_mutex_unlock(&lock);
	return metrics;
}

void
metrics_remove_sink(SinkMetrics *metrics)
{
	SinkMetrics **link = &sinks;

	pthread_mutex_lock(&lock);
	while (*link != metrics)
		link = &(*link)->next;
	*link = metrics->next;
	pthread_mutex_unlock(&lock);
	free(metrics->sink);
	free(metrics);
}

void
metrics_set_health(const char *problem)
{
	pthread_mutex_lock(&lock);
	unreachable = problem;
	checked_at = clock_now();
	pthread_mutex_unlock(&lock);
}

static bool
healthy(StringInfo reason)
{
	pthread_mutex_lock(&lock);
	if (unreachable != NULL)
		appendStringInfoString(reason, unreachable);
	else if (clock_now() > checked_at + HEALTH_LASTS_SECONDS)
		appendStringInfoString(reason, "the database does not answer");
	pthread_mutex_unlock(&lock);
	return reason->len == 0;
}

static void
append_metrics(StringInfo out)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < lengthof(sink_metrics); i++)
	{
		prometheus_describe(out, sink_metrics[i].name, sink_metrics[i].type,
							sink_metrics[i].help);
		for (SinkMetrics *sink = sinks; sink != NULL; sink = sink->next)
			prometheus_sample(
				out, sink_metrics[i].name,
				(double) *(_Atomic int64 *) ((char *) sink + sink_metrics[i].field),
				"sink", sink->sink, NULL);
	}
	pthread_mutex_unlock(&lock);
}

const Monitor kafka_monitor = {healthy, append_metrics};
