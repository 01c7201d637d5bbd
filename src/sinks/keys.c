/*
 * keys.c
 *		Telling which changes are to the same row.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "sinks/sink.h"
#include "support/compat.h"

static int
compare_keys(const Change *a, const Change *b, const Sink *sink)
{
	int result = 0;

	for (int i = 0; result == 0 && i < list_length(sink->key); i++)
	{
		int column = list_nth_int(sink->key, i);

		result = ApplySortComparator(a->values[column], false, b->values[column], false,
									 sink->columns[column].order);
	}
	return result;
}

/* By key, and then as they lie in their array. */
static int
compare_changes(const void *left, const void *right, void *sink)
{
	const Change *a = *(Change *const *) left;
	const Change *b = *(Change *const *) right;
	int result = compare_keys(a, b, sink);

	return result != 0 ? result : (a > b) - (a < b);
}

void
raise_unknown_value(void)
{
	ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("change leaves out an unchanged value that the table does not have"),
			errdetail("The row is missing, as after a change of its primary key, or an "
					  "earlier change to it was rejected."),
			errhint("Set REPLICA IDENTITY FULL on the source table."));
}

/* A copy of later, with the values that it keeps taken from earlier. */
static Change *
combine(const Sink *sink, const Change *earlier, const Change *later)
{
	int count = sink->column_count;
	Change *both;

	if (earlier->kind == CHANGE_DELETE)
		raise_unknown_value();
	both = palloc(sizeof(Change));
	*both = *later;
	both->values = palloc(sizeof(Datum) * count);
	both->nulls = palloc(sizeof(bool) * count);
	both->kept = NULL;
	for (int i = 0; i < count; i++)
	{
		const Change *source = later->kept[i] ? earlier : later;

		both->values[i] = source->values[i];
		both->nulls[i] = source->nulls[i];
		if (source->kept == NULL || !source->kept[i])
			continue;
		if (both->kept == NULL)
			both->kept = palloc0(sizeof(bool) * count);
		both->kept[i] = true;
	}
	return both;
}

/*
 * One Change for each key, in the order of the keys, with the effect of all the rows
 * and deletes among changes. Those stay as they are, so that a part can be tried again,
 * except that each reject's is_superseded is set.
 */
List *
changes_fold(const Sink *sink, Change *changes, int count)
{
	Change **sorted = (Change **) palloc(sizeof(Change *) * count);
	List *folded = NIL;
	int length = 0;

	for (int i = 0; i < count; i++)
	{
		if (changes[i].kind != CHANGE_NONE && changes[i].has_key)
			sorted[length++] = &changes[i];
	}
	qsort_interruptible((void *) sorted, length, sizeof(Change *), compare_changes,
						unconstify(Sink *, sink));

	for (int i = length - 1; i >= 0; i--)
	{
		const Change *next = i + 1 < length ? sorted[i + 1] : NULL;

		sorted[i]->is_superseded =
			sorted[i]->kind == CHANGE_REJECT && next != NULL &&
			(next->kind != CHANGE_REJECT || next->is_superseded) &&
			compare_keys(sorted[i], next, sink) == 0;
	}
	for (int i = 0; i < length; i++)
	{
		Change *change = sorted[i];

		if (change->kind == CHANGE_REJECT)
			continue;
		if (folded == NIL || compare_keys(llast(folded), change, sink) != 0)
			folded = lappend(folded, change);
		else
			llast(folded) =
				change->kept == NULL ? change : combine(sink, llast(folded), change);
	}
	return folded;
}

/* Bytes that depend on no setting, and stay the same when a number's column widens. */
static text *
spell_key(Oid type, Datum value)
{
	Oid function;
	bool varlena;

	switch (getBaseType(type))
	{
		case INT2OID:
			return cstring_to_text(psprintf("%d", DatumGetInt16(value)));
		case INT4OID:
			return cstring_to_text(psprintf("%d", DatumGetInt32(value)));
		case INT8OID:
			return cstring_to_text(psprintf(INT64_FORMAT, DatumGetInt64(value)));
		case NUMERICOID:
			return cstring_to_text(numeric_normalize(DatumGetNumeric(value)));
		case TEXTOID:
		case VARCHAROID:
			return DatumGetTextPP(value); /* textsend follows client_encoding */
		default:
			getTypeBinaryOutputInfo(type, &function, &varlena);
			return OidSendFunctionCall(function, value);
	}
}

/* What a reject keeps of its key, so that a later change to the row can find it. */
int64
change_key_hash(const Sink *sink, const Change *change)
{
	uint64 hash = 0;

	Assert(change->has_key);
	for (int i = 0; i < list_length(sink->key); i++)
	{
		int column = list_nth_int(sink->key, i);
		const text *bytes =
			spell_key(sink->columns[column].type, change->values[column]);

		hash = hash_bytes_extended((const unsigned char *) VARDATA_ANY(bytes),
								   (int) VARSIZE_ANY_EXHDR(bytes), hash);
	}
	return (int64) hash;
}
