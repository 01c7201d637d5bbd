/*
 * encode_choices.h
 *		Finding the branches of a union that a jsonb value might fit.
 */
#ifndef AVRO_ENCODE_CHOICES_H
#define AVRO_ENCODE_CHOICES_H

#include "formats/avro/encode_notes.h"
#include "input/input.h"

typedef enum JsonType
{
	JSON_TYPE_NULL,
	JSON_TYPE_BOOLEAN,
	JSON_TYPE_NUMBER,
	JSON_TYPE_STRING,
	JSON_TYPE_ARRAY,
	JSON_TYPE_OBJECT,
	JSON_TYPE_COUNT
} JsonType;

typedef struct Choice
{
	uint32 hash; /* of what it is indexed by, if it is */
	int branch;
} Choice;

typedef struct ChoiceList
{
	Choice *items;
	int count;
} ChoiceList;

typedef struct UnionChoices
{
	ChoiceList by_type[JSON_TYPE_COUNT]; /* the branches that take it, in order */
	struct ChoiceIndex *indexes[JSON_TYPE_COUNT];
} UnionChoices;

/* Lists in the order of branches, which are merged as they are read. */
typedef struct ChoiceSearch
{
	ChoiceList lists[3];
	int last_branch;
} ChoiceSearch;

extern UnionChoices *avro_list_choices(AvroEncoder *encoder, const AvroType *type);

static inline JsonType
json_type_of(const JsonbValue *value)
{
	if (value->type == jbvNull)
		return JSON_TYPE_NULL;
	if (value->type == jbvBinary)
		return input_is_array(value) ? JSON_TYPE_ARRAY : JSON_TYPE_OBJECT;
	return value->type == jbvString    ? JSON_TYPE_STRING
		   : value->type == jbvNumeric ? JSON_TYPE_NUMBER
									   : JSON_TYPE_BOOLEAN;
}

/* The branches that take this type of JSON. */
static inline ChoiceList
avro_choices_for(AvroEncoder *encoder, const AvroType *type, const JsonbValue *value)
{
	TypeNotes *notes = &encoder->notes[type->number];

	if (unlikely(notes->choices == NULL))
		notes->choices = avro_list_choices(encoder, type);
	return notes->choices->by_type[json_type_of(value)];
}

/* Leaves out some of those that cannot fit, but never the first, so that one can say
 * why. */
extern void choice_search_begin(ChoiceSearch *search, AvroEncoder *encoder,
								const AvroType *type, const JsonbValue *value);

/* -1 at the end. */
extern int choice_search_next(ChoiceSearch *search);

#endif
