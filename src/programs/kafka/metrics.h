/*
 * metrics.h
 *		What --listen serves.
 */
#ifndef KAFKA_METRICS_H
#define KAFKA_METRICS_H

#include <stdatomic.h>

#include "programs/common/monitor.h"

/* Any thread may change the numbers. */
typedef struct SinkMetrics
{
	char *sink;
	_Atomic int64 written;
	_Atomic int64 rejected;
	_Atomic int64 batches;
	_Atomic int64 lag;
	_Atomic int64 waiting;
	_Atomic int64 stopped;
	struct SinkMetrics *next;
} SinkMetrics;

extern const Monitor kafka_monitor;

extern SinkMetrics *metrics_add_sink(const char *sink);
extern void metrics_remove_sink(SinkMetrics *metrics);

/* A constant text that says what cannot be reached, or NULL. */
extern void metrics_set_health(const char *problem);

#endif
