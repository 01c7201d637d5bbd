/*
 * schemas.c
 *		Parsing and printing the registry's schemas, whatever their format.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/builtins.h"

#include "registry/catalog.h"
#include "support/bounds.h"

PG_FUNCTION_INFO_V1(registry_describe);
PG_FUNCTION_INFO_V1(registry_print_candidate);
PG_FUNCTION_INFO_V1(registry_print_schema);

static PrintStyle
find_style(const char *name)
{
	static const struct
	{
		const char *name;
		PrintStyle style;
	} styles[] = {{"stored", PRINT_STORED},
				  {"normalized", PRINT_NORMALIZED},
				  {"resolved", PRINT_RESOLVED},
				  {"serialized", PRINT_SERIALIZED},
				  {"ignore_extensions", PRINT_IGNORE_EXTENSIONS}};

	for (Size i = 0; i < lengthof(styles); i++)
	{
		if (pg_strcasecmp(name, styles[i].name) == 0)
			return styles[i].style;
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid style \"%s\"", name),
			errhint("The styles are stored, normalized, resolved, serialized and "
					"ignore_extensions."));
	pg_unreachable();
}

Datum
registry_print_schema(PG_FUNCTION_ARGS)
{
	PrintStyle style = find_style(text_to_cstring(PG_GETARG_TEXT_PP(1)));
	StoredSchema stored;
	Failure failure;

	if (!catalog_read_schema(PG_GETARG_INT32(0), &stored, &failure))
		failure_raise(&failure);
	if (style == PRINT_STORED)
		PG_RETURN_TEXT_P(cstring_to_text(stored.source.text));
	PG_RETURN_TEXT_P(
		cstring_to_text(stored.format->print(catalog_parse(&stored), style)));
}

Datum
registry_print_candidate(PG_FUNCTION_ARGS)
{
	PrintStyle style = find_style(text_to_cstring(PG_GETARG_TEXT_PP(1)));
	StoredSchema candidate;
	Failure failure;

	if (!catalog_read_candidate(PG_GETARG_HEAPTUPLEHEADER(0), &candidate, &failure))
		failure_raise(&failure);
	PG_RETURN_TEXT_P(
		cstring_to_text(candidate.format->print(catalog_parse(&candidate), style)));
}

/*
 * Replaces the candidate's text with its reprint, and returns that parsed. What is
 * stored for good is thus known to load.
 */
static const void *
reprint(StoredSchema *candidate, PrintStyle style)
{
	const void *schema = catalog_parse(candidate);
	const char *printed = candidate->format->print(schema, style);

	if (strcmp(printed, candidate->source.text) == 0)
		return schema;
	if (strlen(printed) > MAX_SCHEMA_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("schema is too large"),
				errdetail("As stored it has %zu bytes, and the limit is %zu (8 MB).",
						  strlen(printed), MAX_SCHEMA_BYTES));
	candidate->source.text = printed;
	return catalog_parse(candidate);
}

Datum
registry_describe(PG_FUNCTION_ARGS)
{
	StoredSchema candidate;
	Failure failure;
	const Format *format;
	PrintStyle normalized;
	const void *schema;
	TupleDesc descriptor;
	Datum values[4];
	bool nulls[4] = {0};

	if (get_call_result_type(fcinfo, NULL, &descriptor) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");
	if (!catalog_read_candidate(PG_GETARG_HEAPTUPLEHEADER(0), &candidate, &failure))
		failure_raise(&failure);

	format = candidate.format;
	candidate.source.strict = PG_GETARG_BOOL(1);

	/* schema_registry._normalized_avro does the rest, and says why. */
	normalized = format == &avro_format ? PRINT_SORTED : PRINT_NORMALIZED;
	schema = reprint(&candidate, PG_GETARG_BOOL(2) ? normalized : PRINT_STORED);

	values[0] = CStringGetTextDatum(format->name);
	values[1] = CStringGetTextDatum(candidate.source.text);
	values[2] = CStringGetTextDatum(format->print(schema, PRINT_STRUCTURE));
	nulls[3] = format->fingerprint == NULL;
	values[3] = Int64GetDatum(nulls[3] ? 0 : format->fingerprint(schema));
	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(descriptor, values, nulls)));
}
