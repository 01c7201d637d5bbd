/*
 * option_binary.c
 *		Options as the binary messages that descriptors hold.
 *
 * Like Confluent, we take options that nothing defines. They stay in the text, and
 * have no binary form.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/protobuf/option.h"

/* A decoded value counts as this many steps, and one more for each byte of its words.
 */
#define STEPS_PER_VALUE (4 * STEPS_PER_ENTRY)

/* Where the names in an element's options are looked up. */
typedef struct OptionScope
{
	const ProtoSchema *schema;
	const ProtoElement *scope;
} OptionScope;

/* One of a message's fields in the bytes. */
typedef struct Occurrence
{
	const ProtoField *field;
	WireField wire;
} Occurrence;

static const ProtoMessage *
find_options_type(OptionTypes *types, const ProtoElement *element, OptionScope *out)
{
	static const char *const names[] = {
		[ELEMENT_FILE] = ".google.protobuf.FileOptions",
		[ELEMENT_MESSAGE] = ".google.protobuf.MessageOptions",
		[ELEMENT_FIELD] = ".google.protobuf.FieldOptions",
		[ELEMENT_ONEOF] = ".google.protobuf.OneofOptions",
		[ELEMENT_ENUM] = ".google.protobuf.EnumOptions",
		[ELEMENT_ENUM_VALUE] = ".google.protobuf.EnumValueOptions",
		[ELEMENT_SERVICE] = ".google.protobuf.ServiceOptions",
		[ELEMENT_METHOD] = ".google.protobuf.MethodOptions",
	};
	const char *name = names[element->kind];
	const ProtoMessage *type = proto_resolve_message(types->schema, NULL, name);

	*out = (OptionScope){types->schema,
						 element->kind == ELEMENT_MESSAGE ? element : element->scope};
	if (type != NULL)
		return type;

	/* Nothing imports descriptor.proto, so nothing extends it either. */
	if (types->standard == NULL)
		types->standard = protobuf_standard_options();
	*out = (OptionScope){types->standard, &types->standard->root};
	return proto_resolve_message(types->standard, NULL, name);
}

bool
option_word_to_bits(const ProtoSchema *schema, const ProtoField *field,
					const char *word, uint64 *bits)
{
	const ProtoEnumValue *value;
	char *end;

	switch (field->type)
	{
		case PROTO_BOOL:
			*bits = strcmp(word, "true") == 0;
			return *bits || strcmp(word, "false") == 0;
		case PROTO_FLOAT:
		case PROTO_DOUBLE:
			*bits = wire_real_to_bits(field->type, strtod(word, &end));
			return *end == '\0';
		case PROTO_ENUM:
			value = proto_symbol_find(schema, field->enumeration, word, strlen(word));
			if (value == NULL)
				break;
			*bits = (uint64) value->number;
			return true;
		default:
			break;
	}
	return wire_digits_to_bits(field->type, word, 0, bits);
}

static bool encode_option(const OptionScope *scope, const ProtoMessage *type,
						  const ProtoOption *option, StringInfo out);

static bool
encode_value(const OptionScope *scope, const ProtoField *field,
			 const ProtoOption *value, StringInfo out)
{
	WireType wire_type = wire_type_of(field->type);
	ListCell *cell;
	uint64 bits;
	int start;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	switch (value->kind)
	{
		case OPTION_WORD:
			if (!wire_can_pack(wire_type) ||
				!option_word_to_bits(scope->schema, field, value->text, &bits))
				return false;
			wire_put_bits(out, field->number, wire_type, bits);
			return true;
		case OPTION_STRING:
			wire_put_bytes(out, field->number, value->text, value->length);
			return field->type == PROTO_STRING || field->type == PROTO_BYTES;
		case OPTION_LIST:
			foreach(cell, value->items)
			{
				if (!encode_value(scope, field, lfirst(cell), out))
					return false;
			}
			return field->label == LABEL_REPEATED;
		case OPTION_MESSAGE:
		case OPTION_DOTTED:
			break;
	}

	if (field->message == NULL)
		return false;
	start = wire_begin(out, field->number, wire_type);
	foreach(cell, value->items)
	{
		if (!encode_option(scope, field->message, lfirst(cell), out))
			return false;
	}
	wire_end(out, field->number, wire_type, start);
	return true;
}

/* The field of type that the option names, or NULL. */
static const ProtoField *
find_definition(const OptionScope *scope, const ProtoMessage *type,
				const ProtoOption *option)
{
	const ProtoField *field =
		option->custom
			? proto_resolve(scope->schema, scope->scope, option->name, true)
			: proto_find_key(scope->schema, type, option->name, strlen(option->name));

	return field != NULL && field->owner == type && field->index >= 0 ? field : NULL;
}

static bool
encode_option(const OptionScope *scope, const ProtoMessage *type,
			  const ProtoOption *option, StringInfo out)
{
	const ProtoField *field = find_definition(scope, type, option);

	return field != NULL && encode_value(scope, field, option, out);
}

