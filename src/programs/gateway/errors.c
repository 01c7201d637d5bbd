/*
 * errors.c
 *		The extension's errors as Confluent's.
 *
 * Confluent tells more cases apart than SQLSTATEs do, so the extension names the
 * case in an error's constraint field. Messages are passed on, never parsed.
 */
#include "postgres_fe.h"

#include "programs/common/log.h"
#include "programs/gateway/errors.h"

typedef struct Translation
{
	const char *name;
	ErrorCode code;
} Translation;

static const Translation constraints[] = {
	{"subject_not_found", ERROR_SUBJECT_NOT_FOUND},
	{"version_not_found", ERROR_VERSION_NOT_FOUND},
	{"schema_not_found", ERROR_SCHEMA_NOT_FOUND},
	{"subject_soft_deleted", ERROR_SUBJECT_SOFT_DELETED},
	{"subject_not_soft_deleted", ERROR_SUBJECT_NOT_SOFT_DELETED},
	{"version_soft_deleted", ERROR_VERSION_SOFT_DELETED},
	{"version_not_soft_deleted", ERROR_VERSION_NOT_SOFT_DELETED},
	{"config_not_set", ERROR_CONFIG_NOT_SET},
	{"mode_not_set", ERROR_MODE_NOT_SET},
	{"invalid_version", ERROR_INVALID_VERSION},
	{"invalid_compatibility", ERROR_INVALID_LEVEL},
	{"invalid_config", ERROR_INVALID_LEVEL},
	{"invalid_mode", ERROR_INVALID_MODE},
	{"invalid_subject", ERROR_INVALID_SUBJECT},
	{"invalid_rule_set", ERROR_INVALID_RULE_SET},
	{"context_not_empty", ERROR_CONTEXT_NOT_EMPTY},
	{NULL}};

static const Translation sqlstates[] = {
	{"22021", ERROR_BAD_REQUEST},      /* character_not_in_repertoire */
	{"22004", ERROR_INVALID_SCHEMA},   /* null_value_not_allowed */
	{"22023", ERROR_INVALID_SCHEMA},   /* invalid_parameter_value */
	{"22P02", ERROR_INVALID_SCHEMA},   /* invalid_text_representation */
	{"22P05", ERROR_INVALID_SCHEMA},   /* untranslatable_character */
	{"0A000", ERROR_INVALID_SCHEMA},   /* feature_not_supported */
	{"42704", ERROR_INVALID_SCHEMA},   /* undefined_object: format, reference */
	{"54001", ERROR_INVALID_SCHEMA},   /* statement_too_complex */
	{"54000", ERROR_SCHEMA_TOO_LARGE}, /* program_limit_exceeded */
	{"23514", ERROR_INCOMPATIBLE},     /* check_violation */
	{"23505", ERROR_NOT_PERMITTED},    /* unique_violation: an imported id */
	{"25006", ERROR_NOT_PERMITTED},    /* read_only_sql_transaction */
	{"55000", ERROR_NOT_PERMITTED},    /* object_not_in_prerequisite_state */
	{"2BP01", ERROR_REFERENCED},       /* dependent_objects_still_exist */
	{"42501", ERROR_FORBIDDEN},        /* insufficient_privilege */
	{"55P03", ERROR_TIMEOUT},          /* lock_not_available */
	{"57014", ERROR_TIMEOUT},          /* query_canceled */
	{NULL}};

static ErrorCode
translate(const Translation *table, const char *name, ErrorCode otherwise)
{
	for (; name != NULL && table->name != NULL; table++)
		if (strcmp(table->name, name) == 0)
			return table->code;
	return otherwise;
}

void
reply_database_error(Reply *reply, const PGresult *result)
{
	const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
	const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
	ErrorCode code =
		translate(constraints, PQresultErrorField(result, PG_DIAG_CONSTRAINT_NAME),
				  translate(sqlstates, sqlstate, ERROR_STORE));

	/* An error of libpq's own has no fields. */
	if (message == NULL)
		message = PQresultErrorMessage(result);
	if (code == ERROR_STORE)
		log_message("database: %s", message);

	/* invalid_schema_name: the statement that calls the route did not parse. */
	if (sqlstate != NULL && strcmp(sqlstate, "3F000") == 0)
		hint = "Run CREATE EXTENSION schema_registry in the gateway's database.";

	/* undefined_function: likewise. */
	if (sqlstate != NULL && strcmp(sqlstate, "42883") == 0)
		hint = "Run ALTER EXTENSION schema_registry UPDATE in the gateway's database.";

	reply_error(reply, code, "%s%s%s%s%s%s", message, detail || hint ? "." : "",
				detail ? " " : "", detail ? detail : "", hint ? " " : "",
				hint ? hint : "");
}
