/*
 * fields.c
 *		fields() and diff().
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "api/arguments.h"
#include "fields/diff.h"
#include "registry/cache.h"

static Datum
text_or_null(const char *text)
{
	return text != NULL ? CStringGetTextDatum(text) : (Datum) 0;
}

/* A result can have far more rows than its schema has fields, so each is freed. */
static void
return_field(const char *path, const SchemaField *field, void *argument)
{
	Datum values[] = {text_or_null(path), text_or_null(field->type),
					  BoolGetDatum(field->nullable), text_or_null(field->default_value),
					  text_or_null(field->doc)};

	return_row(argument, values,
			   (bool[]){false, false, false, !field->default_value, !field->doc});
	for (Size i = 0; i < lengthof(values); i++)
	{
		if (i != 2 && values[i] != (Datum) 0)
			pfree(DatumGetPointer(values[i]));
	}
}

static CachedSchema *
acquire_listable(int32 id)
{
	Failure failure;
	CachedSchema *schema = cache_acquire(id, NO_READER, CACHE_SCHEMA_ONLY, &failure);

	if (schema == NULL)
		failure_raise(&failure);
	if (schema->format->listing == NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("schemas of format %s do not list their fields",
					   schema->format->name));
	return schema;
}

PG_FUNCTION_INFO_V1(schema_registry_fields);
Datum
schema_registry_fields(PG_FUNCTION_ARGS)
{
	CachedSchema *schema = acquire_listable(PG_GETARG_INT32(0));
	Failure failure;

	InitMaterializedSRF(fcinfo, 0);
	if (!field_tree_visit(field_tree(schema->format, schema->schema), return_field,
						  fcinfo, &failure))
		failure_raise(&failure);
	cache_release(schema);
	return (Datum) 0;
}

/* For a search of every subject, which one schema must not stop. */
PG_FUNCTION_INFO_V1(schema_registry_try_fields);
Datum
schema_registry_try_fields(PG_FUNCTION_ARGS)
{
	int32 id = PG_GETARG_INT32(0);
	Failure failure;
	CachedSchema *schema = cache_acquire(id, NO_READER, CACHE_SCHEMA_ONLY, &failure);

	InitMaterializedSRF(fcinfo, 0);
	if (schema == NULL || (schema->format->listing != NULL &&
						   !field_tree_visit(field_tree(schema->format, schema->schema),
											 return_field, fcinfo, &failure)))
		ereport(
			WARNING, errcode(failure.sqlstate),
			errmsg("the fields of schema %d are left out: %s", id, failure.message));
	if (schema != NULL)
		cache_release(schema);
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(schema_registry_diff);
Datum
schema_registry_diff(PG_FUNCTION_ARGS)
{
	CachedSchema *old = acquire_listable(PG_GETARG_INT32(0));
	CachedSchema *new = acquire_listable(PG_GETARG_INT32(1));
	List *changes = fields_diff(field_tree(old->format, old->schema),
								field_tree(new->format, new->schema));

	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(FieldChange, change, changes)
		return_row(fcinfo,
				   (Datum[]){text_or_null(change->path), text_or_null(change->change),
							 text_or_null(change->old), text_or_null(change->new),
							 BoolGetDatum(change->backward),
							 BoolGetDatum(change->forward)},
				   (bool[]){false, false, !change->old, !change->new, false, false});
	cache_release(new);
	cache_release(old);
	return (Datum) 0;
}
