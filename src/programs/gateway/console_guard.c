/*
 * console_guard.c
 *		Keeping other sites from using the gateway through a visitor's browser.
 *
 * A browser that has logged in to the console sends that login with every request to
 * the gateway, whichever page makes it. So the registry's routes are guarded too.
 */
#include "postgres_fe.h"

#include <arpa/inet.h>

#include "programs/gateway/console.h"
#include "programs/gateway/options.h"

#define CONTENT_SECURITY_POLICY                                                        \
	"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "        \
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

static bool
names_loopback(const char *host)
{
	bool bracketed = host[0] == '[';
	char *name =
		pnstrdup(host + bracketed, strcspn(host + bracketed, bracketed ? "]" : ":"));
	struct in_addr address;
	bool found = pg_strcasecmp(name, "localhost") == 0 || strcmp(name, "::1") == 0 ||
				 (inet_pton(AF_INET, name, &address) == 1 &&
				  ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);

	free(name);
	return found;
}

/* A proxy in front may have ended TLS, so https passes without it. */
static bool
is_own_origin(const char *origin, const char *host)
{
	const char *scheme = options.tls_cert == NULL && strncmp(origin, "http:", 5) == 0
							 ? "http://"
							 : "https://";

	return host != NULL && strncmp(origin, scheme, strlen(scheme)) == 0 &&
		   pg_strcasecmp(origin + strlen(scheme), host) == 0;
}

bool
console_admit(Request *request)
{
	const char *origin = request_header(request, MHD_HTTP_HEADER_ORIGIN);
	const char *host = request_header(request, MHD_HTTP_HEADER_HOST);
	const Route *route = request->route;

	if (!options.console)
		return !route->console ||
			   reply_error(&request->reply, ERROR_NO_ROUTE,
						   "the console is off; start the gateway with --console");

	/* The registry's clients send no Origin. A browser does, with every POST. */
	if (!route->console && origin == NULL)
		return true;
	if (route->kind != ROUTE_PAGE && (origin == NULL || !is_own_origin(origin, host)))
		return reply_error(&request->reply, ERROR_FORBIDDEN,
						   "the request's Origin is not the gateway's own address");

	/* Another site can point its own name at loopback, but has no login under it. */
	if (!options.auth && (host == NULL || !names_loopback(host)))
		return reply_error(&request->reply, ERROR_FORBIDDEN,
						   "without --auth, the console answers only to localhost or a "
						   "loopback address");
	return true;
}

void
console_add_headers(struct MHD_Response *response, const Request *request)
{
	MHD_add_response_header(response, "Content-Security-Policy",
							CONTENT_SECURITY_POLICY);
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	MHD_add_response_header(response, "Cross-Origin-Resource-Policy", "same-origin");
	MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
	if (request->reply.gzip_size > 0)
		MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
}
