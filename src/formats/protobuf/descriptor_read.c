/*
 * descriptor_read.c
 *		From a binary FileDescriptorProto to the model.
 *
 * The bytes come from libprotobuf's parser or straight from a client, so nothing in
 * them is trusted. The first error sticks, and ends every loop.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/protobuf/descriptor.h"
#include "formats/protobuf/option.h"

typedef struct Reader
{
	ProtoFile *file;
	bool from_text;
	int depth;
	int statements; /* how many have been numbered */
	bool failed;
	Failure *failure;
} Reader;

/* A field of the descriptor, and the element that it belongs to. */
typedef struct Cursor
{
	ProtoElement *element;
	WireInput rest;
	WireField field;
} Cursor;

static void
refuse(Reader *reader, const ProtoElement *element, const char *sentence)
{
	if (!reader->failed)
		fail_element(reader->failure, element, sentence);
	reader->failed = true;
}

static bool
advance(Reader *reader, Cursor *at)
{
	CHECK_FOR_INTERRUPTS();
	if (reader->failed || wire_left(&at->rest) == 0)
		return false;
	if (wire_read_field(&at->rest, &at->field) != WIRE_OK)
		refuse(reader, at->element, "The descriptor is damaged.");
	return !reader->failed;
}

/* Steps through the content of the field at outer. */
static Cursor
enter(const Cursor *outer)
{
	return (Cursor){.element = outer->element, .rest = outer->field.content};
}

static char *
read_text(Reader *reader, const Cursor *at)
{
	const WireInput *content = &at->field.content;

	if (text_is_clean(content->next, wire_left(content)))
		return pnstrdup(content->next, wire_left(content));
	refuse(reader, at->element, "A name is not valid UTF-8.");
	return pstrdup("");
}

/* What will be printed without quotes, and so must hold no other punctuation. */
static char *
read_word(Reader *reader, const Cursor *at, const char *punctuation)
{
	char *word = read_text(reader, at);
	const char *c = word;

	while (*c != '\0' && !IS_HIGHBIT_SET(*c) &&
		   (isalnum((unsigned char) *c) || strchr(punctuation, *c) != NULL))
		c++;
	if (*c != '\0' || c == word)
		refuse(reader, at->element, psprintf("\"%s\" is not valid here.", word));
	return word;
}

static void
read_options(Reader *reader, const Cursor *outer)
{
	ProtoElement *element = outer->element;
	Size size = wire_left(&outer->field.content);
	Cursor at = enter(outer);

	while (advance(reader, &at))
	{
		if (at.field.number == DESC_OPTIONS_UNINTERPRETED && reader->from_text)
		{
			ProtoOption *option =
				option_read(element, at.field.content, reader->failure);

			reader->failed = option == NULL;
			element->options = lappend(element->options, option);
		}
		else if (at.field.number == DESC_OPTIONS_MAP_ENTRY &&
				 element->kind == ELEMENT_MESSAGE)
		{
			/* The parser interprets this option only where it made the message. */
			((ProtoMessage *) element)->map_entry = at.field.bits != 0;
			((ProtoMessage *) element)->implicit = reader->from_text;
		}
	}
	if (reader->from_text)
		return;
	element->binary_options = memcpy(palloc(size), outer->field.content.next, size);
	element->binary_options_size = size;
}

static void
set_position(ProtoElement *element, uint64 position)
{
	element->line = (int) (position >> 32);
	element->column = (int32) position;
}

/* Allocates an element, and reads its name and position ahead of the rest. */
static Cursor
begin_element(Reader *reader, const Cursor *outer, ElementKind kind, Size size)
{
	ProtoElement *element = palloc0(size);
	Cursor start = {.element = element, .rest = outer->field.content};

	element->kind = kind;
	element->file = reader->file;
	element->scope = outer->element;
	for (Cursor at = start; advance(reader, &at);)
	{
		if (at.field.number == DESC_NAME)
			element->name = read_word(reader, &at, "_");
		else if (at.field.number == LIBRARY_POSITION_FIELD && reader->from_text)
			set_position(element, at.field.bits);
	}
	if (element->name == NULL)
		refuse(reader, element, "A declaration has no name.");
	return start;
}

