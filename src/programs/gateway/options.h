/*
 * options.h
 *		The gateway's command line.
 */
#ifndef GATEWAY_OPTIONS_H
#define GATEWAY_OPTIONS_H

#include "programs/common/database.h"

typedef struct Options
{
	const char *listen;
	Database database;
	bool auth;
	bool allow_anonymous;
	bool console;
	const char *tls_cert; /* a path, or NULL */
	const char *tls_key;
	int max_clients;
	int pool_size;
	int client_timeout; /* seconds */
	int database_timeout;
} Options;

/* Set before any thread starts, and constant from then on. */
extern Options options;

/* Exits after --help, --version or a mistake. */
extern void options_parse(int argc, char **argv);

#endif
