/*
 * session.c
 *		One connection to the database.
 */
#include "postgres_fe.h"

#include <poll.h>

#include "programs/common/clock.h"
#include "programs/common/log.h"
#include "programs/gateway/errors.h"
#include "programs/gateway/options.h"
#include "programs/gateway/session.h"

/* A commit cannot be taken back, so it may take this much longer than the rest. */
#define COMMIT_SECONDS 5

/*
 * The server gives up on a statement when we do, and soon after we have hung up.
 * Registrations wait for each other instead of failing to serialize. An id that has
 * been handed out must survive a crash, so a commit is at least flushed.
 */
#define SETUP_STATEMENTS                                                               \
	"SET statement_timeout = '%1$ds';"                                                 \
	"SET idle_in_transaction_session_timeout = '%1$ds';"                               \
	"SET client_connection_check_interval = '1s';"                                     \
	"SET search_path = pg_catalog, pg_temp;"                                           \
	"SET client_min_messages = warning;"                                               \
	"SET default_transaction_isolation = 'read committed';"                            \
	"SELECT pg_catalog.set_config('synchronous_commit', 'local', false)"               \
	" WHERE pg_catalog.current_setting('synchronous_commit') = 'off'"

void
session_close(Session *session)
{
	PQfinish(session->connection);
	free(session->prepared.data);
	memset(session, 0, sizeof(Session));
}

static bool
socket_ready(const Session *session, short events, int milliseconds)
{
	struct pollfd watched = {.fd = PQsocket(session->connection), .events = events};

	return poll(&watched, 1, milliseconds) > 0;
}

bool
session_alive(const Session *session)
{
	/* All that a server sends to an idle session is the reason for ending it. */
	return session->connection != NULL && !socket_ready(session, POLLIN, 0);
}

static bool
fail_timeout(Session *session, Reply *reply)
{
	session_close(session);
	return reply_error(reply, ERROR_TIMEOUT, "the database did not answer in time");
}

/* Only the log gets the reason, which names hosts and roles. */
static bool
fail_connection(Session *session, Reply *reply)
{
	log_message("database: %s", PQerrorMessage(session->connection));
	session_close(session);
	return reply_error(reply, ERROR_STORE, "the database is not available");
}

static bool
fail_login(Session *session, Reply *reply)
{
	session_close(session);
	return reply_error(reply, ERROR_UNAUTHORIZED, LOGIN_REFUSED);
}

/*
 * Finishes the command that was sent, if sending worked, and returns its result or
 * NULL. The last result is the one that counts: a commit can fail after the rows
 * have come.
 */
static PGresult *
finish_command(Session *session, bool sent, double deadline, Reply *reply)
{
	PGconn *connection = session->connection;
	PGresult *result = NULL;

	while (sent && PQstatus(connection) == CONNECTION_OK)
	{
		PGresult *next;

		if (PQisBusy(connection))
		{
			if (!socket_ready(session, POLLIN, clock_remaining(deadline)))
			{
				PQclear(result);
				fail_timeout(session, reply);
				return NULL;
			}
			sent = PQconsumeInput(connection);
			continue;
		}

		next = PQgetResult(connection);
		if (next == NULL)
			break;
		PQclear(result);
		result = next;
	}

	if (!sent || PQstatus(connection) != CONNECTION_OK)
		fail_connection(session, reply);
	else if (PQresultStatus(result) == PGRES_FATAL_ERROR)
		reply_database_error(reply, result);
	else
		return result;
	PQclear(result);
	return NULL;
}

static bool
finish_utility(Session *session, bool sent, double deadline, Reply *reply)
{
	PGresult *result = finish_command(session, sent, deadline, reply);
	bool ok = result != NULL;

	PQclear(result);
	return ok;
}

static bool
run_utility(Session *session, const char *command, double deadline, Reply *reply)
{
	return finish_utility(session, PQsendQuery(session->connection, command), deadline,
						  reply);
}

static void
on_notice(void *argument, const PGresult *notice)
{
	const Session *session = argument;
	const char *message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);

	if (session->listener != NULL && message != NULL)
		reply_warn(session->listener, "%s", message);
}

