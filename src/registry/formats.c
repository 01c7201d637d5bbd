/*
 * formats.c
 *		Finding a format by its name.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "formats/custom/custom.h"
#include "registry/catalog.h"
#include "registry/table_row.h"

/* The formats table has a column for each FunctionKind, from this one on. */
#define COLUMN_FIRST_FUNCTION 2

const Format *const built_in_formats[] = {&avro_format,           &json_schema_format,
										  &protobuf_format,       &bson_format,
										  &cbor_format,           &ion_format,
										  &msgpack_format,        &thrift_format,
										  &thrift_compact_format, NULL};

/* The first three have always been there. A custom format may have another's name. */
#define RESERVED_FORMATS 3

static const Format *
format_from_row(const char *name, Relation table, HeapTuple row)
{
	const char *functions[FUNCTION_KINDS];

	for (int kind = 0; kind < FUNCTION_KINDS; kind++)
	{
		bool is_null;
		Datum value = heap_getattr(row, COLUMN_FIRST_FUNCTION + kind,
								   RelationGetDescr(table), &is_null);

		functions[kind] = is_null ? NULL : TextDatumGetCString(value);
	}
	return custom_format_make(pstrdup(name), functions, table->rd_rel->relowner);
}

static const Format *
find_custom_format(const char *name)
{
	Relation table = table_open(registry_relation("formats"), AccessShareLock);
	HeapTuple row = table_row_fetch(table, "formats_pkey",
									&(KeyValue){F_TEXTEQ, CStringGetTextDatum(name)});
	const Format *format = row != NULL ? format_from_row(name, table, row) : NULL;

	table_close(table, AccessShareLock);
	return format;
}

/* A database at 1.0 has only those: its SQL lets a custom format take a name in use. */
static bool
is_offered(int position)
{
	return built_in_formats[position] != NULL &&
		   (position < RESERVED_FORMATS ||
			OidIsValid(get_relname_relid("typed_views",
										 get_namespace_oid("schema_registry", false))));
}

static const Format *
find_format(const char *name)
{
	for (int i = 0; is_offered(i); i++)
	{
		const Format *built_in = built_in_formats[i];
		const Format *custom;

		if (pg_strcasecmp(name, built_in->name) != 0)
			continue;
		if (i < RESERVED_FORMATS)
			return built_in;

		/* Under any spelling, a schema would be stored with the built-in's name. */
		custom = find_custom_format(name);
		if (custom == NULL && find_custom_format(built_in->name) == NULL)
			return built_in;
		return custom;
	}
	return find_custom_format(name);
}

const Format *
catalog_find_format(const char *name, Failure *failure)
{
	const Format *format = find_format(name);

	if (format == NULL)
	{
		StringInfoData names;

		initStringInfo(&names);
		for (int i = 0; is_offered(i); i++)
			appendStringInfo(&names, "%s%s", i > 0 ? ", " : "",
							 built_in_formats[i]->name);
		fail(failure, ERRCODE_UNDEFINED_OBJECT, "format \"%s\" does not exist", name);
		failure_hint(
			failure,
			"The formats are %s and those added with schema_registry.register_format.",
			names.data);
	}
	return format;
}
