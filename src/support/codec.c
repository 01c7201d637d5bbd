/*
 * codec.c
 *		Compressing and decompressing a block of bytes.
 *
 * No error can leak a library's memory: zlib, bzip2 and xz are given palloc, and the
 * others hold none between calls. Each such call is over in the time it takes to fill
 * one bounded block, and a cancel is noticed then.
 */
#include "postgres.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <lzma.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "miscadmin.h"

#include "support/bounds.h"
#include "support/codec.h"

/* How much output is asked for at first, and of a stream at a time. */
#define CHUNK_BYTES ((Size) 128 * 1024)

/* zlib picks the wrapper by the sign and range of the window's size. */
#define WINDOW_BITS(codec) ((codec) == CODEC_GZIP ? MAX_WBITS + 16 : -MAX_WBITS)
#define DEFAULT_MEMORY_LEVEL 8

#define BZIP2_BLOCK_100KB 9

/* Avro's blocks are small, so a larger dictionary would only cost memory. */
#define XZ_PRESET 1

/* A stream says what dictionary it needs. The highest preset's is 64 MB. */
#define XZ_MAX_MEGABYTES 128

/* Makes room at the end of out, for commit() to add to it. */
static char *
reserve(StringInfo out, Size size)
{
	enlargeStringInfo(out, (int) size);
	return out->data + out->len;
}

static void
commit(StringInfo out, Size size)
{
	out->len += (int) size;
	out->data[out->len] = '\0';
}

static bool
fail_damaged(Failure *failure, const char *codec, const char *reason)
{
	fail(failure, ERRCODE_INVALID_BINARY_REPRESENTATION, "%s data is damaged", codec);
	return reason && failure_detail(failure, "The decompressor says: %s.", reason);
}

static bool
fail_expands_too_far(Failure *failure)
{
	fail(failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED, "decompressed data is too large");
	return failure_detail(failure, "The limit is %zu MB.",
						  (MAX_RESULT_BYTES + 1) >> 20);
}

static void *
zlib_alloc(void *unused, unsigned int count, unsigned int size)
{
	return palloc((Size) count * size);
}

static void
stream_free(void *unused, void *pointer)
{
	if (pointer != NULL)
		pfree(pointer);
}

static z_stream
zlib_stream(const char *data, Size size)
{
	return (z_stream){.next_in = (const Bytef *) data,
					  .avail_in = (uInt) size,
					  .zalloc = zlib_alloc,
					  .zfree = stream_free};
}

/* Runs inflate() or deflate() until it has appended room bytes or can do no more. */
static int
zlib_step(int (*step)(z_stream *, int), z_stream *stream, int flush, Size room,
		  StringInfo out)
{
	int status;

	CHECK_FOR_INTERRUPTS();
	stream->next_out = (Bytef *) reserve(out, room);
	stream->avail_out = (uInt) room;
	status = step(stream, flush);
	commit(out, room - stream->avail_out);
	return status;
}

static void
compress_zlib(Codec codec, const char *data, Size size, StringInfo out)
{
	z_stream stream = zlib_stream(data, 0);
	int status =
		deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, WINDOW_BITS(codec),
					 DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);

	while (status == Z_OK)
	{
		Size left = data + size - (const char *) stream.next_in;

		stream.avail_in = (uInt) Min(left, CHUNK_BYTES);
		status =
			zlib_step(deflate, &stream, left <= CHUNK_BYTES ? Z_FINISH : Z_NO_FLUSH,
					  CHUNK_BYTES, out);
	}
	if (status != Z_STREAM_END)
		elog(ERROR, "could not compress with zlib: %s", zError(status));
	deflateEnd(&stream);
}

/*
 * Bytes after a deflate stream are ignored: Avro's Python library leaves part of
 * a zlib checksum there. Bytes after a gzip member are another member.
 */
static bool
decompress_zlib(Codec codec, const char *data, Size size, StringInfo out,
				Failure *failure)
{
	z_stream stream = zlib_stream(data, size);
	Size limit = out->len + MAX_RESULT_BYTES;
	int status = inflateInit2(&stream, WINDOW_BITS(codec));

	while (status == Z_OK)
	{
		status = zlib_step(inflate, &stream, Z_NO_FLUSH,
						   Min(limit - out->len, CHUNK_BYTES), out);
		if (status == Z_STREAM_END && codec == CODEC_GZIP && stream.avail_in > 0)
			status = inflateReset(&stream);
	}

	if (status == Z_BUF_ERROR && (Size) out->len == limit)
		fail_expands_too_far(failure);
	else if (status != Z_STREAM_END)
		fail_damaged(failure, codec == CODEC_GZIP ? "gzip" : "deflate",
					 status == Z_BUF_ERROR ? "unexpected end of data" : stream.msg);
	inflateEnd(&stream);
	return status == Z_STREAM_END;
}

