/*
 * value.c
 *		Looking inside Values as jsonb's operators would.
 */
#include "postgres.h"

#include "common/string.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "output/jsonb.h"
#include "output/value.h"

/* An index is what jsonb_extract_path() takes for one. */
ValuePath *
path_from_keys(const List *keys)
{
	ValuePath *path = palloc(offsetof(ValuePath, steps) +
							 list_length(keys) * sizeof(struct PathStep));

	path->count = 0;
	foreach_ptr(char, key, keys)
	{
		struct PathStep *step = &path->steps[path->count++];
		char *end;

		errno = 0;
		step->index = strtoint(key, &end, 10);
		step->is_index = end != key && *end == '\0' && errno == 0;
		step->key = key;
		step->length = (int) strlen(key);
	}
	return path;
}

bool
failure_in_path(Failure *failure, const ValuePath *path, int count)
{
	failure->has_path = true;
	while (count-- > 0)
		failure_in_field(failure, path->steps[count].key, path->steps[count].length);
	return false;
}

static bool
follow_jsonb(const Jsonb *jsonb, const ValuePath *path, int first, Value *out)
{
	JsonbValue root = {.type = jbvBinary,
					   .val.binary = {.len = (int) (VARSIZE(jsonb) - VARHDRSZ),
									  .data = (JsonbContainer *) &jsonb->root}};
	JsonbValue *found = &root;

	for (int i = first; i < path->count; i++)
	{
		const struct PathStep *step = &path->steps[i];
		JsonbContainer *container;
		uint32 position;

		if (found->type != jbvBinary || JsonContainerIsScalar(found->val.binary.data))
			return false;
		container = found->val.binary.data;
		if (JsonContainerIsObject(container))
			found =
				getKeyJsonValueFromContainer(container, step->key, step->length, NULL);
		else if (path_step_position(step, JsonContainerSize(container), &position))
			found = getIthJsonbValueFromContainer(container, position);
		else
			found = NULL;
		if (found == NULL)
			return false;
	}
	*out = (Value){.kind = VALUE_JSONB, .jsonb = JsonbValueToJsonb(found)};
	return true;
}

static const Value *
find_child(const Value *value, const struct PathStep *step)
{
	uint32 position;
	int slot;

	switch (value->kind)
	{
		case VALUE_RECORD:
		case VALUE_SPARSE_RECORD:
			slot = record_shape_find(value->record->shape, step->key, step->length);
			return slot < 0 ? NULL : &value->record->fields[slot];
		case VALUE_ARRAY:
			return path_step_position(step, value->length, &position)
					   ? &value->items[position]
					   : NULL;
		case VALUE_MAP:
			for (position = value->length; position > 0; position -= 2)
			{
				const Value *key = &value->items[position - 2];

				if (compare_jsonb_keys(key->bytes, key->length, step->key,
									   step->length) == 0)
					return key + 1;
			}
			return NULL;
		default:
			return NULL;
	}
}

bool
value_follow(const Value *value, const ValuePath *path, int first, Value *out)
{
	for (int i = first; i < path->count; i++)
	{
		if (value->kind == VALUE_JSONB)
			return follow_jsonb(value->jsonb, path, i, out);
		value = find_child(value, &path->steps[i]);
		if (value == NULL)
			return false;
	}
	*out = *value;
	return out->kind != VALUE_ABSENT;
}

/* A number of twelve bytes can print as 147,000 digits, and a character as six. */
static bool
prints_within_limit(Jsonb *jsonb)
{
	const Size always_small_enough = 20000;
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue item;
	Size size = 0;

	if (VARSIZE(jsonb) <= always_small_enough)
		return true;

	iterator = JsonbIteratorInit(&jsonb->root);
	while (size <= MAX_RESULT_BYTES &&
		   (token = JsonbIteratorNext(&iterator, &item, false)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		if (token != WJB_KEY && token != WJB_VALUE && token != WJB_ELEM)
			continue;
		if (item.type == jbvNumeric)
		{
			char *digits = DatumGetCString(
				DirectFunctionCall1(numeric_out, NumericGetDatum(item.val.numeric)));

			size += strlen(digits);
			pfree(digits);
		}
		for (int i = 0; item.type == jbvString && i < item.val.string.len; i++)
			size += (uint8) item.val.string.val[i] < ' ' ? strlen("\\u0001") : 1;
	}
	return size <= MAX_RESULT_BYTES;
}

text *
jsonb_to_json_text(Jsonb *jsonb, Failure *failure)
{
	StringInfoData printed;
	text *result;

	if (!prints_within_limit(jsonb))
	{
		fail_too_large(failure);
		return NULL;
	}
	initStringInfo(&printed);
	JsonbToCString(&printed, &jsonb->root, (int) VARSIZE(jsonb));
	result = cstring_to_text_with_len(printed.data, printed.len);
	pfree(printed.data);
	return result;
}

text *
value_to_text(const Value *value, Failure *failure)
{
	Jsonb *jsonb;

	if (value->kind == VALUE_STRING)
		return cstring_to_text_with_len(value->bytes, (int) value->length);
	if (value->kind == VALUE_INTEGER)
	{
		char digits[MAXINT8LEN + 1];

		return cstring_to_text_with_len(digits, pg_lltoa(value->integer, digits));
	}

	jsonb = value_to_jsonb(value, failure);
	if (jsonb == NULL)
		return NULL;
	if (JB_ROOT_IS_SCALAR(jsonb) && JBE_ISSTRING(jsonb->root.children[0]))
		return cstring_to_text_with_len((char *) &jsonb->root.children[1],
										JBE_OFFLENFLD(jsonb->root.children[0]));
	return jsonb_to_json_text(jsonb, failure);
}

bool
value_is_null(const Value *value)
{
	if (value->kind == VALUE_JSONB)
		return JB_ROOT_IS_SCALAR(value->jsonb) &&
			   JBE_ISNULL(value->jsonb->root.children[0]);
	return value->kind == VALUE_NULL;
}
