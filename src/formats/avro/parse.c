/*
 * parse.c
 *		From a schema's text to its graph of types.
 *
 * What is accepted is what Avro Java 1.12 accepts. That includes using a name
 * before its definition, so a named type is made at its first mention and filled
 * in when it is defined. Lenient parsing skips the checks of names and defaults.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/avro/names.h"
#include "support/bounds.h"

/* Short names can repeat a long namespace, so the text does not bound this. */
#define MAX_FULL_NAME_BYTES (8 * MAX_SCHEMA_BYTES)

typedef struct NamedType
{
	const char *full_name; /* the hash key */
	AvroType *type;
	const JsonNode *first_mention;
	const AvroType *last_union; /* that has it as a branch */
} NamedType;

typedef struct Parser
{
	AvroSchema *schema;
	HTAB *named_types;
	Size full_name_bytes;
	Failure *failure;

	/* About the text being read, which is a reference or the schema itself. */
	const JsonNode *document;
	bool is_reference;
	bool strict;
	List *mentioned; /* of NamedType */
	List *records;
} Parser;

static AvroType *parse_type(Parser *parser, const JsonNode *json, const char *space);

/* Fails with the path of a node and a sentence about it. */
#define refuse(parser, node, ...)                                                      \
	(fail_at_node(parser, node), failure_detail((parser)->failure, __VA_ARGS__))

static void
fail_at_node(Parser *parser, const JsonNode *node)
{
	fail(parser->failure, ERRCODE_INVALID_TEXT_REPRESENTATION, "invalid Avro schema");
	json_text_locate(parser->failure, parser->document, node);
}

static bool
is_name_text(const JsonNode *json)
{
	return json->kind == JSON_KIND_STRING && strlen(json->text) == (Size) json->length;
}

/* NULL on failure. */
static const JsonNode *
required_member(Parser *parser, const JsonNode *json, const char *key)
{
	const JsonNode *member = json_text_member(json, key);

	if (member == NULL)
		refuse(parser, json, "\"%s\" is missing.", key);
	return member;
}

static const JsonNode *
required_array(Parser *parser, const JsonNode *json, const char *key)
{
	const JsonNode *member = required_member(parser, json, key);

	if (member == NULL || member->kind == JSON_KIND_ARRAY)
		return member;
	refuse(parser, member, "\"%s\" must be an array.", key);
	return NULL;
}

static bool
check_name_text(Parser *parser, const JsonNode *json)
{
	return is_name_text(json) ||
		   refuse(parser, json, "A name must be a string without U+0000.");
}

static bool
check_spelling(Parser *parser, const JsonNode *json, const char *name, bool dotted)
{
	if (!parser->strict || avro_name_is_valid(name, dotted))
		return true;
	refuse(parser, json, "%s is not a valid name.", avro_quote(name));
	return failure_hint(parser->failure, AVRO_NAME_RULE);
}

/* For a field or a symbol. */
static bool
check_member_name(Parser *parser, const JsonNode *json)
{
	return check_name_text(parser, json) &&
		   check_spelling(parser, json, json->text, false);
}

/* The full name that name has in a namespace, which may be "". NULL on failure. */
static const char *
qualify(Parser *parser, const char *name, const char *space)
{
	const char *dot = strrchr(name, '.');
	const char *full_name;

	CHECK_FOR_INTERRUPTS();
	if (dot != NULL)
		full_name = dot == name ? name + 1 : name;
	else
		full_name = *space == '\0' ? name : psprintf("%s.%s", space, name);

	parser->full_name_bytes += strlen(full_name);
	if (parser->full_name_bytes <= MAX_FULL_NAME_BYTES)
		return full_name;
	fail(parser->failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED, "Avro schema is too large");
	failure_detail(parser->failure,
				   "The limit for its names, written in full, is %zu MB.",
				   MAX_FULL_NAME_BYTES >> 20);
	return NULL;
}

static bool
find_kind(const char *keyword, AvroKind last, AvroKind *kind)
{
	for (int i = 0; i <= (int) last; i++)
	{
		*kind = (AvroKind) i;
		if (*kind != AVRO_KIND_UNION && strcmp(keyword, avro_kind_name(*kind)) == 0)
			return true;
	}
	return false;
}

