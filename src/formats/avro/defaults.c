/*
 * defaults.c
 *		Whether a field's default is a value of its type, by Avro Java's rules.
 *
 * Those look at the kind of JSON and at the range of integers, and no further: an
 * enum or a fixed takes any string.
 */
#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"

#include "formats/avro/schema.h"
#include "support/walk.h"

typedef struct DefaultCheck
{
	Walk *walk;

	/* Java takes a quoted float only as the whole default of a float field. */
	bool nested_quoted_floats;
} DefaultCheck;

enum
{
	UNCHECKED,
	FITS,
	DOES_NOT_FIT
};

static bool fits(DefaultCheck *check, const AvroType *type, const JsonNode *value);

static bool
is_floating(const AvroType *type)
{
	return type->kind == AVRO_KIND_FLOAT || type->kind == AVRO_KIND_DOUBLE;
}

static bool
is_not_finite(const JsonNode *value)
{
	return value->kind == JSON_KIND_STRING &&
		   strlen(value->text) == (Size) value->length &&
		   (strcmp(value->text, "NaN") == 0 || strcmp(value->text, "Infinity") == 0 ||
			strcmp(value->text, "-Infinity") == 0);
}

/* What Java's Double.parseDouble() takes. */
static bool
read_java_double(const JsonNode *string, double *out)
{
	static const char space[] = " \t\n\v\f\r";
	const char *start = string->text + strspn(string->text, space);
	const char *digits = start + (*start == '+' || *start == '-');
	const char *word = *digits == 'N' ? "NaN" : "Infinity";
	char *end;

	*out = strtod(start, &end);
	if (end == start)
		return false;
	if (*digits == '.' || (*digits >= '0' && *digits <= '9'))
		end += *end != '\0' && strchr("fFdD", *end) != NULL;
	else if (end != digits + strlen(word) || strncmp(digits, word, strlen(word)) != 0)
		return false;
	return end + strspn(end, space) == string->text + string->length;
}

const JsonNode *
avro_read_default(const AvroField *field)
{
	const JsonNode *value = json_text_member(field->json, "default");
	JsonNode *converted;
	double number;

	if (value == NULL || value->kind != JSON_KIND_STRING || !is_floating(field->type) ||
		!read_java_double(value, &number))
		return value;

	converted = palloc0(sizeof(JsonNode));
	converted->kind = isfinite(number) ? JSON_KIND_NUMBER : JSON_KIND_STRING;
	converted->text = double_to_shortest_decimal(number);
	if (isfinite(number) && strpbrk(converted->text, ".e") == NULL)
		converted->text = psprintf("%s.0", converted->text);
	converted->length = (int) strlen(converted->text);
	return converted;
}

static bool
own_default_fits(DefaultCheck *check, const AvroField *field)
{
	const JsonNode *value = field->default_value;

	return value != NULL && ((is_floating(field->type) && is_not_finite(value)) ||
							 fits(check, field->type, value));
}

static bool
record_fits(DefaultCheck *check, const AvroType *record, const JsonNode *object)
{
	bool *given = palloc0(record->count * sizeof(bool));
	bool result = true;

	walk_step(check->walk, record->count + object->count);
	for (int i = 0; result && i < object->count; i++)
	{
		const JsonNode *member = &object->children[i];
		int position = avro_find_member(record, member->key, member->key_length);

		if (position >= 0)
		{
			given[position] = true;
			result = fits(check, record->fields[position].type, member);
		}
	}
	for (int i = 0; result && i < record->count; i++)
		result = given[i] || own_default_fits(check, &record->fields[i]);
	pfree(given);
	return result;
}

static bool
object_fits_record(DefaultCheck *check, const AvroType *record, const JsonNode *object)
{
	int *verdict = walk_note(check->walk, record, object);

	if (*verdict == UNCHECKED)
	{
		/* A default that is met again inside itself has no end. */
		*verdict = DOES_NOT_FIT;
		if (record_fits(check, record, object))
			*verdict = FITS;
	}
	return *verdict == FITS;
}

static bool
elements_fit(DefaultCheck *check, const AvroType *element, const JsonNode *container)
{
	for (int i = 0; i < container->count; i++)
	{
		if (!fits(check, element, &container->children[i]))
			return false;
	}
	return true;
}

static bool
fits(DefaultCheck *check, const AvroType *type, const JsonNode *value)
{
	int64 integer;

	walk_step(check->walk, 1);
	switch (type->kind)
	{
		case AVRO_KIND_NULL:
			return value->kind == JSON_KIND_NULL;
		case AVRO_KIND_BOOLEAN:
			return value->kind == JSON_KIND_TRUE || value->kind == JSON_KIND_FALSE;
		case AVRO_KIND_INT:
			return json_text_int64(value, &integer) && integer == (int32) integer;
		case AVRO_KIND_LONG:
			return json_text_int64(value, &integer);
		case AVRO_KIND_FLOAT:
		case AVRO_KIND_DOUBLE:
			return value->kind == JSON_KIND_NUMBER ||
				   (check->nested_quoted_floats && is_not_finite(value));
		case AVRO_KIND_BYTES:
		case AVRO_KIND_STRING:
		case AVRO_KIND_ENUM:
		case AVRO_KIND_FIXED:
			return value->kind == JSON_KIND_STRING;
		case AVRO_KIND_ARRAY:
			return value->kind == JSON_KIND_ARRAY &&
				   elements_fit(check, type->element, value);
		case AVRO_KIND_MAP:
			return value->kind == JSON_KIND_OBJECT &&
				   elements_fit(check, type->element, value);
		case AVRO_KIND_RECORD:
			return value->kind == JSON_KIND_OBJECT &&
				   object_fits_record(check, type, value);
		case AVRO_KIND_UNION:
			for (int i = 0; i < type->count; i++)
			{
				if (fits(check, type->branches[i], value))
					return true;
			}
			break;
	}
	return false;
}

bool
avro_default_fits(Walk *walk, const AvroType *type, const JsonNode *value)
{
	DefaultCheck check = {.walk = walk, .nested_quoted_floats = true};

	return fits(&check, type, value);
}

const AvroField *
avro_find_bad_default(const List *records)
{
	Walk walk = {0};
	DefaultCheck check = {.walk = &walk, .nested_quoted_floats = false};
	const AvroField *bad = NULL;

	for (int i = 0; bad == NULL && i < list_length(records); i++)
	{
		const AvroType *record = list_nth(records, i);

		for (int j = 0; bad == NULL && j < record->count; j++)
		{
			const AvroField *field = &record->fields[j];

			if (field->default_value != NULL && !own_default_fits(&check, field))
				bad = field;
		}
	}
	hash_destroy(walk.pairs);
	return bad;
}
