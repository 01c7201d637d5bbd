/*
 * datum.c
 *		Values as composites and arrays.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "output/datum_target.h"
#include "output/jsonb.h"

/*
 * A kind that never leaves this file: bytes and length are a container within jsonb.
 * As a VALUE_JSONB it would be a copy, which each level of a row would hold again.
 */
#define VALUE_INNER_JSONB (VALUE_ABSENT + 1)

/* The server reads a literal of an array or a row in tens of times its size. */
#define MAX_LITERAL_BYTES (8 * 1024 * 1024)

/*
 * An array under construction. accumArrayResult() would keep each element apart until
 * the end, in up to ten times the memory.
 */
typedef struct ArrayFill
{
	DatumTarget *target;
	Size held;              /* by the rows and arrays around it */
	StringInfoData data;    /* the elements as an array stores them */
	StringInfoData present; /* its null bitmap */
	int count;
	bool has_nulls;
	MemoryContext scratch; /* for converting one element */
	int rank;
	int lengths[MAXDIM];
} ArrayFill;

static const Value null_value = {.kind = VALUE_NULL};

DatumTarget *
datum_target_make(Oid type, int32 typmod)
{
	DatumTarget *target = palloc0(sizeof(DatumTarget));
	Oid element;

	check_stack_depth();
	target->context = CurrentMemoryContext;
	target->typmod = typmod;
	target->type = getBaseTypeAndTypmod(type, &target->typmod);
	target->domain = target->type == type ? InvalidOid : type;
	get_typlenbyvalalign(target->type, &target->length, &target->by_value,
						 &target->alignment);
	datum_input_prepare(target);

	/* int2vector and oidvector have elements too, but a stricter layout. */
	element = get_element_type(target->type);
	if (OidIsValid(element) && get_array_type(element) == target->type)
		target->element = datum_target_make(element, target->typmod);
	else if (type_is_rowtype(target->type))
	{
		target->row = palloc0(sizeof(RowLayout));
		target->row->context =
			AllocSetContextCreate(target->context, "row layout", ALLOCSET_SMALL_SIZES);
	}
	return target;
}

DatumColumn
datum_column_make(const char *field, Oid type, int32 typmod)
{
	return (DatumColumn){.target = datum_target_make(type, typmod),
						 .field = field,
						 .field_length = strlen(field)};
}

void
datum_target_refuse_rounding(DatumTarget *target)
{
	for (; target != NULL; target = target->element)
		target->exact = target->type == FLOAT4OID || target->type == DATEOID ||
						target->type == INT4OID || target->type == INT8OID;
}

MemoryContext
datum_begin_scratch(void)
{
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "conversion",
												  ALLOCSET_DEFAULT_SIZES);

	MemoryContextSwitchTo(scratch);
	return scratch;
}

bool
datum_end_scratch(MemoryContext scratch, bool converted, const DatumTarget *target,
				  Datum *out)
{
	MemoryContextSwitchTo(MemoryContextGetParent(scratch));
	if (!converted)
		return false;
	if (out != NULL)
		*out = datumCopy(*out, target->by_value, target->length);
	MemoryContextDelete(scratch);
	return true;
}

/* JsonbValueToJsonb() would take over a kilobyte for each. */
static Jsonb *
number_to_jsonb(Numeric number)
{
	Size length = VARSIZE_ANY(number);
	Size size = offsetof(Jsonb, root.children) + sizeof(JEntry) + length;
	Jsonb *jsonb = palloc(size);

	SET_VARSIZE(jsonb, size);
	jsonb->root.header = JB_FARRAY | JB_FSCALAR | 1;
	jsonb->root.children[0] = jsonb_entry(0, JENTRY_ISNUMERIC, length, length);
	memcpy(&jsonb->root.children[1], number, length);
	return jsonb;
}

static Value
copy_inner_jsonb(const Value *inner)
{
	return (Value){
		.kind = VALUE_JSONB,
		.jsonb = (Jsonb *) cstring_to_text_with_len(inner->bytes, (int) inner->length)};
}

