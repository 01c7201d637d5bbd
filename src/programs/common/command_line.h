/*
 * command_line.h
 *		Reading "PROGRAM [OPTION]... [CONNINFO]", and the help for it.
 */
#ifndef COMMON_COMMAND_LINE_H
#define COMMON_COMMAND_LINE_H

/* Exactly one of flag, text, number and handle is set. */
typedef struct Option
{
	const char *name;     /* without the dashes; NULL ends a table */
	const char *argument; /* its name in the help; NULL for a flag */
	const char *help;     /* may have several lines */
	char letter;          /* the short form, if any */

	/* What text and number hold at the start is shown as the default. */
	bool *flag;
	const char **text;
	int *number; /* positive, and as seconds still an int of milliseconds */
	void (*handle)(const char *value); /* called each time, in order */
} Option;

/*
 * Sets up pg_fatal() and its like, stores the options, and returns CONNINFO or
 * NULL. Exits after --help, --version or a mistake. In the help, purpose follows
 * the program's name.
 */
extern const char *command_line_parse(int argc, char **argv, const char *program,
									  const char *purpose, const Option *options);

#endif
