/*
 * connection.c
 *		A thread's connection to the database.
 */
#include "postgres_fe.h"

#include "programs/common/database.h"
#include "programs/common/log.h"
#include "programs/kafka/complaint.h"
#include "programs/kafka/connection.h"
#include "programs/kafka/options.h"

/*
 * A statement that is waiting for a lock ends when the program does. search_path is
 * left alone, for the triggers of users' tables.
 */
#define SETUP_STATEMENTS                                                               \
	"SET default_transaction_isolation = 'read committed';"                            \
	"SET client_connection_check_interval = '1s';"                                     \
	"SET client_min_messages = warning;"                                               \
	"SET idle_session_timeout = 0"

static void
log_warning(void *unused, const char *message)
{
	log_message("database: %s", message);
}

PGconn *
connection_open(char *problem)
{
	Database database = {PROGRAM_NAME, options.conninfo, DATABASE_CONNECT_TIMEOUT};
	PGconn *connection = database_connect(&database, NULL, NULL);
	PGresult *result = NULL;
	const char *standby;
	bool ok;

	PQsetNoticeProcessor(connection, log_warning, NULL);
	if (PQstatus(connection) == CONNECTION_OK)
		result = PQexec(connection, SETUP_STATEMENTS);
	ok = result_ok(connection, result, problem);
	PQclear(result);

	/* It has its primary's group ids, and would take partitions that it cannot write.
	 */
	standby = PQparameterStatus(connection, "in_hot_standby");
	if (ok && standby != NULL && strcmp(standby, "on") == 0)
		strlcpy(problem, "database: the server is a standby", MAX_PROBLEM_BYTES);
	else if (ok)
		return connection;
	PQfinish(connection);
	return NULL;
}

bool
result_ok(const PGconn *connection, const PGresult *result, char *problem)
{
	const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);

	if (PQresultStatus(result) == PGRES_TUPLES_OK ||
		PQresultStatus(result) == PGRES_COMMAND_OK)
		return true;

	snprintf(problem, MAX_PROBLEM_BYTES, "database: %s%s%s",
			 message ? message : PQerrorMessage(connection), hint ? ". " : "",
			 hint ? hint : "");
	return false;
}

bool
result_has_state(const PGresult *result, const char *sqlstate)
{
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);

	return state != NULL && strcmp(state, sqlstate) == 0;
}

void
explain_missing_extension(const PGconn *connection, const PGresult *result,
						  char *problem)
{
	if (result_has_state(result, "3F000") || result_has_state(result, "42883"))
		snprintf(problem, MAX_PROBLEM_BYTES,
				 "database \"%s\" needs schema_registry 1.1 or later: run CREATE "
				 "EXTENSION schema_registry, or ALTER EXTENSION schema_registry UPDATE",
				 PQdb(connection));
}

void
array_init(StringInfo array)
{
	initStringInfo(array);
	appendStringInfoString(array, "{}");
}

static void
reopen_array(StringInfo array)
{
	array->len--;
	if (array->len > 1)
		appendStringInfoChar(array, ',');
}

void
array_add_text(StringInfo array, const char *text)
{
	reopen_array(array);
	appendStringInfoChar(array, '"');
	for (; *text != '\0'; text++)
	{
		if (*text == '"' || *text == '\\')
			appendStringInfoChar(array, '\\');
		appendStringInfoChar(array, *text);
	}
	appendStringInfoString(array, "\"}");
}

void
array_add_number(StringInfo array, int64 number)
{
	reopen_array(array);
	if (number < 0)
		appendStringInfoString(array, "NULL}");
	else
		appendStringInfo(array, INT64_FORMAT "}", number);
}

PartitionArrays
partition_arrays(const PartitionList *list)
{
	PartitionArrays arrays;

	array_init(&arrays.topics);
	array_init(&arrays.numbers);
	array_init(&arrays.offsets);
	for (int i = 0; i < list->cnt; i++)
	{
		array_add_text(&arrays.topics, list->elems[i].topic);
		array_add_number(&arrays.numbers, list->elems[i].partition);
		array_add_number(&arrays.offsets, list->elems[i].offset);
	}
	return arrays;
}

void
partition_arrays_free(PartitionArrays *arrays)
{
	free(arrays->topics.data);
	free(arrays->numbers.data);
	free(arrays->offsets.data);
}
