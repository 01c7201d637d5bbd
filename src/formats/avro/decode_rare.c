/*
 * decode_rare.c
 *		The decoder's less common scalars, and its errors.
 */
#include "postgres.h"

#include <math.h>

#include "formats/avro/connect.h"
#include "formats/avro/names.h"
#include "formats/avro/reader.h"

bool
avro_accept_unclean(AvroCursor *cursor, Value *string)
{
	Failure *failure = cursor->failure;

	if (value_accept_unclean(string, cursor->nul, avro_offset_of(cursor, string->bytes),
							 failure))
		return true;
	if (failure->sqlstate == ERRCODE_UNTRANSLATABLE_CHARACTER)
		failure_hint(failure, "avro_decode_json() returns json, which can hold it.");
	return false;
}

bool
avro_fail_symbol(AvroCursor *cursor, const AvroSymbols *symbols, int64 index)
{
	avro_fail(cursor, cursor->next - 1, "reader schema lacks an enum symbol");
	failure_detail(cursor->failure, "The symbol is %s of %s.",
				   avro_quote(symbols->values[index].bytes), symbols->description);
	return failure_hint(cursor->failure,
						"Add it to the reader's enum, or give that enum a default.");
}

bool
avro_fail_default(AvroCursor *cursor, const AvroRecordPlan *record,
				  const AvroDefault *entry)
{
	const char *name = record->shape->names[entry->slot];

	avro_fail(cursor, cursor->next, "reader schema has a default that cannot be used");
	failure_detail(cursor->failure,
				   "The writer lacks this field, and its default is no value of %s "
				   "that jsonb can hold.",
				   entry->value.bytes);
	return failure_in_field(cursor->failure, name, strlen(name));
}

static bool
fail_mismatch(AvroCursor *cursor, const AvroMismatch *mismatch)
{
	const char *missing = mismatch->missing;

	if (mismatch->other_type)
		return fail_other_type(cursor->failure, mismatch->writer, mismatch->reader);
	avro_fail(cursor, cursor->next, "reader schema cannot read this value");
	failure_hint(cursor->failure,
				 "avro_incompatibilities() lists the differences, with fixes.");
	if (missing == NULL)
		return failure_detail(cursor->failure, "The writer has %s, and the reader %s.",
							  mismatch->writer, mismatch->reader);
	failure_detail(
		cursor->failure,
		"The writer lacks this field, and the reader has no default for it.");
	return failure_in_field(cursor->failure, missing, strlen(missing));
}

bool
avro_failure_in_step(AvroCursor *cursor, const AvroRecordPlan *record,
					 const AvroFieldStep *step)
{
	const char *name = record->step_names[step - record->steps];

	return failure_in_field(cursor->failure, name, strlen(name));
}

static bool
set_decimal(AvroCursor *cursor, const char *bytes, Size length, int64 scale, Value *out)
{
	if (likely(value_set_decimal(out, bytes, length, scale, cursor->failure)))
		return true;
	cursor->failure->offset = avro_offset_of(cursor, bytes);
	return false;
}

/* Avro Java ignores the precision, so writers do exceed it. Only a gross excess fails.
 */
static bool
check_precision(AvroCursor *cursor, const char *bytes, const Value *decimal,
				int precision)
{
	/* Each byte after the first two adds over 2.4 digits. */
	int64 least_digits = ((int64) decimal->length - 2) * 12 / 5;

	if (likely(precision == 0 || least_digits <= Max(precision, NUMERIC_MAX_PRECISION)))
		return true;
	avro_fail(cursor, bytes, "decimal has too many digits");
	return failure_detail(cursor->failure,
						  "It has over " INT64_FORMAT ", and the precision is %d.",
						  least_digits, precision);
}

