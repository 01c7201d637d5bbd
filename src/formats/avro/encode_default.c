/*
 * encode_default.c
 *		Encoding a field's default, as Avro Java does.
 *
 * The encoders and the decoder's plans both come here, so a field that is left out
 * gets the same value whether the writer or the reader fills it in.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "formats/avro/encode_default.h"

/* A default that takes more, such as the last branch of a wide union, is built once. */
#define FEW_STEPS 64

typedef struct BuiltDefault
{
	struct DefaultKey
	{
		const AvroField *field;
		int64 depth; /* which decides whether it nests too deep */
	} key;
	AvroNode node;
	Size size;
	Size empty_values;
} BuiltDefault;

static bool build(Walk *walk, AvroTree *tree, AvroNode *node, const AvroType *type,
				  const JsonNode *value);

static bool
fail_invalid(Failure *failure)
{
	return fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
				"field is missing, and its default is not valid");
}

/* A character is a byte, or "?" past 255. A fixed is cut or padded to its size. */
static bool
build_bytes(AvroTree *tree, AvroNode *node, const AvroType *type, const JsonNode *value)
{
	const unsigned char *next = (const unsigned char *) value->text;
	const unsigned char *end = next + value->length;
	bool is_fixed = type->kind == AVRO_KIND_FIXED;
	Size room = is_fixed ? type->count : value->length;
	Size length = 0;
	char *bytes;

	if (room > MAX_RESULT_BYTES)
		return fail_too_large(tree->failure);

	bytes = palloc0(room);
	for (; next < end && length < room; next += pg_utf_mblen(next))
	{
		pg_wchar character = utf8_to_unicode(next);

		bytes[length++] = (char) (character > PG_UINT8_MAX ? '?' : character);
	}
	return avro_node_bytes(tree, node, type, bytes, is_fixed ? room : length);
}

static bool
build_collection(Walk *walk, AvroTree *tree, AvroNode *node, const AvroType *type,
				 const JsonNode *value)
{
	bool is_map = type->kind == AVRO_KIND_MAP;
	AvroNode *next;

	if (!avro_node_open(tree, node, is_map ? AVRO_NODE_MAP : AVRO_NODE_ARRAY,
						value->count))
		return false;
	next = node->items;
	for (int i = 0; i < value->count; i++)
	{
		const JsonNode *item = &value->children[i];

		if (is_map && !avro_node_bytes(tree, next++, NULL, item->key, item->key_length))
			return false;
		if (!build(walk, tree, next++, type->element, item))
			return false;
	}
	return avro_node_close(tree, node);
}

/* Keys that are no fields are ignored. */
static bool
build_record(Walk *walk, AvroTree *tree, AvroNode *node, const AvroType *type,
			 const JsonNode *value)
{
	const JsonNode **given;

	if (!avro_node_open(tree, node, AVRO_NODE_RECORD, type->count))
		return false;

	given = palloc0(type->count * sizeof(JsonNode *));
	walk_step(walk, value->count);
	for (int i = 0; i < value->count; i++)
	{
		const JsonNode *member = &value->children[i];
		int position = avro_find_member(type, member->key, member->key_length);

		if (position >= 0)
			given[position] = member;
	}
	for (int i = 0; i < type->count; i++)
	{
		const AvroField *field = &type->fields[i];

		if (!build(walk, tree, &node->items[i], field->type,
				   given[i] ? given[i] : field->default_value))
			return failure_in_field(tree->failure, field->name, strlen(field->name));
	}
	pfree(given);
	return avro_node_close(tree, node);
}

static bool
build_union(Walk *walk, AvroTree *tree, AvroNode *node, const AvroType *type,
			const JsonNode *value)
{
	for (int i = 0; i < type->count; i++)
	{
		if (avro_default_fits(walk, type->branches[i], value))
			return build(walk, tree, node, type->branches[i], value) &&
				   avro_node_branch(node, i);
	}
	return fail_invalid(tree->failure);
}

