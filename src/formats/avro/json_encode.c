/*
 * json_encode.c
 *		From the specification's JSON encoding to the binary one.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "formats/avro/encode_default.h"
#include "formats/avro/json.h"
#include "input/input.h"

/* Each level of a value may be wrapped in a tag, and so may the scalar at the end. */
#define MAX_JSON_NESTING (2 * MAX_NESTING + 1)

/* Parsing takes up to a few hundred bytes for a value that is spelled in three. */
#define MAX_JSON_VALUES 2000000

static bool build(AvroTree *tree, AvroNode *node, const AvroType *type,
				  const JsonNode *json);

static const char *const kind_names[] = {
	[JSON_KIND_NULL] = "null",       [JSON_KIND_FALSE] = "a boolean",
	[JSON_KIND_TRUE] = "a boolean",  [JSON_KIND_NUMBER] = "a number",
	[JSON_KIND_STRING] = "a string", [JSON_KIND_ARRAY] = "an array",
	[JSON_KIND_OBJECT] = "an object"};

static bool
expect(AvroTree *tree, const JsonNode *json, JsonKind kind)
{
	return json->kind == kind ||
		   fail(tree->failure, ERRCODE_INVALID_PARAMETER_VALUE, "expected %s, found %s",
				kind_names[kind], kind_names[json->kind]);
}

/* As in jsonb, 1.0 is an integer. */
static bool
build_integer(AvroTree *tree, AvroNode *node, const AvroType *type,
			  const JsonNode *json)
{
	int64 integer;
	char *end;

	if (!expect(tree, json, JSON_KIND_NUMBER))
		return false;
	errno = 0;
	integer = strtoll(json->text, &end, 10);
	if (*end == '.')
		end += 1 + strspn(end + 1, "0");
	if (errno != 0 || *end != '\0' ||
		(type->kind == AVRO_KIND_INT && integer != (int32) integer))
		return fail(tree->failure, ERRCODE_INVALID_PARAMETER_VALUE,
					"number is not an integer in the range of type %s",
					avro_type_name(type));
	return avro_node_integer(node, AVRO_NODE_LONG, integer);
}

static bool
build_real(AvroTree *tree, AvroNode *node, const AvroType *type, const JsonNode *json)
{
	double real;

	if (json->kind == JSON_KIND_STRING)
	{
		JsonbValue word = {.type = jbvString};

		word.val.string.val = unconstify(char *, json->text);
		word.val.string.len = json->length;
		return input_double(&word, &real, tree->failure) &&
			   avro_node_real(node, type, real);
	}
	return expect(tree, json, JSON_KIND_NUMBER) &&
		   input_real_text(json->text, type->kind == AVRO_KIND_FLOAT, &real,
						   tree->failure) &&
		   avro_node_real(node, type, real);
}

/* Each character stands for the byte with its code point. */
static bool
build_bytes(AvroTree *tree, AvroNode *node, const AvroType *type, const JsonNode *json)
{
	const unsigned char *text = (const unsigned char *) json->text;
	char *bytes = palloc(json->length);
	Size length = 0;

	for (int i = 0; i < json->length; i += pg_utf_mblen(text + i))
	{
		pg_wchar code = utf8_to_unicode(text + i);

		CHECK_FOR_INTERRUPTS();
		if (code > PG_UINT8_MAX)
			return fail(tree->failure, ERRCODE_INVALID_PARAMETER_VALUE,
						"string of bytes has a character above U+00FF");
		bytes[length++] = (char) code;
	}
	return avro_node_bytes(tree, node, type, bytes, length);
}

static bool
build_record(AvroTree *tree, AvroNode *node, const AvroType *type, const JsonNode *json)
{
	const JsonNode **members;

	if (!avro_node_open(tree, node, AVRO_NODE_RECORD, type->count))
		return false;

	members = palloc0(sizeof(JsonNode *) * type->count);
	for (int i = 0; i < json->count; i++)
	{
		const JsonNode *member = &json->children[i];
		int field = avro_find_member(type, member->key, member->key_length);

		if (field < 0)
			return fail_unknown_field(tree->failure, type, member->key,
									  member->key_length);
		members[field] = member;
	}

	for (int i = 0; i < type->count; i++)
	{
		const JsonNode *member = members[i];

		if (!member &&
			!avro_node_missing_field(tree, &node->items[i], &type->fields[i]))
			return false;
		if (member && !build(tree, &node->items[i], type->fields[i].type, member))
			return failure_in_field(tree->failure, member->key, member->key_length);
	}
	pfree(members);
	return avro_node_close(tree, node);
}

static bool
build_array(AvroTree *tree, AvroNode *node, const AvroType *type, const JsonNode *json)
{
	if (!avro_node_open(tree, node, AVRO_NODE_ARRAY, json->count))
		return false;
	for (int i = 0; i < json->count; i++)
	{
		if (!build(tree, &node->items[i], type->element, &json->children[i]))
			return failure_in_element(tree->failure, i);
	}
	return avro_node_close(tree, node);
}

