/*
 * relay.c
 *		Running the relays of our database role.
 *
 * A relay polls its outbox. NOTIFY would need a trigger on the user's table, and takes
 * a lock at commit for which all of its writers would queue.
 */
#include "postgres_fe.h"

#include <pthread.h>
#include <stdatomic.h>

#include "common/logging.h"
#include "port/pg_bswap.h"

#include "programs/common/log.h"
#include "programs/kafka/connection.h"
#include "programs/kafka/options.h"
#include "programs/kafka/relay.h"
#include "programs/kafka/relay_producer.h"
#include "programs/kafka/stop.h"

#define POLL_MS 25
#define RETRY_MS 2000

/*
 * Whatever would keep a row from being deleted must do so before it is sent. The
 * transaction is idle while Kafka answers; the timeout is for a program that freezes.
 */
#define BEGIN_BATCH                                                                    \
	"BEGIN; SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL lock_timeout = '5s';"             \
	"SET LOCAL idle_in_transaction_session_timeout = '5min'"

typedef struct Relay
{
	struct Relay *next;
	char *name;
	char *label;
	pthread_t thread;
	bool listed; /* since the last relays_retire() */
	atomic_bool retired;
	_Atomic Progress progress; /* behind until the thread ends */

	/* The rest is the thread's own. */
	PGconn *connection;
	Producer producer;
	Complaint complaint;
	int suspects; /* rows to send one by one, since Kafka refuses one of them */

	/* What the last round ran into. */
	char problem[MAX_PROBLEM_BYTES];
	char row_id[24]; /* or empty */
	bool needs_person;
} Relay;

typedef enum Round
{
	ROUND_SENT,
	ROUND_EMPTY,
	ROUND_BUSY, /* another program is sending */
	ROUND_FAILED
} Round;

static Relay *relays;

/* NULL on failure. With parameters, the result is binary. */
static PGresult *
call(Relay *relay, const char *query, int count, const char *const *parameters)
{
	PGresult *result = count == 0 ? PQexec(relay->connection, query)
								  : PQexecParams(relay->connection, query, count, NULL,
												 parameters, NULL, NULL, 1);
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);

	if (result_ok(relay->connection, result, relay->problem))
		return result;

	/* Bad data, a constraint, a missing object or privilege, or a trigger's RAISE. */
	relay->needs_person = state != NULL && strchr("234P", state[0]) != NULL &&
						  strncmp(state, "25", 2) != 0 && strncmp(state, "40", 2) != 0;
	relay->row_id[0] = '\0';
	PQclear(result);
	return NULL;
}

static bool
execute(Relay *relay, const char *query, int count, const char *const *parameters)
{
	PGresult *result = call(relay, query, count, parameters);

	PQclear(result);
	return result != NULL;
}

static bool
ask(Relay *relay, const char *query, bool *answer)
{
	PGresult *result = call(relay, query, 1, (const char *[]){relay->name});

	*answer = result != NULL && *PQgetvalue(result, 0, 0) != 0;
	PQclear(result);
	return result != NULL;
}

static bool
report(Relay *relay, const char *state, const char *error, const char *row_id)
{
	return execute(relay, "SELECT schema_registry._relay_report($1, $2, $3, $4)", 4,
				   (const char *[]){relay->name, state, error, row_id});
}

static PGresult *
take(Relay *relay, const char *only_ids)
{
	const char *limit = relay->suspects > 0 ? "1" : CppAsString2(MAX_RELAY_ROWS);

	return call(relay, "SELECT * FROM schema_registry._relay_take($1, $2, $3)", 3,
				(const char *[]){relay->name, limit, only_ids});
}

static int64
id_of(const PGresult *rows, int row)
{
	uint64 id;

	memcpy(&id, PQgetvalue(rows, row, OUTBOX_ID), sizeof(id));
	return (int64) pg_ntoh64(id);
}

/* Puts back the rows that Kafka has not acknowledged. */
static bool
keep_unsent(Relay *relay, const PGresult *rows)
{
	StringInfoData sent;
	PGresult *result = NULL;

	array_init(&sent);
	for (int row = 0; row < PQntuples(rows); row++)
	{
		char id[24];

		snprintf(id, sizeof(id), INT64_FORMAT, id_of(rows, row));
		if (relay->producer.results[row] == RD_KAFKA_RESP_ERR_NO_ERROR)
			array_add_text(&sent, id);
	}
	if (execute(relay, "ROLLBACK TO SAVEPOINT taken", 0, NULL))
		result = take(relay, sent.data);
	free(sent.data);
	PQclear(result);
	return result != NULL;
}

static void
blame_row(Relay *relay, int64 id, bool refused)
{
	relay->needs_person = refused;
	snprintf(relay->row_id, sizeof(relay->row_id), INT64_FORMAT, id);
	snprintf(relay->problem, sizeof(relay->problem), "could not send row %s: %s%s",
			 relay->row_id, relay->producer.reason,
			 refused ? ". Change or delete the row, and the relay goes on" : "");
}

