/*
 * relay_producer.c
 *		Sending rows of an outbox to Kafka, in order.
 *
 * No row may pass an earlier one of its partition that failed. So a record never times
 * out by itself, one request is in flight at a time, and a failure ends the producer
 * with all that it has queued.
 */
#include "postgres_fe.h"

#include "port/pg_bswap.h"

#include "programs/common/clock.h"
#include "programs/kafka/relay_producer.h"
#include "programs/kafka/stop.h"

/* How long we wait for the next acknowledgement. */
#define PATIENCE_SECONDS 60
#define PATIENCE_SECONDS_IN_TROUBLE 5
#define PATIENCE_SECONDS_AT_EXIT 2

#define NOT_SENT RD_KAFKA_RESP_ERR__PURGE_QUEUE

static void
on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *client)
{
	*(rd_kafka_resp_err_t *) message->_private = message->err;
}

bool
producer_open(Producer *producer)
{
	/* clang-format off */
	static const char *const defaults[] = {
		"topic.metadata.propagation.max.ms", "3000",
		NULL};
	static const char *const required[] = {
		"enable.idempotence", "true",
		"enable.gapless.guarantee", "true",
		"acks", "all",
		"max.in.flight", "1",
		"message.timeout.ms", "0",
		"partitioner", "murmur2_random",
		"delivery.report.only.error", "false",
		"queue.buffering.max.messages", CppAsString2(MAX_RELAY_ROWS),
		"transactional.id", NULL,
		NULL};
	/* clang-format on */
	rd_kafka_conf_t *conf;

	if (producer->handle != NULL)
		return true;

	conf = client_conf(&producer->client, defaults);
	client_set(conf, required);
	rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);

	producer->handle = rd_kafka_new(RD_KAFKA_PRODUCER, conf, producer->reason,
									sizeof(producer->reason));
	if (producer->handle == NULL)
		rd_kafka_conf_destroy(conf);
	return producer->handle != NULL;
}

