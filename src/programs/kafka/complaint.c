/*
 * complaint.c
 *		Logging a lasting problem once a minute, however often it is met.
 */
#include "postgres_fe.h"

#include "programs/common/clock.h"
#include "programs/common/log.h"
#include "programs/kafka/complaint.h"

#define REPEAT_SECONDS 60

void
complain(Complaint *complaint, const char *fmt, ...)
{
	char text[MAX_PROBLEM_BYTES];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);

	if (strcmp(text, complaint->text) == 0 &&
		clock_now() < complaint->logged_at + REPEAT_SECONDS)
		return;
	log_message("%s", text);
	strlcpy(complaint->text, text, sizeof(complaint->text));
	complaint->logged_at = clock_now();
}