bool
session_open(Session *session, const Login *login, double deadline, Reply *reply)
{
	const char *user = login->user;
	char setup[sizeof(SETUP_STATEMENTS) + 16];
	PGconn *connection;

	if (clock_now() >= deadline)
		return fail_timeout(session, reply);

	session->connection = connection =
		database_connect(&options.database, user, login->password);
	initStringInfo(&session->prepared);
	PQsetNoticeReceiver(connection, on_notice, session);

	if (PQstatus(connection) == CONNECTION_BAD)
	{
		if (user != NULL && database_refused_login(connection))
			return fail_login(session, reply);
		return clock_now() < deadline ? fail_connection(session, reply)
									  : fail_timeout(session, reply);
	}

	/* Under a trust, peer or cert rule, any password would have passed. */
	if (user != NULL && !PQconnectionUsedPassword(connection))
	{
		log_message("refused role \"%s\": the database did not ask for its password; "
					"--auth needs a password rule in pg_hba.conf",
					user);
		return fail_login(session, reply);
	}

	snprintf(setup, sizeof(setup), SETUP_STATEMENTS, options.database_timeout);
	if (run_utility(session, setup, deadline, reply))
		return true;
	session_close(session);
	return false;
}

static bool
prepare(Session *session, const char *name, const Call *call, double deadline,
		Reply *reply)
{
	StringInfoData query;
	bool sent;

	if (strstr(session->prepared.data, name) != NULL)
		return true;

	initStringInfo(&query);
	appendStringInfo(&query, "SELECT schema_registry.%s(", call->function);
	for (int i = 1; i <= call->count; i++)
		appendStringInfo(&query, "%s$%d", i > 1 ? ", " : "", i);
	appendStringInfoChar(&query, ')');
	sent = PQsendPrepare(session->connection, name, query.data, 0, NULL);
	free(query.data);

	if (!finish_utility(session, sent, deadline, reply))
		return false;
	appendStringInfoString(&session->prepared, name);
	return true;
}

static bool
execute(Session *session, const char *name, const Call *call, double deadline,
		Reply *reply)
{
	bool sent = PQsendQueryPrepared(session->connection, name, call->count,
									(const char *const *) call->values, NULL, NULL, 0);
	PGresult *result;

	session->listener = reply;
	result = finish_command(session, sent, deadline, reply);
	session->listener = NULL;
	if (result == NULL)
		return false;

	reply_set(reply, PQgetisnull(result, 0, 0) ? 204 : 200,
			  pg_strdup(PQgetvalue(result, 0, 0)));
	PQclear(result);
	return true;
}

/*
 * The commit is ours to send. So a write that we have given up on, or that outlives
 * this process, is never committed.
 */
static void
execute_in_transaction(Session *session, const char *name, const Call *call,
					   double deadline, Reply *reply)
{
	const char *begin = call->access == ACCESS_WRITE ? "BEGIN" : "BEGIN READ ONLY";
	Reply unheard = {0};

	if (run_utility(session, begin, deadline, reply) &&
		execute(session, name, call, deadline, reply))
	{
		if (clock_now() < deadline)
			run_utility(session, "COMMIT", deadline + COMMIT_SECONDS, reply);
		else
			fail_timeout(session, reply);
	}
	else if (session->connection != NULL &&
			 !run_utility(session, "ROLLBACK", deadline, &unheard))
		session_close(session);
	reply_free(&unheard);
}

void
session_call(Session *session, const Call *call, double deadline, Reply *reply)
{
	char name[NAMEDATALEN];
	size_t size = 0;

	snprintf(name, sizeof(name), "<%s %d>", call->function, call->count);
	if (!prepare(session, name, call, deadline, reply))
		return;
	if (call->access == ACCESS_READ)
		execute(session, name, call, deadline, reply);
	else
		execute_in_transaction(session, name, call, deadline, reply);

	for (int i = 0; i < call->count; i++)
		size += call->values[i] ? strlen(call->values[i]) : 0;
	if (size > LARGE_CALL_BYTES ||
		(reply->body && strlen(reply->body) > LARGE_CALL_BYTES))
		session_close(session);
}
