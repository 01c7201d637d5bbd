/*
 * arguments.c
 *		Arguments and results that several SQL functions share.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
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

List *
strings_from_array(ArrayType *array)
{
	List *strings = NIL;
	Datum *elements;
	int count;

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &elements, NULL, &count);
	for (int i = 0; i < count; i++)
		strings = lappend(strings, TextDatumGetCString(elements[i]));
	pfree(elements);
	return strings;
}

ValuePath *
path_from_array(ArrayType *array)
{
	return array_contains_nulls(array) ? NULL
									   : path_from_keys(strings_from_array(array));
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
