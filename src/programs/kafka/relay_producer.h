/*
 * relay_producer.h
 *		Sending rows of an outbox to Kafka, in order.
 */
#ifndef KAFKA_RELAY_PRODUCER_H
#define KAFKA_RELAY_PRODUCER_H

#include "libpq-fe.h"

#include "programs/kafka/client.h"

#define MAX_RELAY_ROWS 1000

/* The result of schema_registry._relay_take, in binary. */
enum
{
	OUTBOX_ID,
	OUTBOX_TOPIC,
	OUTBOX_KEY,
	OUTBOX_VALUE,
	OUTBOX_HEADERS,
	OUTBOX_FAULT
};

typedef enum Sending
{
	SENDING_DONE,          /* every row is acknowledged */
	SENDING_DELAYED,       /* another attempt may do */
	SENDING_ROW_REFUSED,   /* for good */
	SENDING_BATCH_REFUSED, /* for good, because of a row that Kafka does not name */
} Sending;

/* Starts zeroed, but for the client's label. */
typedef struct Producer
{
	Client client;
	rd_kafka_t *handle;

	/* After producer_send(): zero for each row that is acknowledged. */
	rd_kafka_resp_err_t results[MAX_RELAY_ROWS];
	int failed_row;
	char reason[MAX_PROBLEM_BYTES];
} Producer;

/* Starts to connect, unless it has. False with a reason if the settings are wrong. */
extern bool producer_open(Producer *producer);
extern void producer_close(Producer *producer);

/*
 * Waits for the outcome, or until the connection that locks the relay is lost. Unless
 * all is done, it sets failed_row and reason.
 */
extern Sending producer_send(Producer *producer, const PGresult *rows,
							 PGconn *lock_holder);

#endif
