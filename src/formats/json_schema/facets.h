/*
 * facets.h
 *		Subschemas as Confluent's compatibility check sees them.
 *
 * That check pairs schemas of one kind: a string, an enum, a oneOf. A subschema that
 * is several of these at once counts as an allOf of them, a list of types counts as
 * an anyOf, and a keyword such as "properties" implies its type.
 */
#ifndef JSON_SCHEMA_FACETS_H
#define JSON_SCHEMA_FACETS_H

#include "utils/hsearch.h"

#include "formats/json_schema/schema.h"

typedef enum FacetKind
{
	FACET_ANYTHING,
	FACET_NOTHING,
	FACET_NULL,
	FACET_BOOLEAN,
	FACET_STRING,
	FACET_NUMBER,
	FACET_ENUM,
	FACET_CONST,
	FACET_CONDITION,

	/* These contain other facets, and so may be part of a cycle. */
	FACET_ARRAY,
	FACET_OBJECT,
	FACET_NOT,
	FACET_REFERENCE,

	/* These combine branches. */
	FACET_ALL_OF,
	FACET_ANY_OF,
	FACET_ONE_OF
} FacetKind;

typedef struct Facet
{
	FacetKind kind;
	const Subschema *schema; /* which holds its keywords */
	bool is_integer;
	const Subschema *target; /* of a reference or a negation */

	/* Read these through facet_branches(). */
	List *subschemas;
	List *branches;
} Facet;

/* known is a lookup table, through which a subschema always has the same facet. */
extern Facet *facet_of(HTAB *known, const Subschema *schema);

/* Without repeats. */
extern List *facet_branches(HTAB *known, Facet *facet);

/* What a reference leads to; any other facet is itself. */
extern Facet *facet_behind(HTAB *known, Facet *facet);

/* Such as "an integer" or "any of (null, a string)". */
extern const char *facet_describe(HTAB *known, Facet *facet);

static inline bool
facet_is_combined(const Facet *facet)
{
	return facet->kind >= FACET_ALL_OF;
}

#endif
