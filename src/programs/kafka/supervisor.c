/*
 * supervisor.c
 *		Keeping a worker at each of the role's sinks.
 *
 * Each round reads the sinks from the database, passes changes on to their workers,
 * and puts whatever hinders one into sink_status.
 */
#include "postgres_fe.h"

#include "programs/common/clock.h"
#include "programs/common/log.h"
#include "programs/kafka/complaint.h"
#include "programs/kafka/options.h"
#include "programs/kafka/relay.h"
#include "programs/kafka/stop.h"
#include "programs/kafka/supervisor.h"
#include "programs/kafka/survey.h"
#include "programs/kafka/worker.h"

#define ROUND_MS 500
#define ONCE_ROUND_MS 100
#define ENDING_SECONDS 3

/* --once gives up on a problem that lasts this long. */
#define ONCE_PATIENCE_SECONDS 5

/* Without the database for this long, we leave the partitions to other programs. */
#define RESIGN_SECONDS 30

/* A program that has died cannot withdraw the problem that it reported. */
#define RESTATE_SECONDS 30

/* One sink's locks must not hold up the others. */
#define SETUP "SET search_path = pg_catalog, pg_temp; SET lock_timeout = '500ms'"

#define LIST_SINKS                                                                     \
	"SELECT s.name, s.generation, to_json(s.topics), s.group_id, s.state, s.start_at," \
	"       s.keyed, t.lag, t.waiting, t.error"                                        \
	" FROM schema_registry._sinks() s LEFT JOIN"                                       \
	" (SELECT sink, sum(lag) AS lag, bool_or(state = 'waiting') AS waiting,"           \
	"         min(error) FILTER (WHERE state = 'stopped') AS error"                    \
	"  FROM schema_registry.sink_status GROUP BY sink) t ON t.sink = s.name"

enum
{
	NAME,
	GENERATION,
	TOPICS,
	GROUP_ID,
	STATE,
	START_AT,
	KEYED,
	LAG,
	WAITING,
	STOP_REASON
};

typedef struct Job
{
	char *name;
	char *group_id;
	char state[16];
	bool listed;  /* in this round */
	bool retired; /* its worker has been told to end */
	Worker *worker;
	SinkMetrics *metrics;
	Orders orders; /* the last that the worker got; none if partitions is NULL */

	int64 surveyed_generation;
	char survey_problem[MAX_PROBLEM_BYTES];
	Complaint problem;
	double problem_since;
	double restate_at;

	Progress progress;
	struct Job *next;
} Job;

static PGconn *connection;
static Job *jobs;
static const char *kafka_problem;
static int relay_count; /* -1 if unknown */

static Job *
find_job(const char *name, const char *group_id)
{
	char *group;
	Job *job;

	/* A sink that is made anew waits for its namesake's worker to leave the group. */
	for (job = jobs; job != NULL; job = job->next)
		if (strcmp(job->name, name) == 0)
			return !job->retired && strcmp(job->group_id, group_id) == 0 ? job : NULL;

	group = psprintf("%s%s", options.group_prefix, group_id);
	log_message("sink \"%s\": starting, with the consumer group \"%s\"", name, group);

	job = pg_malloc0(sizeof(Job));
	job->name = pg_strdup(name);
	job->group_id = pg_strdup(group_id);
	job->surveyed_generation = -1;
	strlcpy(job->state, "running", sizeof(job->state));
	job->metrics = metrics_add_sink(name);
	job->worker = worker_start(name, group, job->metrics);
	job->next = jobs;
	jobs = job;
	free(group);
	return job;
}

