/*
 * compare.c
 *		Whether a reader's Thrift schema can read everything that a writer's can write.
 *
 * A change is refused if Thrift's generated code would fail on it, or would drop a
 * value without a word. Problems are reported at $.Struct.field, by the reader's names.
 */
#include "postgres.h"

#include "formats/thrift/schema.h"
#include "support/walk.h"

#define MAX_SYMBOLS_SHOWN 10

typedef struct Comparison
{
	Walk walk;
	List *queue; /* of structs: a reader's and a writer's alternate */
	List *problems;
} Comparison;

/* The field that is being compared. */
typedef struct Place
{
	const ThriftType *owner;
	const ThriftMember *field; /* NULL for the struct as a whole */
} Place;

static void
report(Comparison *comparison, Place place, const char *rule, const char *message)
{
	char *path = place.field != NULL
					 ? psprintf("$.%s.%s", place.owner->name, place.field->name.bytes)
					 : psprintf("$.%s", place.owner->name);

	walk_step(&comparison->walk, (int64) (strlen(path) + strlen(message)));
	comparison->problems =
		add_incompatibility(comparison->problems, path, rule, message);
}

static void
enqueue(Comparison *comparison, const ThriftType *reader, const ThriftType *writer)
{
	if (walk_first_visit(&comparison->walk, reader, writer))
		comparison->queue =
			lappend(lappend(comparison->queue, unconstify(ThriftType *, reader)),
					unconstify(ThriftType *, writer));
}

static void
compare_symbols(Comparison *comparison, Place place, const ThriftType *reader,
				const ThriftType *writer)
{
	const char *shown = "";
	int missing = 0;

	walk_step(&comparison->walk, writer->count);
	foreach_ptr(ThriftMember, symbol, writer->members)
	{
		const ThriftMember *namesake =
			thrift_find_name(reader, symbol->name.bytes, symbol->name.length);

		if (namesake != NULL && namesake->id != symbol->id)
			report(comparison, place, "ENUM_VALUE_CHANGED",
				   psprintf("Symbol %s of enum %s is %d for the writer, but %d for the "
							"reader. Only the number is sent, so keep it.",
							symbol->name.bytes, reader->name, symbol->id,
							namesake->id));
		else if (thrift_find_id(reader, symbol->id) == NULL &&
				 ++missing <= MAX_SYMBOLS_SHOWN)
			shown = psprintf("%s%s%s = %d", shown, missing > 1 ? ", " : "",
							 symbol->name.bytes, symbol->id);
	}
	if (missing > MAX_SYMBOLS_SHOWN)
		shown = psprintf("%s and %d more", shown, missing - MAX_SYMBOLS_SHOWN);
	if (missing > 0)
		report(comparison, place, "MISSING_ENUM_SYMBOLS",
			   psprintf("The reader's enum %s lacks the writer's %s. Give it every "
						"symbol.",
						reader->name, shown));
}

/* Whether two types are sent alike. What differs inside them is reported by itself. */
static bool
compare_types(Comparison *comparison, Place place, const ThriftType *reader,
			  const ThriftType *writer)
{
	walk_step(&comparison->walk, 1);
	if (reader->wire != writer->wire)
		return false;
	if (reader->kind == THRIFT_STRUCT)
		enqueue(comparison, reader, writer);
	if (reader->kind == THRIFT_ENUM && writer->kind == THRIFT_ENUM)
		compare_symbols(comparison, place, reader, writer);
	return (reader->key == NULL ||
			compare_types(comparison, place, reader->key, writer->key)) &&
		   (reader->element == NULL ||
			compare_types(comparison, place, reader->element, writer->element));
}

static void
compare_field(Comparison *comparison, Place place, const ThriftType *writer)
{
	const ThriftMember *field = place.field;
	const char *name = field->name.bytes;
	const ThriftMember *written = thrift_find_id(writer, field->id);
	const ThriftMember *namesake = thrift_find_name(writer, name, field->name.length);
	bool is_required = field->requiredness == REQUIREDNESS_REQUIRED;

	if (namesake != NULL && namesake != written)
		report(comparison, place, "FIELD_ID_CHANGED",
			   psprintf("Field \"%s\" has id %d for the writer, but %d for the reader. "
						"Only the id is sent, so keep it.",
						name, namesake->id, field->id));
	else if (written == NULL && is_required)
		report(comparison, place, "REQUIRED_FIELD_MISSING",
			   psprintf("The reader requires field %d, \"%s\", which the writer lacks. "
						"Keep it in both, or make it optional.",
						field->id, name));
	if (written == NULL)
		return;

	if (!compare_types(comparison, place, field->type, written->type))
		report(comparison, place, "TYPE_MISMATCH",
			   psprintf("The reader's %s cannot read the writer's %s in field %d. Keep "
						"the type, or use a new field id for the new one.",
						thrift_type_text(field->type), thrift_type_text(written->type),
						field->id));
	if (is_required && written->requiredness != REQUIREDNESS_REQUIRED)
		report(comparison, place, "REQUIREDNESS_CHANGED",
			   psprintf("The reader requires field %d, \"%s\", which the writer may "
						"leave out. Require it in both, or in neither.",
						field->id, name));
}

static void
compare_structs(Comparison *comparison, const ThriftType *reader,
				const ThriftType *writer)
{
	walk_step(&comparison->walk, reader->count + writer->count);
	foreach_ptr(ThriftMember, field, reader->members)
		compare_field(comparison, (Place){reader, field}, writer);
	if (!reader->is_union)
		return;

	if (!writer->is_union)
		report(
			comparison, (Place){reader}, "TYPE_MISMATCH",
			psprintf("The reader's union %s holds one field, but the writer's struct "
					 "%s may have none or several. Keep it a struct.",
					 reader->name, writer->name));
	foreach_ptr(ThriftMember, field, writer->is_union ? writer->members : NIL)
	{
		if (thrift_find_id(reader, field->id) == NULL)
			report(
				comparison, (Place){reader, field}, "MISSING_UNION_BRANCH",
				psprintf("The reader's union %s lacks the writer's field %d, \"%s\". "
						 "Give it every field.",
						 reader->name, field->id, field->name.bytes));
	}
}

List *
thrift_compare(const void *reader, const void *writer, bool lenient)
{
	const ThriftType *last_read = thrift_find_struct(reader, NULL);
	const ThriftType *last_written = thrift_find_struct(writer, NULL);
	Comparison comparison = {0};

	if (last_written != NULL &&
		(last_read == NULL || strcmp(last_read->name, last_written->name) != 0))
		comparison.problems = add_incompatibility(
			NIL, psprintf("$.%s", last_written->name), "NAME_MISMATCH",
			psprintf("A message holds the last struct of its schema unless it names "
					 "another. The writer's is %s, but the reader's is %s. Keep that "
					 "struct's name, and put new structs before it.",
					 last_written->name, last_read ? last_read->name : "missing"));

	foreach_ptr(ThriftType, written, ((const ThriftSchema *) writer)->structs)
	{
		const ThriftType *namesake = thrift_find_struct(reader, written->name);

		if (namesake != NULL)
			enqueue(&comparison, namesake, written);
	}
	for (int i = 0; i < list_length(comparison.queue); i += 2)
		compare_structs(&comparison, list_nth(comparison.queue, i),
						list_nth(comparison.queue, i + 1));
	return comparison.problems;
}
