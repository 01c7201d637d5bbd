/*
 * format.c
 *		A custom format's table of functions.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "formats/custom/call.h"
#include "formats/custom/custom.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct CustomFormat
{
	Format public; /* first, so that one converts to the other */
	FormatFunction functions[FUNCTION_KINDS];
} CustomFormat;

/* It serves as its own plan. */
typedef struct CustomSchema
{
	const FormatFunction *functions;
	text *definition;
} CustomSchema;

/* Any text is a schema. Only the marks that an editor leaves on it are removed. */
static void *
parse(const Format *format, const SchemaSource *source, Failure *failure)
{
	CustomSchema *schema = palloc(sizeof(CustomSchema));
	const char *next = source->text;
	char *start;
	char *end;

	while (strncmp(next, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		next += strlen(BYTE_ORDER_MARK);

	schema->functions = ((const CustomFormat *) format)->functions;
	schema->definition = palloc(VARHDRSZ + strlen(next));
	start = end = VARDATA(schema->definition);
	for (; *next != '\0'; next++)
	{
		while (*next == '\n' && end > start && end[-1] == '\r')
			end--;
		*end++ = *next;
	}
	SET_VARSIZE(schema->definition, VARHDRSZ + (end - start));
	return schema;
}

static char *
print(const void *schema, PrintStyle style)
{
	return text_to_cstring(((const CustomSchema *) schema)->definition);
}

static List *
compare(const void *reader, const void *writer, bool lenient)
{
	const CustomSchema *schema = reader;
	List *messages =
		call_for_rows(&schema->functions[FUNCTION_CHECKER], schema->definition,
					  ((const CustomSchema *) writer)->definition);
	List *problems = NIL;

	foreach_ptr(char, message, messages)
		problems = add_incompatibility(problems, "$", "CUSTOM_CHECK", message);
	return problems;
}

static bool
require_function(const FormatFunction *function, Failure *failure)
{
	if (function->name != NULL)
		return true;
	fail(failure, ERRCODE_FEATURE_NOT_SUPPORTED, "format \"%s\" has no %s",
		 function->format, function_kind_name(function->kind));
	return failure_hint(failure, "The owner of the extension can add one with "
								 "schema_registry.register_format.");
}

static void *
make_plan(const void *writer, const void *reader, const PlanOptions *options,
		  Failure *failure)
{
	const FormatFunction *decoder =
		&((const CustomSchema *) writer)->functions[FUNCTION_DECODER];

	if (!require_function(decoder, failure))
		return NULL;
	if (reader != NULL)
	{
		fail(failure, ERRCODE_FEATURE_NOT_SUPPORTED,
			 "format \"%s\" cannot resolve a message to a reader schema",
			 decoder->format);
		failure_hint(failure, "Leave out the reader, to decode it as it was written.");
		return NULL;
	}
	return (void *) writer;
}

/* Decodes the first size bytes of buffer; NULL if the decoder refuses them. */
static Jsonb *
decode_prefix(const CustomSchema *schema, bytea *buffer, Size size)
{
	SET_VARSIZE(buffer, VARHDRSZ + size);
	return (Jsonb *) call_for_value(&schema->functions[FUNCTION_DECODER], buffer,
									schema->definition);
}

static Size
size_without_padding(const Payload *payload)
{
	Size size = payload->size;

	while (payload->envelope.padded && size > 0 && payload->data[size - 1] == 0)
		size--;
	return size;
}

/*
 * Only the decoder knows which trailing zeros belong to the value. It is offered
 * all of them first, so that a payload without padding never loses a byte. Then it
 * is offered none, one, two and so on.
 */
static bool
decode(const void *plan, const Payload *payload, Tape *tape, Value *out,
	   Failure *failure)
{
	const CustomSchema *schema = plan;
	const FormatFunction *decoder = &schema->functions[FUNCTION_DECODER];
	bytea *buffer = palloc(VARHDRSZ + payload->size);
	Size offered = 0;
	Jsonb *value;

	memcpy(VARDATA(buffer), payload->data, payload->size);
	value = decode_prefix(schema, buffer, payload->size);
	for (Size size = size_without_padding(payload);
		 value == NULL && size < payload->size; size++)
	{
		offered += size;
		if (offered > MAX_RESULT_BYTES)
		{
			fail(failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
				 "payload ends in too many zero bytes to tell value from padding");
			return failure_detail(failure, "Decoder %s refused every length tried.",
								  decoder->name);
		}
		value = decode_prefix(schema, buffer, size);
		tape->padding = payload->size - size;
	}
	pfree(buffer);

	if (value == NULL)
	{
		fail(failure, ERRCODE_INVALID_BINARY_REPRESENTATION,
			 "payload is not valid in format \"%s\"", decoder->format);
		return failure_detail(failure, "Decoder %s returned NULL.", decoder->name);
	}
	*out = (Value){.kind = VALUE_JSONB, .jsonb = value};
	return true;
}

static bool
encode(void *opaque, const Jsonb *value, const Envelope *envelope, StringInfo out,
	   Failure *failure)
{
	const CustomSchema *schema = opaque;
	const FormatFunction *encoder = &schema->functions[FUNCTION_ENCODER];
	bytea *payload;

	if (!require_function(encoder, failure))
		return false;

	payload = call_for_value(encoder, value, schema->definition);
	if (payload == NULL)
	{
		fail(failure, ERRCODE_INVALID_PARAMETER_VALUE, "value does not fit the schema");
		return failure_detail(failure, "Encoder %s of format \"%s\" returned NULL.",
							  encoder->name, encoder->format);
	}
	if (VARSIZE(payload) - VARHDRSZ > MAX_RESULT_BYTES)
		return fail_too_large(failure);
	appendBinaryStringInfo(out, VARDATA(payload), (int) (VARSIZE(payload) - VARHDRSZ));
	pfree(payload);
	return true;
}

const Format *
custom_format_make(const char *name, const char *const *functions, Oid trusted)
{
	CustomFormat *format = palloc(sizeof(CustomFormat));

	format->public = (Format){.name = name,
							  .parse = parse,
							  .print = print,
							  .compare = functions[FUNCTION_CHECKER] ? compare : NULL,
							  .plan = make_plan,
							  .decode = decode,
							  .encode = encode};
	for (int kind = 0; kind < FUNCTION_KINDS; kind++)
		format->functions[kind] = (FormatFunction){
			.kind = kind, .format = name, .name = functions[kind], .trusted = trusted};
	return &format->public;
}
