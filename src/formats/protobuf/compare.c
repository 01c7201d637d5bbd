/*
 * compare.c
 *		Whether one schema reads what another wrote, by Confluent's rules.
 *
 * Messages are paired by name and fields by number. Enums, groups, extensions,
 * services and options never make two schemas incompatible.
 */
#include "postgres.h"

#include "formats/protobuf/schema.h"
#include "support/walk.h"

/* Text that is built counts as steps of the walk too. */
#define BYTES_PER_STEP 8

typedef struct Comparison
{
	const ProtoSchema *reader;
	const ProtoSchema *writer;
	Walk walk; /* notes a Verdict on each pair of messages */
	List *found;
} Comparison;

typedef enum Verdict
{
	VERDICT_NONE,
	VERDICT_COMPATIBLE, /* also while the pair is being compared */
	VERDICT_INCOMPATIBLE
} Verdict;

static bool compare_messages(Comparison *comparison, const ProtoMessage *reader,
							 const ProtoMessage *writer);

static void
report(Comparison *comparison, const void *element, const char *rule,
	   const char *message)
{
	char *path = psprintf("$.%s", proto_local_name(element));

	walk_step(&comparison->walk,
			  STEPS_PER_ENTRY +
				  (int64) (strlen(path) + strlen(message)) / BYTES_PER_STEP);
	comparison->found = add_incompatibility(comparison->found, path, rule, message);
}

/* The types that can replace each other share a result. */
static ProtoType
scalar_family(ProtoType type)
{
	switch (type)
	{
		case PROTO_INT32:
		case PROTO_UINT32:
		case PROTO_UINT64:
		case PROTO_BOOL:
		case PROTO_ENUM:
			return PROTO_INT64;
		case PROTO_SINT32:
			return PROTO_SINT64;
		case PROTO_BYTES:
			return PROTO_STRING;
		case PROTO_SFIXED32:
			return PROTO_FIXED32;
		case PROTO_SFIXED64:
			return PROTO_FIXED64;
		default:
			return type;
	}
}

typedef enum FieldKind
{
	KIND_SCALAR,
	KIND_MESSAGE,
	KIND_MAP
} FieldKind;

static FieldKind
kind_of(const ProtoField *field)
{
	if (field->message != NULL && field->message->map_entry)
		return KIND_MAP;
	return field->message != NULL || field->type == PROTO_NAMED ? KIND_MESSAGE
																: KIND_SCALAR;
}

static const char *
describe_type(const ProtoField *field)
{
	if (kind_of(field) == KIND_MAP)
		return psprintf("map<%s, %s>",
						describe_type(proto_member(field->message, ENTRY_KEY)),
						describe_type(proto_member(field->message, ENTRY_VALUE)));
	if (field->type == PROTO_GROUP)
		return psprintf("delimited %s", proto_local_name(&field->message->element));
	if (field->message != NULL)
		return proto_local_name(&field->message->element);
	return field->type_name != NULL ? field->type_name
									: proto_type_keyword(field->type);
}

/* The rule that the change of type breaks, or NULL. */
static const char *
compare_types(Comparison *comparison, const ProtoField *reader,
			  const ProtoField *writer)
{
	const char *rule;
	const char *name;

	if (kind_of(reader) != kind_of(writer))
		return "FIELD_KIND_CHANGED";
	if (kind_of(reader) == KIND_SCALAR)
		return scalar_family(reader->type) == scalar_family(writer->type)
				   ? NULL
				   : "FIELD_SCALAR_KIND_CHANGED";
	if (kind_of(reader) == KIND_MAP)
	{
		rule = compare_types(comparison, proto_member(reader->message, ENTRY_KEY),
							 proto_member(writer->message, ENTRY_KEY));
		return rule ? rule
					: compare_types(comparison,
									proto_member(reader->message, ENTRY_VALUE),
									proto_member(writer->message, ENTRY_VALUE));
	}

	name = describe_type(reader);
	walk_step(&comparison->walk,
			  STEPS_PER_ENTRY + (int64) strlen(name) / BYTES_PER_STEP);
	if (strcmp(name, describe_type(writer)) != 0)
		return "FIELD_NAMED_TYPE_CHANGED";

	/* Messages of the schemas' own files are compared where they are declared. */
	if (reader->message == NULL || writer->message == NULL ||
		(reader->message->element.file == comparison->reader->message_file &&
		 writer->message->element.file == comparison->writer->message_file))
		return NULL;
	return compare_messages(comparison, reader->message, writer->message)
			   ? NULL
			   : "FIELD_NAMED_TYPE_CHANGED";
}