List *
options_encode(OptionTypes *types, const ProtoElement *element, StringInfo out)
{
	OptionScope scope;
	const ProtoMessage *type;
	List *left_out = NIL;
	ListCell *cell;

	if (element->options == NIL)
		return NIL;
	type = find_options_type(types, element, &scope);
	foreach(cell, element->options)
	{
		int start = out->len;

		if (!encode_option(&scope, type, lfirst(cell), out))
		{
			out->len = start;
			left_out = lappend(left_out, lfirst(cell));
		}
	}
	return left_out;
}

/* Within braces the rules are the text format's, which has more spellings. */
static bool
word_fits(const ProtoSchema *schema, const ProtoField *field, const char *word,
		  bool in_braces)
{
	static const char *const booleans[] = {"t", "f", "True", "False", "0", "1"};
	uint64 bits;
	char *end;

	if (!wire_can_pack(wire_type_of(field->type)))
		return false;
	if (option_word_to_bits(schema, field, word, &bits))
		return field->type != PROTO_ENUM || in_braces ||
			   isalpha((unsigned char) *word) || *word == '_';
	if (!in_braces)
		return false;
	for (Size i = 0; field->type == PROTO_BOOL && i < lengthof(booleans); i++)
	{
		if (strcmp(word, booleans[i]) == 0)
			return true;
	}
	if (field->type != PROTO_FLOAT && field->type != PROTO_DOUBLE)
		return false;
	(void) strtod(word, &end);
	return end != word && pg_strcasecmp(end, "f") == 0;
}

static const ProtoField *find_misfit(const OptionScope *scope, const ProtoMessage *type,
									 const List *options, bool in_braces);

/* The field, or one within it, that does not take its value; or NULL. */
static const ProtoField *
find_misfit_in_value(const OptionScope *scope, const ProtoField *field,
					 const ProtoOption *value, bool in_braces)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	switch (value->kind)
	{
		case OPTION_WORD:
			return word_fits(scope->schema, field, value->text, in_braces) ? NULL
																		   : field;
		case OPTION_STRING:
			return field->type == PROTO_STRING || field->type == PROTO_BYTES ? NULL
																			 : field;
		case OPTION_LIST:
			foreach_ptr(ProtoOption, item, value->items)
			{
				const ProtoField *misfit =
					find_misfit_in_value(scope, field, item, true);

				if (misfit != NULL)
					return misfit;
			}
			return field->label == LABEL_REPEATED ? NULL : field;
		case OPTION_MESSAGE:
		case OPTION_DOTTED:
			break;
	}
	if (field->message == NULL)
		return field;
	return find_misfit(scope, field->message, value->items,
					   in_braces || value->kind == OPTION_MESSAGE);
}

static const ProtoField *
find_misfit(const OptionScope *scope, const ProtoMessage *type, const List *options,
			bool in_braces)
{
	foreach_ptr(ProtoOption, option, options)
	{
		const ProtoField *field = find_definition(scope, type, option);

		if (field != NULL && field->type != PROTO_NAMED &&
			(field = find_misfit_in_value(scope, field, option, in_braces)) != NULL)
			return field;
	}
	return NULL;
}

const char *
options_flaw(OptionTypes *types, const ProtoElement *element)
{
	OptionScope scope;
	const ProtoMessage *type;
	const ProtoField *misfit;

	if (element->options == NIL)
		return NULL;
	type = find_options_type(types, element, &scope);
	misfit = find_misfit(&scope, type, element->options, false);
	if (misfit == NULL)
		return NULL;
	return psprintf("Option \"%s\" needs a value of type %s.", misfit->element.name,
					misfit->type_name ? misfit->type_name
									  : proto_type_keyword(misfit->type));
}

static List *
add_occurrence(Walk *walk, List *found, const ProtoField *field, const WireField *wire)
{
	Occurrence *occurrence = palloc(sizeof(Occurrence));

	walk_step(walk, STEPS_PER_VALUE);
	*occurrence = (Occurrence){field, *wire};
	return lappend(found, occurrence);
}

/* Adds the fields of type that bytes hold, with packed values taken apart. */
static List *
find_occurrences(Walk *walk, List *found, const ProtoMessage *type, WireInput bytes)
{
	WireField wire;

	while (wire_read_field(&bytes, &wire) == WIRE_OK)
	{
		const ProtoField *field = proto_find_member(type, (int32) wire.number);
		WireType expected;

		CHECK_FOR_INTERRUPTS();
		if (field == NULL)
			continue;
		expected = wire_type_of(field->type);
		if (wire.type == expected)
			found = add_occurrence(walk, found, field, &wire);
		else if (wire.type == WIRE_BYTES && wire_can_pack(expected))
		{
			while (wire_read_bits(&wire.content, expected, &wire.bits) == WIRE_OK)
				found = add_occurrence(walk, found, field, &wire);
		}
	}
	return found;
}

static int
compare_occurrences(const void *a, const void *b)
{
	return ((const Occurrence *) a)->field->index -
		   ((const Occurrence *) b)->field->index;
}

