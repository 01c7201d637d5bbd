/*
 * table.c
 *		Reading a shared symbol table from Ion text, of which JSON is a part.
 *
 * Only name, version and symbols count. A shared table's imports are a note, and add
 * nothing to it.
 */
#include "postgres.h"

#include "formats/binary/source.h"
#include "formats/ion/ion.h"
#include "support/lexer.h"
#include "support/lookup.h"

#define ANNOTATION "$ion_shared_symbol_table"

static bool
is_text(const Token *token)
{
	return token->kind == TOKEN_WORD || token->kind == TOKEN_STRING;
}

/* Up to the comma or the brace after it. */
static bool
skip_value(Lexer *lexer)
{
	for (int depth = 0; depth > 0 || !(lexer_is(lexer, ",") || lexer_is(lexer, "}"));)
	{
		depth += lexer_is(lexer, "{") + lexer_is(lexer, "[") + lexer_is(lexer, "(");
		depth -= lexer_is(lexer, "}") + lexer_is(lexer, "]") + lexer_is(lexer, ")");
		if (depth < 0 || lexer->token.kind <= TOKEN_BAD)
			return lexer_expect(lexer, "}");
		lexer_take(lexer);
	}
	return true;
}

/* Ion takes any other value for a gap, but a name without quotes is rather a slip. */
static bool
parse_symbols(Lexer *lexer, IonTable *table)
{
	int capacity = 16;

	if (!lexer_expect(lexer, "["))
		return false;
	table->symbols = palloc(capacity * sizeof(Value));
	while (!lexer_accept(lexer, "]"))
	{
		const Token *token = &lexer->token;
		Value symbol = {.kind = VALUE_NULL};

		if (token->kind == TOKEN_STRING &&
			(*token->at == '"' || strncmp(token->at, "'''", 3) == 0))
			symbol = (Value){.kind = VALUE_STRING,
							 .bytes = token->text,
							 .length = strlen(token->text)};
		else if (!lexer_is(lexer, "null") && !lexer_is(lexer, "null.string"))
			return lexer_expected(lexer, "a string in double quotes, or null");
		lexer_take(lexer);

		if (table->count == capacity)
			table->symbols = repalloc(table->symbols, (capacity *= 2) * sizeof(Value));
		table->symbols[table->count++] = symbol;
		if (!lexer_is(lexer, "]") && !lexer_expect(lexer, ","))
			return false;
	}
	return true;
}

static bool
parse_member(Lexer *lexer, IonTable *table)
{
	Token key = lexer->token;

	if (!is_text(&key))
		return lexer_expected(lexer, "the name of a field");
	lexer_take(lexer);
	if (!lexer_expect(lexer, ":"))
		return false;

	if (strcmp(key.text, "symbols") == 0)
		return table->symbols == NULL
				   ? parse_symbols(lexer, table)
				   : lexer_fail(lexer, key.at, "The table has two lists of symbols");
	if (strcmp(key.text, "name") == 0)
	{
		if (lexer->token.kind != TOKEN_STRING || lexer->token.text[0] == '\0')
			return lexer_expected(lexer, "a string that is not empty");
		table->name = lexer->token.text;
	}
	else if (strcmp(key.text, "version") != 0)
		return skip_value(lexer);
	else if (!token_integer(&lexer->token, 1, PG_INT32_MAX, &table->version))
		return lexer_expected(lexer, "a positive integer");
	lexer_take(lexer);
	return true;
}

static bool
parse_table(Lexer *lexer, IonTable *table)
{
	const char *start;

	lexer_accept(lexer, "$ion_1_0");
	start = lexer->token.at;
	if (is_text(&lexer->token) && strcmp(lexer->token.text, ANNOTATION) == 0)
	{
		lexer_take(lexer);
		if (!lexer_expect(lexer, "::"))
			return false;
	}
	if (!lexer_accept(lexer, "{"))
		return lexer_expected(lexer,
							  "a shared symbol table, as in " ANNOTATION
							  "::{name: \"shop\", version: 1, symbols: [\"id\"]}");
	while (!lexer_accept(lexer, "}"))
	{
		if (!parse_member(lexer, table) ||
			(!lexer_is(lexer, "}") && !lexer_expect(lexer, ",")))
			return false;
	}
	if (lexer->token.kind != TOKEN_END)
		return lexer_expected(lexer, "nothing after the table");
	return table->name != NULL || lexer_fail(lexer, start, "The table has no name");
}

/* A table's owner in the lookup is its version. A name's highest also has none. */
static IonTable *
add_table(IonSchema *schema, Lexer lexer)
{
	IonTable *table = palloc(sizeof(IonTable));
	void **highest;
	void **exact;

	*table = (IonTable){.version = 1};
	if (!parse_table(&lexer, table) || table->name == NULL)
		return NULL;
	highest = lookup_slot(schema->tables, NULL, table->name, (int) strlen(table->name));
	if (*highest == NULL || ((IonTable *) *highest)->version < table->version)
		*highest = table;
	exact = lookup_slot(schema->tables, DatumGetPointer(table->version), table->name,
						(int) strlen(table->name));
	if (*exact == NULL)
		*exact = table;
	return table;
}

const IonTable *
ion_find_table(const IonSchema *schema, const Value *name, int64 version)
{
	const IonTable *exact = lookup_find(schema->tables, DatumGetPointer(version),
										name->bytes, (int) name->length);

	return exact != NULL
			   ? exact
			   : lookup_find(schema->tables, NULL, name->bytes, (int) name->length);
}

IonSchema *
ion_parse(const SchemaSource *source, Failure *failure)
{
	IonSchema *schema = palloc(sizeof(IonSchema));
	Lexer lexer = lexer_start("Ion", NULL, source->text, failure);

	*schema = (IonSchema){.text = lexer.source, .tables = lookup_create()};
	if (!source_is_within_limit(source, failure) ||
		(schema->own = add_table(schema, lexer)) == NULL)
		return NULL;
	foreach_ptr(SchemaReference, reference, source->references)
	{
		if (!add_table(schema,
					   lexer_start("Ion", reference->name, reference->text, failure)))
			return NULL;
	}
	return schema;
}
