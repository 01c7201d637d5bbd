/*
 * monitor.c
 *		/health and /metrics, for a program that serves nothing else.
 */
#include "postgres_fe.h"

#include <jansson.h>
#include <microhttpd.h>

#include "common/logging.h"

#include "programs/common/listener.h"
#include "programs/common/monitor.h"
#include "programs/common/prometheus.h"

#define MAX_CLIENTS 64U
#define CLIENT_TIMEOUT 10U

static struct MHD_Daemon *http;

/* Takes over body. */
static enum MHD_Result
send_reply(struct MHD_Connection *connection, unsigned status, const char *media_type,
		   char *body)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer(strlen(body), body, MHD_RESPMEM_MUST_FREE);
	enum MHD_Result queued;

	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, media_type);
	queued = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return queued;
}

static enum MHD_Result
send_error(struct MHD_Connection *connection, unsigned status, const char *message)
{
	/* A message that is not UTF-8 is left out. */
	json_t *error = json_pack("{s:i, s:o*}", "error_code", (int) status, "message",
							  json_string(message));
	char *body = json_dumps(error, JSON_COMPACT);

	json_decref(error);
	return body ? send_reply(connection, status, "application/json", body) : MHD_NO;
}

static enum MHD_Result
on_request(void *argument, struct MHD_Connection *connection, const char *url,
		   const char *method, const char *version, const char *data, size_t *size,
		   void **state)
{
	const Monitor *monitor = argument;
	StringInfoData text;
	enum MHD_Result queued;

	if ((strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) ||
		(strcmp(url, "/health") != 0 && strcmp(url, "/metrics") != 0))
		return send_error(connection, MHD_HTTP_NOT_FOUND,
						  "the routes are GET /health and GET /metrics");

	initStringInfo(&text);
	if (strcmp(url, "/metrics") == 0)
	{
		monitor->metrics(&text);
		return send_reply(connection, MHD_HTTP_OK, PROMETHEUS_MEDIA_TYPE, text.data);
	}

	if (monitor->healthy(&text))
		queued = send_reply(connection, MHD_HTTP_OK, "application/json",
							pg_strdup(HEALTHY_BODY));
	else
		queued = send_error(connection, MHD_HTTP_SERVICE_UNAVAILABLE, text.data);
	free(text.data);
	return queued;
}

void
monitor_start(const char *address, const Monitor *monitor)
{
	int socket = listener_open(address, NULL);

	/* clang-format off */
	http = MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
		on_request, unconstify(Monitor *, monitor),
		MHD_OPTION_LISTEN_SOCKET, socket,
		MHD_OPTION_CONNECTION_LIMIT, MAX_CLIENTS,
		MHD_OPTION_CONNECTION_TIMEOUT, CLIENT_TIMEOUT,
		MHD_OPTION_END);
	/* clang-format on */

	if (http == NULL)
		pg_fatal("could not start serving");
	free(listener_announce(socket, "http"));
}

void
monitor_stop(void)
{
	if (http != NULL)
		MHD_stop_daemon(http);
	http = NULL;
}
