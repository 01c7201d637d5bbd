/*
 * datum_time.c
 *		Dates and times that the server's input functions would refuse or get wrong.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/datetime.h"
#include "utils/lsyscache.h"

#include "input/input.h"
#include "output/datum_target.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"

/* Reads a record that has just these integers, none of them below 0 or above its limit.
 */
static bool
read_parts(const Value *record, const char *const *names, const int *limits, int count,
		   int *parts)
{
	const RecordShape *shape = record->record->shape;

	for (int i = 0; i < count; i++)
	{
		int slot = shape->count == count
					   ? record_shape_find(shape, names[i], strlen(names[i]))
					   : -1;
		const Value *part = slot >= 0 ? &record->record->fields[slot] : NULL;

		if (part == NULL || part->kind != VALUE_INTEGER || part->integer < 0 ||
			part->integer > limits[i])
			return false;
		parts[i] = (int) part->integer;
	}
	return true;
}

/* A zero stands for a part that is left out, which no date can hold. */
static bool
read_date(const Value *record, Value *out)
{
	static const char *const names[] = {"year", "month", "day"};
	static const int limits[] = {9999, MONTHS_PER_YEAR, 31};
	int parts[lengthof(names)];

	if (!read_parts(record, names, limits, lengthof(names), parts) || parts[0] == 0 ||
		parts[1] == 0 || parts[2] == 0 ||
		parts[2] > day_tab[isleap(parts[0])][parts[1] - 1])
		return false;
	*out = (Value){.kind = VALUE_DATE,
				   .integer = date2j(parts[0], parts[1], parts[2]) - UNIX_EPOCH_JDATE};
	return true;
}

static bool
read_time(const Value *record, Value *out)
{
	static const char *const names[] = {"hours", "minutes", "seconds", "nanos"};
	static const int limits[] = {HOURS_PER_DAY, MINS_PER_HOUR - 1, SECS_PER_MINUTE,
								 NANOS_PER_SECOND - 1};
	int parts[lengthof(names)];
	int64 seconds;

	if (!read_parts(record, names, limits, lengthof(names), parts))
		return false;
	seconds = parts[0] * SECS_PER_HOUR + parts[1] * SECS_PER_MINUTE + parts[2];
	*out = (Value){.kind = VALUE_TIME,
				   .scale = 9,
				   .integer = seconds * NANOS_PER_SECOND + parts[3]};
	return true;
}

bool
value_from_calendar_fields(const Value *record, Oid type, Value *out)
{
	return type == DATEOID ? read_date(record, out)
						   : type == TIMEOID && read_time(record, out);
}

static bool
row_holds_times(Oid type)
{
	TupleDesc columns = lookup_rowtype_tupdesc_copy(type, -1);

	for (int i = 0; i < columns->natts; i++)
	{
		if (!TupleDescAttr(columns, i)->attisdropped &&
			type_holds_times(TupleDescAttr(columns, i)->atttypid))
			return true;
	}
	return false;
}

bool
type_holds_times(Oid type)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	type = getBaseType(type);
	if (OidIsValid(get_element_type(type)))
		return type_holds_times(get_element_type(type));
	switch (get_typtype(type))
	{
		case TYPTYPE_COMPOSITE:
			return row_holds_times(type);
		case TYPTYPE_RANGE:
			return type_holds_times(get_range_subtype(type));
		case TYPTYPE_MULTIRANGE:
			return type_holds_times(get_multirange_range(type));
		default:
			return type == DATEOID || type == TIMEOID || type == TIMETZOID ||
				   type == TIMESTAMPOID || type == TIMESTAMPTZOID || type == RECORDOID;
	}
}

/* In an array, a range or a row, quotes and backslashes can stand inside a word. */
bool
text_names_the_present(const char *text)
{
	static const char *const words[] = {NOW, TODAY, TOMORROW, YESTERDAY};

	while (*text != '\0')
	{
		char word[sizeof(YESTERDAY) + 1] = {0};
		Size length = 0;

		for (; *text != '\0' && strchr(LETTERS "\"\\", pg_ascii_tolower(*text)) != NULL;
			 text++)
		{
			if (*text != '"' && *text != '\\' && length < sizeof(word) - 1)
				word[length++] = (char) pg_ascii_tolower(*text);
		}
		for (Size i = 0; length > 0 && i < lengthof(words); i++)
		{
			if (strcmp(word, words[i]) == 0)
				return true;
		}
		text += *text != '\0';
	}
	return false;
}

char *
text_with_server_year(char *text)
{
	bool is_signed = text[0] == '+' || text[0] == '-';
	Size digits = strspn(text + is_signed, "0123456789");
	char *rest;
	long year;

	if (digits < 4 || digits > 9 || text[is_signed + digits] != '-')
		return text;
	year = strtol(text, &rest, 10);

	/* The year 0 is 1 BC. */
	return year > 0 ? text + is_signed : psprintf("%04ld%s BC", 1 - year, rest);
}