static void
compare_fields(Comparison *comparison, const ProtoField *reader,
			   const ProtoField *writer)
{
	static const char *const labels[] = {"", "optional", "required", "repeated"};
	const char *rule = compare_types(comparison, reader, writer);

	if (rule != NULL && strcmp(describe_type(reader), describe_type(writer)) == 0)
		report(
			comparison, reader, rule,
			psprintf("Field %d has type %s, whose definition differs between the "
					 "writer and the reader. Keep the two definitions compatible, or "
					 "give the field a new number.",
					 reader->number, describe_type(reader)));
	else if (rule != NULL)
		report(comparison, reader, rule,
			   psprintf("Field %d is written as %s and cannot be read as %s. Keep its "
						"type, or give the field a new number and reserve the old one.",
						reader->number, describe_type(writer), describe_type(reader)));
	else if (kind_of(reader) == KIND_SCALAR &&
			 scalar_family(reader->type) != PROTO_STRING &&
			 reader->label != LABEL_NONE && writer->label != LABEL_NONE &&
			 reader->label != writer->label)
		report(
			comparison, reader, "FIELD_NUMERIC_LABEL_CHANGED",
			psprintf("Field %d is %s for the writer and %s for the reader. Keep its "
					 "label, or give the field a new number and reserve the old one.",
					 reader->number, labels[writer->label], labels[reader->label]));
}

static bool
is_compared(const ProtoField *field)
{
	return field != NULL && field->index >= 0 && field->extendee == NULL &&
		   !proto_is_written_as_group(field);
}

static const ProtoField *
counterpart(const ProtoMessage *message, const ProtoField *field)
{
	const ProtoField *other = proto_find_member(message, field->number);

	return is_compared(field) && is_compared(other) ? other : NULL;
}

static const ProtoElement *
namesake(const ProtoSchema *schema, const ProtoElement *scope,
		 const ProtoElement *element)
{
	const ProtoElement *found =
		proto_symbol_find(schema, scope, element->name, strlen(element->name));

	return found != NULL && found->kind == element->kind ? found : NULL;
}

/* A oneof may lose members only by going altogether. */
static void
check_oneof_kept(Comparison *comparison, const ProtoMessage *reader,
				 const ProtoOneof *oneof)
{
	bool survives =
		namesake(comparison->reader, &reader->element, &oneof->element) != NULL;

	foreach_ptr(ProtoField, field, oneof->fields)
		survives = survives || counterpart(reader, field) != NULL;
	foreach_ptr(ProtoField, field, oneof->fields)
	{
		if (survives && is_compared(field) && counterpart(reader, field) == NULL)
			report(
				comparison, field, "ONEOF_FIELD_REMOVED",
				psprintf("The reader lacks field %d of oneof %s, and would take the "
						 "oneof for unset. Keep the field in both schemas; it can be "
						 "marked [deprecated = true].",
						 field->number, oneof->element.name));
	}
}

/* A oneof must not join fields that the writer can set together. */
static void
check_oneof_origins(Comparison *comparison, const ProtoOneof *oneof,
					const ProtoMessage *writer)
{
	const void *origin = NULL;
	bool mixed = false;
	int plain = 0;

	foreach_ptr(ProtoField, field, oneof->fields)
	{
		const ProtoField *written = counterpart(writer, field);
		const void *place;

		if (written == NULL)
			continue;
		place = written->oneof != NULL ? (const void *) written->oneof : written;
		plain += written->oneof == NULL;
		mixed = mixed || (origin != NULL && place != origin);
		origin = place;
	}
	if (mixed)
		report(comparison, oneof,
			   plain > 1 ? "MULTIPLE_FIELDS_MOVED_TO_ONEOF"
						 : "FIELD_MOVED_TO_EXISTING_ONEOF",
			   psprintf("The writer can set several fields of the reader's oneof %s at "
						"once, and all but one would be lost. Leave those fields where "
						"they were, and give the oneof's members new numbers.",
						oneof->element.name));
}

