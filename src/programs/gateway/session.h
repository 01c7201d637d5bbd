/*
 * session.h
 *		One connection to the database.
 *
 * Nothing here waits past its deadline, even for a server that has stopped
 * answering. A function that fails has filled in the reply.
 */
#ifndef GATEWAY_SESSION_H
#define GATEWAY_SESSION_H

#include "libpq-fe.h"

#include "programs/gateway/reply.h"
#include "programs/gateway/routes.h"

typedef struct Session
{
	PGconn *connection; /* NULL when closed */
	bool *prepared;     /* for each route */
} Session;

/* With a NULL user and password, logs in as CONNINFO and the environment say. */
extern bool session_open(Session *session, const char *user, const char *password,
						 double deadline, Reply *reply);
extern void session_close(Session *session);

/* False if it is closed, or the server has hung up since its last use. */
extern bool session_alive(const Session *session);

/* Calls the route's function, and replies only once that has committed. */
extern void session_call(Session *session, const Route *route, char *const *arguments,
						 double deadline, Reply *reply);

#endif
