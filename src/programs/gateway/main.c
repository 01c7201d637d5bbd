/*
 * main.c
 *		schema-registry-gateway: Confluent's REST API in front of the extension.
 *
 * The gateway only translates. A route names an SQL function, the request
 * supplies its arguments, and its result is the reply's body. Every rule of the
 * registry is in the database, and nothing is remembered between requests.
 *
 * Each HTTP connection has a thread, which borrows a database connection for the
 * length of one call.
 */
#include "postgres_fe.h"

#include <malloc.h>
#include <unistd.h>

#include "common/logging.h"

#include "programs/common/listener.h"
#include "programs/common/log.h"
#include "programs/common/signals.h"
#include "programs/gateway/arguments.h"
#include "programs/gateway/call.h"
#include "programs/gateway/clients.h"
#include "programs/gateway/options.h"
#include "programs/gateway/pool.h"
#include "programs/gateway/server.h"

static void
check_exposure(void)
{
	if (options.console && !options.auth)
		pg_fatal("%s is not a loopback address, so --console needs --auth",
				 options.listen);
	if (!options.auth && !options.allow_anonymous)
	{
		pg_log_error("%s is not a loopback address, and --auth is not given",
					 options.listen);
		pg_log_error_detail("Anyone who reached it would act as the gateway's role.");
		pg_log_error_hint("Add --auth, or --allow-anonymous to accept that.");
		exit(EXIT_FAILURE);
	}
	if (options.auth && options.tls_cert == NULL)
		pg_log_warning("without --tls-cert, passwords cross the network unencrypted");
}

int
main(int argc, char **argv)
{
	sigset_t stop_signals;
	int socket;
	char *url;

	options_parse(argc, argv);
	socket = listener_open(options.listen, check_exposure);
	stop_signals = signals_block();

	/* Otherwise each thread's arena keeps the largest body that it has seen. */
	mallopt(M_MMAP_THRESHOLD, 128 * 1024);

	arguments_init();
	call_init();
	pool_init();
	server_start(socket);
	url = listener_announce(socket, options.tls_cert ? "https" : "http");
	if (options.console)
		printf("the console is at %s/console\n", url);
	fflush(stdout);
	free(url);

	while (sigtimedwait(&stop_signals, NULL, &(struct timespec){.tv_sec = 1}) < 0)
		clients_drop_overdue();
	log_message("stopping");

	/* Exit handlers must not run under threads that are still working. */
	if (!server_stop())
		_exit(EXIT_SUCCESS);
	pool_close();
	return EXIT_SUCCESS;
}
