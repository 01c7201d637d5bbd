/*
 * job.h
 *		What the supervisor does for one sink.
 */
#ifndef KAFKA_JOB_H
#define KAFKA_JOB_H

#include "programs/kafka/complaint.h"
#include "programs/kafka/connection.h"
#include "programs/kafka/worker.h"

/* --once gives up on a problem that lasts this long. */
#define ONCE_PATIENCE_SECONDS 5

/* The functions below take a row of this. */
#define LIST_SINKS                                                                     \
	"SELECT s.name, s.generation, to_json(s.topics), s.group_id, s.state, s.start_at," \
	"       s.keyed, t.lag, t.waiting, t.error"                                        \
	" FROM schema_registry._sinks() s LEFT JOIN"                                       \
	" (SELECT sink, sum(lag) AS lag, bool_or(state = 'waiting') AS waiting,"           \
	"         min(error) FILTER (WHERE state = 'stopped') AS error"                    \
	"  FROM schema_registry.sink_status GROUP BY sink) t ON t.sink = s.name"

enum
{
	SINK_NAME,
	SINK_GENERATION,
	SINK_TOPICS,
	SINK_GROUP_ID,
	SINK_STATE,
	SINK_START_AT,
	SINK_KEYED,
	SINK_LAG,
	SINK_WAITING,
	SINK_STOP_REASON
};

typedef struct Job
{
	char *name;
	char *group_id;
	char state[16]; /* as last logged */
	Worker *worker;
	SinkMetrics *metrics;
	Progress progress;

	Orders orders; /* the last that the worker got; none if partitions is NULL */
	int64 surveyed_generation;
	char survey_problem[MAX_PROBLEM_BYTES];

	Complaint problem;
	double restate_at;
	int64 records_done;
	double stalled_since; /* with a problem, and no record done */

	/* The supervisor's. */
	bool listed;  /* in this round */
	bool retired; /* to be ended */
	struct Job *next;
} Job;

extern Job *job_start(const char *name, const char *group_id);

/* After survey_cluster() has worked: passes any change on to the worker. */
extern void job_survey(Job *job, PGconn *connection, const PGresult *sinks, int row);

/* Brings the log, the metrics, sink_status and the job's progress up to date. */
extern void job_review(Job *job, PGconn *connection, const PGresult *sinks, int row,
					   const char *kafka_problem);

/* Whether job_review() would probably find it no longer behind. */
extern bool job_seems_done(const Job *job);

/* Tells the worker to end. Once it has, frees the job and returns true. */
extern bool job_end(Job *job);

#endif
