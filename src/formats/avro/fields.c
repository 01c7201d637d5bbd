/*
 * fields.c
 *		An Avro schema's fields, for fields() and diff().
 */
#include "postgres.h"

#include "formats/avro/schema.h"
#include "formats/fields.h"

static void
append_named(StringInfo text, const AvroType *type)
{
	if (type->kind == AVRO_KIND_FIXED)
		appendStringInfo(text, "fixed %s(%d)", type->full_name, type->count);
	else if (type->kind == AVRO_KIND_ENUM)
	{
		appendStringInfo(text, "enum %s {", type->full_name);
		for (int i = 0; i < type->count; i++)
			appendStringInfo(text, "%s%s", i > 0 ? ", " : "", type->symbols[i]);
		appendStringInfoChar(text, '}');
	}
	else
		appendStringInfoString(text, avro_type_name(type));
}

/* Spells a type, and notes the records in it. A field's own null is left out. */
static void
describe(StringInfo text, SchemaField *field, const AvroType *type, const char *steps,
		 Walk *walk)
{
	const char *separator = "";
	const char *meaning = type->logical != AVRO_LOGICAL_NONE
							  ? avro_string_property(type, "logicalType")
							  : avro_string_property(type, "connect.name");

	walk_step(walk, 1 + (int64) (strlen(steps) / sizeof(void *)));
	if (type->kind == AVRO_KIND_UNION)
	{
		for (int i = 0; i < type->count; i++)
		{
			if (type->branches[i]->kind == AVRO_KIND_NULL && steps[0] == '\0' &&
				type->count > 1)
				continue;
			appendStringInfoString(text, separator);
			describe(text, field, type->branches[i], steps, walk);
			separator = " | ";
		}
	}
	else if (type->element != NULL)
	{
		appendStringInfo(text, "%s<", avro_kind_name(type->kind));
		describe(text, field, type->element,
				 psprintf("%s%s", steps, type->kind == AVRO_KIND_MAP ? ".*" : "[*]"),
				 walk);
		appendStringInfoChar(text, '>');
	}
	else if (type->kind == AVRO_KIND_RECORD)
	{
		appendStringInfoString(text, type->full_name);
		add_held_record(field,
						(HeldRecord){type, type->full_name, type->aliases, steps});
	}
	else
	{
		append_named(text, type);
		if (type->logical == AVRO_LOGICAL_DECIMAL)
			appendStringInfo(text, " (decimal(%d,%d))", type->precision, type->scale);
		else if (meaning != NULL)
			appendStringInfo(text, " (%s)", meaning);
	}
}

static SchemaField
field_of_type(const AvroType *type, StringInfo scratch, Walk *walk)
{
	const AvroType *plain = avro_without_null(type);
	SchemaField field = {.nullable = type->kind == AVRO_KIND_NULL ||
									 avro_null_branch(type) >= 0};

	resetStringInfo(scratch);
	describe(scratch, &field, type, "", walk);
	field.type = pstrdup(scratch->data);
	if (plain->kind == AVRO_KIND_ENUM && plain->default_symbol >= 0)
		field.rules = psprintf("else %s", plain->symbols[plain->default_symbol]);
	return field;
}

static SchemaField
whole(const void *schema, Walk *walk)
{
	const AvroType *root = ((const AvroSchema *) schema)->root;
	SchemaField field = field_of_type(root, makeStringInfo(), walk);

	field.doc = root->doc;
	return field;
}

static List *
list(const void *schema, const void *record, Walk *walk)
{
	const AvroType *type = record;
	List *fields = NIL;
	StringInfoData scratch;

	initStringInfo(&scratch);
	for (int i = 0; i < type->count; i++)
	{
		const AvroField *source = &type->fields[i];
		SchemaField field = field_of_type(source->type, &scratch, walk);

		field.name = source->name;
		field.doc = source->doc;
		field.aliases = source->aliases;
		if (source->default_value != NULL)
		{
			resetStringInfo(&scratch);
			json_text_print(&scratch, source->default_value, true);
			field.default_value = pstrdup(scratch.data);
		}
		fields = add_schema_field(fields, field, walk);
	}
	pfree(scratch.data);
	return fields;
}

static const void *
rooted_at(const void *schema, const void *record)
{
	AvroSchema *part = palloc(sizeof(AvroSchema));

	*part = *(const AvroSchema *) schema;
	part->root = (AvroType *) record;
	return part;
}

const FieldListing avro_listing = {whole, list, rooted_at};
