/*
 * shape.c
 *		What many JSON values have in common, and the JSON Schema that says so.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/json.h"

#include "infer/shape.h"
#include "infer/string_formats.h"
#include "input/input.h"
#include "output/jsonb.h"
#include "support/bounds.h"
#include "support/compat.h"
#include "support/lookup.h"

/* Below this many levels, any value is accepted. */
#define MAX_DEPTH 100

/* An object with more distinct keys than this is a map at once. */
#define MAX_PROPERTIES 1000

/* So is one, in the end, with at least this many keys that hardly repeat. */
#define MIN_SPARSE_KEYS 20
#define MIN_SPARSE_OBJECTS 10

/* Shapes that were merged into a map still count, so this is above a schema's limit. */
#define MAX_SIZE (2 * (int64) MAX_SCHEMA_BYTES)
#define SIZE_PER_SHAPE 16

enum
{
	SEEN_OBJECT,
	SEEN_ARRAY,
	SEEN_STRING,
	SEEN_NUMBER,
	SEEN_INTEGER,
	SEEN_BOOLEAN,
	SEEN_NULL
};

static const char *const type_names[] = {"object",  "array",   "string", "number",
										 "integer", "boolean", "null"};

typedef struct Shape
{
	const char *key; /* terminated; NULL unless it is a property */
	int key_length;
	int types;          /* a bit for each that was seen */
	const char *format; /* that all strings had, or NULL */
	int64 count;        /* of values */
	int64 objects;      /* among them */
	List *properties;
	struct Shape *map_values; /* set in place of properties */
	struct Shape *items;
} Shape;

static inline bool
has_seen(const Shape *shape, int type)
{
	return shape->types & 1 << type;
}

static void
check_size(int64 size, int64 limit)
{
	if (size > limit)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("values have too many distinct paths for a schema"),
				errhint("Infer it from a sample, or from a part of each value."));
}

/* Makes the Shape at that place if there is none. */
static Shape *
shape_at(Inference *inference, Shape **place)
{
	if (*place == NULL)
	{
		check_size(inference->size += SIZE_PER_SHAPE, MAX_SIZE);
		*place = MemoryContextAllocZero(inference->context, sizeof(Shape));
	}
	return *place;
}

static void merge(Inference *inference, Shape *into, const Shape *from);

static void
make_map(Inference *inference, Shape *shape)
{
	shape_at(inference, &shape->map_values);
	foreach_ptr(Shape, property, shape->properties)
		merge(inference, shape->map_values, property);
	list_free(shape->properties);
	shape->properties = NIL;
}

static Shape *
member_shape(Inference *inference, Shape *object, const char *key, int length)
{
	Shape *member = object->map_values != NULL
						? object->map_values
						: lookup_find(inference->members, object, key, length);
	MemoryContext caller;

	if (member != NULL)
		return member;
	if (list_length(object->properties) == MAX_PROPERTIES)
	{
		make_map(inference, object);
		return object->map_values;
	}

	inference->size += length;
	shape_at(inference, &member);
	caller = MemoryContextSwitchTo(inference->context);
	member->key = pnstrdup(key, length);
	member->key_length = length;
	object->properties = lappend(object->properties, member);
	*lookup_slot(inference->members, object, member->key, length) = member;
	MemoryContextSwitchTo(caller);
	return member;
}

/* Comes before the type is noted. */
static void
note_format(Shape *shape, const char *format)
{
	shape->format =
		!has_seen(shape, SEEN_STRING) || shape->format == format ? format : NULL;
}

static void
merge(Inference *inference, Shape *into, const Shape *from)
{
	CHECK_FOR_INTERRUPTS();
	check_stack_depth();
	if (has_seen(from, SEEN_STRING))
		note_format(into, from->format);
	into->types |= from->types;
	into->count += from->count;
	into->objects += from->objects;
	if (from->items != NULL)
		merge(inference, shape_at(inference, &into->items), from->items);
	if (from->map_values != NULL)
	{
		make_map(inference, into);
		merge(inference, into->map_values, from->map_values);
	}
	foreach_ptr(Shape, property, from->properties)
		merge(inference,
			  member_shape(inference, into, property->key, property->key_length),
			  property);
}

/* An integer is one that a view's bigint holds, written without a point. */
static bool
is_integer(const Shape *shape, const JsonbValue *number)
{
	Failure ignored;
	int64 integer;

	if (has_seen(shape, SEEN_NUMBER) || input_scale(number) != 0)
		return false;
	if (input_integer(number, PG_INT64_MIN, PG_INT64_MAX, &integer, &ignored))
		return true;
	failure_free(&ignored);
	return false;
}

static void observe(Inference *inference, Shape *shape, const JsonbValue *value,
					int depth);

