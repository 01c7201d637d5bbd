/*
 * parse.c
 *		The syntax of Thrift IDL.
 *
 * Apache Thrift has no library for this, only a compiler. Namespaces, annotations and
 * services say nothing of data, and are passed over.
 */
#include "postgres.h"

#include "formats/thrift/file.h"

#define MAX_NAMES 1000000

static bool
take_kind(Lexer *lexer, TokenKind kind, const char *what, Token *out)
{
	*out = lexer->token;
	if (out->kind != kind)
		return lexer_expected(lexer, what);
	lexer_take(lexer);
	return true;
}

static bool
take_name(Lexer *lexer, Token *out)
{
	return take_kind(lexer, TOKEN_WORD, "a name", out) &&
		   (strchr(out->text, '.') == NULL ||
			lexer_fail(lexer, out->at, "A name must not have a dot"));
}

static void
skip_separator(Lexer *lexer)
{
	if (!lexer_accept(lexer, ","))
		lexer_accept(lexer, ";");
}

/* Passes over what is between two signs, if the first comes next. */
static bool
skip_enclosed(Lexer *lexer, const char *opening, const char *closing)
{
	for (int depth = lexer_accept(lexer, opening); depth > 0; lexer_take(lexer))
	{
		if (lexer->token.kind <= TOKEN_BAD)
			return lexer_expect(lexer, closing);
		depth += lexer_is(lexer, opening) - lexer_is(lexer, closing);
	}
	return true;
}

static bool
skip_annotations(Lexer *lexer)
{
	return skip_enclosed(lexer, "(", ")");
}

static bool
end_item(Lexer *lexer)
{
	if (!skip_annotations(lexer))
		return false;
	skip_separator(lexer);
	return true;
}

static ThriftType *
new_type(ThriftKind kind, const char *at)
{
	ThriftType *type = palloc(sizeof(ThriftType));

	*type = (ThriftType){.kind = kind,
						 .wire = kind == THRIFT_STRING ? THRIFT_BINARY
								 : kind == THRIFT_ENUM ? THRIFT_I32
													   : kind,
						 .at = at};
	return type;
}

static ThriftKind
kind_named(const char *word)
{
	for (ThriftKind kind = THRIFT_BOOL; kind <= THRIFT_STRING; kind++)
	{
		if (kind != THRIFT_STRUCT && strcmp(word, thrift_kind_name(kind)) == 0)
			return kind;
	}
	return strcmp(word, "byte") == 0 ? THRIFT_I8 : THRIFT_NONE;
}

static void
skip_cpp_type(Lexer *lexer)
{
	if (lexer_accept(lexer, "cpp_type"))
		lexer_take(lexer);
}

static bool
parse_type(ThriftFile *file, int depth, ThriftType **out)
{
	Lexer *lexer = &file->lexer;
	ThriftType *type;
	Token word;

	if (!thrift_within_depth(file, depth) ||
		!take_kind(lexer, TOKEN_WORD, "a type", &word))
		return false;
	*out = type = new_type(kind_named(word.text), word.at);

	/* Before Thrift had uuid, many files gave that name to a typedef. */
	if (type->kind == THRIFT_NONE || type->kind == THRIFT_UUID)
		type->name = word.text;
	if (type->kind >= THRIFT_LIST && type->kind <= THRIFT_MAP)
	{
		skip_cpp_type(lexer);
		if (!lexer_expect(lexer, "<") ||
			(type->kind == THRIFT_MAP &&
			 !(parse_type(file, depth + 1, &type->key) && lexer_expect(lexer, ","))) ||
			!parse_type(file, depth + 1, &type->element) || !lexer_expect(lexer, ">"))
			return false;
		skip_cpp_type(lexer);
	}
	return skip_annotations(lexer);
}

