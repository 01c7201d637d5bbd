/*
 * encode.c
 *		Encoding a jsonb value as Avro.
 *
 * jsonb does not say which branch of a union a value belongs to. Usually only one
 * branch takes that type of JSON. Otherwise each is tried in turn, and the first
 * that loses least is chosen.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/hsearch.h"

#include "formats/avro/encode.h"
#include "formats/avro/encode_default.h"
#include "formats/avro/encode_scalar.h"
#include "input/input.h"

/* The types of JSON value, as bits. */
#define JSON_NULL_BIT 0x01
#define JSON_BOOLEAN_BIT 0x02
#define JSON_NUMBER_BIT 0x04
#define JSON_STRING_BIT 0x08
#define JSON_ARRAY_BIT 0x10
#define JSON_OBJECT_BIT 0x20
#define JSON_ANY_BITS 0x3f

/* A key by which a record's field can be given. */
typedef struct FieldKey
{
	const char *name;
	int length;
	int field;
	bool is_column; /* from "pg.column", which outranks another field's name */
} FieldKey;

/* What is worked out about a type on its first use. */
typedef struct TypeNotes
{
	uint8 takes; /* the types of JSON that it might; 0 until known */
	StringMark mark;
	FieldKey *keys; /* of a record, in jsonb's order */
	int key_count;
} TypeNotes;

struct AvroEncoder
{
	MemoryContext context;
	TypeNotes notes[FLEXIBLE_ARRAY_MEMBER]; /* by type number */
};

/* How an array or an object fared in one branch. */
typedef struct Trial
{
	struct TrialKey
	{
		const AvroType *type;
		const JsonbContainer *container;
	} key;
	bool fits;
	Loss loss;
	Size empty_values;
	AvroNode node;
} Trial;

typedef struct Encoding
{
	AvroTree tree;
	struct AvroEncoder *encoder;
	int open_trials;
	Loss loss;    /* within the innermost open trial */
	HTAB *trials; /* made inside others: repeating them takes exponential time */
} Encoding;

static bool build(Encoding *encoding, AvroNode *node, const AvroType *type,
				  const JsonbValue *value);

static uint8
json_bit(const JsonbValue *value)
{
	switch (value->type)
	{
		case jbvNull:
			return JSON_NULL_BIT;
		case jbvBool:
			return JSON_BOOLEAN_BIT;
		case jbvNumeric:
			return JSON_NUMBER_BIT;
		case jbvString:
			return JSON_STRING_BIT;
		default:
			return input_is_array(value) ? JSON_ARRAY_BIT : JSON_OBJECT_BIT;
	}
}

static uint8
json_bits_taken(const AvroType *type, StringMark mark)
{
	if (mark == MARK_JSON || type->kind == AVRO_KIND_UNION)
		return JSON_ANY_BITS;
	if (type->logical == AVRO_LOGICAL_DECIMAL ||
		type->logical == AVRO_LOGICAL_BIG_DECIMAL)
		return JSON_NUMBER_BIT;

	switch (type->kind)
	{
		case AVRO_KIND_NULL:
			return JSON_NULL_BIT;
		case AVRO_KIND_BOOLEAN:
			return JSON_BOOLEAN_BIT;
		case AVRO_KIND_INT:
		case AVRO_KIND_LONG:
			return JSON_NUMBER_BIT |
				   (type->logical == AVRO_LOGICAL_NONE ? 0 : JSON_STRING_BIT);
		case AVRO_KIND_FLOAT:
		case AVRO_KIND_DOUBLE:
			return JSON_NUMBER_BIT | JSON_STRING_BIT;
		case AVRO_KIND_ARRAY:
			return JSON_ARRAY_BIT;
		case AVRO_KIND_RECORD:
		case AVRO_KIND_MAP:
			return JSON_OBJECT_BIT;
		default:
			return JSON_STRING_BIT | (mark == MARK_NUMERIC ? JSON_NUMBER_BIT : 0);
	}
}

/* jsonb puts shorter keys first. */
static inline int
compare_key(const FieldKey *key, const char *name, int length)
{
	return key->length != length ? key->length - length
								 : memcmp(key->name, name, length);
}

