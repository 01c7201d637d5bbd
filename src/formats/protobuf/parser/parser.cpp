/*
 * parser.cpp
 *		What we use of libprotobuf, as C functions.
 *
 * Only its parser is used. Its DescriptorPool takes quadratic time on some files,
 * cannot be cancelled, and refuses schemas that live registries hold, so names are
 * resolved in link.c instead.
 */
#include "formats/protobuf/parser/parser.h"

#include <algorithm>
#include <set>
#include <vector>

#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>

using namespace schema_registry;

namespace
{

/* A copied token counts as this many, since a short file can ask for a great number. */
constexpr size_t COPY_WEIGHT = 16;

/* What is inside a pair of braces, or the file. */
struct Block
{
	size_t extendee_size; /* of the name that the parser copies into each field */
	size_t outer_copies;  /* that it makes of the whole block */
	size_t copies;        /* that it makes of the rest of this statement */
	std::set<std::string> optional_names;
};

/* The start of a statement, up to its first "=" or "[". */
struct Head
{
	std::string keyword; /* empty once that has passed */
	size_t size = 0;     /* of the tokens after the keyword */
	size_t items = 1;    /* between commas */
};

/*
 * Refuses what the parser cannot be trusted with. It recurses at each brace, takes
 * cubic time over optional fields of the same name, and copies the name after "extend"
 * for each field and the options of "extensions" for each range.
 */
void
screen(LibraryCall *call, const char *text, int length)
{
	Source source(call, text, length);
	Tokenizer tokens(&source, &source);
	std::vector<Block> blocks = {{0, 1, 1, {}}};
	Head head;
	bool at_start = true;
	uint64_t weight = 0;

	while (call->status == LIBRARY_OK && tokens.Next())
	{
		const std::string &token = tokens.current().text;
		const Tokenizer::Token &name = tokens.previous();
		char symbol = token.size() == 1 ? token[0] : '\0';
		Block &block = blocks.back();

		weight += blocks.size() + uint64_t{block.copies - 1} *
									  (COPY_WEIGHT * blocks.size() + token.size());
		if (at_start)
			head = {token};
		else
			head.size += token.size();
		at_start = symbol == ';' || symbol == '{' || symbol == '}';

		switch (symbol)
		{
			case '{':
				blocks.push_back({head.keyword == "extend" ? head.size : 0,
								  block.copies,
								  block.copies,
								  {}});
				break;
			case '}':
				if (blocks.size() > 1)
					blocks.pop_back();
				break;
			case ';':
				block.copies = block.outer_copies;
				break;
			case ',':
				head.items++;
				break;
			case '[':
				if (head.keyword == "extensions")
					block.copies = std::max(block.copies, head.items);
				head.keyword.clear();
				break;
			case '=':
				weight += block.extendee_size;
				if (head.keyword == "optional" &&
					!block.optional_names.insert(name.text).second)
					source.AddError(name.line, name.column,
									'"' + name.text + "\" is already defined.");
				head.keyword.clear();
				break;
			default:
				break;
		}

		if (blocks.size() > PROTO_MAX_NESTING + 1)
			call->status = LIBRARY_TOO_DEEP;
		else if (weight > PROTO_MAX_TOKENS)
			call->status = LIBRARY_TOO_LONG;
	}
}

void
annotate(pb::Message *element, int field, uint64_t high, uint64_t low)
{
	element->GetReflection()->MutableUnknownFields(element)->AddVarint(
		field, high << 32 | low);
}

/* Moves what we need of the source locations into the elements they describe. */
void
annotate_elements(LibraryCall *call, const Translation &translation,
				  pb::FileDescriptorProto *file)
{
	int open_statement = 0; /* length of its path, until its first item comes */

	for (const auto &location : file->source_code_info().location())
	{
		pb::Message *element = file;
		int length = location.path_size();

		if (call->interrupted())
		{
			call->status = LIBRARY_INTERRUPTED;
			return;
		}
		/* A path alternates between the number of a repeated field and an index. */
		for (int i = 0; i < length && element != nullptr; i += 2)
		{
			const pb::Reflection *reflection = element->GetReflection();
			const pb::FieldDescriptor *field =
				element->GetDescriptor()->FindFieldByNumber(location.path(i));

			if (field == nullptr || !field->is_repeated())
				break;
			if (i + 1 == length)
			{
				open_statement = length;
				break;
			}
			int index = location.path(i + 1);

			if (i + 1 == open_statement && i + 2 == length)
			{
				annotate(element, LIBRARY_STATEMENT_FIELD, field->number(), index);
				open_statement = 0;
			}
			if (element == file && field->name() == "dependency")
				annotate(file, LIBRARY_IMPORT_FIELD, location.span(0) + 1,
						 location.span(1) + 1);
			if (field->message_type() == nullptr ||
				index >= reflection->FieldSize(*element, field))
				break;
			element = reflection->MutableRepeatedMessage(element, field, index);
			if (i + 2 != length)
				continue;
			annotate(element, LIBRARY_POSITION_FIELD, location.span(0) + 1,
					 location.span(1) + 1);
			auto visibility =
				translation.visibilities.find({location.span(0), location.span(1)});

			if (visibility != translation.visibilities.end())
				annotate(element, LIBRARY_VISIBILITY_FIELD, 0, visibility->second);
		}
	}
	file->clear_source_code_info();
}

/* Has fill() describe a file, and hands the description to the caller. */
template <typename Fill>
void
describe(LibraryCall *call, Fill fill) noexcept
{
	/* With no handler nothing is logged, and a failed check throws. */
	pb::LogHandler *handler = pb::SetLogHandler(nullptr);

	call->status = LIBRARY_OK;
	try
	{
		pb::FileDescriptorProto file;

		fill(&file);
		if (call->status == LIBRARY_OK)
		{
			call->size = file.ByteSizeLong();
			call->descriptor = static_cast<char *>(call->allocate(call->size));
			if (call->descriptor == nullptr)
				throw std::bad_alloc();
			file.SerializeWithCachedSizesToArray(
				reinterpret_cast<uint8_t *>(call->descriptor));
		}
	}
	catch (const std::bad_alloc &)
	{
		call->status = LIBRARY_OUT_OF_MEMORY;
	}
	catch (const std::exception &error)
	{
		Source(call, "", 0).AddError(0, 0, error.what());
	}
	pb::SetLogHandler(handler);
}

void
parse(LibraryCall *call, const char *text, int length, pb::FileDescriptorProto *file)
{
	screen(call, text, length);
	if (call->status != LIBRARY_OK)
		return;

	Translation translation = translate_edition(call, text, length);

	if (translation.edition != 0)
	{
		text = translation.text.data();
		length = static_cast<int>(translation.text.size());
	}

	Source source(call, text, length);
	Tokenizer tokens(&source, &source);
	pb::compiler::Parser parser;

	parser.RecordErrorsTo(&source);
	if (!parser.Parse(&tokens, file))
		source.AddError(tokens.current().line, tokens.current().column, "Bad syntax.");
	if (call->status == LIBRARY_OK)
		annotate_elements(call, translation, file);
	if (translation.edition != 0)
	{
		file->set_syntax("editions");
		annotate(file, LIBRARY_EDITION_FIELD, 0, translation.edition);
	}
}

void
library_parse(LibraryCall *call, const char *text, int length)
{
	describe(call,
			 [=](pb::FileDescriptorProto *file) { parse(call, text, length, file); });
}

void
library_find(LibraryCall *call, const char *name)
{
	describe(call,
			 [=](pb::FileDescriptorProto *file)
			 {
				 const pb::FileDescriptor *found =
					 pb::DescriptorPool::generated_pool()->FindFileByName(name);

				 if (found == nullptr)
					 Source(call, "", 0).AddError(0, 0, "libprotobuf lacks this file.");
				 else
					 found->CopyTo(file);
			 });
}

int
library_unquote(char *text, int length)
{
	try
	{
		std::string value;

		Tokenizer::ParseString(std::string(text, length), &value);
		return static_cast<int>(value.copy(text, length));
	}
	catch (const std::exception &)
	{
		return -1;
	}
}

} // namespace

extern "C" __attribute__((visibility("default")))
const ProtobufLibrary schema_registry_protobuf = {library_parse, library_find,
												  library_unquote};
