/*
 * datum.h
 *		Values as datums of any SQL type.
 *
 * The rules are those of jsonb_populate_record(), but common pairs of value and
 * type are converted directly, and a value that does not fit is a Failure.
 */
#ifndef OUTPUT_DATUM_H
#define OUTPUT_DATUM_H

#include "access/htup.h"

#include "output/value.h"

/* A type, with all that was looked up about it. */
typedef struct DatumTarget DatumTarget;

/* A column, and the field of a record or map that fills it. */
typedef struct DatumColumn
{
	DatumTarget *target; /* NULL for a dropped column */
	const char *field;
	Size field_length;
	int last_slot; /* where the field was last found: a guess, checked before use */
} DatumColumn;

/* A target lives in the current memory context, and grows there as it is used. */
extern DatumTarget *datum_target_make(Oid type, int32 typmod);
extern DatumColumn datum_column_make(const char *field, Oid type, int32 typmod);

/*
 * Makes it refuse a double that a real would round and an instant that a date would
 * cut, and take a float into an integer by its value, not by its shortest text.
 */
extern void datum_target_refuse_rounding(DatumTarget *target);

/*
 * A bit for each ValueKind that always fits, and is converted without running a user's
 * code. To jsonb, that holds for a container that is small and has no VALUE_NUL_STRING.
 */
extern uint32 datum_sure_kinds(const DatumTarget *target);

/* Those of them that datum_of_plain_value() takes. */
extern uint32 datum_plain_kinds(const DatumTarget *target);

/* Whether a glance shows that a value of another kind fits, on the same terms. */
extern bool datum_is_sure(const Value *value, const DatumTarget *target);

/* Whether a field is null is unpredictable, so this has no branch. */
static inline NullableDatum
datum_of_plain_value(const Value *value)
{
	uint64 is_literal = value->kind <= VALUE_TRUE;

	return (NullableDatum){
		.value =
			(Datum) ((value->natural & (is_literal - 1)) | (value->kind == VALUE_TRUE)),
		.isnull = (value->kind == VALUE_NULL) | (value->kind == VALUE_ABSENT)};
}

/* Opens the outermost level of a VALUE_JSONB. Fails unless that gives a record or a
 * map. */
extern bool value_as_object(const Value *value, Value *object, Failure *failure);

/* The field of such an object that fills a column, or NULL. */
extern const Value *datum_find_field(const Value *object, DatumColumn *column);

/* Past this many columns, it pays to go through a map once and not once for each. */
#define FEW_COLUMNS 24

/* Makes a map a record of those of its members that the shape names. */
extern void value_map_to_record(Value *map, const RecordShape *shape);

/*
 * out starts as the base value, which gives a composite the columns that value
 * lacks. The result is in the current memory context, and does not point into value.
 * It shares the limit on a result with the held bytes that the caller has converted.
 */
extern bool value_to_datum(const Value *value, DatumTarget *target, Size held,
						   NullableDatum *out, Failure *failure);

/*
 * Adds a datum to those bytes. A short message can repeat a long symbol or default, so
 * its own size does not bound them.
 */
extern bool datum_count_size(Size *held, const DatumTarget *target, NullableDatum datum,
							 Failure *failure);

#endif
