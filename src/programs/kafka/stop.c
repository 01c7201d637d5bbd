/*
 * stop.c
 *		Telling every thread that the program is ending.
 */
#include "postgres_fe.h"

#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

#include "common/logging.h"

#include "programs/common/log.h"
#include "programs/common/signals.h"
#include "programs/kafka/stop.h"

/* The program has no state of its own, so an abrupt end loses nothing. */
#define GRACE_SECONDS 10

static atomic_bool requested;
static int stop_pipe[2];
static sigset_t stop_signals;

static void *
await_signal(void *unused)
{
	const struct timespec grace = {.tv_sec = GRACE_SECONDS};
	int received;

	sigwait(&stop_signals, &received);
	log_message("stopping");
	request_stop();

	while (sigtimedwait(&stop_signals, NULL, &grace) < 0 && errno == EINTR)
		continue;
	log_message("stopped without waiting for Kafka and the database");
	_exit(EXIT_FAILURE);
}

void
stop_init(void)
{
	pthread_t thread;

	stop_signals = signals_block();
	if (pipe(stop_pipe) != 0 ||
		(errno = pthread_create(&thread, NULL, await_signal, NULL)) != 0)
		pg_fatal("could not start: %m");
}

void
request_stop(void)
{
	if (!atomic_exchange(&requested, true))
		close(stop_pipe[1]);
}

bool
stopping(void)
{
	return requested;
}

bool
stop_wait(int milliseconds)
{
	poll(&(struct pollfd){.fd = stop_pipe[0], .events = POLLIN}, 1, milliseconds);
	return requested;
}

int
stop_descriptor(void)
{
	return stop_pipe[0];
}
