/*
 * plan_scalar.c
 *		The op for a value that has no parts: promotions and logical types.
 */
#include "postgres.h"

#include "formats/avro/connect.h"
#include "formats/avro/plan_scalar.h"

/* What an annotation makes of the underlying value. */
typedef struct Meaning
{
	ValueKind kind; /* VALUE_NULL without an annotation */
	int scale;
	bool scale_in_value;
	int precision;
} Meaning;

static Meaning
connect_meaning(const AvroType *type)
{
	ConnectType connect = avro_connect_type(type);

	switch (connect.kind)
	{
		case CONNECT_DATE:
			return (Meaning){VALUE_DATE};
		case CONNECT_TIME:
		case CONNECT_DURATION:
			return (Meaning){VALUE_TIME, connect.scale};
		case CONNECT_TIMESTAMP:
			return (Meaning){VALUE_TIMESTAMP, connect.scale};
		case CONNECT_LOCAL_TIMESTAMP:
			return (Meaning){VALUE_LOCAL_TIMESTAMP, connect.scale};
		case CONNECT_JSON:
			return (Meaning){VALUE_JSON_TEXT};
		case CONNECT_DECIMAL:
			return (Meaning){VALUE_DECIMAL, connect.scale};
		case CONNECT_VARIABLE_DECIMAL:
			return (Meaning){VALUE_DECIMAL, .scale_in_value = true};
		default:
			return (Meaning){VALUE_NULL};
	}
}

static Meaning
meaning_of(const AvroType *type, bool native)
{
	switch (type->logical)
	{
		case AVRO_LOGICAL_DECIMAL:
			return (Meaning){VALUE_DECIMAL, type->scale, .precision = type->precision};
		case AVRO_LOGICAL_BIG_DECIMAL:
			return (Meaning){VALUE_DECIMAL, .scale_in_value = true};
		case AVRO_LOGICAL_UUID:
			return (Meaning){type->kind == AVRO_KIND_FIXED ? VALUE_UUID : VALUE_STRING};
		case AVRO_LOGICAL_DATE:
			return (Meaning){VALUE_DATE};
		case AVRO_LOGICAL_TIME:
			return (Meaning){VALUE_TIME, type->scale};
		case AVRO_LOGICAL_TIMESTAMP:
			return (Meaning){VALUE_TIMESTAMP, type->scale};
		case AVRO_LOGICAL_LOCAL_TIMESTAMP:
			return (Meaning){VALUE_LOCAL_TIMESTAMP, type->scale};
		case AVRO_LOGICAL_DURATION:
			return (Meaning){VALUE_DURATION};
		case AVRO_LOGICAL_NONE:
			break;
	}
	return native ? connect_meaning(type) : (Meaning){VALUE_NULL};
}

static bool
is_timestamp(Meaning meaning)
{
	return meaning.kind == VALUE_TIMESTAMP || meaning.kind == VALUE_LOCAL_TIMESTAMP;
}

/*
 * The reader decides whether the value is annotated at all. If both annotate it,
 * only the writer knows what its digits stood for.
 */
static Meaning
resolve_meaning(const AvroType *writer, const AvroType *reader, bool native)
{
	Meaning written = meaning_of(writer, native);
	Meaning wanted = meaning_of(reader, native);

	if (written.kind == VALUE_NULL || wanted.kind == VALUE_NULL)
		return wanted;
	if (is_timestamp(written) && is_timestamp(wanted))
		written.kind = wanted.kind;
	return written;
}

static AvroOp
scalar_op(AvroOpCode code, ValueKind plain, Meaning meaning)
{
	return (AvroOp){.code = code,
					.kind = meaning.kind == VALUE_NULL ? plain : meaning.kind,
					.scale = meaning.scale,
					.precision = meaning.precision};
}

static AvroOp
number_op(const AvroType *writer, const AvroType *reader, Meaning meaning, bool native)
{
	bool from_int = writer->kind == AVRO_KIND_INT;
	ValueKind real = reader->kind == AVRO_KIND_FLOAT ? VALUE_FLOAT : VALUE_DOUBLE;

	if (writer->kind == AVRO_KIND_FLOAT)
		return (AvroOp){.code = OP_FLOAT, .kind = real};
	if (writer->kind == AVRO_KIND_DOUBLE)
		return scalar_op(meaning.kind == VALUE_TIME ? OP_MICROSECONDS : OP_DOUBLE,
						 VALUE_DOUBLE, meaning);
	if (meaning.kind == VALUE_NULL &&
		(reader->kind == AVRO_KIND_FLOAT || reader->kind == AVRO_KIND_DOUBLE))
		return (AvroOp){.code = from_int ? OP_INT_TO_REAL : OP_LONG_TO_REAL,
						.kind = real};
	if ((from_int ? meaning.kind == VALUE_DATE : is_timestamp(meaning)) && native &&
		avro_is_from_connect(writer))
		return scalar_op(OP_CONNECT_COUNT, VALUE_INTEGER, meaning);
	return scalar_op(from_int ? OP_INT : OP_LONG, VALUE_INTEGER, meaning);
}

static AvroOp
bytes_op(const AvroType *reader, Meaning meaning)
{
	AvroOp op = scalar_op(OP_BYTES,
						  reader->kind == AVRO_KIND_STRING ? VALUE_STRING : VALUE_BYTES,
						  meaning);

	if (meaning.scale_in_value)
		op.code = OP_BIG_DECIMAL;
	else if (op.kind == VALUE_STRING)
		op.code = OP_STRING;
	return op;
}

static bool
can_be_infinite(ConnectKind kind)
{
	return kind == CONNECT_DATE_TEXT || kind == CONNECT_LOCAL_TIMESTAMP_TEXT ||
		   kind == CONNECT_ZONED_TIMESTAMP;
}

bool
avro_plan_scalar(const AvroType *writer, const AvroType *reader, bool native,
				 AvroOp *op)
{
	Meaning meaning = resolve_meaning(writer, reader, native);

	switch (writer->kind)
	{
		case AVRO_KIND_NULL:
			*op = (AvroOp){.code = OP_NULL};
			return true;
		case AVRO_KIND_BOOLEAN:
			*op = (AvroOp){.code = OP_BOOLEAN};
			return true;
		case AVRO_KIND_INT:
		case AVRO_KIND_LONG:
		case AVRO_KIND_FLOAT:
		case AVRO_KIND_DOUBLE:
			*op = number_op(writer, reader, meaning, native);
			return true;
		case AVRO_KIND_BYTES:
		case AVRO_KIND_STRING:
			*op = bytes_op(reader, meaning);
			if (native && op->code == OP_STRING &&
				can_be_infinite(avro_connect_type(writer).kind))
				op->code = OP_CONNECT_TEXT;
			return true;
		case AVRO_KIND_FIXED:
			*op = scalar_op(OP_FIXED, VALUE_BYTES, meaning);
			op->size = writer->count;
			return true;
		case AVRO_KIND_RECORD:
			*op = (AvroOp){.code = OP_VARIABLE_DECIMAL};
			return meaning.scale_in_value && meaning_of(writer, native).scale_in_value;
		default:
			return false;
	}
}
