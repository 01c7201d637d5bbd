/*
 * option_text.c
 *		Reading and printing options as they are written in a .proto file.
 */
#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"
#include "miscadmin.h"

#include "formats/protobuf/descriptor.h"
#include "formats/protobuf/option.h"

/* libprotobuf leaves a value in braces as its tokens, with a space between them. */
typedef struct Tokens
{
	char *next;
	bool too_deep;
} Tokens;

ProtoOption *
option_make(const char *name, OptionKind kind, const char *text, int length)
{
	ProtoOption *option = palloc(sizeof(ProtoOption) + length + 1);
	char *copy = (char *) (option + 1);

	memcpy(copy, text, length);
	copy[length] = '\0';
	*option = (ProtoOption){.name = name, .kind = kind, .text = copy, .length = length};
	return option;
}

static ProtoOption *
make_word(const char *word)
{
	return option_make(NULL, OPTION_WORD, word, (int) strlen(word));
}

ProtoOption *
option_from_real(double real, bool is_float)
{
	char digits[DOUBLE_SHORTEST_DECIMAL_LEN];

	if (isnan(real))
		return make_word("nan");
	/* libprotobuf's parser takes no sign before "inf". */
	if (isinf(real))
		return make_word(real > 0 ? "inf" : "-1e999");

	if (is_float)
		float_to_shortest_decimal_buf((float) real, digits);
	else
		double_to_shortest_decimal_buf(real, digits);
	return make_word(strpbrk(digits, ".e") ? digits : psprintf("%s.0", digits));
}

int
option_unquote(char *text, int length)
{
	length = protobuf_library()->unquote(text, length);
	if (length < 0)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	return length;
}

static char
peek(Tokens *tokens)
{
	while (*tokens->next == ' ')
		tokens->next++;
	return *tokens->next;
}

static bool
accept_symbol(Tokens *tokens, char symbol)
{
	if (peek(tokens) != symbol)
		return false;
	tokens->next++;
	return true;
}

/* Appends an identifier or a number. */
static bool
accept_word(Tokens *tokens, StringInfo out)
{
	char first = peek(tokens);
	int length = (int) strcspn(tokens->next, " ");

	if (!isalnum((unsigned char) first) && first != '_' &&
		(first != '.' || length == 1))
		return false;
	appendBinaryStringInfo(out, tokens->next, length);
	tokens->next += length;
	return true;
}

/* Appends the value of a quoted string. */
static bool
accept_string(Tokens *tokens, StringInfo out)
{
	char quote = peek(tokens);
	char *start = tokens->next;
	char *end = start + 1;

	if (quote != '"' && quote != '\'')
		return false;
	for (; *end != quote; end++)
	{
		if (*end == '\\')
			end++;
		if (*end == '\0')
			return false;
	}
	tokens->next = end + 1;
	appendBinaryStringInfo(out, start,
						   option_unquote(start, (int) (tokens->next - start)));
	return true;
}

static ProtoOption *
parse_scalar(Tokens *tokens)
{
	ProtoOption *value = NULL;
	StringInfoData text;

	initStringInfo(&text);
	if (accept_string(tokens, &text))
	{
		while (accept_string(tokens, &text))
			CHECK_FOR_INTERRUPTS();
		value = option_make(NULL, OPTION_STRING, text.data, text.len);
	}
	else
	{
		if (accept_symbol(tokens, '-'))
			appendStringInfoChar(&text, '-');
		if (accept_word(tokens, &text))
			value = make_word(text.data);
	}
	pfree(text.data);
	return value;
}

/* A field's name, or in brackets an extension's name or a type's URL. */
static char *
parse_name(Tokens *tokens, bool *custom)
{
	StringInfoData text;
	char *name = NULL;

	initStringInfo(&text);
	*custom = accept_symbol(tokens, '[');
	while (*custom &&
		   (accept_word(tokens, &text) || peek(tokens) == '.' || peek(tokens) == '/'))
	{
		if (peek(tokens) != '.' && peek(tokens) != '/')
			break;
		appendStringInfoChar(&text, *tokens->next++);
	}
	if (*custom ? accept_symbol(tokens, ']') : accept_word(tokens, &text))
		name = pstrdup(text.data);
	pfree(text.data);
	return name;
}

static ProtoOption *parse_value(Tokens *tokens, int depth);

/* Up to and including close, which is NUL at the top. */
static ProtoOption *
parse_items(Tokens *tokens, OptionKind kind, char close, int depth)
{
	ProtoOption *parent = option_make(NULL, kind, "", 0);

	check_stack_depth();
	tokens->too_deep = depth >= PROTO_MAX_NESTING;
	if (tokens->too_deep)
		return NULL;

	while (!accept_symbol(tokens, close))
	{
		const char *name = NULL;
		bool custom = false;
		ProtoOption *item;

		CHECK_FOR_INTERRUPTS();
		if (kind == OPTION_MESSAGE)
		{
			name = parse_name(tokens, &custom);
			if (name == NULL)
				return NULL;
			accept_symbol(tokens, ':');
		}
		item = parse_value(tokens, depth + 1);
		if (item == NULL)
			return NULL;
		item->name = name;
		item->custom = custom;
		parent->items = lappend(parent->items, item);
		if (!accept_symbol(tokens, ','))
			accept_symbol(tokens, ';');
	}
	return parent;
}

static ProtoOption *
parse_value(Tokens *tokens, int depth)
{
	if (accept_symbol(tokens, '{'))
		return parse_items(tokens, OPTION_MESSAGE, '}', depth);
	if (accept_symbol(tokens, '<'))
		return parse_items(tokens, OPTION_MESSAGE, '>', depth);
	if (accept_symbol(tokens, '['))
		return parse_items(tokens, OPTION_LIST, ']', depth);
	return parse_scalar(tokens);
}

