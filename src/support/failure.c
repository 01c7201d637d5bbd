/*
 * failure.c
 *		Errors as values.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "utils/json.h"

#include "support/failure.h"
#include "support/bounds.h"
#include "support/compat.h"

/* A path is cut to these, because map keys and recursion make it unbounded. */
#define MAX_STEP_BYTES 100
#define MAX_STEPS_SHOWN 20

#define FORMAT_ARGUMENTS(result, fmt)                                                  \
	do                                                                                 \
	{                                                                                  \
		va_list arguments;                                                             \
		va_start(arguments, fmt);                                                      \
		(result) = format_message(fmt, arguments);                                     \
		va_end(arguments);                                                             \
	} while (0)

static char *format_message(const char *fmt, va_list arguments)
	pg_attribute_printf(1, 0);

static char *
format_message(const char *fmt, va_list arguments)
{
	StringInfoData text;

	initStringInfo(&text);
	for (;;)
	{
		va_list attempt;
		int needed;

		va_copy(attempt, arguments);
		needed = appendStringInfoVA(&text, fmt, attempt);
		va_end(attempt);
		if (needed == 0)
			return text.data;
		enlargeStringInfo(&text, needed);
	}
}

bool
fail(Failure *failure, int sqlstate, const char *fmt, ...)
{
	char *message;

	FORMAT_ARGUMENTS(message, fmt);
	*failure = (Failure){
		.sqlstate = sqlstate, .message = message, .offset = -1, .schema_id = -1};
	return false;
}

bool
fail_at(Failure *failure, int64 offset, int sqlstate, const char *fmt, ...)
{
	char *message;

	FORMAT_ARGUMENTS(message, fmt);
	fail(failure, sqlstate, "%s", message);
	failure->offset = offset;
	return false;
}

bool
fail_too_deep(Failure *failure)
{
	fail(failure, ERRCODE_STATEMENT_TOO_COMPLEX, "nesting is too deep");
	return failure_detail(failure, "The limit is %d levels.", MAX_NESTING);
}

void
failure_free(Failure *failure)
{
	if (failure->message)
		pfree(failure->message);
	if (failure->detail)
		pfree(failure->detail);
	if (failure->hint)
		pfree(failure->hint);
	list_free_deep(failure->steps);
}

bool
fail_too_large(Failure *failure)
{
	fail(failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED, "result is too large");
	return failure_detail(failure, "The limit is %zu MB.",
						  (MAX_RESULT_BYTES + 1) >> 20);
}

bool
fail_other_type(Failure *failure, const char *sent, const char *shown)
{
	fail(failure, ERRCODE_INVALID_BINARY_REPRESENTATION,
		 "message is of type \"%s\", not \"%s\"", sent, shown);
	failure->other_type = true;
	return failure_hint(
		failure,
		"A view that is created with the argument \"type\" leaves other types out.");
}

Failure
failure_copy(const Failure *failure)
{
	Failure copy = *failure;

	copy.message = pstrdup(failure->message);
	copy.detail = failure->detail ? pstrdup(failure->detail) : NULL;
	copy.hint = failure->hint ? pstrdup(failure->hint) : NULL;
	copy.steps = NIL;
	foreach_ptr(char, step, failure->steps)
		copy.steps = lappend(copy.steps, pstrdup(step));
	return copy;
}

bool
failure_detail(Failure *failure, const char *fmt, ...)
{
	char *sentence;

	FORMAT_ARGUMENTS(sentence, fmt);
	failure->detail =
		failure->detail ? psprintf("%s %s", failure->detail, sentence) : sentence;
	return false;
}

bool
failure_hint(Failure *failure, const char *fmt, ...)
{
	FORMAT_ARGUMENTS(failure->hint, fmt);
	return false;
}

char *
path_step(const char *name, Size length)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
	int shown =
		pg_encoding_verifymbstr(PG_UTF8, name, (int) Min(length, MAX_STEP_BYTES));
	char *text = psprintf("%.*s%s", shown, name, (Size) shown < length ? "..." : "");
	StringInfoData step;

	initStringInfo(&step);
	appendStringInfoChar(&step, '.');
	if (length > 0 && text[strspn(text, plain)] == '\0')
		appendStringInfoString(&step, text);
	else
		escape_json(&step, text);
	pfree(text);
	return step.data;
}

bool
failure_in_field(Failure *failure, const char *name, Size length)
{
	failure->steps = lappend(failure->steps, path_step(name, length));
	return false;
}

bool
failure_in_element(Failure *failure, int64 index)
{
	failure->steps = lappend(failure->steps, psprintf("[" INT64_FORMAT "]", index));
	return false;
}

static void
append_path(StringInfo text, const List *steps)
{
	int count = list_length(steps);

	appendStringInfoChar(text, '$');
	for (int i = 0; i < Min(count, MAX_STEPS_SHOWN); i++)
		appendStringInfoString(text, list_nth(steps, count - 1 - i));
	if (count > MAX_STEPS_SHOWN)
		appendStringInfo(text, " and %d levels more", count - MAX_STEPS_SHOWN);
}

/* Where it happened, then the detail; NULL if there is neither. */
static char *
full_detail(const Failure *failure)
{
	StringInfoData text;

	initStringInfo(&text);
	if (failure->schema_id >= 0)
		appendStringInfo(&text, "schema id %d", failure->schema_id);
	if (failure->has_path || failure->steps != NIL)
	{
		appendStringInfoString(&text, text.len > 0 ? ", path " : "path ");
		append_path(&text, failure->steps);
	}
	if (failure->offset >= 0)
		appendStringInfo(&text, "%sbyte offset " INT64_FORMAT, text.len > 0 ? ", " : "",
						 failure->offset);
	if (text.len == 0)
		return failure->detail;

	text.data[0] = (char) pg_ascii_toupper(text.data[0]);
	appendStringInfoChar(&text, '.');
	if (failure->detail)
		appendStringInfo(&text, " %s", failure->detail);
	return text.data;
}

char *
failure_text(const Failure *failure)
{
	char *detail = full_detail(failure);

	return detail ? psprintf("%s. %s", failure->message, detail) : failure->message;
}

void
failure_raise(const Failure *failure)
{
	char *detail = full_detail(failure);

	ereport(ERROR, errcode(failure->sqlstate), errmsg_internal("%s", failure->message),
			detail ? errdetail_internal("%s", detail) : 0,
			failure->hint ? errhint("%s", failure->hint) : 0);
	pg_unreachable();
}
