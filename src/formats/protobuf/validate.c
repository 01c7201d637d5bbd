/*
 * validate.c
 *		The rules of the language that nothing here depends on.
 *
 * A new schema must keep them all the same, because clients' libraries refuse to load
 * one that does not.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/protobuf/option.h"

/* The numbers that Protobuf keeps for itself. */
#define FIRST_INTERNAL_NUMBER 19000
#define LAST_INTERNAL_NUMBER 19999

/* Orders a name or a number against ranges that do not overlap. */
static int
compare_to_range(const void *key, const void *item)
{
	const ProtoRange *sought = key;
	const ProtoRange *range = item;

	if (sought->name == NULL && range->name == NULL && sought->first >= range->first &&
		sought->first <= range->last)
		return 0;
	return proto_compare_ranges(sought, range);
}

static bool
ranges_hold(const List *sorted, const char *name, int32 number)
{
	ProtoRange sought = {.name = name, .first = number};

	return proto_search(sorted, &sought, compare_to_range) != NULL;
}

static bool
check_ranges(const ProtoElement *owner, const List *sorted, Failure *failure)
{
	int64 next = owner->kind == ELEMENT_ENUM ? PG_INT32_MIN : 1;

	foreach_ptr(ProtoRange, range, sorted)
	{
		if (range->name != NULL)
			break;
		if (range->first < next || range->last < range->first)
			return fail_element(
				failure, owner,
				psprintf("The range %d to %d is empty, out of bounds or "
						 "overlaps another.",
						 range->first, range->last));
		next = (int64) range->last + 1;
	}
	return true;
}

static bool
check_unreserved(const ProtoElement *element, int32 number, const List *sorted,
				 Failure *failure)
{
	CHECK_FOR_INTERRUPTS();
	if (ranges_hold(sorted, NULL, number))
		return fail_element(failure, element,
							psprintf("Number %d is reserved.", number));
	if (ranges_hold(sorted, element->name, 0))
		return fail_element(failure, element,
							psprintf("The name \"%s\" is reserved.", element->name));
	return true;
}

static bool
check_message(const ProtoMessage *message, Failure *failure)
{
	List *taken =
		proto_sorted(list_concat_copy(message->reserved, message->extension_ranges),
					 proto_compare_ranges);

	if (message->element.file->proto3 && message->extension_ranges != NIL)
		return fail_element(failure, &message->element,
							"Extension ranges are not allowed in proto3.");
	if (!check_ranges(&message->element, taken, failure))
		return false;
	foreach_ptr(ProtoField, field, message->fields)
	{
		if (!check_unreserved(&field->element, field->number, taken, failure))
			return false;
	}
	return true;
}

/* What is wrong with a field, or NULL. */
static const char *
field_flaw(const ProtoSchema *schema, const ProtoField *field)
{
	const ProtoOption *value = field->default_value;
	bool proto3 = field->element.file->proto3;
	uint64 bits;

	if (field->number >= FIRST_INTERNAL_NUMBER && field->number <= LAST_INTERNAL_NUMBER)
		return psprintf("Numbers %d to %d are reserved for Protobuf itself.",
						FIRST_INTERNAL_NUMBER, LAST_INTERNAL_NUMBER);
	if (field->extendee != NULL &&
		!ranges_hold(field->owner->sorted_extension_ranges, NULL, field->number))
		return psprintf("\"%s\" does not declare %d as an extension number.",
						field->extendee, field->number);
	if (proto3 && field->label == LABEL_REQUIRED)
		return "Required fields are not allowed in proto3.";
	if (proto3 && field->type == PROTO_GROUP)
		return "Groups are not allowed in proto3.";
	if (!proto_can_pack(field) && option_flag(&field->element, "packed", false))
		return "Only repeated numbers, booleans and enums can be packed.";

	if (value == NULL)
		return NULL;
	if (proto3)
		return "Default values are not allowed in proto3.";
	if (field->label == LABEL_REPEATED || field->message != NULL)
		return "Repeated fields and messages cannot have a default value.";
	if (value->kind == OPTION_WORD &&
		!option_word_to_bits(schema, field, value->text, &bits))
		return psprintf("The default %s is not a value of the field's type.",
						value->text);
	return NULL;
}

/* As in C++, the names of an enum's values belong to the scope around the enum. */
static bool
check_value_name(ProtoSchema *schema, ProtoEnumValue *value, Failure *failure)
{
	const ProtoElement *scope = value->element.scope->scope;
	const char *name = value->element.name;

	if (proto_symbol_find(schema, scope, name, strlen(name)) == NULL &&
		proto_symbol_add(schema, &scope->name, name, value) == value)
		return true;
	fail_element(failure, &value->element,
				 psprintf("\"%s\" is already defined.", name));
	return failure_hint(failure, "An enum's values share one scope with all that is "
								 "declared beside the enum.");
}

static bool
check_enum(ProtoSchema *schema, const ProtoEnum *enumeration, Failure *failure)
{
	const ProtoElement *element = &enumeration->element;
	List *reserved = proto_sorted(enumeration->reserved, proto_compare_ranges);
	bool allow_alias = option_flag(element, "allow_alias", false);

	if (enumeration->values == NIL)
		return fail_element(failure, element, "An enum needs at least one value.");
	if (!enumeration->closed &&
		((ProtoEnumValue *) linitial(enumeration->values))->number != 0)
		return fail_element(failure, linitial(enumeration->values),
							element->file->proto3
								? "The first value of an enum must be zero in proto3."
								: "The first value of an open enum must be zero.");
	if (!check_ranges(element, reserved, failure))
		return false;

	foreach_ptr(ProtoEnumValue, value, enumeration->values)
	{
		if (!check_unreserved(&value->element, value->number, reserved, failure) ||
			!check_value_name(schema, value, failure))
			return false;
		if (!allow_alias && proto_find_enum_value(enumeration, value->number) != value)
			return fail_element(
				failure, &value->element,
				psprintf("Number %d is already used, and the enum lacks "
						 "\"option allow_alias = true\".",
						 value->number));
	}
	return true;
}

bool
protobuf_validate(ProtoSchema *schema, Failure *failure)
{
	const ProtoFile *file = schema->file;
	OptionTypes types = {.schema = schema};

	if (list_length(schema->elements) == 1 && file->syntax == NULL &&
		file->package == NULL && file->imports == NIL && file->element.options == NIL)
		return fail_element(failure, &file->element, "The schema is empty.");

	foreach_ptr(ProtoElement, element, schema->elements)
	{
		const char *flaw = options_flaw(&types, element);

		CHECK_FOR_INTERRUPTS();
		if (flaw == NULL)
			flaw = protobuf_feature_flaw(element);
		if (flaw == NULL && element->kind == ELEMENT_FIELD)
			flaw = field_flaw(schema, (ProtoField *) element);
		if (flaw != NULL)
			return fail_element(failure, element, flaw);
		if (element->kind == ELEMENT_MESSAGE &&
			!check_message((ProtoMessage *) element, failure))
			return false;
		if (element->kind == ELEMENT_ENUM &&
			!check_enum(schema, (ProtoEnum *) element, failure))
			return false;
	}
	return true;
}
