/*
 * descriptor_write.c
 *		From the model to a FileDescriptorProto, as protoc would write it.
 */
#include "postgres.h"

#include "common/base64.h"
#include "miscadmin.h"

#include "formats/protobuf/descriptor.h"
#include "formats/protobuf/option.h"

typedef struct Writer
{
	StringInfoData out;
	OptionTypes types;
} Writer;

static void
put_text(Writer *writer, int32 number, const char *text)
{
	if (text != NULL)
		wire_put_bytes(&writer->out, number, text, (int) strlen(text));
}

static void
put_integer(Writer *writer, int32 number, int64 value)
{
	wire_put_bits(&writer->out, number, WIRE_VARINT, (uint64) value);
}

static void
put_type_name(Writer *writer, int32 number, const char *written, const void *type)
{
	put_text(writer, number, type ? psprintf(".%s", proto_full_name(type)) : written);
}

/* Starts a message in the field, with its name if it has one. */
static int
begin(Writer *writer, int32 number, const char *name)
{
	int start = wire_begin(&writer->out, number, WIRE_BYTES);

	CHECK_FOR_INTERRUPTS();
	put_text(writer, DESC_NAME, name);
	return start;
}

static void
end(Writer *writer, int32 number, int start)
{
	wire_end(&writer->out, number, WIRE_BYTES, start);
}

static void
put_options(Writer *writer, int32 number, const ProtoElement *element)
{
	int before = writer->out.len;
	int start = begin(writer, number, NULL);

	options_encode(&writer->types, element, &writer->out);
	if (element->kind == ELEMENT_MESSAGE && ((ProtoMessage *) element)->implicit &&
		((ProtoMessage *) element)->map_entry)
		put_integer(writer, DESC_OPTIONS_MAP_ENTRY, true);
	if (writer->out.len == start)
		writer->out.len = before;
	else
		end(writer, number, start);
}

/* Puts the ranges that are of numbers. past_last is 1 where their end is exclusive. */
static void
put_ranges(Writer *writer, int32 number, const List *ranges, int past_last)
{
	foreach_ptr(ProtoRange, range, ranges)
	{
		int start;

		if (range->name != NULL)
			continue;
		start = begin(writer, number, NULL);
		put_integer(writer, DESC_RANGE_START, range->first);
		put_integer(writer, DESC_RANGE_END, (int64) range->last + past_last);
		end(writer, number, start);
	}
}

static void
put_reserved_names(Writer *writer, int32 number, const List *ranges)
{
	foreach_ptr(ProtoRange, range, ranges)
		put_text(writer, number, range->name);
}

static void
put_default(Writer *writer, const ProtoField *field)
{
	const ProtoOption *value = field->default_value;
	int start = begin(writer, DESC_FIELD_DEFAULT, NULL);

	for (int i = 0; i < value->length; i++)
	{
		unsigned char byte = value->text[i];

		if (field->type == PROTO_BYTES &&
			(byte < ' ' || byte > '~' || strchr("\\'\"", byte)))
			appendStringInfo(&writer->out, "\\%03o", byte);
		else
			appendStringInfoChar(&writer->out, (char) byte);
	}
	end(writer, DESC_FIELD_DEFAULT, start);
}

static bool
is_proto3_optional(const ProtoField *field)
{
	return field->element.file->proto3 && field->label == LABEL_OPTIONAL;
}

