/*
 * sink.h
 *		A sink at work: what its thread has, and the steps that it takes.
 */
#ifndef KAFKA_SINK_H
#define KAFKA_SINK_H

#include <stdatomic.h>

#include "programs/kafka/connection.h"
#include "programs/kafka/consumer.h"
#include "programs/kafka/metrics.h"

typedef struct Sink
{
	char *name;
	char generation[32];
	bool keyed;
	SinkMetrics *metrics;
	atomic_bool ending; /* the one field that another thread sets */

	Consumer consumer;
	PGconn *connection; /* or NULL */
	bool uncopied;      /* offsets have moved since the group got them */
	Complaint waiting;

	/* A step that fails says why here, unless it was only out of date. */
	char problem[MAX_PROBLEM_BYTES];
} Sink;

/*
 * A step that returns false has lost track of the stored offsets. Halt the consumer,
 * and begin again with sink_claim().
 */

/* Reads the offsets of the consumer's share, and starts fetching from them. */
extern bool sink_claim(Sink *sink);

/* Writes what the partitions from first on hold, as far as they are of one topic. */
extern bool sink_write(Sink *sink, Partition *first);

/* Has the database judge a partition that is out of range and holds nothing. */
extern bool sink_judge_range(Sink *sink, Partition *partition);

extern void sink_stop_partition(Sink *sink, Partition *partition, const char *reason);

/*
 * Runs a statement whose first two parameters are the sink's name and generation,
 * which this fills in. Meanwhile the consumer collects. NULL if it failed.
 */
extern PGresult *sink_call(Sink *sink, const char *statement, int count,
						   const char **values, const int *lengths, const int *formats);

#endif
