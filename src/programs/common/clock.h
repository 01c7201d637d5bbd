/*
 * clock.h
 *		Elapsed time, for deadlines and durations.
 */
#ifndef COMMON_CLOCK_H
#define COMMON_CLOCK_H

#include <time.h>

/* Seconds on CLOCK_MONOTONIC. */
static inline double
clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
}

/* Milliseconds until a deadline, as poll() wants them: never negative. */
static inline int
clock_remaining(double deadline)
{
	double left = deadline - clock_now();

	return left > 0 ? (int) (left * 1000) : 0;
}

#endif
