/*
 * parse.c
 *		From .proto text or a base64 descriptor, and its imports, to a linked schema.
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
		case LIBRARY_ABSENT:
			fail(failure, ERRCODE_FEATURE_NOT_SUPPORTED,
				 "Protobuf is not supported by this build of schema_registry");
			failure_detail(failure, "It was built with \"make with_protobuf=no\".");
			return failure_hint(failure, "Install libprotobuf and its headers, and "
										 "build the extension without that option.");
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
			protobuf_library_parse(&call, text, (int) strlen(text));
		else
			protobuf_library_find(&call, file->element.name);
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

/* Whether text is base64 for a Protobuf message, which no .proto file is. */
static bool
decode_descriptor(const char *text, WireInput *out)
{
	static const char alphabet[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		"0123456789+/= \t\r\n";
	Size size = strspn(text, alphabet);
	int length = 0;
	WireField field;
	char *digits;
	char *bytes;

	if (text[size] != '\0')
		return false;
	digits = palloc(size + 3);
	for (; *text != '\0'; text++)
	{
		if (*text > ' ')
			digits[length++] = *text;
	}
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

static bool
read_source(ProtoFile *file, const char *text, bool *is_descriptor, Failure *failure)
{
	WireInput bytes;

	if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		text += strlen(BYTE_ORDER_MARK);
	*is_descriptor = decode_descriptor(text, &bytes);
	return *is_descriptor ? descriptor_read(file, bytes, false, failure)
						  : read_with_library(file, text, failure);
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
		return read_source(add_file(loader, path), reference->text, &is_descriptor,
						   loader->failure);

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
			if (!found && strict && i == 0)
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

	foreach_ptr(ProtoElement, element, schema->elements)
	{
		if (element->binary_options != NULL)
			element->options = options_decode(&types, element, element->binary_options,
											  element->binary_options_size);
	}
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
	if (!read_source(schema->file, source->text, is_descriptor, failure))
		return NULL;
	for (const BuiltInFile *file = protobuf_built_in_files;
		 all_built_ins && file->path != NULL; file++)
	{
		if (!load_import(loader, file->path, &found))
			return NULL;
	}
	if (!load_imports(loader, source->strict) ||
		!protobuf_link(schema, loader->files, source->strict, failure))
		return NULL;
	decode_options(schema);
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
	ProtoSchema *schema = load_schema(source, &is_descriptor, failure);

	return schema != NULL && is_descriptor ? reload_as_text(schema, source, failure)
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