/* NULL on failure. */
static Literal *
parse_literal(ThriftFile *file, int depth)
{
	Lexer *lexer = &file->lexer;
	Literal *literal = palloc(sizeof(Literal));
	bool is_map = lexer_is(lexer, "{");
	bool is_container = is_map || lexer_is(lexer, "[");

	if (!thrift_within_depth(file, depth))
		return NULL;
	if (!is_container &&
		(lexer->token.kind <= TOKEN_BAD || lexer->token.kind == TOKEN_SIGN))
	{
		lexer_expected(lexer, "a value");
		return NULL;
	}
	*literal = (Literal){.token = lexer_take(lexer), .file = file};
	while (is_container && !lexer_accept(lexer, is_map ? "}" : "]"))
	{
		for (int part = 0; part <= is_map; part++)
		{
			Literal *item = part == 0 || lexer_expect(lexer, ":")
								? parse_literal(file, depth + 1)
								: NULL;

			if (item == NULL)
				return NULL;
			literal->items = lappend(literal->items, item);
		}
		skip_separator(lexer);
	}
	return literal;
}

static bool
claim_name(ThriftFile *file, const void *owner, const Token *name, void *meaning)
{
	void **slot = lookup_slot(file->names, owner, name->text, (int) strlen(name->text));

	if (strlen(name->text) > MAX_NAME_BYTES)
		return lexer_fail(
			&file->lexer, name->at,
			psprintf("A name must not have over %d bytes", MAX_NAME_BYTES));
	if (hash_get_num_entries(file->names) > MAX_NAMES)
		return fail(file->lexer.failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
					"schema declares over %d names", MAX_NAMES);
	if (*slot != NULL)
		return lexer_fail(&file->lexer, name->at,
						  psprintf("The name \"%s\" is already taken", name->text));
	*slot = meaning;
	return true;
}

static bool
define(ThriftFile *file, const Token *name, Definition definition)
{
	Definition *copy = palloc(sizeof(Definition));

	*copy = definition;
	file->definitions = lappend(file->definitions, copy);
	return claim_name(file, file, name, copy);
}

static bool
add_member(ThriftFile *file, ThriftType *type, const Token *name, ThriftMember member)
{
	ThriftMember *copy = palloc(sizeof(ThriftMember));

	*copy = member;
	copy->name = (Value){
		.kind = VALUE_STRING, .bytes = name->text, .length = strlen(name->text)};
	copy->at = name->at;
	type->members = lappend(type->members, copy);
	return claim_name(file, type, name, copy) && end_item(&file->lexer);
}

/* last is the number of the symbol before it. */
static bool
parse_symbol(ThriftFile *file, ThriftType *type, int64 *last)
{
	Lexer *lexer = &file->lexer;
	Token name;

	if (!take_name(lexer, &name))
		return false;
	if (lexer_accept(lexer, "="))
	{
		if (!token_integer(&lexer->token, PG_INT32_MIN, PG_INT32_MAX, last))
			return lexer_expected(lexer, "an integer of 32 bits");
		lexer_take(lexer);
	}
	else if (++*last > PG_INT32_MAX)
		return lexer_fail(lexer, name.at,
						  "The symbol's number does not fit in 32 bits");
	return add_member(file, type, &name, (ThriftMember){.id = (int32) *last});
}

/* Fields without an id count down from -1. next is the id for such a one. */
static bool
parse_field(ThriftFile *file, ThriftType *type, int64 *next)
{
	Lexer *lexer = &file->lexer;
	ThriftMember field = {.doc = lexer->token.doc};
	int64 id = 0;
	Token name;

	if (lexer->token.kind == TOKEN_NUMBER)
	{
		if (!token_integer(&lexer->token, PG_INT16_MIN, PG_INT16_MAX, &id))
			return lexer_expected(lexer, "a field id of 16 bits");
		lexer_take(lexer);
		if (!lexer_expect(lexer, ":"))
			return false;
	}
	if (id == 0 && (id = *next) < PG_INT16_MIN)
		return lexer_expected(lexer, "a field id");
	if (id < 0)
		*next = id - 1;
	field.id = (int32) id;

	if (lexer_accept(lexer, "required"))
		field.requiredness = REQUIREDNESS_REQUIRED;
	else if (lexer_accept(lexer, "optional"))
		field.requiredness = REQUIREDNESS_OPTIONAL;
	if (type->is_union)
		field.requiredness = REQUIREDNESS_OPTIONAL;
	if (!parse_type(file, 1, &field.type))
		return false;
	lexer_accept(lexer, "&");
	if (!take_name(lexer, &name) ||
		(lexer_accept(lexer, "=") && (field.literal = parse_literal(file, 1)) == NULL))
		return false;
	lexer_accept(lexer, "xsd_optional");
	lexer_accept(lexer, "xsd_nillable");
	return add_member(file, type, &name, field);
}

