/*
 * schema.h
 *		A .proto file and the files that it imports, as C structures.
 *
 * The model keeps what Confluent's reprint keeps: the order of declarations, type
 * names and labels as written, and options that nothing defines. Linking adds what
 * those names mean.
 */
#ifndef PROTOBUF_SCHEMA_H
#define PROTOBUF_SCHEMA_H

#include "formats/format.h"
#include "formats/protobuf/library.h"

#define PROTO_MAX_FIELD_NUMBER 536870911

/* Of a full name, and of all of them: normalizing writes one out at every use. */
#define PROTO_MAX_NAME_BYTES 1024
#define PROTO_MAX_TOTAL_NAME_BYTES (32 * 1024 * 1024)

/* Of the features of an edition, these change how data is read or written. */
#define PROTO_DATA_FEATURES 4

#define COMPARE_NUMBERS(a, b) (((a) > (b)) - ((a) < (b)))

/* Numbered as in descriptor.proto. */
typedef enum ProtoType
{
	PROTO_NAMED, /* a message or an enum, until it is linked */
	PROTO_DOUBLE,
	PROTO_FLOAT,
	PROTO_INT64,
	PROTO_UINT64,
	PROTO_INT32,
	PROTO_FIXED64,
	PROTO_FIXED32,
	PROTO_BOOL,
	PROTO_STRING,
	PROTO_GROUP,
	PROTO_MESSAGE,
	PROTO_BYTES,
	PROTO_UINT32,
	PROTO_ENUM,
	PROTO_SFIXED32,
	PROTO_SFIXED64,
	PROTO_SINT32,
	PROTO_SINT64
} ProtoType;

/* Likewise. */
typedef enum ProtoLabel
{
	LABEL_NONE, /* none was written */
	LABEL_OPTIONAL,
	LABEL_REQUIRED,
	LABEL_REPEATED
} ProtoLabel;

/* Types that are not shown as an object of their fields. */
typedef enum WellKnown
{
	WELL_KNOWN_NONE,
	WELL_KNOWN_WRAPPER, /* shown as its only field: Struct and ListValue too */
	WELL_KNOWN_VALUE,
	WELL_KNOWN_TIMESTAMP,
	WELL_KNOWN_DURATION,
	WELL_KNOWN_FIELD_MASK,
	WELL_KNOWN_ANY,
	WELL_KNOWN_DECIMAL /* Confluent's; only in typed columns */
} WellKnown;

/* The members of a map's entry, of Timestamp and Duration, of Any and of Decimal. */
enum
{
	ENTRY_KEY = 0,
	ENTRY_VALUE = 1,
	TIME_SECONDS = 0,
	TIME_NANOS = 1,
	ANY_URL = 0,
	ANY_VALUE = 1,
	DECIMAL_UNSCALED = 0,
	DECIMAL_SCALE = 2
};

/* Those of Value. */
enum
{
	VALUE_OF_NULL,
	VALUE_OF_NUMBER,
	VALUE_OF_STRING,
	VALUE_OF_BOOL,
	VALUE_OF_STRUCT,
	VALUE_OF_LIST
};

/* The years 1 to 9999, and 10,000 years. */
#define TIMESTAMP_MIN_SECONDS INT64CONST(-62135596800)
#define TIMESTAMP_MAX_SECONDS INT64CONST(253402300799)
#define DURATION_MAX_SECONDS INT64CONST(315576000000)

/* An Any is shown as its content, with one more key; or else with just these two. */
#define ANY_TYPE_KEY "@type"
#define ANY_VALUE_KEY "value"

typedef enum OptionKind
{
	OPTION_WORD, /* a number or an identifier */
	OPTION_STRING,
	OPTION_MESSAGE, /* { name: value, ... } */
	OPTION_DOTTED,  /* a message written as (option).name = value */
	OPTION_LIST
} OptionKind;

/* An option, or a part of one's value. */
typedef struct ProtoOption
{
	const char *name; /* NULL in a list */
	bool custom;      /* the name is an extension's */
	OptionKind kind;
	const char *text; /* terminated, but a string may hold NUL */
	int length;
	List *items;
} ProtoOption;

typedef enum ElementKind
{
	ELEMENT_PACKAGE,
	ELEMENT_FILE,
	ELEMENT_IMPORT,
	ELEMENT_MESSAGE,
	ELEMENT_FIELD,
	ELEMENT_ONEOF,
	ELEMENT_ENUM,
	ELEMENT_ENUM_VALUE,
	ELEMENT_SERVICE,
	ELEMENT_METHOD
} ElementKind;

/* What every declaration starts with. */
typedef struct ProtoElement
{
	ElementKind kind;
	const char *name;
	const struct ProtoElement *scope; /* a package, message, enum or service */
	struct ProtoFile *file;
	int line; /* 0 if it comes from a descriptor */
	int column;
	List *options;
	const char *binary_options; /* from a descriptor, or NULL */
	Size binary_options_size;
} ProtoElement;

/* A reserved name, or a range of reserved or extension numbers. */
typedef struct ProtoRange
{
	const char *name; /* or NULL */
	int32 first;
	int32 last;
	int statement; /* the same for those that one statement declares */
} ProtoRange;

