/*
 * lint.c
 *		What will hurt later, as far as one schema shows it.
 */
#include "postgres.h"

#include "formats/avro/lint.h"
#include "formats/avro/names.h"

static void lint_type(Linter *linter, const AvroType *type, const WalkPath *path);

void
lint_report(Linter *linter, LintSeverity severity, const WalkPath *path,
			const char *rule, const char *message)
{
	LintFinding *finding = palloc(sizeof(LintFinding));

	*finding =
		(LintFinding){severity, walk_path_text(&linter->walk, path), rule, message};
	linter->findings = lappend(linter->findings, finding);
}

static void
lint_name(Linter *linter, const char *name, bool dotted, const WalkPath *path)
{
	if (!avro_name_is_valid(name, dotted))
		lint_report(
			linter, LINT_ERROR, path, "INVALID_NAME",
			psprintf("%s is not a valid name. %s", avro_quote(name), AVRO_NAME_RULE));
}

/* Registering takes any string for an enum, but no reader can use such a default. */
static bool
default_is_usable(Linter *linter, const AvroType *type, const JsonNode *value)
{
	const AvroType *plain = avro_without_null(type);

	if (plain->kind == AVRO_KIND_ENUM && value->kind == JSON_KIND_STRING)
		return avro_find_member(plain, value->text, value->length) >= 0;
	return avro_default_fits(&linter->walk, type, value);
}

static void
lint_default(Linter *linter, const AvroField *field, const WalkPath *path)
{
	const AvroType *type = field->type;
	const JsonNode *value = field->default_value;
	bool nullable = type->kind == AVRO_KIND_NULL || avro_null_branch(type) >= 0;

	if (value != NULL && !default_is_usable(linter, type, value))
	{
		lint_report(linter, LINT_ERROR, path, "INVALID_DEFAULT",
					psprintf("The default is not a value of the field's type, %s.",
							 avro_describe(type)));
		return;
	}

	if (value == NULL && nullable)
		lint_report(linter, LINT_WARNING, path, "NULLABLE_WITHOUT_NULL_DEFAULT",
					"The field allows null but has no default, so readers still "
					"require it. Add \"default\": null.");
	else if (value == NULL)
		lint_report(linter, LINT_ADVICE, path, "NO_DEFAULT",
					"The field has no default, so removing it later will break "
					"readers. Make it a union with \"null\", with default null.");
	else if (value->kind != JSON_KIND_NULL && nullable)
		lint_report(linter, LINT_WARNING, path, "NULLABLE_WITHOUT_NULL_DEFAULT",
					"The field allows null but has another default, which hides "
					"whether a value was sent. Make the default null.");
	else if (value->kind != JSON_KIND_NULL)
		lint_report(linter, LINT_ADVICE, path, "NON_NULL_DEFAULT",
					"A reader cannot tell this default from a value that was sent. If "
					"that matters, use a union with \"null\", with default null.");

	if (value != NULL && type->kind == AVRO_KIND_UNION &&
		!avro_default_fits(&linter->walk, type->branches[0], value))
		lint_report(linter, LINT_WARNING, path, "DEFAULT_NOT_FIRST_BRANCH",
					"Older Avro libraries require a union's default to fit its first "
					"branch. Put the default's branch first.");
}

static void
lint_field(Linter *linter, const AvroField *field, const WalkPath *path)
{
	lint_name(linter, field->name, false, path);
	lint_default(linter, field, path);
	if (json_text_member(field->json, "logicalType") != NULL &&
		avro_without_null(field->type)->logical == AVRO_LOGICAL_NONE)
		lint_report(linter, LINT_WARNING, path, "IGNORED_LOGICAL_TYPE",
					"\"logicalType\" means nothing on a field. Move it into the type: "
					"\"type\": {\"type\": ..., \"logicalType\": ...}.");
	lint_type(linter, field->type, path);
}

static void
lint_enum(Linter *linter, const AvroType *type, const WalkPath *path)
{
	for (int i = 0; i < type->count; i++)
		lint_name(linter, type->symbols[i], false, path);
	if (type->default_symbol >= 0)
		return;
	if (avro_string_property(type, "default") != NULL)
		lint_report(linter, LINT_ERROR, path, "INVALID_DEFAULT",
					psprintf("The default of %s is not one of its symbols.",
							 avro_describe(type)));
	else
		lint_report(linter, LINT_WARNING, path, "ENUM_WITHOUT_DEFAULT",
					psprintf("The %s has no default symbol, so adding a symbol later "
							 "will break readers. Add one such as UNKNOWN, and make it "
							 "the enum's \"default\".",
							 avro_describe(type)));
}

static void
lint_type(Linter *linter, const AvroType *type, const WalkPath *path)
{
	WalkPath inner = {.parent = path, .is_map = type->kind == AVRO_KIND_MAP};
	const char *logical_name;

	walk_step(&linter->walk, 1);
	if (type->full_name != NULL)
	{
		if (!walk_first_visit(&linter->walk, type, NULL))
			return;
		lint_name(linter, type->full_name, true, path);
	}

	logical_name = avro_string_property(type, "logicalType");
	if (logical_name != NULL && type->logical == AVRO_LOGICAL_NONE)
		lint_report(linter, LINT_WARNING, path, "IGNORED_LOGICAL_TYPE",
					psprintf("The logical type %s is unknown, does not suit %s, or has "
							 "bad attributes, so readers see the plain value.",
							 avro_quote(logical_name), avro_describe(type)));

	if (type->kind == AVRO_KIND_ENUM)
		lint_enum(linter, type, path);
	if (type->element != NULL)
		lint_type(linter, type->element, &inner);
	for (int i = 0; type->kind == AVRO_KIND_UNION && i < type->count; i++)
		lint_type(linter, type->branches[i], path);
	for (int i = 0; type->kind == AVRO_KIND_RECORD && i < type->count; i++)
	{
		inner.field = type->fields[i].name;
		lint_field(linter, &type->fields[i], &inner);
	}
}

List *
avro_lint_schema(const AvroSchema *schema, const AvroSchema *previous)
{
	const WalkPath root = {0};
	Linter linter = {0};

	if (previous != NULL)
		lint_changes(&linter, schema->root, previous->root);
	lint_type(&linter, schema->root, &root);
	hash_destroy(linter.walk.pairs);
	return linter.findings;
}
