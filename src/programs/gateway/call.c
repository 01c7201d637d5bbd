/*
 * call.c
 *		Answering a request with its route's function.
 */
#include "postgres_fe.h"

#include "programs/gateway/arguments.h"
#include "programs/gateway/batch.h"
#include "programs/gateway/call.h"
#include "programs/gateway/gate.h"
#include "programs/gateway/options.h"
#include "programs/gateway/pool.h"

/* The longest that the console may read for. */
#define CONSOLE_READ_SECONDS 10

/* A write may wait long for the registry's lock, so writers get half of the pool. */
static sem_t writers;

/*
 * Parsing and sending take several times a body's size, so large ones take turns.
 * A write may wait during its turn, and no read must wait for that.
 */
static sem_t large_reads;
static sem_t large_writes;

/* The console scans tables, so it gets a quarter of the pool. */
static sem_t console_calls;

void
call_init(void)
{
	sem_init(&writers, 0, Max(options.pool_size / 2, 1));
	sem_init(&large_reads, 0, 1);
	sem_init(&large_writes, 0, 1);
	sem_init(&console_calls, 0, Max(options.pool_size / 4, 1));
}

/*
 * The body is parsed while the session is held. So only a valid login gets that
 * far, and the size of the pool bounds the memory that parsing takes.
 */
static void
call_in_session(Request *request, Access access)
{
	Session *session = pool_borrow(&request->login, request->deadline, &request->reply);
	Arguments arguments;

	if (session == NULL)
		return;
	request->logged_in = true;

	if (arguments_bind(&arguments, request))
		session_call(session,
					 &(Call){.function = request->route->function,
							 .count = arguments.count,
							 .values = arguments.values,
							 .access = access},
					 request->deadline, &request->reply);
	arguments_free(&arguments);
	pool_return(session);
}

static void
call(Request *request, Access access)
{
	sem_t *turn = access == ACCESS_WRITE ? &large_writes : &large_reads;

	if (request->body.len <= LARGE_CALL_BYTES)
		call_in_session(request, access);
	else if (gate_enter(turn, request->deadline))
	{
		call_in_session(request, access);
		sem_post(turn);
	}
	else
		reply_error(&request->reply, ERROR_TIMEOUT,
					"other large requests did not finish in time");
}

static void
call_as_writer(Request *request)
{
	Reply *reply = &request->reply;

	/* Most registrations find their schema there, and need not queue with writers. */
	if (!gate_enter(&writers, 0))
	{
		call(request, ACCESS_READ_ONLY);
		if (reply->error != ERROR_NOT_PERMITTED)
			return;
		reply_free(reply);
		if (!gate_enter(&writers, request->deadline))
		{
			reply_error(reply, ERROR_TIMEOUT, "other writes did not finish in time");
			return;
		}
	}
	call(request, ACCESS_WRITE);
	sem_post(&writers);
}

/* The arguments are an id, a subject, and options. */
static void
call_as_fetch(Request *request)
{
	Arguments arguments;
	bool plain = arguments_bind(&arguments, request);

	for (int i = 2; plain && i < arguments.count; i++)
		plain = !arguments_given(&arguments, request->route, i);
	if (!plain || !batch_fetch(request, (int) strtol(arguments.values[0], NULL, 10),
							   arguments.values[1]))
	{
		reply_free(&request->reply);
		call(request, ACCESS_READ);
	}
	arguments_free(&arguments);
}

static void
call_for_console(Request *request)
{
	bool writes = request->route->kind == ROUTE_WRITE;

	if (!gate_enter(&console_calls, request->deadline))
	{
		reply_error(&request->reply, ERROR_TIMEOUT,
					"the console's other queries did not finish in time");
		return;
	}
	if (!writes)
		request->deadline = Min(request->deadline, clock_now() + CONSOLE_READ_SECONDS);
	call(request, writes ? ACCESS_WRITE : ACCESS_READ_ONLY);
	sem_post(&console_calls);
}

void
call_route(Request *request)
{
	request->deadline = clock_now() + options.database_timeout;

	if (request->route->console)
		call_for_console(request);
	else if (request->route->kind == ROUTE_WRITE)
		call_as_writer(request);
	else if (request->route->kind == ROUTE_FETCH)
		call_as_fetch(request);
	else
		call(request, ACCESS_READ);
}
