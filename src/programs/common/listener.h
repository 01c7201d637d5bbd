/*
 * listener.h
 *		The socket that --listen names.
 */
#ifndef COMMON_LISTENER_H
#define COMMON_LISTENER_H

/*
 * Listens on HOST:PORT, or exits. If HOST is not a loopback address, on_exposed is
 * called first, unless it is NULL.
 */
extern int listener_open(const char *address, void (*on_exposed)(void));

/* Prints and returns the URL, with the real port when port 0 was asked for. */
extern char *listener_announce(int fd, const char *scheme);

#endif
