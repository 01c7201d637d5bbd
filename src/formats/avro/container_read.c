/*
 * container_read.c
 *		Reading an Avro object container file, a block at a time.
 *
 * A block's sync marker and checksum are verified before any of its values is
 * returned. The offset in a failure is always one in the file.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/avro/container.h"
#include "formats/avro/cursor.h"

struct AvroFileReader
{
	const AvroPlan *plan;
	Codec codec;
	const char *sync;
	AvroCursor file; /* at the next block */

	int64 block_number; /* from 1 */
	int64 block_offset;
	int64 value_count;
	int64 values_read;
	Payload values;        /* what is left of the block */
	StringInfoData buffer; /* holds them, if the block was compressed */
};

static bool
is_key(const char *key, Size length, const char *expected)
{
	return length == strlen(expected) && memcmp(key, expected, length) == 0;
}

static bool
take_schema_text(AvroCursor *cursor, AvroFileHeader *header, const char *text,
				 Size length)
{
	if (length > MAX_SCHEMA_BYTES)
	{
		fail_at(cursor->failure, avro_offset_of(cursor, text),
				ERRCODE_PROGRAM_LIMIT_EXCEEDED, "schema is too large");
		return failure_detail(cursor->failure, "The limit is %zu MB.",
							  MAX_SCHEMA_BYTES >> 20);
	}
	if (!text_is_clean(text, length))
		return avro_fail(cursor, text, "schema is not valid UTF-8 text");
	header->schema_text = pnstrdup(text, length);
	return true;
}

static bool
read_metadata_entry(AvroCursor *cursor, AvroFileHeader *header)
{
	const char *key;
	const char *value;
	Size key_length;
	Size length;

	CHECK_FOR_INTERRUPTS();
	if (!avro_read_bytes(cursor, &key, &key_length) ||
		!avro_read_bytes(cursor, &value, &length))
		return false;
	if (is_key(key, key_length, AVRO_SCHEMA_KEY))
		return take_schema_text(cursor, header, value, length);
	if (is_key(key, key_length, AVRO_CODEC_KEY))
	{
		header->codec_name = value;
		header->codec_length = length;
	}
	return true;
}

static bool
read_header(AvroCursor *cursor, AvroFileHeader *header)
{
	SchemaSource source = {.strict = false};
	int64 count;

	do
	{
		if (!avro_read_block(cursor, false, &count))
			return false;
		for (int64 i = 0; i < count; i++)
		{
			if (!read_metadata_entry(cursor, header))
				return false;
		}
	} while (count > 0);

	if (!header->schema_text)
		return avro_fail(cursor, cursor->next, "Avro file has no schema");
	if (!avro_read_fixed(cursor, AVRO_SYNC_BYTES, &header->sync))
		return false;
	source.text = header->schema_text;
	header->schema = avro_parse(&source, cursor->failure);
	return header->schema != NULL;
}

bool
avro_file_header(const char *data, Size size, AvroFileHeader *header, Failure *failure)
{
	Payload file = {.data = data, .size = size};
	AvroCursor cursor;

	*header = (AvroFileHeader){.codec_name = "null", .codec_length = strlen("null")};
	avro_cursor_init(&cursor, &file, failure);
	if (size < AVRO_FILE_MAGIC_BYTES ||
		memcmp(data, AVRO_FILE_MAGIC, AVRO_FILE_MAGIC_BYTES) != 0)
	{
		avro_fail(&cursor, data, "data is not an Avro container file");
		return failure_hint(
			failure,
			"Such a file starts with \"Obj\". Read a single value with avro_decode() or schema_registry.decode().");
	}

	cursor.next += AVRO_FILE_MAGIC_BYTES;
	if (!read_header(&cursor, header))
		return failure_detail(failure, "This is in the file's header.");
	header->blocks = (Payload){.data = (const char *) cursor.next,
							   .size = avro_bytes_left(&cursor),
							   .offset = avro_offset_of(&cursor, cursor.next)};
	return true;
}

