/*
 * server.c
 *		The HTTP server.
 *
 * libmicrohttpd calls on_request() once with a request's headers, once for each
 * piece of its body, and once more at the end. A reply can be queued only in the
 * first or the last call, and in the first it closes the connection.
 */
#include "postgres_fe.h"

#include <netdb.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/logging.h"

#include "programs/common/clock.h"
#include "programs/common/log.h"
#include "programs/gateway/body.h"
#include "programs/gateway/clients.h"
#include "programs/gateway/console.h"
#include "programs/gateway/handler.h"
#include "programs/gateway/media.h"
#include "programs/gateway/metrics.h"
#include "programs/gateway/options.h"
#include "programs/gateway/server.h"

#define STOP_GRACE_SECONDS 5

#define TLS_PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

static struct MHD_Daemon *http;
static char *tls_cert;
static char *tls_key;
static atomic_int requests_in_progress;
static atomic_bool stopping;

static void
log_request(const Request *request, double seconds)
{
	const union MHD_ConnectionInfo *info = MHD_get_connection_info(
		request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
	char client[NI_MAXHOST] = "-";

	getnameinfo(info->client_addr, sizeof(struct sockaddr_storage), client,
				sizeof(client), NULL, 0, NI_NUMERICHOST);

	/*
	 * A refused user name may be a misplaced password, and so may part of a target
	 * such as http://user:password@host/.
	 */
	log_message("%s %s %.16s %.1024s %u %.3fms", client,
				options.auth && request->logged_in ? request->login.user : "-",
				request->method, request->url[0] == '/' ? request->url : "-",
				request->reply.status, seconds * 1000);
	if (request->reply.warning != NULL)
		log_message("%s warning: %s", client, request->reply.warning);
}

static void
add_headers(struct MHD_Response *response, const Request *request)
{
	unsigned status = request->reply.status;

	if (status != MHD_HTTP_NO_CONTENT)
		MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
								request->media_type);
	if (request->route != NULL && request->route->console)
		console_add_headers(response, request);
	if (stopping)
		MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
	if (request->reply.warning != NULL)
	{
		char *warning = psprintf("299 - \"%s\"", request->reply.warning);

		MHD_add_response_header(response, MHD_HTTP_HEADER_WARNING, warning);
		free(warning);
	}

	if (status == MHD_HTTP_UNAUTHORIZED)
		MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
								"Basic realm=\"schema registry\", charset=\"UTF-8\"");
	else if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
	{
		char *methods = route_methods(&request->path);

		MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, methods);
		free(methods);
	}
}

static enum MHD_Result
send_reply(Request *request)
{
	Reply *reply = &request->reply;
	double seconds = clock_now() - request->started;
	struct MHD_Response *response;
	enum MHD_Result queued;

	log_request(request, seconds);
	metrics_count(request->route, reply->status, seconds);

	if (reply->body == NULL)
		return MHD_NO;
	response = MHD_create_response_from_buffer(
		reply->gzip_size > 0 ? reply->gzip_size : strlen(reply->body), reply->body,
		MHD_RESPMEM_PERSISTENT);
	if (response == NULL)
		return MHD_NO;

	add_headers(response, request);
	clients_allow(request->connection, PATIENCE_BODY);
	queued = MHD_queue_response(request->connection, reply->status, response);
	MHD_destroy_response(response);
	return queued;
}

static bool
has_body(const Request *request)
{
	return request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH) != NULL ||
		   request_header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING) != NULL;
}

static enum MHD_Result
on_request(void *unused, struct MHD_Connection *connection, const char *url,
		   const char *method, const char *version, const char *data, size_t *size,
		   void **state)
{
	Request *request = *state;

	if (request == NULL)
	{
		*state = request = pg_malloc(sizeof(Request));
		*request = (Request){.connection = connection,
							 .method = method,
							 .url = url,
							 .started = clock_now(),
							 .media_type = PREFERRED_MEDIA_TYPE};
		path_parse(&request->path, url);
		requests_in_progress++;
		clients_allow(connection, PATIENCE_BODY);

		if (handler_admit(request) && body_check_length(request))
			return MHD_YES;
		request->body_unread = has_body(request);
		return request->body_unread ? send_reply(request) : MHD_YES;
	}

	if (*size > 0)
	{
		if (request->reply.status == 0)
			body_append(request, data, *size);
		*size = 0;
		return MHD_YES;
	}

	if (request->reply.status == 0)
	{
		clients_allow(connection, PATIENCE_UNLIMITED);
		handler_answer(request);
		body_exchange(request);
	}
	return send_reply(request);
}

