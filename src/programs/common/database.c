/*
 * database.c
 *		Connecting to the database.
 *
 * Only libpq's blocking calls apply connect_timeout, and so move on from a host
 * that accepts a connection and stays silent. PQconnectPoll() does not.
 */
#include "postgres_fe.h"

#include "programs/common/database.h"

/* What comes before dbname is a default, and what comes after it overrides it. */
static const char *const keywords[] = {"fallback_application_name",
									   "connect_timeout",
									   "tcp_user_timeout",
									   "dbname",
									   "client_encoding",
									   "user",
									   "password",
									   NULL};

typedef struct Settings
{
	const char *values[lengthof(keywords)];
	char timeout[16];
} Settings;

static const char *const *
keyword_values(Settings *settings, const Database *database, const char *user,
			   const char *password)
{
	*settings = (Settings){.values = {database->program, settings->timeout, "10000",
									  database->conninfo, "UTF8", user, password}};
	snprintf(settings->timeout, sizeof(settings->timeout), "%d",
			 database->connect_timeout);
	return settings->values;
}

PGconn *
database_connect(const Database *database, const char *user, const char *password)
{
	Settings settings;
	const char *const *values = keyword_values(&settings, database, user, password);
	PGconn *connection;

	if (user == NULL)
		return PQconnectdbParams(keywords, values, true);

	/*
	 * Only a verbose message has the SQLSTATE of a failed login, and PQreset() is the
	 * one blocking call that lets the verbosity be set first.
	 */
	connection = PQconnectStartParams(keywords, values, true);
	PQsetErrorVerbosity(connection, PQERRORS_VERBOSE);
	if (PQstatus(connection) != CONNECTION_BAD)
		PQreset(connection);
	return connection;
}

/* A full or starting server must not look like a bad password. */
bool
database_refused_login(const PGconn *connection)
{
	const char *message = PQerrorMessage(connection);

	return strstr(message, " 28P01: ") || strstr(message, " 28000: ") ||
		   strstr(message, " 42501: ");
}

bool
database_ping(const Database *database)
{
	Settings settings;

	return PQpingParams(keywords, keyword_values(&settings, database, NULL, NULL),
						true) == PQPING_OK;
}
