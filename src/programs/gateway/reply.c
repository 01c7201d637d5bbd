/*
 * reply.c
 *		The answer to a request.
 */
#include "postgres_fe.h"

#include <jansson.h>

#include "programs/gateway/reply.h"

#define MAX_WARNING_BYTES 512

void
reply_set(Reply *reply, unsigned status, char *body)
{
	free(reply->body);
	reply->status = status;
	reply->error = 0;
	reply->body = body;
	reply->gzip_size = 0;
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
	reply->error = code;
	json_decref(error);
	return false;
}

void
reply_warn(Reply *reply, const char *fmt, ...)
{
	char text[MAX_WARNING_BYTES];
	va_list args;
	size_t length = 0;

	if (reply->warning != NULL)
		length = snprintf(text, sizeof(text), "%s; ", reply->warning);
	if (length >= sizeof(text))
		return;

	va_start(args, fmt);
	vsnprintf(text + length, sizeof(text) - length, fmt, args);
	va_end(args);

	for (char *c = text; *c != '\0'; c++)
	{
		if (*c == '"')
			*c = '\'';
		else if (*c < ' ' || *c > '~' || *c == '\\')
			*c = '?';
	}
	free(reply->warning);
	reply->warning = pg_strdup(text);
}

void
reply_free(Reply *reply)
{
	free(reply->body);
	free(reply->warning);
	*reply = (Reply){0};
}
