/*
 * body.h
 *		Holding the bodies of requests and replies in bounded memory.
 */
#ifndef GATEWAY_BODY_H
#define GATEWAY_BODY_H

#include "programs/gateway/request.h"

/* False, with a reply, if Content-Length is over the limit. */
extern bool body_check_length(Request *request);

/* Past a limit, this drops the body and sets the reply. */
extern void body_append(Request *request, const char *data, size_t size);

/* Lets the reply take the body's place. Past the limit, this replaces the reply. */
extern void body_exchange(Request *request);

extern void body_free(Request *request);

/* Lets a client that is still sending a refused body get to reading the reply. */
extern void body_discard(const Request *request);

#endif
