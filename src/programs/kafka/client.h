/*
 * client.h
 *		What every consumer and producer has: the user's settings, and a log.
 */
#ifndef KAFKA_CLIENT_H
#define KAFKA_CLIENT_H

#include <librdkafka/rdkafka.h>

#include "programs/kafka/complaint.h"

/* It must stay in place until its rd_kafka_t is destroyed. */
typedef struct Client
{
	const char *label; /* leads its lines in the log */
	void *owner;       /* for callbacks, whose opaque argument is the Client */
	char problem[MAX_PROBLEM_BYTES]; /* see client_problem() */
} Client;

/*
 * settings has a name, a value, and so on until NULL. Names that this release of
 * librdkafka does not know are skipped.
 */
extern void client_set(rd_kafka_conf_t *conf, const char *const *settings);

/* A configuration for rd_kafka_new(), with the user's settings on top of defaults. */
extern rd_kafka_conf_t *client_conf(Client *client, const char *const *defaults);

/*
 * Copies the latest reason for which a connection to a broker failed into
 * MAX_PROBLEM_BYTES. False if there has been none since client_forget_problem().
 */
extern bool client_problem(Client *client, char *problem);
extern void client_forget_problem(Client *client);

#endif
