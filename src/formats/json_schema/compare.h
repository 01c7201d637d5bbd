/*
 * compare.h
 *		What the parts of the compatibility check share.
 *
 * Each function returns whether the reader accepts what the writer allows. Given a
 * path it also reports every difference that stands in the way. With a NULL path it
 * only answers, and may stop at the first.
 */
#ifndef JSON_SCHEMA_COMPARE_H
#define JSON_SCHEMA_COMPARE_H

#include "support/walk.h"
#include "formats/json_schema/facets.h"

typedef struct Comparison
{
	bool lenient;
	Walk walk;
	HTAB *facets;
	List *assumed;   /* the notes of pairs that passed, maybe only for now */
	bool explaining; /* looking for the cause behind a difference */
	Matcher *matcher;
	List *problems;
} Comparison;

/* Every Incompatibility, or NIL. */
extern List *json_schema_compare(const JsonSchema *reader, const JsonSchema *writer,
								 bool lenient);

/* compare.c */

extern bool compare_facets(Comparison *comparison, Facet *reader, Facet *writer,
						   const WalkPath *path);
extern bool compare_subschemas(Comparison *comparison, const Subschema *reader,
							   const Subschema *writer, const WalkPath *path);
extern const JsonNode *find_keyword(Comparison *comparison, const Subschema *schema,
									const char *keyword);
extern bool report_difference(Comparison *comparison, const WalkPath *path,
							  const char *rule, const char *message);

/* Is false. Builds the rule and the message only if there is a path. */
#define DIFFERENCE(comparison, path, rule, ...)                                        \
	((path) != NULL && report_difference(comparison, path, rule, psprintf(__VA_ARGS__)))

/* The path to a field, or with NULL to items or other properties. NULL stays NULL. */
#define PATH_INTO(path, field, is_map)                                                 \
	((path) != NULL ? &(WalkPath){path, field, is_map} : NULL)

/* compare_branches.c: at least one of the two is combined */

extern bool compare_combined(Comparison *comparison, Facet *reader, Facet *writer,
							 const WalkPath *path);

/* compare_values.c */

/* A pair of keywords such as minItems and maxItems. */
typedef struct RangeNames
{
	const char *keyword; /* without "min" or "max" */
	const char *rule;    /* without "MIN_" or "MAX_" */
	int implied_minimum; /* the writer's when it names none, if above 0 */
} RangeNames;

extern bool compare_ranges(Comparison *comparison, const Facet *reader,
						   const Facet *writer, RangeNames names, const WalkPath *path);
extern bool compare_strings(Comparison *comparison, const Facet *reader,
							const Facet *writer, const WalkPath *path);
extern bool compare_numbers(Comparison *comparison, const Facet *reader,
							const Facet *writer, const WalkPath *path);
extern bool compare_enums(Comparison *comparison, const Facet *reader,
						  const Facet *writer, const WalkPath *path);
extern bool compare_types(Comparison *comparison, Facet *reader, Facet *writer,
						  const char *cause, const WalkPath *path);

/* compare_containers.c */

extern bool compare_objects(Comparison *comparison, const Facet *reader,
							const Facet *writer, const WalkPath *path);
extern bool compare_arrays(Comparison *comparison, const Facet *reader,
						   const Facet *writer, const WalkPath *path);

#endif
