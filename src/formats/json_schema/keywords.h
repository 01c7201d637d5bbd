/*
 * keywords.h
 *		Which keywords each draft has, and what their values look like.
 *
 * One table serves to find a document's subschemas, to check a schema, and to write
 * the meta-schemas.
 */
#ifndef JSON_SCHEMA_KEYWORDS_H
#define JSON_SCHEMA_KEYWORDS_H

#include "utils/jsonb.h"

#include "support/json_text.h"

typedef enum Draft
{
	DRAFT_4,
	DRAFT_6,
	DRAFT_7,
	DRAFT_2019,
	DRAFT_2020
} Draft;

typedef enum Vocabulary
{
	VOCABULARY_CORE = 1 << 0,
	VOCABULARY_APPLICATOR = 1 << 1,
	VOCABULARY_UNEVALUATED = 1 << 2,
	VOCABULARY_VALIDATION = 1 << 3,
	VOCABULARY_META_DATA = 1 << 4,
	VOCABULARY_FORMAT = 1 << 5,
	VOCABULARY_CONTENT = 1 << 6
} Vocabulary;

#define EVERY_VOCABULARY 0x7F

typedef struct Dialect
{
	Draft draft;
	int vocabularies;
	bool assumed; /* no $schema named it */
} Dialect;

typedef enum Keyword
{
	KEYWORD_ANNOTATION, /* any that has no effect on validation */
	KEYWORD_ID,
	KEYWORD_ANCHOR,
	KEYWORD_DYNAMIC_ANCHOR,
	KEYWORD_RECURSIVE_ANCHOR,
	KEYWORD_REF,
	KEYWORD_DYNAMIC_REF,
	KEYWORD_RECURSIVE_REF,
	KEYWORD_DEFINITIONS,

	KEYWORD_ALL_OF,
	KEYWORD_ANY_OF,
	KEYWORD_ONE_OF,
	KEYWORD_NOT,
	KEYWORD_IF,
	KEYWORD_THEN,
	KEYWORD_ELSE,

	KEYWORD_TYPE,
	KEYWORD_ENUM,
	KEYWORD_CONST,

	/* Each group from here on constrains one type, and is tested for as a range. */
	KEYWORD_MINIMUM,
	KEYWORD_MAXIMUM,
	KEYWORD_EXCLUSIVE_MINIMUM,
	KEYWORD_EXCLUSIVE_MAXIMUM,
	KEYWORD_MINIMUM_IS_EXCLUSIVE,
	KEYWORD_MAXIMUM_IS_EXCLUSIVE,
	KEYWORD_MULTIPLE_OF,

	KEYWORD_MIN_LENGTH,
	KEYWORD_MAX_LENGTH,
	KEYWORD_PATTERN,

	KEYWORD_MIN_ITEMS,
	KEYWORD_MAX_ITEMS,
	KEYWORD_UNIQUE_ITEMS,
	KEYWORD_PREFIX_ITEMS,
	KEYWORD_ITEMS,
	KEYWORD_ADDITIONAL_ITEMS,
	KEYWORD_CONTAINS,
	KEYWORD_MIN_CONTAINS,
	KEYWORD_MAX_CONTAINS,
	KEYWORD_UNEVALUATED_ITEMS,

	KEYWORD_MIN_PROPERTIES,
	KEYWORD_MAX_PROPERTIES,
	KEYWORD_REQUIRED,
	KEYWORD_PROPERTIES,
	KEYWORD_PATTERN_PROPERTIES,
	KEYWORD_ADDITIONAL_PROPERTIES,
	KEYWORD_PROPERTY_NAMES,
	KEYWORD_DEPENDENCIES,
	KEYWORD_DEPENDENT_REQUIRED,
	KEYWORD_DEPENDENT_SCHEMAS,
	KEYWORD_UNEVALUATED_PROPERTIES,

	KEYWORD_COUNT
} Keyword;

typedef enum KeywordShape
{
	SHAPE_ANYTHING,
	SHAPE_BOOLEAN,
	SHAPE_STRING,
	SHAPE_NUMBER,
	SHAPE_POSITIVE_NUMBER,
	SHAPE_COUNT,
	SHAPE_ARRAY,
	SHAPE_TYPES,
	SHAPE_NAMES,
	SHAPE_NAMES_BY_NAME,
	SHAPE_BOOLEANS_BY_NAME,
	SHAPE_BASE_URI,
	SHAPE_ANCHOR,

	/* These hold schemas; in the last two, an object does. */
	SHAPE_SCHEMA,
	SHAPE_SCHEMAS,
	SHAPE_SCHEMA_OR_SCHEMAS,
	SHAPE_SCHEMAS_BY_NAME,
	SHAPE_SCHEMAS_OR_NAMES_BY_NAME
} KeywordShape;

typedef struct KeywordInfo
{
	const char *name;
	Keyword keyword;
	KeywordShape shape;
	Vocabulary vocabulary;
	Draft first;
	Draft last;
} KeywordInfo;

/* The types of values, as bits. A number is an integer or a fraction. */
#define TYPE_NULL (1 << 0)
#define TYPE_BOOLEAN (1 << 1)
#define TYPE_STRING (1 << 2)
#define TYPE_ARRAY (1 << 3)
#define TYPE_OBJECT (1 << 4)
#define TYPE_INTEGER (1 << 5)
#define TYPE_FRACTION (1 << 6)
#define TYPE_NUMBER (TYPE_INTEGER | TYPE_FRACTION)
#define EVERY_TYPE 0x7F

/* Ends with an entry that has no name. */
extern const KeywordInfo keyword_table[];

extern bool keyword_in_dialect(const KeywordInfo *info, const Dialect *dialect);

/* The keyword that a member of a schema is, or NULL if it is unknown. */
extern const KeywordInfo *keyword_find(const Dialect *dialect, const JsonNode *member);

/* What the member's value should have been, such as "a string"; NULL if it is fine. */
extern const char *keyword_expectation(const KeywordInfo *info, const JsonNode *member);

/* The schemas directly inside the member's value, as a list of JsonNode. */
extern List *keyword_subschemas(const KeywordInfo *info, const JsonNode *member);

/* The bits of a value of "type"; 0 if it is not valid. */
extern int types_from_json(const JsonNode *type);

/* Such as "null or integer". */
extern char *types_describe(int types);

/* Any number is TYPE_NUMBER, whole or not. */
static inline int
type_of_value(const JsonbValue *value)
{
	static const int scalars[] = {[jbvNull] = TYPE_NULL,
								  [jbvBool] = TYPE_BOOLEAN,
								  [jbvString] = TYPE_STRING,
								  [jbvNumeric] = TYPE_NUMBER};

	if (value->type != jbvBinary)
		return scalars[value->type];
	return JsonContainerIsArray(value->val.binary.data) ? TYPE_ARRAY : TYPE_OBJECT;
}

static inline bool
node_is_schema(const JsonNode *node)
{
	return node->kind == JSON_KIND_OBJECT || node->kind == JSON_KIND_TRUE ||
		   node->kind == JSON_KIND_FALSE;
}

#endif
