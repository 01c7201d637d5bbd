/*
 * connect.h
 *		The types that Kafka Connect and Debezium mark with "connect.name".
 */
#ifndef AVRO_CONNECT_H
#define AVRO_CONNECT_H

#include "formats/avro/schema.h"

typedef enum ConnectKind
{
	CONNECT_NONE,

	/* On an int or a long, counting units of 10^-scale seconds. */
	CONNECT_DATE, /* counts days instead */
	CONNECT_TIME,
	CONNECT_TIMESTAMP,       /* an instant */
	CONNECT_LOCAL_TIMESTAMP, /* a reading of the clock, with no zone */
	CONNECT_DURATION,        /* also on a double, in old versions of Debezium */

	/* On a string; dates and times are in ISO 8601. */
	CONNECT_DATE_TEXT,
	CONNECT_TIME_TEXT,
	CONNECT_LOCAL_TIMESTAMP_TEXT,
	CONNECT_ZONED_TIME,
	CONNECT_ZONED_TIMESTAMP,
	CONNECT_INTERVAL,
	CONNECT_JSON,
	CONNECT_UUID,

	/* On bytes: an unscaled integer, as for the logical type. */
	CONNECT_DECIMAL,

	/* On a record of exactly an int "scale" and then bytes "value". */
	CONNECT_VARIABLE_DECIMAL
} ConnectKind;

typedef struct ConnectType
{
	ConnectKind kind;
	int scale; /* 3, 6 or 9 for a count of time; for a decimal, maybe negative */
} ConnectType;

/*
 * CONNECT_NONE if the name is unknown or sits on the wrong kind of type, and also
 * if the type has a valid logical type, which says all that is needed. A string
 * that avro_schema_for() marked as JSON is CONNECT_JSON too.
 */
extern ConnectType avro_connect_type(const AvroType *type);

/* Whether Connect wrote the type. Converters may add a logical type as well. */
extern bool avro_is_from_connect(const AvroType *type);

/* Changes a date, a timestamp or their text, if Debezium means infinity by it. */
extern void connect_recognize_infinity(Value *value);

#endif