static int
compare_keys(const void *left, const void *right)
{
	const FieldKey *a = left;
	const FieldKey *b = right;
	int order = compare_key(a, b->name, b->length);

	return order != 0 ? order : b->is_column - a->is_column;
}

static void
note_keys(TypeNotes *notes, const AvroType *record, MemoryContext context)
{
	FieldKey *keys = MemoryContextAlloc(context, sizeof(FieldKey) * 2 * record->count);
	int count = 0;

	for (int i = 0; i < record->count; i++)
	{
		const AvroField *field = &record->fields[i];
		const JsonNode *column = json_text_member(field->json, "pg.column");

		keys[count++] = (FieldKey){field->name, (int) strlen(field->name), i, false};
		if (column && column->kind == JSON_KIND_STRING)
			keys[count++] = (FieldKey){column->text, column->length, i, true};
	}
	qsort(keys, count, sizeof(FieldKey), compare_keys);
	notes->keys = keys;
	notes->key_count = count;
}

static inline const TypeNotes *
notes_on(const Encoding *encoding, const AvroType *type)
{
	TypeNotes *notes = &encoding->encoder->notes[type->number];

	if (unlikely(notes->takes == 0))
	{
		if (type->kind == AVRO_KIND_RECORD)
			note_keys(notes, type, encoding->encoder->context);
		notes->mark = avro_string_mark(type);
		notes->takes = json_bits_taken(type, notes->mark);
	}
	return notes;
}

/* One field's part of an object. */
typedef struct Member
{
	const FieldKey *key; /* NULL if the field is missing */
	JsonbValue value;
} Member;

/* Merges the object's keys with the record's, which are in the same order. */
static bool
match_members(Encoding *encoding, Member *members, const AvroType *record,
			  const JsonbValue *object)
{
	const TypeNotes *notes = notes_on(encoding, record);
	const FieldKey *key = notes->keys;
	const FieldKey *end = key + notes->key_count;
	Failure *failure = encoding->tree.failure;
	InputItems names;
	InputItems values;

	for (uint32 left = input_members(object, &names, &values); left > 0; left--, key++)
	{
		JsonbValue name;
		int order = -1;

		input_next(&names, &name);
		while (key < end &&
			   (order = compare_key(key, name.val.string.val, name.val.string.len)) < 0)
			key++;
		if (order != 0)
			return fail_unknown_field(failure, record, name.val.string.val,
									  name.val.string.len);
		if (members[key->field].key)
		{
			fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
				 "field is given both by its own name and by its column's");
			return failure_in_field(failure, key->name, key->length);
		}
		members[key->field].key = key;
		input_next(&values, &members[key->field].value);
	}
	return true;
}

static bool
build_fields(Encoding *encoding, AvroNode *node, const AvroType *record,
			 const Member *members)
{
	if (!avro_node_open(&encoding->tree, node, AVRO_NODE_RECORD, record->count))
		return false;
	for (int i = 0; i < record->count; i++)
	{
		const FieldKey *key = members[i].key;

		if (!key)
		{
			encoding->loss = Max(encoding->loss, LOSS_SPELLING);
			if (!avro_node_missing_field(&encoding->tree, &node->items[i],
										 &record->fields[i]))
				return false;
		}
		else if (!build(encoding, &node->items[i], record->fields[i].type,
						&members[i].value))
			return failure_in_field(encoding->tree.failure, key->name, key->length);
	}
	return avro_node_close(&encoding->tree, node);
}

static bool
build_record(Encoding *encoding, AvroNode *node, const AvroType *type,
			 const JsonbValue *value)
{
	Member *members;
	bool fits;

	if (!input_is_object(value))
		return fail_expected(encoding->tree.failure, "an object", value);

	members = palloc0(sizeof(Member) * type->count);
	fits = match_members(encoding, members, type, value) &&
		   build_fields(encoding, node, type, members);
	pfree(members);
	return fits;
}

