/*
 * session.h
 *		One connection to the database.
 *
 * Only a commit waits past its deadline, even for a server that has stopped answering,
 * and no attempt to connect begins after it. A function that fails has filled in
 * the reply.
 */
#ifndef GATEWAY_SESSION_H
#define GATEWAY_SESSION_H

#include "lib/stringinfo.h"
#include "libpq-fe.h"

#include "programs/gateway/login.h"
#include "programs/gateway/reply.h"

/* libpq never shrinks its buffers, so a session ends after a larger call or result. */
#define LARGE_CALL_BYTES (1024 * 1024)

typedef struct Session
{
	PGconn *connection;      /* NULL when closed */
	StringInfoData prepared; /* the names of its statements, joined */
	Reply *listener;         /* where the server's warnings go during a call */
} Session;

typedef enum Access
{
	ACCESS_READ,      /* the function only reads */
	ACCESS_READ_ONLY, /* it fails as soon as it would write */
	ACCESS_WRITE
} Access;

typedef struct Call
{
	const char *function; /* in schema schema_registry */
	int count;
	char *const *values;
	Access access;
} Call;

extern bool session_open(Session *session, const Login *login, double deadline,
						 Reply *reply);
extern void session_close(Session *session);

/* False if it is closed, or the server has hung up since its last use. */
extern bool session_alive(const Session *session);

/* Replies with the function's result, and only once that has committed. */
extern void session_call(Session *session, const Call *call, double deadline,
						 Reply *reply);

#endif
