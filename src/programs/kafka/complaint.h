/*
 * complaint.h
 *		Logging a lasting problem once a minute, however often it is met.
 */
#ifndef KAFKA_COMPLAINT_H
#define KAFKA_COMPLAINT_H

#define MAX_PROBLEM_BYTES 1024

/* Starts zeroed, and belongs to one thread. */
typedef struct Complaint
{
	char text[MAX_PROBLEM_BYTES]; /* empty while all is well */
	double logged_at;
} Complaint;

extern void complain(Complaint *complaint, const char *fmt, ...)
	pg_attribute_printf(2, 3);

static inline void
complaint_clear(Complaint *complaint)
{
	complaint->text[0] = '\0';
}

#endif
