/*
 * normalize.c
 *		A field's default as Confluent normalizes it.
 *
 * It prints what Avro Java's Field.defaultVal() makes of the default. That reads it
 * as a union's first branch, whichever it fits, and gives up on a number or a string
 * of the wrong kind. Where Java would throw, the value stays as it is.
 */
#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"
#include "miscadmin.h"

#include "formats/avro/normalize.h"

static const JsonNode *
as_floating(AvroKind kind, const JsonNode *number)
{
	JsonNode *result = palloc(sizeof(JsonNode));
	double value = strtod(number->text, NULL);
	char *digits = kind == AVRO_KIND_FLOAT ? float_to_shortest_decimal((float) value)
										   : double_to_shortest_decimal(value);

	*result = *number;
	if (strchr(digits, 'I') != NULL)
		result->kind = JSON_KIND_STRING;
	else if (strcmp(number->text, "-0") == 0)
		digits = "0.0";
	else if (strpbrk(digits, ".e") == NULL)
		digits = psprintf("%s.0", digits);
	result->text = digits;
	result->length = (int) strlen(digits);
	return result;
}

static const JsonNode *
normalize_number(AvroKind kind, const JsonNode *number)
{
	int64 integer;
	bool is_integer = json_text_int64(number, &integer);

	if (!is_integer && strpbrk(number->text, ".eE") == NULL)
		return NULL;
	if (kind == AVRO_KIND_FLOAT || kind == AVRO_KIND_DOUBLE)
		return as_floating(kind, number);
	return is_integer && (kind == AVRO_KIND_INT || kind == AVRO_KIND_LONG) ? number
																		   : NULL;
}

static const JsonNode *
normalize_string(const AvroType *type, const JsonNode *string)
{
	Walk walk = {0};

	/* That lets a float keep "NaN" and the infinities. */
	return avro_default_fits(&walk, type, string) ? string : NULL;
}

/* NULL if the container's type says nothing of this child. */
static const AvroType *
child_type(const AvroType *type, const JsonNode *container, const JsonNode *child)
{
	int position;

	if (type->kind ==
		(container->kind == JSON_KIND_ARRAY ? AVRO_KIND_ARRAY : AVRO_KIND_MAP))
		return type->element;
	if (type->kind != AVRO_KIND_RECORD || container->kind != JSON_KIND_OBJECT)
		return NULL;
	position = avro_find_member(type, child->key, child->key_length);
	return position >= 0 ? type->fields[position].type : NULL;
}

static const JsonNode *
normalize_container(const AvroType *type, const JsonNode *container)
{
	JsonNode *result = palloc(sizeof(JsonNode));

	*result = *container;
	result->children = palloc(container->count * sizeof(JsonNode));
	for (int i = 0; i < container->count; i++)
	{
		const JsonNode *child = &container->children[i];
		const AvroType *inner = child_type(type, container, child);
		const JsonNode *normalized =
			inner ? avro_normalize_default(inner, child) : NULL;

		result->children[i] = normalized ? *normalized : *child;
	}
	return result;
}

const JsonNode *
avro_normalize_default(const AvroType *type, const JsonNode *value)
{
	CHECK_FOR_INTERRUPTS();
	check_stack_depth();

	if (type->kind == AVRO_KIND_UNION && type->count > 0)
		type = type->branches[0];

	switch (value->kind)
	{
		case JSON_KIND_NUMBER:
			return normalize_number(type->kind, value);
		case JSON_KIND_STRING:
			return normalize_string(type, value);
		case JSON_KIND_ARRAY:
		case JSON_KIND_OBJECT:
			return normalize_container(type, value);
		default:
			return value;
	}
}