/* Ends the transaction, unless a statement fails. */
static Round
send_rows(Relay *relay, const PGresult *rows)
{
	Producer *producer = &relay->producer;
	Sending sending = producer_send(producer, rows, relay->connection);

	if (!(sending == SENDING_DONE ? report(relay, "running", NULL, NULL)
								  : keep_unsent(relay, rows)) ||
		!execute(relay, "COMMIT", 0, NULL))
		return ROUND_FAILED;

	switch (sending)
	{
		case SENDING_DONE:
			relay->suspects = Max(relay->suspects - 1, 0);
			return PQntuples(rows) > 0 ? ROUND_SENT : ROUND_EMPTY;
		case SENDING_BATCH_REFUSED:
			relay->suspects = PQntuples(rows);
			return ROUND_SENT;
		default:
			blame_row(relay, id_of(rows, producer->failed_row),
					  sending == SENDING_ROW_REFUSED);
			return ROUND_FAILED;
	}
}

static Round
run_round(Relay *relay)
{
	PGresult *rows;
	Round round;
	bool yes;

	relay->needs_person = false;
	relay->row_id[0] = '\0';
	if (relay->connection == NULL &&
		(relay->connection = connection_open(relay->problem)) == NULL)
		return ROUND_FAILED;
	if (!producer_open(&relay->producer))
	{
		strlcpy(relay->problem, relay->producer.reason, sizeof(relay->problem));
		return ROUND_FAILED;
	}

	if (!ask(relay, "SELECT schema_registry._relay_has_rows($1)", &yes))
		return ROUND_FAILED;
	if (!yes)
	{
		relay->suspects = 0;
		return ROUND_EMPTY;
	}

	if (!execute(relay, BEGIN_BATCH, 0, NULL) ||
		!ask(relay, "SELECT schema_registry._relay_lock($1)", &yes))
		return ROUND_FAILED;
	if (!yes)
		return execute(relay, "COMMIT", 0, NULL) ? ROUND_BUSY : ROUND_FAILED;

	if (!execute(relay, "SAVEPOINT taken", 0, NULL) ||
		(rows = take(relay, NULL)) == NULL)
		return ROUND_FAILED;
	round = send_rows(relay, rows);
	PQclear(rows);
	return round;
}

static void
report_failure(Relay *relay)
{
	complain(&relay->complaint, "%s: %s", relay->label, relay->problem);
	if (PQtransactionStatus(relay->connection) == PQTRANS_INERROR)
		PQclear(PQexec(relay->connection, "ROLLBACK"));

	/* A connection that cannot even report may lead to a standby by now. */
	if (relay->connection != NULL &&
		!report(relay, relay->needs_person ? "stopped" : "waiting", relay->problem,
				relay->row_id[0] ? relay->row_id : NULL))
	{
		PQfinish(relay->connection);
		relay->connection = NULL;
	}
}

static void *
relay_main(void *argument)
{
	Relay *relay = argument;
	Round round = ROUND_FAILED;

	while (!stopping() && !relay->retired)
	{
		round = run_round(relay);
		if (round == ROUND_FAILED)
			report_failure(relay);
		else if (round != ROUND_BUSY)
			complaint_clear(&relay->complaint);

		if (options.once && (round == ROUND_EMPTY || round == ROUND_FAILED))
			break;
		if (round != ROUND_SENT)
			stop_wait(round == ROUND_FAILED ? RETRY_MS : POLL_MS);
	}
	producer_close(&relay->producer);
	PQfinish(relay->connection);
	relay->progress = round == ROUND_EMPTY ? PROGRESS_CAUGHT_UP : PROGRESS_STUCK;
	return NULL;
}

static void
start_unless_running(const char *name)
{
	Relay *relay = relays;

	while (relay != NULL && strcmp(relay->name, name) != 0)
		relay = relay->next;
	if (relay == NULL)
	{
		relay = pg_malloc0(sizeof(Relay));
		relay->name = pg_strdup(name);
		relay->label = psprintf("relay \"%s\"", name);
		relay->producer.client.label = relay->label;
		relay->progress = PROGRESS_BEHIND;
		relay->next = relays;
		relays = relay;

		log_message("%s: starting", relay->label);
		errno = pthread_create(&relay->thread, NULL, relay_main, relay);
		if (errno != 0)
			pg_fatal("could not start a thread: %m");
	}
	relay->listed = true;
}

bool
relays_retire(void)
{
	for (Relay **link = &relays; *link != NULL;)
	{
		Relay *relay = *link;

		if (!relay->listed)
			relay->retired = true;
		relay->listed = false;
		if (!relay->retired || relay->progress == PROGRESS_BEHIND)
		{
			link = &relay->next;
			continue;
		}

		*link = relay->next;
		pthread_join(relay->thread, NULL);
		free(relay->name);
		free(relay->label);
		free(relay);
	}
	return relays == NULL;
}

int
relays_attend(PGconn *connection)
{
	PGresult *names = PQexec(connection, "SELECT name FROM schema_registry._relays()");
	int count = PQresultStatus(names) == PGRES_TUPLES_OK ? PQntuples(names) : -1;

	for (int row = 0; row < count; row++)
		start_unless_running(PQgetvalue(names, row, 0));
	if (count >= 0)
		relays_retire();
	PQclear(names);
	return count;
}

Progress
relays_progress(void)
{
	Progress progress = PROGRESS_CAUGHT_UP;

	for (const Relay *relay = relays; relay != NULL; relay = relay->next)
		if (relay->progress == PROGRESS_BEHIND)
			return PROGRESS_BEHIND;
		else if (relay->progress == PROGRESS_STUCK)
			progress = PROGRESS_STUCK;
	return progress;
}
