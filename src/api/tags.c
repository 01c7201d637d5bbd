/*
 * tags.c
 *		Listing and changing the tags in a schema's text, whatever its format.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"

#include "formats/tags.h"
#include "registry/catalog.h"
#include "support/compat.h"

PG_FUNCTION_INFO_V1(registry_entities);
PG_FUNCTION_INFO_V1(registry_print_with_tags);

typedef struct Tagged
{
	const Format *format;
	const void *schema; /* parsed for this call alone */
	Entities entities;
} Tagged;

static Tagged
read_candidate(HeapTupleHeader row)
{
	StoredSchema candidate;
	Failure failure;
	Tagged result;

	if (!catalog_read_candidate(row, &candidate, &failure))
		failure_raise(&failure);
	result = (Tagged){.format = candidate.format, .schema = catalog_parse(&candidate)};
	if (result.format->tagging != NULL)
		result.format->tagging->list(result.schema, &result.entities);
	return result;
}

static Datum
text_or_null(const char *string, bool *is_null)
{
	*is_null = string == NULL;
	return string != NULL ? CStringGetTextDatum(string) : 0;
}

Datum
registry_entities(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	const List *entities = read_candidate(PG_GETARG_HEAPTUPLEHEADER(0)).entities.list;
	StringInfoData tags;
	int place = 0;

	initStringInfo(&tags);
	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < list_length(entities); i++)
	{
		const Entity *entity = list_nth(entities, i);
		Datum values[6];
		bool nulls[6] = {0};

		if (entity->target != ((const Entity *) list_nth(entities, place))->target)
			place = i;
		resetStringInfo(&tags);
		if (entity->tags != NULL)
			json_text_print(&tags, entity->tags, false);

		values[0] = Int32GetDatum(place);
		values[1] = CStringGetTextDatum(entity->is_field ? "sr_field" : "sr_record");
		values[2] = CStringGetTextDatum(entity->path);
		values[3] = text_or_null(entity->short_path, &nulls[3]);
		values[4] = text_or_null(entity->top_level_name, &nulls[4]);
		values[5] = text_or_null(entity->tags ? tags.data : NULL, &nulls[5]);
		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}

static bool
is_array_of_strings(const JsonNode *node)
{
	bool result = node->kind == JSON_KIND_ARRAY;

	for (int i = 0; result && i < node->count; i++)
		result = node->children[i].kind == JSON_KIND_STRING;
	return result;
}

Datum
registry_print_with_tags(PG_FUNCTION_ARGS)
{
	Tagged tagged = read_candidate(PG_GETARG_HEAPTUPLEHEADER(0));
	const char *given = text_to_cstring(PG_GETARG_TEXT_PP(1));
	Failure failure;
	const JsonNode *changes = json_text_parse(given, strlen(given), "tags", &failure);
	int64 above = list_length(tagged.entities.list);

	if (changes == NULL)
		failure_raise(&failure);
	for (int i = 0; i < changes->count; i++)
	{
		const JsonNode *change = &changes->children[i];
		int64 place;

		if (change->count != 2 || !json_text_int64(&change->children[0], &place) ||
			place < 0 || place >= above || !is_array_of_strings(&change->children[1]))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("invalid tags"),
					errdetail(
						"They are pairs of a place and strings, highest place first."));
		tagged.format->tagging->set(list_nth(tagged.entities.list, (int) place),
									&change->children[1]);
		above = place;
	}
	PG_RETURN_TEXT_P(
		cstring_to_text(tagged.format->print(tagged.schema, PRINT_STORED)));
}
