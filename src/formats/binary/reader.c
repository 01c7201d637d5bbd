/*
 * reader.c
 *		The errors and the slow paths of the binary formats' readers.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "formats/binary/reader.h"

void
binary_begin(BinaryReader *reader, const char *format, const Payload *payload,
			 Tape *tape, Failure *failure)
{
	reader->at = (const uint8 *) payload->data;
	reader->end = reader->at + payload->size;
	reader->payload = payload;
	reader->format = format;
	reader->tape = tape;
	reader->failure = failure;
	reader->depth = 0;
	reader->spelling = NULL;
	reader->unclaimed = payload->size;
	reader->pending = reader->first_pending;
	reader->pending_count = 0;
	reader->pending_capacity = FIRST_PENDING_VALUES;
}

bool
binary_finish(BinaryReader *reader, bool was_read)
{
	if (reader->pending != reader->first_pending)
		pfree(reader->pending);
	if (reader->spelling != NULL)
		MemoryContextDelete(reader->spelling);
	if (!was_read)
	{
		reader->failure->has_path = true;
		return false;
	}
	reader->tape->padding = binary_left(reader);
	while (reader->payload->envelope.padded && reader->at < reader->end &&
		   *reader->at == 0)
		reader->at++;
	return reader->at == reader->end ||
		   binary_fail(reader, reader->at, "Bytes are left over after the value.");
}

static int64
offset_of(const BinaryReader *reader, const void *at)
{
	return reader->payload->offset + ((const char *) at - reader->payload->data);
}

bool
binary_fail(const BinaryReader *reader, const void *at, const char *detail)
{
	fail_at(reader->failure, offset_of(reader, at),
			ERRCODE_INVALID_BINARY_REPRESENTATION, "invalid %s data", reader->format);
	return failure_detail(reader->failure, "%s", detail);
}

bool
binary_fail_short(const BinaryReader *reader)
{
	const Payload *payload = reader->payload;

	if ((const char *) reader->end != payload->data + payload->size)
		return binary_fail(reader, reader->at,
						   "A value runs past the end of the one that holds it.");
	return fail_at(reader->failure, offset_of(reader, reader->at),
				   ERRCODE_INVALID_BINARY_REPRESENTATION, "%s data ended early",
				   reader->format);
}

bool
binary_failed_at(const BinaryReader *reader, const void *at)
{
	reader->failure->offset = offset_of(reader, at);
	return false;
}

static bool
take_room(BinaryReader *reader, Size size)
{
	reader->tape->room -= (int64) size;
	return reader->tape->room >= 0 || fail_too_large(reader->failure);
}

bool
binary_check_string(BinaryReader *reader, const void *at, Value *string)
{
	const char *written = string->bytes;

	return value_accept_unclean(string, reader->payload->envelope.nul,
								offset_of(reader, at), reader->failure) &&
		   (string->bytes == written || take_room(reader, string->length));
}

char *
binary_scratch(BinaryReader *reader, Size size)
{
	return take_room(reader, size)
			   ? (char *) tape_take(reader->tape, size / sizeof(Value) + 1)
			   : NULL;
}

bool
binary_decimal(BinaryReader *reader, bool negative, const void *magnitude, Size size,
			   int64 scale, Value *out)
{
	uint8 *bytes = (uint8 *) binary_scratch(reader, size + 1);
	uint32 carry = 1;

	if (bytes == NULL)
		return false;
	bytes[0] = 0;
	memcpy(bytes + 1, magnitude, size);
	for (Size i = size + 1; negative && i-- > 0; carry >>= BITS_PER_BYTE)
	{
		carry += (uint8) ~bytes[i];
		bytes[i] = (uint8) carry;
	}
	return value_set_decimal(out, (const char *) bytes, size + 1, scale,
							 reader->failure) ||
		   binary_failed_at(reader, reader->at);
}

bool
binary_describe(BinaryReader *reader, const char *first, const char *second, Value *out)
{
	*out = (Value){.kind = VALUE_MAP};
	if (tape_append(reader->tape, out, second != NULL ? 4 : 2) == NULL)
		return fail_too_large(reader->failure);
	out->items[0] = string_value(first);
	if (second != NULL)
		out->items[2] = string_value(second);
	return true;
}

bool
binary_grow_pending(BinaryReader *reader)
{
	Size size = reader->pending_capacity * sizeof(Value);

	if (size > MAX_RESULT_BYTES)
		return fail_too_large(reader->failure);
	if (reader->pending == reader->first_pending)
		reader->pending = memcpy(palloc(2 * size), reader->first_pending, size);
	else
		reader->pending = repalloc(reader->pending, 2 * size);
	reader->pending_capacity *= 2;
	return true;
}

bool
binary_collect(BinaryReader *reader, ValueKind kind, Size first, Value *out)
{
	Size count = reader->pending_count - first;

	*out = (Value){.kind = kind};
	if (tape_append(reader->tape, out, count) == NULL)
		return fail_too_large(reader->failure);
	memcpy(out->items, reader->pending + first, count * sizeof(Value));
	reader->pending_count = first;
	return true;
}

/* Marks, in its unused scale, a string that stands for an array or a map. */
#define COMPOUND_KEY 1

