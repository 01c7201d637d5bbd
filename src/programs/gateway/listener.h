/*
 * listener.h
 *		The socket that --listen names.
 */
#ifndef GATEWAY_LISTENER_H
#define GATEWAY_LISTENER_H

typedef struct Listener
{
	int socket;
	char *url; /* with the real port, when port 0 was asked for */
} Listener;

/* Exits if the address is unusable, or more exposed than the options allow. */
extern Listener listener_open(void);

#endif
