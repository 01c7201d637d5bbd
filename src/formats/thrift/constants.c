/*
 * constants.c
 *		The defaults of fields, from the literals and constants of Thrift IDL.
 */
#include "postgres.h"

#include <math.h>

#include "utils/uuid.h"

#include "formats/thrift/file.h"
#include "input/input.h"

typedef struct Evaluation
{
	int64 *room;
	int depth;
} Evaluation;

static bool evaluate(Evaluation *state, const Literal *literal, const ThriftType *type,
					 Value *out);

static bool
misfit(const Literal *literal, const ThriftType *type)
{
	return lexer_fail(&literal->file->lexer, literal->token.at,
					  psprintf("Expected a value of type %s", thrift_type_text(type)));
}

static bool
charge(Evaluation *state, const Literal *literal, Size size)
{
	CHECK_FOR_INTERRUPTS();
	*state->room -= (int64) size;
	return *state->room >= 0 ||
		   fail(literal->file->lexer.failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
				"defaults of the schema are too large");
}

/* Of a number, true, false or a symbol such as Color.RED. */
static bool
integer_of(const Literal *literal, const ThriftType *type, int64 *out)
{
	const char *text = literal->token.text;
	const char *dot = strrchr(text, '.');
	const char *name = dot != NULL ? dot + 1 : text;
	const ThriftMember *symbol;

	if (literal->token.kind != TOKEN_WORD)
		return token_integer(&literal->token, PG_INT64_MIN, PG_INT64_MAX, out);
	*out = strcmp(text, "true") == 0;
	if (*out || strcmp(text, "false") == 0)
		return true;

	if (dot != NULL)
	{
		const Definition *owner =
			thrift_find_definition(literal->file, text, dot - text);

		if (owner == NULL)
			return false;
		type = owner->type;
	}
	symbol =
		type->kind == THRIFT_ENUM ? thrift_find_name(type, name, strlen(name)) : NULL;
	*out = symbol != NULL ? symbol->id : 0;
	return symbol != NULL;
}

static bool
evaluate_number(const Literal *literal, const ThriftType *type, Value *out)
{
	const ThriftMember *symbol;
	int64 integer;
	bool is_integer = integer_of(literal, type, &integer);
	char *end;

	if (type->kind == THRIFT_DOUBLE)
	{
		*out = (Value){.kind = VALUE_DOUBLE, .real = (double) integer};
		if (is_integer || literal->token.kind != TOKEN_NUMBER)
			return is_integer;
		out->real = strtod(literal->token.text, &end);
		return *end == '\0' && isfinite(out->real);
	}
	if (type->kind == THRIFT_BOOL)
	{
		*out = (Value){.kind = integer != 0 ? VALUE_TRUE : VALUE_FALSE};
		return is_integer;
	}
	symbol = type->kind == THRIFT_ENUM ? thrift_find_id(type, integer) : NULL;
	*out = symbol != NULL ? symbol->name
						  : (Value){.kind = VALUE_INTEGER, .integer = integer};
	return is_integer && integer <= thrift_integer_max(type->wire) &&
		   integer >= -thrift_integer_max(type->wire) - 1;
}

static bool
evaluate_string(const Literal *literal, const ThriftType *type, Value *out)
{
	JsonbValue string = {.type = jbvString};
	Failure ignored;
	char *uuid;

	*out = (Value){.kind = type->kind == THRIFT_STRING ? VALUE_STRING : VALUE_BYTES,
				   .bytes = literal->token.text,
				   .length = strlen(literal->token.text)};
	if (literal->token.kind != TOKEN_STRING || type->kind != THRIFT_UUID)
		return literal->token.kind == TOKEN_STRING;

	string.val.string.val = unconstify(char *, out->bytes);
	string.val.string.len = (int) out->length;
	uuid = palloc(UUID_LEN);
	*out = (Value){.kind = VALUE_UUID, .bytes = uuid};
	return input_uuid(&string, uuid, &ignored);
}

static bool
evaluate_items(Evaluation *state, const Literal *literal, const ThriftType *type,
			   Value *out)
{
	int count = list_length(literal->items);
	int done = 0;

	if (!charge(state, literal, count * sizeof(Value)))
		return false;
	*out = (Value){.kind = type->key != NULL ? VALUE_MAP : VALUE_ARRAY,
				   .length = count,
				   .items = palloc(count * sizeof(Value))};
	foreach_ptr(Literal, written, literal->items)
	{
		bool is_key = type->key != NULL && done % 2 == 0;
		Value *item = &out->items[done++];
		text *spelled;

		if (!evaluate(state, written, is_key ? type->key : type->element, item))
			return false;
		if (!is_key)
			continue;
		spelled = value_to_text(item, literal->file->lexer.failure);
		if (spelled == NULL || !charge(state, literal, VARSIZE(spelled)))
			return false;
		*item = (Value){.kind = VALUE_STRING,
						.bytes = VARDATA(spelled),
						.length = VARSIZE(spelled) - VARHDRSZ};
	}
	return true;
}