typedef struct ProtoOneof
{
	ProtoElement element;
	int index;
	List *fields;
	int32 lowest_number; /* of those */
} ProtoOneof;

typedef struct ProtoField
{
	ProtoElement element;
	int32 number;
	ProtoLabel label;      /* in an edition, what its features amount to */
	ProtoType type;        /* likewise: a delimited message is a group */
	const char *type_name; /* as written; NULL for a scalar */
	const char *extendee;  /* as written; NULL unless it is an extension */
	int statement;         /* the same for the extensions of one block */
	const char *json_name; /* NULL unless written */
	ProtoOption *default_value;
	ProtoOneof *oneof;

	/* Set by linking. */
	struct ProtoMessage *owner; /* the message that holds or is extended by it */
	struct ProtoMessage *message;
	struct ProtoEnum *enumeration;
	const char *key; /* in jsonb: its name, or [an.extension] */
	int index;       /* in owner->members, or -1 */
	bool packed;
} ProtoField;

typedef struct ProtoEnumValue
{
	ProtoElement element;
	int32 number;
	int name_length;
} ProtoEnumValue;

typedef struct ProtoEnum
{
	ProtoElement element;
	List *values;
	List *reserved;
	ProtoVisibility visibility;

	/* Set by linking. */
	List *by_number; /* sorted, and without aliases */
	bool closed;     /* other numbers count as unknown fields */
	bool is_null;    /* google.protobuf.NullValue */
} ProtoEnum;

/* What both a file and a message can declare. */
typedef struct ProtoDeclarations
{
	List *messages;
	List *enums;
	List *extensions;
} ProtoDeclarations;

typedef struct ProtoMessage
{
	ProtoElement element;
	List *fields; /* those in oneofs too */
	List *oneofs;
	List *reserved;
	List *extension_ranges;
	ProtoDeclarations nested;
	ProtoVisibility visibility;
	bool map_entry;

	/* The text has no "message" for it, only a map<> or a group. */
	bool implicit;

	/* Set by linking. */
	int id; /* in ProtoSchema.messages */
	WellKnown well_known;
	int uses;                 /* as the type of a field */
	const ProtoField *map_of; /* the field whose map<> would declare it, or NULL */

	/*
	 * Its fields and extensions by number, with distinct numbers and keys. The list's
	 * address is the symbol table of those keys and of their JSON names.
	 */
	List *members;
	List *required; /* those of them that are */
	List *sorted_extension_ranges;
} ProtoMessage;

typedef struct ProtoMethod
{
	ProtoElement element;
	struct ProtoArgument
	{
		const char *type_name;
		bool stream;
		const ProtoMessage *message; /* set by linking */
	} request, response;
} ProtoMethod;

typedef struct ProtoService
{
	ProtoElement element;
	List *methods;
} ProtoService;

typedef enum ImportKind
{
	IMPORT_PLAIN,
	IMPORT_PUBLIC,
	IMPORT_WEAK,
	IMPORT_OPTION
} ImportKind;

typedef struct ProtoImport
{
	ProtoElement element; /* named by its path */
	ImportKind kind;
} ProtoImport;

typedef struct ProtoFile
{
	ProtoElement element; /* named by its import path, if any; scope is its package */
	const char *syntax;   /* NULL unless written */
	bool proto3;
	ProtoEdition edition;
	int features[PROTO_DATA_FEATURES]; /* what it sets them to, for features.c */
	const char *package;               /* or NULL */
	List *imports;
	ProtoDeclarations declared;
	List *services;
	const char *origin; /* the text that its descriptor claims to come from, or NULL */

	/* The base64 FileDescriptorSet that it came in, if that has files which it needs.
	 */
	const char *bundle;
} ProtoFile;

typedef struct ProtoSchema
{
	ProtoFile *file;

	/* What declares the messages that are sent: file, unless that only passes one on.
	 */
	const ProtoFile *message_file;

	List *enums;                  /* of every file */
	List *fields;                 /* of every file, extensions included */
	List *binary_elements;        /* of every file: those with binary_options */
	List *messages;               /* of every file, nested ones included */
	List *elements;               /* of its own file */
	const ProtoField *unresolved; /* one whose type nothing defines, or NULL */
	ProtoElement root;
	struct symbols_hash *symbols;
} ProtoSchema;

/* parse.c */

extern ProtoSchema *protobuf_parse(const SchemaSource *source, Failure *failure);

/* descriptor.proto, which defines the standard options. */
extern const ProtoSchema *protobuf_standard_options(void);

/* builtin.c */

typedef struct BuiltInFile
{
	const char *path;
	const char *text;  /* NULL if libprotobuf has the file as it is today */
	bool needs_import; /* the others are loaded for a type that is not defined */
} BuiltInFile;

/* Ends with a NULL path. */
extern const BuiltInFile protobuf_built_in_files[];

extern const BuiltInFile *protobuf_find_built_in(const char *path);

/* Sets well_known in every message. */
extern void protobuf_classify(const ProtoSchema *schema);

