/*
 * records.h
 *		A batch of Kafka records, as schema-registry-kafka packs it.
 *
 * Records lie end to end. Integers are big-endian, and bytes follow an int32 length,
 * which is -1 for NULL:
 *
 *		int32 partition, int64 offset, int64 milliseconds since 1970 or -1,
 *		key, value, int32 count of headers, and a name and a value for each
 *
 * The count is -1 if the program could not read the headers.
 */
#ifndef SINKS_RECORDS_H
#define SINKS_RECORDS_H

#include "framing/message.h"

/* In place of a count: they were unreadable, or are too many or too large to keep. */
#define HEADERS_LOST (-1)

typedef struct Bytes
{
	const char *data; /* NULL for Kafka's null */
	int length;
} Bytes;

/* A key or a value. */
typedef struct RecordPart
{
	Bytes bytes;
	Bytes schema_header; /* the framing, if it came in a Kafka header */
} RecordPart;

typedef struct Record
{
	int32 partition;
	int64 offset;
	int64 milliseconds;
	RecordPart key;
	RecordPart value;
	int header_count;
	Bytes headers;
} Record;

extern StringInfoData records_open(const bytea *batch);

/* False at the end. Raises if the batch is malformed. out points into the batch. */
extern bool records_next(StringInfo batch, Record *out);

/* A bytea of the bytes as they came. */
extern NullableDatum record_part_bare(const RecordPart *part);

/* The same, after the framing that came in a header. */
extern NullableDatum record_part_framed(const RecordPart *part);

/* Of a part that is not null. out points into the current memory context. */
extern bool record_part_unframe(const RecordPart *part, Message *out, Failure *failure);

/* A timestamptz; NULL if there is none, or if it is out of range. */
extern NullableDatum record_timestamp(const Record *record);

/* A jsonb array of {"name", "value"}; NULL if there are none. */
extern NullableDatum record_headers(const Record *record);

/* Says why a record with HEADERS_LOST is refused. Returns false. */
extern bool fail_lost_headers(Failure *failure);

#endif