static bool
evaluate_struct(Evaluation *state, const Literal *literal, const ThriftType *type,
				Value *out)
{
	Size size = (type->count + 1) * sizeof(Value);
	Value *fields;

	if (!charge(state, literal, size + type->shape->prefix_size))
		return false;
	*out = (Value){.kind = type->is_union ? VALUE_SPARSE_RECORD : VALUE_RECORD,
				   .record = palloc(size)};
	out->record->shape = type->shape;
	fields = out->record->fields;
	for (int slot = 0; slot < type->count; slot++)
		fields[slot].kind = type->is_union ? VALUE_ABSENT : VALUE_NULL;

	for (int i = 0; i < list_length(literal->items); i += 2)
	{
		const Token *key = &((Literal *) list_nth(literal->items, i))->token;
		const ThriftMember *field =
			thrift_find_name(type, key->text, strlen(key->text));

		if (field == NULL)
			return lexer_fail(&literal->file->lexer, key->at,
							  psprintf("There is no such field in %s", type->name));
		if (!evaluate(state, list_nth(literal->items, i + 1), field->type,
					  &fields[field->slot]))
			return false;
	}
	foreach_ptr(ThriftMember, field, type->members)
	{
		if (fields[field->slot].kind == VALUE_NULL && field->literal != NULL &&
			!evaluate(state, field->literal, field->type, &fields[field->slot]))
			return false;
	}
	return true;
}

static bool
evaluate_as_written(Evaluation *state, const Literal *literal, const ThriftType *type,
					Value *out)
{
	const Token *token = &literal->token;
	bool is_container = token->kind == TOKEN_SIGN;
	bool has_braces = token->text[0] == '{';

	if (type->kind == THRIFT_STRUCT)
		return is_container && has_braces ? evaluate_struct(state, literal, type, out)
										  : misfit(literal, type);

	/* The compiler takes either sign for what is empty. */
	if (type->element != NULL)
		return is_container &&
					   (has_braces == (type->key != NULL) || literal->items == NIL)
				   ? evaluate_items(state, literal, type, out)
				   : misfit(literal, type);
	return (type->wire == THRIFT_BINARY || type->wire == THRIFT_UUID
				? evaluate_string(literal, type, out)
				: evaluate_number(literal, type, out)) ||
		   misfit(literal, type);
}

/* Constants that form a cycle fail by their depth. */
static bool
evaluate(Evaluation *state, const Literal *literal, const ThriftType *type, Value *out)
{
	const Token *token = &literal->token;
	const Definition *named =
		token->kind == TOKEN_WORD
			? thrift_find_definition(literal->file, token->text, strlen(token->text))
			: NULL;
	bool evaluated;

	if (!thrift_within_depth(literal->file, ++state->depth) ||
		!charge(state, literal, strlen(token->text)))
		return false;
	evaluated = named != NULL && named->constant != NULL
					? evaluate(state, named->constant, type, out)
					: evaluate_as_written(state, literal, type, out);
	state->depth--;
	return evaluated &&
		   (out->kind != VALUE_STRING || charge(state, literal, out->length));
}

bool
thrift_set_defaults(ThriftType *type, int64 *room)
{
	Evaluation state = {.room = room};

	type->initial = palloc(type->count * sizeof(Value));
	foreach_ptr(ThriftMember, field, type->members)
	{
		Value *initial = &type->initial[field->slot];

		*initial = (Value){.kind = type->is_union ? VALUE_ABSENT : VALUE_NULL};
		if (field->literal == NULL || type->is_union)
			continue;
		if (!evaluate(&state, field->literal, field->type, initial))
			return false;
		field->default_value =
			value_to_jsonb(initial, field->literal->file->lexer.failure);
		if (field->default_value == NULL)
			return false;

		/* Every message that lacks the field can then copy it whole. */
		if (initial->kind >= VALUE_ARRAY)
			*initial = (Value){.kind = VALUE_JSONB, .jsonb = field->default_value};
	}
	return true;
}