static bool
build_array(Encoding *encoding, AvroNode *node, const AvroType *type,
			const JsonbValue *value)
{
	AvroTree *tree = &encoding->tree;
	InputItems elements;

	if (!input_is_array(value))
		return fail_expected(tree->failure, "an array", value);
	if (!avro_node_open(tree, node, AVRO_NODE_ARRAY, input_elements(value, &elements)))
		return false;
	for (uint32 i = 0; i < node->length; i++)
	{
		JsonbValue element;

		input_next(&elements, &element);
		if (!build(encoding, &node->items[i], type->element, &element))
			return failure_in_element(tree->failure, i);
	}
	return avro_node_close(tree, node);
}

static bool
build_map(Encoding *encoding, AvroNode *node, const AvroType *type,
		  const JsonbValue *value)
{
	AvroTree *tree = &encoding->tree;
	InputItems keys;
	InputItems values;

	if (!input_is_object(value))
		return fail_expected(tree->failure, "an object", value);
	if (!avro_node_open(tree, node, AVRO_NODE_MAP,
						input_members(value, &keys, &values)))
		return false;
	for (Size i = 0; i < node->length; i++)
	{
		AvroNode *entry = &node->items[2 * i];
		JsonbValue key;
		JsonbValue element;

		input_next(&keys, &key);
		input_next(&values, &element);
		if (!input_text(&key, tree->failure) ||
			!avro_node_bytes(tree, entry, NULL, key.val.string.val,
							 key.val.string.len) ||
			!build(encoding, entry + 1, type->element, &element))
			return failure_in_field(tree->failure, key.val.string.val,
									key.val.string.len);
	}
	return avro_node_close(tree, node);
}

/* Whether the failure is only that the value does not fit. A limit ends all trials. */
static bool
is_mismatch(const Failure *failure)
{
	return failure->sqlstate == ERRCODE_INVALID_PARAMETER_VALUE;
}

