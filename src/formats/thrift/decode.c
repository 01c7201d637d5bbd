/*
 * decode.c
 *		From a Thrift payload to Values.
 *
 * Thrift pairs fields by the ids in the data, so nothing is planned ahead. The decoder
 * follows two types at once. The writer's says what must be there, and the reader's
 * gives the names and defaults. Without a reader they are the same.
 */
#include "postgres.h"

#include "utils/uuid.h"

#include "formats/thrift/protocol.h"

typedef struct ThriftPlan
{
	const ThriftSchema *writer;
	const ThriftSchema *reader;
	const ThriftType *shown; /* a view's struct, or NULL */
	List *former_names;
} ThriftPlan;

static bool read_struct(ThriftReader *reader, const ThriftType *written,
						const ThriftType *wanted, Value *out);
static bool read_container(ThriftReader *reader, const ThriftType *written,
						   const ThriftType *wanted, Value *out);

/* Thrift's own readers skip such a value, and so lose it without a word. */
static pg_noinline bool
fail_kind(ThriftReader *reader, const uint8 *at, ThriftKind found,
		  const ThriftType *written)
{
	return binary_fail(&reader->in, at,
					   psprintf("The data has %s where the schema has %s.",
								thrift_kind_name(found), thrift_type_text(written)));
}

static pg_noinline bool
fail_reader(ThriftReader *reader, const char *detail)
{
	fail(reader->in.failure, ERRCODE_INVALID_BINARY_REPRESENTATION,
		 "reader schema cannot read this value");
	failure_detail(reader->in.failure, "%s", detail);
	return binary_failed_at(&reader->in, reader->in.at);
}

/* A view takes any value that may fit its column. */
static pg_noinline bool
check_readable(ThriftReader *reader, const ThriftType *written,
			   const ThriftType *wanted)
{
	if (reader->for_view &&
		((thrift_is_integer(written->wire) &&
		  (thrift_is_integer(wanted->wire) || wanted->wire == THRIFT_DOUBLE)) ||
		 (written->wire == THRIFT_DOUBLE && thrift_is_integer(wanted->kind)) ||
		 (written->element && wanted->element && !written->key && !wanted->key)))
		return true;
	return fail_reader(reader,
					   psprintf("The writer has %s, and the reader has %s.",
								thrift_type_text(written), thrift_type_text(wanted)));
}

/* A number that neither schema has a symbol for stays a number. */
static void
name_symbol(const ThriftType *written, const ThriftType *wanted, Value *value)
{
	const ThriftMember *symbol = thrift_find_id(wanted, value->integer);

	if (symbol == NULL && written->kind == THRIFT_ENUM)
		symbol = thrift_find_id(written, value->integer);
	if (symbol != NULL)
		*value = symbol->name;
}

static pg_attribute_always_inline bool
read_value(ThriftReader *reader, const ThriftType *written, const ThriftType *wanted,
		   Value *out)
{
	BinaryReader *in = &reader->in;
	const uint8 *bytes;
	uint64 size;
	bool truth;

	if (unlikely(written->wire != wanted->wire) &&
		!check_readable(reader, written, wanted))
		return false;
	switch (written->wire)
	{
		case THRIFT_BOOL:
			if (!protocol_bool(reader, &truth))
				return false;
			*out = (Value){.kind = truth ? VALUE_TRUE : VALUE_FALSE};
			return true;
		case THRIFT_I8:
		case THRIFT_I16:
		case THRIFT_I32:
		case THRIFT_I64:
			*out = integer_value(0);
			if (!protocol_integer(reader, written->wire, &out->integer))
				return false;
			if (wanted->kind == THRIFT_ENUM && written->wire != THRIFT_I64)
				name_symbol(written, wanted, out);
			return true;
		case THRIFT_DOUBLE:
			if ((bytes = binary_take(in, sizeof(double))) == NULL)
				return false;
			size = read_little_endian64(bytes);
			*out = double_value(reader->compact ? size : pg_bswap64(size));
			return true;
		case THRIFT_BINARY:
			return protocol_size(reader, &size) &&
				   (wanted->kind == THRIFT_STRING ? binary_string(in, size, out)
												  : binary_bytes(in, size, out));
		case THRIFT_UUID:
			*out = (Value){.kind = VALUE_UUID,
						   .bytes = (const char *) binary_take(in, UUID_LEN)};
			return out->bytes != NULL;
		case THRIFT_STRUCT:
			return read_struct(reader, written, wanted, out);
		default:
			return read_container(reader, written, wanted, out);
	}
}

