/*
 * options.c
 *		The gateway's command line.
 */
#include "postgres_fe.h"

#include "common/logging.h"
#include "common/string.h"
#include "getopt_long.h"

#include "programs/gateway/options.h"

#define DEFAULT_LISTEN "127.0.0.1:8081"
#define DEFAULT_MAX_CLIENTS 1000
#define DEFAULT_POOL_SIZE 16
#define DEFAULT_CLIENT_TIMEOUT 10
#define DEFAULT_DATABASE_TIMEOUT 30

/* Of any numeric option. As seconds, it still fits an int of milliseconds. */
#define MAX_OPTION_VALUE 100000

Options options = {
	.listen = DEFAULT_LISTEN,
	.max_clients = DEFAULT_MAX_CLIENTS,
	.pool_size = DEFAULT_POOL_SIZE,
	.client_timeout = DEFAULT_CLIENT_TIMEOUT,
	.database_timeout = DEFAULT_DATABASE_TIMEOUT,
};

static void
print_help(void)
{
	printf("%s serves Confluent's schema registry REST API from a\n"
		   "PostgreSQL database that has the schema_registry extension.\n"
		   "\n"
		   "Usage:\n"
		   "  %s [OPTION]... [CONNINFO]\n"
		   "\n"
		   "CONNINFO is a database name, a connection string or a URI. libpq's\n"
		   "environment variables, such as PGHOST, supply what it leaves out.\n"
		   "\n"
		   "Options:\n"
		   "  --listen=HOST:PORT       address to serve on (default: %s)\n"
		   "  --auth                   require HTTP Basic credentials, and log in to\n"
		   "                           the database with them\n"
		   "  --allow-anonymous        serve beyond loopback without --auth\n"
		   "  --tls-cert=FILE          serve HTTPS with this PEM certificate chain\n"
		   "  --tls-key=FILE           the certificate's PEM private key\n"
		   "  --max-clients=N          most HTTP connections (default: %d)\n"
		   "  --pool-size=N            most database connections (default: %d)\n"
		   "  --client-timeout=SECS    drop a client that is silent (default: %d)\n"
		   "  --database-timeout=SECS  give up waiting for the database (default: %d)\n"
		   "  -V, --version            show the version, then exit\n"
		   "  -h, --help               show this help, then exit\n",
		   PROGRAM_NAME, PROGRAM_NAME, DEFAULT_LISTEN, DEFAULT_MAX_CLIENTS,
		   DEFAULT_POOL_SIZE, DEFAULT_CLIENT_TIMEOUT, DEFAULT_DATABASE_TIMEOUT);
}

static int
positive_value(const char *option)
{
	char *end;
	int value = strtoint(optarg, &end, 10);

	if (*end != '\0' || errno == ERANGE || value < 1 || value > MAX_OPTION_VALUE)
		pg_fatal("%s must be a number from 1 to %d", option, MAX_OPTION_VALUE);
	return value;
}

void
options_parse(int argc, char **argv)
{
	static const struct option known[] = {
		{"listen", required_argument, NULL, 'l'},
		{"auth", no_argument, NULL, 'a'},
		{"allow-anonymous", no_argument, NULL, 'A'},
		{"tls-cert", required_argument, NULL, 'c'},
		{"tls-key", required_argument, NULL, 'k'},
		{"max-clients", required_argument, NULL, 'm'},
		{"pool-size", required_argument, NULL, 'p'},
		{"client-timeout", required_argument, NULL, 't'},
		{"database-timeout", required_argument, NULL, 'T'},
		{"version", no_argument, NULL, 'V'},
		{"help", no_argument, NULL, 'h'},
		{NULL, 0, NULL, 0}};
	int option;

	while ((option = getopt_long(argc, argv, "Vh", known, NULL)) != -1)
	{
		errno = 0;
		switch (option)
		{
			case 'l':
				options.listen = optarg;
				break;
			case 'a':
				options.auth = true;
				break;
			case 'A':
				options.allow_anonymous = true;
				break;
			case 'c':
				options.tls_cert = optarg;
				break;
			case 'k':
				options.tls_key = optarg;
				break;
			case 'm':
				options.max_clients = positive_value("--max-clients");
				break;
			case 'p':
				options.pool_size = positive_value("--pool-size");
				break;
			case 't':
				options.client_timeout = positive_value("--client-timeout");
				break;
			case 'T':
				options.database_timeout = positive_value("--database-timeout");
				break;
			case 'V':
				puts(PROGRAM_NAME " " CppAsString2(EXTENSION_VERSION));
				exit(EXIT_SUCCESS);
			case 'h':
				print_help();
				exit(EXIT_SUCCESS);
			default:
				pg_log_error_hint("Try \"%s --help\".", PROGRAM_NAME);
				exit(EXIT_FAILURE);
		}
	}

	if (optind < argc)
		options.conninfo = argv[optind++];

	/* The extra argument is not shown, since it could be "password=...". */
	if (optind < argc)
		pg_fatal("too many arguments: put quotes around a CONNINFO that has spaces");
	if ((options.tls_cert == NULL) != (options.tls_key == NULL))
		pg_fatal("--tls-cert and --tls-key must be given together");
	if (options.auth && options.allow_anonymous)
		pg_fatal("--auth and --allow-anonymous cannot be used together");
}
