/*
 * view_columns.c
 *		What create_typed_view needs to know of schemas and types.
 */
#include "postgres.h"

#include "parser/parse_type.h"
#include "utils/builtins.h"

#include "api/arguments.h"
#include "views/event_types.h"
#include "views/reading.h"

/* As rows of (origin, type, doc, aliases, default, is_also), or of the first few of
 * those. */
static Datum
return_columns(FunctionCallInfo fcinfo, const Reading *reading)
{
	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(ReadingColumn, column, reading_columns(reading, true))
	{
		char *type = format_type_with_typemod(column->type, column->typmod);

		return_row(
			fcinfo,
			(Datum[]){CStringGetTextDatum(column->origin), CStringGetTextDatum(type),
					  column->doc ? CStringGetTextDatum(column->doc) : (Datum) 0,
					  text_array(column->aliases), PointerGetDatum(column->fallback),
					  BoolGetDatum(column->is_also)},
			(bool[]){false, false, column->doc == NULL, false, column->fallback == NULL,
					 false});
	}
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(schema_registry_reading_fields);
Datum
schema_registry_reading_fields(PG_FUNCTION_ARGS)
{
	return return_columns(fcinfo, reading_from_jsonb(PG_GETARG_JSONB_P(0)));
}

/* (schema_id, path), for a database that is at version 1.0. */
PG_FUNCTION_INFO_V1(schema_registry_schema_fields);
Datum
schema_registry_schema_fields(PG_FUNCTION_ARGS)
{
	if (array_contains_nulls(PG_GETARG_ARRAYTYPE_P(1)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("path must not contain nulls"));
	return return_columns(
		fcinfo, &(Reading){.reader_id = PG_GETARG_INT32(0),
						   .path = strings_from_array(PG_GETARG_ARRAYTYPE_P(1))});
}

static char *
optional_string(FunctionCallInfo fcinfo, int position)
{
	return PG_ARGISNULL(position) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(position));
}

/* (schema_id, type) -> full names, or NULL for none */
PG_FUNCTION_INFO_V1(schema_registry_find_types);
Datum
schema_registry_find_types(PG_FUNCTION_ARGS)
{
	const List *names = PG_ARGISNULL(0) ? NIL
										: event_types_find(PG_GETARG_INT32(0),
														   optional_string(fcinfo, 1));

	if (names == NIL)
		PG_RETURN_NULL();
	return text_array(names);
}

/* (subject, schema_id, type) -> text[] */
PG_FUNCTION_INFO_V1(schema_registry_former_names);
Datum
schema_registry_former_names(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		PG_RETURN_NULL();
	return text_array(event_type_former_names(
		PG_GETARG_INT32(1), optional_string(fcinfo, 2), PG_GETARG_TEXT_PP(0)));
}

/* The server has to_regtypemod() from version 17. */
PG_FUNCTION_INFO_V1(schema_registry_typmod);
Datum
schema_registry_typmod(PG_FUNCTION_ARGS)
{
	Oid type;
	int32 typmod;

	parseTypeString(text_to_cstring(PG_GETARG_TEXT_PP(0)), &type, &typmod, 0);
	PG_RETURN_INT32(typmod);
}

/* (reader_id, writer_id) -> the first reason why the one cannot read the other */
PG_FUNCTION_INFO_V1(schema_registry_read_problem);
Datum
schema_registry_read_problem(PG_FUNCTION_ARGS)
{
	CachedSchema *reader = cache_require_schema(PG_GETARG_INT32(0));
	CachedSchema *writer = cache_require_schema(PG_GETARG_INT32(1));
	char *problem = NULL;

	if (strcmp(reader->format->name, writer->format->name) != 0)
		problem = psprintf("Its format is %s, not %s.", writer->format->name,
						   reader->format->name);
	else if (reader->format->compare != NULL)
	{
		List *found = reader->format->compare(reader->schema, writer->schema, true);
		const Incompatibility *first = found == NIL ? NULL : linitial(found);

		if (first != NULL)
			problem = psprintf("At %s: %s", first->path, first->message);
	}
	cache_release(writer);
	cache_release(reader);

	if (problem == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(problem));
}
