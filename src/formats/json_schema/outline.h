/*
 * outline.h
 *		What a schema says for certain about the layout of its values.
 *
 * Views and defaults need to know a value's properties and type. Those may be spread
 * over $ref and allOf, and wrapped in a choice whose other branch is null.
 *
 * Many subschemas can share one long outline. So making one counts towards a walk, and
 * pays for a few searches of it too.
 */
#ifndef JSON_SCHEMA_OUTLINE_H
#define JSON_SCHEMA_OUTLINE_H

#include "formats/json_schema/schema.h"
#include "support/walk.h"

/* The subschemas that apply to every value but null, outermost first. NIL for NULL. */
extern List *outline_of(const Subschema *schema, Walk *walk);

/* The types that all of them allow, without null. */
extern int outline_types(const List *outline);

/* Whether a branch allows more than null, by its own keywords and choices. */
extern bool branch_has_values(const Subschema *branch, Walk *walk);

/* Each declared Property once, in the order written. Pays for a search for each. */
extern List *outline_properties(const List *outline, Walk *walk);

/* These give the first that the outline has, or NULL. */
extern const Subschema *outline_property(const List *outline, const char *name,
										 int length);
extern const Subschema *outline_other_properties(const List *outline);
extern const Subschema *outline_items(const List *outline);
extern const JsonNode *outline_annotation(const List *outline, const char *keyword);

/*
 * The "title" of a subschema's outline, or NULL. Decoding needs it, so it has no limit:
 * calls that share known, a lookup table, visit each part once between them.
 */
extern const JsonNode *outline_title(const Subschema *schema, HTAB *known);

/* NULL too if jsonb cannot hold it. */
extern const Jsonb *outline_default(const List *outline, Walk *walk);

extern bool outline_requires(const List *outline, const char *name, int length);

/* columns.c */
extern bool json_schema_columns(const JsonSchema *schema, const char *type,
								const ValuePath *path, List **columns,
								Failure *failure);

#endif