static ProtoRange *
read_range(Reader *reader, const Cursor *outer)
{
	ProtoRange *range = palloc0(sizeof(ProtoRange));
	int past_last = outer->element->kind == ELEMENT_MESSAGE;

	for (Cursor at = enter(outer); advance(reader, &at);)
	{
		if (at.field.number == DESC_RANGE_START)
			range->first = (int32) at.field.bits;
		else if (at.field.number == DESC_RANGE_END)
			range->last = (int32) (at.field.bits - past_last);
	}
	return range;
}

static ProtoRange *
read_reserved_name(Reader *reader, const Cursor *at)
{
	ProtoRange *range = palloc0(sizeof(ProtoRange));

	range->name = reader->file->edition != EDITION_NONE ? read_word(reader, at, "_")
														: read_text(reader, at);
	return range;
}

/*
 * Gives each of an element's items, which come from the descriptor's field, the
 * number of the statement that declares it. That number is at offset in the item.
 */
static void
number_statements(Reader *reader, Cursor at, uint32 field, const List *items,
				  Size offset)
{
	int statement = 0;

	while (items != NIL && reader->from_text && advance(reader, &at))
	{
		uint32 first = (uint32) at.field.bits;

		if (at.field.number != LIBRARY_STATEMENT_FIELD)
			continue;
		statement++;
		if (at.field.bits >> 32 == field && first < (uint32) list_length(items))
			*(int *) ((char *) list_nth(items, (int) first) + offset) = statement;
	}
	foreach_ptr(char, item, items)
	{
		int *number = (int *) (item + offset);

		if (!reader->from_text)
			*number = ++reader->statements;
		else if (*number == 0)
			*number = statement;
		statement = *number;
	}
}

static int
compare_statements(const void *a, const void *b)
{
	return ((const ProtoRange *) a)->statement - ((const ProtoRange *) b)->statement;
}

/* Lists the reserved numbers and names of a message or an enum, as written. */
static List *
read_reserved(Reader *reader, Cursor start, uint32 range_field, uint32 name_field)
{
	Size offset = offsetof(ProtoRange, statement);
	List *ranges = NIL;
	List *names = NIL;

	for (Cursor at = start; advance(reader, &at);)
	{
		if (at.field.number == range_field)
			ranges = lappend(ranges, read_range(reader, &at));
		else if (at.field.number == name_field)
			names = lappend(names, read_reserved_name(reader, &at));
	}
	number_statements(reader, start, range_field, ranges, offset);
	number_statements(reader, start, name_field, names, offset);
	return proto_sorted(list_concat(ranges, names), compare_statements);
}

static ProtoOption *
read_default(Reader *reader, const Cursor *at, ProtoType type)
{
	const char *text = at->field.content.next;
	int length = (int) wire_left(&at->field.content);
	char *quoted;

	if (type == PROTO_STRING)
		return option_make("default", OPTION_STRING, text, length);
	if (type != PROTO_BYTES)
	{
		text = read_word(reader, at, "_+-.");
		return option_make("default", OPTION_WORD, text, (int) strlen(text));
	}
	quoted = psprintf("\"%s\"", read_text(reader, at));
	length = option_unquote(quoted, (int) strlen(quoted));
	return option_make("default", OPTION_STRING, quoted, length);
}

static int
read_choice(Reader *reader, const Cursor *at, int last)
{
	if (at->field.bits >= 1 && at->field.bits <= (uint64) last)
		return (int) at->field.bits;
	refuse(reader, at->element, "The field has an unknown type or label.");
	return last;
}

