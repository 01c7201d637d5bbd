/*
 * pool.c
 *		The database sessions that all threads share.
 *
 * The pool is a fixed number of slots, whose sessions open on demand. Requests
 * that find them all busy are served in the order they came, except that a session
 * prefers a request with its own login, since logging in costs many calls.
 */
#include "postgres_fe.h"

#include <pthread.h>
#include <sys/queue.h>

#include "programs/gateway/gate.h"
#include "programs/gateway/options.h"
#include "programs/gateway/pool.h"

/* Seconds until a password is checked again, so that a changed one stops working. */
#define LOGIN_LIFETIME 60

/* How often the first in the queue can be passed over for a later one. */
#define MAX_OVERTAKES 256

typedef struct Slot
{
	Session session; /* first, so that a Session is its Slot */
	Login login;
	double opened;
	bool busy; /* only the borrower touches a busy slot's other fields */
} Slot;

typedef struct Waiter
{
	const Login *login;
	int overtakes;
	sem_t served; /* not a condition variable, whose waiter must retake the lock */
	Slot *slot;
	TAILQ_ENTRY(Waiter) link;
} Waiter;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Slot *slots;
static TAILQ_HEAD(, Waiter) waiters = TAILQ_HEAD_INITIALIZER(waiters);

void
pool_init(void)
{
	slots = pg_malloc0(options.pool_size * sizeof(Slot));
}

static void
empty_slot(Slot *slot)
{
	session_close(&slot->session);
	login_free(&slot->login);
	slot->opened = 0;
}

void
pool_close(void)
{
	for (int i = 0; i < options.pool_size; i++)
		empty_slot(&slots[i]);
	free(slots);
}

static bool
holds_login(const Slot *slot, const Login *login)
{
	return slot->session.connection != NULL && login_equals(&slot->login, login) &&
		   (login->user == NULL || clock_now() < slot->opened + LOGIN_LIFETIME);
}

/* An idle slot that has the login, else an empty or the oldest one, else NULL. */
static Slot *
choose_slot(const Login *login)
{
	Slot *oldest = NULL;

	for (Slot *slot = slots; slot < slots + options.pool_size; slot++)
	{
		if (slot->busy)
			continue;
		if (holds_login(slot, login))
			return slot;
		if (oldest == NULL || slot->opened < oldest->opened)
			oldest = slot;
	}
	return oldest;
}

/* Takes an idle slot, or else joins the queue. */
static bool
take_or_queue(Waiter *waiter)
{
	Slot *slot;

	pthread_mutex_lock(&lock);
	waiter->slot = slot = choose_slot(waiter->login);
	if (slot != NULL)
		slot->busy = true;
	else
		TAILQ_INSERT_TAIL(&waiters, waiter, link);
	pthread_mutex_unlock(&lock);
	return slot != NULL;
}

/* False if it is too late, because the waiter has been given a slot. */
static bool
leave_queue(Waiter *waiter)
{
	bool queued;

	pthread_mutex_lock(&lock);
	queued = waiter->slot == NULL;
	if (queued)
		TAILQ_REMOVE(&waiters, waiter, link);
	pthread_mutex_unlock(&lock);
	return queued;
}

static void
wait_in_queue(Waiter *waiter, double deadline)
{
	/* Once it has a slot the post is on its way, and must find the waiter here. */
	while (!gate_enter(&waiter->served, deadline))
		if (leave_queue(waiter))
			return;
}

Session *
pool_borrow(const Login *login, double deadline, Reply *reply)
{
	Waiter waiter = {.login = login};
	Slot *slot;

	sem_init(&waiter.served, 0, 0);
	if (!take_or_queue(&waiter))
		wait_in_queue(&waiter, deadline);
	sem_destroy(&waiter.served);

	slot = waiter.slot;
	if (slot == NULL)
	{
		reply_error(reply, ERROR_TIMEOUT, "no database connection came free in time");
		return NULL;
	}
	if (holds_login(slot, login) && session_alive(&slot->session))
		return &slot->session;

	empty_slot(slot);
	if (!session_open(&slot->session, login, deadline, reply))
	{
		pool_return(&slot->session);
		return NULL;
	}
	slot->opened = clock_now();
	if (login->user != NULL)
		slot->login = (Login){pg_strdup(login->user), pg_strdup(login->password)};
	return &slot->session;
}

/* Who gets a slot that has come free, or NULL. Called with the lock held. */
static Waiter *
choose_waiter(const Slot *slot)
{
	Waiter *first = TAILQ_FIRST(&waiters);

	if (first == NULL || first->overtakes++ >= MAX_OVERTAKES)
		return first;
	for (Waiter *waiter = first; waiter != NULL; waiter = TAILQ_NEXT(waiter, link))
		if (holds_login(slot, waiter->login))
			return waiter;
	return first;
}

void
pool_return(Session *session)
{
	Slot *slot = (Slot *) session;
	Waiter *waiter;

	if (session->connection == NULL)
		empty_slot(slot);

	pthread_mutex_lock(&lock);
	waiter = choose_waiter(slot);
	if (waiter == NULL)
		slot->busy = false;
	else
	{
		TAILQ_REMOVE(&waiters, waiter, link);
		waiter->slot = slot;
	}
	pthread_mutex_unlock(&lock);

	if (waiter != NULL)
		sem_post(&waiter->served);
}

void
pool_usage(int *busy, int *waiting)
{
	*busy = *waiting = 0;

	pthread_mutex_lock(&lock);
	for (int i = 0; i < options.pool_size; i++)
		*busy += slots[i].busy;
	for (Waiter *waiter = TAILQ_FIRST(&waiters); waiter != NULL;
		 waiter = TAILQ_NEXT(waiter, link))
		(*waiting)++;
	pthread_mutex_unlock(&lock);
}
