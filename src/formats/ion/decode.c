/*
 * decode.c
 *		From Ion's binary encoding to Values.
 *
 * A payload is a version marker, any symbol tables, and one value. As in Ion's own
 * conversion to JSON, annotations are dropped.
 */
#include "postgres.h"

#include "formats/ion/reader.h"

#define VERSION_MARKER "\xE0\x01\x00\xEA"
#define VERSION_MARKER_SIZE 4

/* The upper half of a value's first byte. */
enum
{
	ION_PADDING,
	ION_BOOL,
	ION_POSITIVE,
	ION_NEGATIVE,
	ION_FLOAT,
	ION_DECIMAL,
	ION_TIMESTAMP,
	ION_SYMBOL,
	ION_STRING,
	ION_CLOB,
	ION_BLOB,
	ION_LIST,
	ION_SEXP,
	ION_STRUCT,
	ION_ANNOTATED
};

/* The lower half is its length, but for these. */
#define LENGTH_SORTED_STRUCT 1
#define LENGTH_FOLLOWS 14
#define LENGTH_NULL 15

/* Padding gives VALUE_ABSENT. */
static bool read_value(IonReader *reader, Value *out);

static inline bool
at_padding(const BinaryReader *in)
{
	return in->at < in->end && *in->at < LENGTH_NULL;
}

static pg_noinline bool
read_container(IonReader *reader, ValueKind kind, Value *out)
{
	BinaryReader *in = &reader->in;
	Size first = in->pending_count;

	if (!binary_enter(in))
		return false;
	while (in->at < in->end)
	{
		const uint8 *start = in->at;
		int64 index = (int64) (in->pending_count - first);
		Value key = {.bytes = ""};
		Value item = {0};
		uint64 id = 0;

		CHECK_FOR_INTERRUPTS();
		if (kind == VALUE_MAP && !ion_natural(in, &id))
			return false;

		/* The name of padding is ignored, and need not have a text. */
		if (kind == VALUE_MAP && !at_padding(in) &&
			!ion_symbol(reader, start, id, &key))
			return false;
		if (!read_value(reader, &item))
			return kind == VALUE_MAP ? binary_failed_in(in, &key)
									 : failure_in_element(in->failure, index);
		if (item.kind != VALUE_ABSENT &&
			((kind == VALUE_MAP && !binary_push(in, &key)) || !binary_push(in, &item)))
			return false;
	}
	return binary_collect(in, kind, first, out) && binary_leave(in);
}

/* At the top level, a symbol table is put in force and gives VALUE_ABSENT. */
static pg_noinline bool
read_annotated(IonReader *reader, const uint8 *start, Value *out)
{
	BinaryReader *in = &reader->in;
	const uint8 *annotations;
	uint64 first_id;
	uint64 size;
	int type;

	if (!ion_natural(in, &size))
		return false;
	annotations = in->at;
	if (size == 0 || size >= binary_left(in))
		return binary_fail(in, start, "Annotations or their value are missing.");
	if (!ion_natural(in, &first_id))
		return false;
	in->at = annotations + size;
	type = *in->at >> 4;

	if (type != ION_ANNOTATED && !read_value(reader, out))
		return false;
	if (type == ION_ANNOTATED || out->kind == VALUE_ABSENT || in->at != in->end)
		return binary_fail(in, start, "Annotations must be on exactly one value.");
	if (in->depth > 0 || type != ION_STRUCT || first_id != SYMBOL_TABLE_ID)
		return true;
	if (!ion_use_table(reader, start, out))
		return false;
	out->kind = VALUE_ABSENT;
	return true;
}

static bool
read_float(BinaryReader *in, const uint8 *start, Value *out)
{
	Size size = binary_left(in);
	uint64 bits = 0;

	if (size != 0 && size != sizeof(float) && size != sizeof(double))
		return binary_fail(in, start, "A float takes 0, 4 or 8 bytes.");
	if (size > 0)
		binary_big_endian(in, (int) size, &bits);
	*out =
		size == sizeof(float) ? widened_float_value((uint32) bits) : double_value(bits);
	return true;
}

