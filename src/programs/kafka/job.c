/*
 * job.c
 *		What the supervisor does for one sink.
 *
 * Only the supervisor reports problems to sink_status, which has room for one.
 */
#include "postgres_fe.h"

#include "programs/common/clock.h"
#include "programs/common/log.h"
#include "programs/kafka/job.h"
#include "programs/kafka/options.h"
#include "programs/kafka/survey.h"

/* A program that has died cannot withdraw the problem that it reported. */
#define RESTATE_SECONDS 30

Job *
job_start(const char *name, const char *group_id)
{
	char *group = psprintf("%s%s", options.group_prefix, group_id);
	Job *job = pg_malloc(sizeof(Job));

	log_message("sink \"%s\": starting, with the consumer group \"%s\"", name, group);
	*job = (Job){.name = pg_strdup(name),
				 .group_id = pg_strdup(group_id),
				 .state = "running",
				 .metrics = metrics_add_sink(name),
				 .surveyed_generation = -1,
				 .stalled_since = clock_now()};
	job->worker = worker_start(name, group, job->metrics);
	free(group);
	return job;
}

bool
job_end(Job *job)
{
	if (!worker_end(job->worker))
		return false;

	if (job->orders.partitions != NULL)
		rd_kafka_topic_partition_list_destroy(job->orders.partitions);
	metrics_remove_sink(job->metrics);
	free(job->group_id);
	free(job->name);
	free(job);
	return true;
}

static bool
has_value(const PGresult *sinks, int row, int column, const char *value)
{
	return strcmp(PQgetvalue(sinks, row, column), value) == 0;
}

/* Takes over the orders' partitions. */
static void
pass_on(Job *job, Orders orders)
{
	PartitionList *old = job->orders.partitions;

	if (old == NULL || orders.generation != job->orders.generation ||
		orders.running != job->orders.running ||
		!cluster_same_partitions(orders.partitions, old))
		worker_instruct(job->worker, &orders);

	job->orders = orders;
	if (old != NULL)
		rd_kafka_topic_partition_list_destroy(old);
}

void
job_survey(Job *job, PGconn *connection, const PGresult *sinks, int row)
{
	Definition definition = {
		.name = job->name,
		.generation = PQgetvalue(sinks, row, SINK_GENERATION),
		.topics = json_loads(PQgetvalue(sinks, row, SINK_TOPICS), 0, NULL)};
	Orders orders = {.generation = result_int64(sinks, row, SINK_GENERATION),
					 .running = has_value(sinks, row, SINK_STATE, "running"),
					 .keyed = has_value(sinks, row, SINK_KEYED, "t")};

	if (!PQgetisnull(sinks, row, SINK_START_AT))
		definition.start_at = PQgetvalue(sinks, row, SINK_START_AT);

	job->survey_problem[0] = '\0';
	orders.partitions = survey_sink(connection, &definition, job->survey_problem);
	json_decref(definition.topics);
	if (orders.partitions == NULL)
		return;

	if (orders.generation != job->surveyed_generation && orders.partitions->cnt == 0 &&
		job->survey_problem[0] == '\0')
		log_message("sink \"%s\": no topic matches yet", job->name);
	job->surveyed_generation = orders.generation;
	pass_on(job, orders);
}

static void
note_state(Job *job, const PGresult *sinks, int row)
{
	bool stopped = has_value(sinks, row, SINK_STATE, "stopped");

	job->metrics->lag = result_int64(sinks, row, SINK_LAG);
	job->metrics->waiting = has_value(sinks, row, SINK_WAITING, "t");
	job->metrics->stopped = !PQgetisnull(sinks, row, SINK_STOP_REASON);

	if (has_value(sinks, row, SINK_STATE, job->state))
		return;
	strlcpy(job->state, PQgetvalue(sinks, row, SINK_STATE), sizeof(job->state));
	log_message("sink \"%s\" is %s%s%s", job->name, job->state, stopped ? ": " : "",
				stopped ? PQgetvalue(sinks, row, SINK_STOP_REASON) : "");
}

/* problem is NULL if there is none. */
static void
report_problem(Job *job, PGconn *connection, const char *problem)
{
	const char *values[] = {job->name, problem};
	PGresult *result;

	if (problem != NULL)
		complain(&job->problem, "sink \"%s\": %s", job->name, problem);
	else if (job->problem.text[0] != '\0')
	{
		log_message("sink \"%s\" is working again", job->name);
		complaint_clear(&job->problem);
	}
	else if (clock_now() < job->restate_at)
		return;

	result = PQexecParams(connection, "SELECT schema_registry._sink_trouble($1, $2)",
						  lengthof(values), NULL, values, NULL, NULL, 0);
	job->restate_at =
		PQresultStatus(result) == PGRES_TUPLES_OK ? clock_now() + RESTATE_SECONDS : 0;
	PQclear(result);
}

/* Whether it has been blocked for long, without getting any record done. */
static bool
has_stalled(Job *job, bool blocked)
{
	int64 done = job->metrics->written + job->metrics->rejected;

	if (!blocked || done != job->records_done)
		job->stalled_since = clock_now();
	job->records_done = done;
	return clock_now() > job->stalled_since + ONCE_PATIENCE_SECONDS;
}

void
job_review(Job *job, PGconn *connection, const PGresult *sinks, int row,
		   const char *kafka_problem)
{
	char worker_problem[MAX_PROBLEM_BYTES];
	Progress progress = worker_status(job->worker, worker_problem);
	const char *problem = kafka_problem;
	bool lacks_topics = job->survey_problem[0] != '\0';
	bool stalled;

	if (problem == NULL && worker_problem[0] != '\0' && progress == PROGRESS_BEHIND)
		problem = worker_problem;

	/* A topic that is missing does not keep --once from finishing the others. */
	stalled = has_stalled(job, problem != NULL ||
								   (lacks_topics && job->orders.partitions == NULL));
	if (problem == NULL && lacks_topics)
		problem = job->survey_problem;

	note_state(job, sinks, row);
	report_problem(job, connection, problem);

	if (strcmp(job->state, "paused") == 0)
		job->progress = PROGRESS_CAUGHT_UP;
	else if (strcmp(job->state, "stopped") == 0 ||
			 (progress == PROGRESS_BEHIND ? stalled : lacks_topics))
		job->progress = PROGRESS_STUCK;
	else
		job->progress = progress;
}

bool
job_seems_done(const Job *job)
{
	char problem[MAX_PROBLEM_BYTES];

	return job->progress != PROGRESS_BEHIND ||
		   worker_status(job->worker, problem) != PROGRESS_BEHIND;
}
