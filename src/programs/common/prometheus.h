/*
 * prometheus.h
 *		Prometheus's text format.
 */
#ifndef COMMON_PROMETHEUS_H
#define COMMON_PROMETHEUS_H

#include "lib/stringinfo.h"

#define PROMETHEUS_MEDIA_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Goes before a metric's samples. type is "counter", "gauge" or "histogram". */
extern void prometheus_describe(StringInfo out, const char *name, const char *type,
								const char *help);

/* The arguments that follow are labels: a name, any text, and so on until NULL. */
extern void prometheus_sample(StringInfo out, const char *name, double value, ...)
	__attribute__((sentinel));

/* A gauge with one sample and no labels. */
extern void prometheus_gauge(StringInfo out, const char *name, double value,
							 const char *help);

#endif
