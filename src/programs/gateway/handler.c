/*
 * handler.c
 *		Deciding the reply to a request.
 */
#include "postgres_fe.h"

#include "programs/common/monitor.h"
#include "programs/common/prometheus.h"
#include "programs/gateway/call.h"
#include "programs/gateway/console.h"
#include "programs/gateway/handler.h"
#include "programs/gateway/media.h"
#include "programs/gateway/metrics.h"
#include "programs/gateway/options.h"

static bool
find_route(Request *request)
{
	char *methods;

	request->route = route_find(request->method, &request->path);
	if (request->route != NULL)
		return true;

	methods = route_methods(&request->path);
	if (methods[0] == '\0')
		reply_error(&request->reply, ERROR_NO_ROUTE, "there is no such route");
	else
		reply_error(&request->reply, ERROR_WRONG_METHOD, "this route takes only %s",
					methods);
	free(methods);
	return false;
}

static bool
read_credentials(Request *request)
{
	Login *login = &request->login;

	login->user =
		MHD_basic_auth_get_username_password(request->connection, &login->password);

	/* For an empty one libpq would use the gateway's own. */
	if (login->user == NULL || login->user[0] == '\0' || login->password == NULL ||
		login->password[0] == '\0')
		return reply_error(&request->reply, ERROR_UNAUTHORIZED,
						   "send a database role and its password as HTTP Basic "
						   "credentials");
	return true;
}

static bool
negotiate(Request *request)
{
	const char *method = request->route->method;
	const char *accepted =
		media_type_accepted(request_header(request, MHD_HTTP_HEADER_ACCEPT));

	if (accepted == NULL)
		return reply_error(&request->reply, ERROR_NOT_ACCEPTABLE,
						   "Accept must allow application/json or %s",
						   PREFERRED_MEDIA_TYPE);
	request->media_type = accepted;

	if ((strcmp(method, "POST") == 0 || strcmp(method, "PUT") == 0) &&
		!media_type_readable(request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE)))
		return reply_error(&request->reply, ERROR_WRONG_MEDIA_TYPE,
						   "Content-Type must be application/json or %s",
						   PREFERRED_MEDIA_TYPE);
	return true;
}

bool
handler_admit(Request *request)
{
	if (!find_route(request) || !console_admit(request))
		return false;

	/* Monitors have no login. */
	if (request->route->kind == ROUTE_HEALTH || request->route->kind == ROUTE_METRICS)
		return true;
	return (!options.auth || read_credentials(request)) &&
		   (request->route->kind == ROUTE_PAGE || negotiate(request));
}

static bool
database_is_up(Request *request)
{
	if (options.auth)
		return database_ping(&options.database);
	call_route(request);
	return request->reply.status == MHD_HTTP_OK;
}

void
handler_answer(Request *request)
{
	switch (request->route->kind)
	{
		case ROUTE_READ:
		case ROUTE_FETCH:
		case ROUTE_WRITE:
			call_route(request);
			break;
		case ROUTE_HEALTH:
			request->media_type = "application/json";
			if (database_is_up(request))
				reply_set(&request->reply, MHD_HTTP_OK, pg_strdup(HEALTHY_BODY));
			else
				reply_error(&request->reply, ERROR_UNAVAILABLE,
							"the database is not available");
			break;
		case ROUTE_METRICS:
			request->media_type = PROMETHEUS_MEDIA_TYPE;
			reply_set(&request->reply, MHD_HTTP_OK, metrics_text());
			break;
		case ROUTE_PAGE:
			console_serve_file(request);
			break;
	}
}
