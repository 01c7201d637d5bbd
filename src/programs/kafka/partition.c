/*
 * partition.c
 *		The partitions that a sink has claimed, and their unwritten records.
 *
 * Each partition has a buffer of its own, so that one can be rewound while the
 * others go on. An idle one holds no memory.
 */
#include "postgres_fe.h"

#include "port/pg_bswap.h"

#include "programs/kafka/partition.h"

/* With the rest of its batch, a record must fit into a value of 1 GB. */
#define MAX_RECORD_BYTES ((size_t) 1000 * 1000 * 1000)

/* In place of their count, so that the database refuses the record. */
#define HEADERS_LOST (-1)

Partition *
partitions_add(Partitions *all, const char *topic, int32 number, int64 stored)
{
	all->items = pg_realloc(all->items, (all->count + 1) * sizeof(Partition));
	all->items[all->count] = (Partition){.topic = pg_strdup(topic),
										 .number = number,
										 .stored = stored,
										 .sent = stored,
										 .position = stored};
	return &all->items[all->count++];
}

static int
compare_partitions(const void *left, const void *right)
{
	const Partition *a = left;
	const Partition *b = right;
	int order = strcmp(a->topic, b->topic);

	return order != 0 ? order : (a->number > b->number) - (a->number < b->number);
}

void
partitions_sort(Partitions *all)
{
	if (all->count > 0)
		qsort(all->items, all->count, sizeof(Partition), compare_partitions);
}

Partition *
partitions_find(Partitions *all, const char *topic, int32 number)
{
	Partition key = {.topic = unconstify(char *, topic), .number = number};

	/* Records come in runs. */
	if (all->count > 0 &&
		(all->last_found == NULL || compare_partitions(&key, all->last_found) != 0))
		all->last_found =
			bsearch(&key, all->items, all->count, sizeof(key), compare_partitions);
	return all->last_found;
}

void
partitions_clear(Partitions *all)
{
	for (int i = 0; i < all->count; i++)
	{
		free(all->items[i].absent);
		free(all->items[i].topic);
		free(all->items[i].records.data);
	}
	free(all->items);
	*all = (Partitions){0};
}

static char *
put_int32(char *out, int32 value)
{
	uint32 bytes = pg_hton32(value);

	memcpy(out, &bytes, sizeof(bytes));
	return out + sizeof(bytes);
}

static char *
put_int64(char *out, int64 value)
{
	uint64 bytes = pg_hton64(value);

	memcpy(out, &bytes, sizeof(bytes));
	return out + sizeof(bytes);
}

static char *
put_bytes(char *out, const void *data, size_t size)
{
	if (data == NULL)
		return put_int32(out, -1);
	out = put_int32(out, (int32) size);
	memcpy(out, data, size);
	return out + size;
}

bool
partition_hold(Partitions *all, Partition *partition, const rd_kafka_message_t *record)
{
	StringInfo buffer = &partition->records;
	size_t size = 4 * sizeof(int32) + 2 * sizeof(int64) + record->key_len + record->len;
	rd_kafka_headers_t *headers;
	rd_kafka_resp_err_t error = rd_kafka_message_headers(record, &headers);
	bool headers_lost = error && error != RD_KAFKA_RESP_ERR__NOENT;
	size_t header_count = 0;
	const char *name;
	const void *value;
	size_t length;
	char *out;

	if (!error)
		for (; !rd_kafka_header_get_all(headers, header_count, &name, &value, &length);
			 header_count++)
			size += 2 * sizeof(int32) + strlen(name) + length;
	if (size > MAX_RECORD_BYTES)
		return false;

	if (buffer->data == NULL)
		initStringInfo(buffer);
	enlargeStringInfo(buffer, (int) size);

	out = put_int32(buffer->data + buffer->len, record->partition);
	out = put_int64(out, record->offset);
	out = put_int64(out, rd_kafka_message_timestamp(record, NULL));
	out = put_bytes(out, record->key, record->key_len);
	out = put_bytes(out, record->payload, record->len);
	out = put_int32(out, headers_lost ? HEADERS_LOST : (int32) header_count);
	for (size_t i = 0; i < header_count; i++)
	{
		rd_kafka_header_get_all(headers, i, &name, &value, &length);
		out = put_bytes(out, name, strlen(name));
		out = put_bytes(out, value, length);
	}

	all->bytes += out - (buffer->data + buffer->len);
	all->record_count++;
	buffer->len = (int) (out - buffer->data);
	partition->record_count++;
	partition->position = record->offset + 1;
	return true;
}

static void
release_records(Partitions *all, Partition *partition)
{
	all->bytes -= partition->records.len;
	all->record_count -= partition->record_count;
	free(partition->records.data);
	partition->records = (StringInfoData){0};
	partition->record_count = 0;
}

void
partition_take(Partitions *all, Partition *partition, StringInfo batch)
{
	if (partition->record_count > 0)
		appendBinaryStringInfo(batch, partition->records.data, partition->records.len);
	release_records(all, partition);
	partition->sent = partition->position;
}

void
partition_rewind(Partitions *all, Partition *partition)
{
	release_records(all, partition);
	partition->sent = partition->position = partition->stored;
	partition->at_end = false;
}
