/*
 * worker.h
 *		The thread that runs one sink, as the supervisor sees it.
 */
#ifndef KAFKA_WORKER_H
#define KAFKA_WORKER_H

#include "programs/kafka/cluster.h"
#include "programs/kafka/metrics.h"

typedef struct Worker Worker;

typedef struct Orders
{
	int64 generation; /* of the sink's definition */
	bool running;
	bool keyed;
	PartitionList *partitions; /* all of the sink's, sorted, with their ends */
} Orders;

/* How far --once has come. */
typedef enum Progress
{
	PROGRESS_BEHIND,
	PROGRESS_CAUGHT_UP,
	PROGRESS_STUCK /* the rest has caught up */
} Progress;

/* metrics must outlive the worker. */
extern Worker *worker_start(const char *sink, const char *group, SinkMetrics *metrics);

/* Copies the orders. */
extern void worker_instruct(Worker *worker, const Orders *orders);

/* Copies what hinders the worker, or "", into MAX_PROBLEM_BYTES of problem. */
extern Progress worker_status(Worker *worker, char *problem);

/* Tells the thread to end. Once it has, frees the worker and returns true. */
extern bool worker_end(Worker *worker);

#endif
