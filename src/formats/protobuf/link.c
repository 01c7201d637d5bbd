/*
 * link.c
 *		Giving the names in a schema's files their meaning.
 *
 * Live registries hold files that protoc refuses. Unless the schema is strict, a
 * flaw is worked around where it can be: of two fields with one number or name, the
 * first counts.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/protobuf/option.h"

typedef struct Linker
{
	ProtoSchema *schema;
	bool strict;
	Size name_bytes;
	Failure *failure;
} Linker;

static bool
is_own(const Linker *linker, const ProtoElement *element)
{
	return element->file == linker->schema->file;
}

/* Imports were checked when they were registered. */
static bool
must_be_sound(const Linker *linker, const ProtoElement *element)
{
	return linker->strict && is_own(linker, element);
}

static bool
is_type(const ProtoElement *element)
{
	return element->kind == ELEMENT_MESSAGE || element->kind == ELEMENT_ENUM;
}

/* Counts a declaration of the element, or a use. */
static bool
check_name_length(Linker *linker, const ProtoElement *element)
{
	Size length = 0;

	for (; element->scope != NULL; element = element->scope)
		length += strlen(element->name) + 1;
	linker->name_bytes += length;
	if (length <= PROTO_MAX_NAME_BYTES + 1 &&
		linker->name_bytes <= PROTO_MAX_TOTAL_NAME_BYTES)
		return true;
	fail(linker->failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
		 "Protobuf names are too long");
	return failure_detail(
		linker->failure,
		"The limit is %d bytes for a full name, and %d MB for all their uses.",
		PROTO_MAX_NAME_BYTES, PROTO_MAX_TOTAL_NAME_BYTES >> 20);
}

static bool
fail_duplicate(Linker *linker, const ProtoElement *element, const ProtoElement *other)
{
	const char *name = proto_full_name(element);

	if (element->file == other->file || !is_own(linker, other))
		return fail_element(linker->failure, element,
							psprintf("\"%s\" is already defined.", name));
	return fail_element(linker->failure, other,
						psprintf("\"%s\" is already defined in \"%s\".", name,
								 element->file->element.name));
}

static void
note_binary_options(ProtoSchema *schema, ProtoElement *element)
{
	if (element->binary_options != NULL)
		schema->binary_elements = lappend(schema->binary_elements, element);
}

static bool
declare(Linker *linker, ProtoElement *element)
{
	const ProtoElement *other;

	CHECK_FOR_INTERRUPTS();
	if (element->scope->kind == ELEMENT_FILE)
		element->scope = element->scope->scope;
	if (!check_name_length(linker, element))
		return false;
	if (is_own(linker, element))
		linker->schema->elements = lappend(linker->schema->elements, element);
	note_binary_options(linker->schema, element);

	other = proto_symbol_add(linker->schema, element->scope, element->name, element);
	if (other == element)
		return true;
	if (must_be_sound(linker, element) || must_be_sound(linker, other) ||
		(is_type(element) && element->file == other->file))
		return fail_duplicate(linker, element, other);
	return true;
}

static bool
declare_all(Linker *linker, const List *elements)
{
	foreach_ptr(ProtoElement, element, elements)
	{
		if (!declare(linker, element))
			return false;
	}
	return true;
}

static bool
declare_package(Linker *linker, ProtoFile *file)
{
	const ProtoElement *scope = &linker->schema->root;

	for (const char *rest = file->package; rest != NULL;)
	{
		ProtoElement *package = palloc(sizeof(ProtoElement));
		const char *dot = strchr(rest, '.');

		*package = (ProtoElement){.kind = ELEMENT_PACKAGE,
								  .name = pnstrdup(rest, strcspn(rest, ".")),
								  .scope = scope,
								  .file = file};
		if (!check_name_length(linker, package))
			return false;
		scope = proto_symbol_add(linker->schema, scope, package->name, package);
		if (scope->kind != ELEMENT_PACKAGE)
			return fail_duplicate(linker, package, scope);
		rest = dot != NULL ? dot + 1 : NULL;
	}
	file->element.scope = scope;
	return true;
}

static bool
declare_enum(Linker *linker, ProtoEnum *enumeration)
{
	const ProtoEnumValue *previous = NULL;

	if (!declare(linker, &enumeration->element) ||
		!declare_all(linker, enumeration->values))
		return false;
	foreach_ptr(ProtoEnumValue, value,
				proto_sorted(enumeration->values, proto_compare_values))
	{
		value->name_length = (int) strlen(value->element.name);
		if (previous == NULL || previous->number != value->number)
			enumeration->by_number = lappend(enumeration->by_number, value);
		previous = value;
	}
	linker->schema->enums = lappend(linker->schema->enums, enumeration);
	enumeration->is_null = strcmp(proto_full_name(&enumeration->element),
								  "google.protobuf.NullValue") == 0;
	return true;
}

