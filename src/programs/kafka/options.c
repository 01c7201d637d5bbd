/*
 * options.c
 *		The command line of schema-registry-kafka.
 */
#include "postgres_fe.h"

#include "common/logging.h"

#include "programs/common/command_line.h"
#include "programs/kafka/options.h"
#include "programs/kafka/settings.h"

Options options = {.group_prefix = "schema-registry-"};

static void
set_brokers(const char *brokers)
{
	char *assignment = psprintf("bootstrap.servers=%s", brokers);

	settings_add(assignment);
	free(assignment);
}

void
options_parse(int argc, char **argv)
{
	static const Option known[] = {
		{"brokers", "HOST:PORT", "the brokers to ask first, separated by commas", 'b',
		 .handle = set_brokers},
		{"config", "FILE", "read librdkafka's settings, a NAME=VALUE on each line", 'F',
		 .handle = settings_read},
		{"set", "NAME=VALUE", "one such setting; the last value given counts", 'X',
		 .handle = settings_add},
		{"group-prefix", "TEXT", "how consumer groups' ids begin",
		 .text = &options.group_prefix},
		{"registry", "URL", "fetch unknown schemas from this Confluent-style registry",
		 .text = &options.registry},
		{"once", NULL, "exit on having caught up: 0, or 1 after an error",
		 .flag = &options.once},
		{"listen", "HOST:PORT", "serve /health and /metrics", .text = &options.listen},
		{NULL}};

	options.conninfo =
		command_line_parse(argc, argv, PROGRAM_NAME,
						   "runs the sinks and relays that its database role\n"
						   "owns: from Kafka topics to PostgreSQL tables, and back.",
						   known);

	if (settings_get("bootstrap.servers") == NULL &&
		settings_get("metadata.broker.list") == NULL)
		pg_fatal("no brokers: give -b HOST:PORT, or bootstrap.servers in -F FILE");
}
