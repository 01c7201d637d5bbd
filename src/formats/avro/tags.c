/*
 * tags.c
 *		Tags of records and fields, at paths such as shop.Order.email.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/avro/schema.h"
#include "formats/tags.h"

static void
list_type(const AvroType *type, bool is_root, bool *seen, Entities *out)
{
	check_stack_depth();

	/* What a reference defines is not in this schema's text. */
	if (seen[type->number] || type->referenced)
		return;
	seen[type->number] = true;

	if (type->element != NULL)
		list_type(type->element, false, seen, out);
	for (int i = 0; type->kind == AVRO_KIND_UNION && i < type->count; i++)
		list_type(type->branches[i], false, seen, out);
	if (type->kind != AVRO_KIND_RECORD)
		return;

	entities_add(out, (Entity){.path = entities_path(out, NULL, type->full_name),
							   .short_path = type->name,
							   .tags = json_tags(type->json),
							   .target = type->json});
	for (const AvroField *field = type->fields; field < type->fields + type->count;
		 field++)
	{
		entities_add(out,
					 (Entity){.is_field = true,
							  .path = entities_path(out, type->full_name, field->name),
							  .short_path = entities_path(out, type->name, field->name),
							  .top_level_name = is_root ? field->name : NULL,
							  .tags = json_tags(field->json),
							  .target = field->json});
		list_type(field->type, false, seen, out);
	}
}

static void
list_entities(const void *parsed, Entities *out)
{
	const AvroSchema *schema = parsed;

	list_type(schema->root, true, palloc0(schema->type_count * sizeof(bool)), out);
}

const Tagging avro_tagging = {.list = list_entities, .set = json_set_tags};
