/*
 * text.c
 *		Checking that bytes are fit for text and jsonb, and strings that hold U+0000.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "output/text.h"

static Size
clean_length(const char *bytes, Size length)
{
	return pg_encoding_verifymbstr(PG_UTF8, bytes, (int) length);
}

bool
text_is_clean_slowly(const char *bytes, Size length, const char *start, const char *end)
{
#ifdef __SSE2__
	/* Most long strings are ASCII. The last window overlaps the one before. */
	for (; length >= TEXT_WINDOW && text_bytes_below(bytes, 0, 1) == 0;
		 bytes += TEXT_WINDOW, length -= TEXT_WINDOW)
	{
		if (length <= 2 * TEXT_WINDOW &&
			text_bytes_below(bytes + length - TEXT_WINDOW, 0, 1) == 0)
			return true;
	}
	while (length > 0 && end - start >= TEXT_WINDOW)
	{
		Size step = Min(length, TEXT_WINDOW);

		/* The first byte of a character stays with the rest. */
		if (step < length && (uint8) bytes[step - 1] >= 0xC0)
			step--;
		if (!text_is_simple(bytes, step, end))
			break;
		bytes += step;
		length -= step;
	}
#endif
	return length == 0 || clean_length(bytes, length) == length;
}

bool
text_is_clean(const char *bytes, Size length)
{
	return text_is_clean_slowly(bytes, length, bytes, bytes + length);
}

static bool
fail_nul(Failure *failure, int64 offset)
{
	return fail_at(failure, offset, ERRCODE_UNTRANSLATABLE_CHARACTER,
				   "string holds U+0000, which text and jsonb cannot");
}

bool
fail_unclean_text(Failure *failure, const char *bytes, Size length, int64 offset)
{
	Size clean = clean_length(bytes, length);

	offset += (int64) clean;
	if (bytes[clean] != '\0')
		return fail_at(failure, offset, ERRCODE_CHARACTER_NOT_IN_REPERTOIRE,
					   "string is not valid UTF-8");
	return fail_nul(failure, offset);
}

static bool
replace_nuls(Value *string, Size count, NulRule *rule, Failure *failure)
{
	const char *replacement = rule->replacement;
	Size width = strlen(replacement);
	uint64 size = string->length - count + (uint64) count * width;
	char *start;
	char *next;

	rule->copied += size;
	if (rule->copied > MAX_RESULT_BYTES)
		return fail_too_large(failure);
	start = next = palloc(size);
	for (uint32 i = 0; i < string->length; i++)
	{
		if (string->bytes[i] != '\0')
			*next++ = string->bytes[i];
		else
			for (Size j = 0; j < width; j++)
				*next++ = replacement[j];
	}
	string->bytes = start;
	string->length = (uint32) size;
	return true;
}

bool
value_accept_unclean(Value *string, NulRule *rule, int64 offset, Failure *failure)
{
	Size nuls = 0;

	for (Size at = 0;
		 (at += clean_length(string->bytes + at, string->length - at)) < string->length;
		 at++)
	{
		CHECK_FOR_INTERRUPTS();
		if (rule == NULL || string->bytes[at] != '\0')
			return fail_unclean_text(failure, string->bytes + at, string->length - at,
									 offset + (int64) at);
		nuls++;
	}
	if (nuls == 0)
		return true;
	if (rule->replacement != NULL)
		return replace_nuls(string, nuls, rule, failure);
	string->kind = VALUE_NUL_STRING;
	rule->met = true;
	return true;
}

bool
value_check_no_nul(const Value *value, Failure *failure)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	switch (value->kind)
	{
		case VALUE_NUL_STRING:
			fail_nul(failure, -1);
			failure->has_path = true;
			return false;
		case VALUE_ARRAY:
			for (uint32 i = 0; i < value->length; i++)
			{
				if (!value_check_no_nul(&value->items[i], failure))
					return failure_in_element(failure, i);
			}
			return true;
		case VALUE_MAP:
			for (uint32 i = 0; i < value->length; i += 2)
			{
				const Value *key = &value->items[i];

				if (!value_check_no_nul(key, failure) ||
					!value_check_no_nul(key + 1, failure))
					return failure_in_field(failure, key->bytes, key->length);
			}
			return true;
		case VALUE_RECORD:
		case VALUE_SPARSE_RECORD:
			for (int slot = 0; slot < value->record->shape->count; slot++)
			{
				if (!value_check_no_nul(&value->record->fields[slot], failure))
					return failure_in_field(failure, value->record->shape->names[slot],
											value->record->shape->name_lengths[slot]);
			}
			return true;
		default:
			return true;
	}
}
