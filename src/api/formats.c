/*
 * formats.c
 *		What registering a custom format needs from C.
 */
#include "postgres.h"

#include "access/table.h"
#include "commands/trigger.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "api/arguments.h"
#include "formats/custom/function.h"
#include "registry/catalog.h"
#include "registry/table_row.h"

PG_FUNCTION_INFO_V1(registry_built_in_formats);
PG_FUNCTION_INFO_V1(registry_format_function);
PG_FUNCTION_INFO_V1(registry_forget_formats);

Datum
registry_built_in_formats(PG_FUNCTION_ARGS)
{
	List *names = NIL;

	for (int i = 0; built_in_formats[i] != NULL; i++)
		names = lappend(names, unconstify(char *, built_in_formats[i]->name));
	return text_array(names);
}

static FunctionKind
find_kind(const char *name)
{
	for (int kind = 0; kind < FUNCTION_KINDS; kind++)
	{
		if (strcmp(name, function_kind_name(kind)) == 0)
			return kind;
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("a format has no function of kind \"%s\"", name));
	pg_unreachable();
}

static Oid
formats_owner(void)
{
	Relation table = table_open(registry_relation("formats"), AccessShareLock);
	Oid owner = table->rd_rel->relowner;

	table_close(table, AccessShareLock);
	return owner;
}

/* For (format, kind, function). */
Datum
registry_format_function(PG_FUNCTION_ARGS)
{
	Oid oid = PG_GETARG_OID(2);
	char *name = get_func_name(oid);
	FormatFunction function = {.format = text_to_cstring(PG_GETARG_TEXT_PP(0)),
							   .kind = find_kind(text_to_cstring(PG_GETARG_TEXT_PP(1))),
							   .trusted = formats_owner()};

	if (name == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("function with OID %u does not exist", oid));
	function.name =
		quote_qualified_identifier(get_namespace_name(get_func_namespace(oid)), name);
	function_verify(&function, oid);
	PG_RETURN_TEXT_P(cstring_to_text(function.name));
}

/* A cached schema holds its format as it was when the schema was read. */
Datum
registry_forget_formats(PG_FUNCTION_ARGS)
{
	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function must be called as a trigger"));
	CacheInvalidateRelcacheByRelid(catalog_schemas_table());
	return PointerGetDatum(NULL);
}
