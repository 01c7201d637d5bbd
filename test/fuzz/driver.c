/*
 * driver.c
 *		Runs libFuzzer on one target, inside a single-user backend.
 */
#include "postgres.h"

#include <signal.h>

#include "fmgr.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "fuzz.h"
#include "registry/catalog.h"

extern int LLVMFuzzerRunDriver(int *argc, char ***argv,
							   int (*callback)(const uint8 *data, size_t size));
extern size_t LLVMFuzzerMutate(uint8 *data, size_t size, size_t max_size);
extern size_t LLVMFuzzerCustomMutator(uint8 *data, size_t size, size_t max_size,
									  unsigned int seed);

/* libFuzzer's callbacks take no argument of ours. */
static const Format *format;
static const FuzzJob *job;

void
fuzz_abort(const char *fmt, ...)
{
	va_list arguments;

	fputs("SUMMARY: ", stderr);
	va_start(arguments, fmt);
	vfprintf(stderr, fmt, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	abort();
}

/* False if the texts are not such as the SQL entry points could be given. */
static bool
split_input(const char *data, Size size, FuzzInput *input)
{
	for (int i = 0; i < job->text_count; i++)
	{
		Size length = strnlen(data, size);
		Size consumed = Min(length + 1, size);

		if (!pg_verify_mbstr(PG_UTF8, data, (int) length, true))
			return false;
		input->texts[i] = pnstrdup(data, length);
		data += consumed;
		size -= consumed;
	}
	input->payload.data = memcpy(palloc(size), data, size);
	input->payload.size = size;
	return true;
}

/* A format reports bad input as a value, and throws only when it runs out of room. */
static void
check_thrown_error(void)
{
	ErrorData *error = CopyErrorData();
	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);

	if (category != ERRCODE_INSUFFICIENT_RESOURCES &&
		category != ERRCODE_PROGRAM_LIMIT_EXCEEDED)
		fuzz_abort("%s:%d threw \"%s\"", error->filename, error->lineno,
				   error->message);
	FlushErrorState();
}

static int
run_input(const uint8 *data, size_t size)
{
	MemoryContext context = checked_context_create(CurrentMemoryContext, "fuzz input");
	MemoryContext outer = MemoryContextSwitchTo(context);
	FuzzInput input = {.format = format};

	PG_TRY();
	{
		if (split_input((const char *) data, size, &input))
			job->run(&input);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		check_thrown_error();
	}
	PG_END_TRY();

	/* Whatever malloc still holds after this is a leak. */
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
	return 0;
}

/* Most changes to a schema only break it, so three in four go to the last section. */
size_t
LLVMFuzzerCustomMutator(uint8 *data, size_t size, size_t max_size, unsigned int seed)
{
	int kept_sections = seed % 4 == 0 ? 0 : job->text_count + job->has_payload - 1;
	size_t kept = 0;

	for (int i = 0; i < kept_sections && kept < size; i++)
		kept += strnlen((const char *) data + kept, size - kept) + 1;
	if (kept > size || kept >= max_size)
		kept = 0;
	return kept + LLVMFuzzerMutate(data + kept, size - kept, max_size - kept);
}

static void
choose_target(const char *name)
{
	for (int i = 0; built_in_formats[i] != NULL; i++)
	{
		format = built_in_formats[i];
		for (job = fuzz_jobs; job->name != NULL; job++)
		{
			if (pg_strcasecmp(name, psprintf("%s-%s", format->name, job->name)) == 0)
				return;
		}
	}
	elog(ERROR, "unknown fuzz target \"%s\"", name);
}

/* fuzz(target text, options text): libFuzzer ends the process when it is done. */
PG_FUNCTION_INFO_V1(fuzz);

Datum
fuzz(PG_FUNCTION_ARGS)
{
	char *target = text_to_cstring(PG_GETARG_TEXT_PP(0));
	char *options = text_to_cstring(PG_GETARG_TEXT_PP(1));
	char **argv = palloc0((strlen(options) + 2) * sizeof(char *));
	int argc = 0;

	choose_target(target);
	argv[argc++] = target;
	for (char *word = strtok(options, " "); word != NULL; word = strtok(NULL, " "))
		argv[argc++] = word;

	/* From here on, run_input catches errors. */
	ExitOnAnyError = false;

	/* libFuzzer takes only the signals that have no handler. */
	signal(SIGALRM, SIG_DFL);
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	signal(SIGFPE, SIG_DFL);

	LLVMFuzzerRunDriver(&argc, &argv, run_input);
	PG_RETURN_VOID();
}
