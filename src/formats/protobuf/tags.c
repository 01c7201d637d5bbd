/*
 * tags.c
 *		Tags of messages and fields, at paths without the package, such as Order.email.
 *
 * They are in an option: (confluent.field_meta) = {tags: ["PII"]}. It may be written
 * several times and in the dotted form, and is one option after a change.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/protobuf/option.h"
#include "formats/tags.h"

static const char *
meta_name(const ProtoElement *element)
{
	return element->kind == ELEMENT_FIELD ? "confluent.field_meta"
										  : "confluent.message_meta";
}

static bool
is_meta(const ProtoElement *element, const ProtoOption *option)
{
	return (option->kind == OPTION_MESSAGE || option->kind == OPTION_DOTTED) &&
		   strcmp(option->name, meta_name(element)) == 0;
}

/* The members of the element's meta options that are "tags", or else the others. */
static List *
meta_members(const ProtoElement *element, bool tags)
{
	List *members = NIL;

	foreach_ptr(ProtoOption, option, element->options)
	{
		if (!is_meta(element, option))
			continue;
		foreach_ptr(ProtoOption, member, option->items)
		{
			if ((strcmp(member->name, "tags") == 0) == tags)
				members = lappend(members, member);
		}
	}
	return members;
}

static const JsonNode *
read_tags(const ProtoElement *element)
{
	List *values = NIL;
	JsonNode *array;

	foreach_ptr(ProtoOption, member, meta_members(element, true))
		values = member->kind == OPTION_LIST ? list_concat(values, member->items)
											 : lappend(values, member);
	if (values == NIL)
		return NULL;

	array = palloc(sizeof(JsonNode));
	*array = (JsonNode){.kind = JSON_KIND_ARRAY,
						.children = palloc(list_length(values) * sizeof(JsonNode))};
	foreach_ptr(ProtoOption, value, values)
	{
		if (value->kind == OPTION_STRING && text_is_clean(value->text, value->length))
			array->children[array->count++] = (JsonNode){
				.kind = JSON_KIND_STRING, .text = value->text, .length = value->length};
	}
	return array;
}

static void
set_tags(const Entity *entity, const JsonNode *tags)
{
	ProtoElement *element =
		unconstify(ProtoElement *, (const ProtoElement *) entity->target);
	ProtoOption *meta = option_make(meta_name(element), OPTION_MESSAGE, "", 0);
	ProtoOption *list = option_make("tags", OPTION_LIST, "", 0);
	List *options = NIL;

	if (element->file->bundle != NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("tags cannot be changed in a descriptor set of several files"),
				errhint("Register each file by itself, with references."));
	for (int i = 0; i < tags->count; i++)
		list->items = lappend(list->items,
							  option_make(NULL, OPTION_STRING, tags->children[i].text,
										  tags->children[i].length));

	meta->custom = true;
	meta->items = meta_members(element, false);
	if (list->items != NIL)
		meta->items = lappend(meta->items, list);

	foreach_ptr(ProtoOption, option, element->options)
	{
		if (!is_meta(element, option))
			options = lappend(options, option);
	}
	element->options = meta->items != NIL ? lappend(options, meta) : options;
}

static void
list_field(const ProtoField *field, const char *scope, bool top_level, Entities *out)
{
	const char *name = field->element.name;
	Entity entity = {.is_field = true,
					 .path = entities_path(out, scope, name),
					 .tags = read_tags(&field->element),
					 .target = &field->element};

	if (field->oneof != NULL)
	{
		entity.short_path = entity.path;
		entity.path = entities_path(
			out, entities_path(out, scope, field->oneof->element.name), name);
	}
	else if (top_level)
		entity.top_level_name = name;
	entities_add(out, entity);
}

static void
list_messages(const List *messages, const char *scope, Entities *out)
{
	check_stack_depth();
	foreach_ptr(ProtoMessage, message, messages)
	{
		const char *path;

		if (message->map_entry)
			continue;
		path = entities_path(out, scope, message->element.name);
		entities_add(out, (Entity){.path = path,
								   .tags = read_tags(&message->element),
								   .target = &message->element});
		foreach_ptr(ProtoField, field, message->fields)
			list_field(field, path, scope == NULL, out);
		list_messages(message->nested.messages, path, out);
	}
}

static void
list_entities(const void *schema, Entities *out)
{
	list_messages(((const ProtoSchema *) schema)->file->declared.messages, NULL, out);
}

const Tagging protobuf_tagging = {.list = list_entities, .set = set_tags};
