/*
 * parser.h
 *		What the parts of the parser's module share.
 */
#ifndef PROTOBUF_PARSER_H
#define PROTOBUF_PARSER_H

#if !__has_include(<google/protobuf/compiler/parser.h>)
#error                                                                                 \
	"Protobuf support needs libprotobuf 3 and its headers (Debian: libprotobuf-dev and libprotoc-dev). To leave it out: make with_protobuf=no"
#endif

#include <cstdio>
#include <map>
#include <string>
#include <utility>

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "formats/protobuf/library.h"

namespace schema_registry
{

namespace pb = google::protobuf;
using pb::io::Tokenizer;

/* Hands out text a little at a time, and ends it at the first error or interrupt. */
class Source : public pb::io::ArrayInputStream, public pb::io::ErrorCollector
{
public:
	Source(LibraryCall *call, const char *text, int length)
		: ArrayInputStream(text, length, 4096), call(call)
	{
	}

	bool Next(const void **data, int *size) override
	{
		if (call->interrupted())
			call->status = LIBRARY_INTERRUPTED;
		return call->status == LIBRARY_OK && ArrayInputStream::Next(data, size);
	}

	void AddError(int line, int column, const std::string &message) override
	{
		if (call->status != LIBRARY_OK)
			return;
		call->status = LIBRARY_INVALID;
		call->line = line + 1;
		call->column = column + 1;
		std::snprintf(call->message, sizeof(call->message), "%s", message.c_str());
	}

private:
	LibraryCall *call;
};

/* A file of an edition, as proto3 text and what that leaves unsaid. */
struct Translation
{
	int edition = 0; /* 0 if the file has none, and so needs no translation */
	std::string text;

	/* By the line and column in text where a message or an enum starts. */
	std::map<std::pair<int, int>, ProtoVisibility> visibilities;
};

Translation translate_edition(LibraryCall *call, const char *text, int length);

} // namespace schema_registry

#endif
