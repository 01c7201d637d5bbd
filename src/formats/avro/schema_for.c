/*
 * schema_for.c
 *		The Avro schema that holds a relation's rows, as to_jsonb() gives them.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_type.h"
#include "commands/comment.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "storage/lmgr.h"
#include "utils/array.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "formats/avro/names.h"

typedef struct Builder
{
	StringInfoData out;
	List *defined; /* the OIDs of the composites and enums written so far */
} Builder;

#define LOGICAL(type, name) "{\"type\":\"" type "\",\"logicalType\":\"" name "\"}"

static const struct
{
	Oid type;
	const char *schema;
} plain_types[] = {
	{BOOLOID, "\"boolean\""},
	{INT2OID, "\"int\""},
	{INT4OID, "\"int\""},
	{INT8OID, "\"long\""},
	{FLOAT4OID, "\"float\""},
	{FLOAT8OID, "\"double\""},
	{TEXTOID, "\"string\""},
	{VARCHAROID, "\"string\""},
	{BPCHAROID, "\"string\""},
	{NAMEOID, "\"string\""},
	{BYTEAOID, "\"bytes\""},
	{UUIDOID, LOGICAL("string", "uuid")},
	{DATEOID, LOGICAL("int", "date")},
	{TIMEOID, LOGICAL("long", "time-micros")},
	{TIMESTAMPOID, LOGICAL("long", "local-timestamp-micros")},
	{TIMESTAMPTZOID, LOGICAL("long", "timestamp-micros")},
};

static void append_type(Builder *builder, Oid type, int32 typmod, int dimensions);

static FormData_pg_type
read_type(Oid type)
{
	HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
	FormData_pg_type form;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for type %u", type);
	form = *(Form_pg_type) GETSTRUCT(tuple);
	ReleaseSysCache(tuple);
	return form;
}

/* A SQL_ASCII database does not promise UTF-8. */
static const char *
checked_utf8(const char *text)
{
	pg_verify_mbstr(PG_UTF8, text, (int) strlen(text), false);
	return text;
}

/*
 * Writes what Avro forbids as SQL/XML does: "unit price" is unit_x0020_price. A
 * plain underscore would need a suffix wherever two names then met, and so dropping
 * one column could rename another and make the schema incompatible.
 */
static char *
escape_name(const char *name)
{
	StringInfoData out;

	initStringInfo(&out);
	for (const char *at = checked_utf8(name); *at != '\0';
		 at += pg_utf_mblen((const unsigned char *) at))
	{
		bool leading_digit = at == name && *at >= '0' && *at <= '9';
		bool like_escape =
			strncmp(at, "_x", 2) == 0 && strspn(at + 2, "0123456789ABCDEF") >= 4;

		if (leading_digit || like_escape || !strchr(AVRO_NAME_CHARACTERS, *at))
			appendStringInfo(&out, "_x%04X_",
							 utf8_to_unicode((const unsigned char *) at));
		else
			appendStringInfoChar(&out, *at);
	}
	return out.data;
}

/* Does nothing if value is NULL. */
static void
append_property(Builder *builder, const char *key, const char *value)
{
	if (value == NULL)
		return;
	appendStringInfo(&builder->out, ",\"%s\":", key);
	json_text_print_string(&builder->out, checked_utf8(value), (int) strlen(value));
}

static void
append_marked_string(Builder *builder, const char *mark)
{
	appendStringInfoString(&builder->out, "{\"type\":\"string\"");
	append_property(builder, "pg.type", mark);
	appendStringInfoChar(&builder->out, '}');
}

/* Opens a definition and returns true; but the second time, just gives the name. */
static bool
begin_named(Builder *builder, const FormData_pg_type *form, const char *kind)
{
	char *name =
		psprintf("%s.%s", escape_name(get_namespace_name_or_temp(form->typnamespace)),
				 escape_name(NameStr(form->typname)));
	char *comment = GetComment(form->oid, TypeRelationId, 0);

	if (list_member_oid(builder->defined, form->oid))
	{
		appendStringInfo(&builder->out, "\"%s\"", name);
		return false;
	}
	builder->defined = lappend_oid(builder->defined, form->oid);

	if (comment == NULL && OidIsValid(form->typrelid))
		comment = GetComment(form->typrelid, RelationRelationId, 0);
	appendStringInfo(&builder->out, "{\"type\":\"%s\",\"name\":\"%s\"", kind, name);
	append_property(builder, "doc", comment);
	return true;
}

static bool
domain_forbids_null(Oid type)
{
	FormData_pg_type form = read_type(type);

	while (form.typtype == TYPTYPE_DOMAIN && !form.typnotnull)
		form = read_type(form.typbasetype);
	return form.typnotnull;
}

static void
append_field(Builder *builder, Form_pg_attribute column, bool required)
{
	const char *column_name = NameStr(column->attname);
	char *name = escape_name(column_name);

	appendStringInfo(&builder->out, "{\"name\":\"%s\",\"type\":%s", name,
					 required ? "" : "[\"null\",");
	append_type(builder, column->atttypid, column->atttypmod, column->attndims);
	appendStringInfoString(&builder->out, required ? "" : "],\"default\":null");
	append_property(builder, "doc",
					GetComment(column->attrelid, RelationRelationId, column->attnum));
	if (strcmp(name, column_name) != 0)
		append_property(builder, "pg.column", column_name);
	appendStringInfoChar(&builder->out, '}');
	pfree(name);
}

