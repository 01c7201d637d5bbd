/*
 * datum_target.h
 *		What the datum*.c files share.
 */
#ifndef OUTPUT_DATUM_TARGET_H
#define OUTPUT_DATUM_TARGET_H

#include "fmgr.h"
#include "nodes/execnodes.h"
#include "utils/typcache.h"

#include "output/datum.h"

typedef struct RowLayout
{
	MemoryContext context; /* holds the rest; reset when the row type changes */
	uint64 identifier;     /* the type cache's, for descriptor */
	TupleDesc descriptor;
	DatumColumn *columns;
	const RecordShape *shape; /* of their names; NULL if they are few */
} RowLayout;

struct DatumTarget
{
	MemoryContext context;

	/* The type under any domains. */
	Oid type;
	int32 typmod;
	int16 length; /* these three as in pg_type */
	bool by_value;
	char alignment;

	Oid domain; /* or InvalidOid */
	DomainConstraintRef constraints;
	ExprContext *check_context;

	FmgrInfo input;
	Oid input_parameter;
	bool input_is_pure; /* it holds nothing but memory when it refuses a value */
	bool reads_times;   /* it may be given words such as "now" */
	bool exact;         /* see datum_target_refuse_rounding() */

	DatumTarget *element; /* of an array, else NULL */
	RowLayout *row;       /* of a composite, else NULL */
};

/* datum.c */

/* Switches to a new context for what a conversion leaves behind, a failure included. */
extern MemoryContext datum_begin_scratch(void);

/* Switches back. After a success, copies any out to there and deletes the context. */
extern bool datum_end_scratch(MemoryContext scratch, bool converted,
							  const DatumTarget *target, Datum *out);

/* datum_scalar.c: value is not null. */
extern bool datum_from_scalar(const Value *value, DatumTarget *target, Datum *out,
							  Failure *failure);

/* False unless it is a UUID, or a string in one of the usual spellings. */
extern bool value_to_uuid(const Value *value, char *uuid);

/* datum_time.c */

/* The date or time for a column of that type, from the fields of Google's Date or
 * TimeOfDay. */
extern bool value_from_calendar_fields(const Value *record, Oid type, Value *out);

/* Whether a date or a time can be any part of the type. */
extern bool type_holds_times(Oid type);

/* Whether the text has a word for which the server would read the clock. */
extern bool text_names_the_present(const char *text);

/* Rewrites a year as ISO 8601 has it outside 1 to 9999, to one that the server reads.
 */
extern char *text_with_server_year(char *text);

/* datum_input.c */
extern void datum_input_prepare(DatumTarget *target);
extern bool datum_from_text(const Value *value, DatumTarget *target, Datum *out,
							Failure *failure);
extern bool datum_check_domain(DatumTarget *target, const NullableDatum *datum,
							   Failure *failure);
extern bool fail_misfit(Failure *failure, int sqlstate, const DatumTarget *target);

#endif
