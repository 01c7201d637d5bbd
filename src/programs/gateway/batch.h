/*
 * batch.h
 *		Fetching many clients' schemas by id in one call.
 */
#ifndef GATEWAY_BATCH_H
#define GATEWAY_BATCH_H

#include "programs/gateway/request.h"

/*
 * Replies with the schema. subject may be NULL. False, with no reply, in all but the
 * plain case: the request's own call then finds the answer, or the error.
 */
extern bool batch_fetch(Request *request, int id, const char *subject);

#endif
