/*
 * writer.c
 *		The walk over jsonb for formats that describe themselves.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/fmgrprotos.h"

#include "formats/binary/writer.h"
#include "support/bounds.h"

typedef struct Writing
{
	const BinaryWriter *writer;
	StringInfo out;
	Failure *failure;
} Writing;

static void
classify_number(Item *item)
{
	char *text = DatumGetCString(
		DirectFunctionCall1(numeric_out, NumericGetDatum(item->value->val.numeric)));
	bool negative = text[0] == '-';
	char *rest;

	errno = 0;
	item->size = strtou64(text + negative, &rest, 10) - negative;
	if (errno == 0 && *rest == '\0' && (!negative || item->size <= PG_INT64_MAX))
		item->kind = negative ? ITEM_NEGATIVE : ITEM_NATURAL;
	else
	{
		double real = strtod(text, NULL);

		memcpy(&item->size, &real, sizeof(real));
		item->kind = isfinite(real) && input_real_is_exact(item->value, real, false)
						 ? ITEM_DOUBLE
						 : ITEM_DECIMAL;
	}
	pfree(text);
}

static bool write_item(const Writing *writing, Item *item, int depth);

static bool
write_container(const Writing *writing, Item *item, int depth)
{
	bool is_object = input_is_object(item->value);
	InputItems keys;
	InputItems values;
	int head_end;

	if (depth > MAX_NESTING)
		return fail_too_deep(writing->failure);
	check_stack_depth();
	item->kind = is_object ? ITEM_OBJECT : ITEM_ARRAY;
	item->size = is_object ? input_members(item->value, &keys, &values)
						   : input_elements(item->value, &values);
	if (!writing->writer->write(writing->out, item, writing->failure))
		return false;
	head_end = writing->out->len;

	for (uint32 i = 0; i < item->size; i++)
	{
		JsonbValue key;
		JsonbValue value;
		Item child = {.value = &value, .key = is_object ? &key : NULL, .index = i};

		input_next(&values, &value);
		if (is_object)
			input_next(&keys, &key);
		if (is_object && !input_text(&key, writing->failure))
			return false;
		if (!write_item(writing, &child, depth))
			return is_object ? failure_in_field(writing->failure, key.val.string.val,
												key.val.string.len)
							 : failure_in_element(writing->failure, i);
	}
	if (writing->writer->close != NULL)
		writing->writer->close(writing->out, head_end);
	return true;
}

static bool
write_item(const Writing *writing, Item *item, int depth)
{
	const JsonbValue *value = item->value;

	CHECK_FOR_INTERRUPTS();
	switch (value->type)
	{
		case jbvNull:
			item->kind = ITEM_NULL;
			break;
		case jbvBool:
			item->kind = value->val.boolean ? ITEM_TRUE : ITEM_FALSE;
			break;
		case jbvNumeric:
			classify_number(item);
			break;
		case jbvString:
			item->kind = ITEM_STRING;
			item->size = value->val.string.len;
			if (!input_text(value, writing->failure))
				return false;
			break;
		default:
			return write_container(writing, item, depth + 1);
	}
	return writing->writer->write(writing->out, item, writing->failure) &&
		   ((Size) writing->out->len <= MAX_RESULT_BYTES ||
			fail_too_large(writing->failure));
}

bool
binary_write(const BinaryWriter *writer, const Jsonb *value, StringInfo out,
			 Failure *failure)
{
	JsonbValue root;

	input_root(value, &root);
	if (write_item(&(Writing){writer, out, failure},
				   &(Item){.value = &root, .index = -1}, 0))
		return true;
	failure->has_path = true;
	return false;
}
