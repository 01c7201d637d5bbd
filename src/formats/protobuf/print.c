/*
 * print.c
 *		A schema as .proto text.
 *
 * The layout is Confluent's, blank lines included, because a schema's GUID is the
 * hash of this text.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/protobuf/option.h"

typedef struct Printer
{
	StringInfoData out;
	int depth;
	bool normalize;
	bool skip_extensions;
	bool is_edition;
	OptionTypes types;
} Printer;

typedef int (*Order)(const void *, const void *);

static void print_message_body(Printer *printer, const ProtoMessage *message);

static const List *
in_order(const Printer *printer, const List *list, Order order)
{
	return printer->normalize ? proto_sorted(list, order) : list;
}

static void
begin_line(Printer *printer, const char *text)
{
	proto_indent(&printer->out, printer->depth);
	appendStringInfoString(&printer->out, text);
}

/* Ends the line of an opening brace, or leaves a blank line between two sections. */
static void
begin_section(Printer *printer, bool has_content)
{
	if (has_content)
		appendStringInfoChar(&printer->out, '\n');
}

static void
open_block(Printer *printer, const char *keyword, const char *name)
{
	begin_line(printer, keyword);
	appendStringInfo(&printer->out, " %s {", name);
	printer->depth++;
}

static void
open_type(Printer *printer, ProtoVisibility visibility, const char *keyword,
		  const char *name)
{
	static const char *const prefixes[] = {"", "local ", "export "};

	open_block(printer, psprintf("%s%s", prefixes[visibility], keyword), name);
}

static void
close_block(Printer *printer, const char *ending)
{
	printer->depth--;
	if (printer->out.data[printer->out.len - 1] == '\n')
		begin_line(printer, "");
	appendStringInfoString(&printer->out, ending);
}

static const char *
type_name(const Printer *printer, const char *written, const void *type)
{
	return printer->normalize && type != NULL ? psprintf(".%s", proto_full_name(type))
											  : written;
}

/* The options to print for an element, with the extra ones that only look like one. */
static List *
options_of(Printer *printer, const ProtoElement *element, const List *extra)
{
	List *options = NIL;

	if (printer->normalize)
		return options_normalize(&printer->types, element, extra);
	foreach_ptr(ProtoOption, option, element->options)
	{
		if (!printer->skip_extensions || !option->custom ||
			strncmp(option->name, "confluent.", strlen("confluent.")) == 0)
			options = lappend(options, option);
	}
	return list_concat(options, extra);
}

static void
print_option_lines(Printer *printer, const List *options)
{
	foreach_ptr(ProtoOption, option, options)
	{
		begin_line(printer, "option ");
		option_print(&printer->out, option, printer->depth);
		appendStringInfoString(&printer->out, ";\n");
	}
}

static void
print_option_section(Printer *printer, const ProtoElement *element)
{
	List *options = options_of(printer, element, NIL);

	begin_section(printer, options != NIL);
	print_option_lines(printer, options);
}

static void
print_option_list(Printer *printer, const List *options)
{
	if (options == NIL)
		return;
	appendStringInfoString(&printer->out, " [");
	if (list_length(options) == 1)
		option_print(&printer->out, linitial(options), printer->depth);
	else
	{
		printer->depth++;
		for (int i = 0; i < list_length(options); i++)
		{
			appendStringInfoString(&printer->out, i > 0 ? ",\n" : "\n");
			begin_line(printer, "");
			option_print(&printer->out, list_nth(options, i), printer->depth);
		}
		printer->depth--;
		appendStringInfoChar(&printer->out, '\n');
		begin_line(printer, "");
	}
	appendStringInfoChar(&printer->out, ']');
}

static void
print_ranges(Printer *printer, const char *keyword, const List *ranges, int32 max)
{
	StringInfo out = &printer->out;
	const ProtoRange *previous = NULL;

	begin_section(printer, ranges != NIL);
	foreach_ptr(ProtoRange, range, in_order(printer, ranges, proto_compare_ranges))
	{
		if (previous != NULL && previous->statement == range->statement &&
			!printer->normalize)
			appendStringInfoString(out, ", ");
		else
		{
			appendStringInfoString(out, previous != NULL ? ";\n" : "");
			begin_line(printer, keyword);
		}
		previous = range;

		if (range->name != NULL && printer->is_edition)
			appendStringInfoString(out, range->name);
		else if (range->name != NULL)
			option_print_string(out, range->name, (int) strlen(range->name));
		else if (range->first == range->last)
			appendStringInfo(out, "%d", range->first);
		else if (range->last == max)
			appendStringInfo(out, "%d to max", range->first);
		else
			appendStringInfo(out, "%d to %d", range->first, range->last);
	}
	appendStringInfoString(out, previous != NULL ? ";\n" : "");
}

static const char *
field_type(const Printer *printer, const ProtoField *field)
{
	if (field->type_name == NULL)
		return proto_type_keyword(field->type);
	return type_name(printer, field->type_name,
					 field->message ? (void *) field->message : field->enumeration);
}

