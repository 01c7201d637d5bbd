/*
 * format.c
 *		The table of functions of JSON, and of the other formats that JSON Schema
 *describes.
 */
#include "postgres.h"

#include "formats/format.h"
#include "formats/json_schema/compare.h"
#include "formats/json_schema/decode.h"
#include "formats/json_schema/events.h"
#include "formats/json_schema/outline.h"
#include "formats/json_schema/payload.h"
#include "formats/json_schema/validate.h"
#include "formats/fields.h"
#include "formats/tags.h"

/* Where the first violation goes, in a context that outlasts it. */
typedef struct Refusal
{
	Failure *failure;
	MemoryContext context;
} Refusal;

static void *
parse(const Format *format, const SchemaSource *source, Failure *failure)
{
	JsonSchema *schema = json_schema_compile(source, failure);

	if (schema != NULL)
		schema->notation = format->notation;
	return schema;
}

static char *
print(const void *schema, PrintStyle style)
{
	return json_schema_print(schema, style == PRINT_NORMALIZED);
}

static List *
compare(const void *reader, const void *writer, bool lenient)
{
	return json_schema_compare(reader, writer, lenient);
}

static bool
refuse(const Violation *violation, void *argument)
{
	const Refusal *refusal = argument;
	Failure *failure = refusal->failure;
	MemoryContext previous = MemoryContextSwitchTo(refusal->context);
	ListCell *cell;

	fail(failure, ERRCODE_INVALID_PARAMETER_VALUE, "%s", violation->message);
	failure->has_path = true;
	foreach(cell, violation->steps)
		failure->steps = lappend(failure->steps, pstrdup(lfirst(cell)));
	failure_detail(failure, "The value fails the schema's keyword \"%s\".",
				   violation->keyword);
	failure_hint(failure, "schema_registry.json_errors lists every problem.");
	MemoryContextSwitchTo(previous);
	return false;
}

static bool
encode(void *schema, const Jsonb *value, const Envelope *envelope, StringInfo out,
	   Failure *failure)
{
	Refusal refusal = {failure, CurrentMemoryContext};
	bool valid;

	return json_schema_validate(schema, value, refuse, &refusal, &valid, failure) &&
		   valid && ((JsonSchema *) schema)->notation->write(value, out, failure);
}

static List *
list_types(const void *schema)
{
	List *branches = json_schema_branches(schema);
	const char *title = json_schema_title(schema);

	return branches == NIL && title != NULL ? add_event_type(NIL, title, NIL)
											: branches;
}

static bool
columns(const void *schema, const char *type, const ValuePath *path, List **result,
		Failure *failure)
{
	return json_schema_columns(schema, type, path, result, failure);
}

static const Notation json_notation = {json_payload_read, json_payload_write};

/* clang-format off */
#define JSON_SCHEMA_FORMAT(its_name, its_notation) { \
	.name = (its_name), \
	.notation = (its_notation), \
	.parse = parse, \
	.print = print, \
	.compare = compare, \
	.tagging = &json_schema_tagging, \
	.listing = &json_schema_listing, \
	.plan = json_plan, \
	.plan_stands_alone = json_plan_stands_alone, \
	.decode = json_decode, \
	.encode = encode, \
	.types = list_types, \
	.sent_type = json_sent_type, \
	.columns = columns, \
}
/* clang-format on */

const Format json_schema_format = JSON_SCHEMA_FORMAT("JSON", &json_notation);
const Format cbor_format = JSON_SCHEMA_FORMAT("CBOR", &cbor_notation);
const Format msgpack_format = JSON_SCHEMA_FORMAT("MESSAGEPACK", &msgpack_notation);
const Format bson_format = JSON_SCHEMA_FORMAT("BSON", &bson_notation);
