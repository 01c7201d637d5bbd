/*
 * database.h
 *		Connecting to the database.
 */
#ifndef COMMON_DATABASE_H
#define COMMON_DATABASE_H

#include "libpq-fe.h"

/* Seconds that each address gets, unless CONNINFO has a connect_timeout. */
#define DATABASE_CONNECT_TIMEOUT 5

typedef struct Database
{
	const char *program;  /* the default application_name */
	const char *conninfo; /* or NULL */
	int connect_timeout;
} Database;

/*
 * Tries each host in turn, and returns what PQconnectdb() would. The connection
 * speaks UTF-8. With a NULL user and password, it logs in as CONNINFO and the
 * environment say.
 */
extern PGconn *database_connect(const Database *database, const char *user,
								const char *password);

/* Whether a connection with a user of its own failed because of that login. */
extern bool database_refused_login(const PGconn *connection);

/* Whether the server accepts connections. Needs no login. */
extern bool database_ping(const Database *database);

#endif