static Value
value_from_jsonb(JsonbValue *item)
{
	switch (item->type)
	{
		case jbvNull:
			return null_value;
		case jbvBool:
			return (Value){.kind = item->val.boolean ? VALUE_TRUE : VALUE_FALSE};
		case jbvString:
			return (Value){.kind = VALUE_STRING,
						   .bytes = item->val.string.val,
						   .length = (uint32) item->val.string.len};
		case jbvNumeric:
			return (Value){.kind = VALUE_JSONB,
						   .jsonb = number_to_jsonb(item->val.numeric)};
		default:
			return (Value){.kind = VALUE_INNER_JSONB,
						   .bytes = (const char *) item->val.binary.data,
						   .length = (uint32) item->val.binary.len};
	}
}

/*
 * Opens the outermost level of jsonb, so that one walk serves every format.
 * Any other value is returned as it is.
 */
static Value
unpack(const Value *value)
{
	JsonbContainer *root;
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue item;
	Value list = {0};

	if (value->kind == VALUE_JSONB)
		root = unconstify(JsonbContainer *, &value->jsonb->root);
	else if (value->kind == VALUE_INNER_JSONB)
		root = (JsonbContainer *) value->bytes;
	else
		return *value;
	if (JsonbExtractScalar(root, &item))
		return value_from_jsonb(&item);

	list.kind = JsonContainerIsObject(root) ? VALUE_MAP : VALUE_ARRAY;
	list.items = palloc_extended(sizeof(Value) * JsonContainerSize(root) *
									 (list.kind == VALUE_MAP ? 2 : 1),
								 MCXT_ALLOC_HUGE);
	iterator = JsonbIteratorInit(root);
	while ((token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		if (token == WJB_KEY || token == WJB_VALUE || token == WJB_ELEM)
			list.items[list.length++] = value_from_jsonb(&item);
	}
	return list;
}

bool
value_as_object(const Value *value, Value *object, Failure *failure)
{
	*object = unpack(value);
	if (value->kind == VALUE_JSONB && object->kind == VALUE_MAP)
	{
		for (uint32 i = 1; i < object->length; i += 2)
		{
			if (object->items[i].kind == VALUE_INNER_JSONB)
				object->items[i] = copy_inner_jsonb(&object->items[i]);
		}
	}
	if (likely(object->kind == VALUE_RECORD || object->kind == VALUE_SPARSE_RECORD ||
			   object->kind == VALUE_MAP))
		return true;
	fail(failure, ERRCODE_INVALID_PARAMETER_VALUE, "value does not fit a row");
	failure->has_path = true;
	return failure_detail(failure, "Only a record, map or object does.");
}

static bool
is_field(const DatumColumn *column, const char *name, Size length)
{
	return length == column->field_length && memcmp(name, column->field, length) == 0;
}

const Value *
datum_find_field(const Value *object, DatumColumn *column)
{
	const RecordShape *shape;
	int slot = column->last_slot;

	if (object->kind == VALUE_MAP)
	{
		/* Backwards, because the last of equal keys wins. */
		for (uint32 end = object->length; end > 0; end -= 2)
		{
			const Value *key = &object->items[end - 2];

			if (is_field(column, key->bytes, key->length))
				return key + 1;
		}
		return NULL;
	}

	shape = object->record->shape;
	if (slot >= shape->count ||
		!is_field(column, shape->names[slot], shape->name_lengths[slot]))
	{
		slot = record_shape_find(shape, column->field, column->field_length);
		if (slot < 0)
			return NULL;
		column->last_slot = slot;
	}
	return object->record->fields[slot].kind == VALUE_ABSENT
			   ? NULL
			   : &object->record->fields[slot];
}

void
value_map_to_record(Value *map, const RecordShape *shape)
{
	RecordValue *record = palloc(sizeof(RecordValue) + sizeof(Value) * shape->count);

	record->shape = shape;
	for (int slot = 0; slot < shape->count; slot++)
		record->fields[slot] = (Value){.kind = VALUE_ABSENT};
	for (const Value *key = map->items; key < map->items + map->length; key += 2)
	{
		int slot = record_shape_find(shape, key->bytes, key->length);

		CHECK_FOR_INTERRUPTS();
		if (slot >= 0)
			record->fields[slot] = key[1];
	}
	*map = (Value){.kind = VALUE_SPARSE_RECORD, .record = record};
}

bool
datum_count_size(Size *held, const DatumTarget *target, NullableDatum datum,
				 Failure *failure)
{
	if (!datum.isnull && target->length == -1)
		*held += datumGetSize(datum.value, false, -1);
	else
		*held += Max(target->length, (int) sizeof(int32));
	return likely(*held <= MAX_RESULT_BYTES) || fail_too_large(failure);
}

/* With has_base, a column whose field is missing keeps what values and nulls hold. */
static bool
value_to_columns(const Value *value, const RowLayout *row, Size held, bool has_base,
				 Datum *values, bool *nulls, Failure *failure)
{
	int count = row->descriptor->natts;
	Value object;

	check_stack_depth();
	if (!value_as_object(value, &object, failure))
		return false;
	if (object.kind == VALUE_MAP && row->shape != NULL)
		value_map_to_record(&object, row->shape);

	for (int i = 0; i < count; i++)
	{
		DatumColumn *column = &row->columns[i];
		NullableDatum datum = {.isnull = true};
		const Value *field;

		CHECK_FOR_INTERRUPTS();
		if (column->target != NULL)
		{
			field = datum_find_field(&object, column);
			if (has_base && field == NULL)
				continue;
			if (has_base)
				datum = (NullableDatum){.value = values[i], .isnull = nulls[i]};

			/* A missing field is converted too, as a domain may refuse NULL. */
			if (!value_to_datum(field ? field : &null_value, column->target, held,
								&datum, failure) ||
				!datum_count_size(&held, column->target, datum, failure))
				return failure_in_field(failure, column->field, column->field_length);
		}
		values[i] = datum.value;
		nulls[i] = datum.isnull;
	}
	return true;
}

/* A row type can be altered between calls, and a record can have any type. */
static void
update_layout(RowLayout *row, Oid type, int32 typmod)
{
	uint64 identifier = assign_record_type_identifier(type, typmod);
	MemoryContext caller;
	const char **names;
	int count;

	if (identifier == row->identifier)
		return;

	row->identifier = 0;
	MemoryContextReset(row->context);
	caller = MemoryContextSwitchTo(row->context);
	row->descriptor = lookup_rowtype_tupdesc_copy(type, typmod);
	count = row->descriptor->natts;
	row->columns = palloc0(sizeof(DatumColumn) * count);
	names = (const char **) palloc(sizeof(char *) * count);
	for (int i = 0; i < count; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(row->descriptor, i);

		names[i] = NameStr(attribute->attname);
		if (!attribute->attisdropped)
			row->columns[i] =
				datum_column_make(names[i], attribute->atttypid, attribute->atttypmod);
	}
	row->shape = count > FEW_COLUMNS
					 ? record_shape_make(names, count, palloc(sizeof(int) * count))
					 : NULL;
	MemoryContextSwitchTo(caller);
	row->identifier = identifier;
}

/* A row within a result frees its columns, or each level would keep a copy of them. */
static bool
as_composite(const Value *value, DatumTarget *target, Size held, NullableDatum *out,
			 Failure *failure)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext scratch = held > 0 ? datum_begin_scratch() : NULL;
	RowLayout *row = target->row;
	HeapTupleData base = {0};
	Datum *values;
	bool *nulls;
	bool fits;
	int count;

	if (!out->isnull)
	{
		base.t_data = DatumGetHeapTupleHeader(out->value);
		base.t_len = HeapTupleHeaderGetDatumLength(base.t_data);
		update_layout(row, HeapTupleHeaderGetTypeId(base.t_data),
					  HeapTupleHeaderGetTypMod(base.t_data));
	}
	else
		update_layout(row, target->type, target->typmod);

	count = row->descriptor->natts;
	values = palloc(sizeof(Datum) * count);
	nulls = palloc(sizeof(bool) * count);
	if (!out->isnull)
		heap_deform_tuple(&base, row->descriptor, values, nulls);
	fits = value_to_columns(value, row, held + SizeofHeapTupleHeader, !out->isnull,
							values, nulls, failure);
	MemoryContextSwitchTo(caller);
	if (!fits)
		return false;
	out->value = HeapTupleGetDatum(heap_form_tuple(row->descriptor, values, nulls));
	if (scratch != NULL)
		MemoryContextDelete(scratch);
	return true;
}

