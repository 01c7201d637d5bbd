/*
 * row.h
 *		From a message to the typed columns of a reading.
 *
 * The steps are row_decode(), row_locate(), and row_convert() for each column that
 * is wanted. They allocate in the current memory context. A row's Values last until
 * the reader decodes again, that memory or the message goes, or the transaction ends.
 */
#ifndef VIEWS_ROW_H
#define VIEWS_ROW_H

#include "framing/framing.h"
#include "views/reading.h"

typedef struct RowReader RowReader;

typedef enum RowVerdict
{
	ROW_GOOD,
	ROW_BAD,
	ROW_OTHER_TYPE /* well formed, and left out by the reading's "only" */
} RowVerdict;

/* It lives and ends with the current memory context. reading must last as long. */
extern RowReader *row_reader_make(const Reading *reading);

/* Returns the column's number. They count from 0. */
extern int row_add_column(RowReader *row, const char *origin, bool is_also, Oid type,
						  int32 typmod);

/* As datum_target_refuse_rounding(), for a column whose type no user chose. */
extern void row_refuse_rounding(RowReader *row, int column);

/* Gives a bytea column the bytes of a string, which is not read as bytea's text. */
extern void row_take_strings_as_bytes(RowReader *row, int column);

/* Unless the row is good, there is a failure. */
extern RowVerdict row_decode(RowReader *row, const Message *message, Failure *failure);

/* The whole event, which the caller may change before row_locate(). */
extern Value *row_root(RowReader *row);

extern bool row_locate(RowReader *row, Failure *failure);

/* False if the reading's path leads to nothing, or to a null. */
extern bool row_has_fields(const RowReader *row);

/* NULL if the event lacks it. */
extern const Value *row_value(const RowReader *row, int column);

/* The result does not point into the row. held is as for value_to_datum(). */
extern bool row_convert(RowReader *row, int number, Size held, NullableDatum *out,
						Failure *failure);

/* The same, for results that are held together: the limit on a result is on their sum.
 */
extern bool row_take(RowReader *row, int number, NullableDatum *out, Failure *failure);
extern bool row_take_all(RowReader *row, NullableDatum *datums, Failure *failure);

/*
 * Checks that every column fits, and converts only what it must or can at no cost. Sets
 * converted[i] to whether datums[i] is set.
 */
extern bool row_check(RowReader *row, NullableDatum *datums, bool *converted,
					  Failure *failure);

#endif
