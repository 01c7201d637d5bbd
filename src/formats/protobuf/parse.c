/*
 * parse.c
 *		From .proto text or base64 descriptors, and its imports, to a linked schema.
 *
 * An import comes from the schema's references or from builtin.c, never from a file.
 */
#include "postgres.h"

#include "common/base64.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "formats/protobuf/descriptor.h"
#include "formats/protobuf/option.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* The files of a schema while they are gathered. */
typedef struct Loader
{
	ProtoSchema *schema;
	List *files;      /* its address is also the symbol table of their paths */
	List *references; /* likewise */
	Failure *failure;
} Loader;

/* A file of a FileDescriptorSet. */
typedef struct SetMember
{
	const char *path;
	WireInput bytes;
} SetMember;

static void *
allocate_or_null(size_t size)
{
	return palloc_extended(size, MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM);
}

static bool
interrupt_is_due(void)
{
	return (QueryCancelPending || ProcDiePending) && INTERRUPTS_CAN_BE_PROCESSED();
}

static bool
fail_library(Failure *failure, const LibraryCall *call, ProtoFile *file)
{
	ProtoElement place = {.file = file, .line = call->line, .column = call->column};

	switch (call->status)
	{
		case LIBRARY_TOO_DEEP:
			return fail_schema_too_deep(failure);
		case LIBRARY_TOO_LONG:
			fail(failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
				 "Protobuf schema is too large");
			return failure_detail(
				failure,
				"The limit is %d tokens, each counted once more for "
				"every brace around it, and for every field or range that "
				"it applies to.",
				PROTO_MAX_TOKENS);
		default:
			return fail_element(
				failure, &place,
				pnstrdup(call->message,
						 pg_encoding_verifymbstr(PG_UTF8, call->message,
												 (int) strlen(call->message))));
	}
}

/* Without text, reads the file of that name that libprotobuf has. */
static bool
read_with_library(ProtoFile *file, const char *text, Failure *failure)
{
	LibraryCall call = {.allocate = allocate_or_null, .interrupted = interrupt_is_due};
	bool ok;

	check_stack_depth();
	do
	{
		CHECK_FOR_INTERRUPTS();
		if (text != NULL)
			protobuf_library()->parse(&call, text, (int) strlen(text));
		else
			protobuf_library()->find(&call, file->element.name);
	} while (call.status == LIBRARY_INTERRUPTED);
	if (call.status == LIBRARY_OUT_OF_MEMORY)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	if (call.status != LIBRARY_OK)
		return fail_library(failure, &call, file);

	ok =
		descriptor_read(file, (WireInput){call.descriptor, call.descriptor + call.size},
						text != NULL, failure);
	pfree(call.descriptor);
	return ok;
}

/* A copy, with room for base64's padding. */
static char *
without_spaces(const char *text)
{
	char *copy = palloc0(strlen(text) + 4);

	for (char *to = copy; *text != '\0'; text++)
	{
		if (*text > ' ')
			*to++ = *text;
	}
	return copy;
}

