/*
 * metrics.h
 *		Counters for Prometheus.
 */
#ifndef GATEWAY_METRICS_H
#define GATEWAY_METRICS_H

#include "programs/gateway/routes.h"

/* route is NULL for a request that matched none. */
extern void metrics_count(const Route *route, unsigned status, double seconds);

/* In Prometheus's text format, from malloc. */
extern char *metrics_text(void);

#endif
