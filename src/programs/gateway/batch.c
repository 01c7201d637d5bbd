/*
 * batch.c
 *		Fetching many clients' schemas by id in one call.
 *
 * A fleet of consumers that starts asks for little else, and a call costs far more
 * than a row. So each login has one such call under way, and what arrives meanwhile
 * goes into the next, which the first in the queue makes for all.
 *
 * Nothing is cached. A call begins after its requests have arrived and runs under
 * their own login, so it sees every delete and every revoke that they could expect.
 */
#include "postgres_fe.h"

#include <jansson.h>
#include <pthread.h>
#include <sys/queue.h>

#include "programs/gateway/batch.h"
#include "programs/gateway/gate.h"
#include "programs/gateway/pool.h"

#define MAX_BATCH 64

/* A database at version 1.0 lacks the function, and is asked again this much later. */
#define PAUSE_SECONDS 60

typedef struct Fetch
{
	Request *request;
	json_t *wanted;
	struct Queue *leads; /* set when its turn has come to make the call */
	sem_t woken;
	STAILQ_ENTRY(Fetch) link;
} Fetch;

/* One login's fetches: first those of the call under way. Never empty. */
typedef struct Queue
{
	STAILQ_HEAD(, Fetch) fetches;
	LIST_ENTRY(Queue) link;
} Queue;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, Queue) queues = LIST_HEAD_INITIALIZER(queues);
static _Atomic double paused_until;

static void
join_queue(Fetch *fetch)
{
	Queue *queue;

	pthread_mutex_lock(&lock);
	for (queue = LIST_FIRST(&queues); queue != NULL; queue = LIST_NEXT(queue, link))
		if (login_equals(&STAILQ_FIRST(&queue->fetches)->request->login,
						 &fetch->request->login))
			break;
	if (queue == NULL)
	{
		fetch->leads = queue = pg_malloc(sizeof(Queue));
		STAILQ_INIT(&queue->fetches);
		LIST_INSERT_HEAD(&queues, queue, link);
		sem_post(&fetch->woken);
	}
	STAILQ_INSERT_TAIL(&queue->fetches, fetch, link);
	pthread_mutex_unlock(&lock);
}

static int
choose_batch(Queue *queue, Fetch **batch)
{
	int count = 0;

	pthread_mutex_lock(&lock);
	for (Fetch *fetch = STAILQ_FIRST(&queue->fetches);
		 fetch != NULL && count < MAX_BATCH; fetch = STAILQ_NEXT(fetch, link))
		batch[count++] = fetch;
	pthread_mutex_unlock(&lock);
	return count;
}

/* Takes the batch off the queue, and lets the next fetch lead. */
static void
hand_over(Queue *queue, int count)
{
	Fetch *next;

	pthread_mutex_lock(&lock);
	while (count-- > 0)
		STAILQ_REMOVE_HEAD(&queue->fetches, link);
	next = STAILQ_FIRST(&queue->fetches);
	if (next == NULL)
		LIST_REMOVE(queue, link);
	pthread_mutex_unlock(&lock);

	if (next == NULL)
		free(queue);
	else
	{
		next->leads = queue;
		sem_post(&next->woken);
	}
}

/* The reply's body has a line for each fetch, which is empty if it has no answer. */
static void
call_for_batch(const Request *leader, Fetch **batch, int count, Reply *reply)
{
	Session *session = pool_borrow(&leader->login, leader->deadline, reply);
	json_t *wanted;
	char *argument;

	if (session == NULL)
		return;

	wanted = json_array();
	for (int i = 0; i < count; i++)
		json_array_append(wanted, batch[i]->wanted);
	argument = json_dumps(wanted, JSON_COMPACT);
	json_decref(wanted);

	session_call(
		session,
		&(Call){.function = "_rest_get_schemas", .count = 1, .values = &argument},
		leader->deadline, reply);
	pool_return(session);
	free(argument);
	if (reply->error == ERROR_STORE)
		paused_until = clock_now() + PAUSE_SECONDS;
}

static void
lead(const Fetch *leader)
{
	Queue *queue = leader->leads;
	Fetch *batch[MAX_BATCH];
	int count = choose_batch(queue, batch);
	Reply reply = {0};
	char *lines;

	call_for_batch(leader->request, batch, count, &reply);
	hand_over(queue, count);

	lines = reply.status == MHD_HTTP_OK ? reply.body : NULL;
	for (int i = 0; i < count; i++)
	{
		Request *request = batch[i]->request;
		const char *line = strsep(&lines, "\n");

		if (line != NULL && line[0] != '\0')
		{
			request->logged_in = true;
			reply_set(&request->reply, MHD_HTTP_OK, pg_strdup(line));
		}

		/* A second try would count twice against a wrong password. */
		else if (reply.error == ERROR_UNAUTHORIZED)
			reply_error(&request->reply, reply.error, LOGIN_REFUSED);
		sem_post(&batch[i]->woken);
	}
	reply_free(&reply);
}

bool
batch_fetch(Request *request, int id, const char *subject)
{
	Fetch fetch = {.request = request};

	/* Packing fails for a subject that is not UTF-8. */
	if (clock_now() < paused_until ||
		(fetch.wanted =
			 subject ? json_pack("[is]", id, subject) : json_pack("[i]", id)) == NULL)
		return false;

	/* This needs no timeout: those ahead of it have earlier deadlines. */
	sem_init(&fetch.woken, 0, 0);
	join_queue(&fetch);
	while (sem_wait(&fetch.woken) != 0)
		continue;
	if (fetch.leads != NULL)
		lead(&fetch);

	sem_destroy(&fetch.woken);
	json_decref(fetch.wanted);
	return request->reply.status != 0;
}