/* scope is where the reader declares what matches the writer's messages. */
static void
compare_declared(Comparison *comparison, const ProtoElement *scope,
				 const ProtoFile *file, const List *written)
{
	foreach_ptr(ProtoMessage, writer, written)
	{
		const ProtoMessage *reader = (const ProtoMessage *) namesake(
			comparison->reader, scope, &writer->element);

		if (writer->implicit || writer->map_entry)
			continue;
		if (reader != NULL && !reader->implicit && reader->element.file == file)
			compare_messages(comparison, reader, writer);
		else
			report(comparison, writer, "MESSAGE_REMOVED",
				   psprintf("The reader lacks message %s, which the writer can send. "
							"Keep the message in both schemas, under the same name.",
							proto_local_name(&writer->element)));
	}
}

static void
compare_members(Comparison *comparison, const ProtoMessage *reader,
				const ProtoMessage *writer)
{
	foreach_ptr(ProtoField, field, reader->fields)
	{
		const ProtoField *written = counterpart(writer, field);

		if (written != NULL)
			compare_fields(comparison, field, written);
		else if (is_compared(field) && field->label == LABEL_REQUIRED)
			report(
				comparison, field, "REQUIRED_FIELD_ADDED",
				psprintf("The reader requires field %d, which the writer lacks. Make "
						 "a new field optional, and never remove a required one.",
						 field->number));
	}
	foreach_ptr(ProtoField, field, writer->fields)
	{
		if (is_compared(field) && field->label == LABEL_REQUIRED &&
			counterpart(reader, field) == NULL)
			report(
				comparison, field, "REQUIRED_FIELD_REMOVED",
				psprintf("The writer requires field %d, which the reader lacks. Never "
						 "remove a required field, and make a new one optional.",
						 field->number));
	}
	foreach_ptr(ProtoOneof, oneof, writer->oneofs)
		check_oneof_kept(comparison, reader, oneof);
	foreach_ptr(ProtoOneof, oneof, reader->oneofs)
		check_oneof_origins(comparison, oneof, writer);
}

/* Reports each pair once. */
static bool
compare_messages(Comparison *comparison, const ProtoMessage *reader,
				 const ProtoMessage *writer)
{
	int *verdict = walk_note(&comparison->walk, reader, writer);
	int before = list_length(comparison->found);

	if (*verdict != VERDICT_NONE)
		return *verdict == VERDICT_COMPATIBLE;
	*verdict = VERDICT_COMPATIBLE;
	walk_step(&comparison->walk, list_length(reader->fields) +
									 list_length(writer->fields) +
									 list_length(writer->nested.messages));

	compare_members(comparison, reader, writer);
	compare_declared(comparison, &reader->element, reader->element.file,
					 writer->nested.messages);
	if (list_length(comparison->found) > before)
		*verdict = VERDICT_INCOMPATIBLE;
	return *verdict == VERDICT_COMPATIBLE;
}

List *
protobuf_compare(const ProtoSchema *reader, const ProtoSchema *writer)
{
	Comparison comparison = {.reader = reader, .writer = writer};
	const char *read =
		reader->message_file->package ? reader->message_file->package : "";
	const char *written =
		writer->message_file->package ? writer->message_file->package : "";

	if (strcmp(read, written) != 0)
		comparison.found = add_incompatibility(
			NIL, "$", "PACKAGE_CHANGED",
			psprintf("The writer's package is \"%s\" and the reader's is \"%s\". Keep "
					 "the package, or register under a new subject.",
					 written, read));
	compare_declared(&comparison, reader->message_file->element.scope,
					 reader->message_file, writer->message_file->declared.messages);
	return comparison.found;
}
