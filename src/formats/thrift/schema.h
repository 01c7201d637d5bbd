/*
 * schema.h
 *		A Thrift schema: the types of a file of Thrift IDL, and of those it includes.
 *
 * Typedefs and constants are resolved. Structs may refer to each other in cycles.
 */
#ifndef THRIFT_SCHEMA_H
#define THRIFT_SCHEMA_H

#include "utils/hsearch.h"

#include "formats/format.h"

typedef enum ThriftKind
{
	THRIFT_NONE, /* ends a struct on the wire; in a schema, a name yet to be resolved */
	THRIFT_BOOL,
	THRIFT_I8,
	THRIFT_I16,
	THRIFT_I32,
	THRIFT_I64,
	THRIFT_DOUBLE,
	THRIFT_BINARY,
	THRIFT_UUID,
	THRIFT_STRUCT, /* unions and exceptions too */
	THRIFT_LIST,
	THRIFT_SET,
	THRIFT_MAP,

	/* The wire has no such kinds. */
	THRIFT_STRING,
	THRIFT_ENUM
} ThriftKind;

typedef enum Requiredness
{
	REQUIREDNESS_DEFAULT,
	REQUIREDNESS_OPTIONAL,
	REQUIREDNESS_REQUIRED
} Requiredness;

/* A field of a struct, or a symbol of an enum. */
typedef struct ThriftMember
{
	Value name; /* a string, also terminated */
	int32 id;
	int slot; /* in its type's shape */
	const char *at;

	/* The rest is for fields. */
	struct ThriftType *type;
	Requiredness requiredness;
	int required_number; /* among the required fields of its struct */
	const char *doc;
	const struct Literal *literal; /* its default as written, or NULL */
	const Jsonb *default_value;    /* or NULL */
} ThriftMember;

typedef struct ThriftType
{
	ThriftKind kind;
	ThriftKind wire;
	const char *name; /* with its file's in front, if it is included */
	const char *at;

	struct ThriftType *key;
	struct ThriftType *element; /* or a map's value */

	bool is_union;
	List *members; /* as written */
	int count;
	int required_count;
	ThriftMember **by_id;
	ThriftMember **by_slot;
	const RecordShape *shape;
	Value *initial; /* by slot: what a field is until it is read */
} ThriftType;

typedef struct ThriftSchema
{
	const char *text;
	bool compact;
	List *structs; /* of its own file, the last one first */
	HTAB *structs_by_name;
} ThriftSchema;

static inline bool
thrift_is_integer(ThriftKind kind)
{
	return kind >= THRIFT_I8 && kind <= THRIFT_I64;
}

/* In bytes. */
static inline int
thrift_integer_size(ThriftKind kind)
{
	return 1 << (kind - THRIFT_I8);
}

static inline int64
thrift_integer_max(ThriftKind kind)
{
	return PG_INT64_MAX >> (64 - thrift_integer_size(kind) * BITS_PER_BYTE);
}

/* schema.c */

extern const ThriftMember *thrift_search_id(const ThriftType *type, int64 id);

/* NULL if there is none. Most structs number their fields without gaps. */
static inline const ThriftMember *
thrift_find_id(const ThriftType *type, int64 id)
{
	uint64 guess = type->count > 0 ? (uint64) (id - type->by_id[0]->id) : 0;

	if (likely(guess < (uint64) type->count && type->by_id[guess]->id == id) &&
		type->kind == THRIFT_STRUCT)
		return type->by_id[guess];
	return thrift_search_id(type, id);
}

extern const ThriftMember *thrift_find_name(const ThriftType *type, const char *name,
											Size length);

/* Without a name, the last one. NULL if there is none. */
extern const ThriftType *thrift_find_struct(const ThriftSchema *schema,
											const char *name);
extern const ThriftType *thrift_require_struct(const ThriftSchema *schema,
											   const char *name, Failure *failure);

extern const char *thrift_kind_name(ThriftKind kind);

/* Such as map<string, Line>, cut short if it is long. */
extern char *thrift_type_text(const ThriftType *type);

/* The other files each fill in a function of format.h. */

extern ThriftSchema *thrift_parse(const SchemaSource *source, Failure *failure);
extern List *thrift_compare(const void *reader, const void *writer, bool lenient);
extern void *thrift_plan(const void *writer, const void *reader,
						 const PlanOptions *options, Failure *failure);
extern bool thrift_decode(const void *opaque, const Payload *payload, Tape *tape,
						  Value *out, Failure *failure);
extern const char *thrift_sent_type(const void *opaque, const Payload *payload,
									const Value *value);
extern bool thrift_encode(void *opaque, const Jsonb *value, const Envelope *envelope,
						  StringInfo out, Failure *failure);
extern bool thrift_columns(const void *schema, const char *name, const ValuePath *path,
						   List **columns, Failure *failure);

#endif
