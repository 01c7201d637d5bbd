/*
 * debezium.c
 *		What Debezium's change events say besides their rows.
 */
#include "postgres.h"

#include "utils/uuid.h"

#include "output/datum.h"
#include "sinks/sink.h"

/* What stands for a TOASTed value that an update has left alone. */
#define PLACEHOLDER "__debezium_unavailable_value"
#define PLACEHOLDER_LENGTH ((uint32) sizeof(PLACEHOLDER) - 1)

/* An array of UUIDs gets the one that Java derives from those bytes. */
#define PLACEHOLDER_UUID "b68a35a7-17ad-35b3-af2a-ae46edb4545a"
#define PLACEHOLDER_UUID_BYTES                                                         \
	"\xb6\x8a\x35\xa7\x17\xad\x35\xb3\xaf\x2a\xae\x46\xed\xb4\x54\x5a"

/* Bytes, as JSON has them. */
#define PLACEHOLDER_BASE64 "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="

#define PLACEHOLDER_HSTORE "{\"" PLACEHOLDER "\":\"" PLACEHOLDER "\"}"

/* No placeholder is larger than this as jsonb. */
#define PLACEHOLDER_JSONB_BYTES 512

static bool
has_bytes(const Value *value, const char *string)
{
	return (value->kind == VALUE_STRING || value->kind == VALUE_BYTES ||
			value->kind == VALUE_JSON_TEXT) &&
		   value->length == strlen(string) &&
		   memcmp(value->bytes, string, value->length) == 0;
}

/* An array of integers gets one for each byte. */
static bool
is_unavailable_array(const Value *items, uint32 count)
{
	if (count == 1)
		return has_bytes(items, PLACEHOLDER) || has_bytes(items, PLACEHOLDER_UUID) ||
			   (items->kind == VALUE_UUID &&
				memcmp(items->bytes, PLACEHOLDER_UUID_BYTES, UUID_LEN) == 0);
	for (uint32 i = 0; count == PLACEHOLDER_LENGTH && i < count; i++)
	{
		if (items[i].kind != VALUE_INTEGER || items[i].integer != PLACEHOLDER[i])
			return false;
	}
	return count == PLACEHOLDER_LENGTH;
}

static bool
is_unavailable_jsonb(const Jsonb *jsonb)
{
	static const char *const spellings[] = {
		"\"" PLACEHOLDER "\"", "[\"" PLACEHOLDER "\"]", "[\"" PLACEHOLDER_UUID "\"]",
		"{\"" PLACEHOLDER "\": \"" PLACEHOLDER "\"}",
		("[95, 95, 100, 101, 98, 101, 122, 105, 117, 109, 95, 117, 110, 97, 118, 97, "
		 "105, 108, 97, 98, 108, 101, 95, 118, 97, 108, 117, 101]")};
	bool found = false;
	char *spelled;

	if (VARSIZE(jsonb) > PLACEHOLDER_JSONB_BYTES ||
		(JB_ROOT_COUNT(jsonb) != 1 && JB_ROOT_COUNT(jsonb) != PLACEHOLDER_LENGTH))
		return false;
	spelled = JsonbToCString(NULL, unconstify(JsonbContainer *, &jsonb->root), 0);
	for (Size i = 0; i < lengthof(spellings); i++)
		found |= strcmp(spelled, spellings[i]) == 0;
	pfree(spelled);
	return found;
}

bool
is_unavailable_value(const Value *value)
{
	switch (value->kind)
	{
		case VALUE_ARRAY:
			return is_unavailable_array(value->items, value->length);
		case VALUE_MAP:
			return value->length == 2 && has_bytes(value->items, PLACEHOLDER);
		case VALUE_JSONB:
			return is_unavailable_jsonb(value->jsonb);
		default:
			return has_bytes(value, PLACEHOLDER) ||
				   has_bytes(value, PLACEHOLDER_HSTORE) ||
				   has_bytes(value, PLACEHOLDER_BASE64);
	}
}

static Value *
find_member(const Value *object, const char *name)
{
	DatumColumn column = {.field = name, .field_length = strlen(name)};

	return unconstify(Value *, datum_find_field(object, &column));
}

/* A delete's row is in "before", which this puts in the place of "after". */
bool
debezium_read_operation(Value *event, ChangeKind *kind, Failure *failure)
{
	const Value *operation;
	Value *before;
	Value *after;
	Value object;

	if (!value_as_object(event, &object, failure))
		return false;
	*event = object;
	operation = find_member(event, "op");
	if (operation == NULL || operation->kind != VALUE_STRING ||
		operation->length != 1 || strchr("crudt", operation->bytes[0]) == NULL)
		return fail(failure, ERRCODE_DATA_EXCEPTION,
					"value is not a change event: its \"op\" is not c, r, u, d or t");

	*kind = operation->bytes[0] == 'd'   ? CHANGE_DELETE
			: operation->bytes[0] == 't' ? CHANGE_TRUNCATE
										 : CHANGE_ROW;
	if (*kind == CHANGE_DELETE && (before = find_member(event, "before")) != NULL &&
		(after = find_member(event, "after")) != NULL)
		*after = *before;
	return true;
}
