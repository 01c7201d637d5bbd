/*
 * defaults.c
 *		Resolving a document to a reader schema, by filling in its defaults.
 *
 * JSON needs no schema to be read, so nothing is dropped or converted. But the rules
 * of compatibility let a reader add or require a property if it has a default, and
 * those are the defaults that are filled in.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/json_schema/defaults.h"
#include "support/walk.h"
#include "formats/json_schema/outline.h"
#include "output/jsonb.h"

typedef struct PropertyDefault
{
	const Property *property;
	const Jsonb *value;     /* for when it is missing, or NULL */
	const Defaults *inside; /* for when it is there, or NULL */
	int number;             /* among those with a value */
} PropertyDefault;

/* For one pair of subschemas. These form a graph, as the subschemas do. */
struct Defaults
{
	const Subschema *writer; /* NULL where it says nothing */
	const Subschema *reader;

	PropertyDefault *properties; /* in the order of jsonb's keys */
	int count;
	List *filled; /* those with a value, so that the others cost an object nothing */
	const Defaults *other_properties;
	const Defaults *items;
};

typedef struct Planner
{
	Walk walk; /* notes each pair's place in the queue, from 1 */
	List *queue;
	bool has_any;
} Planner;

static Defaults *
enqueue(Planner *planner, const Subschema *writer, const Subschema *reader)
{
	int *place;

	if (reader == NULL || !(reader->object || reader->array || reader->applicators))
		return NULL;
	place = walk_note(&planner->walk, writer, reader);
	if (*place == 0)
	{
		Defaults *defaults = palloc(sizeof(Defaults));

		*defaults = (Defaults){.writer = writer, .reader = reader};
		planner->queue = lappend(planner->queue, defaults);
		*place = list_length(planner->queue);
	}
	return list_nth(planner->queue, *place - 1);
}

/* NULL too if jsonb cannot hold it. */
static const Jsonb *
default_of(Planner *planner, const Property *property)
{
	List *outline;
	const Jsonb *value;

	if (strlen(property->name) != (Size) property->length)
		return NULL;
	outline = outline_of(property->schema, &planner->walk);
	value = outline_default(outline, &planner->walk);
	list_free(outline);
	return value;
}

static int
compare_entries(const void *left, const void *right)
{
	const Property *a = ((const PropertyDefault *) left)->property;
	const Property *b = ((const PropertyDefault *) right)->property;

	return compare_jsonb_keys(a->name, a->length, b->name, b->length);
}

static void
plan_pair(Planner *planner, Defaults *defaults)
{
	List *writer = outline_of(defaults->writer, &planner->walk);
	List *reader = outline_of(defaults->reader, &planner->walk);
	List *properties = outline_properties(reader, &planner->walk);
	int parts = list_length(writer) + list_length(reader); /* searched for each name */
	ListCell *cell;

	defaults->properties = palloc0(list_length(properties) * sizeof(PropertyDefault));
	foreach(cell, properties)
	{
		const Property *property = lfirst(cell);
		const Subschema *written =
			outline_property(writer, property->name, property->length);
		PropertyDefault *entry = &defaults->properties[defaults->count++];

		walk_step(&planner->walk, STEPS_PER_ENTRY + parts);
		entry->property = property;
		entry->inside = enqueue(planner, written, property->schema);
		if (written == NULL ||
			(outline_requires(reader, property->name, property->length) &&
			 !outline_requires(writer, property->name, property->length)))
			entry->value = default_of(planner, property);
	}
	qsort(defaults->properties, defaults->count, sizeof(PropertyDefault),
		  compare_entries);
	for (int i = 0; i < defaults->count; i++)
	{
		PropertyDefault *entry = &defaults->properties[i];

		if (entry->value == NULL)
			continue;
		entry->number = list_length(defaults->filled);
		defaults->filled = lappend(defaults->filled, entry);
		planner->has_any = true;
	}
	defaults->other_properties = enqueue(planner, outline_other_properties(writer),
										 outline_other_properties(reader));
	defaults->items = enqueue(planner, outline_items(writer), outline_items(reader));

	list_free(properties);
	list_free(reader);
	list_free(writer);
}

Defaults *
defaults_plan(const JsonSchema *writer, const JsonSchema *reader)
{
	Planner planner = {0};
	Defaults *root = enqueue(&planner, writer->root, reader->root);

	for (int i = 0; i < list_length(planner.queue); i++)
		plan_pair(&planner, list_nth(planner.queue, i));
	return planner.has_any ? root : NULL;
}

/* Goes into the members that are there, and notes which those are. */
static bool
apply_inside_members(const Defaults *defaults, Tape *tape, Value *object, bool *present,
					 Failure *failure)
{
	for (uint32 i = 0; i < object->length; i += 2)
	{
		Value *key = &object->items[i];
		Property name = {.name = key->bytes, .length = (int) key->length};
		PropertyDefault wanted = {.property = &name};
		const PropertyDefault *entry =
			bsearch(&wanted, defaults->properties, defaults->count,
					sizeof(PropertyDefault), compare_entries);

		if (entry != NULL && entry->value != NULL)
			present[entry->number] = true;
		if (!defaults_apply(entry ? entry->inside : defaults->other_properties, tape,
							key + 1, failure))
			return false;
	}
	return true;
}

static bool
apply_to_object(const Defaults *defaults, Tape *tape, Value *object, Failure *failure)
{
	bool *present = palloc0(list_length(defaults->filled));

	if (!apply_inside_members(defaults, tape, object, present, failure))
		return false;
	foreach_ptr(PropertyDefault, entry, defaults->filled)
	{
		Value *member;

		if (present[entry->number])
			continue;

		/* No bytes of the payload pay for it, so its memory is what is charged. */
		tape->room -= 2 * (int64) (sizeof(Value) - sizeof(JEntry));
		member = tape_append(tape, object, 2);
		if (member == NULL)
			return fail_too_large(failure);
		member[0] = (Value){.kind = VALUE_STRING,
							.bytes = entry->property->name,
							.length = entry->property->length};
		member[1] = (Value){.kind = VALUE_JSONB, .jsonb = entry->value};
	}
	pfree(present);
	return true;
}

bool
defaults_apply(const Defaults *defaults, Tape *tape, Value *value, Failure *failure)
{
	CHECK_FOR_INTERRUPTS();
	if (defaults == NULL)
		return true;
	check_stack_depth();

	if (value->kind == VALUE_MAP)
		return apply_to_object(defaults, tape, value, failure);
	for (uint32 i = 0; value->kind == VALUE_ARRAY && i < value->length; i++)
	{
		if (!defaults_apply(defaults->items, tape, &value->items[i], failure))
			return false;
	}
	return true;
}