static AvroType *
make_type(Parser *parser, AvroKind kind, const JsonNode *json)
{
	AvroType *type = palloc0(sizeof(AvroType));

	type->kind = kind;
	type->number = parser->schema->type_count++;
	type->default_symbol = -1;
	type->json = json;
	return type;
}

static NamedType *
find_named(Parser *parser, const char *full_name)
{
	return hash_search(parser->named_types, (const void *) &full_name, HASH_FIND, NULL);
}

/* The type of that name. Its json is NULL until it has been defined. */
static AvroType *
mention(Parser *parser, const char *full_name, const JsonNode *json)
{
	const char *dot = strrchr(full_name, '.');
	bool found;
	NamedType *entry =
		hash_search(parser->named_types, (const void *) &full_name, HASH_ENTER, &found);

	if (!found)
	{
		*entry = (NamedType){.full_name = full_name,
							 .type = make_type(parser, AVRO_KIND_RECORD, NULL),
							 .first_mention = json};
		entry->type->full_name = full_name;
		entry->type->name = dot ? dot + 1 : full_name;
		parser->mentioned = lappend(parser->mentioned, entry);
	}
	return entry->type;
}

/* A name that its namespace does not have may be that of a type with none. */
static AvroType *
parse_use_of_name(Parser *parser, const JsonNode *json, const char *space)
{
	const char *full_name = qualify(parser, json->text, space);
	const NamedType *plain = find_named(parser, json->text);
	const NamedType *qualified;
	AvroType *type;

	if (full_name == NULL)
		return NULL;
	qualified = find_named(parser, full_name);
	if (plain && plain->type->json && !(qualified && qualified->type->json))
		return plain->type;

	type = mention(parser, full_name, json);
	if (json->text[0] == '.' && type->name == type->full_name && *space != '\0')
	{
		const char *rival = qualify(parser, full_name, space);

		if (rival == NULL)
			return NULL;
		type->shadowed |= find_named(parser, rival) != NULL;
	}
	return type;
}

/* Those of a named type are made full names; for a field, space is NULL. */
static bool
parse_aliases(Parser *parser, const JsonNode *owner, const char *space, List **aliases)
{
	const JsonNode *json;

	if (json_text_member(owner, "aliases") == NULL)
		return true;
	json = required_array(parser, owner, "aliases");
	for (int i = 0; json != NULL && i < json->count; i++)
	{
		const char *alias = json->children[i].text;

		if (!check_name_text(parser, &json->children[i]))
			return false;
		if (space != NULL)
			alias = qualify(parser, alias, space);
		if (alias == NULL)
			return false;
		*aliases = lappend(*aliases, unconstify(char *, alias));
	}
	*aliases = avro_distinct_names(*aliases, false);
	return json != NULL;
}

/* As far as its first NUL, if it has one. */
static const char *
parse_doc(const JsonNode *owner)
{
	const JsonNode *doc = json_text_member(owner, "doc");

	return doc != NULL && doc->kind == JSON_KIND_STRING ? doc->text : NULL;
}

static bool
check_order(Parser *parser, const JsonNode *order)
{
	if (order == NULL ||
		(is_name_text(order) && (pg_strcasecmp(order->text, "ascending") == 0 ||
								 pg_strcasecmp(order->text, "descending") == 0 ||
								 pg_strcasecmp(order->text, "ignore") == 0)))
		return true;
	return refuse(parser, order,
				  "The order must be \"ascending\", \"descending\" or \"ignore\".");
}

static bool
parse_field(Parser *parser, const JsonNode *json, const char *space, AvroField *field)
{
	const JsonNode *name;
	const JsonNode *type;

	if (json->kind != JSON_KIND_OBJECT)
		return refuse(parser, json, "A field must be an object.");
	name = required_member(parser, json, "name");
	if (name == NULL || !check_member_name(parser, name))
		return false;
	type = required_member(parser, json, "type");
	field->type = type ? parse_type(parser, type, space) : NULL;
	if (field->type == NULL)
		return false;

	field->name = name->text;
	field->json = json;
	field->doc = parse_doc(json);
	field->default_value = avro_read_default(field);
	return check_order(parser, json_text_member(json, "order")) &&
		   parse_aliases(parser, json, NULL, &field->aliases);
}

