/*
 * log.c
 *		The log, on standard error.
 */
#include "postgres_fe.h"

#include <time.h>
#include <unistd.h>

#include "programs/common/log.h"

#define MAX_LINE_BYTES 2048

void
log_message_v(const char *fmt, va_list args)
{
	char line[MAX_LINE_BYTES];
	struct timespec now;
	struct tm utc;
	size_t length;

	clock_gettime(CLOCK_REALTIME, &now);
	length = strftime(line, sizeof(line), "%FT%T", gmtime_r(&now.tv_sec, &utc));
	length += snprintf(line + length, sizeof(line) - length, ".%03ldZ ",
					   now.tv_nsec / 1000000);
	vsnprintf(line + length, sizeof(line) - length, fmt, args);

	for (; line[length] != '\0'; length++)
		if (iscntrl((unsigned char) line[length]))
			line[length] = ' ';
	while (line[length - 1] == ' ')
		length--;
	line[length++] = '\n';

	/* One write keeps the line whole, and takes no lock that threads would share. */
	if (write(STDERR_FILENO, line, length) < 0)
		return;
}

void
log_message(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	log_message_v(fmt, args);
	va_end(args);
}
