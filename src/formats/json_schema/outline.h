/*
 * outline.h
 *		What a schema says for certain about the layout of its values.
 *
 * Views and defaults need to know a value's properties and type. Those may be spread
 * over $ref and allOf, and wrapped in a choice whose other branch is null.
 */
#ifndef JSON_SCHEMA_OUTLINE_H
#define JSON_SCHEMA_OUTLINE_H

#include "formats/json_schema/schema.h"

/* The subschemas that apply to every value but null, outermost first. NIL for NULL. */
extern List *outline_of(const Subschema *schema);

/* The types that all of them allow, without null. */
extern int outline_types(const List *outline);

/* Each declared Property once, in the order written. */
extern List *outline_properties(const List *outline);

/* These give the first that the outline has, or NULL. */
extern const Subschema *outline_property(const List *outline, const char *name,
										 int length);
extern const Subschema *outline_other_properties(const List *outline);
extern const Subschema *outline_items(const List *outline);
extern const JsonNode *outline_annotation(const List *outline, const char *keyword);

extern bool outline_requires(const List *outline, const char *name, int length);

/* columns.c */
extern bool json_schema_columns(const JsonSchema *schema, const char *type,
								const ValuePath *path, List **columns,
								Failure *failure);

#endif
