/*
 * connection.h
 *		A thread's connection to the database.
 */
#ifndef KAFKA_CONNECTION_H
#define KAFKA_CONNECTION_H

#include "lib/stringinfo.h"
#include "libpq-fe.h"

#include "programs/kafka/cluster.h"

/* The database's answer when the sink has changed, or another program has written. */
#define OUT_OF_DATE "SR001"

/* Takes a sink's name and generation, PartitionArrays, and the position they are at. */
#define PLACE_STATEMENT "SELECT schema_registry._sink_place($1, $2, $6, $3, $4, $5)"

/* NULL on failure, with the reason in MAX_PROBLEM_BYTES of problem. */
extern PGconn *connection_open(char *problem);

/*
 * Whether a statement worked. If not, the reason goes into MAX_PROBLEM_BYTES of
 * problem. result may be NULL.
 */
extern bool result_ok(const PGconn *connection, const PGresult *result, char *problem);
extern bool result_has_state(const PGresult *result, const char *sqlstate);

/* Rewrites problem if a call of one of our functions failed because there is none. */
extern void explain_missing_extension(const PGconn *connection, const PGresult *result,
									  char *problem);

static inline int64
result_int64(const PGresult *result, int row, int column)
{
	return strtoi64(PQgetvalue(result, row, column), NULL, 10);
}

/* An array parameter as text. It is complete after each call. Free its data. */
extern void array_init(StringInfo array);
extern void array_add_text(StringInfo array, const char *text);

/* A negative number, which is Kafka's way of saying "unknown", becomes NULL. */
extern void array_add_number(StringInfo array, int64 number);

/* A list as three parallel array parameters. */
typedef struct PartitionArrays
{
	StringInfoData topics;
	StringInfoData numbers;
	StringInfoData offsets;
} PartitionArrays;

extern PartitionArrays partition_arrays(const PartitionList *list);
extern void partition_arrays_free(PartitionArrays *arrays);

#endif
