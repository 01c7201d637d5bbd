/*
 * mirror.c
 *		Copying schemas from the registry that --registry names.
 *
 * The database decides what to ask for and what the replies mean: see _mirror_step.
 */
#include "postgres_fe.h"

#include <pthread.h>

#include "common/logging.h"

#include "programs/kafka/complaint.h"
#include "programs/kafka/connection.h"
#include "programs/kafka/mirror.h"
#include "programs/kafka/mirror_http.h"
#include "programs/kafka/options.h"
#include "programs/kafka/stop.h"

/* A subject takes two requests, so watching stays under 20 a second. */
#define BETWEEN_SUBJECTS_MS 100
#define BETWEEN_ROUNDS_MS 5000

enum
{
	STEP_PATHS,
	STEP_ABSENT,
	STEP_CONFLICT
};

static const char *registry;

static bool
add_replies(CURL *client, const char *paths_text, json_t *replies, char *problem)
{
	json_t *paths = json_loads(paths_text, 0, NULL);
	bool ok = true;

	for (size_t i = 0; ok && i < json_array_size(paths); i++)
	{
		const char *path = json_string_value(json_array_get(paths, i));

		if (json_object_get(replies, path) == NULL)
			ok = json_object_set_new(replies, path,
									 registry_get(client, path, problem)) == 0;
	}
	json_decref(paths);
	return ok;
}

static PGresult *
step(PGconn *connection, const char *sink, const char *wanted, const json_t *replies)
{
	char *text = json_dumps(replies, JSON_COMPACT);
	PGresult *result;

	if (text == NULL)
		pg_fatal("out of memory");
	result = PQexecParams(
		connection, "SELECT * FROM schema_registry._mirror_step($1, $2, $3, $4)", 4,
		NULL, (const char *[]){registry, sink, wanted, text}, NULL, NULL, 0);
	free(text);
	return result;
}

static MirrorVerdict
fetch(CURL *client, PGconn *connection, const char *sink, const char *wanted,
	  char **absent, char *problem)
{
	json_t *replies = json_object();
	MirrorVerdict verdict = MIRROR_FAILED;
	PGresult *result = NULL;
	bool ok;

	do
	{
		PQclear(result);
		result = step(connection, sink, wanted, replies);
		ok = result_ok(connection, result, problem);
	} while (ok && !PQgetisnull(result, 0, STEP_PATHS) &&
			 (ok = add_replies(client, PQgetvalue(result, 0, STEP_PATHS), replies,
							   problem)));

	if (ok && !PQgetisnull(result, 0, STEP_CONFLICT))
	{
		strlcpy(problem, PQgetvalue(result, 0, STEP_CONFLICT), MAX_PROBLEM_BYTES);
		verdict = MIRROR_CONFLICT;
	}
	else if (ok)
	{
		if (absent != NULL)
			*absent = pg_strdup(PQgetvalue(result, 0, STEP_ABSENT));
		verdict = MIRROR_FETCHED;
	}
	PQclear(result);
	json_decref(replies);
	return verdict;
}

MirrorVerdict
mirror_fetch(PGconn *connection, const char *sink, const char *missing, char **absent,
			 char *problem)
{
	CURL *client = registry_client();
	MirrorVerdict verdict = fetch(client, connection, sink, missing, absent, problem);

	curl_easy_cleanup(client);
	return verdict;
}

/* One subject that fails must not hold up the others. The first failure is logged. */
static bool
watch_subjects(CURL *client, PGconn *connection, char *problem)
{
	PGresult *subjects = PQexec(
		connection,
		"SELECT ARRAY['subject:' || s] FROM schema_registry._mirror_subjects() s");
	bool ok = result_ok(connection, subjects, problem);
	char later_problem[MAX_PROBLEM_BYTES];

	for (int row = 0; row < PQntuples(subjects); row++)
	{
		if (fetch(client, connection, NULL, PQgetvalue(subjects, row, 0), NULL,
				  ok ? problem : later_problem) != MIRROR_FETCHED)
			ok = false;
		if (PQstatus(connection) != CONNECTION_OK || stop_wait(BETWEEN_SUBJECTS_MS))
			break;
	}
	PQclear(subjects);
	return ok;
}

static void *
watcher_main(void *argument)
{
	CURL *client = registry_client();
	Complaint complaint = {0};

	do
	{
		char problem[MAX_PROBLEM_BYTES];
		PGconn *connection = connection_open(problem);

		if (connection != NULL && watch_subjects(client, connection, problem))
			complaint_clear(&complaint);
		else if (!stopping())
			complain(&complaint, "watching subjects: %s", problem);
		PQfinish(connection);
	} while (!stop_wait(BETWEEN_ROUNDS_MS));

	curl_easy_cleanup(client);
	return NULL;
}

void
mirror_start(void)
{
	char problem[MAX_PROBLEM_BYTES];
	PGconn *connection;
	Complaint complaint = {0};
	PGresult *result;
	pthread_t watcher;

	registry = registry_configure(options.registry);
	while ((connection = connection_open(problem)) == NULL)
	{
		complain(&complaint, "%s", problem);
		if (options.once || stop_wait(1000))
			exit(options.once ? EXIT_FAILURE : EXIT_SUCCESS);
	}
	result = PQexecParams(connection, "SELECT schema_registry._mirror_start($1)", 1,
						  NULL, &registry, NULL, NULL, 0);
	if (!result_ok(connection, result, problem))
	{
		explain_missing_extension(connection, result, problem);
		pg_fatal("%s", problem);
	}
	PQclear(result);
	PQfinish(connection);

	errno = pthread_create(&watcher, NULL, watcher_main, NULL);
	if (errno != 0)
		pg_fatal("could not start a thread: %m");
}