static ProtoOption *
decode_scalar(const ProtoField *field, const WireField *wire)
{
	const ProtoEnumValue *symbol = NULL;
	const char *word;
	Value value;

	if (!wire_can_pack(wire_type_of(field->type)))
		return option_make(NULL, OPTION_STRING, wire->content.next,
						   (int) wire_left(&wire->content));

	wire_bits_to_value(field->type, wire->bits, &value);
	if (value.kind == VALUE_FLOAT || value.kind == VALUE_DOUBLE)
		return option_from_real(value.real, value.kind == VALUE_FLOAT);
	if (field->type == PROTO_ENUM)
		symbol = proto_find_enum_value(field->enumeration, (int32) value.integer);

	if (symbol != NULL)
		word = symbol->element.name;
	else if (value.kind == VALUE_INTEGER)
		word = psprintf(INT64_FORMAT, value.integer);
	else if (value.kind == VALUE_UNSIGNED)
		word = psprintf(UINT64_FORMAT, value.natural);
	else
		word = value.kind == VALUE_TRUE ? "true" : "false";
	return option_make(NULL, OPTION_WORD, word, (int) strlen(word));
}

static List *decode_fields(Walk *walk, List *found, int depth);

/* The value of a field, which for a message is all of its occurrences merged. */
static ProtoOption *
decode_value(Walk *walk, const List *found, int first, int end, int depth)
{
	const Occurrence *last = list_nth(found, end - 1);
	const ProtoField *field = last->field;
	ProtoOption *value;
	List *inner = NIL;

	if (field->message == NULL)
		value = decode_scalar(field, &last->wire);
	else
	{
		for (int i = first; i < end; i++)
			inner = find_occurrences(walk, inner, field->message,
									 ((Occurrence *) list_nth(found, i))->wire.content);
		value = option_make(NULL, OPTION_MESSAGE, "", 0);
		value->items = decode_fields(walk, inner, depth + 1);
	}
	value->custom = field->extendee != NULL;
	value->name =
		value->custom ? proto_full_name(&field->element) : field->element.name;
	walk_step(walk, (int64) strlen(value->name) +
						(value->kind == OPTION_WORD ? value->length : 0));
	return value;
}

static List *
decode_fields(Walk *walk, List *found, int depth)
{
	List *options = NIL;
	int end;

	/* What has come this far is already too deep to be parsed again. */
	if (depth > PROTO_MAX_NESTING)
		return NIL;
	check_stack_depth();

	found = proto_sorted(found, compare_occurrences);
	for (int first = 0; first < list_length(found); first = end)
	{
		const ProtoField *field = ((Occurrence *) list_nth(found, first))->field;
		List *values = NIL;

		end = first + 1;
		while (end < list_length(found) &&
			   ((Occurrence *) list_nth(found, end))->field == field)
			end++;
		if (field->label != LABEL_REPEATED)
		{
			options = lappend(options, decode_value(walk, found, first, end, depth));
			continue;
		}

		for (int i = first; i < end; i++)
			values = lappend(values, decode_value(walk, found, i, i + 1, depth));
		/* Only inside braces can a list be written. */
		if (depth > 0 && list_length(values) > 1)
		{
			const ProtoOption *item = linitial(values);
			ProtoOption *list = option_make(item->name, OPTION_LIST, "", 0);

			list->custom = item->custom;
			list->items = values;
			values = list_make1(list);
		}
		options = list_concat(options, values);
	}
	return options;
}

List *
options_decode(OptionTypes *types, const ProtoElement *element, const char *bytes,
			   Size size)
{
	OptionScope scope;
	const ProtoMessage *type = find_options_type(types, element, &scope);
	List *found =
		find_occurrences(&types->walk, NIL, type, (WireInput){bytes, bytes + size});

	return decode_fields(&types->walk, found, 0);
}

static int
compare_names(const void *a, const void *b)
{
	return strcmp(((const ProtoOption *) a)->name, ((const ProtoOption *) b)->name);
}

/* A copy in which the fields of every message are sorted by name. */
static ProtoOption *
sorted_value(const ProtoOption *value)
{
	ProtoOption *copy = palloc(sizeof(ProtoOption));
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	*copy = *value;
	copy->items = value->kind == OPTION_LIST
					  ? list_copy(value->items)
					  : proto_sorted(value->items, compare_names);
	foreach(cell, copy->items)
		lfirst(cell) = sorted_value(lfirst(cell));
	return copy;
}

List *
options_normalize(OptionTypes *types, const ProtoElement *element, const List *extra)
{
	ProtoOption all = {.kind = OPTION_MESSAGE, .items = list_copy(extra)};

	if (element->options != NIL)
	{
		StringInfoData bytes;

		initStringInfo(&bytes);
		all.items = list_concat(all.items, options_encode(types, element, &bytes));
		all.items = list_concat(all.items,
								options_decode(types, element, bytes.data, bytes.len));
		pfree(bytes.data);
	}
	return all.items == NIL ? NIL : sorted_value(&all)->items;
}