/* Types come first, so that it is a type that keeps a name which is used twice. */
static bool
declare_contents(Linker *linker, const ProtoDeclarations *declared)
{
	check_stack_depth();
	foreach_ptr(ProtoEnum, enumeration, declared->enums)
	{
		if (!declare_enum(linker, enumeration))
			return false;
	}
	if (!declare_all(linker, declared->messages) ||
		!declare_all(linker, declared->extensions))
		return false;

	foreach_ptr(ProtoMessage, message, declared->messages)
	{
		message->id = list_length(linker->schema->messages);
		message->map_entry =
			option_flag(&message->element, "map_entry", message->map_entry);
		linker->schema->messages = lappend(linker->schema->messages, message);
		linker->schema->fields = list_concat(linker->schema->fields, message->fields);
		if (!declare_contents(linker, &message->nested) ||
			!declare_all(linker, message->fields) ||
			!declare_all(linker, message->oneofs))
			return false;
	}
	linker->schema->fields = list_concat(linker->schema->fields, declared->extensions);
	return true;
}

static bool
declare_file(Linker *linker, ProtoFile *file)
{
	note_binary_options(linker->schema, &file->element);
	if (!declare_package(linker, file) || !declare_contents(linker, &file->declared))
		return false;
	foreach_ptr(ProtoService, service, file->services)
	{
		if (!declare(linker, &service->element) ||
			!declare_all(linker, service->methods))
			return false;
	}
	return true;
}

/* Whether the message has the name that the field's map<> or group would give it. */
static bool
is_named_after(const ProtoMessage *message, const ProtoField *field)
{
	char *name;

	if (message->element.scope != field->element.scope ||
		message->element.file != field->element.file)
		return false;
	if (field->type == PROTO_GROUP)
		return pg_strcasecmp(message->element.name, field->element.name) == 0;
	name = psprintf("%sEntry", proto_camel_case(field->element.name));
	name[0] = (char) pg_ascii_toupper(name[0]);
	return field->label == LABEL_REPEATED && strcmp(message->element.name, name) == 0;
}

static bool
link_message_type(Linker *linker, ProtoField *field, ProtoMessage *message)
{
	field->message = message;
	message->uses++;
	if (field->type == PROTO_GROUP)
	{
		if (message->implicit || message->map_entry || !is_named_after(message, field))
			return fail_element(linker->failure, &field->element,
								"A group must have a message of its own name.");
		message->implicit = true;
		return true;
	}
	field->type = PROTO_MESSAGE;
	if (message->map_entry && field->extendee == NULL && is_named_after(message, field))
		message->map_of = field;
	else if (message->map_entry && message->implicit)
		return fail_element(linker->failure, &field->element,
							"A map's entry cannot be the type of another field.");
	return true;
}

static bool
link_type(Linker *linker, ProtoField *field)
{
	ProtoElement *type =
		proto_resolve(linker->schema, field->element.scope, field->type_name, false);

	if (type != NULL && !check_name_length(linker, type))
		return false;
	if (type != NULL && type->kind == ELEMENT_MESSAGE)
		return link_message_type(linker, field, (ProtoMessage *) type);
	if (field->type == PROTO_GROUP ||
		(type == NULL && must_be_sound(linker, &field->element)))
		return fail_unresolved(linker->failure, &field->element, field->type_name);
	if (type == NULL)
		linker->schema->unresolved = field;
	else
	{
		field->type = PROTO_ENUM;
		field->enumeration = (ProtoEnum *) type;
	}
	return true;
}

static bool
link_field(Linker *linker, ProtoField *field)
{
	const ProtoElement *element = &field->element;

	CHECK_FOR_INTERRUPTS();
	if (field->type_name != NULL && !link_type(linker, field))
		return false;

	field->key = element->name;
	field->owner = (ProtoMessage *) element->scope;
	if (field->extendee != NULL)
	{
		field->key = psprintf("[%s]", proto_full_name(element));
		field->owner = (ProtoMessage *) proto_resolve_message(
			linker->schema, element->scope, field->extendee);
		if (field->owner == NULL)
			return !must_be_sound(linker, element) ||
				   fail_unresolved(linker->failure, element, field->extendee);
		if (!check_name_length(linker, &field->owner->element))
			return false;
	}
	if (field->number >= 1 && field->number <= PROTO_MAX_FIELD_NUMBER)
		field->owner->members = lappend(field->owner->members, field);
	else if (must_be_sound(linker, element))
		return fail_element(
			linker->failure, element,
			psprintf("A field's number must be from 1 to %d.", PROTO_MAX_FIELD_NUMBER));
	return true;
}