void
producer_close(Producer *producer)
{
	if (producer->handle == NULL)
		return;
	rd_kafka_purge(producer->handle,
				   RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
	rd_kafka_flush(producer->handle, 0);
	rd_kafka_destroy(producer->handle);
	producer->handle = NULL;
}

static char *
nullable(const PGresult *rows, int row, int column)
{
	return PQgetisnull(rows, row, column) ? NULL : PQgetvalue(rows, row, column);
}

static const char *
read_counted(const char **next, int32 *length)
{
	const char *bytes = *next + sizeof(*length);

	memcpy(length, *next, sizeof(*length));
	*length = (int32) pg_ntoh32(*length);
	*next = bytes + Max(*length, 0);
	return *length < 0 ? NULL : bytes;
}

static rd_kafka_headers_t *
headers_of(const PGresult *rows, int row)
{
	const char *next = PQgetvalue(rows, row, OUTBOX_HEADERS);
	const char *end = next + PQgetlength(rows, row, OUTBOX_HEADERS);
	rd_kafka_headers_t *headers = rd_kafka_headers_new(0);

	while (next < end)
	{
		int32 name_length;
		int32 value_length;
		const char *name = read_counted(&next, &name_length);
		const char *value = read_counted(&next, &value_length);

		rd_kafka_header_add(headers, name, name_length, value, Max(value_length, 0));
	}
	return headers;
}

/* The record points into rows. */
static rd_kafka_resp_err_t
enqueue(Producer *producer, const PGresult *rows, int row)
{
	rd_kafka_headers_t *headers;
	rd_kafka_resp_err_t error;

	if (!PQgetisnull(rows, row, OUTBOX_FAULT))
		return RD_KAFKA_RESP_ERR__INVALID_ARG;

	headers = headers_of(rows, row);
	error = rd_kafka_producev(
		producer->handle, RD_KAFKA_V_TOPIC(PQgetvalue(rows, row, OUTBOX_TOPIC)),
		RD_KAFKA_V_KEY(nullable(rows, row, OUTBOX_KEY),
					   PQgetlength(rows, row, OUTBOX_KEY)),
		RD_KAFKA_V_VALUE(nullable(rows, row, OUTBOX_VALUE),
						 PQgetlength(rows, row, OUTBOX_VALUE)),
		RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_OPAQUE(&producer->results[row]),
		RD_KAFKA_V_END);
	if (error)
		rd_kafka_headers_destroy(headers);
	return error;
}

static int
patience(Producer *producer)
{
	if (stopping())
		return PATIENCE_SECONDS_AT_EXIT;
	return client_problem(&producer->client, producer->reason)
			   ? PATIENCE_SECONDS_IN_TROUBLE
			   : PATIENCE_SECONDS;
}

static void
await_deliveries(Producer *producer, PGconn *lock_holder)
{
	int outstanding = rd_kafka_outq_len(producer->handle);
	double progress_at = clock_now();

	while (rd_kafka_flush(producer->handle, 100) != RD_KAFKA_RESP_ERR_NO_ERROR)
	{
		/* Another program may take over now, and our records must not follow its. */
		if (!PQconsumeInput(lock_holder))
			return;
		if (rd_kafka_outq_len(producer->handle) < outstanding)
		{
			outstanding = rd_kafka_outq_len(producer->handle);
			progress_at = clock_now();
		}
		else if (clock_now() > progress_at + patience(producer))
			return;
	}
}

static bool
is_refusal(rd_kafka_resp_err_t error)
{
	return error == RD_KAFKA_RESP_ERR__INVALID_ARG ||
		   error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
		   error == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE ||
		   error == RD_KAFKA_RESP_ERR_INVALID_RECORD ||
		   error == RD_KAFKA_RESP_ERR_INVALID_MSG ||
		   error == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION;
}

/* The first row with an error of its own, else the first not sent, else count. */
static int
find_failure(const Producer *producer, int count)
{
	int unsent = count;

	for (int row = 0; row < count; row++)
	{
		rd_kafka_resp_err_t error = producer->results[row];

		if (error == NOT_SENT || error == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT)
			unsent = Min(unsent, row);
		else if (error)
			return row;
	}
	return unsent;
}

static void
explain_failure(Producer *producer, const PGresult *rows)
{
	int row = producer->failed_row;
	rd_kafka_resp_err_t error = producer->results[row];
	char *reason = producer->reason;

	if (!PQgetisnull(rows, row, OUTBOX_FAULT))
		strlcpy(reason, PQgetvalue(rows, row, OUTBOX_FAULT), MAX_PROBLEM_BYTES);
	else if (error != NOT_SENT && error != RD_KAFKA_RESP_ERR__FATAL)
		snprintf(reason, MAX_PROBLEM_BYTES, "topic \"%s\": %s",
				 PQgetvalue(rows, row, OUTBOX_TOPIC), rd_kafka_err2str(error));
	else if (!rd_kafka_fatal_error(producer->handle, reason, MAX_PROBLEM_BYTES) &&
			 !client_problem(&producer->client, reason))
		strlcpy(reason, "Kafka does not acknowledge it", MAX_PROBLEM_BYTES);
}

Sending
producer_send(Producer *producer, const PGresult *rows, PGconn *lock_holder)
{
	int count = PQntuples(rows);
	int queued;
	bool refused;

	Assert(count <= MAX_RELAY_ROWS);
	for (int row = 0; row < count; row++)
		producer->results[row] = NOT_SENT;
	for (queued = 0; queued < count; queued++)
	{
		rd_kafka_resp_err_t error = enqueue(producer, rows, queued);

		if (error)
		{
			producer->results[queued] = error;
			break;
		}
	}
	await_deliveries(producer, lock_holder);

	/* A row that we held back is at fault only once those before it have gone. */
	producer->failed_row = find_failure(producer, queued);
	if (producer->failed_row == count)
	{
		client_forget_problem(&producer->client);
		return SENDING_DONE;
	}

	explain_failure(producer, rows);
	refused = is_refusal(producer->results[producer->failed_row]);
	producer_close(producer);
	if (!refused)
		return SENDING_DELAYED;
	return producer->failed_row == queued || queued == 1 ? SENDING_ROW_REFUSED
														 : SENDING_BATCH_REFUSED;
}
