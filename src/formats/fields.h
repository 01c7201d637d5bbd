/*
 * fields.h
 *		How a format describes its fields, for fields() and diff().
 *
 * A format lists one record at a time. src/fields follows the records from field to
 * field, and takes care of paths, recursion and limits.
 */
#ifndef FORMATS_FIELDS_H
#define FORMATS_FIELDS_H

#include "support/walk.h"
#include "formats/format.h"

/* A record, message, struct or object that a field can hold. */
typedef struct HeldRecord
{
	const void *record; /* the same address wherever the type is used */
	const char *name;   /* or NULL */
	List *aliases;      /* of char * */
	const char *steps;  /* from the field: "[*]" for an array, ".*" for a map */
} HeldRecord;

typedef struct SchemaField
{
	const char *name;
	const char *type;  /* in the format's words, and without null */
	const char *rules; /* what else a value must meet, or NULL; diff() shows it */
	bool nullable;
	const char *default_value; /* as JSON, or NULL */
	const char *doc;           /* or NULL */
	List *records;             /* of HeldRecord */

	/* Two versions of a field pair by number, or else by name or alias. */
	bool is_numbered;
	int32 number;
	List *aliases;

	/* Without rooted_at: the paths under which compare() reports this field. */
	List *problem_paths;
} SchemaField;

typedef struct FieldListing
{
	/*
	 * The schema as a field without a name. With has_named_types, its records are all
	 * the types that the schema's own text declares, the default one first, and
	 * compare() reports the lack of one as $.name.
	 */
	SchemaField (*whole)(const void *schema, Walk *walk);

	/* A SchemaField for each field of a record, added with add_schema_field(). */
	List *(*list)(const void *schema, const void *record, Walk *walk);

	/*
	 * For a format whose compare() reports paths of values, like $.lines[*].price: a
	 * schema for it whose root is the record. Optional.
	 */
	const void *(*rooted_at)(const void *schema, const void *record);
} FieldListing;

/* Many fields can share one long type, so its text counts as steps of the walk. */
static inline List *
add_schema_field(List *fields, SchemaField field, Walk *walk)
{
	SchemaField *copy = (SchemaField *) palloc(sizeof(SchemaField));
	Size bytes = strlen(field.type) + (field.rules ? strlen(field.rules) : 0) +
				 (field.default_value ? strlen(field.default_value) : 0);

	walk_step(walk, (int64) (STEPS_PER_ENTRY + bytes / sizeof(void *)) +
						(int64) list_length(field.records) * STEPS_PER_ENTRY);
	*copy = field;
	return lappend(fields, copy);
}

static inline void
add_held_record(SchemaField *field, HeldRecord held)
{
	HeldRecord *copy = (HeldRecord *) palloc(sizeof(HeldRecord));

	*copy = held;
	field->records = lappend(field->records, copy);
}

extern const FieldListing avro_listing;
extern const FieldListing protobuf_listing;
extern const FieldListing json_schema_listing;
extern const FieldListing thrift_listing;

#endif
