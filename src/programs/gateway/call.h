/*
 * call.h
 *		Answering a request with its route's function.
 */
#ifndef GATEWAY_CALL_H
#define GATEWAY_CALL_H

#include "programs/gateway/request.h"

extern void call_init(void);

/* Always fills in the reply. */
extern void call_route(Request *request);

#endif