/* oneofs are those that the field may be in. */
static ProtoField *
read_field(Reader *reader, const Cursor *outer, const List *oneofs, bool extension)
{
	Cursor at = begin_element(reader, outer, ELEMENT_FIELD, sizeof(ProtoField));
	ProtoField *field = (ProtoField *) at.element;
	Cursor default_value = {0};
	bool says_optional = false;

	field->label = LABEL_OPTIONAL;
	field->index = -1;
	while (advance(reader, &at))
	{
		switch (at.field.number)
		{
			case DESC_FIELD_NUMBER:
				field->number = (int32) at.field.bits;
				break;
			case DESC_FIELD_LABEL:
				field->label = read_choice(reader, &at, LABEL_REPEATED);
				break;
			case DESC_FIELD_TYPE:
				field->type = read_choice(reader, &at, PROTO_SINT64);
				break;
			case DESC_FIELD_TYPE_NAME:
				field->type_name = read_word(reader, &at, "_.");
				break;
			case DESC_FIELD_EXTENDEE:
				field->extendee = read_word(reader, &at, "_.");
				break;
			case DESC_FIELD_DEFAULT:
				default_value = at;
				break;
			case DESC_FIELD_OPTIONS:
				read_options(reader, &at);
				break;
			case DESC_FIELD_ONEOF:
				if (oneofs != NIL && at.field.bits < (uint64) list_length(oneofs))
					field->oneof = list_nth(oneofs, (int) at.field.bits);
				else
					refuse(reader, at.element, "The field's oneof does not exist.");
				break;
			case DESC_FIELD_JSON_NAME:
				field->json_name = read_text(reader, &at);
				break;
			case DESC_FIELD_PROTO3_OPTIONAL:
				says_optional = at.field.bits != 0;
				break;
			default:
				break;
		}
	}
	if (reader->failed)
		return field;

	if (field->type == PROTO_MESSAGE || field->type == PROTO_ENUM)
		field->type = PROTO_NAMED;
	if (field->type != PROTO_NAMED && field->type != PROTO_GROUP)
		field->type_name = NULL;
	else if (field->type_name == NULL)
		refuse(reader, at.element, "The field has no type.");
	if (extension != (field->extendee != NULL))
		refuse(reader, at.element, "Extensions, and only they, must extend a message.");
	if (default_value.element != NULL)
		field->default_value = read_default(reader, &default_value, field->type);

	if (reader->file->edition != EDITION_NONE &&
		(says_optional || field->label == LABEL_REQUIRED))
		refuse(
			reader, at.element,
			"In an edition, features.field_presence replaces \"optional\" and \"required\".");
	if (reader->file->edition != EDITION_NONE && field->type == PROTO_GROUP)
		refuse(reader, at.element,
			   "In an edition, features.message_encoding replaces groups.");

	/* Compilers add these to a descriptor, though nobody wrote them. */
	if (says_optional)
		field->oneof = NULL;
	else if (field->oneof != NULL ||
			 ((reader->file->proto3 || reader->file->edition != EDITION_NONE) &&
			  field->label == LABEL_OPTIONAL))
		field->label = LABEL_NONE;
	if (!reader->from_text && field->json_name != NULL &&
		strcmp(field->json_name, proto_camel_case(field->element.name)) == 0)
		field->json_name = NULL;

	if (field->oneof != NULL)
	{
		if (field->oneof->fields == NIL || field->number < field->oneof->lowest_number)
			field->oneof->lowest_number = field->number;
		field->oneof->fields = lappend(field->oneof->fields, field);
	}
	return field;
}

static ProtoOneof *
read_oneof(Reader *reader, const Cursor *outer)
{
	Cursor at = begin_element(reader, outer, ELEMENT_ONEOF, sizeof(ProtoOneof));

	while (advance(reader, &at))
	{
		if (at.field.number == DESC_ONEOF_OPTIONS)
			read_options(reader, &at);
	}
	return (ProtoOneof *) at.element;
}

static ProtoEnumValue *
read_enum_value(Reader *reader, const Cursor *outer)
{
	Cursor at =
		begin_element(reader, outer, ELEMENT_ENUM_VALUE, sizeof(ProtoEnumValue));
	ProtoEnumValue *value = (ProtoEnumValue *) at.element;

	while (advance(reader, &at))
	{
		if (at.field.number == DESC_VALUE_NUMBER)
			value->number = (int32) at.field.bits;
		else if (at.field.number == DESC_VALUE_OPTIONS)
			read_options(reader, &at);
	}
	return value;
}

/* Of the message or enum at start, which a descriptor has in the field. */
static ProtoVisibility
read_visibility(Reader *reader, Cursor start, uint32 field)
{
	for (Cursor at = start;
		 reader->file->edition >= EDITION_2024 && advance(reader, &at);)
	{
		if (at.field.number == (reader->from_text ? LIBRARY_VISIBILITY_FIELD : field) &&
			at.field.bits <= VISIBILITY_EXPORT)
			return (ProtoVisibility) at.field.bits;
	}
	return VISIBILITY_UNSET;
}

