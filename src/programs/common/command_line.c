/*
 * command_line.c
 *		Reading "PROGRAM [OPTION]... [CONNINFO]", and the help for it.
 */
#include "postgres_fe.h"

#include "common/logging.h"
#include "common/string.h"
#include "getopt_long.h"
#include "lib/stringinfo.h"
#include "libpq-fe.h"

#include "programs/common/command_line.h"

#define MAX_OPTIONS 32
#define MAX_NUMBER 100000
#define HELP_COLUMN 27

static const Option standard_options[] = {
	{"version", NULL, "show the version, then exit", 'V'},
	{"help", NULL, "show this help, then exit", 'h'},
	{NULL}};

static void
describe_options(StringInfo out, const Option *options)
{
	for (const Option *option = options; option->name != NULL; option++)
	{
		int column = out->len + HELP_COLUMN;

		appendStringInfoString(out, "  ");
		if (option->letter)
			appendStringInfo(out, "-%c, ", option->letter);
		appendStringInfo(out, "--%s", option->name);
		if (option->argument != NULL)
			appendStringInfo(out, "=%s", option->argument);
		appendStringInfoSpaces(out, Max(column - out->len, 2));

		for (const char *c = option->help; *c != '\0'; c++)
		{
			appendStringInfoChar(out, *c);
			if (*c == '\n')
				appendStringInfoSpaces(out, HELP_COLUMN);
		}
		if (option->text != NULL && *option->text != NULL)
			appendStringInfo(out, " (default: %s)", *option->text);
		if (option->number != NULL && *option->number != 0)
			appendStringInfo(out, " (default: %d)", *option->number);
		appendStringInfoChar(out, '\n');
	}
}

static char *
help_text(const char *program, const char *purpose, const Option *options)
{
	StringInfoData out;

	initStringInfo(&out);
	appendStringInfo(
		&out,
		"%s %s\n"
		"\n"
		"Usage:\n"
		"  %s [OPTION]... [CONNINFO]\n"
		"\n"
		"CONNINFO is a database name, a connection string or a URI. libpq's\n"
		"environment variables, such as PGHOST, supply what it leaves out.\n"
		"\n"
		"Options:\n",
		program, purpose, program);
	describe_options(&out, options);
	describe_options(&out, standard_options);
	return out.data;
}

/* What getopt_long() returns for an option. */
static int
option_code(const Option *options, const Option *option)
{
	return option->letter ? option->letter
						  : PG_UINT8_MAX + 1 + (int) (option - options);
}

static void
declare_options(const Option *options, struct option **known, char **letters)
{
	for (const Option *option = options; option->name != NULL; option++)
	{
		*(*known)++ = (struct option){
			option->name, option->argument ? required_argument : no_argument, NULL,
			option_code(options, option)};
		if (option->letter)
			*(*letters)++ = option->letter;
		if (option->letter && option->argument)
			*(*letters)++ = ':';
	}
}

static int
positive_number(const char *name, const char *text)
{
	char *end;
	int value;

	errno = 0;
	value = strtoint(text, &end, 10);
	if (*end != '\0' || errno == ERANGE || value < 1 || value > MAX_NUMBER)
		pg_fatal("--%s must be a number from 1 to %d", name, MAX_NUMBER);
	return value;
}

/* False if the code is no option's. */
static bool
store_option(const Option *options, int code, const char *value)
{
	const Option *option = options;

	while (option->name != NULL && option_code(options, option) != code)
		option++;

	if (option->flag != NULL)
		*option->flag = true;
	else if (option->text != NULL)
		*option->text = value;
	else if (option->number != NULL)
		*option->number = positive_number(option->name, value);
	else if (option->handle != NULL)
		option->handle(value);
	return option->name != NULL;
}

static void
check_conninfo(const char *conninfo)
{
	PQconninfoOption *parsed;

	/* As for libpq, anything else is the name of a database. */
	if (!strchr(conninfo, '=') && !strstr(conninfo, "://"))
		return;

	/* libpq's message quotes the text, which may hold a password. */
	parsed = PQconninfoParse(conninfo, NULL);
	if (parsed == NULL)
		pg_fatal("CONNINFO is not a valid connection string or URI");
	PQconninfoFree(parsed);
}

const char *
command_line_parse(int argc, char **argv, const char *program, const char *purpose,
				   const Option *options)
{
	struct option known[MAX_OPTIONS + 1] = {0};
	struct option *next_known = known;
	char letters[2 * MAX_OPTIONS + 1] = "";
	char *next_letter = letters;
	char *help = help_text(program, purpose, options);
	int code;

	pg_logging_init(argv[0]);
	declare_options(options, &next_known, &next_letter);
	declare_options(standard_options, &next_known, &next_letter);

	while ((code = getopt_long(argc, argv, letters, known, NULL)) != -1)
	{
		if (store_option(options, code, optarg))
			continue;
		if (code == 'V')
			printf("%s %s\n", program, CppAsString2(EXTENSION_VERSION));
		else if (code == 'h')
			fputs(help, stdout);
		else
			pg_log_error_hint("Try \"%s --help\".", program);
		exit(code == '?' ? EXIT_FAILURE : EXIT_SUCCESS);
	}
	free(help);

	/* The extra argument is not shown, since it could be "password=...". */
	if (argc - optind > 1)
		pg_fatal("too many arguments: put quotes around a CONNINFO that has spaces");
	if (optind < argc)
		check_conninfo(argv[optind]);
	return argv[optind];
}
