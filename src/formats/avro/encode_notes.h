/*
 * encode_notes.h
 *		What the encoder works out about a type on its first use, and keeps with the
 *schema.
 */
#ifndef AVRO_ENCODE_NOTES_H
#define AVRO_ENCODE_NOTES_H

#include "formats/avro/encode_scalar.h"

/* A key by which a record's field can be given. */
typedef struct FieldKey
{
	const char *name;
	int length;
	int field;
	bool is_column; /* from "pg.column", which outranks another field's name */
} FieldKey;

typedef struct TypeNotes
{
	bool is_known;
	StringMark mark;

	/* Of a record, in jsonb's order. */
	FieldKey *keys;
	int key_count;

	/* If each field has one key: the entries and keys of an object that has them all.
	 */
	const RecordShape *shape;

	struct UnionChoices *choices; /* of a union */
} TypeNotes;

typedef struct AvroEncoder
{
	MemoryContext context;
	Size index_entries;                     /* in all unions together */
	TypeNotes notes[FLEXIBLE_ARRAY_MEMBER]; /* by type number */
} AvroEncoder;

extern AvroEncoder *avro_encoder_for(AvroSchema *schema);
extern void avro_make_notes(AvroEncoder *encoder, const AvroType *type);

static inline TypeNotes *
avro_notes_on(AvroEncoder *encoder, const AvroType *type)
{
	TypeNotes *notes = &encoder->notes[type->number];

	if (unlikely(!notes->is_known))
		avro_make_notes(encoder, type);
	return notes;
}

#endif
