/*
 * container.h
 *		Reading and writing Avro object container files.
 *
 * A file is a header, which holds the schema, and then blocks of values. Each
 * block is compressed by itself and followed by the header's sync marker.
 */
#ifndef AVRO_CONTAINER_H
#define AVRO_CONTAINER_H

#include "formats/avro/decode.h"
#include "support/codec.h"

#define AVRO_FILE_MAGIC "Obj\x01"
#define AVRO_FILE_MAGIC_BYTES 4
#define AVRO_SYNC_BYTES 16
#define AVRO_SCHEMA_KEY "avro.schema"
#define AVRO_CODEC_KEY "avro.codec"

/* container_codec.c */

/* In any letter case. An unknown name fails as 42704. */
extern bool avro_codec_named(const char *name, Size length, Codec *codec,
							 Failure *failure);

/* As codec_compress() and codec_decompress(), with the checksum that Avro adds. */
extern void avro_block_compress(Codec codec, const char *data, Size size,
								StringInfo out);
extern bool avro_block_decompress(Codec codec, const char *data, Size size,
								  StringInfo out, Failure *failure);

/* container_read.c: all of these point into the file, which must outlast them */

typedef struct AvroFileHeader
{
	char *schema_text;
	AvroSchema *schema;
	const char *codec_name; /* not terminated, and perhaps not one that we know */
	Size codec_length;
	const char *sync;
	Payload blocks; /* the rest of the file */
} AvroFileHeader;

typedef struct AvroFileReader AvroFileReader;

extern bool avro_file_header(const char *data, Size size, AvroFileHeader *header,
							 Failure *failure);

/* NULL on failure. reader_schema may be NULL, for values as they were written. */
extern AvroFileReader *avro_file_open(const char *data, Size size,
									  const AvroSchema *reader_schema,
									  Failure *failure);

/* Sets *out to the next value, in the current memory context, or to NULL at the end. */
extern bool avro_file_next(AvroFileReader *reader, Jsonb **out, Failure *failure);

/* container_write.c */

typedef struct AvroFileWriter AvroFileWriter;

/* NULL on failure. The writer stays in the current memory context. */
extern AvroFileWriter *avro_file_create(AvroSchema *schema, const char *codec_name,
										Failure *failure);
extern bool avro_file_append(AvroFileWriter *writer, const Jsonb *value,
							 Failure *failure);

/* Appends the file as it stands. More values may be added afterwards. */
extern bool avro_file_contents(const AvroFileWriter *writer, StringInfo out,
							   Failure *failure);

#endif
