/*
 * errors.h
 *		The extension's errors as Confluent's.
 */
#ifndef GATEWAY_ERRORS_H
#define GATEWAY_ERRORS_H

#include "libpq-fe.h"

#include "programs/gateway/reply.h"

extern void reply_database_error(Reply *reply, const PGresult *result);

#endif
