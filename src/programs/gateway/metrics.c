/*
 * metrics.c
 *		Counters for Prometheus.
 *
 * Labels come from the table of routes and never from a request. That bounds the
 * number of series, and keeps subjects' names out of an endpoint open to all.
 */
#include "postgres_fe.h"

#include <pthread.h>

#include "lib/stringinfo.h"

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
describe(StringInfo out, const char *name, const char *type, const char *help)
{
	appendStringInfo(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void
append_gauge(StringInfo out, const char *name, int value, const char *help)
{
	describe(out, name, "gauge", help);
	appendStringInfo(out, "%s %d\n", name, value);
}

static void
append_requests(StringInfo out)
{
	describe(out, PREFIX "requests_total", "counter", "Requests answered.");
	for (const Counter *counter = counters; counter != NULL; counter = counter->next)
		appendStringInfo(
			out,
			PREFIX
			"requests_total{method=\"%s\",route=\"%s\",status=\"%u\"} " UINT64_FORMAT
			"\n",
			counter->route ? counter->route->method : "",
			counter->route ? counter->route->pattern : "", counter->status,
			counter->count);

	describe(out, DURATION, "histogram", "Time from a request's headers to its reply.");
	for (size_t i = 0; i < lengthof(buckets); i++)
		appendStringInfo(out, DURATION "_bucket{le=\"%g\"} " UINT64_FORMAT "\n",
						 bucket_bounds[i], buckets[i]);
	appendStringInfo(out, DURATION "_bucket{le=\"+Inf\"} " UINT64_FORMAT "\n",
					 total_count);
	appendStringInfo(out, DURATION "_sum %f\n", total_seconds);
	appendStringInfo(out, DURATION "_count " UINT64_FORMAT "\n", total_count);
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
	append_gauge(&out, PREFIX "pool_size", options.pool_size,
				 "The limit on database connections.");
	append_gauge(&out, PREFIX "pool_busy", busy, "Database connections in use.");
	append_gauge(&out, PREFIX "pool_waiting", waiting,
				 "Requests waiting for a database connection.");
	return out.data;
}
