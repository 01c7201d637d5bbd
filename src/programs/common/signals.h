/*
 * signals.h
 *		Being told to stop.
 */
#ifndef COMMON_SIGNALS_H
#define COMMON_SIGNALS_H

#include <pthread.h>
#include <signal.h>

/*
 * Blocks SIGTERM and SIGINT, and returns them for sigwait() or sigtimedwait(). Call
 * it before starting threads, which inherit the mask.
 */
static inline sigset_t
signals_block(void)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigaddset(&stop, SIGINT);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
	signal(SIGPIPE, SIG_IGN);
	return stop;
}

#endif