static bool
remember_trial(Encoding *encoding, const Trial *trial)
{
	if (!encoding->trials)
	{
		HASHCTL control = {.keysize = sizeof(trial->key),
						   .entrysize = sizeof(Trial),
						   .hcxt = CurrentMemoryContext};

		encoding->trials = hash_create("Avro union trials", 64, &control,
									   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}
	*(Trial *) hash_search(encoding->trials, &trial->key, HASH_ENTER, NULL) = *trial;
	return avro_tree_charge(&encoding->tree, sizeof(Trial));
}

/* Returns false only at a limit. Unless the trial fits, the tree's failure says why. */
static bool
try_branch(Encoding *encoding, Trial *trial, const AvroType *type,
		   const JsonbValue *value)
{
	bool may_repeat = encoding->open_trials > 0 && value->type == jbvBinary;
	Loss outer_loss = encoding->loss;
	AvroTree outer = encoding->tree;
	const Trial *earlier = NULL;

	if (may_repeat)
		trial->key = (struct TrialKey){type, value->val.binary.data};
	if (may_repeat && encoding->trials)
		earlier = hash_search(encoding->trials, &trial->key, HASH_FIND, NULL);
	if (earlier)
	{
		*trial = *earlier;
		if (!trial->fits)
			fail(encoding->tree.failure, ERRCODE_INVALID_PARAMETER_VALUE,
				 "value does not fit type \"%s\"", avro_type_name(type));
		return true;
	}

	encoding->open_trials++;
	encoding->loss = LOSS_NONE;
	trial->fits = build(encoding, &trial->node, type, value);
	trial->loss = encoding->loss;
	trial->empty_values = encoding->tree.empty_values - outer.empty_values;
	encoding->loss = outer_loss;
	encoding->tree.depth = outer.depth;
	encoding->tree.empty_values = outer.empty_values;
	encoding->open_trials--;

	if (!trial->fits && !is_mismatch(encoding->tree.failure))
		return false;
	return !may_repeat || remember_trial(encoding, trial);
}

/* Trials can fail millions of times in one value. */
static void
free_failure(Failure *failure)
{
	if (failure->message)
		pfree(failure->message);
	if (failure->detail)
		pfree(failure->detail);
	if (failure->hint)
		pfree(failure->hint);
	list_free_deep(failure->steps);
}

/* Keeps whichever failure came from deeper in the value. */
static void
keep_closer_miss(Failure *kept, Failure *latest)
{
	if (kept->message && list_length(latest->steps) <= list_length(kept->steps))
		free_failure(latest);
	else
	{
		free_failure(kept);
		*kept = *latest;
	}
}

static bool
build_best_branch(Encoding *encoding, AvroNode *node, const AvroType *type,
				  const JsonbValue *value)
{
	Failure *failure = encoding->tree.failure;
	Failure closest = {0};
	Trial best = {.fits = false};

	for (int i = 0; i < type->count && !(best.fits && best.loss == LOSS_NONE); i++)
	{
		Trial trial;

		if (!(notes_on(encoding, type->branches[i])->takes & json_bit(value)))
			continue;
		if (!try_branch(encoding, &trial, type->branches[i], value))
			return false;
		if (!trial.fits)
			keep_closer_miss(&closest, failure);
		else if (!best.fits || trial.loss < best.loss)
		{
			best = trial;
			avro_node_branch(&best.node, i);
		}
	}

	if (!best.fits)
	{
		*failure = closest;
		if (!failure->hint)
			failure_hint(failure, "No other branch of the union fits either.");
		return false;
	}
	free_failure(&closest);
	*node = best.node;
	encoding->tree.empty_values += best.empty_values;
	encoding->loss = Max(encoding->loss, best.loss);
	return true;
}

static bool
build_union(Encoding *encoding, AvroNode *node, const AvroType *type,
			const JsonbValue *value)
{
	uint8 bit = json_bit(value);
	int only = -1;

	for (int i = 0; i < type->count; i++)
	{
		if (!(notes_on(encoding, type->branches[i])->takes & bit))
			continue;
		if (only >= 0)
			return build_best_branch(encoding, node, type, value);
		only = i;
	}

	if (only < 0)
		return fail_no_branch(encoding->tree.failure, type, input_describe(value));
	return build(encoding, node, type->branches[only], value) &&
		   avro_node_branch(node, only);
}

static bool
build_scalar(Encoding *encoding, AvroNode *node, const AvroType *type,
			 const JsonbValue *value)
{
	StringMark mark = notes_on(encoding, type)->mark;

	if (!avro_node_from_scalar(&encoding->tree, node, type, mark, value))
		return false;
	if (encoding->open_trials > 0)
	{
		Loss loss = avro_scalar_loss(node, type, mark, value);

		encoding->loss = Max(encoding->loss, loss);
	}
	return true;
}

static bool
build(Encoding *encoding, AvroNode *node, const AvroType *type, const JsonbValue *value)
{
	CHECK_FOR_INTERRUPTS();
	switch (type->kind)
	{
		case AVRO_KIND_RECORD:
			return build_record(encoding, node, type, value);
		case AVRO_KIND_ARRAY:
			return build_array(encoding, node, type, value);
		case AVRO_KIND_MAP:
			return build_map(encoding, node, type, value);
		case AVRO_KIND_UNION:
			return build_union(encoding, node, type, value);
		default:
			return build_scalar(encoding, node, type, value);
	}
}

bool
avro_encode_jsonb(AvroSchema *schema, const Jsonb *value, const Envelope *envelope,
				  StringInfo out, Failure *failure)
{
	Encoding encoding = {.tree.failure = failure};
	JsonbValue root;
	AvroNode node;
	bool fits;

	if (!schema->encoder)
	{
		schema->encoder = MemoryContextAllocZero(
			schema->context, offsetof(struct AvroEncoder, notes) +
								 sizeof(TypeNotes) * schema->type_count);
		schema->encoder->context = schema->context;
	}
	encoding.encoder = schema->encoder;

	input_root(value, &root);
	fits = build(&encoding, &node, schema->root, &root);
	hash_destroy(encoding.trials);
	if (!fits)
	{
		failure->has_path = true;
		return false;
	}

	/* Confluent's framing ends where the message does, and so leaves the length out. */
	if (envelope->confluent && schema->root->kind == AVRO_KIND_BYTES)
		node.kind = AVRO_NODE_FIXED;
	avro_node_write(&node, encoding.tree.size, out);
	return true;
}
