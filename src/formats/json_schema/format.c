/*
 * format.c
 *		JSON Schema's table of functions.
 */
#include "postgres.h"

#include "formats/format.h"
#include "formats/json_schema/compare.h"
#include "formats/json_schema/defaults.h"
#include "formats/json_schema/outline.h"
#include "formats/json_schema/payload.h"
#include "formats/json_schema/validate.h"
#include "formats/tags.h"

typedef struct JsonPlan
{
	const Defaults *defaults; /* or NULL */
} JsonPlan;

/* Where the first violation goes, in a context that outlasts it. */
typedef struct Refusal
{
	Failure *failure;
	MemoryContext context;
} Refusal;

static void *
parse(const Format *format, const SchemaSource *source, Failure *failure)
{
	return json_schema_compile(source, failure);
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

static void *
plan(const void *writer, const void *reader, bool native, Failure *failure)
{
	JsonPlan *result = palloc(sizeof(JsonPlan));

	result->defaults = reader ? defaults_plan(writer, reader) : NULL;
	return result;
}

/* Typed columns then take the value just as jsonb_populate_record() would. */
static bool
finish_as_jsonb(Value *value, Failure *failure)
{
	Jsonb *jsonb = value_to_jsonb(value, failure);

	*value = (Value){.kind = VALUE_JSONB, .jsonb = jsonb};
	return jsonb != NULL;
}

static bool
decode(const void *plan, const Payload *payload, Tape *tape, Value *out,
	   Failure *failure)
{
	return json_payload_read(payload, tape, out, failure) &&
		   defaults_apply(((const JsonPlan *) plan)->defaults, tape, out, failure) &&
		   finish_as_jsonb(out, failure);
}

/* A later key may replace an earlier one, so all the text is read. */
static bool
extract(const void *plan, const Payload *payload, const ValuePath *path, Tape *tape,
		Value *out, Failure *failure)
{
	if (!json_payload_read(payload, tape, out, failure))
		return false;
	if (!value_follow(out, path, 0, out))
		out->kind = VALUE_ABSENT;
	return true;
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
		   valid && json_payload_write(value, out, failure);
}

static bool
columns(const void *schema, const ValuePath *path, List **result, Failure *failure)
{
	return json_schema_columns(schema, path, result, failure);
}

const Format json_schema_format = {
	.name = "JSON",
	.parse = parse,
	.print = print,
	.compare = compare,
	.tagging = &json_schema_tagging,
	.plan = plan,
	.decode = decode,
	.extract = extract,
	.encode = encode,
	.columns = columns,
};
