/*
 * schema.h
 *		A compiled JSON Schema.
 *
 * Every $ref is resolved to a pointer, so the subschemas form a graph that may have
 * cycles. The differences between drafts are settled here too, as far as they can
 * be. A rule or a subschema that is absent is NULL.
 */
#ifndef JSON_SCHEMA_SCHEMA_H
#define JSON_SCHEMA_SCHEMA_H

#include "formats/format.h"
#include "formats/json_schema/keywords.h"
#include "formats/json_schema/pattern.h"
#include "formats/json_schema/values.h"

typedef struct Subschema Subschema;

/* A document, or a part of one that has an $id of its own. */
typedef struct Resource
{
	const char *uri;
	const JsonNode *root;
	Dialect dialect;
	bool is_jacksons; /* it has an id that Jackson made up for a class */

	const JsonNode *document;
	const char *reference_name; /* of the document; NULL for the schema's own */

	/* Why its $schema or $id cannot be used, or NULL. */
	const char *problem;

	List *dynamic_anchors;
	bool in_use; /* so that its dynamic anchors are compiled */
} Resource;

/* $recursiveAnchor is the one whose name is empty. */
typedef struct DynamicAnchor
{
	const char *name;
	const JsonNode *json;
	const Subschema *schema;
} DynamicAnchor;

/* Inclusive. An absent maximum is NO_MAXIMUM. */
typedef struct CountRange
{
	int64 min;
	int64 max;
} CountRange;

#define NO_MAXIMUM PG_INT64_MAX

typedef struct NumberLimit
{
	Numeric value;
	const JsonNode *json;
} NumberLimit;

typedef struct NumberRules
{
	NumberLimit minimum;
	NumberLimit maximum;
	NumberLimit exclusive_minimum;
	NumberLimit exclusive_maximum;
	NumberLimit multiple_of;
	bool minimum_is_exclusive; /* draft 4 */
	bool maximum_is_exclusive;
} NumberRules;

typedef struct StringRules
{
	CountRange length;
	const Pattern *pattern;
} StringRules;

typedef struct ArrayRules
{
	CountRange size;
	bool unique;
	List *tuple;           /* a Subschema for each of the first positions */
	const Subschema *rest; /* for the positions after those */
	const Subschema *contains;
	CountRange matches;      /* of contains */
	bool contains_evaluates; /* its matches count as evaluated, since 2020-12 */
	const Subschema *unevaluated;

	/* additionalItems with no tuple before it, which only compatibility heeds. */
	const Subschema *idle_additional;
} ArrayRules;

typedef struct Property
{
	const char *name; /* terminated, but may hold NUL */
	int length;
	bool required;
	const Subschema *schema; /* NULL if only "required" names it */
} Property;

typedef struct PatternProperty
{
	const Pattern *pattern;
	const Subschema *schema;
} PatternProperty;

typedef struct Dependency
{
	const char *keyword;
	const JsonNode *json;    /* its key is the property that brings it into force */
	const Subschema *schema; /* NULL if json is an array of names */
} Dependency;

typedef struct ObjectRules
{
	CountRange size;
	Property *properties; /* in the order of jsonb's keys */
	int property_count;
	List *patterns;
	const Subschema *additional;
	const Subschema *names;
	List *dependencies;
	const Subschema *unevaluated;
} ObjectRules;

/* The subschemas that apply to the same value as their parent. */
typedef struct Applicators
{
	const Subschema *ref;
	const Subschema *dynamic_ref; /* unless the dynamic scope has dynamic_anchor */
	const char *dynamic_anchor;
	List *all_of;
	List *any_of;
	List *one_of;
	const Subschema *negated;
	const Subschema *condition;
	const Subschema *then;
	const Subschema *otherwise;
} Applicators;

/* What makes a subschema invalid. Only an import lets one in. */
typedef struct Flaw
{
	const JsonNode *json;
	const char *detail;
	const char *hint; /* or NULL */
} Flaw;

struct Subschema
{
	const JsonNode *json;
	const Resource *resource;
	const Flaw *flaw;

	int types; /* that it allows; none for the schema "false" */
	const ValueSet *enumeration;
	int enumerated_types;
	const JsonbValue *constant;
	const NumberRules *number;
	const StringRules *string;
	const ArrayRules *array;
	const ObjectRules *object;
	const Applicators *applicators;
};

typedef struct JsonSchema
{
	const Subschema *root;
	int subschema_count;
	const Notation *notation; /* of its messages */
} JsonSchema;

/* compile.c */

extern JsonSchema *json_schema_compile(const SchemaSource *source, Failure *failure);

/* Reports a subschema's flaw as 22P02. */
extern bool fail_flawed(Failure *failure, const Subschema *schema);

/* rules.c */

/* NULL if neither "properties" nor "required" has the name. rules may be NULL. */
extern const Property *find_property(const ObjectRules *rules, const char *name,
									 int length);

/* print.c */

extern char *json_schema_print(const JsonSchema *schema, bool sort_keys);

/* As JSON text for a message, cut short if it is long. */
extern char *quote_node(const JsonNode *node);
extern char *quote_name(const char *name, int length);

#endif