/* Ends the workers of sinks that have not been listed since the last call. */
static void
retire_unlisted(void)
{
	for (Job **link = &jobs; *link != NULL;)
	{
		Job *job = *link;

		job->retired |= !job->listed;
		job->listed = false;
		if (!job->retired || !worker_end(job->worker))
		{
			link = &job->next;
			continue;
		}

		*link = job->next;
		if (job->orders.partitions != NULL)
			rd_kafka_topic_partition_list_destroy(job->orders.partitions);
		metrics_remove_sink(job->metrics);
		free(job->group_id);
		free(job->name);
		free(job);
	}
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

static void
survey(Job *job, const PGresult *sinks, int row)
{
	Definition definition = {
		.name = job->name,
		.generation = PQgetvalue(sinks, row, GENERATION),
		.start_at =
			PQgetisnull(sinks, row, START_AT) ? NULL : PQgetvalue(sinks, row, START_AT),
		.topics = json_loads(PQgetvalue(sinks, row, TOPICS), 0, NULL)};
	Orders orders = {.generation = result_int64(sinks, row, GENERATION),
					 .running = has_value(sinks, row, STATE, "running"),
					 .keyed = has_value(sinks, row, KEYED, "t")};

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

/* problem is "" if there is none. */
static void
report_problem(Job *job, const char *problem)
{
	const char *values[] = {job->name, problem[0] != '\0' ? problem : NULL};
	bool had_one = job->problem.text[0] != '\0';
	PGresult *result;

	if (problem[0] != '\0')
		complain(&job->problem, "sink \"%s\": %s", job->name, problem);
	else
		complaint_clear(&job->problem);

	if (problem[0] == '\0' || !had_one)
		job->problem_since = clock_now();
	if (problem[0] == '\0' && had_one)
		log_message("sink \"%s\" is working again", job->name);
	else if (problem[0] == '\0' && clock_now() < job->restate_at)
		return;

	result = PQexecParams(connection, "SELECT schema_registry._sink_trouble($1, $2)",
						  lengthof(values), NULL, values, NULL, NULL, 0);
	job->restate_at =
		PQresultStatus(result) == PGRES_TUPLES_OK ? clock_now() + RESTATE_SECONDS : 0;
	PQclear(result);
}

static void
attend(Job *job, const PGresult *sinks, int row, bool surveying)
{
	const char *problem = kafka_problem;
	char worker_problem[MAX_PROBLEM_BYTES];
	bool busy;

	job->listed = true;
	job->metrics->lag = result_int64(sinks, row, LAG);
	job->metrics->waiting = has_value(sinks, row, WAITING, "t");
	job->metrics->stopped = !PQgetisnull(sinks, row, STOP_REASON);

	if (!has_value(sinks, row, STATE, job->state))
	{
		bool stopped = has_value(sinks, row, STATE, "stopped");

		strlcpy(job->state, PQgetvalue(sinks, row, STATE), sizeof(job->state));
		log_message("sink \"%s\" is %s%s%s", job->name, job->state, stopped ? ": " : "",
					stopped ? PQgetvalue(sinks, row, STOP_REASON) : "");
	}

	if (surveying && kafka_problem == NULL)
		survey(job, sinks, row);

	job->progress = worker_status(job->worker, worker_problem);
	if (problem == NULL && worker_problem[0] != '\0' &&
		job->progress == PROGRESS_BEHIND)
		problem = worker_problem;

	/* A topic that is missing does not keep --once from finishing the others. */
	busy = problem == NULL && job->orders.partitions != NULL &&
		   job->progress == PROGRESS_BEHIND;
	if (problem == NULL)
		problem = job->survey_problem;
	report_problem(job, problem);

	if (has_value(sinks, row, STATE, "paused"))
		job->progress = PROGRESS_CAUGHT_UP;
	else if (has_value(sinks, row, STATE, "stopped"))
		job->progress = PROGRESS_STUCK;
	else if (problem[0] != '\0' && !busy &&
			 (job->progress != PROGRESS_BEHIND ||
			  clock_now() > job->problem_since + ONCE_PATIENCE_SECONDS))
		job->progress = PROGRESS_STUCK;
}

static void
attend_all(const PGresult *sinks)
{
	static int last_count = -1;
	static Complaint complaint;
	bool surveying = survey_due();

	relay_count = relays_attend(connection);
	if (PQntuples(sinks) == 0 && relay_count == 0 && last_count != 0)
		log_message("role \"%s\" owns no sinks or relays in database \"%s\"",
					PQuser(connection), PQdb(connection));
	last_count = PQntuples(sinks);
	if (last_count == 0 && options.once)
		return;

	for (int row = 0; row < PQntuples(sinks); row++)
	{
		Job *job =
			find_job(PQgetvalue(sinks, row, NAME), PQgetvalue(sinks, row, GROUP_ID));

		surveying |= job != NULL &&
					 job->surveyed_generation != result_int64(sinks, row, GENERATION);
	}

	if (surveying)
		kafka_problem = survey_cluster();
	if (kafka_problem != NULL && last_count == 0)
		complain(&complaint, "%s", kafka_problem);
	metrics_set_health(kafka_problem != NULL ? "Kafka is not available" : NULL);

	for (int row = 0; row < PQntuples(sinks) && !stopping(); row++)
	{
		Job *job =
			find_job(PQgetvalue(sinks, row, NAME), PQgetvalue(sinks, row, GROUP_ID));

		if (job != NULL)
			attend(job, sinks, row, surveying);
	}
}

/* NULL after logging why. */
static PGresult *
list_sinks(void)
{
	static Complaint complaint;
	char problem[MAX_PROBLEM_BYTES];
	PGresult *sinks = NULL;

	if (connection == NULL && (connection = connection_open(problem)) != NULL)
		PQclear(PQexec(connection, SETUP));
	if (connection != NULL)
		sinks = PQexec(connection, LIST_SINKS);
	if (connection != NULL && result_ok(connection, sinks, problem))
	{
		complaint_clear(&complaint);
		return sinks;
	}

	if (result_has_state(sinks, "3F000") || result_has_state(sinks, "42883"))
		complain(&complaint,
				 "database \"%s\" needs schema_registry 1.1 or later: run CREATE "
				 "EXTENSION schema_registry, or ALTER EXTENSION schema_registry UPDATE",
				 PQdb(connection));
	else
		complain(&complaint, "%s", problem);
	metrics_set_health("the database is not available");

	PQclear(sinks);
	if (PQstatus(connection) != CONNECTION_OK)
	{
		PQfinish(connection);
		connection = NULL;
	}
	return NULL;
}

static Progress
overall_progress(void)
{
	Progress progress = relay_count < 0 ? PROGRESS_BEHIND : relays_progress();

	if (progress == PROGRESS_BEHIND)
		return progress;
	for (const Job *job = jobs; job != NULL; job = job->next)
		if (job->retired || job->progress == PROGRESS_BEHIND)
			return PROGRESS_BEHIND;
		else if (job->progress == PROGRESS_STUCK)
			progress = PROGRESS_STUCK;
	return progress;
}

bool
sinks_run(void)
{
	double listed_at = -ONCE_PATIENCE_SECONDS;

	survey_open();
	do
	{
		PGresult *sinks = list_sinks();

		if (sinks != NULL)
		{
			attend_all(sinks);
			retire_unlisted();
			PQclear(sinks);
			listed_at = clock_now();
			if (options.once && overall_progress() != PROGRESS_BEHIND)
				return overall_progress() == PROGRESS_CAUGHT_UP;
		}
		else if (options.once && clock_now() > listed_at + ONCE_PATIENCE_SECONDS)
			return false;
		else if (clock_now() > listed_at + RESIGN_SECONDS)
			retire_unlisted();
	} while (!stop_wait(options.once ? ONCE_ROUND_MS : ROUND_MS));

	/* --once that is interrupted has not caught up. */
	return !options.once;
}

bool
sinks_end(void)
{
	double deadline = clock_now() + ENDING_SECONDS;

	PQfinish(connection);
	for (retire_unlisted(); !relays_retire() || jobs != NULL; retire_unlisted())
	{
		if (clock_now() > deadline)
			return false;
		pg_usleep(10000);
	}
	survey_close();
	return true;
}
