/*
 * fields.c
 *		A Protobuf schema's fields, for fields() and diff().
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/json.h"

#include "formats/fields.h"
#include "formats/protobuf/schema.h"

static void
add_message(SchemaField *field, const ProtoMessage *message, const char *steps)
{
	add_held_record(field, (HeldRecord){.record = message,
										.name = proto_local_name(&message->element),
										.steps = steps});
}

/* Spells the type of one value, and notes the message that it is. */
static const char *
describe(SchemaField *field, const ProtoField *source, const char *steps)
{
	const char *separator = "";
	StringInfoData text;

	if (source->message != NULL)
	{
		if (source->message->well_known == WELL_KNOWN_NONE)
			add_message(field, source->message, steps);
		return proto_full_name(&source->message->element);
	}
	if (source->enumeration == NULL)
		return source->type_name ? source->type_name : proto_type_keyword(source->type);

	initStringInfo(&text);
	appendStringInfo(&text, "enum %s {",
					 proto_full_name(&source->enumeration->element));
	foreach_ptr(ProtoEnumValue, value, source->enumeration->values)
	{
		appendStringInfo(&text, "%s%s = %d", separator, value->element.name,
						 value->number);
		separator = ", ";
	}
	appendStringInfoChar(&text, '}');
	return text.data;
}

static const char *
field_type(SchemaField *field, const ProtoField *source)
{
	if (proto_is_map(source))
		return psprintf(
			"map<%s, %s>",
			describe(&(SchemaField){0}, proto_member(source->message, ENTRY_KEY), ""),
			describe(field, proto_member(source->message, ENTRY_VALUE), ".*"));
	if (source->label == LABEL_REPEATED)
		return psprintf("repeated %s", describe(field, source, "[*]"));
	return describe(field, source, "");
}

/* Numbers stay as they were written, and bytes that are no text become hex. */
static const char *
default_value(const ProtoField *source)
{
	const ProtoOption *value = source->default_value;
	StringInfoData text;

	if (value == NULL || value->text == NULL)
		return NULL;
	if (value->kind != OPTION_STRING && source->enumeration == NULL)
		return value->text;
	if (!text_is_clean(value->text, value->length))
	{
		char *hex = palloc0(2 * (Size) value->length + 1);

		hex_encode(value->text, value->length, hex);
		return psprintf("\"\\\\x%s\"", hex);
	}
	initStringInfo(&text);
	escape_json(&text, value->text);
	return text.data;
}

static char *
problem_path(const ProtoElement *element)
{
	return psprintf("$.%s", proto_local_name(element));
}

static SchemaField
whole(const void *schema, Walk *walk)
{
	const ProtoFile *file = ((const ProtoSchema *) schema)->message_file;
	List *messages = list_copy(file->declared.messages);
	SchemaField field = {.type = file->package ? psprintf("package %s", file->package)
											   : "no package"};

	/* The list grows while it is read. */
	for (int i = 0; i < list_length(messages); i++)
	{
		const ProtoMessage *message = list_nth(messages, i);

		walk_step(walk, 1);
		if (!message->map_entry && !message->implicit)
			add_message(&field, message, "");
		messages = list_concat(messages, message->nested.messages);
	}
	return field;
}

static List *
list(const void *schema, const void *record, Walk *walk)
{
	const ProtoMessage *message = record;
	List *fields = NIL;

	foreach_ptr(ProtoField, source, message->members)
	{
		SchemaField field = {
			.name = source->key,
			.nullable = proto_has_presence(source) && source->label != LABEL_REQUIRED,
			.default_value = default_value(source),
			.doc = protobuf_field_doc(source),
			.is_numbered = true,
			.number = source->number,
			.problem_paths = list_make1(problem_path(&source->element))};

		field.type = field_type(&field, source);
		if (source->label == LABEL_REQUIRED)
			field.rules = "required";
		else if (source->oneof != NULL)
		{
			field.rules = psprintf("in oneof %s", source->oneof->element.name);
			field.problem_paths =
				lappend(field.problem_paths, problem_path(&source->oneof->element));
		}
		fields = add_schema_field(fields, field, walk);
	}
	return fields;
}

const FieldListing protobuf_listing = {whole, list};
