/*
 * listener.c
 *		The socket that --listen names.
 */
#include "postgres_fe.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "common/logging.h"
#include "common/string.h"

#include "programs/gateway/listener.h"
#include "programs/gateway/options.h"

static bool
is_port(const char *text)
{
	size_t digits = strspn(text, "0123456789");

	return digits > 0 && text[digits] == '\0' &&
		   strtoul(text, NULL, 10) <= PG_UINT16_MAX;
}

static struct addrinfo *
resolve(const char *address)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
	const char *colon = strrchr(address, ':');
	struct addrinfo *found;
	char *host;
	int status;

	if (colon == NULL || colon == address || !is_port(colon + 1))
		pg_fatal("--listen must be HOST:PORT, such as 127.0.0.1:8081 or [::1]:8081");

	if (address[0] == '[' && colon[-1] == ']')
		host = pnstrdup(address + 1, colon - address - 2);
	else
		host = pnstrdup(address, colon - address);

	status = getaddrinfo(host, colon + 1, &hints, &found);
	if (status != 0)
		pg_fatal("could not resolve \"%s\": %s", host, gai_strerror(status));
	free(host);
	return found;
}

static bool
is_loopback(const struct sockaddr *address)
{
	if (address->sa_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(
			&((const struct sockaddr_in6 *) address)->sin6_addr);
	return ntohl(((const struct sockaddr_in *) address)->sin_addr.s_addr) >>
			   IN_CLASSA_NSHIFT ==
		   IN_LOOPBACKNET;
}

static void
check_exposure(const struct sockaddr *address)
{
	if (is_loopback(address))
		return;

	if (!options.auth && !options.allow_anonymous)
	{
		pg_log_error("%s is not a loopback address, and --auth is not given",
					 options.listen);
		pg_log_error_detail("Anyone who reached it would act as the gateway's role.");
		pg_log_error_hint("Add --auth, or --allow-anonymous to accept that.");
		exit(EXIT_FAILURE);
	}
	if (options.auth && options.tls_cert == NULL)
		pg_log_warning("without --tls-cert, passwords cross the network unencrypted");
}

static char *
socket_url(int fd)
{
	struct sockaddr_storage address = {0};
	socklen_t size = sizeof(address);
	const char *scheme = options.tls_cert ? "https" : "http";
	char host[NI_MAXHOST];
	char port[NI_MAXSERV];

	if (getsockname(fd, (struct sockaddr *) &address, &size) != 0 ||
		getnameinfo((struct sockaddr *) &address, size, host, sizeof(host), port,
					sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV) != 0)
		pg_fatal("could not get the listening address: %m");

	if (address.ss_family == AF_INET6)
		return psprintf("%s://[%s]:%s", scheme, host, port);
	return psprintf("%s://%s:%s", scheme, host, port);
}

Listener
listener_open(void)
{
	struct addrinfo *address = resolve(options.listen);
	const int on = 1;
	int fd;

	check_exposure(address->ai_addr);

	fd = socket(address->ai_family, SOCK_STREAM, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) != 0 ||
		bind(fd, address->ai_addr, address->ai_addrlen) != 0 ||
		listen(fd, SOMAXCONN) != 0)
		pg_fatal("could not listen on %s: %m", options.listen);

	freeaddrinfo(address);
	return (Listener){.socket = fd, .url = socket_url(fd)};
}