static bool
store_element(ArrayFill *fill, Datum value, Failure *failure)
{
	const DatumTarget *element = fill->target->element;
	Size size;
	Size padded;
	char *place;

	if (element->length == -1)
		value = PointerGetDatum(PG_DETOAST_DATUM(value));
	size = att_addlength_datum((Size) 0, element->length, value);
	padded = att_align_nominal(size, element->alignment);
	if (unlikely(fill->held + fill->data.len + padded > MAX_RESULT_BYTES))
		return fail_too_large(failure);

	enlargeStringInfo(&fill->data, (int) padded);
	place = fill->data.data + fill->data.len;
	if (element->by_value)
		store_att_byval(place, value, element->length);
	else
		memcpy(place, DatumGetPointer(value), size);
	memset(place + size, 0, padded - size);
	fill->data.len += (int) padded;
	return true;
}

/* A failure is left in the scratch context. */
static bool
add_element(ArrayFill *fill, const Value *value, Failure *failure)
{
	DatumTarget *element = fill->target->element;
	MemoryContext caller = MemoryContextSwitchTo(fill->scratch);
	NullableDatum datum = {.isnull = true};
	bool fits =
		value_to_datum(value, element, fill->held + fill->data.len, &datum, failure) &&
		(datum.isnull || store_element(fill, datum.value, failure));

	MemoryContextSwitchTo(caller);
	if (!fits)
		return false;
	if (fill->count % BITS_PER_BYTE == 0)
		appendStringInfoChar(&fill->present, 0);
	if (!datum.isnull)
		((uint8 *) fill->present.data)[fill->count / BITS_PER_BYTE] |=
			1 << fill->count % BITS_PER_BYTE;
	fill->has_nulls |= datum.isnull;
	fill->count++;
	MemoryContextReset(fill->scratch);
	return true;
}