/* Normalizing folds an entry that is written out back into its field. */
static bool
is_printed_as_map(const Printer *printer, const ProtoMessage *entry)
{
	if (!entry->map_entry || entry->implicit)
		return entry->map_entry;
	return printer->normalize && entry->map_of != NULL && entry->uses == 1 &&
		   entry->nested.messages == NIL && entry->nested.enums == NIL;
}

static void
print_field(Printer *printer, const ProtoField *field)
{
	static const char *const labels[] = {"", "optional ", "required ", "repeated "};
	StringInfo out = &printer->out;
	const ProtoMessage *group =
		proto_is_written_as_group(field) ? field->message : NULL;
	List *extra = NIL;

	if (field->message != NULL && is_printed_as_map(printer, field->message))
	{
		begin_line(printer, "map");
		appendStringInfo(out, "<%s, %s> %s",
						 field_type(printer, proto_member(field->message, ENTRY_KEY)),
						 field_type(printer, proto_member(field->message, ENTRY_VALUE)),
						 field->element.name);
	}
	else
	{
		begin_line(printer, printer->is_edition && field->label != LABEL_REPEATED
								? ""
								: labels[field->label]);
		if (group != NULL)
			appendStringInfo(out, "group %s", group->element.name);
		else
			appendStringInfo(out, "%s %s", field_type(printer, field),
							 field->element.name);
	}
	appendStringInfo(out, " = %d", field->number);

	if (field->default_value != NULL)
		extra = lappend(extra, field->default_value);
	if (field->json_name != NULL)
		extra = lappend(extra, option_make("json_name", OPTION_STRING, field->json_name,
										   (int) strlen(field->json_name)));
	print_option_list(printer, options_of(printer, &field->element, extra));

	if (group != NULL)
	{
		appendStringInfoString(out, " {");
		printer->depth++;
		print_message_body(printer, group);
	}
	else
		appendStringInfoString(out, ";\n");
}

/* Prints as one section the groups or else the other fields of a oneof, or of none. */
static void
print_fields(Printer *printer, const List *fields, const ProtoOneof *oneof, bool groups)
{
	bool first = true;

	foreach_ptr(ProtoField, field, in_order(printer, fields, proto_compare_fields))
	{
		if (field->oneof != oneof || proto_is_written_as_group(field) != groups)
			continue;
		begin_section(printer, first);
		first = false;
		print_field(printer, field);
	}
}

static int
compare_oneofs(const void *a, const void *b)
{
	return COMPARE_NUMBERS(((const ProtoOneof *) a)->lowest_number,
						   ((const ProtoOneof *) b)->lowest_number);
}

static int
compare_names(const void *a, const void *b)
{
	return strcmp(((const ProtoElement *) a)->name, ((const ProtoElement *) b)->name);
}

static int
compare_enum_values(const void *a, const void *b)
{
	int order = proto_compare_values(a, b);

	return order != 0 ? order : compare_names(a, b);
}

static void
print_enum(Printer *printer, const ProtoEnum *enumeration)
{
	List *options = options_of(printer, &enumeration->element, NIL);
	const List *values = in_order(printer, enumeration->values, compare_enum_values);

	/* An open enum wants zero first, even before negative numbers. */
	if (printer->normalize && !enumeration->closed)
	{
		foreach_ptr(ProtoEnumValue, value, values)
		{
			if (value->number != 0)
				continue;
			values = lcons(value, list_delete_ptr(list_copy(values), value));
			break;
		}
	}

	open_type(printer, enumeration->visibility, "enum", enumeration->element.name);
	print_ranges(printer, "reserved ", enumeration->reserved, PG_INT32_MAX);
	begin_section(printer,
				  enumeration->reserved == NIL && (options != NIL || values != NIL));
	print_option_lines(printer, options);
	foreach_ptr(ProtoEnumValue, value, values)
	{
		begin_line(printer, value->element.name);
		appendStringInfo(&printer->out, " = %d", value->number);
		print_option_list(printer, options_of(printer, &value->element, NIL));
		appendStringInfoString(&printer->out, ";\n");
	}
	close_block(printer, "}\n");
}

static char *
extendee_name(const ProtoField *field)
{
	return field->owner != NULL ? proto_full_name(&field->owner->element)
								: pstrdup(field->extendee);
}

static int
compare_extensions(const void *a, const void *b)
{
	char *left = extendee_name(a);
	char *right = extendee_name(b);
	int order = strcmp(left, right);

	pfree(left);
	pfree(right);
	return order != 0 ? order : proto_compare_fields(a, b);
}

static void
print_extensions(Printer *printer, const List *extensions)
{
	const char *open_name = NULL;
	int open_statement = 0;

	if (extensions == NIL || printer->skip_extensions)
		return;
	begin_section(printer, true);
	foreach_ptr(ProtoField, field, in_order(printer, extensions, compare_extensions))
	{
		const char *name = type_name(printer, field->extendee, field->owner);

		if (open_name == NULL || strcmp(name, open_name) != 0 ||
			(field->statement != open_statement && !printer->normalize))
		{
			if (open_name != NULL)
				close_block(printer, "}\n");
			open_block(printer, "extend", name);
			begin_section(printer, true);
		}
		open_name = name;
		open_statement = field->statement;
		print_field(printer, field);
	}
	close_block(printer, "}\n");
}

