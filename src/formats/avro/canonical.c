/*
 * canonical.c
 *		Parsing Canonical Form, and its CRC-64-AVRO fingerprint.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/avro/schema.h"

/* The specification's polynomial, which is also the fingerprint of no bytes. */
#define EMPTY_FINGERPRINT UINT64CONST(0xC15D213AA4D7A795)

static void append_type(StringInfo out, const AvroType *type, bool *defined);

static void
append_name(StringInfo out, const char *prefix, const char *name)
{
	appendStringInfoString(out, prefix);
	json_text_print_string(out, name, (int) strlen(name));
}

/* A record's fields, an enum's symbols or a union's branches. */
static void
append_members(StringInfo out, const AvroType *type, bool *defined)
{
	appendStringInfoChar(out, '[');
	for (int i = 0; i < type->count; i++)
	{
		if (i > 0)
			appendStringInfoChar(out, ',');
		if (type->kind == AVRO_KIND_UNION)
			append_type(out, type->branches[i], defined);
		else if (type->kind == AVRO_KIND_ENUM)
			append_name(out, "", type->symbols[i]);
		else
		{
			append_name(out, "{\"name\":", type->fields[i].name);
			appendStringInfoString(out, ",\"type\":");
			append_type(out, type->fields[i].type, defined);
			appendStringInfoChar(out, '}');
		}
	}
	appendStringInfoChar(out, ']');
}

static void
append_definition(StringInfo out, const AvroType *type, bool *defined)
{
	defined[type->number] = true;
	append_name(out, "{\"name\":", type->full_name);
	append_name(out, ",\"type\":", avro_kind_name(type->kind));
	if (type->kind == AVRO_KIND_FIXED)
		appendStringInfo(out, ",\"size\":%d", type->count);
	else
	{
		appendStringInfoString(out, type->kind == AVRO_KIND_ENUM ? ",\"symbols\":"
																 : ",\"fields\":");
		append_members(out, type, defined);
	}
	appendStringInfoChar(out, '}');
}

static void
append_type(StringInfo out, const AvroType *type, bool *defined)
{
	CHECK_FOR_INTERRUPTS();
	check_stack_depth();

	if (type->kind == AVRO_KIND_UNION)
		append_members(out, type, defined);
	else if (type->element != NULL)
	{
		append_name(out, "{\"type\":", avro_kind_name(type->kind));
		appendStringInfoString(out, type->kind == AVRO_KIND_ARRAY ? ",\"items\":"
																  : ",\"values\":");
		append_type(out, type->element, defined);
		appendStringInfoChar(out, '}');
	}
	else if (type->full_name != NULL && !defined[type->number])
		append_definition(out, type, defined);
	else
		append_name(out, "", avro_type_name(type));
}

char *
avro_canonical_form(const AvroSchema *schema)
{
	bool *defined = palloc0(schema->type_count * sizeof(bool));
	StringInfoData out;

	initStringInfo(&out);
	append_type(&out, schema->root, defined);
	pfree(defined);
	return out.data;
}

int64
avro_schema_fingerprint(const AvroSchema *schema)
{
	char *form = avro_canonical_form(schema);
	uint64 fingerprint = EMPTY_FINGERPRINT;

	for (const char *at = form; *at != '\0'; at++)
	{
		CHECK_FOR_INTERRUPTS();
		fingerprint ^= (unsigned char) *at;
		for (int bit = 0; bit < 8; bit++)
			fingerprint = (fingerprint >> 1) ^ (EMPTY_FINGERPRINT & -(fingerprint & 1));
	}
	pfree(form);
	return (int64) fingerprint;
}
