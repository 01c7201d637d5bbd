/*
 * failure.h
 *		Errors as values.
 *
 * Code that meets bad input fills in a Failure and returns false or NULL. The
 * SQL entry point then raises it, or, for the try_ functions, drops it without
 * needing a subtransaction. Cancellation and running out of memory or stack are
 * still thrown.
 *
 * A Failure needs no initialization, and means something only after a call has
 * reported failure. Its strings live in the memory context that was current.
 */
#ifndef SUPPORT_FAILURE_H
#define SUPPORT_FAILURE_H

#include "nodes/pg_list.h"

typedef struct Failure
{
	int sqlstate;
	char *message;   /* short, lower case, and free of payload data */
	char *detail;    /* whole sentences, or NULL */
	char *hint;      /* whole sentences, or NULL */
	List *steps;     /* of the path, innermost first, such as ".id" and "[2]" */
	bool has_path;   /* show the path even if it is just "$" */
	int64 offset;    /* in the message, or -1 */
	int32 schema_id; /* or -1 */
	bool other_type; /* the message is not of the type that a view shows */
} Failure;

/* These start a Failure afresh. They return false: write "return fail(...)". */
extern bool fail(Failure *failure, int sqlstate, const char *fmt, ...)
	pg_attribute_printf(3, 4);
extern bool fail_at(Failure *failure, int64 offset, int sqlstate, const char *fmt, ...)
	pg_attribute_printf(4, 5);
extern bool fail_too_deep(Failure *failure);
extern bool fail_too_large(Failure *failure);
extern bool fail_other_type(Failure *failure, const char *sent, const char *shown);

/* With strings of its own, in the current memory context. */
extern Failure failure_copy(const Failure *failure);

/* For code that can fail millions of times in one call. failure may be all zeros. */
extern void failure_free(Failure *failure);

/* These add to a Failure, and return false too. Details accumulate. */
extern bool failure_detail(Failure *failure, const char *fmt, ...)
	pg_attribute_printf(2, 3);
extern bool failure_hint(Failure *failure, const char *fmt, ...)
	pg_attribute_printf(2, 3);

/*
 * The path is collected while the recursion unwinds, so that good input pays
 * nothing for it. It is shown as $.lines[2].price.
 */
extern bool failure_in_field(Failure *failure, const char *name, Size length);
extern bool failure_in_element(Failure *failure, int64 index);

/* ".name", or ."quoted name" when it is no plain identifier. */
extern char *path_step(const char *name, Size length);

/* The message and detail on one line. */
extern char *failure_text(const Failure *failure);

extern void failure_raise(const Failure *failure) __attribute__((noreturn));

#endif
