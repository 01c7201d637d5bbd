/*
 * format.h
 *		All that the registry knows of a schema format.
 *
 * A format is a table of functions. It reads no table and keeps no global state.
 * What it returns lives in the current memory context and needs no destructor:
 * memory from another allocator is freed by a reset callback on that context.
 */
#ifndef FORMAT_H
#define FORMAT_H

#include "lib/stringinfo.h"

#include "support/failure.h"
#include "output/value.h"

typedef struct SchemaReference
{
	const char *name; /* a type's full name, an import path or a $ref */
	const char *text;
	const char *subject;
	int32 version;
} SchemaReference;

typedef struct SchemaSource
{
	const char *text; /* within MAX_SCHEMA_BYTES, and valid UTF-8 */
	List *references; /* transitive, distinct by name, each after those it needs */
	bool strict;      /* refuse the flaws that live registries are known to hold */
} SchemaSource;

typedef enum PrintStyle
{
	PRINT_STORED,     /* the reprint that gives a schema its identity */
	PRINT_NORMALIZED, /* the same under normalize=true */
	PRINT_SORTED,     /* Avro's half of that, which moves keys and changes no value */
	PRINT_STRUCTURE,  /* equal for schemas that match within one subject */
	PRINT_RESOLVED,   /* references inlined */
	PRINT_SERIALIZED, /* a base64 descriptor */
	PRINT_IGNORE_EXTENSIONS
} PrintStyle;

/* One reason why a reader cannot read what a writer wrote. */
typedef struct Incompatibility
{
	const char *path;    /* such as $.lines[*].price */
	const char *rule;    /* Confluent's name for this kind of difference */
	const char *message; /* what is wrong and how to fix it, in whole sentences */
} Incompatibility;

/* How a value sits in its bytes. */
typedef struct Envelope
{
	/* It follows Confluent's header, and so that framing's rules for the format. */
	bool confluent;

	/* Zero bytes may follow it. Only for decoding. */
	bool padded;

	/* Which of the schema's types it has, if not the first. May be NULL. */
	const char *type_name;

	/* NULL if U+0000 in a string fails the decoding. */
	NulRule *nul;
} Envelope;

typedef struct Payload
{
	const char *data; /* not terminated, and with no readable byte after it */
	Size size;
	int64 offset; /* of data in the message, for errors */
	Envelope envelope;
} Payload;

/* A field as a column of a view. */
typedef struct FieldColumn
{
	const char *name;
	Oid type;
	int32 typmod;
	const char *doc; /* or NULL */
	List *aliases;   /* of char *: the field's earlier names */
	Value fallback;  /* what a message that lacks the field gets; null if nothing */
} FieldColumn;

/* A kind of event: an Avro record, a Protobuf message or a branch of a JSON Schema. */
typedef struct EventType
{
	const char *name; /* in full */
	List *aliases;    /* of char * */
} EventType;

/* The one type that a view shows. */
typedef struct ViewType
{
	const char *name;   /* the reader's EventType, or NULL for the schema as a whole */
	List *former_names; /* of char *: what else a writer may call it */
} ViewType;

typedef struct PlanOptions
{
	/* The Values are bound for typed columns, so annotations such as Debezium's apply.
	 */
	bool native;

	/*
	 * If set, a message of another type fails with other_type. One of this type is
	 * read as far as it can be, even if the reader is older than its writer.
	 */
	const ViewType *view;
} PlanOptions;

/* One of the ways to write down the values that a JSON Schema describes. */
typedef struct Notation
{
	/* Objects become VALUE_MAP. */
	bool (*read)(const Payload *payload, Tape *tape, Value *out, Failure *failure);

	/* Appends what read takes back. */
	bool (*write)(const Jsonb *value, StringInfo out, Failure *failure);
} Notation;

typedef struct Format Format;

struct Format
{
	const char *name;

