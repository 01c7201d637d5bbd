/*
 * sink_call.c
 *		Waiting for the database without neglecting Kafka.
 *
 * Every call is a transaction of its own, so a program that is frozen holds no lock.
 */
#include "postgres_fe.h"

#include <poll.h>

#include "programs/common/clock.h"
#include "programs/kafka/sink.h"

#define COLLECT_INTERVAL_MS 10

/*
 * A consumer that is full cannot poll, and one that does not poll holds up its group
 * and is thrown out in the end. After this long, it gives up what it has fetched.
 */
#define PATIENCE_SECONDS 3.0

/* How long a statement may take to finish when the sink is told to end. */
#define ENDING_SECONDS 1.0

/* False if the connection is lost, or is to be abandoned. */
static bool
await_result(Sink *sink, double started)
{
	struct pollfd socket = {.fd = PQsocket(sink->connection), .events = POLLIN};
	Consumer *consumer = &sink->consumer;

	while (PQisBusy(sink->connection))
	{
		double waited = clock_now() - started;

		if (sink->ending && waited > ENDING_SECONDS)
			return false;
		if (consumer_full(consumer) && waited > PATIENCE_SECONDS)
			consumer_halt(consumer);
		consumer_collect(consumer, 0, sink->problem);

		if (poll(&socket, 1, COLLECT_INTERVAL_MS) > 0 &&
			!PQconsumeInput(sink->connection))
			return false;
	}
	return true;
}

PGresult *
sink_call(Sink *sink, const char *statement, int count, const char **values,
		  const int *lengths, const int *formats)
{
	double started = clock_now();
	PGresult *result = NULL;
	PGresult *next;
	bool alive;

	values[0] = sink->name;
	values[1] = sink->generation;
	alive = PQsendQueryParams(sink->connection, statement, count, NULL, values, lengths,
							  formats, 0);

	/* The last result counts: a commit can fail after the rows have come. */
	while (alive && (alive = await_result(sink, started)) &&
		   (next = PQgetResult(sink->connection)) != NULL)
	{
		PQclear(result);
		result = next;
	}
	alive = alive && PQstatus(sink->connection) == CONNECTION_OK;

	if (alive && PQresultStatus(result) == PGRES_TUPLES_OK)
		return result;

	if (!sink->ending && !result_has_state(result, OUT_OF_DATE) &&
		result_ok(sink->connection, result, sink->problem))
		result_ok(sink->connection, NULL, sink->problem);
	PQclear(result);
	if (!alive)
	{
		PQfinish(sink->connection);
		sink->connection = NULL;
	}
	return NULL;
}