static bool
fill_dimension(ArrayFill *fill, const Value *value, int dimension, Failure *failure)
{
	Value list = unpack(value);

	if (list.kind != VALUE_ARRAY || list.length != (uint32) fill->lengths[dimension])
	{
		fail_misfit(failure, ERRCODE_INVALID_TEXT_REPRESENTATION, fill->target);
		return failure_detail(failure, "Nested arrays must have matching dimensions.");
	}

	for (uint32 i = 0; i < list.length; i++)
	{
		const Value *item = &list.items[i];

		CHECK_FOR_INTERRUPTS();
		if (dimension + 1 < fill->rank
				? !fill_dimension(fill, item, dimension + 1, failure)
				: !add_element(fill, item, failure))
			return failure_in_element(failure, i);
	}
	return true;
}

/* Puts a header in front of the elements, in their own allocation. */
static ArrayType *
finish_array(ArrayFill *fill)
{
	const DatumTarget *element = fill->target->element;
	int rank = fill->count > 0 ? fill->rank : 0;
	Size header = fill->has_nulls ? ARR_OVERHEAD_WITHNULLS(rank, fill->count)
								  : ARR_OVERHEAD_NONULLS(rank);
	ArrayType *array = repalloc(fill->data.data, header + fill->data.len);

	memmove((char *) array + header, array, fill->data.len);
	memset(array, 0, header);
	SET_VARSIZE(array, header + fill->data.len);
	array->ndim = rank;
	array->elemtype = OidIsValid(element->domain) ? element->domain : element->type;
	for (int i = 0; i < rank; i++)
	{
		ARR_DIMS(array)[i] = fill->lengths[i];
		ARR_LBOUND(array)[i] = 1;
	}
	if (fill->has_nulls)
	{
		array->dataoffset = (int32) header;
		memcpy(ARR_LBOUND(array) + rank, fill->present.data, fill->present.len);
	}
	pfree(fill->present.data);
	return array;
}