static bool
read_container(ThriftReader *reader, const ThriftType *written,
			   const ThriftType *wanted, Value *out)
{
	BinaryReader *in = &reader->in;
	const uint8 *start = in->at;
	bool is_map = written->kind == THRIFT_MAP;
	ContainerHead head;

	if (!binary_enter(in) || !protocol_container(reader, written->kind, &head))
		return false;
	if (head.count > 0 && is_map && head.key != written->key->wire)
		return fail_kind(reader, start, head.key, written->key);
	if (head.count > 0 && head.element != written->element->wire)
		return fail_kind(reader, start, head.element, written->element);
	if (!binary_counted(in, is_map ? VALUE_MAP : VALUE_ARRAY, head.count, out))
		return false;

	for (uint32 i = 0; i < out->length; i++)
	{
		bool is_key = is_map && i % 2 == 0;
		Value *item = &out->items[i];

		CHECK_FOR_INTERRUPTS();
		if (!read_value(reader, is_key ? written->key : written->element,
						is_key ? wanted->key : wanted->element, item))
			return !is_key && (is_map ? binary_failed_in(in, item - 1)
									  : failure_in_element(in->failure, i));
		if (is_key && !binary_key(in, item))
			return false;
	}
	return binary_leave(in);
}

/* Which required fields have come. */
typedef struct Attendance
{
	uint64 *words;
	int count;
} Attendance;

static inline bool
has_come(const Attendance *attendance, const ThriftMember *field)
{
	return attendance->words[field->required_number / 64] >>
			   field->required_number % 64 &
		   1;
}

static pg_noinline bool
fail_missing(ThriftReader *reader, const ThriftType *written,
			 const Attendance *attendance)
{
	binary_fail(&reader->in, reader->in.at - 1, "A required field is missing.");
	foreach_ptr(ThriftMember, field, written->members)
	{
		if (field->requiredness == REQUIREDNESS_REQUIRED &&
			!has_come(attendance, field))
			return binary_failed_in(&reader->in, &field->name);
	}
	return false;
}

/* known is how many of the fields that came the writer's schema has. */
static pg_noinline bool
check_resolved(ThriftReader *reader, const ThriftType *wanted, const Value *fields,
			   int64 known)
{
	int present = 0;

	foreach_ptr(ThriftMember, field, wanted->members)
	{
		ValueKind kind = fields[field->slot].kind;

		present += kind != VALUE_ABSENT;
		if (field->requiredness == REQUIREDNESS_REQUIRED && kind == VALUE_NULL)
			return fail_reader(reader,
							   "The reader requires a field that is missing.") ||
				   binary_failed_in(&reader->in, &field->name);
	}
	return !wanted->is_union || (present == known && known <= 1) ||
		   fail_reader(reader, "The reader's union cannot hold what was written.");
}

static inline bool
read_fields(ThriftReader *reader, const ThriftType *written, const ThriftType *wanted,
			Value *fields, Attendance *attendance, int64 *known)
{
	for (int64 id = 0;;)
	{
		const uint8 *start = reader->in.at;
		const ThriftMember *source;
		const ThriftMember *target;
		ThriftKind kind;
		bool was_read;

		if (!protocol_field(reader, &id, &kind))
			return false;
		if (kind == THRIFT_NONE)
			return true;
		source = thrift_find_id(written, id);
		if (unlikely(source == NULL))
		{
			if (!protocol_skip(reader, kind))
				return false;
			continue;
		}

		++*known;
		if (source->requiredness == REQUIREDNESS_REQUIRED &&
			!has_come(attendance, source))
		{
			attendance->words[source->required_number / 64] |=
				UINT64CONST(1) << source->required_number % 64;
			attendance->count++;
		}
		target = written == wanted ? source : thrift_find_id(wanted, id);
		if (unlikely(kind != source->type->wire))
			was_read = fail_kind(reader, start, kind, source->type);
		else if (unlikely(target == NULL))
			was_read = protocol_skip(reader, kind);
		else
			was_read =
				read_value(reader, source->type, target->type, &fields[target->slot]);
		if (!was_read)
			return binary_failed_in(&reader->in, &(target ? target : source)->name);
	}
}

