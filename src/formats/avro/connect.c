/*
 * connect.c
 *		The types that Kafka Connect and Debezium mark with "connect.name".
 */
#include "postgres.h"

#include "common/string.h"

#include "formats/avro/connect.h"

#define KAFKA "org.apache.kafka.connect.data."
#define DEBEZIUM_TIME "io.debezium.time."
#define DEBEZIUM_DATA "io.debezium.data."

static const struct
{
	const char *name;
	AvroKind carrier;
	ConnectType type;
} known_types[] = {
	{KAFKA "Date", AVRO_KIND_INT, {CONNECT_DATE}},
	{KAFKA "Time", AVRO_KIND_INT, {CONNECT_TIME, 3}},
	{KAFKA "Timestamp", AVRO_KIND_LONG, {CONNECT_TIMESTAMP, 3}},
	{KAFKA "Decimal", AVRO_KIND_BYTES, {CONNECT_DECIMAL}},
	{DEBEZIUM_TIME "Date", AVRO_KIND_INT, {CONNECT_DATE}},
	{DEBEZIUM_TIME "Time", AVRO_KIND_INT, {CONNECT_TIME, 3}},
	{DEBEZIUM_TIME "MicroTime", AVRO_KIND_LONG, {CONNECT_TIME, 6}},
	{DEBEZIUM_TIME "NanoTime", AVRO_KIND_LONG, {CONNECT_TIME, 9}},
	{DEBEZIUM_TIME "Timestamp", AVRO_KIND_LONG, {CONNECT_LOCAL_TIMESTAMP, 3}},
	{DEBEZIUM_TIME "MicroTimestamp", AVRO_KIND_LONG, {CONNECT_LOCAL_TIMESTAMP, 6}},
	{DEBEZIUM_TIME "NanoTimestamp", AVRO_KIND_LONG, {CONNECT_LOCAL_TIMESTAMP, 9}},
	{DEBEZIUM_TIME "MicroDuration", AVRO_KIND_LONG, {CONNECT_DURATION, 6}},
	{DEBEZIUM_TIME "MicroDuration", AVRO_KIND_DOUBLE, {CONNECT_DURATION, 6}},
	{DEBEZIUM_TIME "NanoDuration", AVRO_KIND_LONG, {CONNECT_DURATION, 9}},
	{DEBEZIUM_TIME "IsoDate", AVRO_KIND_STRING, {CONNECT_DATE_TEXT}},
	{DEBEZIUM_TIME "IsoTime", AVRO_KIND_STRING, {CONNECT_TIME_TEXT}},
	{DEBEZIUM_TIME "IsoTimestamp", AVRO_KIND_STRING, {CONNECT_LOCAL_TIMESTAMP_TEXT}},
	{DEBEZIUM_TIME "ZonedTime", AVRO_KIND_STRING, {CONNECT_ZONED_TIME}},
	{DEBEZIUM_TIME "ZonedTimestamp", AVRO_KIND_STRING, {CONNECT_ZONED_TIMESTAMP}},
	{DEBEZIUM_TIME "Interval", AVRO_KIND_STRING, {CONNECT_INTERVAL}},
	{DEBEZIUM_DATA "Json", AVRO_KIND_STRING, {CONNECT_JSON}},
	{DEBEZIUM_DATA "Uuid", AVRO_KIND_STRING, {CONNECT_UUID}},
	{DEBEZIUM_DATA "VariableScaleDecimal",
	 AVRO_KIND_RECORD,
	 {CONNECT_VARIABLE_DECIMAL}},
};

/* Connect's parameters are all strings. */
static bool
read_decimal_scale(const AvroType *type, int *scale)
{
	const char *text = json_text_string_member(
		json_text_member(type->json, "connect.parameters"), "scale");
	char *end;

	if (text == NULL)
		return false;
	errno = 0;
	*scale = strtoint(text, &end, 10);
	return errno == 0 && end != text && *end == '\0';
}

static bool
has_scale_and_value(const AvroType *record)
{
	return record->count == 2 && strcmp(record->fields[0].name, "scale") == 0 &&
		   record->fields[0].type->kind == AVRO_KIND_INT &&
		   strcmp(record->fields[1].name, "value") == 0 &&
		   record->fields[1].type->kind == AVRO_KIND_BYTES;
}

static bool
is_marked_as_json(const AvroType *type)
{
	const char *mark = avro_string_property(type, "pg.type");

	return type->kind == AVRO_KIND_STRING && mark != NULL &&
		   (strcmp(mark, "json") == 0 || strcmp(mark, "jsonb") == 0);
}

ConnectType
avro_connect_type(const AvroType *type)
{
	const ConnectType none = {CONNECT_NONE};
	const char *name = avro_string_property(type, "connect.name");

	if (type->logical != AVRO_LOGICAL_NONE)
		return none;
	if (name == NULL)
		return is_marked_as_json(type) ? (ConnectType){CONNECT_JSON} : none;
	for (Size i = 0; i < lengthof(known_types); i++)
	{
		ConnectType found = known_types[i].type;

		if (known_types[i].carrier != type->kind ||
			strcmp(known_types[i].name, name) != 0)
			continue;
		if (found.kind == CONNECT_DECIMAL && !read_decimal_scale(type, &found.scale))
			return none;
		if (found.kind == CONNECT_VARIABLE_DECIMAL && !has_scale_and_value(type))
			return none;
		return found;
	}
	return none;
}