static bool
interpret_big_decimal(const AvroCursor *outer, const char *bytes, Size length,
					  Value *out)
{
	const Envelope exact = {0};
	AvroCursor cursor = *outer;
	int64 scale = 0;

	cursor.next = (const uint8 *) bytes;
	cursor.end = cursor.next + length;
	return avro_read_bytes(&cursor, &bytes, &length) &&
		   avro_read_int(&cursor, &scale) && avro_read_end(&cursor, &exact) &&
		   set_decimal(&cursor, bytes, length, scale, out);
}

bool
avro_interpret_bytes(AvroCursor *cursor, const AvroOp *op, const char *bytes,
					 Size length, Value *out)
{
	if (op->code == OP_MISMATCH)
		return fail_mismatch(cursor, op->mismatch);
	if (op->code == OP_BIG_DECIMAL)
		return interpret_big_decimal(cursor, bytes, length, out);
	if (op->kind == VALUE_DECIMAL)
		return set_decimal(cursor, bytes, length, op->scale, out) &&
			   check_precision(cursor, bytes, out, op->precision);

	*out = (Value){.kind = op->kind, .length = length, .bytes = bytes};
	return (op->kind != VALUE_STRING && op->kind != VALUE_JSON_TEXT) ||
		   text_is_clean(bytes, length) || avro_accept_unclean(cursor, out);
}

static bool
read_promoted(AvroCursor *cursor, const AvroOp *op, Value *out)
{
	int64 integer = 0;

	if (op->code == OP_INT_TO_REAL ? !avro_read_int(cursor, &integer)
								   : !avro_read_long(cursor, &integer))
		return false;
	out->kind = op->kind;
	out->real = op->kind == VALUE_FLOAT ? (double) (float) integer : (double) integer;
	return true;
}

static bool
read_microseconds(AvroCursor *cursor, Value *out)
{
	double count;

	if (!avro_read_double(cursor, &count))
		return false;
	count = rint(count);
	if (FLOAT8_FITS_IN_INT64(count))
		*out = (Value){.kind = VALUE_TIME, .scale = 6, .integer = (int64) count};
	else
		*out = (Value){.kind = VALUE_DOUBLE, .real = count};
	return true;
}

bool
avro_read_rare(AvroCursor *cursor, const AvroOp *op, Value *out)
{
	const char *bytes;
	Size length;
	int64 scale = 0;
	float real = 0;

	switch (op->code)
	{
		case OP_FLOAT:
			if (!avro_read_float(cursor, &real))
				return false;
			*out = (Value){.kind = op->kind, .real = real};
			return true;
		case OP_BIG_DECIMAL:
			return avro_read_bytes(cursor, &bytes, &length) &&
				   avro_interpret_bytes(cursor, op, bytes, length, out);
		case OP_FIXED:
			return avro_read_fixed(cursor, op->size, &bytes) &&
				   avro_interpret_bytes(cursor, op, bytes, op->size, out);
		case OP_VARIABLE_DECIMAL:
			return avro_read_int(cursor, &scale) &&
				   avro_read_bytes(cursor, &bytes, &length) &&
				   set_decimal(cursor, bytes, length, scale, out);
		case OP_MICROSECONDS:
			return read_microseconds(cursor, out);
		case OP_CONNECT_COUNT:
			*out = (Value){.kind = op->kind, .scale = (int16) op->scale};
			if (!(op->kind == VALUE_DATE ? avro_read_int(cursor, &out->integer)
										 : avro_read_long(cursor, &out->integer)))
				return false;
			connect_recognize_infinity(out);
			return true;
		case OP_CONNECT_TEXT:
			if (!avro_read_bytes(cursor, &bytes, &length) ||
				!avro_interpret_bytes(cursor, op, bytes, length, out))
				return false;
			connect_recognize_infinity(out);
			return true;
		case OP_INT_TO_REAL:
		case OP_LONG_TO_REAL:
			return read_promoted(cursor, op, out);
		case OP_MISMATCH:
			return fail_mismatch(cursor, op->mismatch);
		default:
			elog(ERROR, "unexpected Avro op %d", op->code);
	}
}
