/*
 * print.c
 *		A schema as Avro Java's Schema.toString() writes it.
 *
 * Confluent's registry stores this text and hashes it, so every byte matters: the
 * order of keys, the standard keys that are dropped, and how numbers are spelled.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "common/shortest_dec.h"
#include "miscadmin.h"

#include "formats/avro/connect.h"
#include "formats/avro/names.h"
#include "formats/avro/normalize.h"

typedef struct Printer
{
	StringInfoData out;
	bool *defined; /* by type number */
	bool sorted;
	bool normalized;
	bool inline_references;
	bool all_optional;
} Printer;

/* The keys that are not custom properties. An enum has "default" as well. */
static const char *const type_keys[] = {"type",   "name",    "namespace", "doc",
										"fields", "symbols", "items",     "values",
										"size",   "aliases", NULL};
static const char *const field_keys[] = {"name",  "type",    "doc", "default",
										 "order", "aliases", NULL};

static void print_type(Printer *printer, const AvroType *type, const char *space);

/* As Double.toString(): the shortest digits, in one of two layouts. */
static void
print_double(StringInfo out, double value)
{
	char shortest[DOUBLE_SHORTEST_DECIMAL_LEN];
	char scientific[DOUBLE_SHORTEST_DECIMAL_LEN + 1];
	char *exponent;

	if (value == 0 || (fabs(value) >= 1e-3 && fabs(value) < 1e7))
	{
		double_to_shortest_decimal_buf(value, shortest);
		appendStringInfo(out, "%s%s", shortest, strchr(shortest, '.') ? "" : ".0");
		return;
	}
	for (int decimals = 1; decimals <= DBL_DIG + 1; decimals++)
	{
		snprintf(scientific, sizeof(scientific), "%.*e", decimals, value);
		if (strtod(scientific, NULL) == value)
			break;
	}
	exponent = strchr(scientific, 'e');
	appendStringInfo(out, "%.*sE%ld", (int) (exponent - scientific), scientific,
					 strtol(exponent + 1, NULL, 10));
}

/* Jackson keeps an integer of any size, and reads the rest as doubles. */
static void
print_number(StringInfo out, const JsonNode *number)
{
	double value;

	if (strpbrk(number->text, ".eE") == NULL)
	{
		appendStringInfoString(out,
							   strcmp(number->text, "-0") == 0 ? "0" : number->text);
		return;
	}
	value = strtod(number->text, NULL);
	if (isinf(value))
		appendStringInfoString(out, value < 0 ? "\"-Infinity\"" : "\"Infinity\"");
	else
		print_double(out, value);
}

static void
print_text(Printer *printer, const char *prefix, const char *text)
{
	appendStringInfoString(&printer->out, prefix);
	json_text_print_string(&printer->out, text, (int) strlen(text));
}

static void
print_member(Printer *printer, const char *key, int key_length, const JsonNode *value)
{
	appendStringInfoChar(&printer->out, ',');
	json_text_print_string(&printer->out, key, key_length);
	appendStringInfoChar(&printer->out, ':');
	json_text_print_with(&printer->out, value, printer->sorted, print_number);
}

static void
print_if_string(Printer *printer, const JsonNode *owner, const char *key)
{
	const JsonNode *value = json_text_member(owner, key);

	if (value != NULL && value->kind == JSON_KIND_STRING)
		print_member(printer, value->key, value->key_length, value);
}

static bool
has_key(const JsonNode *member, const char *key)
{
	return (Size) member->key_length == strlen(key) && strcmp(member->key, key) == 0;
}

static bool
has_key_among(const JsonNode *member, const char *const *keys)
{
	while (*keys != NULL && !has_key(member, *keys))
		keys++;
	return *keys != NULL;
}

/* The properties that normalizing puts first, ending with NULL. type may be NULL. */
static const char *const *
leading_keys(const Printer *printer, const AvroType *type)
{
	static const char *const none[] = {NULL};
	static const char *const plain[] = {"logicalType", NULL};
	static const char *const whole[] = {"logicalType", "precision", NULL};
	static const char *const scaled[] = {"logicalType", "precision", "scale", NULL};

	if (!printer->normalized || type == NULL || type->logical == AVRO_LOGICAL_NONE)
		return none;
	if (type->logical != AVRO_LOGICAL_DECIMAL)
		return plain;
	return type->scale == 0 ? whole : scaled;
}

