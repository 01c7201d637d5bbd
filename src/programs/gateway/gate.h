/*
 * gate.h
 *		Waiting for a semaphore until a deadline.
 */
#ifndef GATEWAY_GATE_H
#define GATEWAY_GATE_H

#include <semaphore.h>

#include "programs/common/clock.h"

/* False if the deadline passed first. With a deadline of 0, it does not wait. */
static inline bool
gate_enter(sem_t *gate, double deadline)
{
	struct timespec until = {.tv_sec = (time_t) deadline};

	until.tv_nsec = (long) ((deadline - (double) until.tv_sec) * 1e9);
	while (sem_clockwait(gate, CLOCK_MONOTONIC, &until) != 0)
		if (errno == ETIMEDOUT)
			return false;
	return true;
}

#endif
