/*
 * client.c
 *		What every consumer and producer has: the user's settings, and a log.
 *
 * A call that finds no broker only times out. The cause is in librdkafka's log, so
 * we keep the latest one from there.
 */
#include "postgres_fe.h"

#include <pthread.h>

#include "common/string.h"

#include "programs/common/log.h"
#include "programs/kafka/client.h"
#include "programs/kafka/options.h"
#include "programs/kafka/settings.h"

#define FIRST_SCRAM_FOR_KAFKA_4 0x020601ff

static pthread_mutex_t problem_lock = PTHREAD_MUTEX_INITIALIZER;

static const char *
advice_on(const char *failure)
{
	if (strstr(failure, "SASL authentication error") && strstr(failure, "SCRAM") &&
		rd_kafka_version() < FIRST_SCRAM_FOR_KAFKA_4)
		return ". If the password is right: Kafka 4 takes SCRAM only from librdkafka "
			   "2.6.1 or later, and this one is older. Use a newer one, or PLAIN over "
			   "TLS";
	if (pg_str_endswith(failure, ": Disconnected"))
		return ". If that lasts, check security.protocol";
	return "";
}

/* Runs in librdkafka's threads. */
static void
on_log(const rd_kafka_t *handle, int level, const char *facility, const char *text)
{
	Client *client = rd_kafka_opaque(handle);
	const char *details;
	char *failure;

	/* One list of settings serves both consumers and producers. */
	if (strcmp(facility, "CONFWARN") == 0 && strstr(text, "will be ignored by this"))
		return;
	/* Relays require it, so the user can do nothing about its being experimental. */
	if (strcmp(facility, "CONFWARN") == 0 && strstr(text, "enable.gapless.guarantee"))
		return;

	/* The mock cluster would draw this with every request for metadata. */
	if (strcmp(facility, "AUTOCREATE") == 0)
		return;

	if (strcmp(facility, "FAIL") != 0)
	{
		log_message("%s: %s", client->label, text);
		return;
	}

	/* Without its timings, the same failure has the same text. */
	details = strstr(text, " (after ");
	failure = pnstrdup(text, details ? details - text : strlen(text));
	log_message("%s: %s%s", client->label, failure, advice_on(failure));

	/* A failed handshake is often told as no more than this. */
	pthread_mutex_lock(&problem_lock);
	if (client->problem[0] == '\0' || !pg_str_endswith(failure, ": Disconnected"))
		snprintf(client->problem, sizeof(client->problem), "%s%s", failure,
				 advice_on(failure));
	pthread_mutex_unlock(&problem_lock);
	free(failure);
}

/* Without this callback, librdkafka would log each failure a second time. */
static void
on_error(rd_kafka_t *handle, int error, const char *reason, void *client)
{
}

void
client_set(rd_kafka_conf_t *conf, const char *const *settings)
{
	for (; *settings != NULL; settings += 2)
		rd_kafka_conf_set(conf, settings[0], settings[1], NULL, 0);
}

rd_kafka_conf_t *
client_conf(Client *client, const char *const *defaults)
{
	/* clang-format off */
	static const char *const common[] = {
		"client.id", PROGRAM_NAME,
		"log.thread.name", "false",
		"socket.keepalive.enable", "true",
		"socket.nagle.disable", "true",
		"socket.connection.setup.timeout.ms", "8000",
		"reconnect.backoff.max.ms", "2000",
		NULL};
	/* clang-format on */
	rd_kafka_conf_t *conf = rd_kafka_conf_new();

	client_forget_problem(client);
	client_set(conf, common);
	client_set(conf, defaults);
	settings_apply(conf);
	rd_kafka_conf_set_opaque(conf, client);
	rd_kafka_conf_set_log_cb(conf, on_log);
	rd_kafka_conf_set_error_cb(conf, on_error);
	return conf;
}

bool
client_problem(Client *client, char *problem)
{
	pthread_mutex_lock(&problem_lock);
	strlcpy(problem, client->problem, MAX_PROBLEM_BYTES);
	pthread_mutex_unlock(&problem_lock);
	return problem[0] != '\0';
}

void
client_forget_problem(Client *client)
{
	pthread_mutex_lock(&problem_lock);
	client->problem[0] = '\0';
	pthread_mutex_unlock(&problem_lock);
}
