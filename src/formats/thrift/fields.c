/*
 * fields.c
 *		A Thrift schema's fields, for fields() and diff().
 */
#include "postgres.h"

#include "formats/fields.h"
#include "formats/thrift/schema.h"

static void
add_struct(SchemaField *field, const ThriftType *type, const char *steps)
{
	add_held_record(field,
					(HeldRecord){.record = type, .name = type->name, .steps = steps});
}

/* Spells a field's type, and notes the struct or the enum that it comes down to. */
static void
describe(SchemaField *field, const ThriftType *type, Walk *walk)
{
	const char *separator = " {";
	StringInfoData text;

	field->type = thrift_type_text(type);
	initStringInfo(&text);
	for (; type->element != NULL; type = type->element)
	{
		walk_step(walk, 1);
		appendStringInfoString(&text, type->kind == THRIFT_MAP ? ".*" : "[*]");
	}
	if (type->kind == THRIFT_STRUCT)
		add_struct(field, type, pstrdup(text.data));
	else if (type->members != NIL)
	{
		resetStringInfo(&text);
		foreach_ptr(ThriftMember, symbol, type->members)
		{
			appendStringInfo(&text, "%s%s = %d", separator, symbol->name.bytes,
							 symbol->id);
			separator = ", ";
		}
		field->type = psprintf("%s%s}", field->type, text.data);
	}
	pfree(text.data);
}

static SchemaField
whole(const void *schema, Walk *walk)
{
	SchemaField field = {.type = "Thrift file"};

	foreach_ptr(ThriftType, type, ((const ThriftSchema *) schema)->structs)
	{
		walk_step(walk, 1);
		add_struct(&field, type, "");
	}
	return field;
}

static List *
list(const void *schema, const void *record, Walk *walk)
{
	const ThriftType *type = record;
	List *fields = NIL;

	foreach_ptr(ThriftMember, member, type->members)
	{
		Jsonb *json = unconstify(Jsonb *, member->default_value);
		bool is_required = member->requiredness == REQUIREDNESS_REQUIRED;
		SchemaField field = {
			.name = member->name.bytes,
			.rules = is_required ? "required" : NULL,
			.nullable = !is_required && json == NULL,
			.default_value =
				json ? JsonbToCString(NULL, &json->root, (int) VARSIZE(json)) : NULL,
			.doc = member->doc,
			.is_numbered = true,
			.number = member->id,
			.problem_paths =
				list_make1(psprintf("$.%s.%s", type->name, member->name.bytes))};

		describe(&field, member->type, walk);
		fields = add_schema_field(fields, field, walk);
	}
	return fields;
}

const FieldListing thrift_listing = {whole, list};
