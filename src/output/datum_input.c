/*
 * datum_input.c
 *		Input functions and domain checks that fail without raising.
 *
 * From PostgreSQL 16 an input function can report a bad value softly. Before
 * that it can only raise. Catching an error without a subtransaction is sound
 * only if nothing but memory was acquired on the way to it, so that is done for
 * a fixed set of built-in types, and only for errors about the data.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "pgtime.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#if PG_VERSION_NUM >= 160000
#include "nodes/miscnodes.h"
#endif

#include "formats/json_schema/payload.h"
#include "output/datum_target.h"

/* Reading longer text can leave much behind, which a row's columns would add up. */
#define SHORT_TEXT_BYTES 256

/* The settings that change how text is read. */
typedef struct InputSettings
{
	pg_tz *time_zone;
	int date_order;
	int interval_style;
	bool array_nulls;
} InputSettings;

bool
fail_misfit(Failure *failure, int sqlstate, const DatumTarget *target)
{
	fail(failure, sqlstate, "value does not fit type %s",
		 format_type_with_typemod(target->type, target->typmod));
	failure->has_path = true;

	/* The type's own message would quote the value. */
	switch (sqlstate)
	{
		case ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE:
		case ERRCODE_DATETIME_VALUE_OUT_OF_RANGE:
		case ERRCODE_INTERVAL_FIELD_OVERFLOW:
			return failure_detail(failure, "It is out of range.");
		case ERRCODE_STRING_DATA_RIGHT_TRUNCATION:
			return failure_detail(failure, "It is too long.");
		default:
			return false;
	}
}

static bool
has_pure_input(Oid type)
{
	Oid element = get_element_type(type);

	switch (OidIsValid(element) ? element : type)
	{
		case BOOLOID:
		case INT2OID:
		case INT4OID:
		case INT8OID:
		case OIDOID:
		case FLOAT4OID:
		case FLOAT8OID:
		case NUMERICOID:
		case MONEYOID:
		case TEXTOID:
		case VARCHAROID:
		case BPCHAROID:
		case BYTEAOID:
		case BITOID:
		case VARBITOID:
		case UUIDOID:
		case JSONOID:
		case JSONBOID:
		case DATEOID:
		case TIMEOID:
		case TIMETZOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
		case INTERVALOID:
		case INETOID:
		case CIDROID:
		case MACADDROID:
		case MACADDR8OID:
		case LSNOID:
		case POINTOID:
		case LINEOID:
		case LSEGOID:
		case BOXOID:
		case PATHOID:
		case POLYGONOID:
		case CIRCLEOID:
		case INT4RANGEOID:
		case INT8RANGEOID:
		case NUMRANGEOID:
		case DATERANGEOID:
		case TSRANGEOID:
		case TSTZRANGEOID:
			return true;
		default:
			return type_is_enum(OidIsValid(element) ? element : type);
	}
}

void
datum_input_prepare(DatumTarget *target)
{
	Oid function;

	getTypeInputInfo(target->type, &function, &target->input_parameter);
	fmgr_info(function, &target->input);
	target->input_is_pure = has_pure_input(target->type);
	target->reads_times = type_holds_times(target->type);

	if (OidIsValid(target->domain))
	{
		InitDomainConstraintRef(target->domain, &target->constraints, target->context,
								true);
		target->check_context = CreateStandaloneExprContext();
	}
}

/* Returns the SQLSTATE with which the type refuses the text, or 0. */
static int
call_input(DatumTarget *target, char *string, Datum *out)
{
#if PG_VERSION_NUM >= 160000
	ErrorSaveContext errors = {.type = T_ErrorSaveContext, .details_wanted = true};

	if (InputFunctionCallSafe(&target->input, string, target->input_parameter,
							  target->typmod, (Node *) &errors, out))
		return 0;
	return errors.error_data->sqlerrcode;
#else
	MemoryContext caller = CurrentMemoryContext;
	uint32 holdoff = InterruptHoldoffCount;
	volatile int sqlstate = 0;

	PG_TRY();
	{
		*out = InputFunctionCall(&target->input, string, target->input_parameter,
								 target->typmod);
	}
	PG_CATCH();
	{
		sqlstate = geterrcode();
		if (!target->input_is_pure ||
			(ERRCODE_TO_CATEGORY(sqlstate) != ERRCODE_DATA_EXCEPTION &&
			 sqlstate != ERRCODE_PROGRAM_LIMIT_EXCEEDED &&
			 sqlstate != ERRCODE_FEATURE_NOT_SUPPORTED))
			PG_RE_THROW();
		MemoryContextSwitchTo(caller);
		FlushErrorState();
		InterruptHoldoffCount = holdoff;
	}
	PG_END_TRY();
	return sqlstate;
#endif
}

/* Returns the settings that were in force. Far cheaper than a GUC nesting level. */
static InputSettings
swap_settings(InputSettings settings)
{
	InputSettings old = {session_timezone, DateOrder, IntervalStyle, Array_nulls};

	session_timezone = settings.time_zone;
	DateOrder = settings.date_order;
	IntervalStyle = settings.interval_style;
	Array_nulls = settings.array_nulls;
	return old;
}