/* oneof is an index, or -1. */
static void
put_field(Writer *writer, int32 number, const ProtoField *field, int oneof)
{
	int start = begin(writer, number, field->element.name);

	/* An edition says the rest in options. */
	bool is_edition = field->element.file->edition != EDITION_NONE;
	ProtoLabel label =
		field->label == LABEL_NONE || (is_edition && field->label == LABEL_REQUIRED)
			? LABEL_OPTIONAL
			: field->label;
	ProtoType type =
		is_edition && field->type == PROTO_GROUP ? PROTO_MESSAGE : field->type;

	if (field->extendee != NULL)
		put_type_name(writer, DESC_FIELD_EXTENDEE, field->extendee, field->owner);
	put_integer(writer, DESC_FIELD_NUMBER, field->number);
	put_integer(writer, DESC_FIELD_LABEL, label);
	if (type != PROTO_NAMED)
		put_integer(writer, DESC_FIELD_TYPE, type);
	put_type_name(writer, DESC_FIELD_TYPE_NAME, field->type_name,
				  field->message ? (void *) field->message : field->enumeration);
	if (field->default_value != NULL)
		put_default(writer, field);
	put_options(writer, DESC_FIELD_OPTIONS, &field->element);
	if (oneof >= 0)
		put_integer(writer, DESC_FIELD_ONEOF, oneof);
	put_text(writer, DESC_FIELD_JSON_NAME,
			 field->json_name ? field->json_name
							  : proto_camel_case(field->element.name));
	if (is_proto3_optional(field))
		put_integer(writer, DESC_FIELD_PROTO3_OPTIONAL, true);
	end(writer, number, start);
}

static void
put_enum(Writer *writer, int32 number, const ProtoEnum *enumeration)
{
	int start = begin(writer, number, enumeration->element.name);

	foreach_ptr(ProtoEnumValue, value, enumeration->values)
	{
		int value_start = begin(writer, DESC_ENUM_VALUE, value->element.name);

		put_integer(writer, DESC_VALUE_NUMBER, value->number);
		put_options(writer, DESC_VALUE_OPTIONS, &value->element);
		end(writer, DESC_ENUM_VALUE, value_start);
	}
	put_options(writer, DESC_ENUM_OPTIONS, &enumeration->element);
	put_ranges(writer, DESC_ENUM_RESERVED_RANGE, enumeration->reserved, 0);
	put_reserved_names(writer, DESC_ENUM_RESERVED_NAME, enumeration->reserved);
	if (enumeration->visibility != VISIBILITY_UNSET)
		put_integer(writer, DESC_ENUM_VISIBILITY, enumeration->visibility);
	end(writer, number, start);
}

/* The oneof that stands for proto3's "optional" takes a name that nothing else has. */
static char *
optional_oneof_name(const ProtoSchema *schema, const ProtoField *field)
{
	const char *own = field->element.name;
	char *name = psprintf("%s_%s", own[0] == '_' ? "X" : "", own);

	while (proto_symbol_find(schema, field->element.scope, name, strlen(name)) != NULL)
		name = psprintf("X%s", name);
	return name;
}

static void put_declarations(Writer *writer, DeclarationFields numbers,
							 const ProtoDeclarations *declared);

static void
put_message(Writer *writer, int32 number, const ProtoMessage *message)
{
	int start = begin(writer, number, message->element.name);
	int oneof_count = list_length(message->oneofs);

	check_stack_depth();
	foreach_ptr(ProtoField, field, message->fields)
	{
		int oneof = field->oneof != NULL ? field->oneof->index : -1;

		put_field(writer, DESC_MESSAGE_FIELD, field,
				  is_proto3_optional(field) ? oneof_count++ : oneof);
	}
	put_declarations(writer, MESSAGE_DECLARATIONS, &message->nested);
	put_ranges(writer, DESC_MESSAGE_EXTENSION_RANGE, message->extension_ranges, 1);
	put_options(writer, DESC_MESSAGE_OPTIONS, &message->element);

	foreach_ptr(ProtoOneof, oneof, message->oneofs)
	{
		int oneof_start = begin(writer, DESC_MESSAGE_ONEOF, oneof->element.name);

		put_options(writer, DESC_ONEOF_OPTIONS, &oneof->element);
		end(writer, DESC_MESSAGE_ONEOF, oneof_start);
	}
	foreach_ptr(ProtoField, field, message->fields)
	{
		if (is_proto3_optional(field))
			end(writer, DESC_MESSAGE_ONEOF,
				begin(writer, DESC_MESSAGE_ONEOF,
					  optional_oneof_name(writer->types.schema, field)));
	}
	put_ranges(writer, DESC_MESSAGE_RESERVED_RANGE, message->reserved, 1);
	put_reserved_names(writer, DESC_MESSAGE_RESERVED_NAME, message->reserved);
	if (message->visibility != VISIBILITY_UNSET)
		put_integer(writer, DESC_MESSAGE_VISIBILITY, message->visibility);
	end(writer, number, start);
}