/* Those of a type, or else of a field. Returns whether there were any. */
static bool
print_properties(Printer *printer, const JsonNode *owner, const AvroType *type)
{
	const char *const *leading = leading_keys(printer, type);
	bool is_enum = type != NULL && type->kind == AVRO_KIND_ENUM;
	List *members = json_text_members(owner, printer->sorted);
	int start = printer->out.len;
	ListCell *cell;

	for (const char *const *key = leading; *key != NULL; key++)
		print_member(printer, *key, (int) strlen(*key), json_text_member(owner, *key));
	foreach(cell, members)
	{
		const JsonNode *member = lfirst(cell);

		if (!has_key_among(member, type ? type_keys : field_keys) &&
			!has_key_among(member, leading) && !(is_enum && has_key(member, "default")))
			print_member(printer, member->key, member->key_length, member);
	}
	list_free(members);
	return printer->out.len > start;
}

/* The name without its namespace, if that is space and no keyword results. */
static const char *
relative_name(const char *full_name, const char *space)
{
	const char *dot = strrchr(full_name, '.');

	if (dot == NULL || strlen(space) != (Size) (dot - full_name) ||
		strncmp(full_name, space, dot - full_name) != 0)
		return full_name;
	for (int kind = 0; kind <= AVRO_KIND_FIXED; kind++)
	{
		if (strcmp(dot + 1, avro_kind_name((AvroKind) kind)) == 0)
			return full_name;
	}
	return dot + 1;
}

/* For a field, space is "". */
static void
print_aliases(Printer *printer, List *aliases, const char *space)
{
	List *ordered = printer->sorted ? avro_distinct_names(aliases, true) : aliases;
	ListCell *cell;

	if (ordered == NIL)
		return;
	foreach(cell, ordered)
	{
		const char *alias = lfirst(cell);

		/* Java drops this dot, and with it the alias moves into the namespace. */
		if (*space != '\0')
			alias = strchr(alias, '.') ? relative_name(alias, space)
									   : psprintf(".%s", alias);
		print_text(printer, foreach_current_index(cell) == 0 ? ",\"aliases\":[" : ",",
				   alias);
	}
	appendStringInfoChar(&printer->out, ']');
}

/* A union with null first, since many readers take a default for the first branch. */
static void
print_optional_type(Printer *printer, const AvroType *type, const char *space)
{
	bool is_union = type->kind == AVRO_KIND_UNION;

	appendStringInfoString(&printer->out, "[\"null\"");
	for (int i = 0; i < (is_union ? type->count : 1); i++)
	{
		const AvroType *branch = is_union ? type->branches[i] : type;

		if (branch->kind == AVRO_KIND_NULL)
			continue;
		appendStringInfoChar(&printer->out, ',');
		print_type(printer, branch, space);
	}
	appendStringInfoChar(&printer->out, ']');
}

static void
print_field(Printer *printer, const AvroField *field, const char *space, bool optional)
{
	static const JsonNode json_null = {.kind = JSON_KIND_NULL};
	const JsonNode *default_value = optional ? &json_null : field->default_value;
	const char *order = json_text_string_member(field->json, "order");

	print_text(printer, "{\"name\":", field->name);
	appendStringInfoString(&printer->out, ",\"type\":");
	if (optional && field->type->kind != AVRO_KIND_NULL)
		print_optional_type(printer, field->type, space);
	else
		print_type(printer, field->type, space);
	print_if_string(printer, field->json, "doc");
	if (default_value != NULL && printer->normalized)
		default_value = avro_normalize_default(field->type, default_value);
	if (default_value != NULL)
		print_member(printer, "default", (int) strlen("default"), default_value);
	if (order != NULL && pg_strcasecmp(order, "ascending") != 0)
		print_text(printer, ",\"order\":",
				   pg_strcasecmp(order, "ignore") == 0 ? "ignore" : "descending");
	print_aliases(printer, field->aliases, "");
	print_properties(printer, field->json, NULL);
	appendStringInfoChar(&printer->out, '}');
}

static void
print_fields(Printer *printer, const AvroType *record, const char *space)
{
	/* A record that stands for one number would stop being recognized. */
	bool optional =
		printer->all_optional && avro_connect_type(record).kind == CONNECT_NONE;

	appendStringInfoString(&printer->out, ",\"fields\":[");
	for (int i = 0; i < record->count; i++)
	{
		if (i > 0)
			appendStringInfoChar(&printer->out, ',');
		print_field(printer, &record->fields[i], space, optional);
	}
	appendStringInfoChar(&printer->out, ']');
}

