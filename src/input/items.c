/*
 * items.c
 *		Walking the arrays and objects of a jsonb value.
 *
 * Unlike a JsonbIterator, this allocates nothing, and lets the caller come back
 * to a container as often as it likes.
 */
#include "postgres.h"

#include "input/input.h"
#include "support/compat.h"

void
input_root(const Jsonb *jsonb, JsonbValue *out)
{
	JsonbContainer *root = unconstify(JsonbContainer *, &jsonb->root);

	out->type = jbvBinary;
	out->val.binary.data = root;
	out->val.binary.len = (int) (VARSIZE(jsonb) - VARHDRSZ);
	if (JsonContainerIsScalar(root))
	{
		InputItems only;

		input_elements(out, &only);
		input_next(&only, out);
	}
}

uint32
input_elements(const JsonbValue *array, InputItems *elements)
{
	const JsonbContainer *container = array->val.binary.data;
	uint32 count = JsonContainerSize(container);

	elements->entry = container->children;
	elements->base = (const char *) (container->children + count);
	elements->offset = 0;
	return count;
}

uint32
input_members(const JsonbValue *object, InputItems *keys, InputItems *values)
{
	const JsonbContainer *container = object->val.binary.data;
	uint32 count = JsonContainerSize(container);

	keys->entry = container->children;
	values->entry = keys->entry + count;
	keys->base = values->base = (const char *) (values->entry + count);
	keys->offset = 0;
	values->offset = getJsonbOffset(container, (int) count);
	return count;
}

void
input_next(InputItems *items, JsonbValue *out)
{
	input_read(items, input_pass(items), out);
}

const char *
input_describe(const JsonbValue *value)
{
	switch (value->type)
	{
		case jbvNull:
			return "null";
		case jbvBool:
			return "a boolean";
		case jbvNumeric:
			return "a number";
		case jbvString:
			return "a string";
		default:
			return input_is_array(value) ? "an array" : "an object";
	}
}

bool
fail_expected(Failure *failure, const char *expected, const JsonbValue *found)
{
	return fail(failure, ERRCODE_INVALID_PARAMETER_VALUE, "expected %s, found %s",
				expected, input_describe(found));
}
