/*
 * events.c
 *		The records that a schema sends as whole messages.
 */
#include "postgres.h"

#include "formats/avro/resolution.h"

static int
event_count(const AvroSchema *schema)
{
	return schema->root->kind == AVRO_KIND_UNION ? schema->root->count : 1;
}

/* The root or one of its branches, or NULL if that is no record. */
static const AvroType *
event_at(const AvroSchema *schema, int position)
{
	const AvroType *root = schema->root;
	const AvroType *type =
		root->kind == AVRO_KIND_UNION ? root->branches[position] : root;

	return type->kind == AVRO_KIND_RECORD ? type : NULL;
}

static const AvroType *
event_named(const AvroSchema *schema, const char *name)
{
	for (int i = 0; i < event_count(schema); i++)
	{
		const AvroType *event = event_at(schema, i);

		if (event != NULL && strcmp(event->full_name, name) == 0)
			return event;
	}
	return NULL;
}

List *
avro_event_types(const AvroSchema *schema)
{
	List *types = NIL;

	for (int i = 0; i < event_count(schema); i++)
	{
		const AvroType *event = event_at(schema, i);

		if (event != NULL)
			types = add_event_type(types, event->full_name, event->aliases);
	}
	return types;
}

const AvroType *
avro_find_event(const AvroSchema *schema, const char *name)
{
	const AvroType *event = name != NULL ? event_named(schema, name) : NULL;

	return event != NULL ? event : avro_without_null(schema->root);
}

bool
avro_is_shown_type(const AvroType *sent, const AvroSchema *reader,
				   const AvroType *shown, const ViewType *view)
{
	const AvroType *namesake;

	if (sent->kind != AVRO_KIND_RECORD ||
		!(avro_is_same_type(shown, sent) || strcmp(sent->name, shown->name) == 0 ||
		  names_include(view->former_names, sent->full_name)))
		return false;

	/* A union may hold records of one name from several namespaces. */
	namesake = event_named(reader, sent->full_name);
	return namesake == NULL || namesake == shown;
}