static bool
build_map(AvroTree *tree, AvroNode *node, const AvroType *type, const JsonNode *json)
{
	if (!avro_node_open(tree, node, AVRO_NODE_MAP, json->count))
		return false;
	for (Size i = 0; i < node->length; i++)
	{
		const JsonNode *member = &json->children[i];
		AvroNode *entry = &node->items[2 * i];

		if (!avro_node_bytes(tree, entry, NULL, member->key, member->key_length) ||
			!build(tree, entry + 1, type->element, member))
			return failure_in_field(tree->failure, member->key, member->key_length);
	}
	return avro_node_close(tree, node);
}

static bool
build_union(AvroTree *tree, AvroNode *node, const AvroType *type, const JsonNode *json)
{
	const JsonNode *member = json->children;
	int branch;

	if (json->kind == JSON_KIND_NULL)
	{
		branch = avro_find_member(type, "null", strlen("null"));
		return branch < 0 ? fail_no_branch(tree->failure, type, "null")
						  : avro_node_null(node) && avro_node_branch(node, branch);
	}
	if (json->kind != JSON_KIND_OBJECT || json->count != 1)
	{
		fail(tree->failure, ERRCODE_INVALID_PARAMETER_VALUE,
			 "value of a union does not name its branch");
		return failure_hint(
			tree->failure,
			"Wrap it in an object with one key, such as {\"string\": \"a\"}.");
	}

	branch = avro_find_member(type, member->key, member->key_length);
	if (branch < 0)
		fail_no_branch(tree->failure, type, "this key");
	else if (build(tree, node, type->branches[branch], member))
		return avro_node_branch(node, branch);
	return failure_in_field(tree->failure, member->key, member->key_length);
}

static bool
build(AvroTree *tree, AvroNode *node, const AvroType *type, const JsonNode *json)
{
	CHECK_FOR_INTERRUPTS();
	switch (type->kind)
	{
		case AVRO_KIND_NULL:
			return expect(tree, json, JSON_KIND_NULL) && avro_node_null(node);
		case AVRO_KIND_BOOLEAN:
			return (json->kind == JSON_KIND_FALSE ||
					expect(tree, json, JSON_KIND_TRUE)) &&
				   avro_node_integer(node, AVRO_NODE_BOOLEAN,
									 json->kind == JSON_KIND_TRUE);
		case AVRO_KIND_INT:
		case AVRO_KIND_LONG:
			return build_integer(tree, node, type, json);
		case AVRO_KIND_FLOAT:
		case AVRO_KIND_DOUBLE:
			return build_real(tree, node, type, json);
		case AVRO_KIND_STRING:
			return expect(tree, json, JSON_KIND_STRING) &&
				   avro_node_bytes(tree, node, type, json->text, json->length);
		case AVRO_KIND_BYTES:
		case AVRO_KIND_FIXED:
			return expect(tree, json, JSON_KIND_STRING) &&
				   build_bytes(tree, node, type, json);
		case AVRO_KIND_ENUM:
			return expect(tree, json, JSON_KIND_STRING) &&
				   avro_node_symbol(tree, node, type, json->text, json->length);
		case AVRO_KIND_RECORD:
			return expect(tree, json, JSON_KIND_OBJECT) &&
				   build_record(tree, node, type, json);
		case AVRO_KIND_ARRAY:
			return expect(tree, json, JSON_KIND_ARRAY) &&
				   build_array(tree, node, type, json);
		case AVRO_KIND_MAP:
			return expect(tree, json, JSON_KIND_OBJECT) &&
				   build_map(tree, node, type, json);
		case AVRO_KIND_UNION:
			return build_union(tree, node, type, json);
	}
	pg_unreachable();
}

/* A value follows each comma and opening bracket, but for empty containers. */
static bool
check_json_size(const Payload *json, Failure *failure)
{
	bool in_string = false;
	int values = 0;

	if (json->size > MAX_RESULT_BYTES)
		return fail_too_large(failure);
	for (Size i = 0; i < json->size; i++)
	{
		char symbol = json->data[i];

		CHECK_FOR_INTERRUPTS();
		if (symbol == '\\')
			i++;
		else if (symbol == '"')
			in_string = !in_string;
		else if (!in_string)
			values += symbol == ',' || symbol == '[' || symbol == '{';
	}
	if (values <= MAX_JSON_VALUES)
		return true;
	fail(failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED, "JSON has too many values");
	return failure_detail(failure, "The limit is %d.", MAX_JSON_VALUES);
}

bool
avro_json_to_binary(const AvroSchema *schema, const Payload *json, StringInfo out,
					Failure *failure)
{
	AvroTree tree = {.failure = failure};
	const JsonNode *root;
	AvroNode node;

	if (!check_json_size(json, failure))
		return false;
	root = json_text_parse_to_depth(json->data, json->size, "Avro JSON",
									MAX_JSON_NESTING, failure);
	if (!root)
		return false;
	if (!build(&tree, &node, schema->root, root))
	{
		failure->has_path = true;
		return false;
	}
	avro_node_write(&node, tree.size, out);
	return true;
}
