/*
 * columns.c
 *		The fields of a record as the columns of a view.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "formats/avro/connect.h"
#include "formats/avro/names.h"
#include "formats/avro/plan.h"

static Oid
connect_column_type(ConnectKind kind)
{
	switch (kind)
	{
		case CONNECT_DATE:
		case CONNECT_DATE_TEXT:
			return DATEOID;
		case CONNECT_TIME:
		case CONNECT_TIME_TEXT:
			return TIMEOID;
		case CONNECT_ZONED_TIME:
			return TIMETZOID;
		case CONNECT_TIMESTAMP:
		case CONNECT_ZONED_TIMESTAMP:
			return TIMESTAMPTZOID;
		case CONNECT_LOCAL_TIMESTAMP:
		case CONNECT_LOCAL_TIMESTAMP_TEXT:
			return TIMESTAMPOID;
		case CONNECT_DURATION:
		case CONNECT_INTERVAL:
			return INTERVALOID;
		case CONNECT_JSON:
			return JSONBOID;
		case CONNECT_UUID:
			return UUIDOID;
		case CONNECT_DECIMAL:
		case CONNECT_VARIABLE_DECIMAL:
			return NUMERICOID;
		case CONNECT_NONE:
			break;
	}
	return InvalidOid;
}

static Oid
logical_column_type(AvroLogical logical)
{
	static const Oid types[] = {
		[AVRO_LOGICAL_NONE] = InvalidOid,
		[AVRO_LOGICAL_DECIMAL] = NUMERICOID,
		[AVRO_LOGICAL_BIG_DECIMAL] = NUMERICOID,
		[AVRO_LOGICAL_UUID] = UUIDOID,
		[AVRO_LOGICAL_DATE] = DATEOID,
		[AVRO_LOGICAL_TIME] = TIMEOID,
		[AVRO_LOGICAL_TIMESTAMP] = TIMESTAMPTZOID,
		[AVRO_LOGICAL_LOCAL_TIMESTAMP] = TIMESTAMPOID,
		[AVRO_LOGICAL_DURATION] = INTERVALOID,
	};

	return types[logical];
}

/* For the strings that avro_schema_for() marks. Other marks stay text. */
static Oid
string_column_type(const AvroType *type)
{
	static const struct
	{
		const char *mark;
		Oid type;
	} types[] = {
		{"numeric", NUMERICOID}, {"interval", INTERVALOID}, {"timetz", TIMETZOID}};
	const char *mark = avro_string_property(type, "pg.type");

	for (Size i = 0; mark != NULL && i < lengthof(types); i++)
	{
		if (strcmp(mark, types[i].mark) == 0)
			return types[i].type;
	}
	return TEXTOID;
}

/* InvalidOid for what is not one plain value. */
static Oid
scalar_column_type(const AvroType *type)
{
	static const Oid types[] = {
		[AVRO_KIND_BOOLEAN] = BOOLOID,  [AVRO_KIND_INT] = INT4OID,
		[AVRO_KIND_LONG] = INT8OID,     [AVRO_KIND_FLOAT] = FLOAT4OID,
		[AVRO_KIND_DOUBLE] = FLOAT8OID, [AVRO_KIND_BYTES] = BYTEAOID,
		[AVRO_KIND_ENUM] = TEXTOID,     [AVRO_KIND_FIXED] = BYTEAOID,
	};
	Oid annotated = type->logical != AVRO_LOGICAL_NONE
						? logical_column_type(type->logical)
						: connect_column_type(avro_connect_type(type).kind);

	if (OidIsValid(annotated))
		return annotated;
	return type->kind == AVRO_KIND_STRING ? string_column_type(type)
										  : types[type->kind];
}

/* Nested arrays stay jsonb, because those of Postgres cannot be ragged. */
static Oid
column_type(const AvroType *type)
{
	bool is_array = type->kind == AVRO_KIND_ARRAY;
	Oid scalar = scalar_column_type(is_array ? avro_without_null(type->element) : type);

	if (!OidIsValid(scalar))
		return JSONBOID;
	return is_array ? get_array_type(scalar) : scalar;
}

static bool
fail_on_path(Failure *failure, const ValuePath *path, int steps_taken,
			 const char *reason)
{
	fail(failure, ERRCODE_INVALID_PARAMETER_VALUE, "schema has no record at that path");
	failure_in_path(failure, path, steps_taken);
	return failure_detail(failure, "%s", reason);
}

static int
find_column(const AvroType *record, const struct PathStep *step)
{
	List *names = avro_field_names(record, true);
	int position = -1;

	for (int i = 0; i < record->count; i++)
	{
		const char *name = list_nth(names, i);

		if (strlen(name) == (Size) step->length &&
			memcmp(name, step->key, step->length) == 0)
			position = i;
	}
	list_free(names);
	return position;
}

/* Maps and arrays are passed through by any key or index. NULL on failure. */
static const AvroType *
record_at(const AvroType *type, const ValuePath *path, Failure *failure)
{
	int count = path ? path->count : 0;

	for (int i = 0; i < count; i++)
	{
		const struct PathStep *step = &path->steps[i];
		int position = type->kind == AVRO_KIND_RECORD ? find_column(type, step) : -1;

		CHECK_FOR_INTERRUPTS();
		if (position >= 0)
			type = type->fields[position].type;
		else if (type->kind == AVRO_KIND_MAP ||
				 (type->kind == AVRO_KIND_ARRAY && step->is_index))
			type = type->element;
		else
		{
			fail_on_path(
				failure, path, i + 1,
				psprintf("There is no such field in %s.", avro_describe(type)));
			return NULL;
		}
		type = avro_without_null(type);
	}
	if (type->kind == AVRO_KIND_RECORD)
		return type;
	fail_on_path(failure, path, count,
				 psprintf("The type there is %s.", avro_describe(type)));
	return NULL;
}

/* What a view makes of a version of the record that has no fields, in their order. */
static const AvroDefault *
defaults_of(const AvroType *record)
{
	AvroType empty = {
		.kind = AVRO_KIND_RECORD, .full_name = record->full_name, .name = record->name};
	const AvroSchema writer = {.root = &empty};
	const AvroSchema reader = {.root = unconstify(AvroType *, record)};
	const PlanOptions options = {.native = true, .view = &(ViewType){0}};

	avro_index_members(&empty);
	return avro_plan(&writer, &reader, &options)->root.record->defaults;
}

/*
 * No column gets a type modifier. A decimal's would round the rows that were
 * written with another scale, and a view could not be replaced once it changed.
 */
bool
avro_columns(const AvroSchema *schema, const char *type, const ValuePath *path,
			 List **columns, Failure *failure)
{
	const AvroType *record = record_at(avro_find_event(schema, type), path, failure);
	const AvroDefault *defaults;
	List *names;

	*columns = NIL;
	if (record == NULL)
		return false;
	names = avro_field_names(record, true);
	defaults = defaults_of(record);
	for (int i = 0; i < record->count; i++)
	{
		const AvroField *field = &record->fields[i];
		FieldColumn *column = palloc(sizeof(FieldColumn));

		CHECK_FOR_INTERRUPTS();
		*column = (FieldColumn){.name = list_nth(names, i),
								.type = column_type(avro_without_null(field->type)),
								.typmod = -1,
								.doc = field->doc,
								.aliases = field->aliases};
		if (defaults[i].value.kind != VALUE_ABSENT)
			column->fallback = defaults[i].value;
		*columns = lappend(*columns, column);
	}
	return true;
}