static bool
settle_members(Linker *linker, ProtoMessage *message)
{
	List *candidates = proto_sorted(message->members, proto_compare_fields);
	const ProtoField *previous = NULL;

	message->members = NIL;
	foreach_ptr(ProtoField, field, candidates)
	{
		CHECK_FOR_INTERRUPTS();
		if (previous != NULL && previous->number == field->number)
		{
			if (must_be_sound(linker, &field->element))
				return fail_element(
					linker->failure, &field->element,
					psprintf("Field number %d is already used by \"%s\".",
							 field->number, previous->key));
		}
		else if (proto_symbol_add(linker->schema, &message->members, field->key,
								  field) == field)
		{
			field->index = list_length(message->members);
			message->members = lappend(message->members, field);
			previous = field;
		}
	}
	foreach_ptr(ProtoField, field, message->members)
	{
		if (field->extendee != NULL)
			continue;
		proto_symbol_add(
			linker->schema, &message->members,
			field->json_name ? field->json_name : proto_camel_case(field->key), field);
	}
	return true;
}

static bool
is_entry_member(const ProtoMessage *entry, int index, const char *name)
{
	const ProtoField *field = proto_member(entry, index);

	return field->number == index + 1 && strcmp(field->key, name) == 0 &&
		   field->label <= LABEL_OPTIONAL && field->oneof == NULL &&
		   field->type != PROTO_GROUP &&
		   (field->message == NULL || !field->message->map_entry);
}

static bool
can_be_key(ProtoType type)
{
	return type == PROTO_STRING ||
		   (wire_can_pack(wire_type_of(type)) && type != PROTO_FLOAT &&
			type != PROTO_DOUBLE && type != PROTO_ENUM && type != PROTO_NAMED);
}

static bool
check_map_entry(Linker *linker, ProtoMessage *entry)
{
	const char *flaw;

	if (list_length(entry->members) != 2 || list_length(entry->fields) != 2 ||
		!is_entry_member(entry, ENTRY_KEY, "key") ||
		!is_entry_member(entry, ENTRY_VALUE, "value"))
		flaw = "A map's entry must have just the fields key = 1 and value = 2.";
	else if (!can_be_key(proto_member(entry, ENTRY_KEY)->type))
		flaw = "A map's key must be an integer, a boolean or a string.";
	else
		return true;

	if (entry->implicit || must_be_sound(linker, &entry->element))
		return fail_element(linker->failure, &entry->element, flaw);
	entry->map_entry = false;
	return true;
}

static bool
link_argument(Linker *linker, const ProtoMethod *method, struct ProtoArgument *argument)
{
	argument->message = proto_resolve_message(linker->schema, method->element.scope,
											  argument->type_name);
	if (argument->message != NULL)
		return check_name_length(linker, &argument->message->element);
	return !linker->strict ||
		   fail_unresolved(linker->failure, &method->element, argument->type_name);
}

static int
compare_implicitness(const void *a, const void *b)
{
	return ((const ProtoMessage *) a)->implicit - ((const ProtoMessage *) b)->implicit;
}

/* Message indexes count the messages that the text declares before the others. */
static void
order_messages(ProtoDeclarations *declared)
{
	declared->messages = proto_sorted(declared->messages, compare_implicitness);
}

/* A map's entry has no place in the text, so errors show that of its field. */
static void
place_map_entries(const Linker *linker)
{
	foreach_ptr(ProtoField, field, linker->schema->fields)
	{
		ProtoMessage *entry;

		if (field->label != LABEL_REPEATED || field->type != PROTO_NAMED)
			continue;
		entry = proto_symbol_find(linker->schema, field->element.scope,
								  field->type_name, strlen(field->type_name));
		if (entry == NULL || entry->element.kind != ELEMENT_MESSAGE || !entry->implicit)
			continue;
		entry->element.line = field->element.line;
		entry->element.column = field->element.column;
		foreach_ptr(ProtoElement, member, entry->fields)
		{
			member->line = field->element.line;
			member->column = field->element.column;
		}
	}
}

bool
protobuf_link(ProtoSchema *schema, List *files, bool strict, Failure *failure)
{
	Linker linker = {.schema = schema, .strict = strict, .failure = failure};

	schema->elements = list_make1(schema->file);
	foreach_ptr(ProtoFile, file, files)
	{
		if (!declare_file(&linker, file))
			return false;
	}
	place_map_entries(&linker);
	foreach_ptr(ProtoField, field, schema->fields)
	{
		if (!link_field(&linker, field))
			return false;
	}
	foreach_ptr(ProtoMessage, message, schema->messages)
	{
		if (!settle_members(&linker, message) ||
			(message->map_entry && !check_map_entry(&linker, message)))
			return false;
		order_messages(&message->nested);
		message->sorted_extension_ranges =
			proto_sorted(message->extension_ranges, proto_compare_ranges);
	}
	order_messages(&schema->file->declared);

	foreach_ptr(ProtoService, service, schema->file->services)
	{
		foreach_ptr(ProtoMethod, method, service->methods)
		{
			if (!link_argument(&linker, method, &method->request) ||
				!link_argument(&linker, method, &method->response))
				return false;
		}
	}
	return true;
}
