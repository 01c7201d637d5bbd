/*
 * dialects.h
 *		The URIs of the drafts and their vocabularies, and their meta-schemas.
 */
#ifndef JSON_SCHEMA_DIALECTS_H
#define JSON_SCHEMA_DIALECTS_H

#include "formats/json_schema/keywords.h"

/* Whether uri names a draft. If so, sets dialect to it. */
extern bool dialect_from_uri(const char *uri, Dialect *dialect);

/* The Vocabulary bits that a key of $vocabulary stands for; 0 if unsupported. */
extern int vocabularies_from_uri(const char *uri);

/* The text of the meta-schema of a draft or of a vocabulary; otherwise NULL. */
extern char *meta_schema_text(const char *uri);

#endif
