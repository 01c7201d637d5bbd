/*
 * edition.cpp
 *		Rewriting a file of an edition for a parser that predates editions.
 *
 * The grammar is proto3's but for four kinds of statement, and features are ordinary
 * options. Tokens keep their places, so that errors point into the original.
 */
#include "formats/protobuf/parser/parser.h"

#include <vector>

namespace schema_registry
{
namespace
{

/* The tokens up to and including a semicolon or a brace. */
using Statement = std::vector<Tokenizer::Token>;

class Translator
{
public:
	Translator(LibraryCall *call, const char *text, int length)
		: source(call, text, length), tokens(&source, &source)
	{
	}

	Translation run()
	{
		if (!read_statement() || !is(0, "edition"))
			return {};
		translate_edition_line();
		do
		{
			if (value_depth == 0)
				translate_statement();
			write_statement();
		} while (read_statement());
		return std::move(result);
	}

private:
	Source source;
	Tokenizer tokens;
	Statement statement;
	Translation result;
	ProtoVisibility visibility = VISIBILITY_UNSET; /* of the statement */
	int value_depth =
		0;        /* of braces in an option's value, where no word is a keyword */
	int line = 0; /* at the end of result.text */
	int column = 0;

	bool is(size_t index, const char *text) const
	{
		return index < statement.size() && statement[index].text == text;
	}

	bool has_type(size_t index, Tokenizer::TokenType type) const
	{
		return index < statement.size() && statement[index].type == type;
	}

	void refuse(size_t index, const char *sentence)
	{
		source.AddError(statement[index].line, statement[index].column, sentence);
	}

	bool read_statement()
	{
		statement.clear();
		while (tokens.Next())
		{
			const std::string &text = tokens.current().text;

			statement.push_back(tokens.current());
			if (text == ";" || text == "{" || text == "}")
				break;
		}
		return !statement.empty();
	}

	void translate_edition_line()
	{
		std::string year;

		if (has_type(2, Tokenizer::TYPE_STRING))
			Tokenizer::ParseString(statement[2].text, &year);
		if (year != "2023" && year != "2024")
			return refuse(0, "The edition must be \"2023\" or \"2024\".");
		result.edition = year == "2023" ? EDITION_2023 : EDITION_2024;
		statement[0].text = "syntax";
		statement[2].text = "\"proto3\"";
	}

	void translate_statement()
	{
		bool is_2024 = result.edition >= EDITION_2024;

		if (is(0, "reserved") && has_type(1, Tokenizer::TYPE_STRING))
			refuse(1, "In an edition, reserved names have no quotes.");
		else if (is(0, "reserved") && has_type(1, Tokenizer::TYPE_IDENTIFIER))
		{
			for (size_t i = 1; has_type(i, Tokenizer::TYPE_IDENTIFIER); i += 2)
				statement[i].text = '"' + statement[i].text + '"';
		}
		/* Edition 2024 has no weak imports, so these can pass for them. */
		else if (is_2024 && is(0, "import") && is(1, "weak"))
			refuse(1, "Since edition 2024, \"import option\" replaces weak imports.");
		else if (is_2024 && is(0, "import") && is(1, "option"))
			statement[1].text = "weak";
		else if (is_2024 && (is(0, "export") || is(0, "local")) &&
				 (is(1, "message") || is(1, "enum")) && is(3, "{"))
		{
			visibility = is(0, "local") ? VISIBILITY_LOCAL : VISIBILITY_EXPORT;
			statement.erase(statement.begin());
		}
	}

	void write_token(const Tokenizer::Token &token)
	{
		if (token.line > line)
		{
			result.text.append(token.line - line, '\n');
			line = token.line;
			column = 0;
		}
		else if (token.column < column)
		{
			/* What came before has grown. */
			result.text += ' ';
			column++;
		}
		for (; column < token.column; column++)
			result.text += ' ';
		if (visibility != VISIBILITY_UNSET)
			result.visibilities[{line, column}] =
				std::exchange(visibility, VISIBILITY_UNSET);
		result.text += token.text;

		/* As the tokenizer counts a tab in a string. */
		for (char c : token.text)
			column += c == '\t' ? 8 - column % 8 : 1;
	}

	void write_statement()
	{
		size_t last = statement.size() - 1;

		for (const Tokenizer::Token &token : statement)
			write_token(token);
		if (is(last, "{") && (value_depth > 0 || is(last - 1, "=")))
			value_depth++;
		else if (is(last, "}") && value_depth > 0)
			value_depth--;
	}
};

} // namespace

Translation
translate_edition(LibraryCall *call, const char *text, int length)
{
	return Translator(call, text, length).run();
}

} // namespace schema_registry
