/*
 * features.c
 *		How fields and enums behave: by the file's syntax, or by an edition's features.
 *
 * Each feature that changes the data has a twin in proto2 or proto3, and is turned into
 * that here, so that nothing else needs to know of editions. Such a feature is set on
 * the field or enum itself, or on its file; nothing between them may set it.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/protobuf/option.h"

/* The values of google.protobuf.FeatureSet that matter, by their numbers there. */
enum
{
	PRESENCE_IMPLICIT = 2,
	PRESENCE_REQUIRED = 3,
	ENUM_CLOSED = 2,
	REPEATED_PACKED = 1,
	REPEATED_EXPANDED = 2,
	MESSAGE_DELIMITED = 2
};

typedef enum Feature
{
	FIELD_PRESENCE,
	ENUM_TYPE,
	REPEATED_ENCODING,
	MESSAGE_ENCODING,
	UTF8_VALIDATION
} Feature;

#define ON(kind) (1 << ELEMENT_##kind)

static const struct FeatureInfo
{
	const char *name;
	const char *values[3]; /* numbered from 1 */
	int targets;           /* besides the file */
	ProtoEdition since;
} features[] = {
	[FIELD_PRESENCE] = {"field_presence",
						{"EXPLICIT", "IMPLICIT", "LEGACY_REQUIRED"},
						ON(FIELD)},
	[ENUM_TYPE] = {"enum_type", {"OPEN", "CLOSED"}, ON(ENUM)},
	[REPEATED_ENCODING] = {"repeated_field_encoding",
						   {"PACKED", "EXPANDED"},
						   ON(FIELD)},
	[MESSAGE_ENCODING] = {"message_encoding",
						  {"LENGTH_PREFIXED", "DELIMITED"},
						  ON(FIELD)},
	[UTF8_VALIDATION] = {"utf8_validation", {NULL, "VERIFY", "NONE"}, ON(FIELD)},
	{"json_format", {NULL}, ON(MESSAGE) | ON(ENUM)},
	{"enforce_naming_style", {NULL}, ~0, EDITION_2024},
	{"default_symbol_visibility", {NULL}, 0, EDITION_2024},
};

StaticAssertDecl(UTF8_VALIDATION == PROTO_DATA_FEATURES,
				 "a file keeps those before this one");

static bool
is_named(const ProtoOption *option, const char *name)
{
	return !option->custom && option->name != NULL && strcmp(option->name, name) == 0;
}

/* The value that the element itself gives the feature, or NULL. */
static const char *
written_value(const ProtoElement *element, const struct FeatureInfo *feature)
{
	foreach_ptr(ProtoOption, option, element->options)
	{
		if (!is_named(option, "features"))
			continue;
		foreach_ptr(ProtoOption, item, option->items)
		{
			if (is_named(item, feature->name))
				return item->text;
		}
	}
	return NULL;
}

/* Its number, or 0. Within braces a value may be written as that. */
static int
own_value(const ProtoElement *element, Feature feature)
{
	const struct FeatureInfo *info = &features[feature];
	const char *word = written_value(element, info);

	for (int i = 0; word != NULL && i < (int) lengthof(info->values); i++)
	{
		if (info->values[i] != NULL &&
			(strcmp(word, info->values[i]) == 0 || strtol(word, NULL, 0) == i + 1))
			return i + 1;
	}
	return 0;
}

/* 0 stands for the default of both editions, which is always the first value. */
static int
value_of(const ProtoElement *element, Feature feature)
{
	int own = own_value(element, feature);

	return own != 0 ? own : element->file->features[feature];
}

/* protoc copies a map's features to its key and value, where they change nothing. */
static bool
is_in_map_entry(const ProtoElement *element)
{
	return element->scope->kind == ELEMENT_MESSAGE &&
		   ((const ProtoMessage *) element->scope)->map_entry;
}

static void
apply_to_field(ProtoField *field)
{
	const ProtoElement *element = &field->element;
	int presence;

	CHECK_FOR_INTERRUPTS();
	if (element->file->edition == EDITION_NONE)
	{
		field->packed = proto_can_pack(field) &&
						option_flag(element, "packed", element->file->proto3);
		return;
	}
	if (is_in_map_entry(element))
		return;

	field->packed = proto_can_pack(field) &&
					value_of(element, REPEATED_ENCODING) != REPEATED_EXPANDED;
	if (field->message != NULL && !field->message->map_entry &&
		value_of(element, MESSAGE_ENCODING) == MESSAGE_DELIMITED)
		field->type = PROTO_GROUP;
	if (field->label == LABEL_REPEATED || field->oneof != NULL)
		return;
	presence = value_of(element, FIELD_PRESENCE);
	if (presence == PRESENCE_REQUIRED)
		field->label = LABEL_REQUIRED;
	else if (presence != PRESENCE_IMPLICIT)
		field->label = LABEL_OPTIONAL;
}

