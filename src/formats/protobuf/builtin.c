/*
 * builtin.c
 *		The files that clients import without registering them.
 */
#include "postgres.h"

#include "formats/protobuf/schema.h"

#define GOOGLE_TYPE "syntax = 'proto3'; package google.type;"
#define CONFLUENT_TYPE "syntax = 'proto3'; package confluent.type;"

#define MAX_WELL_KNOWN_FIELDS 6

const BuiltInFile protobuf_built_in_files[] = {
	{"google/protobuf/any.proto"},
	{"google/protobuf/api.proto", protobuf_api_proto},
	{"google/protobuf/descriptor.proto", protobuf_descriptor_proto},
	{"google/protobuf/duration.proto"},
	{"google/protobuf/empty.proto"},
	{"google/protobuf/field_mask.proto"},
	{"google/protobuf/source_context.proto"},
	{"google/protobuf/struct.proto"},
	{"google/protobuf/timestamp.proto"},
	{"google/protobuf/type.proto", protobuf_type_proto},
	{"google/protobuf/wrappers.proto"},

	/* Their package has so short a name that a schema may well use it for a type. */
	{"google/protobuf/cpp_features.proto", protobuf_cpp_features_proto, true},
	{"google/protobuf/go_features.proto", protobuf_go_features_proto, true},
	{"google/protobuf/java_features.proto", protobuf_java_features_proto, true},

	{"google/type/calendar_period.proto", GOOGLE_TYPE
	 "enum CalendarPeriod { CALENDAR_PERIOD_UNSPECIFIED = 0; DAY = 1; WEEK = 2;"
	 "  FORTNIGHT = 3; MONTH = 4; QUARTER = 5; HALF = 6; YEAR = 7; }"},
	{"google/type/color.proto",
	 GOOGLE_TYPE "import 'google/protobuf/wrappers.proto';"
				 "message Color { float red = 1; float green = 2; float blue = 3;"
				 "  google.protobuf.FloatValue alpha = 4; }"},
	{"google/type/date.proto",
	 GOOGLE_TYPE "message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"},
	{"google/type/datetime.proto", GOOGLE_TYPE
	 "import 'google/protobuf/duration.proto';"
	 "message DateTime { int32 year = 1; int32 month = 2; int32 day = 3;"
	 "  int32 hours = 4; int32 minutes = 5; int32 seconds = 6; int32 nanos = 7;"
	 "  oneof time_offset {"
	 "    google.protobuf.Duration utc_offset = 8; TimeZone time_zone = 9; } }"
	 "message TimeZone { string id = 1; string version = 2; }"},
	{"google/type/dayofweek.proto", GOOGLE_TYPE
	 "enum DayOfWeek { DAY_OF_WEEK_UNSPECIFIED = 0; MONDAY = 1; TUESDAY = 2;"
	 "  WEDNESDAY = 3; THURSDAY = 4; FRIDAY = 5; SATURDAY = 6; SUNDAY = 7; }"},
	{"google/type/decimal.proto", GOOGLE_TYPE "message Decimal { string value = 1; }"},
	{"google/type/expr.proto",
	 GOOGLE_TYPE "message Expr { string expression = 1; string title = 2;"
				 "  string description = 3; string location = 4; }"},
	{"google/type/fraction.proto",
	 GOOGLE_TYPE "message Fraction { int64 numerator = 1; int64 denominator = 2; }"},
	{"google/type/interval.proto",
	 GOOGLE_TYPE "import 'google/protobuf/timestamp.proto';"
				 "message Interval { google.protobuf.Timestamp start_time = 1;"
				 "  google.protobuf.Timestamp end_time = 2; }"},
	{"google/type/latlng.proto",
	 GOOGLE_TYPE "message LatLng { double latitude = 1; double longitude = 2; }"},
	{"google/type/localized_text.proto", GOOGLE_TYPE
	 "message LocalizedText { string text = 1; string language_code = 2; }"},
	{"google/type/money.proto", GOOGLE_TYPE
	 "message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }"},
	{"google/type/month.proto", GOOGLE_TYPE
	 "enum Month { MONTH_UNSPECIFIED = 0; JANUARY = 1; FEBRUARY = 2; MARCH = 3;"
	 "  APRIL = 4; MAY = 5; JUNE = 6; JULY = 7; AUGUST = 8; SEPTEMBER = 9;"
	 "  OCTOBER = 10; NOVEMBER = 11; DECEMBER = 12; }"},
	{"google/type/phone_number.proto",
	 GOOGLE_TYPE "message PhoneNumber {"
				 "  message ShortCode { string region_code = 1; string number = 2; }"
				 "  oneof kind { string e164_number = 1; ShortCode short_code = 2; }"
				 "  string extension = 3; }"},
	{"google/type/postal_address.proto", GOOGLE_TYPE
	 "message PostalAddress { int32 revision = 1; string region_code = 2;"
	 "  string language_code = 3; string postal_code = 4; string sorting_code = 5;"
	 "  string administrative_area = 6; string locality = 7; string sublocality = 8;"
	 "  repeated string address_lines = 9; repeated string recipients = 10;"
	 "  string organization = 11; }"},
	{"google/type/quaternion.proto", GOOGLE_TYPE
	 "message Quaternion { double x = 1; double y = 2; double z = 3; double w = 4; }"},
	{"google/type/timeofday.proto", GOOGLE_TYPE
	 "message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3;"
	 "  int32 nanos = 4; }"},

	{"confluent/meta.proto",
	 "syntax = 'proto3'; package confluent;"
	 "import 'google/protobuf/descriptor.proto';"
	 "message Meta { string doc = 1; map<string, string> params = 2;"
	 "  repeated string tags = 3; }"
	 "extend google.protobuf.FileOptions { Meta file_meta = 1088; }"
	 "extend google.protobuf.MessageOptions { Meta message_meta = 1088; }"
	 "extend google.protobuf.FieldOptions { Meta field_meta = 1088; }"
	 "extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }"
	 "extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; }"},
	{"confluent/type/decimal.proto", CONFLUENT_TYPE
	 "message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"},
	{"confluent/type/variant.proto",
	 CONFLUENT_TYPE "message Variant { bytes metadata = 1; bytes value = 2; }"},

	/* The path under which the Python and JavaScript clients know Decimal. */
	{"confluent/types/decimal.proto",
	 CONFLUENT_TYPE "import public 'confluent/type/decimal.proto';"},
	{NULL},
};