	/* Whether a schema has several types, for Envelope.type_name to choose from. */
	bool has_named_types;

	/* Set if its schemas are JSON Schemas. */
	const Notation *notation;

	/* NULL on failure. Keeps no pointer into source. */
	void *(*parse)(const Format *format, const SchemaSource *source, Failure *failure);

	/* A style that means nothing to the format gives PRINT_STORED. */
	char *(*print)(const void *schema, PrintStyle style);

	/*
	 * Every Incompatibility, or NIL. lenient is Confluent's LENIENT policy. A
	 * format without this function allows only the levels NONE and DENY_ALL.
	 */
	List *(*compare)(const void *reader, const void *writer, bool lenient);

	/* Prepares for decoding; NULL on failure. reader is NULL or of this format. */
	void *(*plan)(const void *writer, const void *reader, const PlanOptions *options,
				  Failure *failure);

	/* Whether a plan points into neither schema. Optional: by default it may. */
	bool (*plan_stands_alone)(const void *plan);

	bool (*decode)(const void *plan, const Payload *payload, Tape *tape, Value *out,
				   Failure *failure);

	/*
	 * Decodes only what is at path, or gives VALUE_ABSENT. The plan has no reader.
	 * Optional: the default decodes everything and follows the path.
	 */
	bool (*extract)(const void *plan, const Payload *payload, const ValuePath *path,
					Tape *tape, Value *out, Failure *failure);

	/*
	 * Appends the value's encoding. What it keeps in the schema for later calls
	 * belongs in the schema's own memory context.
	 */
	bool (*encode)(void *schema, const Jsonb *value, const Envelope *envelope,
				   StringInfo out, Failure *failure);

	/*
	 * These append the bare value that a Confluent payload holds, and the reverse.
	 * Optional: the default copies the payload.
	 */
	bool (*unframe)(const void *schema, const Payload *payload, StringInfo out,
					Failure *failure);
	bool (*frame)(const void *schema, const Payload *payload, StringInfo out,
				  Failure *failure);

	/* Lists each EventType. The first is the one meant when none is named. Optional. */
	List *(*types)(const void *schema);

	/* The name of the type of a payload that has been decoded to value, or NULL.
	 * Optional. */
	const char *(*sent_type)(const void *plan, const Payload *payload,
							 const Value *value);

	/*
	 * Lists a FieldColumn for each field of the record at path. type is as in a
	 * ViewType. Optional.
	 */
	bool (*columns)(const void *schema, const char *type, const ValuePath *path,
					List **columns, Failure *failure);

	/* Lists and changes the tags in its text. Optional. */
	const struct Tagging *tagging;

	/* Describes its fields. Optional. */
	const struct FieldListing *listing;

	/* What names the schema in single-object framing. Optional. */
	int64 (*fingerprint)(const void *schema);
};

static inline List *
add_incompatibility(List *list, const char *path, const char *rule, const char *message)
{
	Incompatibility *entry = (Incompatibility *) palloc(sizeof(Incompatibility));

	entry->path = path;
	entry->rule = rule;
	entry->message = message;
	return lappend(list, entry);
}

static inline List *
add_event_type(List *list, const char *name, List *aliases)
{
	EventType *type = (EventType *) palloc(sizeof(EventType));

	type->name = name;
	type->aliases = aliases;
	return lappend(list, type);
}

static inline bool
names_include(const List *names, const char *name)
{
	foreach_ptr(char, listed, names)
	{
		if (strcmp(listed, name) == 0)
			return true;
	}
	return false;
}

extern const Format avro_format;
extern const Format protobuf_format;
extern const Format json_schema_format;
extern const Format cbor_format;
extern const Format msgpack_format;
extern const Format bson_format;
extern const Format ion_format;
extern const Format thrift_format;
extern const Format thrift_compact_format;

extern const Notation cbor_notation;
extern const Notation msgpack_notation;
extern const Notation bson_notation;

#endif
