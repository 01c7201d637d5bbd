/*
 * clients.c
 *		Dropping clients that are too slow.
 */
#include "postgres_fe.h"

#include <math.h>
#include <pthread.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "programs/common/clock.h"
#include "programs/gateway/clients.h"
#include "programs/gateway/options.h"

/* The library closes the socket only after its Client has left the list. */
typedef struct Client
{
	int socket;
	_Atomic double deadline;
	LIST_ENTRY(Client) link;
} Client;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, Client) clients = LIST_HEAD_INITIALIZER(clients);

static double
deadline_for(Patience patience)
{
	return patience == PATIENCE_UNLIMITED
			   ? INFINITY
			   : clock_now() + (double) patience * options.client_timeout;
}

void
clients_notify(void *unused, struct MHD_Connection *connection, void **state,
			   enum MHD_ConnectionNotificationCode event)
{
	Client *client = *state;

	pthread_mutex_lock(&lock);
	if (event == MHD_CONNECTION_NOTIFY_STARTED)
	{
		*state = client = pg_malloc(sizeof(Client));
		client->socket =
			MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
				->connect_fd;
		client->deadline = deadline_for(PATIENCE_HEADERS);
		LIST_INSERT_HEAD(&clients, client, link);
	}
	else
	{
		LIST_REMOVE(client, link);
		free(client);
	}
	pthread_mutex_unlock(&lock);
}

void
clients_allow(struct MHD_Connection *connection, Patience patience)
{
	Client *client =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
			->socket_context;

	client->deadline = deadline_for(patience);
}

void
clients_drop_overdue(void)
{
	double now = clock_now();

	pthread_mutex_lock(&lock);
	for (Client *client = LIST_FIRST(&clients); client != NULL;
		 client = LIST_NEXT(client, link))
		if (now > client->deadline)
			shutdown(client->socket, SHUT_RDWR);
	pthread_mutex_unlock(&lock);
}