static void
print_declarations(Printer *printer, const ProtoDeclarations *declared)
{
	List *messages = NIL;

	foreach_ptr(ProtoMessage, message, declared->messages)
	{
		if (!message->implicit && !is_printed_as_map(printer, message))
			messages = lappend(messages, message);
	}
	begin_section(printer, messages != NIL || declared->enums != NIL);
	foreach_ptr(ProtoMessage, message, messages)
	{
		open_type(printer, message->visibility, "message", message->element.name);
		print_message_body(printer, message);
	}
	foreach_ptr(ProtoEnum, enumeration, declared->enums)
		print_enum(printer, enumeration);
	print_extensions(printer, declared->extensions);
}

/* Closes the block too. */
static void
print_message_body(Printer *printer, const ProtoMessage *message)
{
	check_stack_depth();
	print_ranges(printer, "reserved ", message->reserved, PROTO_MAX_FIELD_NUMBER);
	print_option_section(printer, &message->element);
	print_fields(printer, message->fields, NULL, false);

	begin_section(printer, message->oneofs != NIL);
	foreach_ptr(ProtoOneof, oneof, in_order(printer, message->oneofs, compare_oneofs))
	{
		open_block(printer, "oneof", oneof->element.name);
		print_option_section(printer, &oneof->element);
		print_fields(printer, oneof->fields, oneof, false);
		print_fields(printer, oneof->fields, oneof, true);
		close_block(printer, "}\n");
	}
	print_fields(printer, message->fields, NULL, true);
	if (!printer->skip_extensions)
		print_ranges(printer, "extensions ", message->extension_ranges,
					 PROTO_MAX_FIELD_NUMBER);
	print_declarations(printer, &message->nested);
	close_block(printer, "}\n");
}

static void
print_argument(Printer *printer, const char *before,
			   const struct ProtoArgument *argument)
{
	appendStringInfo(&printer->out, "%s (%s%s)", before,
					 argument->stream ? "stream " : "",
					 type_name(printer, argument->type_name, argument->message));
}

static void
print_service(Printer *printer, const ProtoService *service)
{
	open_block(printer, "service", service->element.name);
	print_option_section(printer, &service->element);
	begin_section(printer, service->methods != NIL);
	foreach_ptr(ProtoMethod, method, service->methods)
	{
		List *options = options_of(printer, &method->element, NIL);

		begin_line(printer, "rpc ");
		print_argument(printer, method->element.name, &method->request);
		print_argument(printer, " returns", &method->response);
		if (options != NIL)
		{
			appendStringInfoString(&printer->out, " {\n");
			printer->depth++;
			print_option_lines(printer, options);
			close_block(printer, "}");
		}
		appendStringInfoString(&printer->out, ";\n");
	}
	close_block(printer, "}\n");
}

static void
print_imports(Printer *printer, const List *imports, ImportKind kind)
{
	static const char *const keywords[] = {"import ", "import public ", "import weak ",
										   "import option "};
	const char *previous = NULL;

	foreach_ptr(ProtoImport, import, imports)
	{
		const char *path = import->element.name;

		if (import->kind != kind ||
			(printer->normalize && previous != NULL && strcmp(path, previous) == 0))
			continue;
		begin_line(printer, keywords[kind]);
		option_print_string(&printer->out, path, (int) strlen(path));
		appendStringInfoString(&printer->out, ";\n");
		previous = path;
	}
}

char *
protobuf_print(const ProtoSchema *schema, PrintStyle style)
{
	const ProtoFile *file = schema->file;
	Printer printer = {.normalize = style == PRINT_NORMALIZED,
					   .skip_extensions = style == PRINT_IGNORE_EXTENSIONS,
					   .is_edition = file->edition != EDITION_NONE,
					   .types = {.schema = schema}};
	const List *imports = in_order(&printer, file->imports, compare_names);

	if (file->bundle != NULL)
		return pstrdup(file->bundle);
	initStringInfo(&printer.out);
	if (printer.is_edition)
		appendStringInfo(&printer.out, "edition = \"%s\";\n",
						 file->edition == EDITION_2023 ? "2023" : "2024");
	else if (file->syntax != NULL && (file->proto3 || !printer.normalize))
		appendStringInfo(&printer.out, "syntax = \"%s\";\n", file->syntax);
	if (file->package != NULL)
		appendStringInfo(&printer.out, "package %s;\n", file->package);

	begin_section(&printer, imports != NIL);
	print_imports(&printer, imports, IMPORT_PLAIN);
	print_imports(&printer, imports, IMPORT_PUBLIC);
	print_imports(&printer, imports, IMPORT_WEAK);
	print_imports(&printer, imports, IMPORT_OPTION);
	print_option_section(&printer, &file->element);
	print_declarations(&printer, &file->declared);

	begin_section(&printer, file->services != NIL);
	foreach_ptr(ProtoService, service, file->services)
		print_service(&printer, service);
	return printer.out.data;
}