static void
print_symbols(Printer *printer, const AvroType *type)
{
	appendStringInfoString(&printer->out, ",\"symbols\":[");
	for (int i = 0; i < type->count; i++)
		print_text(printer, i > 0 ? "," : "", type->symbols[i]);
	appendStringInfoChar(&printer->out, ']');
	print_if_string(printer, type->json, "default");
}

static bool
has_empty_doc(const AvroType *type)
{
	const JsonNode *doc = json_text_member(type->json, "doc");

	return doc != NULL && doc->length == 0;
}

static void
print_named(Printer *printer, const AvroType *type, const char *enclosing_space)
{
	const char *space;

	if (printer->defined[type->number] ||
		(type->referenced && !printer->inline_references))
	{
		/* Java drops the dot, and so its text would name the other type. */
		print_text(printer, "",
				   type->shadowed && *enclosing_space != '\0'
					   ? psprintf(".%s", type->name)
					   : relative_name(type->full_name, enclosing_space));
		return;
	}
	printer->defined[type->number] = true;
	space = avro_namespace(type);

	/* A record may be spelled "error". */
	print_text(printer, "{\"type\":", avro_string_property(type, "type"));
	print_text(printer, ",\"name\":", type->name);
	if (strcmp(space, enclosing_space) != 0)
		print_text(printer, ",\"namespace\":", space);
	if (!printer->normalized || !has_empty_doc(type))
		print_if_string(printer, type->json, "doc");

	if (type->kind == AVRO_KIND_RECORD)
		print_fields(printer, type, space);
	else if (type->kind == AVRO_KIND_ENUM)
		print_symbols(printer, type);
	else
		appendStringInfo(&printer->out, ",\"size\":%d", type->count);

	print_properties(printer, type->json, type);
	print_aliases(printer, type->aliases, space);
	appendStringInfoChar(&printer->out, '}');
}

static void
print_union(Printer *printer, const AvroType *type, const char *space)
{
	appendStringInfoChar(&printer->out, '[');
	for (int i = 0; i < type->count; i++)
	{
		if (i > 0)
			appendStringInfoChar(&printer->out, ',');
		print_type(printer, type->branches[i], space);
	}
	appendStringInfoChar(&printer->out, ']');
}

static void
print_unnamed(Printer *printer, const AvroType *type, const char *space)
{
	int start = printer->out.len;

	print_text(printer, "{\"type\":", avro_kind_name(type->kind));
	if (type->element != NULL)
	{
		appendStringInfoString(&printer->out, type->kind == AVRO_KIND_ARRAY
												  ? ",\"items\":"
												  : ",\"values\":");
		print_type(printer, type->element, space);
	}
	if (print_properties(printer, type->json, type) || type->element != NULL)
		appendStringInfoChar(&printer->out, '}');
	else
	{
		/* A primitive with no properties is just its name. */
		printer->out.len = start;
		print_text(printer, "", avro_kind_name(type->kind));
	}
}

static void
print_type(Printer *printer, const AvroType *type, const char *space)
{
	CHECK_FOR_INTERRUPTS();
	check_stack_depth();

	if (type->full_name != NULL)
		print_named(printer, type, space);
	else if (type->kind == AVRO_KIND_UNION)
		print_union(printer, type, space);
	else
		print_unnamed(printer, type, space);
}

static char *
print_schema(Printer *printer, const AvroSchema *schema)
{
	initStringInfo(&printer->out);
	printer->defined = palloc0(schema->type_count * sizeof(bool));
	print_type(printer, schema->root, "");
	pfree(printer->defined);
	return printer->out.data;
}

char *
avro_print(const AvroSchema *schema, PrintStyle style)
{
	Printer printer = {
		.sorted = style == PRINT_NORMALIZED || style == PRINT_SORTED ||
				  style == PRINT_STRUCTURE,
		.normalized = style == PRINT_NORMALIZED,
		.inline_references = style == PRINT_RESOLVED || style == PRINT_STRUCTURE,
	};

	return print_schema(&printer, schema);
}

char *
avro_print_optional(const AvroSchema *schema)
{
	Printer printer = {.inline_references = true, .all_optional = true};

	return print_schema(&printer, schema);
}
