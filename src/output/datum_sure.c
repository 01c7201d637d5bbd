/*
 * datum_sure.c
 *		Knowing that a value fits a type, without converting it.
 *
 * A view must know whether every column of a row fits, even if a query reads only one.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/uuid.h"

#include "output/datum_target.h"

#define KIND(name) (UINT32_C(1) << VALUE_##name)

/* About 950 years either side of 1970. */
#define NEAR_SECONDS INT64CONST(30000000000)

StaticAssertDecl(VALUE_ABSENT < 32, "every kind must have a bit");

uint32
datum_plain_kinds(const DatumTarget *target)
{
	uint32 kinds = KIND(NULL) | KIND(ABSENT);

	if (OidIsValid(target->domain))
		return 0;
	if (target->type == BOOLOID)
		return kinds | KIND(FALSE) | KIND(TRUE);
	if (target->type == INT8OID && FLOAT8PASSBYVAL)
		return kinds | KIND(INTEGER);
	if (target->type == FLOAT8OID && FLOAT8PASSBYVAL)
		return kinds | KIND(DOUBLE);
	return kinds;
}

uint32
datum_sure_kinds(const DatumTarget *target)
{
	uint32 kinds = datum_plain_kinds(target);

	switch (OidIsValid(target->domain) ? InvalidOid : target->type)
	{
		case FLOAT4OID:
			return kinds | KIND(FLOAT);
		case NUMERICOID:
			return target->typmod >= 0 ? kinds : kinds | KIND(DECIMAL) | KIND(INTEGER);
		case TEXTOID:
			return kinds | KIND(STRING);
		case BYTEAOID:
			return kinds | KIND(BYTES);
		case UUIDOID:
			return kinds | KIND(UUID);
		case JSONBOID:
			return ~(KIND(JSON_TEXT) | KIND(NUL_STRING));
		default:
			return kinds;
	}
}

/* An element of jsonb could be an array itself, which would add a dimension. */
static bool
is_sure_array(const Value *array, const DatumTarget *element)
{
	uint32 kinds = element->type != JSONBOID ? datum_sure_kinds(element) : 0;

	for (uint32 i = 0; i < array->length; i++)
	{
		if ((kinds >> array->items[i].kind & 1) == 0)
			return false;
	}
	return true;
}

static bool
is_near_instant(const Value *instant)
{
	int64 most = NEAR_SECONDS * (instant->scale >= 6   ? 1000000
								 : instant->scale == 3 ? 1000
													   : 1);

	return instant->integer > -most && instant->integer < most;
}

bool
datum_is_sure(const Value *value, const DatumTarget *target)
{
	char uuid[UUID_LEN];

	if (OidIsValid(target->domain))
		return false;
	switch (value->kind)
	{
		case VALUE_INTEGER:
			return target->type == INT4OID && value->integer == (int32) value->integer;
		case VALUE_TIMESTAMP:
		case VALUE_LOCAL_TIMESTAMP:
			return (target->type == TIMESTAMPTZOID || target->type == TIMESTAMPOID) &&
				   is_near_instant(value);
		case VALUE_STRING:
			return target->type == UUIDOID && value_to_uuid(value, uuid);
		case VALUE_ARRAY:
			return target->element != NULL && is_sure_array(value, target->element);
		default:
			return false;
	}
}
