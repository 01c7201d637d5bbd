/*
 * container_write.c
 *		Writing an Avro object container file in memory.
 *
 * avro-c's own file writer needs a FILE, lacks zstandard, and drops logical types
 * and defaults from the header. So the header and blocks are written as what the
 * specification defines them to be: Avro records.
 */
#include "postgres.h"

#include "utils/formatting.h"
#include "formats/avro/container.h"
#include "formats/avro/encode.h"
#include "formats/avro/encode_tree.h"

/* A block ends once it has this many bytes, or values: those may take no bytes. */
#define BLOCK_LIMIT 64000

struct AvroFileWriter
{
	AvroSchema *schema;
	Codec codec;
	char sync[AVRO_SYNC_BYTES];
	StringInfoData file;   /* the header and the finished blocks */
	StringInfoData values; /* of the open block */
	int value_count;
};

static AvroNode
bytes_node(AvroNodeKind kind, const char *bytes, Size length)
{
	return (AvroNode){.kind = kind, .length = (uint32) length, .bytes = bytes};
}

static AvroNode
string_node(const char *text)
{
	return bytes_node(AVRO_NODE_BYTES, text, strlen(text));
}

static void
write_header(AvroFileWriter *writer, const char *codec_name)
{
	AvroNode metadata[] = {string_node(AVRO_SCHEMA_KEY),
						   string_node(avro_print(writer->schema, PRINT_RESOLVED)),
						   string_node(AVRO_CODEC_KEY), string_node(codec_name)};
	AvroNode fields[] = {
		bytes_node(AVRO_NODE_FIXED, AVRO_FILE_MAGIC, AVRO_FILE_MAGIC_BYTES),
		{.kind = AVRO_NODE_MAP, .length = lengthof(metadata) / 2, .items = metadata},
		bytes_node(AVRO_NODE_FIXED, writer->sync, AVRO_SYNC_BYTES)};

	avro_fields_write(fields, lengthof(fields), &writer->file);
}

/* Appends the open block, unless it is empty. */
static bool
write_block(const AvroFileWriter *writer, StringInfo out, Failure *failure)
{
	StringInfoData compressed;
	AvroNode fields[3];

	if (writer->value_count == 0)
		return true;

	initStringInfo(&compressed);
	avro_block_compress(writer->codec, writer->values.data, writer->values.len,
						&compressed);
	avro_node_integer(&fields[0], AVRO_NODE_LONG, writer->value_count);
	fields[1] = bytes_node(AVRO_NODE_BYTES, compressed.data, compressed.len);
	fields[2] = bytes_node(AVRO_NODE_FIXED, writer->sync, AVRO_SYNC_BYTES);
	avro_fields_write(fields, lengthof(fields), out);
	pfree(compressed.data);
	return (Size) out->len <= MAX_RESULT_BYTES || fail_too_large(failure);
}

AvroFileWriter *
avro_file_create(AvroSchema *schema, const char *codec_name, Failure *failure)
{
	AvroFileWriter *writer = palloc0(sizeof(AvroFileWriter));

	if (!avro_codec_named(codec_name, strlen(codec_name), &writer->codec, failure))
		return NULL;
	if (!pg_strong_random(writer->sync, AVRO_SYNC_BYTES))
		elog(ERROR, "could not generate a sync marker");

	writer->schema = schema;
	initStringInfo(&writer->file);
	initStringInfo(&writer->values);

	/* Other readers know the names only in lower case. */
	write_header(writer, asc_tolower(codec_name, strlen(codec_name)));
	return writer;
}

bool
avro_file_append(AvroFileWriter *writer, const Jsonb *value, Failure *failure)
{
	const Envelope bare = {0};

	if (!avro_encode_jsonb(writer->schema, value, &bare, &writer->values, failure))
		return false;
	if ((Size) writer->values.len > MAX_RESULT_BYTES)
		return fail_too_large(failure);
	if (++writer->value_count < BLOCK_LIMIT && writer->values.len < BLOCK_LIMIT)
		return true;

	if (!write_block(writer, &writer->file, failure))
		return false;
	resetStringInfo(&writer->values);
	writer->value_count = 0;
	return true;
}

bool
avro_file_contents(const AvroFileWriter *writer, StringInfo out, Failure *failure)
{
	appendBinaryStringInfo(out, writer->file.data, writer->file.len);
	return write_block(writer, out, failure);
}
