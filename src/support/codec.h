/*
 * codec.h
 *		Compressing and decompressing a block of bytes.
 */
#ifndef SUPPORT_CODEC_H
#define SUPPORT_CODEC_H

#include "lib/stringinfo.h"

#include "support/failure.h"

typedef enum Codec
{
	CODEC_NONE,
	CODEC_DEFLATE, /* raw, as in RFC 1951 */
	CODEC_GZIP,
	CODEC_SNAPPY, /* raw, without the framing format */
	CODEC_ZSTANDARD,
	CODEC_BZIP2,
	CODEC_XZ
} Codec;

/* Appends the compressed form of at most MAX_RESULT_BYTES. */
extern void codec_compress(Codec codec, const char *data, Size size, StringInfo out);

/*
 * Appends the original. Damage fails as 22P03, and an original of more than
 * MAX_RESULT_BYTES as 54000. No length that the data claims is taken on trust.
 */
extern bool codec_decompress(Codec codec, const char *data, Size size, StringInfo out,
							 Failure *failure);

#endif
