/*
 * server.h
 *		The HTTP server.
 */
#ifndef GATEWAY_SERVER_H
#define GATEWAY_SERVER_H

/* Takes over a listening socket and serves it from other threads. Exits on failure. */
extern void server_start(int socket);

/*
 * Stops accepting, and gives the requests in progress a few seconds. False if some
 * did not finish, in which case their threads are still running.
 */
extern bool server_stop(void);

#endif