/* builtin_descriptors.c: the text of those files that describe Protobuf itself */

extern const char protobuf_api_proto[];
extern const char protobuf_descriptor_proto[];
extern const char protobuf_type_proto[];
extern const char protobuf_cpp_features_proto[];
extern const char protobuf_go_features_proto[];
extern const char protobuf_java_features_proto[];

/* features.c */

/* Settles how each field and enum behaves, once options have been read. */
extern void protobuf_apply_features(const ProtoSchema *schema, const List *files);

/* What is wrong with the features that an element sets or inherits, or NULL. */
extern const char *protobuf_feature_flaw(const ProtoElement *element);

/* symbols.c: a table is any address that stands for a set of names */

extern void proto_symbols_init(ProtoSchema *schema);

/* Returns what has the name now, which is element unless the name was taken. */
extern void *proto_symbol_add(ProtoSchema *schema, const void *table, const char *name,
							  void *element);
extern void *proto_symbol_find(const ProtoSchema *schema, const void *table,
							   const char *name, Size length);

/* Finds a type, or else an extension, by the language's scope rules; or NULL. */
extern void *proto_resolve(const ProtoSchema *schema, const ProtoElement *scope,
						   const char *name, bool extension);
extern const ProtoMessage *proto_resolve_message(const ProtoSchema *schema,
												 const ProtoElement *scope,
												 const char *name);

/* schema.c */

/* These fail as 22P02. The sentence is the detail, after where element is. */
extern bool fail_schema(Failure *failure);
extern bool fail_element(Failure *failure, const ProtoElement *element,
						 const char *sentence);
extern bool fail_unresolved(Failure *failure, const ProtoElement *element,
							const char *type_name);
extern bool fail_schema_too_deep(Failure *failure);

/* An imported schema may name types that nothing defines, but cannot then be used. */
extern bool protobuf_check_resolved(const ProtoSchema *schema, Failure *failure);

/* With and without the package. */
extern char *proto_full_name(const ProtoElement *element);
extern char *proto_local_name(const ProtoElement *element);

/* These search by number, and give NULL for an unknown one. */
extern const ProtoField *proto_find_member(const ProtoMessage *message, int32 number);
extern const ProtoEnumValue *proto_find_enum_value(const ProtoEnum *enumeration,
												   int32 number);

/* A sorted copy of a list of pointers, in which equal ones keep their order. */
extern List *proto_sorted(const List *list, int (*compare)(const void *, const void *));
extern void *proto_search(const List *sorted, const void *key,
						  int (*compare)(const void *, const void *));
extern int proto_compare_fields(const void *a, const void *b);
extern int proto_compare_values(const void *a, const void *b);
extern int proto_compare_ranges(const void *a, const void *b);

/* Starts a line of text. Throws once the text is far longer than any schema's. */
extern void proto_indent(StringInfo out, int depth);

extern char *proto_camel_case(const char *name);
extern const char *proto_type_keyword(ProtoType type);

/* link.c: a flaw fails only if strict is set */

extern bool protobuf_link(ProtoSchema *schema, List *files, bool strict,
						  Failure *failure);

/* validate.c: the rules of the language that nothing here depends on */

extern bool protobuf_validate(ProtoSchema *schema, Failure *failure);

/* print.c */

extern char *protobuf_print(const ProtoSchema *schema, PrintStyle style);

/* compare.c */

extern List *protobuf_compare(const ProtoSchema *reader, const ProtoSchema *writer);

/* columns.c */

extern const char *protobuf_field_doc(const ProtoField *field);
extern bool protobuf_columns(const ProtoSchema *schema, const char *type,
							 const ValuePath *path, List **columns, Failure *failure);

/* By its key or its JSON name; or NULL. */
static inline ProtoField *
proto_find_key(const ProtoSchema *schema, const ProtoMessage *message, const char *key,
			   Size length)
{
	return proto_symbol_find(schema, &message->members, key, length);
}

static inline bool
proto_key_is(const ProtoField *field, const char *key, Size length)
{
	return strlen(field->key) == length && memcmp(field->key, key, length) == 0;
}

static inline bool
proto_is_shown_as_object(const ProtoMessage *message)
{
	return message->well_known == WELL_KNOWN_NONE ||
		   message->well_known == WELL_KNOWN_DECIMAL;
}

static inline ProtoField *
proto_member(const ProtoMessage *message, int index)
{
	return list_nth(message->members, index);
}

static inline bool
proto_is_map(const ProtoField *field)
{
	return field->label == LABEL_REPEATED && field->message != NULL &&
		   field->message->map_entry;
}

/* Whether it is written as "group", which also declares its message. */
static inline bool
proto_is_written_as_group(const ProtoField *field)
{
	return field->type == PROTO_GROUP && field->element.file->edition == EDITION_NONE;
}

/* Whether leaving the field out differs from giving it its default. */
static inline bool
proto_has_presence(const ProtoField *field)
{
	return field->label != LABEL_REPEATED &&
		   (field->label != LABEL_NONE || field->oneof != NULL ||
			field->message != NULL || field->extendee != NULL);
}

#endif
