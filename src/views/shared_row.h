/*
 * shared_row.h
 *		One pass over a message for all the columns of a view's row.
 */
#ifndef VIEWS_SHARED_ROW_H
#define VIEWS_SHARED_ROW_H

#include "fmgr.h"

#include "views/row.h"

/* How every function in a typed view's query begins. Only _field() has the last three.
 */
typedef enum ViewArgument
{
	VIEW_MESSAGE,
	VIEW_READING,
	VIEW_TYPES, /* of the reading's retyped columns */
	VIEW_PATH,
	VIEW_RESULT_TYPE,
	VIEW_SOURCE
} ViewArgument;

typedef struct RowOutcome
{
	RowVerdict verdict;
	Failure failure; /* unless the row is good */
	bool may_change; /* it is bad for want of a schema or a format, which may arrive */
} RowOutcome;

/*
 * What becomes of the message of such a call. It lasts until the next call. A tombstone
 * is good. names_column says whether the call has a path.
 */
extern const RowOutcome *shared_row_outcome(FunctionCallInfo fcinfo, bool names_column);

/* The column at that path, as the call's result. It is NULL unless the row is good. */
extern Datum shared_row_field(FunctionCallInfo fcinfo);

#endif