static void
compress_snappy(const char *data, Size size, StringInfo out)
{
	size_t length = snappy_max_compressed_length(size);
	char *space = reserve(out, length);

	if (snappy_compress(data, size, space, &length) != SNAPPY_OK)
		elog(ERROR, "could not compress with snappy");
	commit(out, length);
}

static bool
decompress_snappy(const char *data, Size size, StringInfo out, Failure *failure)
{
	size_t length;
	char *space;

	if (snappy_uncompressed_length(data, size, &length) != SNAPPY_OK)
		return fail_damaged(failure, "snappy", NULL);
	if (length > MAX_RESULT_BYTES)
		return fail_expands_too_far(failure);

	/* A dry run shows that the length is true. */
	if (snappy_validate_compressed_buffer(data, size) != SNAPPY_OK)
		return fail_damaged(failure, "snappy", NULL);
	space = reserve(out, length);
	if (snappy_uncompress(data, size, space, &length) != SNAPPY_OK)
		return fail_damaged(failure, "snappy", NULL);
	commit(out, length);
	return true;
}

static void
compress_zstandard(const char *data, Size size, StringInfo out)
{
	Size room = ZSTD_compressBound(size);
	Size result =
		ZSTD_compress(reserve(out, room), room, data, size, ZSTD_CLEVEL_DEFAULT);

	if (ZSTD_isError(result))
		elog(ERROR, "could not compress with zstandard: %s", ZSTD_getErrorName(result));
	commit(out, result);
}

/*
 * Starts again with twice the room until the data fits, which at worst doubles the
 * work. The streaming interface would allocate whatever window the data claims.
 */
static bool
decompress_zstandard(const char *data, Size size, StringInfo out, Failure *failure)
{
	unsigned long long claimed = ZSTD_getFrameContentSize(data, size);
	Size room = Max(Max(CHUNK_BYTES, size), (Size) (out->maxlen - out->len - 1));

	if (claimed > MAX_RESULT_BYTES && claimed != ZSTD_CONTENTSIZE_UNKNOWN &&
		claimed != ZSTD_CONTENTSIZE_ERROR)
		return fail_expands_too_far(failure);

	for (;; room *= 2)
	{
		Size result;

		CHECK_FOR_INTERRUPTS();
		room = Min(room, MAX_RESULT_BYTES);
		result = ZSTD_decompress(reserve(out, room), room, data, size);
		switch (ZSTD_getErrorCode(result))
		{
			case ZSTD_error_no_error:
				commit(out, result);
				return true;
			case ZSTD_error_dstSize_tooSmall:
				if (room == MAX_RESULT_BYTES)
					return fail_expands_too_far(failure);
				break;
			case ZSTD_error_memory_allocation:
				ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
				break;
			default:
				return fail_damaged(failure, "zstandard", ZSTD_getErrorName(result));
		}
	}
}

static void *
bzip2_alloc(void *unused, int count, int size)
{
	return palloc((Size) count * size);
}

static bz_stream
bzip2_stream(const char *data, Size size)
{
	return (bz_stream){.next_in = unconstify(char *, data),
					   .avail_in = (unsigned int) size,
					   .bzalloc = bzip2_alloc,
					   .bzfree = stream_free};
}

static int
bzip2_finish(bz_stream *stream)
{
	return BZ2_bzCompress(stream, BZ_FINISH);
}

static int
bzip2_step(int (*step)(bz_stream *), bz_stream *stream, StringInfo out)
{
	int status;

	CHECK_FOR_INTERRUPTS();
	stream->next_out = reserve(out, CHUNK_BYTES);
	stream->avail_out = CHUNK_BYTES;
	status = step(stream);
	commit(out, CHUNK_BYTES - stream->avail_out);
	return status;
}

static void
compress_bzip2(const char *data, Size size, StringInfo out)
{
	bz_stream stream = bzip2_stream(data, size);
	int status = BZ2_bzCompressInit(&stream, BZIP2_BLOCK_100KB, 0, 0);

	while (status == BZ_OK || status == BZ_FINISH_OK)
		status = bzip2_step(bzip2_finish, &stream, out);
	if (status != BZ_STREAM_END)
		elog(ERROR, "could not compress with bzip2: error %d", status);
	BZ2_bzCompressEnd(&stream);
}