void
protobuf_apply_features(const ProtoSchema *schema, const List *files)
{
	foreach_ptr(ProtoFile, file, files)
	{
		for (int feature = 0; feature < PROTO_DATA_FEATURES; feature++)
			file->features[feature] = own_value(&file->element, feature);
	}
	foreach_ptr(ProtoEnum, enumeration, schema->enums)
	{
		const ProtoFile *file = enumeration->element.file;

		enumeration->closed =
			file->edition != EDITION_NONE
				? value_of(&enumeration->element, ENUM_TYPE) == ENUM_CLOSED
				: !file->proto3;
	}
	foreach_ptr(ProtoField, field, schema->fields)
		apply_to_field(field);
	foreach_ptr(ProtoMessage, message, schema->messages)
	{
		foreach_ptr(ProtoField, field, message->members)
		{
			if (field->label == LABEL_REQUIRED && field->extendee == NULL)
				message->required = lappend(message->required, field);
		}
	}
}

static bool
holds_strings(const ProtoField *field)
{
	if (proto_is_map(field))
		return proto_member(field->message, ENTRY_KEY)->type == PROTO_STRING ||
			   proto_member(field->message, ENTRY_VALUE)->type == PROTO_STRING;
	return field->type == PROTO_STRING;
}

static const char *
presence_flaw(const ProtoField *field)
{
	int presence = own_value(&field->element, FIELD_PRESENCE);
	bool is_implicit = field->label != LABEL_REPEATED && !proto_has_presence(field) &&
					   value_of(&field->element, FIELD_PRESENCE) == PRESENCE_IMPLICIT;

	if (presence != 0 && (field->label == LABEL_REPEATED || field->oneof != NULL ||
						  field->extendee != NULL))
		return "Repeated fields, members of a oneof and extensions cannot set field_presence.";
	if (presence == PRESENCE_IMPLICIT && field->message != NULL)
		return "A message field cannot have implicit presence.";
	if (is_implicit && field->default_value != NULL)
		return "A field with implicit presence cannot have a default value.";
	if (is_implicit && field->enumeration != NULL && field->enumeration->closed)
		return "A field with implicit presence must have an open enum.";
	return NULL;
}

static const char *
field_flaw(const ProtoField *field)
{
	const ProtoElement *element = &field->element;
	int encoding = own_value(element, REPEATED_ENCODING);

	foreach_ptr(ProtoOption, option, element->options)
	{
		if (is_named(option, "packed"))
			return "In an edition, features.repeated_field_encoding replaces \"packed\".";
	}
	if (encoding != 0 && field->label != LABEL_REPEATED)
		return "Only repeated fields can set repeated_field_encoding.";
	if (encoding == REPEATED_PACKED && !proto_can_pack(field))
		return "Only repeated numbers, booleans and enums can be packed.";
	if (own_value(element, UTF8_VALIDATION) != 0 && !holds_strings(field))
		return "Only string fields can set utf8_validation.";
	if (own_value(element, MESSAGE_ENCODING) != 0 &&
		(field->message == NULL || proto_is_map(field)))
		return "Only message fields can set message_encoding.";
	return presence_flaw(field);
}

const char *
protobuf_feature_flaw(const ProtoElement *element)
{
	ProtoEdition edition = element->file->edition;

	for (const struct FeatureInfo *feature = features;
		 feature < features + lengthof(features); feature++)
	{
		const char *word = written_value(element, feature);

		if (word == NULL)
			continue;
		if (edition == EDITION_NONE)
			return "Features are allowed only in an edition.";
		if (edition < feature->since)
			return psprintf("Feature %s needs a later edition.", feature->name);
		if (element->kind != ELEMENT_FILE && !(feature->targets & 1 << element->kind))
			return psprintf("Feature %s cannot be set here.", feature->name);
		if (strcmp(word, "0") == 0 || strstr(word, "_UNKNOWN") != NULL)
			return psprintf("Feature %s cannot be %s.", feature->name, word);
	}
	if (element->kind == ELEMENT_FILE &&
		own_value(element, FIELD_PRESENCE) == PRESENCE_REQUIRED)
		return "Fields cannot be required by default.";
	return element->kind == ELEMENT_FIELD && edition != EDITION_NONE &&
				   !is_in_map_entry(element)
			   ? field_flaw((const ProtoField *) element)
			   : NULL;
}
