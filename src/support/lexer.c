/*
 * lexer.c
 *		The words, numbers, strings and signs of Thrift's and Ion's schemas.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "support/lexer.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define SPACES " \t\n\r\f\v"
#define DIGITS "0123456789"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_$"
#define LONG_QUOTE "'''"

static bool
starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool
is_one_of(char c, const char *set)
{
	return c != '\0' && strchr(set, c) != NULL;
}

/* Without a byte-order mark, carriage returns before newlines, or space at the end. */
static char *
tidy(const char *text)
{
	char *start = palloc(strlen(text) + 1);
	char *end = start;

	while (starts_with(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	for (; *text != '\0'; text++)
	{
		while (*text == '\n' && end > start && end[-1] == '\r')
			end--;
		*end++ = *text;
	}
	while (end > start && is_one_of(end[-1], SPACES))
		end--;
	*end = '\0';
	return start;
}

/* Each line loses the space and the stars in front of it. */
static const char *
doc_text(const char *at, const char *end)
{
	char *start = palloc(end - at + 1);
	char *out = start;

	while (at < end)
	{
		while (at < end && is_one_of(*at, " \t*"))
			at++;
		while (at < end && (*out++ = *at++) != '\n')
			;
	}
	while (out > start && is_one_of(out[-1], SPACES "*"))
		out--;
	*out = '\0';
	return out > start ? start + strspn(start, SPACES) : NULL;
}

/* Stops at a comment that is not closed. */
static void
skip_comments(Lexer *lexer)
{
	for (;;)
	{
		const char *at = lexer->next += strspn(lexer->next, SPACES);
		const char *end;

		CHECK_FOR_INTERRUPTS();
		if (*at == '#' || starts_with(at, "//"))
			lexer->next += strcspn(at, "\n");
		else if (starts_with(at, "/*") && (end = strstr(at + 2, "*/")) != NULL)
		{
			if (at[2] == '*')
				lexer->token.doc = doc_text(at + 2, end);
			lexer->next = end + 2;
		}
		else
			return;
	}
}

/* Reads the x, u or U and the digits after a backslash. 0 if there are none. */
static pg_wchar
read_code(Lexer *lexer)
{
	char letter = *lexer->next++;
	int width = letter == 'x' ? 2 : letter == 'u' ? 4 : 8;
	pg_wchar code = 0;

	for (; width > 0; width--, lexer->next++)
	{
		char c = *lexer->next;

		if (!is_one_of(c, DIGITS "abcdefABCDEF"))
			return 0;
		code = code * 16 + (c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10);
	}
	return code;
}

/* Reads what follows a backslash. */
static bool
read_escape(Lexer *lexer, StringInfo text)
{
	static const char letters[] = "\"'\\/?abfnrtv";
	static const char meanings[] = "\"'\\/?\a\b\f\n\r\t\v";
	char letter = *lexer->next;
	unsigned char bytes[MAX_MULTIBYTE_CHAR_LEN];
	pg_wchar code;

	if (letter == '\n' || is_one_of(letter, letters))
	{
		if (*lexer->next++ != '\n')
			appendStringInfoChar(text, meanings[strchr(letters, letter) - letters]);
		return true;
	}
	code = is_one_of(letter, "xuU") ? read_code(lexer) : 0;
	if (is_utf16_surrogate_first(code) && starts_with(lexer->next, "\\u"))
	{
		pg_wchar second;

		lexer->next++;
		second = read_code(lexer);
		if (is_utf16_surrogate_second(second))
			code = surrogate_pair_to_codepoint(code, second);
	}
	if (!is_valid_unicode_codepoint(code) || is_utf16_surrogate_first(code) ||
		is_utf16_surrogate_second(code))
		return false;
	unicode_to_utf8(code, bytes);
	appendBinaryStringInfo(text, (const char *) bytes, pg_utf_mblen(bytes));
	return true;
}

/* Returns what is wrong, or NULL. */
static const char *
read_quoted(Lexer *lexer, const char *quote, StringInfo text)
{
	for (lexer->next += strlen(quote); !starts_with(lexer->next, quote);)
	{
		char c = *lexer->next;

		if (c == '\0' || (c == '\n' && strlen(quote) == 1))
			return "The string is not closed";
		lexer->next++;
		if (c != '\\')
			appendStringInfoCharMacro(text, c);
		else if (!read_escape(lexer, text))
			return "The string has an invalid escape, or one for U+0000";
	}
	lexer->next += strlen(quote);
	return NULL;
}

/* Strings in three quotes that follow each other are one. */
static void
read_string(Lexer *lexer)
{
	const char quote[] = {*lexer->next, '\0'};
	const char *problem = NULL;
	StringInfoData text;

	initStringInfo(&text);
	if (!starts_with(lexer->next, LONG_QUOTE))
		problem = read_quoted(lexer, quote, &text);
	else
	{
		while (problem == NULL && starts_with(lexer->next, LONG_QUOTE))
		{
			problem = read_quoted(lexer, LONG_QUOTE, &text);
			skip_comments(lexer);
		}
	}
	lexer->token.kind = problem != NULL ? TOKEN_BAD : TOKEN_STRING;
	lexer->token.text = problem != NULL ? problem : pstrdup(text.data);
	pfree(text.data);
}

static Size
number_length(const char *start)
{
	const char *at = start + is_one_of(*start, "+-");

	if (!is_one_of(at[*at == '.'], DIGITS))
		return 0;
	at += strspn(at, DIGITS LETTERS ".");
	if (is_one_of(at[-1], "eE") && is_one_of(*at, "+-"))
		at += 1 + strspn(at + 1, DIGITS);
	return at - start;
}

static void
read_token(Lexer *lexer)
{
	Token *token = &lexer->token;
	const char *at;
	Size length;

	token->doc = NULL;
	skip_comments(lexer);
	at = token->at = lexer->next;
	if (*at == '"' || *at == '\'')
	{
		read_string(lexer);
		return;
	}
	if (starts_with(at, "/*"))
	{
		*token = (Token){TOKEN_BAD, "The comment is not closed", at};
		return;
	}

	length = number_length(at);
	if (length > 0)
		token->kind = TOKEN_NUMBER;
	else if (is_one_of(*at, LETTERS))
	{
		token->kind = TOKEN_WORD;
		length = strspn(at, LETTERS DIGITS ".");
	}
	else if (*at != '\0')
	{
		token->kind = TOKEN_SIGN;
		length = starts_with(at, "::") ? 2 : pg_utf_mblen((const unsigned char *) at);
	}
	else
		token->kind = TOKEN_END;
	token->text = pnstrdup(at, length);
	lexer->next += length;
}

Lexer
lexer_start(const char *language, const char *reference, const char *text,
			Failure *failure)
{
	Lexer lexer = {language, reference, tidy(text), .failure = failure};

	lexer.next = lexer.source;
	read_token(&lexer);
	return lexer;
}

Token
lexer_take(Lexer *lexer)
{
	Token token = lexer->token;

	if (token.kind > TOKEN_BAD)
		read_token(lexer);
	return token;
}

bool
lexer_is(const Lexer *lexer, const char *text)
{
	return (lexer->token.kind == TOKEN_WORD || lexer->token.kind == TOKEN_SIGN) &&
		   strcmp(lexer->token.text, text) == 0;
}

bool
lexer_accept(Lexer *lexer, const char *text)
{
	if (!lexer_is(lexer, text))
		return false;
	pfree(unconstify(char *, lexer_take(lexer).text));
	return true;
}

bool
lexer_expect(Lexer *lexer, const char *text)
{
	return lexer_accept(lexer, text) || lexer_expected(lexer, psprintf("\"%s\"", text));
}

bool
lexer_expected(const Lexer *lexer, const char *what)
{
	const Token *token = &lexer->token;

	return lexer_fail(lexer, token->at,
					  token->kind == TOKEN_BAD ? token->text
											   : psprintf("Expected %s", what));
}

bool
lexer_fail(const Lexer *lexer, const char *at, const char *problem)
{
	int line = 1;
	int column = 1;

	for (const char *c = lexer->source; c < at; c++)
	{
		line += *c == '\n';
		column = *c == '\n' ? 1 : column + ((*c & 0xC0) != 0x80);
	}
	fail(lexer->failure, ERRCODE_INVALID_TEXT_REPRESENTATION, "invalid %s schema",
		 lexer->language);
	if (lexer->reference != NULL)
		failure_detail(lexer->failure, "In reference \"%s\".", lexer->reference);
	return failure_detail(lexer->failure, "Line %d, column %d: %s.", line, column,
						  problem);
}

bool
token_integer(const Token *token, int64 min, int64 max, int64 *out)
{
	char *end;

	*out = 0;
	if (token->kind != TOKEN_NUMBER)
		return false;
	errno = 0;
	*out = strtoi64(token->text, &end, strpbrk(token->text, "xX") != NULL ? 16 : 10);
	return errno == 0 && *end == '\0' && *out >= min && *out <= max;
}
