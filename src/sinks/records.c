/*
 * records.c
 *		A batch of Kafka records, as schema-registry-kafka packs it.
 */
#include "postgres.h"

#include "common/int.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "output/value.h"
#include "sinks/records.h"

#define UNIX_EPOCH_MICROSECONDS                                                        \
	((int64) (UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY)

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
static JsonbValue
spell_bytes(Bytes bytes)
{
	JsonbValue string = {.type = jbvString};
	char *hex;

	if (bytes.data == NULL)
		return (JsonbValue){.type = jbvNull};
	if (text_is_clean(bytes.data, bytes.length) &&
		!bytes_are((Bytes){bytes.data, Min(bytes.length, 2)}, "\\x"))
	{
		string.val.string.val = unconstify(char *, bytes.data);
		string.val.string.len = bytes.length;
		return string;
	}
	hex = palloc(2 + 2 * (Size) bytes.length);
	hex[0] = '\\';
	hex[1] = 'x';
	string.val.string.val = hex;
	string.val.string.len = 2 + (int) hex_encode(bytes.data, bytes.length, hex + 2);
	return string;
}

static void
push_member(JsonbParseState **state, const char *name, Bytes bytes)
{
	JsonbValue key = spell_bytes((Bytes){name, (int) strlen(name)});
	JsonbValue value = spell_bytes(bytes);

	pushJsonbValue(state, WJB_KEY, &key);
	pushJsonbValue(state, WJB_VALUE, &value);
}

NullableDatum
record_headers(const Record *record)
{
	StringInfoData headers = open_bytes(record->headers);
	JsonbParseState *state = NULL;

	if (record->header_count <= 0)
		return null_datum;
	pushJsonbValue(&state, WJB_BEGIN_ARRAY, NULL);
	for (int i = 0; i < record->header_count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
		push_member(&state, "name", read_bytes(&headers));
		push_member(&state, "value", read_bytes(&headers));
		pushJsonbValue(&state, WJB_END_OBJECT, NULL);
	}
	return (NullableDatum){.value = JsonbPGetDatum(JsonbValueToJsonb(
							   pushJsonbValue(&state, WJB_END_ARRAY, NULL)))};
}
