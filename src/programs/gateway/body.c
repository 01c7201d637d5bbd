/*
 * body.c
 *		Holding the bodies of requests and replies in bounded memory.
 */
#include "postgres_fe.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/socket.h>

#include "programs/common/clock.h"
#include "programs/gateway/body.h"

/* Room for the largest schema, with every character escaped by a backslash. */
#define MAX_BODY_MB 17
#define MAX_BODY_BYTES ((size_t) MAX_BODY_MB * 1024 * 1024)

/* For all requests together. Small bodies do not count. */
#define MAX_BUFFERED_BYTES ((size_t) 128 * 1024 * 1024)
#define SMALL_BODY_BYTES ((size_t) 64 * 1024)

#define DISCARD_SECONDS 2

static atomic_size_t buffered_bytes;

static bool
refuse_too_large(Request *request)
{
	return reply_error(&request->reply, ERROR_BODY_TOO_LARGE,
					   "the body is larger than %d MB", MAX_BODY_MB);
}

bool
body_check_length(Request *request)
{
	const char *length = request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);

	return length == NULL || strtoull(length, NULL, 10) <= MAX_BODY_BYTES ||
		   refuse_too_large(request);
}

/* Raises the request's share to size. One that is alone may have any size. */
static bool
charge(Request *request, size_t size)
{
	size_t growth;
	size_t total;

	if (size <= Max(request->charged, SMALL_BODY_BYTES))
		return true;
	growth = size - request->charged;
	total = atomic_fetch_add(&buffered_bytes, growth) + growth;
	request->charged = size;
	return total <= MAX_BUFFERED_BYTES || total == size;
}

static void
refuse_for_now(Request *request)
{
	reply_error(&request->reply, ERROR_UNAVAILABLE,
				"too many large requests are in progress; try again");
	body_free(request);
}

void
body_append(Request *request, const char *data, size_t size)
{
	size_t length = request->body.len + size;

	if (length > MAX_BODY_BYTES)
	{
		refuse_too_large(request);
		body_free(request);
	}
	else if (!charge(request, length))
		refuse_for_now(request);
	else
	{
		if (request->body.data == NULL)
			initStringInfo(&request->body);
		appendBinaryStringInfo(&request->body, data, (int) size);
	}
}

void
body_exchange(Request *request)
{
	const Reply *reply = &request->reply;

	free(request->body.data);
	request->body = (StringInfoData){0};

	/* A write that has committed is always acknowledged. */
	if (reply->body != NULL && !charge(request, strlen(reply->body)) &&
		request->route->kind != ROUTE_WRITE)
		refuse_for_now(request);
}

void
body_free(Request *request)
{
	buffered_bytes -= request->charged;
	request->charged = 0;
	free(request->body.data);
	request->body = (StringInfoData){0};
}

/*
 * Closing a socket that has unread data resets the connection, and most clients
 * then report a broken pipe in place of the reply.
 */
void
body_discard(const Request *request)
{
	const union MHD_ConnectionInfo *info =
		MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
	struct pollfd watched = {.fd = info->connect_fd, .events = POLLIN};
	double deadline = clock_now() + DISCARD_SECONDS;
	char unwanted[SMALL_BODY_BYTES];

	while (clock_now() < deadline && poll(&watched, 1, clock_remaining(deadline)) > 0)
		if (recv(watched.fd, unwanted, sizeof(unwanted), 0) <= 0)
			break;
}