/* Bytes after a stream are another stream. */
static bool
decompress_bzip2(const char *data, Size size, StringInfo out, Failure *failure)
{
	bz_stream stream = bzip2_stream(data, size);
	Size limit = out->len + MAX_RESULT_BYTES;
	int status;

	do
	{
		status = BZ2_bzDecompressInit(&stream, 0, 0);
		while (status == BZ_OK && (Size) out->len <= limit)
		{
			status = bzip2_step(BZ2_bzDecompress, &stream, out);
			if (status == BZ_OK && stream.avail_out > 0)
				status = BZ_UNEXPECTED_EOF;
		}
		BZ2_bzDecompressEnd(&stream);
	} while (status == BZ_STREAM_END && stream.avail_in > 0);

	if ((Size) out->len > limit)
		return fail_expands_too_far(failure);
	return status == BZ_STREAM_END || fail_damaged(failure, "bzip2", NULL);
}

static void *
xz_alloc(void *unused, size_t count, size_t size)
{
	return palloc(count * size);
}

static lzma_stream
xz_stream(const char *data, Size size)
{
	static const lzma_allocator allocator = {.alloc = xz_alloc, .free = stream_free};

	return (lzma_stream){
		.next_in = (const uint8 *) data, .avail_in = size, .allocator = &allocator};
}

/* Runs a stream that was set up with status, until it ends or out passes limit. */
static lzma_ret
xz_run(lzma_stream *stream, lzma_ret status, Size limit, StringInfo out)
{
	while (status == LZMA_OK && (Size) out->len <= limit)
	{
		CHECK_FOR_INTERRUPTS();
		stream->next_out = (uint8 *) reserve(out, CHUNK_BYTES);
		stream->avail_out = CHUNK_BYTES;
		status = lzma_code(stream, LZMA_FINISH);
		commit(out, CHUNK_BYTES - stream->avail_out);
	}
	lzma_end(stream);
	return status;
}

static void
compress_xz(const char *data, Size size, StringInfo out)
{
	lzma_stream stream = xz_stream(data, size);
	lzma_ret status = lzma_easy_encoder(&stream, XZ_PRESET, LZMA_CHECK_CRC64);

	status = xz_run(&stream, status, SIZE_MAX, out);
	if (status != LZMA_STREAM_END)
		elog(ERROR, "could not compress with xz: error %d", (int) status);
}

static bool
decompress_xz(const char *data, Size size, StringInfo out, Failure *failure)
{
	lzma_stream stream = xz_stream(data, size);
	Size limit = out->len + MAX_RESULT_BYTES;
	lzma_ret status = lzma_stream_decoder(&stream, (uint64) XZ_MAX_MEGABYTES << 20,
										  LZMA_CONCATENATED);

	status = xz_run(&stream, status, limit, out);
	if ((Size) out->len > limit)
		return fail_expands_too_far(failure);
	if (status != LZMA_MEMLIMIT_ERROR)
		return status == LZMA_STREAM_END || fail_damaged(failure, "xz", NULL);
	fail(failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED, "xz dictionary is too large");
	return failure_detail(failure, "The limit is %d MB.", XZ_MAX_MEGABYTES);
}

void
codec_compress(Codec codec, const char *data, Size size, StringInfo out)
{
	switch (codec)
	{
		case CODEC_NONE:
			appendBinaryStringInfo(out, data, (int) size);
			break;
		case CODEC_DEFLATE:
		case CODEC_GZIP:
			compress_zlib(codec, data, size, out);
			break;
		case CODEC_SNAPPY:
			compress_snappy(data, size, out);
			break;
		case CODEC_ZSTANDARD:
			compress_zstandard(data, size, out);
			break;
		case CODEC_BZIP2:
			compress_bzip2(data, size, out);
			break;
		case CODEC_XZ:
			compress_xz(data, size, out);
			break;
	}
}

bool
codec_decompress(Codec codec, const char *data, Size size, StringInfo out,
				 Failure *failure)
{
	switch (codec)
	{
		case CODEC_NONE:
			if (size > MAX_RESULT_BYTES)
				return fail_expands_too_far(failure);
			appendBinaryStringInfo(out, data, (int) size);
			return true;
		case CODEC_DEFLATE:
		case CODEC_GZIP:
			return decompress_zlib(codec, data, size, out, failure);
		case CODEC_SNAPPY:
			return decompress_snappy(data, size, out, failure);
		case CODEC_ZSTANDARD:
			return decompress_zstandard(data, size, out, failure);
		case CODEC_BZIP2:
			return decompress_bzip2(data, size, out, failure);
		case CODEC_XZ:
			return decompress_xz(data, size, out, failure);
	}
	pg_unreachable();
}
