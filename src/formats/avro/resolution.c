/*
 * resolution.c
 *		How the parts of a reader's schema pair with those of a writer's.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/avro/resolution.h"

bool
avro_promotes(AvroKind reader, AvroKind writer)
{
	switch (reader)
	{
		case AVRO_KIND_LONG:
			return writer == AVRO_KIND_INT;
		case AVRO_KIND_FLOAT:
			return writer == AVRO_KIND_INT || writer == AVRO_KIND_LONG;
		case AVRO_KIND_DOUBLE:
			return writer == AVRO_KIND_INT || writer == AVRO_KIND_LONG ||
				   writer == AVRO_KIND_FLOAT;
		case AVRO_KIND_BYTES:
			return writer == AVRO_KIND_STRING;
		case AVRO_KIND_STRING:
			return writer == AVRO_KIND_BYTES;
		default:
			return false;
	}
}

bool
avro_full_names_match(const AvroType *reader, const AvroType *writer)
{
	CHECK_FOR_INTERRUPTS();
	return strcmp(reader->full_name, writer->full_name) == 0 ||
		   names_include(reader->aliases, writer->full_name);
}

bool
avro_names_match(const AvroType *reader, const AvroType *writer)
{
	return strcmp(reader->name, writer->name) == 0 ||
		   avro_full_names_match(reader, writer);
}

bool
avro_is_same_type(const AvroType *reader, const AvroType *writer)
{
	return avro_full_names_match(reader, writer) ||
		   names_include(writer->aliases, reader->full_name);
}

/* The position of the writer's field if it is there and free, or -1. */
static int
take_field(const AvroType *writer, const char *name, bool *taken)
{
	int position = avro_find_member(writer, name, strlen(name));

	CHECK_FOR_INTERRUPTS();
	if (position < 0 || taken[position])
		return -1;
	taken[position] = true;
	return position;
}

int *
avro_pair_fields(const AvroType *reader, const AvroType *writer)
{
	int *positions = palloc(reader->count * sizeof(int));
	bool *taken = palloc0(writer->count * sizeof(bool));

	/* Of two fields with the same alias, the later gets it. */
	for (int i = reader->count - 1; i >= 0; i--)
	{
		const AvroField *field = &reader->fields[i];

		positions[i] = -1;
		for (int j = 0; j < list_length(field->aliases) && positions[i] < 0; j++)
			positions[i] = take_field(writer, list_nth(field->aliases, j), taken);
	}
	for (int i = 0; i < reader->count; i++)
	{
		if (positions[i] < 0)
			positions[i] = take_field(writer, reader->fields[i].name, taken);
	}
	pfree(taken);
	return positions;
}

int *
avro_pair_fields_both_ways(const AvroType *reader, const AvroType *writer)
{
	int *positions = avro_pair_fields(reader, writer);
	/* NOLINTNEXTLINE(readability-suspicious-call-argument): the other way is meant */
	int *renamed = avro_pair_fields(writer, reader);

	for (int i = 0; i < reader->count; i++)
	{
		if (positions[i] >= 0)
			renamed[positions[i]] = -1;
	}
	for (int i = 0; i < writer->count; i++)
	{
		if (renamed[i] >= 0 &&
			strcmp(writer->fields[i].name, reader->fields[renamed[i]].name) != 0)
			positions[renamed[i]] = i;
	}
	pfree(renamed);
	return positions;
}
