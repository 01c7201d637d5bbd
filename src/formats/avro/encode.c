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
#include "formats/avro/encode_choices.h"
#include "formats/avro/encode_default.h"
#include "output/jsonb.h"

/* The work that trials may take. A step is a field, or 16 bytes of a string. */
#define MAX_TRIAL_STEPS 30000000
#define TRIAL_STEPS_PER_BYTE 16
#define STEPS_PER_TRIAL 4

/* A record with up to this many fields is matched without allocating. */
#define FEW_FIELDS 16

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
	AvroEncoder *encoder;
	int open_trials;
	int64 steps_left;
	Loss loss;    /* within the innermost open trial */
	HTAB *trials; /* made inside others: repeating them takes exponential time */
} Encoding;

/* One field's part of an object. */
typedef struct Member
{
	const FieldKey *key; /* NULL if the field is missing */
	InputPlace place;
} Member;

static bool build_other(Encoding *encoding, AvroNode *node, const AvroType *type,
						const JsonbValue *value);

/* Settles the most common values without a call. */
static pg_attribute_always_inline bool
build(Encoding *encoding, AvroNode *node, const AvroType *type, const JsonbValue *value)
{
	int branch = -1;

	if (type->kind == AVRO_KIND_UNION)
	{
		ChoiceList choices = avro_choices_for(encoding->encoder, type, value);

		if (likely(choices.count == 1))
		{
			branch = choices.items[0].branch;
			type = type->branches[branch];
		}
	}

	if (type->kind == AVRO_KIND_NULL && value->type == jbvNull)
		avro_node_null(node);
	else if (type->kind == AVRO_KIND_BOOLEAN && value->type == jbvBool)
		avro_node_integer(node, AVRO_NODE_BOOLEAN, value->val.boolean);
	else if (!build_other(encoding, node, type, value))
		return false;
	return branch < 0 || avro_node_branch(node, branch);
}

static bool
spend_steps(Encoding *encoding, int64 steps)
{
	encoding->steps_left -= steps;
	if (likely(encoding->steps_left >= 0))
		return true;
	fail(encoding->tree.failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
		 "too many branches of unions must be tried");
	failure_detail(encoding->tree.failure,
				   "The limit is %d steps, and %d for each byte of the value.",
				   MAX_TRIAL_STEPS, TRIAL_STEPS_PER_BYTE);
	return failure_hint(
		encoding->tree.failure,
		"Give each record a field of its own, or a tag: an enum with one symbol.");
}

/* Whether an object has just the keys of a shape, which its stored bytes show at once.
 */
static inline bool
has_shape(const JsonbValue *object, const RecordShape *shape)
{
	const char *stored = (const char *) object->val.binary.data;
	Size keys_start = jsonb_keys_start(shape->count);

	return (Size) object->val.binary.len >= shape->prefix_size &&
		   memcmp(stored, shape->prefix,
				  offsetof(JsonbContainer, children) + shape->count * sizeof(JEntry)) ==
			   0 &&
		   memcmp(stored + keys_start, shape->prefix + keys_start,
				  shape->prefix_size - keys_start) == 0;
}

/* Merges the object's keys with the record's, which are in the same order. */
static bool
match_members(Encoding *encoding, Member *members, const AvroType *record,
			  const JsonbValue *object, InputItems *values)
{
	const TypeNotes *notes = avro_notes_on(encoding->encoder, record);
	const FieldKey *key = notes->keys;
	const FieldKey *end = key + notes->key_count;
	Failure *failure = encoding->tree.failure;
	InputItems names;
	uint32 left = input_members(object, &names, values);

	memset(members, 0, sizeof(Member) * record->count);
	if (likely(notes->shape != NULL && has_shape(object, notes->shape)))
	{
		for (; key < end; key++)
			members[key->field] = (Member){key, input_pass(values)};
		return true;
	}

	for (; left > 0; left--, key++)
	{
		JsonbValue name;
		int order = -1;

		input_next(&names, &name);
		while (key < end &&
			   (order = compare_jsonb_keys(key->name, key->length, name.val.string.val,
										   name.val.string.len)) < 0)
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
		members[key->field] = (Member){key, input_pass(values)};
	}
	return true;
}

static bool
build_fields(Encoding *encoding, AvroNode *node, const AvroType *record,
			 const Member *members, const InputItems *values)
{
	if (!avro_node_open(&encoding->tree, node, AVRO_NODE_RECORD, record->count))
		return false;
	for (int i = 0; i < record->count; i++)
	{
		const FieldKey *key = members[i].key;
		JsonbValue value;

		if (unlikely(!key))
		{
			encoding->loss = Max(encoding->loss, LOSS_SPELLING);
			if (!avro_node_missing_field(&encoding->tree, &node->items[i],
										 &record->fields[i]))
				return false;
			continue;
		}
		input_read(values, members[i].place, &value);
		if (unlikely(!build(encoding, &node->items[i], record->fields[i].type, &value)))
			return failure_in_field(encoding->tree.failure, key->name, key->length);
	}
	return avro_node_close(&encoding->tree, node);
}