static bool
read_struct(ThriftReader *reader, const ThriftType *written, const ThriftType *wanted,
			Value *out)
{
	BinaryReader *in = &reader->in;
	uint64 first_word = 0;
	Attendance attendance = {&first_word};
	int64 known = 0;
	Value *fields;

	if (!binary_enter(in))
		return false;
	fields = tape_record(in->tape, wanted->shape, out);
	if (fields == NULL)
		return fail_too_large(in->failure);
	memcpy(fields, wanted->initial, wanted->count * sizeof(Value));
	if (wanted->is_union)
		out->kind = VALUE_SPARSE_RECORD;
	if (unlikely(written->required_count > 64))
		attendance.words = palloc0((written->required_count / 64 + 1) * sizeof(uint64));

	if (!read_fields(reader, written, wanted, fields, &attendance, &known))
		return false;
	if (attendance.count < written->required_count)
		return fail_missing(reader, written, &attendance);
	if (attendance.words != &first_word)
		pfree(attendance.words);
	if (written->is_union && known > 1)
		return binary_fail(in, in->at - 1, "A union has more than one field.");
	return (written == wanted || reader->for_view ||
			check_resolved(reader, wanted, fields, known)) &&
		   binary_leave(in);
}

void *
thrift_plan(const void *writer, const void *reader, const PlanOptions *options,
			Failure *failure)
{
	ThriftPlan *plan = palloc(sizeof(ThriftPlan));

	*plan = (ThriftPlan){.writer = writer, .reader = reader != NULL ? reader : writer};
	if (options->view == NULL)
		return plan;
	plan->shown = thrift_require_struct(plan->reader, options->view->name, failure);
	foreach_ptr(char, name, options->view->former_names)
		plan->former_names = lappend(plan->former_names, pstrdup(name));
	return plan->shown != NULL ? plan : NULL;
}

/* NULL on failure. */
static const ThriftType *
wanted_struct(const ThriftPlan *plan, const ThriftType *written, Failure *failure)
{
	if (plan->shown == NULL)
		return plan->reader == plan->writer
				   ? written
				   : thrift_require_struct(plan->reader, written->name, failure);
	if (written == plan->shown || strcmp(written->name, plan->shown->name) == 0 ||
		names_include(plan->former_names, written->name))
		return plan->shown;
	fail_other_type(failure, written->name, plan->shown->name);
	return NULL;
}

bool
thrift_decode(const void *opaque, const Payload *payload, Tape *tape, Value *out,
			  Failure *failure)
{
	const ThriftPlan *plan = opaque;
	Payload body = *payload;
	const ThriftType *written = NULL;
	const ThriftType *wanted;
	ThriftReader reader;

	/* A sink's type also says what its bare payloads are. */
	if (plan->shown != NULL && !body.envelope.confluent &&
		body.envelope.type_name == NULL)
		written = thrift_find_struct(plan->writer, plan->shown->name);
	if (written == NULL)
		written = thrift_open_payload(plan->writer, payload, &body, failure);
	wanted = written != NULL ? wanted_struct(plan, written, failure) : NULL;
	if (wanted == NULL)
		return false;
	reader.compact = plan->writer->compact;
	reader.for_view = plan->shown != NULL;
	reader.field_bool = 0;
	binary_begin(&reader.in, "Thrift", &body, tape, failure);
	return binary_finish(&reader.in, read_struct(&reader, written, wanted, out));
}

const char *
thrift_sent_type(const void *opaque, const Payload *payload, const Value *value)
{
	Failure failure;
	Payload body;
	const ThriftType *written = thrift_open_payload(
		((const ThriftPlan *) opaque)->writer, payload, &body, &failure);

	return written != NULL ? written->name : NULL;
}