static void
append_record(Builder *builder, const FormData_pg_type *form, bool trust_not_null)
{
	const char *separator = "";
	TupleDesc columns;

	if (!begin_named(builder, form, "record"))
		return;
	columns = lookup_rowtype_tupdesc_copy(form->oid, -1);
	appendStringInfoString(&builder->out, ",\"fields\":[");
	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);

		if (column->attisdropped)
			continue;
		appendStringInfoString(&builder->out, separator);
		append_field(builder, column,
					 trust_not_null &&
						 (column->attnotnull || domain_forbids_null(column->atttypid)));
		separator = ",";
	}
	appendStringInfoString(&builder->out, "]}");
	FreeTupleDesc(columns);
}

static int
compare_labels(const ListCell *left, const ListCell *right)
{
	const FormData_pg_enum *a = lfirst(left);
	const FormData_pg_enum *b = lfirst(right);

	return (a->enumsortorder > b->enumsortorder) -
		   (a->enumsortorder < b->enumsortorder);
}

/* Returns false, having written nothing, unless the labels can all be symbols. */
static bool
append_enum(Builder *builder, const FormData_pg_type *form)
{
	CatCList *rows = SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(form->oid));
	bool suitable = rows->n_members > 0;
	List *labels = NIL;

	for (int i = 0; suitable && i < rows->n_members; i++)
	{
		Form_pg_enum label = (Form_pg_enum) GETSTRUCT(&rows->members[i]->tuple);

		suitable = avro_name_is_valid(NameStr(label->enumlabel), false);
		labels = lappend(labels, label);
	}
	if (suitable && begin_named(builder, form, "enum"))
	{
		list_sort(labels, compare_labels);
		appendStringInfoString(&builder->out, ",\"symbols\":[");
		for (int i = 0; i < list_length(labels); i++)
			appendStringInfo(&builder->out, "%s\"%s\"", i > 0 ? "," : "",
							 NameStr(((Form_pg_enum) list_nth(labels, i))->enumlabel));
		appendStringInfoString(&builder->out, "]}");
	}
	list_free(labels);
	ReleaseSysCacheList(rows);
	return suitable;
}

/* Postgres allows a scale below zero or above the precision, and Avro does not. */
static void
append_decimal(Builder *builder, int32 typmod)
{
	/* The precision is in the high half, and the scale is 11 bits with a sign. */
	int precision = (typmod - VARHDRSZ) >> 16;
	int scale = (((typmod - VARHDRSZ) & 0x7ff) ^ 0x400) - 0x400;

	appendStringInfo(&builder->out,
					 "{\"type\":\"bytes\",\"logicalType\":\"decimal\","
					 "\"precision\":%d,\"scale\":%d}",
					 scale < 0 ? precision - scale : Max(precision, scale),
					 Max(scale, 0));
}

/* Any element may be NULL, but no row of a matrix is. */
static void
append_array(Builder *builder, Oid element, int32 typmod, int dimensions)
{
	appendStringInfoString(&builder->out, "{\"type\":\"array\",\"items\":");
	if (dimensions > 1)
		append_array(builder, element, typmod, dimensions - 1);
	else
	{
		appendStringInfoString(&builder->out, "[\"null\",");
		append_type(builder, element, typmod, 0);
		appendStringInfoChar(&builder->out, ']');
	}
	appendStringInfoChar(&builder->out, '}');
}

/* For hstore or a geometry, to_jsonb() uses the type's cast to json. */
static bool
becomes_json(const FormData_pg_type *form)
{
	Oid cast;

	return form->typtype == TYPTYPE_PSEUDO ||
		   (form->oid >= FirstNormalObjectId &&
			find_coercion_pathway(JSONOID, form->oid, COERCION_EXPLICIT, &cast) ==
				COERCION_PATH_FUNC);
}

static void
append_type(Builder *builder, Oid type, int32 typmod, int dimensions)
{
	const FormData_pg_type form = read_type(type);

	CHECK_FOR_INTERRUPTS();
	check_stack_depth();

	for (Size i = 0; i < lengthof(plain_types); i++)
	{
		if (plain_types[i].type == type)
		{
			appendStringInfoString(&builder->out, plain_types[i].schema);
			return;
		}
	}

	if (form.typtype == TYPTYPE_DOMAIN)
		append_type(builder, form.typbasetype, form.typtypmod, form.typndims);
	else if (IsTrueArrayType(&form))
		append_array(builder, form.typelem, typmod, Min(dimensions, MAXDIM));
	else if (form.typtype == TYPTYPE_COMPOSITE)
		append_record(builder, &form, false);
	else if (type == NUMERICOID && typmod >= VARHDRSZ)
		append_decimal(builder, typmod);
	else if (becomes_json(&form))
		append_marked_string(builder, "json");
	else if (type < FirstNormalObjectId)
		append_marked_string(builder, NameStr(form.typname));
	else if (form.typtype != TYPTYPE_ENUM || !append_enum(builder, &form))
		append_marked_string(
			builder, psprintf("%s.%s", get_namespace_name_or_temp(form.typnamespace),
							  NameStr(form.typname)));
}

char *
avro_relation_schema(Oid relation, bool all_optional)
{
	Builder builder = {0};
	FormData_pg_type form;
	Oid row_type;
	char kind;

	/* This keeps the types of its columns, and their schemas, from being dropped too.
	 */
	LockRelationOid(relation, AccessShareLock);
	row_type = get_rel_type_id(relation);
	kind = get_rel_relkind(relation);
	if (kind == '\0')
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", relation));
	if (!OidIsValid(row_type))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"%s\" is not a table, view or composite type",
					   get_rel_name(relation)));

	/* An outer join puts NULL even into a view's column of a NOT NULL domain. */
	form = read_type(row_type);
	initStringInfo(&builder.out);
	append_record(&builder, &form,
				  !all_optional && kind != RELKIND_VIEW && kind != RELKIND_MATVIEW);
	return builder.out.data;
}