/* Appends a part of a name such as (a.b).c to the options that it goes through. */
static List *
read_name_part(List *parts, WireInput bytes)
{
	ProtoOption *part = option_make("", OPTION_DOTTED, "", 0);
	WireField field;

	while (wire_read_field(&bytes, &field) == WIRE_OK)
	{
		if (field.number == DESC_NAME)
			part->name = pnstrdup(field.content.next, wire_left(&field.content));
		else if (field.number == DESC_NAME_PART_IS_EXTENSION)
			part->custom = field.bits != 0;
	}
	return lappend(parts, part);
}

static ProtoOption *
read_value(const WireField *field, Tokens *tokens, int depth)
{
	const char *text = field->content.next;
	int length = (int) wire_left(&field->content);
	Value real;

	switch (field->number)
	{
		case DESC_OPTION_IDENTIFIER:
			return option_make(NULL, OPTION_WORD, text, length);
		case DESC_OPTION_POSITIVE:
			return make_word(psprintf(UINT64_FORMAT, field->bits));
		case DESC_OPTION_NEGATIVE:
			return make_word(psprintf(INT64_FORMAT, (int64) field->bits));
		case DESC_OPTION_DOUBLE:
			wire_bits_to_value(PROTO_DOUBLE, field->bits, &real);
			return option_from_real(real.real, false);
		case DESC_OPTION_STRING:
			return option_make(NULL, OPTION_STRING, text, length);
		case DESC_OPTION_AGGREGATE:
			tokens->next = pnstrdup(text, length);
			return parse_items(tokens, OPTION_MESSAGE, '\0', depth);
		default:
			return NULL;
	}
}

ProtoOption *
option_read(const ProtoElement *element, WireInput bytes, Failure *failure)
{
	Tokens tokens = {0};
	List *parts = NIL;
	ProtoOption *value = NULL;
	WireField field;

	while (value == NULL && !tokens.too_deep &&
		   wire_read_field(&bytes, &field) == WIRE_OK)
	{
		if (field.number == DESC_OPTION_NAME)
		{
			parts = read_name_part(parts, field.content);
			tokens.too_deep = list_length(parts) > PROTO_MAX_NESTING;
		}
		else
			value = read_value(&field, &tokens, list_length(parts) - 1);
	}
	if (tokens.too_deep)
	{
		fail_schema_too_deep(failure);
		return NULL;
	}
	if (value == NULL || parts == NIL)
	{
		fail_element(failure, element, "An option has a malformed value.");
		return NULL;
	}

	value->name = ((ProtoOption *) llast(parts))->name;
	value->custom = ((ProtoOption *) llast(parts))->custom;
	for (int i = list_length(parts) - 2; i >= 0; i--)
	{
		ProtoOption *outer = list_nth(parts, i);

		outer->items = list_make1(value);
		value = outer;
	}
	return value;
}

bool
option_flag(const ProtoElement *element, const char *name, bool otherwise)
{
	ListCell *cell;

	foreach(cell, element->options)
	{
		const ProtoOption *option = lfirst(cell);

		if (!option->custom && strcmp(option->name, name) == 0)
			return strcmp(option->text, "true") == 0;
	}
	return otherwise;
}

void
option_print_string(StringInfo out, const char *text, int length)
{
	static const char special[] = "\a\b\f\n\r\t\v\\'\"";
	static const char letters[] = "abfnrtv\\'\"";
	bool clean = text_is_clean(text, length);

	appendStringInfoChar(out, '"');
	for (int i = 0; i < length; i++)
	{
		unsigned char byte = text[i];
		const char *found = memchr(special, byte, sizeof(special) - 1);

		if (found != NULL)
			appendStringInfo(out, "\\%c", letters[found - special]);
		else if (byte < ' ' || (IS_HIGHBIT_SET(byte) && !clean))
			appendStringInfo(out, "\\%03o", byte);
		else
			appendStringInfoCharMacro(out, (char) byte);
	}
	appendStringInfoChar(out, '"');
}

static void
print_value(StringInfo out, const ProtoOption *value, int depth)
{
	ListCell *cell;

	check_stack_depth();
	if (value->kind == OPTION_WORD)
	{
		appendStringInfoString(out, value->text);
		return;
	}
	if (value->kind == OPTION_STRING)
	{
		option_print_string(out, value->text, value->length);
		return;
	}

	appendStringInfoString(out, value->kind == OPTION_LIST ? "[\n" : "{\n");
	foreach(cell, value->items)
	{
		const ProtoOption *item = lfirst(cell);

		proto_indent(out, depth + 1);
		if (value->kind != OPTION_LIST)
			appendStringInfo(out, item->custom ? "[%s]: " : "%s: ", item->name);
		print_value(out, item, depth + 1);
		appendStringInfoString(out, lnext(value->items, cell) ? ",\n" : "\n");
	}
	proto_indent(out, depth);
	appendStringInfoChar(out, value->kind == OPTION_LIST ? ']' : '}');
}

void
option_print(StringInfo out, const ProtoOption *option, int depth)
{
	for (;;)
	{
		appendStringInfo(out, option->custom ? "(%s)" : "%s", option->name);
		if (option->kind != OPTION_DOTTED)
			break;
		appendStringInfoChar(out, '.');
		option = linitial(option->items);
	}
	appendStringInfoString(out, " = ");
	print_value(out, option, depth);
}
