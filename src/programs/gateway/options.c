/*
 * options.c
 *		The gateway's command line.
 */
#include "postgres_fe.h"

#include "common/logging.h"

#include "programs/common/command_line.h"
#include "programs/gateway/console.h"
#include "programs/gateway/options.h"

#define PROGRAM_NAME "schema-registry-gateway"

Options options = {
	.listen = "127.0.0.1:8081",
	.max_clients = 1000,
	.pool_size = 16,
	.client_timeout = 10,
	.database_timeout = 30,
};

static const Option known[] = {
	{"listen", "HOST:PORT", "address to serve on", .text = &options.listen},
	{"auth", NULL,
	 "require HTTP Basic credentials, and log in to\nthe database with them",
	 .flag = &options.auth},
	{"allow-anonymous", NULL, "serve beyond loopback without --auth",
	 .flag = &options.allow_anonymous},
	{"console", NULL, "serve the web console at /console", .flag = &options.console},
	{"tls-cert", "FILE", "serve HTTPS with this PEM certificate chain",
	 .text = &options.tls_cert},
	{"tls-key", "FILE", "the certificate's PEM private key", .text = &options.tls_key},
	{"max-clients", "N", "most HTTP connections", .number = &options.max_clients},
	{"pool-size", "N", "most database connections", .number = &options.pool_size},
	{"client-timeout", "SECS", "drop a client that is silent",
	 .number = &options.client_timeout},
	{"database-timeout", "SECS", "give up waiting for the database",
	 .number = &options.database_timeout},
	{NULL}};

void
options_parse(int argc, char **argv)
{
	const char *conninfo = command_line_parse(
		argc, argv, PROGRAM_NAME,
		"serves Confluent's schema registry REST API from a\n"
		"PostgreSQL database that has the schema_registry extension.",
		known);

	options.database = (Database){
		.program = PROGRAM_NAME,
		.conninfo = conninfo,
		.connect_timeout = Min(DATABASE_CONNECT_TIMEOUT, options.database_timeout)};

	if ((options.tls_cert == NULL) != (options.tls_key == NULL))
		pg_fatal("--tls-cert and --tls-key must be given together");
	if (options.auth && options.allow_anonymous)
		pg_fatal("--auth and --allow-anonymous cannot be used together");
	if (options.console && options.pool_size < 2)
		pg_fatal("--console needs a --pool-size of at least 2");
	if (options.console && !console_is_built)
		pg_fatal(
			"this gateway was built without the console; use make with_console=yes");
}
