/*
 * container_codec.c
 *		The codecs of container files.
 */
#include "postgres.h"

#include <zlib.h>

#include "mb/pg_wchar.h"

#include "formats/avro/container.h"
#include "support/byte_order.h"

bool
avro_codec_named(const char *name, Size length, Codec *codec, Failure *failure)
{
	static const struct
	{
		const char *name;
		Codec codec;
	} codecs[] = {{"null", CODEC_NONE},     {"deflate", CODEC_DEFLATE},
				  {"snappy", CODEC_SNAPPY}, {"zstandard", CODEC_ZSTANDARD},
				  {"bzip2", CODEC_BZIP2},   {"xz", CODEC_XZ}};

	for (Size i = 0; i < lengthof(codecs); i++)
	{
		*codec = codecs[i].codec;
		if (strlen(codecs[i].name) == length &&
			pg_strncasecmp(codecs[i].name, name, length) == 0)
			return true;
	}
	fail(failure, ERRCODE_UNDEFINED_OBJECT, "Avro codec \"%.*s\" is not supported",
		 pg_encoding_verifymbstr(PG_UTF8, name, (int) Min(length, NAMEDATALEN)), name);
	return failure_hint(
		failure, "The codecs are null, deflate, snappy, zstandard, bzip2 and xz.");
}

/* A snappy block ends with this checksum of its original, big-endian. */
static uint32
checksum(const char *data, Size size)
{
	return (uint32) crc32(0, (const Bytef *) data, (uInt) size);
}

void
avro_block_compress(Codec codec, const char *data, Size size, StringInfo out)
{
	codec_compress(codec, data, size, out);
	if (codec == CODEC_SNAPPY)
	{
		uint32 trailer = pg_hton32(checksum(data, size));

		appendBinaryStringInfo(out, (const char *) &trailer, sizeof(trailer));
	}
}

bool
avro_block_decompress(Codec codec, const char *data, Size size, StringInfo out,
					  Failure *failure)
{
	int start = out->len;

	if (codec != CODEC_SNAPPY)
		return codec_decompress(codec, data, size, out, failure);

	if (size < sizeof(uint32))
		return fail(failure, ERRCODE_INVALID_BINARY_REPRESENTATION,
					"Avro block has no checksum");
	size -= sizeof(uint32);
	if (!codec_decompress(codec, data, size, out, failure))
		return false;
	return checksum(out->data + start, out->len - start) ==
			   read_big_endian32(data + size) ||
		   fail(failure, ERRCODE_INVALID_BINARY_REPRESENTATION,
				"Avro block does not match its checksum");
}