/* Whether text is base64 for a Protobuf message, which no .proto file is. */
static bool
decode_descriptor(const char *text, WireInput *out)
{
	static const char alphabet[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		"0123456789+/= \t\r\n";
	Size size = strspn(text, alphabet);
	int length;
	WireField field;
	char *digits;
	char *bytes;

	if (text[size] != '\0')
		return false;
	digits = without_spaces(text);
	length = (int) strlen(digits);
	while (length % 4 != 0)
		digits[length++] = '=';
	bytes = palloc(length);
	length = pg_b64_decode(digits, length, (void *) bytes, length);
	if (length <= 0)
		return false;

	*out = (WireInput){bytes, bytes + length};
	for (WireInput rest = *out; wire_left(&rest) > 0;)
	{
		if (wire_read_field(&rest, &field) != WIRE_OK)
			return false;
	}
	return true;
}

static ProtoFile *
add_file(Loader *loader, const char *path)
{
	ProtoFile *file = palloc0(sizeof(ProtoFile));

	file->element = (ProtoElement){.kind = ELEMENT_FILE, .file = file};
	if (path != NULL)
	{
		file->element.name = pstrdup(path);
		proto_symbol_add(loader->schema, &loader->files, file->element.name, file);
	}
	loader->files = lappend(loader->files, file);
	return file;
}

/* Whether this is a FileDescriptorSet: nothing but files, which start with a name. */
static bool
is_descriptor_set(WireInput bytes)
{
	WireField field;

	while (wire_read_field(&bytes, &field) == WIRE_OK)
	{
		if (field.number != DESC_SET_FILE || wire_left(&field.content) == 0 ||
			(uint8) *field.content.next != wire_tag(DESC_NAME, WIRE_BYTES))
			return false;
	}
	return true;
}

static bool
is_provided(const Loader *loader, const char *path)
{
	return protobuf_find_built_in(path) != NULL ||
		   proto_symbol_find(loader->schema, &loader->references, path, strlen(path)) ||
		   proto_symbol_find(loader->schema, &loader->files, path, strlen(path));
}

/* Lists the SetMembers of a set, and adds their imports to the symbol table imported.
 */
static List *
list_members(Loader *loader, WireInput bytes, const void *imported)
{
	List *members = NIL;
	WireField file;

	while (wire_read_field(&bytes, &file) == WIRE_OK)
	{
		SetMember *member = palloc(sizeof(SetMember));
		WireField field;

		*member = (SetMember){.path = "", .bytes = file.content};
		while (wire_read_field(&file.content, &field) == WIRE_OK)
		{
			const char *text = field.content.next;
			Size length = wire_left(&field.content);

			CHECK_FOR_INTERRUPTS();
			if (field.number == DESC_NAME && text_is_clean(text, length))
				member->path = pnstrdup(text, length);
			else if (field.number == DESC_FILE_IMPORT ||
					 field.number == DESC_FILE_OPTION_IMPORT)
				proto_symbol_add(loader->schema, imported, pnstrdup(text, length),
								 member);
		}
		members = lappend(members, member);
	}
	return members;
}

/*
 * A set stands for the last of its files that no other imports. If it is the only
 * source of some other file, no text can replace it, and it is stored as it came.
 */
static bool
read_set(Loader *loader, ProtoFile *file, WireInput bytes, const char *text)
{
	const void *imported = &file->bundle;
	List *members = list_members(loader, bytes, imported);
	const SetMember *own = llast(members);

	foreach_ptr(SetMember, member, members)
	{
		if (!proto_symbol_find(loader->schema, imported, member->path,
							   strlen(member->path)))
			own = member;
	}
	foreach_ptr(SetMember, member, members)
	{
		if (strcmp(member->path, own->path) == 0 || is_provided(loader, member->path))
			continue;
		if (file->bundle == NULL)
			file->bundle = without_spaces(text);
		if (!descriptor_read(add_file(loader, member->path), member->bytes, false,
							 loader->failure))
			return false;
	}
	return descriptor_read(file, own->bytes, false, loader->failure);
}

static bool
read_source(Loader *loader, ProtoFile *file, const char *text, bool *is_descriptor)
{
	WireInput bytes;

	if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		text += strlen(BYTE_ORDER_MARK);
	*is_descriptor = decode_descriptor(text, &bytes);
	if (!*is_descriptor)
		return read_with_library(file, text, loader->failure);
	return is_descriptor_set(bytes)
			   ? read_set(loader, file, bytes, text)
			   : descriptor_read(file, bytes, false, loader->failure);
}

/* Sets found to whether there is such a file. */
static bool
load_import(Loader *loader, const char *path, bool *found)
{
	const SchemaReference *reference;
	const BuiltInFile *built_in;
	bool is_descriptor;

	*found = true;
	if (proto_symbol_find(loader->schema, &loader->files, path, strlen(path)) != NULL)
		return true;
	reference =
		proto_symbol_find(loader->schema, &loader->references, path, strlen(path));
	if (reference != NULL)
		return read_source(loader, add_file(loader, path), reference->text,
						   &is_descriptor);

	built_in = protobuf_find_built_in(path);
	*found = built_in != NULL;
	return built_in == NULL ||
		   read_with_library(add_file(loader, path), built_in->text, loader->failure);
}

static bool
fail_missing_import(Failure *failure, const ProtoImport *import)
{
	fail_element(failure, &import->element,
				 psprintf("Import \"%s\" is neither a reference nor built in.",
						  import->element.name));
	return failure_hint(failure, "Register that file, and pass it as a reference whose "
								 "name is the import's path.");
}

static bool
load_imports(Loader *loader, bool strict)
{
	/* The list grows while it is read. */
	for (int i = 0; i < list_length(loader->files); i++)
	{
		const ProtoFile *file = list_nth(loader->files, i);

		foreach_ptr(ProtoImport, import, file->imports)
		{
			bool found;

			CHECK_FOR_INTERRUPTS();
			if (!load_import(loader, import->element.name, &found))
				return false;

			/* Generated code leaves out what is imported only for its options. */
			if (!found && strict && i == 0 && import->kind != IMPORT_OPTION)
				return fail_missing_import(loader->failure, import);
		}
	}
	return true;
}

/* A descriptor's options can be read only once their definitions are linked. */
static void
decode_options(const ProtoSchema *schema)
{
	OptionTypes types = {.schema = schema};

	foreach_ptr(ProtoElement, element, schema->binary_elements)
		element->options = options_decode(&types, element, element->binary_options,
										  element->binary_options_size);
}

/* A file with no message of its own and one public import stands for that import. */
static const ProtoFile *
find_message_file(const Loader *loader)
{
	const ProtoFile *file = loader->schema->file;

	/* The count ends a circle of imports. */
	for (int i = 0; file != NULL && i < list_length(loader->files); i++)
	{
		const char *path = NULL;
		int count = 0;

		if (file->declared.messages != NIL)
			return file;
		foreach_ptr(ProtoImport, import, file->imports)
		{
			if (import->kind == IMPORT_PUBLIC && count++ == 0)
				path = import->element.name;
		}
		file = count == 1 ? proto_symbol_find(loader->schema, &loader->files, path,
											  strlen(path))
						  : NULL;
	}
	return loader->schema->file;
}

static ProtoSchema *
load_files(const SchemaSource *source, bool all_built_ins, bool *is_descriptor,
		   Failure *failure)
{
	ProtoSchema *schema = palloc0(sizeof(ProtoSchema));
	Loader *loader = palloc(sizeof(Loader));
	bool found;

	*loader = (Loader){.schema = schema, .failure = failure};
	proto_symbols_init(schema);
	foreach_ptr(SchemaReference, reference, source->references)
		proto_symbol_add(schema, &loader->references, pstrdup(reference->name),
						 reference);

	schema->file = add_file(loader, NULL);
	if (!read_source(loader, schema->file, source->text, is_descriptor))
		return NULL;
	for (const BuiltInFile *file = protobuf_built_in_files;
		 all_built_ins && file->path != NULL; file++)
	{
		if (!file->needs_import && !load_import(loader, file->path, &found))
			return NULL;
	}
	if (!load_imports(loader, source->strict) ||
		!protobuf_link(schema, loader->files, source->strict, failure))
		return NULL;
	decode_options(schema);
	protobuf_apply_features(schema, loader->files);
	protobuf_classify(schema);
	schema->message_file = find_message_file(loader);
	return !source->strict || protobuf_validate(schema, failure) ? schema : NULL;
}

static ProtoSchema *
load_schema(const SchemaSource *source, bool *is_descriptor, Failure *failure)
{
	ProtoSchema *schema = load_files(source, false, is_descriptor, failure);

	/* Confluent lets a schema use the built-in types without importing them. */
	if (schema != NULL && schema->unresolved != NULL)
		schema = load_files(source, true, is_descriptor, failure);
	return schema;
}

/* Only text is stored, so a descriptor means what its text means. */
static ProtoSchema *
reload_as_text(ProtoSchema *schema, const SchemaSource *source, Failure *failure)
{
	SchemaSource converted = *source;
	bool is_descriptor;

	if (schema->file->origin != NULL)
	{
		ProtoSchema *origin;

		converted.text = schema->file->origin;
		origin = load_schema(&converted, &is_descriptor, failure);
		if (origin != NULL && !is_descriptor &&
			strcmp(descriptor_write(origin), source->text) == 0)
			return origin;
	}

	converted.text = protobuf_print(schema, PRINT_STORED);
	schema = load_schema(&converted, &is_descriptor, failure);
	if (schema == NULL && failure->sqlstate == ERRCODE_INVALID_TEXT_REPRESENTATION)
		failure_detail(failure, "This is in the text that the descriptor converts to.");
	return schema;
}

ProtoSchema *
protobuf_parse(const SchemaSource *source, Failure *failure)
{
	bool is_descriptor;
	ProtoSchema *schema;

	if (protobuf_library() == NULL)
	{
		fail(failure, ERRCODE_FEATURE_NOT_SUPPORTED,
			 "Protobuf is not supported by this build of schema_registry");
		failure_detail(failure, "It was built with \"make with_protobuf=no\".");
		failure_hint(failure, "Install libprotobuf and its headers, and build the "
							  "extension without that option.");
		return NULL;
	}
	schema = load_schema(source, &is_descriptor, failure);
	return schema != NULL && is_descriptor && schema->file->bundle == NULL
			   ? reload_as_text(schema, source, failure)
			   : schema;
}

const ProtoSchema *
protobuf_standard_options(void)
{
	SchemaSource source = {.text = "import \"google/protobuf/descriptor.proto\";"};
	Failure failure;
	const ProtoSchema *schema = protobuf_parse(&source, &failure);

	if (schema == NULL)
		failure_raise(&failure);
	return schema;
}