/* Reads all up to the reader's end. */
static inline bool
read_body(IonReader *reader, const uint8 *start, Value *out)
{
	BinaryReader *in = &reader->in;

	switch (*start >> 4)
	{
		case ION_PADDING:
			out->kind = VALUE_ABSENT;
			in->at = in->end;
			return true;
		case ION_POSITIVE:
		case ION_NEGATIVE:
			return ion_integer(in, *start >> 4 == ION_NEGATIVE, out);
		case ION_FLOAT:
			return read_float(in, start, out);
		case ION_DECIMAL:
			return ion_decimal(in, out);
		case ION_TIMESTAMP:
			return ion_timestamp(in, out);
		case ION_SYMBOL:
			return ion_integer(in, false, out) &&
				   ion_symbol(reader, start,
							  out->kind == VALUE_INTEGER ? out->natural : PG_UINT64_MAX,
							  out);
		case ION_STRING:
			return binary_string(in, binary_left(in), out);
		case ION_CLOB:
		case ION_BLOB:
			return binary_bytes(in, binary_left(in), out);
		case ION_LIST:
		case ION_SEXP:
			return read_container(reader, VALUE_ARRAY, out);
		case ION_STRUCT:
			return read_container(reader, VALUE_MAP, out);
		default:
			return read_annotated(reader, start, out);
	}
}

static bool
read_value(IonReader *reader, Value *out)
{
	BinaryReader *in = &reader->in;
	const uint8 *outer_end = in->end;
	const uint8 *start = binary_take(in, 1);
	uint64 length;
	int type;

	if (start == NULL)
		return false;
	type = *start >> 4;
	length = *start & 0x0F;
	if (length == LENGTH_NULL && type < ION_ANNOTATED)
	{
		*out = (Value){.kind = VALUE_NULL};
		return true;
	}
	if (type == ION_BOOL && length <= 1)
	{
		*out = (Value){.kind = length ? VALUE_TRUE : VALUE_FALSE};
		return true;
	}
	if (unlikely(type == ION_BOOL || type > ION_ANNOTATED || length == LENGTH_NULL))
		return binary_fail(in, start, "No value starts with this byte.");

	if ((length == LENGTH_FOLLOWS ||
		 (type == ION_STRUCT && length == LENGTH_SORTED_STRUCT)) &&
		!ion_natural(in, &length))
		return false;
	if (unlikely(length > binary_left(in)))
		return binary_fail_short(in);
	in->end = in->at + length;
	if (!read_body(reader, start, out))
		return false;
	in->end = outer_end;
	return true;
}

static bool
take_version_marker(IonReader *reader)
{
	BinaryReader *in = &reader->in;

	if (binary_left(in) < VERSION_MARKER_SIZE ||
		memcmp(in->at, VERSION_MARKER, VERSION_MARKER_SIZE) != 0)
		return false;
	in->at += VERSION_MARKER_SIZE;
	ion_reset_symbols(reader);
	return true;
}

static bool
read_stream(IonReader *reader, Value *out)
{
	BinaryReader *in = &reader->in;

	if (!take_version_marker(reader))
		return binary_fail(in, in->at, "Ion 1.0 binary starts with E0 01 00 EA.");
	for (out->kind = VALUE_ABSENT; out->kind == VALUE_ABSENT;)
	{
		CHECK_FOR_INTERRUPTS();
		if (!take_version_marker(reader) && !read_value(reader, out))
			return false;
	}

	/* Zero bytes are left to a framing that pads, which then takes them off. */
	while (at_padding(in) && !in->payload->envelope.padded)
	{
		Value padding = {0};

		CHECK_FOR_INTERRUPTS();
		if (!read_value(reader, &padding))
			return false;
	}
	return true;
}

bool
ion_decode(const void *schema, const Payload *payload, Tape *tape, Value *out,
		   Failure *failure)
{
	IonReader reader;

	reader.schema = schema;
	reader.spans = NIL;
	binary_begin(&reader.in, "Ion", payload, tape, failure);
	return binary_finish(&reader.in, read_stream(&reader, out));
}