/* value has passed avro_default_fits(). */
static bool
build(Walk *walk, AvroTree *tree, AvroNode *node, const AvroType *type,
	  const JsonNode *value)
{
	int64 integer = 0;

	CHECK_FOR_INTERRUPTS();
	switch (type->kind)
	{
		case AVRO_KIND_NULL:
			return avro_node_null(node);
		case AVRO_KIND_BOOLEAN:
			return avro_node_integer(node, AVRO_NODE_BOOLEAN,
									 value->kind == JSON_KIND_TRUE);
		case AVRO_KIND_INT:
		case AVRO_KIND_LONG:
			json_text_int64(value, &integer);
			return avro_node_integer(node, AVRO_NODE_LONG, integer);
		case AVRO_KIND_FLOAT:
		case AVRO_KIND_DOUBLE:
			return avro_node_real(node, type, strtod(value->text, NULL));
		case AVRO_KIND_STRING:
			return avro_node_bytes(tree, node, type, value->text, value->length);
		case AVRO_KIND_BYTES:
		case AVRO_KIND_FIXED:
			return build_bytes(tree, node, type, value);
		case AVRO_KIND_ENUM:
			return avro_node_symbol(tree, node, type, value->text, value->length) ||
				   fail_invalid(tree->failure);
		case AVRO_KIND_RECORD:
			return build_record(walk, tree, node, type, value);
		case AVRO_KIND_ARRAY:
		case AVRO_KIND_MAP:
			return build_collection(walk, tree, node, type, value);
		case AVRO_KIND_UNION:
			return build_union(walk, tree, node, type, value);
	}
	pg_unreachable();
}

/* Nodes are never changed once built, so one can stand in many places. */
static bool
repeat_default(AvroTree *tree, AvroNode *node, const BuiltDefault *built)
{
	*node = built->node;
	tree->empty_values += built->empty_values;
	return avro_tree_charge(tree, built->size);
}

static bool
remember_default(AvroTree *tree, const BuiltDefault *built)
{
	if (tree->defaults == NULL)
	{
		HASHCTL control = {.keysize = sizeof(built->key),
						   .entrysize = sizeof(BuiltDefault),
						   .hcxt = CurrentMemoryContext};

		tree->defaults = hash_create("Avro defaults", 16, &control,
									 HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}
	*(BuiltDefault *) hash_search(tree->defaults, &built->key, HASH_ENTER, NULL) =
		*built;
	return avro_tree_charge(tree, sizeof(BuiltDefault));
}

bool
avro_node_missing_field(AvroTree *tree, AvroNode *node, const AvroField *field)
{
	static const JsonNode null = {.kind = JSON_KIND_NULL};
	const JsonNode *value = field->default_value;
	const struct DefaultKey key = {field, tree->depth};
	const BuiltDefault *earlier =
		tree->defaults ? hash_search(tree->defaults, &key, HASH_FIND, NULL) : NULL;
	AvroTree before = *tree;
	Walk walk = {0};
	bool built;

	if (earlier != NULL)
		built = repeat_default(tree, node, earlier);
	else if (value != NULL && avro_default_fits(&walk, field->type, value))
		built = build(&walk, tree, node, field->type, value);
	else if (avro_default_fits(&walk, field->type, &null))
		built = build(&walk, tree, node, field->type, &null);
	else if (value != NULL)
		built = fail_invalid(tree->failure);
	else
		built = fail(tree->failure, ERRCODE_INVALID_PARAMETER_VALUE,
					 "field is missing and has no default");
	hash_destroy(walk.pairs);
	if (built && walk.steps > FEW_STEPS)
		built = remember_default(
			tree, &(BuiltDefault){key, *node, tree->size - before.size,
								  tree->empty_values - before.empty_values});
	return built || failure_in_field(tree->failure, field->name, strlen(field->name));
}

char *
avro_default_to_binary(Walk *walk, const AvroField *field, Size *size)
{
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "Avro default",
												  ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Failure ignored;
	AvroTree tree = {.failure = &ignored};
	AvroNode node;
	char *binary = NULL;
	bool built = avro_default_fits(walk, field->type, field->default_value) &&
				 build(walk, &tree, &node, field->type, field->default_value);

	walk_step(walk, (int64) (tree.size / sizeof(AvroNode)) * STEPS_PER_ENTRY);
	if (built)
	{
		StringInfoData out;

		initStringInfo(&out);
		avro_node_write(&node, tree.size, &out);
		binary = memcpy(MemoryContextAlloc(caller, out.len), out.data, out.len);
		*size = out.len;
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return binary;
}