static ProtoEnum *
read_enum(Reader *reader, const Cursor *outer)
{
	Cursor at = begin_element(reader, outer, ELEMENT_ENUM, sizeof(ProtoEnum));
	ProtoEnum *enumeration = (ProtoEnum *) at.element;

	enumeration->visibility = read_visibility(reader, at, DESC_ENUM_VISIBILITY);
	enumeration->reserved =
		read_reserved(reader, at, DESC_ENUM_RESERVED_RANGE, DESC_ENUM_RESERVED_NAME);
	while (advance(reader, &at))
	{
		if (at.field.number == DESC_ENUM_VALUE)
			enumeration->values =
				lappend(enumeration->values, read_enum_value(reader, &at));
		else if (at.field.number == DESC_ENUM_OPTIONS)
			read_options(reader, &at);
	}
	return enumeration;
}

static ProtoMessage *read_message(Reader *reader, const Cursor *outer);

static void
read_declarations(Reader *reader, Cursor start, DeclarationFields numbers,
				  ProtoDeclarations *out)
{
	for (Cursor at = start; advance(reader, &at);)
	{
		if (at.field.number == numbers.messages)
			out->messages = lappend(out->messages, read_message(reader, &at));
		else if (at.field.number == numbers.enums)
			out->enums = lappend(out->enums, read_enum(reader, &at));
		else if (at.field.number == numbers.extensions)
			out->extensions =
				lappend(out->extensions, read_field(reader, &at, NIL, true));
	}
	if (reader->from_text)
		number_statements(reader, start, numbers.extensions, out->extensions,
						  offsetof(ProtoField, statement));
}

static ProtoMessage *
read_message(Reader *reader, const Cursor *outer)
{
	Cursor start = begin_element(reader, outer, ELEMENT_MESSAGE, sizeof(ProtoMessage));
	ProtoMessage *message = (ProtoMessage *) start.element;
	List *oneofs = NIL;

	/* A map's entry is one level more than the braces around it. */
	check_stack_depth();
	if (++reader->depth > PROTO_MAX_NESTING + 1 && !reader->failed)
		reader->failed = !fail_schema_too_deep(reader->failure);

	for (Cursor at = start; advance(reader, &at);)
	{
		if (at.field.number == DESC_MESSAGE_ONEOF)
			oneofs = lappend(oneofs, read_oneof(reader, &at));
		else if (at.field.number == DESC_MESSAGE_EXTENSION_RANGE)
			message->extension_ranges =
				lappend(message->extension_ranges, read_range(reader, &at));
		else if (at.field.number == DESC_MESSAGE_OPTIONS)
			read_options(reader, &at);
	}
	for (Cursor at = start; advance(reader, &at);)
	{
		if (at.field.number == DESC_MESSAGE_FIELD)
			message->fields =
				lappend(message->fields, read_field(reader, &at, oneofs, false));
	}
	foreach_ptr(ProtoOneof, oneof, oneofs)
	{
		oneof->index = list_length(message->oneofs);
		if (oneof->fields != NIL)
			message->oneofs = lappend(message->oneofs, oneof);
	}
	number_statements(reader, start, DESC_MESSAGE_EXTENSION_RANGE,
					  message->extension_ranges, offsetof(ProtoRange, statement));
	message->reserved = read_reserved(reader, start, DESC_MESSAGE_RESERVED_RANGE,
									  DESC_MESSAGE_RESERVED_NAME);
	message->visibility = read_visibility(reader, start, DESC_MESSAGE_VISIBILITY);
	read_declarations(reader, start, MESSAGE_DECLARATIONS, &message->nested);
	reader->depth--;
	return message;
}

static ProtoMethod *
read_method(Reader *reader, const Cursor *outer)
{
	Cursor at = begin_element(reader, outer, ELEMENT_METHOD, sizeof(ProtoMethod));
	ProtoMethod *method = (ProtoMethod *) at.element;

	while (advance(reader, &at))
	{
		if (at.field.number == DESC_METHOD_REQUEST)
			method->request.type_name = read_word(reader, &at, "_.");
		else if (at.field.number == DESC_METHOD_RESPONSE)
			method->response.type_name = read_word(reader, &at, "_.");
		else if (at.field.number == DESC_METHOD_REQUEST_STREAM)
			method->request.stream = at.field.bits != 0;
		else if (at.field.number == DESC_METHOD_RESPONSE_STREAM)
			method->response.stream = at.field.bits != 0;
		else if (at.field.number == DESC_METHOD_OPTIONS)
			read_options(reader, &at);
	}
	if (method->request.type_name == NULL || method->response.type_name == NULL)
		refuse(reader, at.element, "The method lacks a request or a response type.");
	return method;
}

