/*
 * arguments.c
 *		Arguments and results that several SQL functions share.
 */
#include "postgres.h"

#include <limits.h>

#include "catalog/pg_type.h"
#include "common/string.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "api/arguments.h"

bool
schema_argument_update(SchemaArgument *argument, Datum value, MemoryContext parent)
{
	text *source = DatumGetTextPP(value);
	Size length = VARSIZE_ANY_EXHDR(source);
	SchemaSource definition = {0};
	MemoryContext caller;
	Failure failure;

	if (argument->schema != NULL && VARSIZE_ANY_EXHDR(argument->source) == length &&
		memcmp(VARDATA_ANY(argument->source), VARDATA_ANY(source), length) == 0)
		return false;

	argument->schema = NULL;
	if (argument->context == NULL)
		argument->context = AllocSetContextCreate(parent, "avro_schema argument",
												  ALLOCSET_START_SMALL_SIZES);
	MemoryContextReset(argument->context);

	definition.text = text_to_cstring(source);
	caller = MemoryContextSwitchTo(argument->context);
	argument->source = cstring_to_text_with_len(definition.text, (int) length);
	argument->schema = avro_parse(&definition, &failure);
	MemoryContextSwitchTo(caller);
	if (argument->schema == NULL)
		failure_raise(&failure);
	return true;
}

void *
call_site_state(FunctionCallInfo fcinfo, Size size)
{
	FmgrInfo *site = fcinfo->flinfo;

	if (site->fn_extra == NULL)
		site->fn_extra = MemoryContextAllocZero(site->fn_mcxt, size);
	return site->fn_extra;
}

/* An index is what jsonb_extract_path() takes for one. */
static struct PathStep
path_step_from_text(const text *key)
{
	char *string = text_to_cstring(key);
	struct PathStep step = {.key = VARDATA_ANY(key),
							.length = (int) VARSIZE_ANY_EXHDR(key)};
	char *end;

	errno = 0;
	step.index = strtoint(string, &end, 10);
	step.is_index = end != string && *end == '\0' && errno == 0;
	pfree(string);
	return step;
}

ValuePath *
path_from_array(ArrayType *array)
{
	ValuePath *path;
	Datum *keys;
	int count;

	if (array_contains_nulls(array))
		return NULL;
	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &keys, NULL, &count);
	path = palloc(offsetof(ValuePath, steps) + count * sizeof(struct PathStep));
	path->count = count;
	for (int i = 0; i < count; i++)
		path->steps[i] = path_step_from_text((text *) DatumGetPointer(keys[i]));
	pfree(keys);
	return path;
}

void
bytea_result_begin(StringInfo out)
{
	initStringInfo(out);
	appendStringInfoSpaces(out, VARHDRSZ);
}

bytea *
bytea_result_finish(StringInfo out)
{
	SET_VARSIZE(out->data, out->len);
	return (bytea *) out->data;
}

Datum
text_array(const List *strings)
{
	ArrayBuildState *array = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	ListCell *cell;

	foreach(cell, strings)
		accumArrayResult(array, CStringGetTextDatum(lfirst(cell)), false, TEXTOID,
						 CurrentMemoryContext);
	return makeArrayResult(array, CurrentMemoryContext);
}
