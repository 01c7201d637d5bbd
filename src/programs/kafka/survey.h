/*
 * survey.h
 *		Finding each sink's partitions and their ends, and telling the database.
 */
#ifndef KAFKA_SURVEY_H
#define KAFKA_SURVEY_H

#include <jansson.h>

#include "programs/kafka/connection.h"

/* What the database says of a sink. */
typedef struct Definition
{
	const char *name;
	const char *generation;
	const char *start_at; /* a position still to be resolved, or NULL */
	json_t *topics;
} Definition;

/* Exits if the settings are unusable. */
extern void survey_open(void);
extern void survey_close(void);

/* Whether it is time to look at the cluster again. */
extern bool survey_due(void);

/* Looks. Returns why that has failed, or NULL. The text lasts until the next look. */
extern const char *survey_cluster(void);

/*
 * After a look that has worked: the sink's partitions, sorted, with their ends as the
 * offsets. NULL if the sink cannot go on with them. In either case there may be
 * something in MAX_PROBLEM_BYTES of problem.
 */
extern PartitionList *survey_sink(PGconn *connection, const Definition *sink,
								  char *problem);

#endif
