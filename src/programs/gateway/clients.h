/*
 * clients.h
 *		Dropping clients that are too slow.
 *
 * libmicrohttpd drops only a client that is silent, and so never one that sends or
 * reads a byte now and then.
 */
#ifndef GATEWAY_CLIENTS_H
#define GATEWAY_CLIENTS_H

#include <microhttpd.h>

/* The time that a client gets in all, in multiples of --client-timeout. */
typedef enum Patience
{
	PATIENCE_UNLIMITED = 0, /* the client is waiting for us */
	PATIENCE_HEADERS = 2,   /* which includes being idle before them */
	PATIENCE_BODY = 6       /* of the request, or of the reply */
} Patience;

/* For MHD_OPTION_NOTIFY_CONNECTION. */
extern void clients_notify(void *unused, struct MHD_Connection *connection,
						   void **state, enum MHD_ConnectionNotificationCode event);

/* Starts the connection's clock again. */
extern void clients_allow(struct MHD_Connection *connection, Patience patience);

extern void clients_drop_overdue(void);

#endif