static bool
parse_fields(Parser *parser, AvroType *record, const char *space)
{
	const JsonNode *json = required_array(parser, record->json, "fields");
	int repeated;

	if (json == NULL)
		return false;
	record->count = json->count;
	record->fields = palloc0(json->count * sizeof(AvroField));
	for (int i = 0; i < json->count; i++)
	{
		if (!parse_field(parser, &json->children[i], space, &record->fields[i]))
			return false;
	}
	parser->records = lappend(parser->records, record);

	repeated = avro_index_members(record);
	return repeated < 0 || refuse(parser, &json->children[repeated],
								  "There is already a field named %s.",
								  avro_quote(record->fields[repeated].name));
}

static bool
parse_symbols(Parser *parser, AvroType *type)
{
	const JsonNode *json = required_array(parser, type->json, "symbols");
	const JsonNode *fallback = json_text_member(type->json, "default");
	int repeated;

	if (json == NULL)
		return false;
	type->count = json->count;
	type->symbols = (const char **) palloc(json->count * sizeof(char *));
	for (int i = 0; i < json->count; i++)
	{
		if (!check_member_name(parser, &json->children[i]))
			return false;
		type->symbols[i] = json->children[i].text;
	}

	repeated = avro_index_members(type);
	if (repeated >= 0)
		return refuse(parser, &json->children[repeated],
					  "There is already a symbol %s.",
					  avro_quote(type->symbols[repeated]));

	if (fallback == NULL || fallback->kind != JSON_KIND_STRING)
		return true;
	type->default_symbol = avro_find_member(type, fallback->text, fallback->length);
	return type->default_symbol >= 0 || !parser->strict ||
		   refuse(parser, fallback, "The default %s is not one of the symbols.",
				  avro_quote(fallback->text));
}

static bool
parse_size(Parser *parser, AvroType *type)
{
	const JsonNode *json = required_member(parser, type->json, "size");
	int64 size;

	if (json == NULL)
		return false;
	if (!json_text_int64(json, &size) || size < 0 || size > PG_INT32_MAX)
		return refuse(parser, json, "The size must be an integer from 0 to %d.",
					  PG_INT32_MAX);
	type->count = (int) size;
	return true;
}

/* NULL on failure. */
static const char *
parse_full_name(Parser *parser, const JsonNode *json, const char *enclosing_space)
{
	const JsonNode *name = required_member(parser, json, "name");
	const JsonNode *space = json_text_member(json, "namespace");
	const char *full_name;
	AvroKind primitive;

	if (name == NULL || !check_name_text(parser, name))
		return NULL;
	if (space == NULL || space->kind != JSON_KIND_STRING || strchr(name->text, '.'))
		space = NULL;
	else if (!check_name_text(parser, space) ||
			 (space->length > 0 && !check_spelling(parser, space, space->text, true)))
		return NULL;

	full_name = qualify(parser, name->text, space ? space->text : enclosing_space);
	if (full_name == NULL || !check_spelling(parser, name, full_name, true))
		return NULL;
	if (!find_kind(full_name, AVRO_KIND_STRING, &primitive))
		return full_name;
	refuse(parser, name, "\"%s\" is the name of a primitive type.", full_name);
	return NULL;
}

static bool
parse_definition(Parser *parser, AvroType *type)
{
	const char *space = avro_namespace(type);

	type->doc = parse_doc(type->json);
	type->referenced = parser->is_reference;
	if (!parse_aliases(parser, type->json, space, &type->aliases))
		return false;
	if (type->kind == AVRO_KIND_RECORD)
		return parse_fields(parser, type, space);
	if (type->kind == AVRO_KIND_ENUM)
		return parse_symbols(parser, type);
	if (!parse_size(parser, type))
		return false;
	avro_read_logical_type(type);
	return true;
}

