/*
 * arguments.h
 *		Turning a request into the arguments of its route's function.
 */
#ifndef GATEWAY_ARGUMENTS_H
#define GATEWAY_ARGUMENTS_H

#include "programs/gateway/request.h"

typedef struct Arguments
{
	char *values[MAX_ARGUMENTS]; /* as text, or NULL */
	int count;                   /* of those to pass */
} Arguments;

/* Call once, before any thread starts. */
extern void arguments_init(void);

/* On failure the request has its reply. Free the arguments either way. */
extern bool arguments_bind(Arguments *arguments, Request *request);
extern void arguments_free(Arguments *arguments);

/* Whether the argument says more than leaving it out would. */
extern bool arguments_given(const Arguments *arguments, const Route *route,
							int position);

#endif