static bool
holds_compound_key(const Value *value)
{
	const Value *items = value->items;
	uint32 count = value->length;

	check_stack_depth();
	if (value->kind == VALUE_RECORD || value->kind == VALUE_SPARSE_RECORD)
	{
		items = value->record->fields;
		count = value->record->shape->count;
	}
	else if (value->kind != VALUE_ARRAY && value->kind != VALUE_MAP)
		return value->kind == VALUE_STRING && value->scale == COMPOUND_KEY;
	for (uint32 i = 0; i < count; i++)
	{
		if (holds_compound_key(&items[i]))
			return true;
	}
	return false;
}

/* As jsonb. Its text takes several times as much, while the tape may be full. */
#define MAX_COMPOUND_KEY_BYTES (1024 * 1024)

static const text *
spell_compound(const Value *key, Failure *failure)
{
	Jsonb *jsonb = value_to_jsonb(key, failure);

	if (jsonb == NULL)
		return NULL;
	if (VARSIZE(jsonb) <= MAX_COMPOUND_KEY_BYTES)
		return jsonb_to_json_text(jsonb, failure);
	fail(failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED, "map key is too large");
	failure_detail(failure, "The limit for an array or a map is 1 MB.");
	return NULL;
}

/* NULL on failure. The result lasts until the next call. */
static const text *
spell(BinaryReader *reader, const Value *key)
{
	MemoryContext caller = CurrentMemoryContext;
	const text *spelled;

	if (reader->spelling == NULL)
		reader->spelling =
			AllocSetContextCreate(caller, "map key", ALLOCSET_DEFAULT_SIZES);
	MemoryContextReset(reader->spelling);
	MemoryContextSwitchTo(reader->spelling);
	spelled = key->kind == VALUE_NULL    ? cstring_to_text("null")
			  : key->kind >= VALUE_ARRAY ? spell_compound(key, reader->failure)
										 : value_to_text(key, reader->failure);
	MemoryContextSwitchTo(caller);
	if (spelled == NULL)
		*reader->failure = failure_copy(reader->failure);
	return spelled;
}

bool
binary_spell_key(BinaryReader *reader, Value *key)
{
	const text *spelled;
	char *copy;

	if (key->kind == VALUE_NUL_STRING)
		return true;

	/* Each such level would double the backslashes of the ones inside it. */
	if (holds_compound_key(key))
	{
		fail(reader->failure, ERRCODE_STATEMENT_TOO_COMPLEX,
			 "map keys are nested too deeply");
		failure_detail(
			reader->failure,
			"A key that is an array or a map must not hold another such key.");
		return binary_failed_at(reader, reader->at);
	}
	if ((spelled = spell(reader, key)) == NULL ||
		(copy = binary_scratch(reader, VARSIZE(spelled) - VARHDRSZ)) == NULL)
		return binary_failed_at(reader, reader->at);
	*key = (Value){.kind = VALUE_STRING,
				   .scale = key->kind >= VALUE_ARRAY ? COMPOUND_KEY : 0,
				   .bytes = memcpy(copy, VARDATA(spelled), VARSIZE(spelled) - VARHDRSZ),
				   .length = VARSIZE(spelled) - VARHDRSZ};
	return true;
}