static void
observe_children(Inference *inference, Shape *shape, const JsonbValue *container,
				 int depth)
{
	bool is_object = input_is_object(container);
	InputItems keys;
	InputItems values;
	uint32 count = is_object ? input_members(container, &keys, &values)
							 : input_elements(container, &values);

	check_stack_depth();
	while (count-- > 0)
	{
		JsonbValue key;
		JsonbValue value;

		input_next(&values, &value);
		if (is_object)
			input_next(&keys, &key);
		observe(inference,
				is_object ? member_shape(inference, shape, key.val.string.val,
										 key.val.string.len)
						  : shape_at(inference, &shape->items),
				&value, depth);
	}
}

static void
observe(Inference *inference, Shape *shape, const JsonbValue *value, int depth)
{
	int type = SEEN_NULL;

	CHECK_FOR_INTERRUPTS();
	if (value->type == jbvBool)
		type = SEEN_BOOLEAN;
	else if (value->type == jbvNumeric)
		type = is_integer(shape, value) ? SEEN_INTEGER : SEEN_NUMBER;
	else if (value->type == jbvString)
	{
		type = SEEN_STRING;
		if (shape->format != NULL || !has_seen(shape, SEEN_STRING))
			note_format(shape, string_format(value));
	}
	else if (value->type == jbvBinary)
	{
		type = input_is_object(value) ? SEEN_OBJECT : SEEN_ARRAY;
		if (depth < MAX_DEPTH)
			observe_children(inference, shape, value, depth + 1);
	}
	shape->types |= 1 << type;
	shape->count++;
	shape->objects += type == SEEN_OBJECT;
}

Inference *
inference_create(MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	Inference *inference = palloc(sizeof(Inference));

	*inference = (Inference){.context = context, .members = lookup_create()};
	MemoryContextSwitchTo(caller);
	return inference;
}

void
inference_add(Inference *inference, const Jsonb *value)
{
	JsonbValue root;

	input_root(value, &root);
	observe(inference, shape_at(inference, &inference->root), &root, 0);
}

/* Whether a key was seen less than twice on average, and so is rather data. */
static bool
has_sparse_keys(const Shape *shape)
{
	int64 keys = list_length(shape->properties);
	int64 uses = 0;

	foreach_ptr(Shape, property, shape->properties)
		uses += property->count;
	return keys >= MIN_SPARSE_KEYS && shape->objects >= MIN_SPARSE_OBJECTS &&
		   uses < 2 * keys;
}

static int
compare_properties(const ListCell *left, const ListCell *right)
{
	const Shape *a = lfirst(left);
	const Shape *b = lfirst(right);

	return compare_jsonb_keys(a->key, a->key_length, b->key, b->key_length);
}

static void
print_types(StringInfo out, const Shape *shape)
{
	int types = shape->types & ~(has_seen(shape, SEEN_NUMBER) << SEEN_INTEGER);
	bool several = (types & (types - 1)) != 0;
	const char *separator = several ? "[" : "";

	for (int type = 0; type <= SEEN_NULL; type++)
	{
		if (types & 1 << type)
		{
			appendStringInfo(out, "%s\"%s\"", separator, type_names[type]);
			separator = ",";
		}
	}
	appendStringInfoString(out, several ? "]" : "");
}

static void print_shape(Inference *inference, Shape *shape, StringInfo out);

/* In jsonb's order, so that the order of the rows does not matter. */
static void
print_properties(Inference *inference, Shape *shape, StringInfo out)
{
	const char *separator = ",\"properties\":{";

	list_sort(shape->properties, compare_properties);
	foreach_ptr(Shape, property, shape->properties)
	{
		appendStringInfoString(out, separator);
		escape_json(out, property->key);
		appendStringInfoChar(out, ':');
		print_shape(inference, property, out);
		separator = ",";
	}
	appendStringInfoChar(out, '}');

	separator = ",\"required\":[";
	foreach_ptr(Shape, property, shape->properties)
	{
		if (property->count < shape->objects)
			continue;
		appendStringInfoString(out, separator);
		escape_json(out, property->key);
		separator = ",";
	}
	if (strcmp(separator, ",") == 0)
		appendStringInfoChar(out, ']');
}

static void
print_shape(Inference *inference, Shape *shape, StringInfo out)
{
	CHECK_FOR_INTERRUPTS();
	check_stack_depth();
	check_size(out->len, MAX_SCHEMA_BYTES);
	if (has_sparse_keys(shape))
		make_map(inference, shape);

	appendStringInfoString(out, "{\"type\":");
	print_types(out, shape);
	if (shape->format != NULL)
		appendStringInfo(out, ",\"format\":\"%s\"", shape->format);
	if (shape->properties != NIL)
		print_properties(inference, shape, out);
	if (shape->map_values != NULL)
	{
		appendStringInfoString(out, ",\"additionalProperties\":");
		print_shape(inference, shape->map_values, out);
	}
	if (shape->items != NULL)
	{
		appendStringInfoString(out, ",\"items\":");
		print_shape(inference, shape->items, out);
	}
	appendStringInfoChar(out, '}');
}

char *
inference_schema(Inference *inference)
{
	StringInfoData out;

	initStringInfo(&out);
	print_shape(inference, inference->root, &out);
	return out.data;
}
