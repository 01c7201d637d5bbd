/*
 * format.c
 *		The tables of functions of Thrift's two protocols.
 */
#include "postgres.h"

#include "formats/fields.h"
#include "formats/thrift/wire.h"

static void *
parse(const Format *format, const SchemaSource *source, Failure *failure)
{
	ThriftSchema *schema = thrift_parse(source, failure);

	if (schema != NULL)
		schema->compact = format == &thrift_compact_format;
	return schema;
}

/* Comments are a schema's documentation, so it is kept as it was written. */
static char *
print(const void *schema, PrintStyle style)
{
	return pstrdup(((const ThriftSchema *) schema)->text);
}

static bool
unframe(const void *schema, const Payload *payload, StringInfo out, Failure *failure)
{
	Payload body;

	if (thrift_open_payload(schema, payload, &body, failure) == NULL)
		return false;
	appendBinaryStringInfo(out, body.data, (int) body.size);
	return true;
}

static bool
frame(const void *schema, const Payload *payload, StringInfo out, Failure *failure)
{
	const ThriftType *type =
		thrift_require_struct(schema, payload->envelope.type_name, failure);

	if (type == NULL)
		return false;
	thrift_append_name(schema, type, out);
	appendBinaryStringInfo(out, payload->data, (int) payload->size);
	return true;
}

static List *
list_types(const void *schema)
{
	List *types = NIL;

	foreach_ptr(ThriftType, type, ((const ThriftSchema *) schema)->structs)
		types = add_event_type(types, type->name, NIL);
	return types;
}

/* clang-format off */
#define THRIFT_FORMAT(its_name) { \
	.name = (its_name), \
	.has_named_types = true, \
	.parse = parse, \
	.print = print, \
	.compare = thrift_compare, \
	.listing = &thrift_listing, \
	.plan = thrift_plan, \
	.decode = thrift_decode, \
	.encode = thrift_encode, \
	.unframe = unframe, \
	.frame = frame, \
	.types = list_types, \
	.sent_type = thrift_sent_type, \
	.columns = thrift_columns, \
}
/* clang-format on */

const Format thrift_format = THRIFT_FORMAT("THRIFT");
const Format thrift_compact_format = THRIFT_FORMAT("THRIFT_COMPACT");
