/*
 * logical.c
 *		Recognizing logical types.
 *
 * One that is unknown, or wrong for its type, is no error: the specification has
 * readers fall back to the underlying type.
 */
#include "postgres.h"

#include <math.h>

#include "formats/avro/schema.h"

static const struct
{
	const char *name;
	AvroKind carrier;
	AvroLogical logical;
	int scale;
	int size; /* of a fixed */
} plain_types[] = {
	{"big-decimal", AVRO_KIND_BYTES, AVRO_LOGICAL_BIG_DECIMAL},
	{"uuid", AVRO_KIND_STRING, AVRO_LOGICAL_UUID},
	{"uuid", AVRO_KIND_FIXED, AVRO_LOGICAL_UUID, .size = 16},
	{"duration", AVRO_KIND_FIXED, AVRO_LOGICAL_DURATION, .size = 12},
	{"date", AVRO_KIND_INT, AVRO_LOGICAL_DATE},
	{"time-millis", AVRO_KIND_INT, AVRO_LOGICAL_TIME, 3},
	{"time-micros", AVRO_KIND_LONG, AVRO_LOGICAL_TIME, 6},
	{"timestamp-millis", AVRO_KIND_LONG, AVRO_LOGICAL_TIMESTAMP, 3},
	{"timestamp-micros", AVRO_KIND_LONG, AVRO_LOGICAL_TIMESTAMP, 6},
	{"timestamp-nanos", AVRO_KIND_LONG, AVRO_LOGICAL_TIMESTAMP, 9},
	{"local-timestamp-millis", AVRO_KIND_LONG, AVRO_LOGICAL_LOCAL_TIMESTAMP, 3},
	{"local-timestamp-micros", AVRO_KIND_LONG, AVRO_LOGICAL_LOCAL_TIMESTAMP, 6},
	{"local-timestamp-nanos", AVRO_KIND_LONG, AVRO_LOGICAL_LOCAL_TIMESTAMP, 9},
};

/* The most decimal digits that the type can always hold. */
static int64
max_precision(const AvroType *type)
{
	if (type->kind == AVRO_KIND_FIXED)
		return (int64) Min(floor(log10(2) * (8.0 * type->count - 1)), PG_INT32_MAX);
	return type->kind == AVRO_KIND_BYTES ? PG_INT32_MAX : 0;
}

static void
read_decimal(AvroType *type)
{
	const JsonNode *scale_json = json_text_member(type->json, "scale");
	int64 precision;
	int64 scale = 0;

	if (!json_text_int64(json_text_member(type->json, "precision"), &precision) ||
		(scale_json != NULL && !json_text_int64(scale_json, &scale)))
		return;
	if (precision < 1 || precision > max_precision(type) || scale < 0 ||
		scale > precision)
		return;
	type->logical = AVRO_LOGICAL_DECIMAL;
	type->precision = (int) precision;
	type->scale = (int) scale;
}

void
avro_read_logical_type(AvroType *type)
{
	const char *name = avro_string_property(type, "logicalType");

	if (name == NULL)
		return;
	if (strcmp(name, "decimal") == 0)
		read_decimal(type);
	for (Size i = 0; i < lengthof(plain_types); i++)
	{
		if (plain_types[i].carrier == type->kind &&
			plain_types[i].size == type->count &&
			strcmp(plain_types[i].name, name) == 0)
		{
			type->logical = plain_types[i].logical;
			type->scale = plain_types[i].scale;
		}
	}
}
