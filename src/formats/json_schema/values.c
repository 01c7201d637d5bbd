/*
 * values.c
 *		Equality and arithmetic on jsonb values, as JSON Schema means them.
 *
 * jsonb's own comparison would sort strings by the database's collation, which is
 * slow, and allocates for every container.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/fmgrprotos.h"

#include "formats/json_schema/values.h"
#include "input/input.h"
#include "output/jsonb.h"

/* That takes 128 MB, and the longest array without repeats needs only a few rounds. */
#define MAX_SORTED_AT_ONCE (1 << 22)

int
number_compare(Numeric a, Numeric b)
{
	return DatumGetInt32(
		DirectFunctionCall2(numeric_cmp, NumericGetDatum(a), NumericGetDatum(b)));
}

bool
number_is_multiple(Numeric number, Numeric divisor)
{
	Numeric remainder = numeric_mod_opt_error(number, divisor, NULL);
	Numeric zero = int64_to_numeric(0);
	bool is_multiple = number_compare(remainder, zero) == 0;

	pfree(remainder);
	pfree(zero);
	return is_multiple;
}

bool
number_is_integer(Numeric number, bool by_spelling)
{
	PGFunction scale = by_spelling ? numeric_scale : numeric_min_scale;

	return DatumGetInt32(DirectFunctionCall1(scale, NumericGetDatum(number))) == 0;
}

/* Equal headers mean one kind and size, and equal objects store keys in one order. */
static int
compare_containers(const JsonbValue *a, const JsonbValue *b)
{
	uint32 a_header = a->val.binary.data->header;
	uint32 b_header = b->val.binary.data->header;
	InputItems a_items;
	InputItems b_items;
	InputItems unused;
	uint32 count;
	int order = 0;

	if (a_header != b_header)
		return a_header < b_header ? -1 : 1;
	check_stack_depth();

	if (input_is_array(a))
	{
		count = input_elements(a, &a_items);
		input_elements(b, &b_items);
	}
	else
	{
		/* The values follow the keys. */
		count = 2 * input_members(a, &a_items, &unused);
		input_members(b, &b_items, &unused);
	}
	while (order == 0 && count-- > 0)
	{
		JsonbValue a_item;
		JsonbValue b_item;

		CHECK_FOR_INTERRUPTS();
		input_next(&a_items, &a_item);
		input_next(&b_items, &b_item);
		order = values_compare(&a_item, &b_item);
	}
	return order;
}

int
values_compare(const JsonbValue *a, const JsonbValue *b)
{
	if (a->type != b->type)
		return a->type < b->type ? -1 : 1;
	switch (a->type)
	{
		case jbvString:
			return compare_jsonb_keys(a->val.string.val, a->val.string.len,
									  b->val.string.val, b->val.string.len);
		case jbvNumeric:
			return number_compare(a->val.numeric, b->val.numeric);
		case jbvBool:
			return a->val.boolean - b->val.boolean;
		case jbvBinary:
			return compare_containers(a, b);
		default:
			return 0;
	}
}

static int
compare_elements(const void *a, const void *b)
{
	return values_compare(a, b);
}

#define ST_SORT sort_values
#define ST_ELEMENT_TYPE JsonbValue
#define ST_COMPARE(a, b) values_compare(a, b)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static ValueSet
take_sorted(InputItems *elements, uint32 count)
{
	ValueSet set = {palloc_extended(count * sizeof(JsonbValue), MCXT_ALLOC_HUGE),
					count};

	for (uint32 i = 0; i < count; i++)
		input_next(elements, &set.values[i]);
	sort_values(set.values, count);
	return set;
}

ValueSet
value_set_from_array(const JsonbValue *array)
{
	InputItems elements;
	uint32 count = input_elements(array, &elements);

	return take_sorted(&elements, count);
}

bool
value_set_contains(const ValueSet *set, const JsonbValue *value)
{
	return bsearch(value, set->values, set->count, sizeof(JsonbValue),
				   compare_elements) != NULL;
}

/* Whether a value is in the set twice, or is also among the next count elements. */
static bool
set_has_repeats(const ValueSet *set, InputItems elements, uint32 count)
{
	for (uint32 i = 1; i < set->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (values_compare(&set->values[i - 1], &set->values[i]) == 0)
			return true;
	}
	while (count-- > 0)
	{
		JsonbValue later;

		CHECK_FOR_INTERRUPTS();
		input_next(&elements, &later);
		if (value_set_contains(set, &later))
			return true;
	}
	return false;
}

bool
array_has_repeats(const JsonbValue *array)
{
	InputItems elements;
	uint32 left = input_elements(array, &elements);
	bool repeats = false;

	while (left > 0 && !repeats)
	{
		ValueSet set = take_sorted(&elements, Min(left, MAX_SORTED_AT_ONCE));

		left -= set.count;
		repeats = set_has_repeats(&set, elements, left);
		pfree(set.values);
	}
	return repeats;
}
