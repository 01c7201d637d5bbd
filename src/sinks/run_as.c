/*
 * run_as.c
 *		Running a statement with the privileges of a sink's owner.
 *
 * SET ROLE would not do: a trigger on the owner's table could reset it, and go on as
 * the caller. This is how the server runs an owner's code during maintenance.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"

#if PG_VERSION_NUM < 160000
#define check_can_set_role check_is_member_of_role
#endif

/* (owner, statement, argument) -> the first value of the result, as text */
PG_FUNCTION_INFO_V1(schema_registry_run_as);
Datum
schema_registry_run_as(PG_FUNCTION_ARGS)
{
	Oid owner = get_role_oid(NameStr(*PG_GETARG_NAME(0)), false);
	char *statement = text_to_cstring(PG_GETARG_TEXT_PP(1));
	Oid argument_type = TEXTOID;
	Datum argument = PG_GETARG_DATUM(2);
	MemoryContext caller_memory = CurrentMemoryContext;
	char *result = NULL;
	Oid caller;
	int security;
	int settings;

	/* An error restores the user and the settings as the transaction aborts. */
	GetUserIdAndSecContext(&caller, &security);
	check_can_set_role(caller, owner);
	if (owner != caller)
		SetUserIdAndSecContext(owner, security | SECURITY_LOCAL_USERID_CHANGE |
										  SECURITY_RESTRICTED_OPERATION);
	settings = NewGUCNestLevel();

	SPI_connect();
	if (SPI_execute_with_args(statement, 1, &argument_type, &argument, NULL, false,
							  0) == SPI_OK_SELECT &&
		SPI_processed > 0)
		result = SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1);
	if (result != NULL)
		result = MemoryContextStrdup(caller_memory, result);
	SPI_finish();

	AtEOXact_GUC(false, settings);
	SetUserIdAndSecContext(caller, security);
	if (result == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(result));
}
