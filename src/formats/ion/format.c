/*
 * format.c
 *		Ion's table of functions, and its one rule: a symbol table may only grow.
 */
#include "postgres.h"

#include "utils/json.h"

#include "formats/fields.h"
#include "formats/ion/ion.h"

static void *
parse(const Format *format, const SchemaSource *source, Failure *failure)
{
	return ion_parse(source, failure);
}

static char *
print(const void *schema, PrintStyle style)
{
	return pstrdup(((const IonSchema *) schema)->text);
}

static const char *
quote(const char *text)
{
	StringInfoData quoted;

	if (text == NULL)
		return "null";
	initStringInfo(&quoted);
	escape_json(&quoted, text);
	return quoted.data;
}

/* The first position at which both have a symbol, and those differ; or -1. */
static int
first_change(const IonTable *reader, const IonTable *writer)
{
	for (int i = 0; i < Min(reader->count, writer->count); i++)
	{
		const char *read = reader->symbols[i].bytes;
		const char *written = writer->symbols[i].bytes;

		if (written != NULL && (read == NULL || strcmp(read, written) != 0))
			return i;
	}
	return -1;
}

static List *
compare(const void *reader_schema, const void *writer_schema, bool lenient)
{
	const IonTable *reader = ((const IonSchema *) reader_schema)->own;
	const IonTable *writer = ((const IonSchema *) writer_schema)->own;
	int changed = first_change(reader, writer);
	List *problems = NIL;

	if (strcmp(reader->name, writer->name) != 0)
		problems = add_incompatibility(
			problems, "$.name", "NAME_MISMATCH",
			psprintf("The reader's table is %s, but the writer's data imports %s. Keep "
					 "the name.",
					 quote(reader->name), quote(writer->name)));
	if (changed >= 0)
		problems = add_incompatibility(
			problems, psprintf("$.symbols[%d]", changed), "SYMBOL_CHANGED",
			psprintf("The writer has %s where the reader has %s. Only a symbol's "
					 "position is sent, so add new ones at the end.",
					 quote(writer->symbols[changed].bytes),
					 quote(reader->symbols[changed].bytes)));
	if (reader->count < writer->count)
		problems = add_incompatibility(
			problems, psprintf("$.symbols[%d]", reader->count), "MISSING_SYMBOLS",
			psprintf("The reader's table ends before the writer's %s. A table may only "
					 "grow, and its readers must get it first.",
					 quote(writer->symbols[reader->count].bytes)));
	else if (reader->count > writer->count && reader->version <= writer->version)
		problems = add_incompatibility(
			problems, "$.version", "VERSION_NOT_RAISED",
			psprintf("The reader's table has more symbols than the writer's, but its "
					 "version is " INT64_FORMAT " and the writer's is " INT64_FORMAT
					 ". A table that grows needs a higher version.",
					 reader->version, writer->version));
	return problems;
}

/* A value describes itself, so a reader has nothing to add. */
static void *
make_plan(const void *writer, const void *reader, const PlanOptions *options,
		  Failure *failure)
{
	return unconstify(void *, writer);
}

static bool
encode(void *schema, const Jsonb *value, const Envelope *envelope, StringInfo out,
	   Failure *failure)
{
	return fail(failure, ERRCODE_FEATURE_NOT_SUPPORTED,
				"format \"ION\" can only be decoded");
}

/* A symbol table declares no fields, so it can differ only as a whole. */
static SchemaField
whole(const void *schema, Walk *walk)
{
	return (SchemaField){.type = ((const IonSchema *) schema)->text};
}

const Format ion_format = {
	.name = "ION",
	.parse = parse,
	.print = print,
	.compare = compare,
	.listing = &(const FieldListing){whole},
	.plan = make_plan,
	.decode = ion_decode,
	.encode = encode,
};
