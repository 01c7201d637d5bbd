/*
 * function.c
 *		Finding a custom format's function, and deciding whether it may run.
 *
 * A format holds names, because OIDs survive neither a dump nor pg_upgrade. What a
 * name stands for can change, and the function runs with the privileges of whoever
 * decodes, so all that registering checks is checked again before it is used.
 *
 * These errors are thrown. They are no fault of one message, so try_decode must
 * not turn them into a table of NULLs.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_database.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#include "formats/custom/function.h"

static const struct Signature
{
	const char *kind;
	Oid arguments[2];
	Oid result;
	bool returns_set;
	const char *text;
} signatures[FUNCTION_KINDS] = {
	{"decoder", {BYTEAOID, TEXTOID}, JSONBOID, false, "(bytea, text) RETURNS jsonb"},
	{"encoder", {JSONBOID, TEXTOID}, BYTEAOID, false, "(jsonb, text) RETURNS bytea"},
	{"checker", {TEXTOID, TEXTOID}, TEXTOID, true, "(text, text) RETURNS SETOF text"}};

const char *
function_kind_name(FunctionKind kind)
{
	return signatures[kind].kind;
}

static HeapTuple
catalog_row(int cache, Oid oid)
{
	HeapTuple row = SearchSysCacheCopy1(cache, ObjectIdGetDatum(oid));

	if (row == NULL)
		elog(ERROR, "cache lookup failed for object %u", oid);
	return row;
}

/* The public schema belongs to pg_database_owner, which stands for another role. */
static Oid
acting_role(Oid role)
{
	if (role != ROLE_PG_DATABASE_OWNER)
		return role;
	return ((Form_pg_database) GETSTRUCT(catalog_row(DATABASEOID, MyDatabaseId)))
		->datdba;
}

static bool
is_trusted(const FormatFunction *function, Oid role)
{
	return role != ACL_ID_PUBLIC &&
		   has_privs_of_role(acting_role(role), function->trusted);
}

static void
refuse(const FormatFunction *function, int sqlstate, const char *detail,
	   const char *hint)
{
	ereport(ERROR, errcode(sqlstate),
			errmsg("function %s cannot be the %s of format \"%s\"", function->name,
				   function_kind_name(function->kind), function->format),
			errdetail_internal("%s", detail), hint ? errhint("%s", hint) : 0);
}

static void
require_trusted(const FormatFunction *function, const char *what, Oid owner)
{
	if (!is_trusted(function, owner))
		refuse(function, ERRCODE_INSUFFICIENT_PRIVILEGE,
			   psprintf("%s belongs to role \"%s\", which could replace it.", what,
						GetUserNameFromId(acting_role(owner), false)),
			   psprintf("The function and its schema must belong to the owner of the "
						"extension, \"%s\", or to a superuser.",
						GetUserNameFromId(function->trusted, false)));
}

static bool
has_signature(Form_pg_proc proc, const struct Signature *signature)
{
	return proc->prokind == PROKIND_FUNCTION &&
		   proc->pronargs == lengthof(signature->arguments) &&
		   memcmp(proc->proargtypes.values, signature->arguments,
				  sizeof(signature->arguments)) == 0 &&
		   proc->prorettype == signature->result &&
		   proc->proretset == signature->returns_set;
}

void
function_verify(const FormatFunction *function, Oid oid)
{
	const struct Signature *signature = &signatures[function->kind];
	Form_pg_proc proc = (Form_pg_proc) GETSTRUCT(catalog_row(PROCOID, oid));
	Form_pg_namespace schema =
		(Form_pg_namespace) GETSTRUCT(catalog_row(NAMESPACEOID, proc->pronamespace));

	require_trusted(function, "It", proc->proowner);
	require_trusted(function, "Its schema", schema->nspowner);
	if (isAnyTempNamespace(proc->pronamespace))
		refuse(function, ERRCODE_INVALID_PARAMETER_VALUE, "It is temporary.", NULL);
	if (!has_signature(proc, signature))
		refuse(function, ERRCODE_INVALID_PARAMETER_VALUE,
			   psprintf("It must be a function %s.", signature->text), NULL);
	if (proc->provolatile != PROVOLATILE_IMMUTABLE ||
		proc->proparallel != PROPARALLEL_SAFE)
		refuse(function, ERRCODE_INVALID_PARAMETER_VALUE,
			   "It must be IMMUTABLE and PARALLEL SAFE.", NULL);
}

/* The exact name and argument types: no search_path, and no choice of overloads. */
Oid
function_resolve(const FormatFunction *function)
{
	const struct Signature *signature = &signatures[function->kind];
	List *parts;
	Oid oid = InvalidOid;

	if (SplitIdentifierString(pstrdup(function->name), '.', &parts) &&
		list_length(parts) == 2)
		oid = GetSysCacheOid3(
			PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(lsecond(parts)),
			PointerGetDatum(
				buildoidvector(signature->arguments, lengthof(signature->arguments))),
			ObjectIdGetDatum(get_namespace_oid(linitial(parts), true)));
	if (!OidIsValid(oid))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("function %s, the %s of format \"%s\", does not exist",
					   function->name, signature->kind, function->format),
				errhint("Create it again as %s%s.", function->name, signature->text));
	function_verify(function, oid);
	return oid;
}

static bool
others_may_create_in(const FormatFunction *function, Oid schema)
{
	bool is_null;
	Datum privileges = SysCacheGetAttr(NAMESPACEOID, catalog_row(NAMESPACEOID, schema),
									   Anum_pg_namespace_nspacl, &is_null);
	Acl *acl;

	if (is_null)
		return false;
	acl = DatumGetAclP(privileges);
	for (int i = 0; i < ACL_NUM(acl); i++)
	{
		const AclItem *item = &ACL_DAT(acl)[i];

		if ((ACLITEM_GET_PRIVS(*item) & ACL_CREATE) &&
			!is_trusted(function, item->ai_grantee))
			return true;
	}
	return false;
}

/* Whoever may create in a schema on the path could capture a call with an overload. */
char *
function_search_path(const FormatFunction *function, Oid oid)
{
	Oid schema = get_func_namespace(oid);

	if (others_may_create_in(function, schema))
		return pstrdup("pg_catalog, pg_temp");
	return psprintf("pg_catalog, %s, pg_temp",
					quote_identifier(get_namespace_name(schema)));
}