/* Java lets a plain enum or fixed be defined again alike, and keeps the first. */
static bool
repeats(Parser *parser, const AvroType *first, AvroKind kind, const JsonNode *json)
{
	AvroType again = {
		.kind = kind, .full_name = first->full_name, .name = first->name, .json = json};

	if (kind != first->kind || kind == AVRO_KIND_RECORD ||
		!parse_definition(parser, &again) || again.count != first->count)
		return false;
	for (int i = 0; kind == AVRO_KIND_ENUM && i < again.count; i++)
	{
		if (strcmp(again.symbols[i], first->symbols[i]) != 0)
			return false;
	}
	return again.logical == AVRO_LOGICAL_NONE && first->logical == AVRO_LOGICAL_NONE;
}

static AvroType *
parse_named(Parser *parser, AvroKind kind, const JsonNode *json, const char *space)
{
	const char *full_name = parse_full_name(parser, json, space);
	AvroType *type;

	if (full_name == NULL)
		return NULL;
	type = mention(parser, full_name, json);
	if (type->json != NULL)
	{
		if (repeats(parser, type, kind, json))
			return type;
		refuse(parser, json, "%s is already defined%s.", avro_quote(full_name),
			   type->referenced ? " by a reference" : "");
		failure_hint(parser->failure,
					 "Define a type once, and elsewhere give only its name.");
		return NULL;
	}
	type->kind = kind;
	type->json = json;
	return parse_definition(parser, type) ? type : NULL;
}

/* Named types are told apart by name, and the rest by kind alone. */
static bool
check_branches(Parser *parser, const AvroType *type)
{
	bool has_kind[AVRO_KIND_FIXED + 1] = {0};

	for (int i = 0; i < type->count; i++)
	{
		const AvroType *branch = type->branches[i];
		const JsonNode *json = &type->json->children[i];
		bool repeated;

		if (branch->kind == AVRO_KIND_UNION)
			return refuse(parser, json, "A union cannot be a branch of a union.");
		if (branch->full_name != NULL)
		{
			NamedType *entry = find_named(parser, branch->full_name);

			repeated = entry->last_union == type;
			entry->last_union = type;
		}
		else
		{
			repeated = has_kind[branch->kind];
			has_kind[branch->kind] = true;
		}
		if (repeated)
			return refuse(parser, json, "The union already has a branch %s.",
						  avro_quote(avro_type_name(branch)));
	}
	return true;
}

static AvroType *
parse_union(Parser *parser, const JsonNode *json, const char *space)
{
	AvroType *type = make_type(parser, AVRO_KIND_UNION, json);

	type->count = json->count;
	type->branches = (AvroType **) palloc(json->count * sizeof(AvroType *));
	for (int i = 0; i < json->count; i++)
	{
		type->branches[i] = parse_type(parser, &json->children[i], space);
		if (type->branches[i] == NULL)
			return NULL;
	}
	avro_index_members(type);
	return check_branches(parser, type) ? type : NULL;
}

static AvroType *
parse_collection(Parser *parser, AvroKind kind, const JsonNode *json, const char *space)
{
	AvroType *type = make_type(parser, kind, json);
	const JsonNode *element =
		required_member(parser, json, kind == AVRO_KIND_ARRAY ? "items" : "values");

	type->element = element ? parse_type(parser, element, space) : NULL;
	return type->element ? type : NULL;
}

