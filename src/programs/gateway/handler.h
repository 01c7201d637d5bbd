/*
 * handler.h
 *		Deciding the reply to a request.
 */
#ifndef GATEWAY_HANDLER_H
#define GATEWAY_HANDLER_H

#include "programs/gateway/request.h"

/* Judges the headers. False, with a reply, if the body cannot change the answer. */
extern bool handler_admit(Request *request);

/* Replies to an admitted request whose body has arrived. */
extern void handler_answer(Request *request);

#endif