static ProtoService *
read_service(Reader *reader, const Cursor *outer)
{
	Cursor at = begin_element(reader, outer, ELEMENT_SERVICE, sizeof(ProtoService));
	ProtoService *service = (ProtoService *) at.element;

	while (advance(reader, &at))
	{
		if (at.field.number == DESC_SERVICE_METHOD)
			service->methods = lappend(service->methods, read_method(reader, &at));
		else if (at.field.number == DESC_SERVICE_OPTIONS)
			read_options(reader, &at);
	}
	return service;
}

static List *
read_import_paths(Reader *reader, Cursor start, uint32 field, ImportKind kind)
{
	List *imports = NIL;

	for (Cursor at = start; advance(reader, &at);)
	{
		ProtoImport *import;

		if (at.field.number != field)
			continue;
		import = palloc0(sizeof(ProtoImport));
		import->element = (ProtoElement){.kind = ELEMENT_IMPORT,
										 .name = read_text(reader, &at),
										 .file = reader->file};
		import->kind = kind;
		imports = lappend(imports, import);
	}
	return imports;
}

static List *
read_imports(Reader *reader, Cursor start)
{
	List *imports = read_import_paths(reader, start, DESC_FILE_IMPORT, IMPORT_PLAIN);
	bool has_option_imports = reader->file->edition >= EDITION_2024;
	int placed = 0;

	/* That is how parser/edition.cpp gets them past the parser. */
	ImportKind weak = has_option_imports ? IMPORT_OPTION : IMPORT_WEAK;

	for (Cursor at = start; advance(reader, &at);)
	{
		bool is_public = at.field.number == DESC_FILE_PUBLIC_IMPORT;

		if (at.field.number == LIBRARY_IMPORT_FIELD && reader->from_text &&
			placed < list_length(imports))
			set_position(list_nth(imports, placed++), at.field.bits);
		else if (!is_public && at.field.number != DESC_FILE_WEAK_IMPORT)
			continue;
		else if (at.field.bits < (uint64) list_length(imports))
			((ProtoImport *) list_nth(imports, (int) at.field.bits))->kind =
				is_public ? IMPORT_PUBLIC : weak;
		else
			refuse(reader, at.element, "A public or weak import does not exist.");
	}
	if (!has_option_imports)
		return imports;
	return list_concat(
		imports,
		read_import_paths(reader, start, DESC_FILE_OPTION_IMPORT, IMPORT_OPTION));
}

bool
descriptor_read(ProtoFile *file, WireInput bytes, bool from_text, Failure *failure)
{
	Reader reader = {.file = file, .from_text = from_text, .failure = failure};
	Cursor start = {.element = &file->element, .rest = bytes};
	uint64 edition = 0;

	for (Cursor at = start; advance(&reader, &at);)
	{
		if (at.field.number == DESC_FILE_PACKAGE && wire_left(&at.field.content) > 0)
			file->package = read_word(&reader, &at, "_.");
		else if (at.field.number == DESC_FILE_SYNTAX &&
				 wire_left(&at.field.content) > 0)
			file->syntax = read_text(&reader, &at);
		else if (at.field.number == DESC_FILE_EDITION)
			edition = at.field.bits;
		else if (at.field.number == DESC_FILE_TEXT)
			file->origin = read_text(&reader, &at);
		else if (at.field.number == DESC_FILE_SERVICE)
			file->services = lappend(file->services, read_service(&reader, &at));
		else if (at.field.number == DESC_FILE_OPTIONS)
			read_options(&reader, &at);
	}
	file->proto3 = file->syntax != NULL && strcmp(file->syntax, "proto3") == 0;
	if (file->syntax != NULL && strcmp(file->syntax, "editions") == 0 &&
		(edition == EDITION_2023 || edition == EDITION_2024))
		file->edition = (ProtoEdition) edition;
	else if (file->syntax != NULL && !file->proto3 &&
			 strcmp(file->syntax, "proto2") != 0)
		refuse(&reader, &file->element,
			   "The syntax must be proto2, proto3, or edition 2023 or 2024.");
	file->imports = read_imports(&reader, start);
	read_declarations(&reader, start, FILE_DECLARATIONS, &file->declared);
	return !reader.failed;
}
