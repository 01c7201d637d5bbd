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

#include "programs/common/listener.h"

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

char *
listener_announce(int fd, const char *scheme)
{
	struct sockaddr_storage address = {0};
	socklen_t size = sizeof(address);
	char host[NI_MAXHOST];
	char port[NI_MAXSERV];
	char *url;

	if (getsockname(fd, (struct sockaddr *) &address, &size) != 0 ||
		getnameinfo((struct sockaddr *) &address, size, host, sizeof(host), port,
					sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV) != 0)
		pg_fatal("could not get the listening address: %m");

	if (address.ss_family == AF_INET6)
		url = psprintf("%s://[%s]:%s", scheme, host, port);
	else
		url = psprintf("%s://%s:%s", scheme, host, port);
	printf("listening on %s\n", url);
	fflush(stdout);
	return url;
}

int
listener_open(const char *address, void (*on_exposed)(void))
{
	struct addrinfo *found = resolve(address);
	const int on = 1;
	int fd;

	if (on_exposed != NULL && !is_loopback(found->ai_addr))
		on_exposed();

	fd = socket(found->ai_family, SOCK_STREAM, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) != 0 ||
		bind(fd, found->ai_addr, found->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0)
		pg_fatal("could not listen on %s: %m", address);

	freeaddrinfo(found);
	return fd;
}
