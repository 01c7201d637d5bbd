/*
 * mirror.h
 *		Copying schemas from the registry that --registry names.
 */
#ifndef KAFKA_MIRROR_H
#define KAFKA_MIRROR_H

#include "libpq-fe.h"

typedef enum MirrorVerdict
{
	MIRROR_FETCHED,
	MIRROR_FAILED,  /* another attempt may do */
	MIRROR_CONFLICT /* the database cannot take what the other registry has */
} MirrorVerdict;

/*
 * Checks the URL, and that the database gives out no ids, or exits. Then starts the
 * thread that watches subjects, for which nobody need wait. Call it before any sink.
 */
extern void mirror_start(void);

/*
 * Fetches what _sink_write has called missing. Then absent is an array of what the
 * other registry lacks too, which the caller frees. Otherwise the reason is in
 * MAX_PROBLEM_BYTES of problem.
 */
extern MirrorVerdict mirror_fetch(PGconn *connection, const char *sink,
								  const char *missing, char **absent, char *problem);

#endif