/* A reference can redefine these types, so their fields are checked too. */
static const struct WellKnownType
{
	const char *name;
	WellKnown kind;
	bool repeated;
	ProtoType fields[MAX_WELL_KNOWN_FIELDS + 1]; /* numbered from 1 */
} well_known_types[] = {
	{"google.protobuf.Timestamp",
	 WELL_KNOWN_TIMESTAMP,
	 false,
	 {PROTO_INT64, PROTO_INT32}},
	{"google.protobuf.Duration",
	 WELL_KNOWN_DURATION,
	 false,
	 {PROTO_INT64, PROTO_INT32}},
	{"google.protobuf.FieldMask", WELL_KNOWN_FIELD_MASK, true, {PROTO_STRING}},
	{"google.protobuf.Any", WELL_KNOWN_ANY, false, {PROTO_STRING, PROTO_BYTES}},
	{"google.protobuf.Struct", WELL_KNOWN_WRAPPER, true, {PROTO_MESSAGE}},
	{"google.protobuf.ListValue", WELL_KNOWN_WRAPPER, true, {PROTO_MESSAGE}},
	{"google.protobuf.Value",
	 WELL_KNOWN_VALUE,
	 false,
	 {PROTO_ENUM, PROTO_DOUBLE, PROTO_STRING, PROTO_BOOL, PROTO_MESSAGE,
	  PROTO_MESSAGE}},
	{"google.protobuf.DoubleValue", WELL_KNOWN_WRAPPER, false, {PROTO_DOUBLE}},
	{"google.protobuf.FloatValue", WELL_KNOWN_WRAPPER, false, {PROTO_FLOAT}},
	{"google.protobuf.Int64Value", WELL_KNOWN_WRAPPER, false, {PROTO_INT64}},
	{"google.protobuf.UInt64Value", WELL_KNOWN_WRAPPER, false, {PROTO_UINT64}},
	{"google.protobuf.Int32Value", WELL_KNOWN_WRAPPER, false, {PROTO_INT32}},
	{"google.protobuf.UInt32Value", WELL_KNOWN_WRAPPER, false, {PROTO_UINT32}},
	{"google.protobuf.BoolValue", WELL_KNOWN_WRAPPER, false, {PROTO_BOOL}},
	{"google.protobuf.StringValue", WELL_KNOWN_WRAPPER, false, {PROTO_STRING}},
	{"google.protobuf.BytesValue", WELL_KNOWN_WRAPPER, false, {PROTO_BYTES}},
	{"confluent.type.Decimal",
	 WELL_KNOWN_DECIMAL,
	 false,
	 {PROTO_BYTES, PROTO_UINT32, PROTO_INT32}},
};

const BuiltInFile *
protobuf_find_built_in(const char *path)
{
	for (const BuiltInFile *file = protobuf_built_in_files; file->path != NULL; file++)
	{
		if (strcmp(file->path, path) == 0)
			return file;
	}
	return NULL;
}

static bool
has_fields_of(const ProtoMessage *message, const struct WellKnownType *type)
{
	int count = 0;

	foreach_ptr(ProtoField, field, message->members)
	{
		if (count == MAX_WELL_KNOWN_FIELDS || field->type != type->fields[count] ||
			field->number != count + 1 ||
			field->label != (type->repeated ? LABEL_REPEATED : LABEL_NONE) ||
			(field->oneof != NULL) != (type->kind == WELL_KNOWN_VALUE) ||
			field->extendee != NULL ||
			(field->message != NULL && type->kind == WELL_KNOWN_VALUE &&
			 field->message->well_known != WELL_KNOWN_WRAPPER))
			return false;
		count++;
	}
	return type->fields[count] == PROTO_NAMED;
}

static WellKnown
classify(const ProtoMessage *message)
{
	char *name = proto_full_name(&message->element);
	WellKnown kind = WELL_KNOWN_NONE;

	for (Size i = 0; i < lengthof(well_known_types); i++)
	{
		if (strcmp(name, well_known_types[i].name) == 0 &&
			has_fields_of(message, &well_known_types[i]))
			kind = well_known_types[i].kind;
	}
	pfree(name);
	return kind;
}

void
protobuf_classify(const ProtoSchema *schema)
{
	/* Value is known by the types that it holds, so it may take a second pass. */
	for (int pass = 0; pass < 2; pass++)
	{
		foreach_ptr(ProtoMessage, message, schema->messages)
			message->well_known = classify(message);
	}
}