static bool
parse_members(ThriftFile *file, ThriftKind kind, bool is_union)
{
	Lexer *lexer = &file->lexer;
	ThriftType *type = new_type(kind, lexer->token.at);
	int64 counter = -1;
	Token name;

	if (!take_name(lexer, &name) ||
		!define(file, &name, (Definition){.type = type, .is_resolved = true}))
		return false;
	type->name =
		file->prefix != NULL ? psprintf("%s.%s", file->prefix, name.text) : name.text;
	type->is_union = is_union;
	lexer_accept(lexer, "xsd_all");
	if (!lexer_expect(lexer, "{"))
		return false;
	while (!lexer_accept(lexer, "}"))
	{
		if (!(kind == THRIFT_ENUM ? parse_symbol : parse_field)(file, type, &counter))
			return false;
	}
	return true;
}

static bool
parse_include(ThriftFile *file)
{
	Lexer *lexer = &file->lexer;
	ThriftFile *included;
	void **slot;
	Token path;

	if (!take_kind(lexer, TOKEN_STRING, "a path in quotes", &path))
		return false;
	included = lookup_find(file->names, NULL, path.text, (int) strlen(path.text));
	if (included == NULL)
		return lexer_fail(lexer, path.at,
						  psprintf("Include \"%s\" is not a reference", path.text));
	slot = lookup_slot(file->names, lexer->source, included->prefix,
					   (int) strlen(included->prefix));
	if (*slot != NULL && *slot != included)
		return lexer_fail(lexer, path.at, "Another included file has the same name");
	*slot = included;
	return true;
}

static bool
parse_definition(ThriftFile *file)
{
	Lexer *lexer = &file->lexer;
	Definition definition = {0};
	Token name;

	if (lexer_accept(lexer, "struct") || lexer_accept(lexer, "exception"))
		return parse_members(file, THRIFT_STRUCT, false);
	if (lexer_accept(lexer, "union"))
		return parse_members(file, THRIFT_STRUCT, true);
	if (lexer_accept(lexer, "enum"))
		return parse_members(file, THRIFT_ENUM, false);
	if (lexer_accept(lexer, "typedef"))
		return parse_type(file, 1, &definition.type) && take_name(lexer, &name) &&
			   define(file, &name, definition);
	if (lexer_accept(lexer, "const"))
		return parse_type(file, 1, &definition.type) && take_name(lexer, &name) &&
			   lexer_expect(lexer, "=") &&
			   (definition.constant = parse_literal(file, 1)) != NULL &&
			   define(file, &name, definition);
	if (lexer_accept(lexer, "include"))
		return parse_include(file);
	if (lexer_accept(lexer, "cpp_include"))
		return take_kind(lexer, TOKEN_STRING, "a path in quotes", &name);
	if (lexer_accept(lexer, "namespace"))
		return (lexer_accept(lexer, "*") ||
				take_kind(lexer, TOKEN_WORD, "a language", &name)) &&
			   take_kind(lexer, TOKEN_WORD, "a name", &name);
	if (lexer_accept(lexer, "service"))
		return take_name(lexer, &name) &&
			   (!lexer_accept(lexer, "extends") ||
				take_kind(lexer, TOKEN_WORD, "a name", &name)) &&
			   (lexer_is(lexer, "{") ? skip_enclosed(lexer, "{", "}")
									 : lexer_expect(lexer, "{"));
	return lexer_expected(lexer, "a definition, such as a struct");
}

bool
thrift_parse_file(ThriftFile *file)
{
	if (file->prefix != NULL && strlen(file->prefix) > MAX_NAME_BYTES)
		return fail(file->lexer.failure, ERRCODE_INVALID_TEXT_REPRESENTATION,
					"name of an included file has over %d bytes", MAX_NAME_BYTES);
	while (file->lexer.token.kind != TOKEN_END)
	{
		if (!parse_definition(file) || !end_item(&file->lexer))
			return false;
	}
	return true;
}
