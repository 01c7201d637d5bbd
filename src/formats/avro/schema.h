/*
 * schema.h
 *		The Avro schema model.
 *
 * A schema is a graph of AvroTypes: each use of a named type points to its one
 * definition, so the graph can have cycles, and can be far deeper and wider than
 * its text. A walk must remember what it has seen and check its depth.
 */
#ifndef AVRO_SCHEMA_MODEL_H
#define AVRO_SCHEMA_MODEL_H

#include "support/walk.h"
#include "support/json_text.h"
#include "formats/format.h"

/* The primitives come first. avro-c has taken the names AVRO_NULL and so on. */
typedef enum AvroKind
{
	AVRO_KIND_NULL,
	AVRO_KIND_BOOLEAN,
	AVRO_KIND_INT,
	AVRO_KIND_LONG,
	AVRO_KIND_FLOAT,
	AVRO_KIND_DOUBLE,
	AVRO_KIND_BYTES,
	AVRO_KIND_STRING,
	AVRO_KIND_RECORD,
	AVRO_KIND_ENUM,
	AVRO_KIND_ARRAY,
	AVRO_KIND_MAP,
	AVRO_KIND_UNION,
	AVRO_KIND_FIXED
} AvroKind;

/* An unknown or invalid logical type is AVRO_LOGICAL_NONE. */
typedef enum AvroLogical
{
	AVRO_LOGICAL_NONE,
	AVRO_LOGICAL_DECIMAL,
	AVRO_LOGICAL_BIG_DECIMAL,
	AVRO_LOGICAL_UUID,
	AVRO_LOGICAL_DATE,
	AVRO_LOGICAL_TIME,
	AVRO_LOGICAL_TIMESTAMP,
	AVRO_LOGICAL_LOCAL_TIMESTAMP,
	AVRO_LOGICAL_DURATION
} AvroLogical;

typedef struct AvroType AvroType;

typedef struct AvroField
{
	const char *name; /* distinct within its record, and free of NUL */
	AvroType *type;
	List *aliases;                 /* of char * */
	const JsonNode *default_value; /* or NULL; may not fit if parsed leniently */
	const char *doc;               /* or NULL */
	const JsonNode *json;          /* its definition, for other properties */
} AvroField;

struct AvroType
{
	AvroKind kind;
	int number; /* from 0, distinct within the schema */

	AvroLogical logical;
	int precision; /* of a decimal */
	int scale;     /* of a decimal; for a time, digits after the second: 3, 6 or 9 */

	/* Records, enums and fixed. */
	const char *full_name;
	const char *name; /* without the namespace */
	List *aliases;    /* of full names */
	const char *doc;
	bool referenced; /* defined by a reference, not by the schema's own text */
	bool shadowed;   /* has no namespace, and is used in one that has its name too */

	int count; /* of fields, symbols or branches; the size of a fixed */
	AvroField *fields;
	const char **symbols; /* distinct, and free of NUL */
	int default_symbol;   /* or -1 */
	AvroType **branches;  /* none is a union */
	AvroType *element;    /* of an array or a map */

	const JsonNode *json;   /* its definition, for other properties */
	struct AvroName *names; /* private: the index behind avro_find_member() */
};

typedef struct AvroSchema
{
	AvroType *root;
	int type_count;
	MemoryContext context;       /* that it lives in */
	struct AvroEncoder *encoder; /* made on first use */
} AvroSchema;

/* parse.c */
extern AvroSchema *avro_parse(const SchemaSource *source, Failure *failure);

/* schema.c */

/* The position of the field, symbol or branch of that name, or -1; in sublinear time.
 */
extern int avro_find_member(const AvroType *type, const char *name, Size length);

/* "int", "array" and so on, or the full name of a named type. */
extern const char *avro_type_name(const AvroType *type);

/* The keyword of a kind, such as "record". */
extern const char *avro_kind_name(AvroKind kind);

/* Prepares avro_find_member(). Returns the position of a repeated name, or -1. */
extern int avro_index_members(AvroType *type);

/* The position of a union's null branch; -1 if it has none or is no union. */
extern int avro_null_branch(const AvroType *type);

/* The other branch of a union of null and one type; otherwise the type itself. */
extern const AvroType *avro_without_null(const AvroType *type);

/* A property of the type that is a string, or NULL. */
extern const char *avro_string_property(const AvroType *type, const char *key);

/* logical.c */

/* Sets logical, precision and scale from the type's properties. */
extern void avro_read_logical_type(AvroType *type);

/* defaults.c */

/*
 * Whether a default is valid for the type; for a union, for any branch. A float or
 * a double takes a number, "NaN", "Infinity" or "-Infinity".
 */
extern bool avro_default_fits(Walk *walk, const AvroType *type, const JsonNode *value);

/* The default in a field's definition, with a quoted float made one of the above. */
extern const JsonNode *avro_read_default(const AvroField *field);

/* The first field of these records whose default Avro Java refuses, or NULL. */
extern const AvroField *avro_find_bad_default(const List *records);

/* print.c */
extern char *avro_print(const AvroSchema *schema, PrintStyle style);

/* With every field of every record nullable, and null its default. */
extern char *avro_print_optional(const AvroSchema *schema);

/* canonical.c */
extern char *avro_canonical_form(const AvroSchema *schema);
extern int64 avro_schema_fingerprint(const AvroSchema *schema);

/* compatibility.c: a list of Incompatibility */
extern List *avro_compare(const AvroSchema *reader, const AvroSchema *writer);

/* schema_for.c: the text of a schema for a table, a view or a composite type */
extern char *avro_relation_schema(Oid relation, bool all_optional);

/* events.c */
extern List *avro_event_types(const AvroSchema *schema);

/* The record of that full name, or else the root without null. name may be NULL. */
extern const AvroType *avro_find_event(const AvroSchema *schema, const char *name);

/* Whether a type that a writer sends is the reader's record that a view shows. */
extern bool avro_is_shown_type(const AvroType *sent, const AvroSchema *reader,
							   const AvroType *shown, const ViewType *view);

/* columns.c */
extern bool avro_columns(const AvroSchema *schema, const char *type,
						 const ValuePath *path, List **columns, Failure *failure);

#endif