/* The server's spelling of what Debezium and ISO 8601 spell otherwise. */
static char *
respell(char *string, Oid type)
{
	if (type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID)
		return text_with_server_year(string);
	if (type != NUMERICOID && type != FLOAT4OID && type != FLOAT8OID)
		return string;
	if (strcmp(string, "POSITIVE_INFINITY") == 0)
		return pstrdup("Infinity");
	return strcmp(string, "NEGATIVE_INFINITY") == 0 ? pstrdup("-Infinity") : string;
}

/* The value as ->> would show it, or NULL. Each step frees the one before. */
static char *
show(const Value *value, Failure *failure)
{
	Value container = {.kind = VALUE_JSONB};
	text *shown;
	char *string;

	if (value->kind == VALUE_STRING || value->kind == VALUE_JSON_TEXT)
		return pnstrdup(value->bytes, value->length);
	if (value->kind >= VALUE_ARRAY &&
		(container.jsonb = value_to_jsonb(value, failure)) == NULL)
		return NULL;
	shown = value_to_text(container.jsonb != NULL ? &container : value, failure);
	if (shown == NULL)
		return NULL;
	if (container.jsonb != NULL)
		pfree(unconstify(Jsonb *, container.jsonb));
	string = text_to_cstring(shown);
	pfree(shown);
	return string;
}

static bool
read_shown(const Value *value, DatumTarget *target, Datum *out, Failure *failure)
{
	static InputSettings fixed = {NULL, DATEORDER_MDY, INTSTYLE_POSTGRES, true};
	InputSettings session;
	char *volatile string = show(value, failure);
	volatile int sqlstate = 0;

	if (string == NULL)
		return false;
	if (target->reads_times && text_names_the_present(string))
	{
		fail_misfit(failure, ERRCODE_INVALID_DATETIME_FORMAT, target);
		return failure_detail(failure,
							  "What it means would depend on when it is read.");
	}
	string = respell(string, target->type);

	if (fixed.time_zone == NULL)
		fixed.time_zone = pg_tzset("GMT");
	session = swap_settings(fixed);
	PG_TRY();
	{
		sqlstate = call_input(target, string, out);
	}
	PG_FINALLY();
	{
		swap_settings(session);
	}
	PG_END_TRY();
	return sqlstate == 0 || fail_misfit(failure, sqlstate, target);
}

/* jsonb's input function takes tens of times the text. This fails with its codes. */
static bool
read_json(const Value *value, DatumTarget *target, Datum *out, Failure *failure)
{
	Jsonb *jsonb = json_payload_to_jsonb(value->bytes, value->length, failure);
	int sqlstate;

	*out = PointerGetDatum(jsonb);
	if (jsonb != NULL)
		return true;
	if (failure->offset < 0) /* the whole is too large */
		return false;
	sqlstate = failure->sqlstate;
	if (sqlstate == ERRCODE_INVALID_BINARY_REPRESENTATION)
		sqlstate = ERRCODE_INVALID_TEXT_REPRESENTATION;
	else if (sqlstate == ERRCODE_PROGRAM_LIMIT_EXCEEDED)
		sqlstate = ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE;
	return fail_misfit(failure, sqlstate, target);
}

static bool
read_text(const Value *value, DatumTarget *target, Datum *out, Failure *failure)
{
	return value->kind == VALUE_JSON_TEXT && target->type == JSONBOID
			   ? read_json(value, target, out, failure)
			   : read_shown(value, target, out, failure);
}

static bool
may_be_long(const Value *value)
{
	if (value->kind == VALUE_STRING || value->kind == VALUE_BYTES ||
		value->kind == VALUE_JSON_TEXT)
		return value->length > SHORT_TEXT_BYTES;
	if (value->kind == VALUE_JSONB)
		return VARSIZE(value->jsonb) > SHORT_TEXT_BYTES;
	return value->kind >= VALUE_ARRAY;
}

/* Gives the input function the value as ->> would show it. */
bool
datum_from_text(const Value *value, DatumTarget *target, Datum *out, Failure *failure)
{
	MemoryContext scratch;

	if (!may_be_long(value))
		return read_text(value, target, out, failure);
	scratch = datum_begin_scratch();
	return datum_end_scratch(scratch, read_text(value, target, out, failure), target,
							 out);
}

/* domain_check() has no form that does not raise before PostgreSQL 17. */
bool
datum_check_domain(DatumTarget *target, const NullableDatum *datum, Failure *failure)
{
	ExprContext *context = target->check_context;
	ListCell *cell;

	UpdateDomainConstraintRef(&target->constraints);
	context->domainValue_datum = datum->value;
	context->domainValue_isNull = datum->isnull;

	foreach(cell, target->constraints.constraints)
	{
		DomainConstraintState *constraint = lfirst(cell);
		bool is_check = constraint->constrainttype == DOM_CONSTRAINT_CHECK;
		bool holds =
			is_check ? ExecCheck(constraint->check_exprstate, context) : !datum->isnull;

		ReScanExprContext(context);
		if (holds)
			continue;

		fail(failure, is_check ? ERRCODE_CHECK_VIOLATION : ERRCODE_NOT_NULL_VIOLATION,
			 "value does not fit domain %s", format_type_be(target->domain));
		failure->has_path = true;
		if (is_check)
			return failure_detail(failure, "It violates check constraint \"%s\".",
								  constraint->name);
		return failure_detail(failure, "The domain does not allow null values.");
	}
	return true;
}
