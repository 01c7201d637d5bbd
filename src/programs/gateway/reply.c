/*
 * reply.c
 *		The answer to a request.
 */
#include "postgres_fe.h"

#include <jansson.h>

#include "programs/gateway/reply.h"

void
reply_set(Reply *reply, unsigned status, char *body)
{
	free(reply->body);
	reply->status = status;
	reply->body = body;
}

bool
reply_error(Reply *reply, ErrorCode code, const char *fmt, ...)
{
	va_list args;
	json_t *message;
	json_t *error;

	va_start(args, fmt);
	message = json_vsprintf(fmt, args);
	va_end(args);

	/* A message that is not UTF-8 is left out. */
	error = json_pack("{s:i, s:o*}", "error_code", (int) code, "message", message);
	reply_set(reply, code > 999 ? code / 100 : code, json_dumps(error, JSON_COMPACT));
	json_decref(error);
	return false;
}
