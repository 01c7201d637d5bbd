/*
 * options.h
 *		The command line of schema-registry-kafka.
 */
#ifndef KAFKA_OPTIONS_H
#define KAFKA_OPTIONS_H

#define PROGRAM_NAME "schema-registry-kafka"

typedef struct Options
{
	const char *conninfo; /* or NULL */
	const char *group_prefix;
	const char *listen;   /* or NULL */
	const char *registry; /* or NULL */
	bool once;
} Options;

/* Set before any thread starts, and constant from then on. */
extern Options options;

/* Also fills in the settings. Exits after --help, --version or a mistake. */
extern void options_parse(int argc, char **argv);

#endif
