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

bool
avro_is_from_connect(const AvroType *type)
{
	return avro_string_property(type, "connect.name") != NULL;
}

/*
 * The JDBC driver stands for infinity with two huge counts of milliseconds. Debezium
 * has passed them on as they are, taken them as microseconds, clamped them to a long,
 * and cut their days to an int, each in some version or mode.
 */
static int
sign_of_infinite_count(const Value *value)
{
	static const struct
	{
		int finest_scale; /* in finer units, the same numbers are ordinary instants */
		int64 positive;
		int64 negative;
	} counts[] = {
		{0, -2147472692, -2147472691},
		{0, 2146033979, -2147472691},
		{0, -622191234, -625821272},
		{0, -622191233, -625821271},
		{3, INT64CONST(9223372036825200), INT64CONST(-9223372036832400)},
		{6, INT64CONST(9223372036825200000), INT64CONST(-9223372036832400000)},
		{9, PG_INT64_MAX, PG_INT64_MIN}};

	for (Size i = 0; i < lengthof(counts); i++)
	{
		if (value->scale <= counts[i].finest_scale &&
			(value->integer == counts[i].positive ||
			 value->integer == counts[i].negative))
			return value->integer == counts[i].positive ? 1 : -1;
	}
	return 0;
}

void
connect_recognize_infinity(Value *value)
{
	/* How those same values start when they are written in ISO 8601. */
	static const char *const texts[][2] = {{"+292278994-08-1", "infinity"},
										   {"-292275055-05-1", "-infinity"},
										   {"+292269055-12-0", "-infinity"},
										   {"+294247-01-10T04:00:25.2", "infinity"},
										   {"-290308-12-21T19:59:27.6", "-infinity"},
										   {"+5877611-06-21", "infinity"},
										   {"-5877611-06-21", "infinity"},
										   {"-5877611-06-22", "-infinity"}};
	int sign;

	if (value->kind == VALUE_STRING)
	{
		for (Size i = 0; i < lengthof(texts); i++)
		{
			if (value->length >= strlen(texts[i][0]) &&
				memcmp(value->bytes, texts[i][0], strlen(texts[i][0])) == 0)
				*value = (Value){.kind = VALUE_STRING,
								 .length = strlen(texts[i][1]),
								 .bytes = texts[i][1]};
		}
	}
	else if (value->kind != VALUE_NUL_STRING &&
			 (sign = sign_of_infinite_count(value)) != 0)
		*value = (Value){
			.kind = VALUE_INFINITY, .scale = (int16) sign, .integer = value->integer};
}
