/*
 * tags.h
 *		The records and fields of a schema, and the tags that its text gives them.
 */
#ifndef FORMATS_TAGS_H
#define FORMATS_TAGS_H

#include "support/json_text.h"

typedef struct Entity
{
	bool is_field;
	const char *path;           /* as Confluent names it */
	const char *short_path;     /* another name for it, or NULL */
	const char *top_level_name; /* of a field that confluent:reserved covers, or NULL */
	const JsonNode *tags;       /* an array, or NULL */
	const void *target;         /* what holds the tags; neighbours may share one */
} Entity;

typedef struct Entities
{
	List *list; /* of Entity, each before those inside it */
	Size path_bytes;
} Entities;

typedef struct Tagging
{
	void (*list)(const void *schema, Entities *out);

	/*
	 * Changes the schema, which is then good only for printing. It must be called for
	 * an entity after those inside it.
	 */
	void (*set)(const Entity *entity, const JsonNode *tags);
} Tagging;

/* Throws once the paths are far longer than any real schema's. */
extern char *entities_path(Entities *entities, const char *scope, const char *name);
extern void entities_add(Entities *entities, Entity entity);

/* For the formats whose text is JSON, where a target is an object. */
extern const JsonNode *json_tags(const JsonNode *object);
extern void json_set_tags(const Entity *entity, const JsonNode *tags);

extern const Tagging avro_tagging;
extern const Tagging protobuf_tagging;
extern const Tagging json_schema_tagging;

#endif
