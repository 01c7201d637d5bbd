/*
 * supervisor.c
 *		Keeping a worker at each of the role's sinks.
 *
 * Each round reads the sinks from the database, and starts, attends to or ends the
 * job of each.
 */
#include "postgres_fe.h"

#include "programs/common/clock.h"
#include "programs/common/log.h"
#include "programs/kafka/complaint.h"
#include "programs/kafka/job.h"
#include "programs/kafka/options.h"
#include "programs/kafka/relay.h"
#include "programs/kafka/stop.h"
#include "programs/kafka/supervisor.h"
#include "programs/kafka/survey.h"

#define ROUND_MS 500
#define GLANCE_MS 10
#define ENDING_SECONDS 3

/* Without the database for this long, we leave the partitions to other programs. */
#define RESIGN_SECONDS 30

/* One sink's locks must not hold up the others. */
#define SETUP "SET search_path = pg_catalog, pg_temp; SET lock_timeout = '500ms'"

static PGconn *connection;
static Job *jobs;
static const char *kafka_problem;
static int relay_count; /* -1 if unknown */

/* NULL while the worker of an earlier sink of that name is still ending. */
static Job *
find_job(const PGresult *sinks, int row)
{
	const char *name = PQgetvalue(sinks, row, SINK_NAME);
	const char *group_id = PQgetvalue(sinks, row, SINK_GROUP_ID);
	Job *job;

	for (job = jobs; job != NULL; job = job->next)
		if (strcmp(job->name, name) == 0)
			return !job->retired && strcmp(job->group_id, group_id) == 0 ? job : NULL;

	job = job_start(name, group_id);
	job->next = jobs;
	jobs = job;
	return job;
}

/* Ends the workers of sinks that have not been listed since the last call. */
static void
retire_unlisted(void)
{
	for (Job **link = &jobs; *link != NULL;)
	{
		Job *job = *link;
		Job *next = job->next;

		job->retired |= !job->listed;
		job->listed = false;
		if (job->retired && job_end(job))
			*link = next;
		else
			link = &job->next;
	}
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
		Job *job = find_job(sinks, row);

		surveying |= job != NULL && job->surveyed_generation !=
										result_int64(sinks, row, SINK_GENERATION);
	}

	if (surveying)
		kafka_problem = survey_cluster();
	if (kafka_problem != NULL && last_count == 0)
		complain(&complaint, "%s", kafka_problem);
	metrics_set_health(kafka_problem != NULL ? "Kafka is not available" : NULL);

	for (int row = 0; row < PQntuples(sinks) && !stopping(); row++)
	{
		Job *job = find_job(sinks, row);

		if (job == NULL)
			continue;
		job->listed = true;
		if (surveying && kafka_problem == NULL)
			job_survey(job, connection, sinks, row);
		job_review(job, connection, sinks, row, kafka_problem);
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

	explain_missing_extension(connection, sinks, problem);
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

static bool
all_seem_done(void)
{
	for (const Job *job = jobs; job != NULL; job = job->next)
		if (!job_seems_done(job))
			return false;
	return relays_progress() != PROGRESS_BEHIND;
}

/* False if the program is stopping. --once does not sit out its last wait. */
static bool
await_round(void)
{
	double deadline = clock_now() + ROUND_MS / 1000.0;

	while (!stop_wait(options.once ? GLANCE_MS : ROUND_MS))
		if (!options.once || clock_now() >= deadline || all_seem_done())
			return true;
	return false;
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
	} while (await_round());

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