AvroFileReader *
avro_file_open(const char *data, Size size, const AvroSchema *reader_schema,
			   Failure *failure)
{
	AvroFileReader *reader = palloc0(sizeof(AvroFileReader));
	AvroFileHeader header;

	if (!avro_file_header(data, size, &header, failure) ||
		!avro_codec_named(header.codec_name, header.codec_length, &reader->codec,
						  failure))
		return NULL;

	reader->plan = avro_plan(header.schema, reader_schema, &(PlanOptions){0});
	reader->sync = header.sync;
	avro_cursor_init(&reader->file, &header.blocks, NULL);
	initStringInfo(&reader->buffer);
	return reader;
}

static bool
read_block(AvroFileReader *reader, Failure *failure)
{
	AvroCursor *file = &reader->file;
	const uint8 *start = file->next;
	const char *data;
	const char *sync;
	Size size;

	file->failure = failure;
	reader->block_number++;
	reader->block_offset = avro_offset_of(file, start);
	reader->values_read = 0;

	if (!avro_read_long(file, &reader->value_count) ||
		!avro_read_bytes(file, &data, &size) ||
		!avro_read_fixed(file, AVRO_SYNC_BYTES, &sync))
		return false;
	if (reader->value_count < 0)
		return avro_fail(file, start, "Avro block has a negative count");
	if (memcmp(sync, reader->sync, AVRO_SYNC_BYTES) != 0)
		return avro_fail(file, sync,
						 "Avro block does not end with the file's sync marker");

	reader->values =
		(Payload){.data = data, .size = size, .offset = avro_offset_of(file, data)};
	if (reader->codec == CODEC_NONE)
		return true;

	resetStringInfo(&reader->buffer);
	if (!avro_block_decompress(reader->codec, data, size, &reader->buffer, failure))
	{
		failure->offset = reader->values.offset;
		return false;
	}
	reader->values = (Payload){.data = reader->buffer.data, .size = reader->buffer.len};
	return true;
}

static bool
failure_in_block(const AvroFileReader *reader, Failure *failure)
{
	return failure_detail(failure,
						  "This is in block " INT64_FORMAT
						  ", which starts at byte offset " INT64_FORMAT ".",
						  reader->block_number, reader->block_offset);
}

/* For a failure whose offset is among the block's values. */
static bool
failure_in_values(const AvroFileReader *reader, Failure *failure)
{
	failure_in_block(reader, failure);
	if (reader->codec != CODEC_NONE && failure->offset >= 0)
	{
		failure_detail(failure,
					   "Once that is decompressed, the fault is " INT64_FORMAT
					   " bytes into it.",
					   failure->offset);
		failure->offset = reader->block_offset;
	}
	return false;
}

static bool
read_value(AvroFileReader *reader, Jsonb **out, Failure *failure)
{
	Size size_before = reader->values.size;
	Tape tape;
	Value value;

	tape_init(&tape);
	reader->values_read++;
	if (!avro_decode_next(reader->plan, &reader->values, &tape, &value, failure))
		return false;

	/* Nothing else bounds the count of a block whose values take no bytes. */
	if (reader->values.size == size_before && reader->value_count > MAX_EMPTY_VALUES)
	{
		fail(failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
			 "too many values that take no bytes");
		return failure_detail(failure, "The limit is %d in a block.", MAX_EMPTY_VALUES);
	}
	*out = value_to_jsonb(&value, failure);
	return *out != NULL;
}

bool
avro_file_next(AvroFileReader *reader, Jsonb **out, Failure *failure)
{
	*out = NULL;
	while (reader->values_read == reader->value_count)
	{
		CHECK_FOR_INTERRUPTS();
		if (reader->values.size > 0)
		{
			fail_at(failure, reader->values.offset,
					ERRCODE_INVALID_BINARY_REPRESENTATION,
					"bytes are left over after the values of an Avro block");
			return failure_in_values(reader, failure);
		}
		if (avro_bytes_left(&reader->file) == 0)
			return true;
		if (!read_block(reader, failure))
			return failure_in_block(reader, failure);
	}
	return read_value(reader, out, failure) || failure_in_values(reader, failure);
}
