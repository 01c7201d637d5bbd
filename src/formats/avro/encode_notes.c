/*
 * encode_notes.c
 *		What the encoder works out about a type on its first use.
 */
#include "postgres.h"

#include "formats/avro/encode_notes.h"
#include "output/jsonb.h"

AvroEncoder *
avro_encoder_for(AvroSchema *schema)
{
	if (unlikely(!schema->encoder))
	{
		schema->encoder = MemoryContextAllocZero(
			schema->context,
			offsetof(AvroEncoder, notes) + sizeof(TypeNotes) * schema->type_count);
		schema->encoder->context = schema->context;
	}
	return schema->encoder;
}

static int
compare_keys(const void *left, const void *right)
{
	const FieldKey *a = left;
	const FieldKey *b = right;
	int order = compare_jsonb_keys(a->name, a->length, b->name, b->length);

	return order != 0 ? order : b->is_column - a->is_column;
}

static const RecordShape *
shape_of(const AvroType *record)
{
	const char **names = (const char **) palloc(sizeof(char *) * record->count);
	int *slots = palloc(sizeof(int) * record->count);
	const RecordShape *shape;

	for (int i = 0; i < record->count; i++)
		names[i] = record->fields[i].name;
	shape = record_shape_make(names, record->count, slots);
	pfree((void *) names);
	pfree(slots);
	return shape;
}

static void
note_keys(TypeNotes *notes, const AvroType *record)
{
	FieldKey *keys = palloc(sizeof(FieldKey) * 2 * record->count);
	int count = 0;

	for (int i = 0; i < record->count; i++)
	{
		const AvroField *field = &record->fields[i];
		const JsonNode *column = json_text_member(field->json, "pg.column");

		keys[count++] = (FieldKey){field->name, (int) strlen(field->name), i, false};
		if (column && column->kind == JSON_KIND_STRING)
			keys[count++] = (FieldKey){column->text, column->length, i, true};
	}
	qsort(keys, count, sizeof(FieldKey), compare_keys);
	notes->keys = keys;
	notes->key_count = count;
	notes->shape = count == record->count ? shape_of(record) : NULL;
}

void
avro_make_notes(AvroEncoder *encoder, const AvroType *type)
{
	TypeNotes *notes = &encoder->notes[type->number];
	MemoryContext caller = MemoryContextSwitchTo(encoder->context);

	if (type->kind == AVRO_KIND_RECORD)
		note_keys(notes, type);
	notes->mark = avro_string_mark(type);
	notes->is_known = true;
	MemoryContextSwitchTo(caller);
}