static pg_noinline bool
build_record(Encoding *encoding, AvroNode *node, const AvroType *type,
			 const JsonbValue *value)
{
	Member few[FEW_FIELDS];
	Member *members;
	InputItems values;
	bool fits;

	CHECK_FOR_INTERRUPTS();
	if (!input_is_object(value))
		return fail_expected(encoding->tree.failure, "an object", value);
	if (encoding->open_trials > 0 && !spend_steps(encoding, type->count))
		return false;

	members = type->count <= FEW_FIELDS ? few : palloc(sizeof(Member) * type->count);
	fits = match_members(encoding, members, type, value, &values) &&
		   build_fields(encoding, node, type, members, &values);
	if (members != few)
		pfree(members);
	return fits;
}

static pg_noinline bool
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

		CHECK_FOR_INTERRUPTS();
		input_next(&elements, &element);
		if (!build(encoding, &node->items[i], type->element, &element))
			return failure_in_element(tree->failure, i);
	}
	return avro_node_close(tree, node);
}

static pg_noinline bool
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

		CHECK_FOR_INTERRUPTS();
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

	CHECK_FOR_INTERRUPTS();
	if (!spend_steps(encoding, STEPS_PER_TRIAL))
		return false;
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

/* Keeps whichever failure came from deeper in the value. */
static void
keep_closer_miss(Failure *kept, Failure *latest)
{
	if (kept->message && list_length(latest->steps) <= list_length(kept->steps))
		failure_free(latest);
	else
	{
		failure_free(kept);
		*kept = *latest;
	}
}

static pg_noinline bool
build_best_branch(Encoding *encoding, AvroNode *node, const AvroType *type,
				  const JsonbValue *value)
{
	Failure *failure = encoding->tree.failure;
	Failure closest = {0};
	Trial best = {.fits = false};
	ChoiceSearch search;
	int i;

	if (avro_choices_for(encoding->encoder, type, value).count == 0)
		return fail_no_branch(failure, type, input_describe(value));

	choice_search_begin(&search, encoding->encoder, type, value);
	while (!(best.fits && best.loss == LOSS_NONE) &&
		   (i = choice_search_next(&search)) >= 0)
	{
		Trial trial;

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
	failure_free(&closest);
	*node = best.node;
	encoding->tree.empty_values += best.empty_values;
	encoding->loss = Max(encoding->loss, best.loss);
	return true;
}

/* A scalar in a trial, where its loss matters. */
static pg_noinline bool
try_scalar(Encoding *encoding, AvroNode *node, const AvroType *type, StringMark mark,
		   const JsonbValue *value)
{
	Loss loss;

	if (!spend_steps(encoding,
					 1 + (value->type == jbvString ? value->val.string.len / 16 : 0)) ||
		!avro_node_from_scalar(&encoding->tree, node, type, mark, value))
		return false;
	loss = avro_scalar_loss(node, type, mark, value);
	encoding->loss = Max(encoding->loss, loss);
	return true;
}

static bool
build_other(Encoding *encoding, AvroNode *node, const AvroType *type,
			const JsonbValue *value)
{
	StringMark mark;

	switch (type->kind)
	{
		case AVRO_KIND_RECORD:
			return build_record(encoding, node, type, value);
		case AVRO_KIND_ARRAY:
			return build_array(encoding, node, type, value);
		case AVRO_KIND_MAP:
			return build_map(encoding, node, type, value);
		case AVRO_KIND_UNION:
			return build_best_branch(encoding, node, type, value);
		default:
			mark = avro_notes_on(encoding->encoder, type)->mark;
			return unlikely(encoding->open_trials > 0)
					   ? try_scalar(encoding, node, type, mark, value)
					   : avro_node_from_scalar(&encoding->tree, node, type, mark,
											   value);
	}
}

bool
avro_encode_jsonb(AvroSchema *schema, const Jsonb *value, const Envelope *envelope,
				  StringInfo out, Failure *failure)
{
	Encoding encoding = {.tree.failure = failure,
						 .encoder = avro_encoder_for(schema),
						 .steps_left = MAX_TRIAL_STEPS +
									   (int64) VARSIZE(value) * TRIAL_STEPS_PER_BYTE};
	JsonbValue root;
	AvroNode node;
	bool fits;

	input_root(value, &root);
	fits = build(&encoding, &node, schema->root, &root);
	hash_destroy(encoding.trials);
	hash_destroy(encoding.tree.defaults);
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
