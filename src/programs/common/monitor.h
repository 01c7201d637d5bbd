/*
 * monitor.h
 *		/health and /metrics, for a program that serves nothing else.
 */
#ifndef COMMON_MONITOR_H
#define COMMON_MONITOR_H

#include "lib/stringinfo.h"

#define HEALTHY_BODY "{\"status\":\"ok\"}"

/* Both are called from another thread, one request at a time. */
typedef struct Monitor
{
	/* False, after appending the reason, for status 503. */
	bool (*healthy)(StringInfo reason);

	/* Appends samples with the functions of prometheus.h. */
	void (*metrics)(StringInfo out);
} Monitor;

/* Serves on HOST:PORT and announces the URL, or exits. Keeps the pointer. */
extern void monitor_start(const char *address, const Monitor *monitor);

/* Waits for the request in progress. Does nothing if nothing was started. */
extern void monitor_stop(void);

#endif