static void
put_declarations(Writer *writer, DeclarationFields numbers,
				 const ProtoDeclarations *declared)
{
	foreach_ptr(ProtoMessage, message, declared->messages)
		put_message(writer, numbers.messages, message);
	foreach_ptr(ProtoEnum, enumeration, declared->enums)
		put_enum(writer, numbers.enums, enumeration);
	foreach_ptr(ProtoField, field, declared->extensions)
		put_field(writer, numbers.extensions, field, -1);
}

static void
put_service(Writer *writer, const ProtoService *service)
{
	int start = begin(writer, DESC_FILE_SERVICE, service->element.name);

	foreach_ptr(ProtoMethod, method, service->methods)
	{
		int method_start = begin(writer, DESC_SERVICE_METHOD, method->element.name);

		put_type_name(writer, DESC_METHOD_REQUEST, method->request.type_name,
					  method->request.message);
		put_type_name(writer, DESC_METHOD_RESPONSE, method->response.type_name,
					  method->response.message);
		put_options(writer, DESC_METHOD_OPTIONS, &method->element);
		if (method->request.stream)
			put_integer(writer, DESC_METHOD_REQUEST_STREAM, true);
		if (method->response.stream)
			put_integer(writer, DESC_METHOD_RESPONSE_STREAM, true);
		end(writer, DESC_SERVICE_METHOD, method_start);
	}
	put_options(writer, DESC_SERVICE_OPTIONS, &service->element);
	end(writer, DESC_FILE_SERVICE, start);
}

static void
put_import_paths(Writer *writer, int32 number, const List *imports)
{
	foreach_ptr(ProtoImport, import, imports)
	{
		if ((import->kind == IMPORT_OPTION) == (number == DESC_FILE_OPTION_IMPORT))
			put_text(writer, number, import->element.name);
	}
}

static void
put_import_kinds(Writer *writer, const List *imports)
{
	int index = 0;

	foreach_ptr(ProtoImport, import, imports)
	{
		if (import->kind == IMPORT_PUBLIC)
			put_integer(writer, DESC_FILE_PUBLIC_IMPORT, index);
		else if (import->kind == IMPORT_WEAK)
			put_integer(writer, DESC_FILE_WEAK_IMPORT, index);
		index += import->kind != IMPORT_OPTION;
	}
}

char *
descriptor_write(const ProtoSchema *schema)
{
	const ProtoFile *file = schema->file;
	Writer writer = {.types = {.schema = schema}};
	char *encoded;
	int room;

	initStringInfo(&writer.out);
	put_text(&writer, DESC_NAME, "default");
	put_text(&writer, DESC_FILE_PACKAGE, file->package);
	put_import_paths(&writer, DESC_FILE_IMPORT, file->imports);
	put_declarations(&writer, FILE_DECLARATIONS, &file->declared);
	foreach_ptr(ProtoService, service, file->services)
		put_service(&writer, service);
	put_options(&writer, DESC_FILE_OPTIONS, &file->element);
	put_import_kinds(&writer, file->imports);
	put_text(&writer, DESC_FILE_SYNTAX, file->syntax);
	if (file->edition != EDITION_NONE)
		put_integer(&writer, DESC_FILE_EDITION, file->edition);
	put_import_paths(&writer, DESC_FILE_OPTION_IMPORT, file->imports);
	put_text(&writer, DESC_FILE_TEXT, protobuf_print(schema, PRINT_STORED));

	room = pg_b64_enc_len(writer.out.len);
	encoded = palloc0((Size) room + 1);
	if (pg_b64_encode((void *) writer.out.data, writer.out.len, encoded, room) < 0)
		elog(ERROR, "could not encode a descriptor in base64");
	return encoded;
}
