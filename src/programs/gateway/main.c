/*
 * main.c
 *		schema-registry-gateway: Confluent's REST API in front of the extension.
 *
 * The gateway only translates. A route names an SQL function, the request
 * supplies its arguments, and its result is the reply's body. Every rule of the
 * registry is in the database, and nothing is remembered between requests.
 *
 * Each HTTP connection has a thread, which borrows a database connection for the
 * length of one call. A call that waits for a lock so delays no other client.
 */
#include "postgres_fe.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "common/logging.h"

#include "programs/gateway/arguments.h"
#include "programs/gateway/listener.h"
#include "programs/gateway/log.h"
#include "programs/gateway/options.h"
#include "programs/gateway/pool.h"
#include "programs/gateway/server.h"

int
main(int argc, char **argv)
{
	sigset_t stop_signals;
	int received;
	Listener listener;

	pg_logging_init(argv[0]);
	options_parse(argc, argv);
	session_check_conninfo();
	listener = listener_open();

	/* Threads inherit the mask, so these signals reach only sigwait(). */
	sigemptyset(&stop_signals);
	sigaddset(&stop_signals, SIGTERM);
	sigaddset(&stop_signals, SIGINT);
	pthread_sigmask(SIG_BLOCK, &stop_signals, NULL);
	signal(SIGPIPE, SIG_IGN);

	arguments_init();
	pool_init();
	server_start(listener.socket);
	printf("listening on %s\n", listener.url);
	fflush(stdout);

	sigwait(&stop_signals, &received);
	log_message("stopping");

	/* Exit handlers must not run under threads that are still working. */
	if (!server_stop())
		_exit(EXIT_SUCCESS);
	pool_close();
	free(listener.url);
	return EXIT_SUCCESS;
}
