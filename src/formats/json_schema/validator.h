/*
 * validator.h
 *		What the parts of the validator share.
 *
 * Each check returns whether the value passed. A value is first checked silently,
 * which stops at the first violation, and only if it fails again with reporting on.
 */
#ifndef JSON_SCHEMA_VALIDATOR_H
#define JSON_SCHEMA_VALIDATOR_H

#include "utils/hsearch.h"

#include "formats/json_schema/validate.h"

/* A value, linked on the stack to the containers around it. */
typedef struct Instance
{
	JsonbValue value;
	const struct Instance *parent;
	const JsonbValue *key; /* in the parent, or NULL if that is an array */
	uint32 position;
	int depth;
} Instance;

/* The resources that validation has entered, innermost first. */
typedef struct Scope
{
	const Resource *resource;
	const struct Scope *outer;
} Scope;

typedef struct Validator
{
	bool reporting;
	bool stopped; /* by a failure or by the handler; every check then fails */
	bool failed;
	int applied; /* subschemas open on the current instance */
	const Scope *scope;
	int64 scope_uses; /* times that it has chosen the target of a reference */

	int64 steps; /* subschemas applied so far */
	int64 max_steps;
	int64 ordinary_steps;   /* past these, costly verdicts are remembered */
	int64 remembered_steps; /* what those took */
	HTAB *verdicts;         /* made on first use */

	Matcher *matcher; /* made on first use */
	ViolationHandler handler;
	void *argument;
	MemoryContext report_context;
	Failure *failure;
} Validator;

/*
 * keyword is the one that applies the schema. evaluated, unless it is NULL, has a
 * flag for each item of the instance, which is set when a keyword covers that item.
 */
extern bool check_instance(Validator *validator, const Subschema *schema,
						   const Instance *instance, const char *keyword,
						   bool *evaluated);
extern bool check_silently(Validator *validator, const Subschema *schema,
						   const Instance *instance, bool *evaluated);

/* remember.c: as check_instance() or, with no keyword, check_silently() */
extern bool check_remembering(Validator *validator, const Subschema *schema,
							  const Instance *container, const char *keyword);

/* containers.c */
extern bool check_array(Validator *validator, const ArrayRules *rules,
						const Instance *array, bool *evaluated);
extern bool check_object(Validator *validator, const ObjectRules *rules,
						 const Instance *object, bool *evaluated);
extern bool check_unevaluated(Validator *validator, const Subschema *schema,
							  const Instance *container, bool *evaluated);

/* Whether the pattern is found in a string at or inside the instance. */
extern bool search_string(Validator *validator, const Pattern *pattern,
						  const JsonbValue *string, const Instance *instance);

extern MemoryContext violation_begin(Validator *validator);
extern void violation_finish(Validator *validator, MemoryContext previous,
							 const Instance *instance, const char *keyword,
							 const char *message);

/*
 * Notes a violation in the caller's "valid", and returns from the caller unless
 * reporting is on. The message is built only if it is.
 */
#define VIOLATION(validator, instance, keyword, ...)                                   \
	do                                                                                 \
	{                                                                                  \
		if ((validator)->reporting && !(validator)->stopped)                           \
		{                                                                              \
			MemoryContext previous = violation_begin(validator);                       \
			violation_finish(validator, previous, instance, keyword,                   \
							 psprintf(__VA_ARGS__));                                   \
		}                                                                              \
		REQUIRE(validator, false);                                                     \
	} while (0)

/* The same for a check that reports for itself. */
#define REQUIRE(validator, passed)                                                     \
	do                                                                                 \
	{                                                                                  \
		if (unlikely(!(passed)))                                                       \
		{                                                                              \
			valid = false;                                                             \
			if (!(validator)->reporting || (validator)->stopped)                       \
				return false;                                                          \
		}                                                                              \
	} while (0)

extern bool report_count(Validator *validator, const Instance *instance, int64 count,
						 CountRange range, const char *min_keyword,
						 const char *max_keyword, const char *unit);

static inline bool
count_in_range(int64 count, CountRange range)
{
	return count >= range.min && count <= range.max;
}

#endif
