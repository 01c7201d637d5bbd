/*
 * records.c
 *		A batch of Kafka records, as schema-registry-kafka packs it.
 */
#include "postgres.h"

#include "common/int.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "output/value.h"
#include "sinks/records.h"

#define UNIX_EPOCH_MICROSECONDS                                                        \
	((int64) (UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY)

/* librdkafka reads no more, and this much fits into jsonb even as hex. */
#define MAX_HEADERS 100000
#define MAX_HEADER_MB 100

static const NullableDatum null_datum = {.isnull = true};

static StringInfoData
open_bytes(Bytes bytes)
{
	return (StringInfoData){.data = unconstify(char *, bytes.data),
							.len = bytes.length};
}

StringInfoData
records_open(const bytea *batch)
{
	return open_bytes((Bytes){VARDATA_ANY(batch), (int) VARSIZE_ANY_EXHDR(batch)});
}

static Bytes
read_bytes(StringInfo batch)
{
	int length = (int) pq_getmsgint(batch, sizeof(int32));

	return length == -1 ? (Bytes){0} : (Bytes){pq_getmsgbytes(batch, length), length};
}

static bool
bytes_are(Bytes bytes, const char *string)
{
	return bytes.data != NULL && (Size) bytes.length == strlen(string) &&
		   memcmp(bytes.data, string, bytes.length) == 0;
}

bool
records_next(StringInfo batch, Record *out)
{
	if (batch->cursor == batch->len)
		return false;

	CHECK_FOR_INTERRUPTS();
	out->partition = (int32) pq_getmsgint(batch, sizeof(int32));
	out->offset = pq_getmsgint64(batch);
	out->milliseconds = pq_getmsgint64(batch);
	out->key = (RecordPart){.bytes = read_bytes(batch)};
	out->value = (RecordPart){.bytes = read_bytes(batch)};
	out->header_count = (int) pq_getmsgint(batch, sizeof(int32));

	/* Of repeated headers the last counts, as in Confluent's deserializers. */
	out->headers.data = batch->data + batch->cursor;
	for (int i = 0; i < out->header_count; i++)
	{
		Bytes name = read_bytes(batch);
		Bytes value = read_bytes(batch);

		if (bytes_are(name, "__key_schema_id"))
			out->key.schema_header = value;
		else if (bytes_are(name, "__value_schema_id"))
			out->value.schema_header = value;
	}
	out->headers.length = (int) (batch->data + batch->cursor - out->headers.data);
	if (out->header_count > MAX_HEADERS ||
		out->headers.length > MAX_HEADER_MB * 1024 * 1024)
		out->header_count = HEADERS_LOST;
	return true;
}

static bytea *
join_bytes(Bytes first, Bytes second)
{
	Size size = VARHDRSZ + (Size) first.length + second.length;
	bytea *result = palloc(size);

	SET_VARSIZE(result, size);
	if (first.data != NULL)
		memcpy(VARDATA(result), first.data, first.length);
	memcpy(VARDATA(result) + first.length, second.data, second.length);
	return result;
}

static NullableDatum
nullable_bytes(Bytes header, Bytes bytes)
{
	return bytes.data == NULL
			   ? null_datum
			   : (NullableDatum){PointerGetDatum(join_bytes(header, bytes))};
}

NullableDatum
record_part_bare(const RecordPart *part)
{
	return nullable_bytes((Bytes){0}, part->bytes);
}

NullableDatum
record_part_framed(const RecordPart *part)
{
	return nullable_bytes(part->schema_header, part->bytes);
}

bool
record_part_unframe(const RecordPart *part, Message *out, Failure *failure)
{
	const bytea *framed = join_bytes(part->schema_header, part->bytes);

	if (message_is_tombstone(framed))
		return fail(failure, ERRCODE_INVALID_BINARY_REPRESENTATION,
					"message is empty, and so names no schema");
	return message_unframe(framed, out, failure);
}

NullableDatum
record_timestamp(const Record *record)
{
	TimestampTz time;

	if (record->milliseconds < 0 ||
		pg_mul_s64_overflow(record->milliseconds, 1000, &time) ||
		!IS_VALID_TIMESTAMP(time + UNIX_EPOCH_MICROSECONDS))
		return null_datum;
	return (NullableDatum){.value =
							   TimestampTzGetDatum(time + UNIX_EPOCH_MICROSECONDS)};
}

/* Text stays text, unless it could be taken for the hex that other bytes become. */
static Value
spell_bytes(Bytes bytes)
{
	bool is_text;

	if (bytes.data == NULL)
		return (Value){.kind = VALUE_NULL};
	is_text = text_is_clean(bytes.data, bytes.length) &&
			  !bytes_are((Bytes){bytes.data, Min(bytes.length, 2)}, "\\x");
	return (Value){.kind = is_text ? VALUE_STRING : VALUE_BYTES,
				   .bytes = bytes.data,
				   .length = bytes.length};
}

NullableDatum
record_headers(const Record *record)
{
	static const Value name = {.kind = VALUE_STRING, .bytes = "name", .length = 4};
	static const Value value = {.kind = VALUE_STRING, .bytes = "value", .length = 5};
	StringInfoData headers = open_bytes(record->headers);
	Value list = {.kind = VALUE_ARRAY, .length = record->header_count};
	Value *members;
	Failure failure;
	Jsonb *result;

	if (record->header_count <= 0)
		return null_datum;
	list.items = palloc(sizeof(Value) * list.length * (1 + 4));
	members = list.items + list.length;
	for (uint32 i = 0; i < list.length; i++)
	{
		list.items[i] = (Value){.kind = VALUE_MAP, .items = members, .length = 4};
		*members++ = name;
		*members++ = spell_bytes(read_bytes(&headers));
		*members++ = value;
		*members++ = spell_bytes(read_bytes(&headers));
	}
	result = value_to_jsonb(&list, &failure);
	if (result == NULL)
		failure_raise(&failure);
	pfree(list.items);
	return (NullableDatum){JsonbPGetDatum(result)};
}

bool
fail_lost_headers(Failure *failure)
{
	fail(failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
		 "record has headers that are malformed, or more than %d or %d MB of them",
		 MAX_HEADERS, MAX_HEADER_MB);
	return failure_hint(failure, "A reject lacks them, and is replayed without them.");
}