static bool
as_array(const Value *list, DatumTarget *target, Size held, Datum *out,
		 Failure *failure)
{
	ArrayFill fill = {.target = target, .held = held};

	if (list->kind != VALUE_ARRAY)
	{
		fail_misfit(failure, ERRCODE_INVALID_TEXT_REPRESENTATION, target);
		return failure_detail(failure, "It is not an array.");
	}

	/* The first element at each level sets the dimensions. */
	for (Value level = *list; level.kind == VALUE_ARRAY;
		 level = level.length > 0 ? unpack(&level.items[0]) : null_value)
	{
		if (fill.rank == MAXDIM)
		{
			fail_misfit(failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED, target);
			return failure_detail(failure, "The limit is %d dimensions.", MAXDIM);
		}
		fill.lengths[fill.rank++] = (int) level.length;
	}

	initStringInfo(&fill.data);
	initStringInfo(&fill.present);
	fill.scratch = AllocSetContextCreate(CurrentMemoryContext, "array element",
										 ALLOCSET_DEFAULT_SIZES);
	if (!fill_dimension(&fill, list, 0, failure))
		return false;
	MemoryContextDelete(fill.scratch);
	*out = PointerGetDatum(finish_array(&fill));
	return true;
}

/* Refuses plain words itself, as these input functions can only raise on version 15. */
static bool
as_literal(const Value *string, DatumTarget *target, Datum *out, Failure *failure)
{
	if (memchr(string->bytes, target->row != NULL ? '(' : '{', string->length) == NULL)
		return fail_misfit(failure, ERRCODE_INVALID_TEXT_REPRESENTATION, target);
	if (string->length > MAX_LITERAL_BYTES)
	{
		fail_misfit(failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED, target);
		return failure_detail(failure, "The limit on a literal is %d MB.",
							  MAX_LITERAL_BYTES >> 20);
	}
	return datum_from_text(string, target, out, failure);
}

/* A composite or an array, from a value that is not null. */
static bool
as_container(const Value *value, DatumTarget *target, Size held, NullableDatum *out,
			 Failure *failure)
{
	Value content = unpack(value);

	if (content.kind == VALUE_JSON_TEXT)
	{
		MemoryContext scratch = datum_begin_scratch();
		Datum parsed;
		bool fits =
			datum_from_scalar(value, datum_target_make(JSONBOID, -1), &parsed,
							  failure) &&
			as_container(&(Value){.kind = VALUE_JSONB, .jsonb = DatumGetJsonbP(parsed)},
						 target, held, out, failure);

		return datum_end_scratch(scratch, fits, target,
								 out->isnull ? NULL : &out->value);
	}
	if (content.kind == VALUE_NULL)
	{
		out->isnull = true;
		return true;
	}

	if (content.kind == VALUE_NUL_STRING)
		return value_check_no_nul(&content, failure);
	if (content.kind == VALUE_STRING)
	{
		if (!as_literal(&content, target, &out->value, failure))
			return false;
	}
	else if (target->row != NULL
				 ? !as_composite(&content, target, held, out, failure)
				 : !as_array(&content, target, held, &out->value, failure))
		return false;
	out->isnull = false;
	return true;
}

bool
value_to_datum(const Value *value, DatumTarget *target, Size held, NullableDatum *out,
			   Failure *failure)
{
	if (value_is_null(value))
		*out = (NullableDatum){.isnull = true};
	else if (target->row != NULL || target->element != NULL)
	{
		if (!as_container(value, target, held, out, failure))
			return false;
	}
	else if (unlikely(value->kind == VALUE_INNER_JSONB))
	{
		Value copy = copy_inner_jsonb(value);

		return value_to_datum(&copy, target, held, out, failure);
	}
	else
	{
		if (!datum_from_scalar(value, target, &out->value, failure))
			return false;
		out->isnull = false;
	}
	return !OidIsValid(target->domain) || datum_check_domain(target, out, failure);
}
