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

/*
 * The server gives up on a statement when we do. Registrations wait for each other
 * instead of failing to serialize. An id that has been handed out must survive a
 * crash, so a commit is at least flushed.
 */
#define SETUP_STATEMENTS                                                               \
	"SET statement_timeout = '%ds';"                                                   \
	"SET search_path = pg_catalog, pg_temp;"                                           \
	"SET client_min_messages = error;"                                                 \
	"SET default_transaction_isolation = 'read committed';"                            \
	"SELECT pg_catalog.set_config('synchronous_commit', 'local', false)"               \
	" WHERE pg_catalog.current_setting('synchronous_commit') = 'off'"

void
session_close(Session *session)
{
	PQfinish(session->connection);
	free(session->prepared);
	*session = (Session){0};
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
	return reply_error(reply, ERROR_UNAUTHORIZED, "the database refused this login");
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

bool
session_open(Session *session, const char *user, const char *password, double deadline,
			 Reply *reply)
{
	PGconn *connection = database_connect(&options.database, user, password);
	char setup[sizeof(SETUP_STATEMENTS) + 16];

	session->connection = connection;
	session->prepared = pg_malloc0(route_count * sizeof(bool));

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
	if (finish_utility(session, PQsendQuery(connection, setup), deadline, reply))
		return true;
	session_close(session);
	return false;
}

void
session_call(Session *session, const Route *route, char *const *arguments,
			 double deadline, Reply *reply)
{
	int number = (int) (route - routes);
	char name[NAMEDATALEN];
	PGresult *result;
	bool sent;

	snprintf(name, sizeof(name), "route_%d", number);
	if (!session->prepared[number])
	{
		char *query = route_statement(route);

		sent = PQsendPrepare(session->connection, name, query, 0, NULL);
		free(query);
		if (!finish_utility(session, sent, deadline, reply))
			return;
		session->prepared[number] = true;
	}

	sent = PQsendQueryPrepared(session->connection, name, route_argument_count(route),
							   (const char *const *) arguments, NULL, NULL, 0);
	result = finish_command(session, sent, deadline, reply);
	if (result == NULL)
		return;

	reply_set(reply, PQgetisnull(result, 0, 0) ? 204 : 200,
			  pg_strdup(PQgetvalue(result, 0, 0)));
	PQclear(result);
}
