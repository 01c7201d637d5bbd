/*
 * metrics.c
 *		Counters for Prometheus.
 *
 * Labels come from the table of routes and never from a request. That bounds the
 * number of series, and keeps subjects' names out of an endpoint open to all.
 */
#include "postgres_fe.h"

#include <pthread.h>

#include "programs/common/prometheus.h"
#include "programs/gateway/metrics.h"
#include "programs/gateway/options.h"
#include "programs/gateway/pool.h"

#define PREFIX "schema_registry_gateway_"
#define DURATION PREFIX "request_duration_seconds"

typedef struct Counter
{
	const Route *route;
	unsigned status;
	uint64 count;
	struct Counter *next;
} Counter;

static const double bucket_bounds[] = {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05,
									   0.1,    0.25,  0.5,    1,     2.5,  10};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Counter *counters;
static uint64 buckets[lengthof(bucket_bounds)];
static uint64 total_count;
static double total_seconds;

static Counter *
find_counter(const Route *route, unsigned status)
{
	Counter *counter;

	for (counter = counters; counter != NULL; counter = counter->next)
		if (counter->route == route && counter->status == status)
			return counter;

	counter = pg_malloc(sizeof(Counter));
	*counter = (Counter){.route = route, .status = status, .next = counters};
	counters = counter;
	return counter;
}

void
metrics_count(const Route *route, unsigned status, double seconds)
{
	pthread_mutex_lock(&lock);
	find_counter(route, status)->count++;
	for (size_t i = 0; i < lengthof(buckets); i++)
		buckets[i] += seconds <= bucket_bounds[i];
	total_count++;
	total_seconds += seconds;
	pthread_mutex_unlock(&lock);
}

static void
append_requests(StringInfo out)
{
	char label[16];

	prometheus_describe(out, PREFIX "requests_total", "counter", "Requests answered.");
	for (const Counter *counter = counters; counter != NULL; counter = counter->next)
	{
		snprintf(label, sizeof(label), "%u", counter->status);
		prometheus_sample(out, PREFIX "requests_total", (double) counter->count,
						  "method", counter->route ? counter->route->method : "",
						  "route", counter->route ? counter->route->pattern : "",
						  "status", label, NULL);
	}

	prometheus_describe(out, DURATION, "histogram",
						"Time from a request's headers to its reply.");
	for (size_t i = 0; i < lengthof(buckets); i++)
	{
		snprintf(label, sizeof(label), "%g", bucket_bounds[i]);
		prometheus_sample(out, DURATION "_bucket", (double) buckets[i], "le", label,
						  NULL);
	}
	prometheus_sample(out, DURATION "_bucket", (double) total_count, "le", "+Inf",
					  NULL);
	prometheus_sample(out, DURATION "_sum", total_seconds, NULL);
	prometheus_sample(out, DURATION "_count", (double) total_count, NULL);
}

char *
metrics_text(void)
{
	StringInfoData out;
	int busy;
	int waiting;

	initStringInfo(&out);
	pthread_mutex_lock(&lock);
	append_requests(&out);
	pthread_mutex_unlock(&lock);

	pool_usage(&busy, &waiting);
	prometheus_gauge(&out, PREFIX "pool_size", options.pool_size,
					 "The limit on database connections.");
	prometheus_gauge(&out, PREFIX "pool_busy", busy, "Database connections in use.");
	prometheus_gauge(&out, PREFIX "pool_waiting", waiting,
					 "Requests waiting for a database connection.");
	return out.data;
}
