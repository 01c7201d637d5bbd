/*
 * tags.c
 *		What the formats share in listing and changing tags.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/tags.h"

#define TAGS_KEY "confluent:tags"

/* A path repeats the names above it, so together they can outgrow the schema by far. */
#define MAX_PATHS_MB 64

char *
entities_path(Entities *entities, const char *scope, const char *name)
{
	CHECK_FOR_INTERRUPTS();
	entities->path_bytes += (scope ? strlen(scope) : 0) + strlen(name);
	if (entities->path_bytes > (Size) MAX_PATHS_MB * 1024 * 1024)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("schema is too large for listing its fields"),
				errdetail("Their paths have more than %d MB.", MAX_PATHS_MB));
	return scope ? psprintf("%s.%s", scope, name) : pstrdup(name);
}

void
entities_add(Entities *entities, Entity entity)
{
	Entity *copy = palloc(sizeof(Entity));

	*copy = entity;
	entities->list = lappend(entities->list, copy);
}

const JsonNode *
json_tags(const JsonNode *object)
{
	const JsonNode *tags = json_text_member(object, TAGS_KEY);

	return tags != NULL && tags->kind == JSON_KIND_ARRAY ? tags : NULL;
}

/* The members are copied, since a parsed schema points to them where they are. */
void
json_set_tags(const Entity *entity, const JsonNode *tags)
{
	JsonNode *object = unconstify(JsonNode *, (const JsonNode *) entity->target);
	const JsonNode *old = json_text_member(object, TAGS_KEY);
	int position = old != NULL ? (int) (old - object->children) : object->count;
	JsonNode *members;
	int count = 0;

	if (object->kind != JSON_KIND_OBJECT)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid tags"),
				errdetail("The schema at \"%s\" is no object, and so cannot hold any.",
						  entity->path));

	members = palloc((object->count + 1) * sizeof(JsonNode));
	for (int i = 0; i <= object->count; i++)
	{
		if (i == position && tags->count > 0)
		{
			members[count] = *tags;
			members[count].key = TAGS_KEY;
			members[count++].key_length = (int) strlen(TAGS_KEY);
		}
		else if (i != position && i < object->count)
			members[count++] = object->children[i];
	}
	object->children = members;
	object->count = count;
}