/*
 * The library takes no reply in the middle of a body, so this one goes straight to
 * the socket that is about to close. Under TLS the client only sees it close.
 */
static void
send_timeout(Request *request)
{
	const union MHD_ConnectionInfo *info =
		MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
	char *message;

	reply_error(&request->reply, ERROR_BODY_TIMEOUT, "the body did not arrive in time");
	if (options.tls_cert != NULL || request->reply.body == NULL)
		return;

	message =
		psprintf("HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n"
				 "Content-Type: %s\r\nContent-Length: %zu\r\n\r\n%s",
				 request->media_type, strlen(request->reply.body), request->reply.body);
	send(info->connect_fd, message, strlen(message), MSG_DONTWAIT);
	free(message);
}

static void
on_completed(void *unused, struct MHD_Connection *connection, void **state,
			 enum MHD_RequestTerminationCode why)
{
	Request *request = *state;

	if (request == NULL)
		return;

	if (request->reply.status == 0)
	{
		double seconds = clock_now() - request->started;

		send_timeout(request);
		log_request(request, seconds);
		metrics_count(request->route, request->reply.status, seconds);
	}
	else if (request->body_unread)
		body_discard(request);

	clients_allow(connection, PATIENCE_HEADERS);
	login_free(&request->login);
	body_free(request);
	path_free(&request->path);
	reply_free(&request->reply);
	free(request);
	*state = NULL;
	requests_in_progress--;
}

/* Decoding before the path is split would turn %2F into a separator. */
static size_t
keep_encoded(void *unused, struct MHD_Connection *connection, char *text)
{
	return strlen(text);
}

static void on_library_message(void *unused, const char *fmt, va_list args)
	pg_attribute_printf(2, 0);

static void
on_library_message(void *unused, const char *fmt, va_list args)
{
	log_message_v(fmt, args);
}

static char *
read_pem(const char *path)
{
	FILE *file = fopen(path, "r");
	char *text = NULL;
	size_t size = 0;

	if (file == NULL)
		pg_fatal("could not open \"%s\": %m", path);
	if (getdelim(&text, &size, '\0', file) < 0)
		pg_fatal("could not read anything from \"%s\"", path);
	fclose(file);
	return text;
}

void
server_start(int socket)
{
	unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
					 MHD_USE_ITC | MHD_USE_ERROR_LOG;
	struct MHD_OptionItem tls[4] = {{MHD_OPTION_END}};

	if (options.tls_cert != NULL)
	{
		flags |= MHD_USE_TLS;
		tls_cert = read_pem(options.tls_cert);
		tls_key = read_pem(options.tls_key);
		tls[0] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_CERT, 0, tls_cert};
		tls[1] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_KEY, 0, tls_key};
		tls[2] =
			(struct MHD_OptionItem){MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES};
	}

	/* clang-format off */
	http = MHD_start_daemon(flags, 0, NULL, NULL, on_request, NULL,
		MHD_OPTION_EXTERNAL_LOGGER, on_library_message, NULL,
		MHD_OPTION_LISTEN_SOCKET, socket,
		MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
		MHD_OPTION_NOTIFY_CONNECTION, clients_notify, NULL,
		MHD_OPTION_UNESCAPE_CALLBACK, keep_encoded, NULL,
		MHD_OPTION_CONNECTION_LIMIT, (unsigned) options.max_clients,
		MHD_OPTION_CONNECTION_TIMEOUT, (unsigned) options.client_timeout,
		MHD_OPTION_ARRAY, tls,
		MHD_OPTION_END);
	/* clang-format on */

	if (http == NULL && options.tls_cert != NULL)
		pg_fatal("could not start serving with certificate \"%s\" and key \"%s\"",
				 options.tls_cert, options.tls_key);
	if (http == NULL)
		pg_fatal("could not start serving");
}

bool
server_stop(void)
{
	double deadline = clock_now() + STOP_GRACE_SECONDS;
	int socket;

	stopping = true;
	socket = MHD_quiesce_daemon(http);
	shutdown(socket, SHUT_RDWR);

	while (requests_in_progress > 0 && clock_now() < deadline)
		pg_usleep(10000);
	if (requests_in_progress > 0)
	{
		log_message("unfinished requests dropped: %d", (int) requests_in_progress);
		return false;
	}

	MHD_stop_daemon(http);
	close(socket);
	free(tls_cert);
	free(tls_key);
	return true;
}
