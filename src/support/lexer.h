/*
 * lexer.h
 *		The words, numbers, strings and signs of Thrift's and Ion's schemas.
 *
 * One lexer takes the comments and escapes of both. It never fails by itself: bad text
 * becomes a TOKEN_BAD, which no parser expects, and lexer_expected() reports.
 */
#ifndef SUPPORT_LEXER_H
#define SUPPORT_LEXER_H

#include "support/failure.h"

typedef enum TokenKind
{
	TOKEN_END,
	TOKEN_BAD, /* its text says why */
	TOKEN_WORD,
	TOKEN_NUMBER,
	TOKEN_STRING, /* its text has the escapes resolved, and is clean */
	TOKEN_SIGN
} TokenKind;

typedef struct Token
{
	TokenKind kind;
	const char *text;
	const char *at;  /* in the source */
	const char *doc; /* the comment before it, if that starts with two stars */
} Token;

typedef struct Lexer
{
	const char *language;
	const char *reference; /* the name of the source, unless it is the schema's own */
	const char *source;    /* a copy, without what editors add to a file */
	const char *next;
	Token token;
	Failure *failure;
} Lexer;

/* Reads the first token. */
extern Lexer lexer_start(const char *language, const char *reference, const char *text,
						 Failure *failure);

/* Returns the present token, and reads the next. */
extern Token lexer_take(Lexer *lexer);

/* These are for a word or a sign. The second passes over it. */
extern bool lexer_is(const Lexer *lexer, const char *text);
extern bool lexer_accept(Lexer *lexer, const char *text);
extern bool lexer_expect(Lexer *lexer, const char *text);

/* These fail as 22P02, with a line and a column. */
extern bool lexer_expected(const Lexer *lexer, const char *what);
extern bool lexer_fail(const Lexer *lexer, const char *at, const char *problem);

/* Whether a token is a decimal or hexadecimal integer in that range. */
extern bool token_integer(const Token *token, int64 min, int64 max, int64 *out);

#endif