static AvroType *
parse_type(Parser *parser, const JsonNode *json, const char *space)
{
	bool is_object = json->kind == JSON_KIND_OBJECT;
	const JsonNode *keyword = is_object ? required_member(parser, json, "type") : json;
	AvroKind kind;
	AvroType *type;

	CHECK_FOR_INTERRUPTS();
	check_stack_depth();

	if (json->kind == JSON_KIND_ARRAY)
		return parse_union(parser, json, space);
	if (keyword == NULL)
		return NULL;
	if (!is_name_text(keyword))
	{
		refuse(parser, keyword, "%s",
			   is_object ? "This must be the name of a type."
						 : "A type must be a name, an object or an array.");
		return NULL;
	}

	if (is_object && strcmp(keyword->text, "error") == 0)
		kind = AVRO_KIND_RECORD;
	else if (!find_kind(keyword->text, is_object ? AVRO_KIND_FIXED : AVRO_KIND_STRING,
						&kind))
		return parse_use_of_name(parser, keyword, space);

	if (kind == AVRO_KIND_RECORD || kind == AVRO_KIND_ENUM || kind == AVRO_KIND_FIXED)
		return parse_named(parser, kind, json, space);
	if (kind == AVRO_KIND_ARRAY || kind == AVRO_KIND_MAP)
		return parse_collection(parser, kind, json, space);
	type = make_type(parser, kind, json);
	avro_read_logical_type(type);
	return type;
}

static bool
check_all_defined(Parser *parser)
{
	ListCell *cell;

	foreach(cell, parser->mentioned)
	{
		const NamedType *entry = lfirst(cell);
		AvroKind kind;

		if (entry->type->json != NULL)
			continue;
		refuse(parser, entry->first_mention, "Type %s is not defined.",
			   avro_quote(entry->full_name));
		if (find_kind(entry->type->name, AVRO_KIND_FIXED, &kind) &&
			kind > AVRO_KIND_STRING)
			failure_hint(parser->failure,
						 "Give the type an object of its own: {\"type\": \"%s\", ...}.",
						 entry->type->name);
		else if (strcmp(entry->type->name, "object") == 0)
			failure_hint(parser->failure, "Avro calls it \"record\". To register a "
										  "JSON Schema, give the format JSON.");
		return false;
	}
	return true;
}

static bool
check_defaults(Parser *parser)
{
	const AvroField *field =
		parser->strict ? avro_find_bad_default(parser->records) : NULL;

	return field == NULL ||
		   refuse(parser, json_text_member(field->json, "default"),
				  "The default of field %s is not a value of its type, %s.",
				  avro_quote(field->name), avro_describe(field->type));
}

static AvroType *
parse_document(Parser *parser, const char *text)
{
	Size length = strlen(text);
	AvroType *root;

	if (length > MAX_SCHEMA_BYTES)
	{
		fail(parser->failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
			 "Avro schema is too large");
		failure_detail(parser->failure, "The limit is %zu MB.", MAX_SCHEMA_BYTES >> 20);
		return NULL;
	}
	parser->document = json_text_parse(text, length, "Avro schema", parser->failure);
	if (parser->document == NULL)
	{
		/* Without this key, it is hardly an Avro schema with a slip in it. */
		if (parser->failure->sqlstate == ERRCODE_INVALID_TEXT_REPRESENTATION &&
			strstr(text, "\"type\"") == NULL)
			failure_hint(parser->failure,
						 "Pass the schema's JSON text, not the name of a file. To "
						 "register .proto text, give the format PROTOBUF.");
		return NULL;
	}

	parser->mentioned = NIL;
	parser->records = NIL;
	root = parse_type(parser, parser->document, "");
	return root && check_all_defined(parser) && check_defaults(parser) ? root : NULL;
}

static bool
parse_documents(Parser *parser, const SchemaSource *source)
{
	ListCell *cell;

	parser->is_reference = true;
	foreach(cell, source->references)
	{
		const SchemaReference *reference = lfirst(cell);

		if (parse_document(parser, reference->text) == NULL)
			return failure_detail(parser->failure, "This is in the reference %s.",
								  avro_quote(reference->name));
	}
	parser->is_reference = false;
	parser->strict = source->strict;
	parser->schema->root = parse_document(parser, source->text);
	return parser->schema->root != NULL;
}

AvroSchema *
avro_parse(const SchemaSource *source, Failure *failure)
{
	Parser parser = {.schema = palloc0(sizeof(AvroSchema)),
					 .named_types = avro_name_table(sizeof(NamedType)),
					 .failure = failure};
	bool parsed = parse_documents(&parser, source);

	hash_destroy(parser.named_types);
	parser.schema->context = CurrentMemoryContext;
	return parsed ? parser.schema : NULL;
}
