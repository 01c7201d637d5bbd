/*
 * fields.c
 *		A JSON Schema's properties, for fields() and diff().
 */
#include "postgres.h"

#include "output/jsonb.h"
#include "formats/fields.h"
#include "formats/json_schema/outline.h"
#include "formats/json_schema/validate.h"

/* The description of one field. */
typedef struct Description
{
	SchemaField field;
	StringInfo text;
	Walk *walk;
	List *open; /* the subschemas that are being described */
} Description;

static void describe(Description *out, const Subschema *schema, const char *steps,
					 const char *name);

static const char *
annotation_text(const List *outline, const char *keyword)
{
	const JsonNode *annotation = outline_annotation(outline, keyword);

	return annotation && annotation->kind == JSON_KIND_STRING ? annotation->text : NULL;
}

/* The outermost part that does more than point to another, so that uses share it. */
static const Subschema *
defining_part(const List *outline)
{
	foreach_ptr(Subschema, part, outline)
	{
		const Applicators *rules = part->applicators;

		if (part->object != NULL ||
			(rules != NULL && list_length(rules->all_of) + (rules->ref != NULL) > 1))
			return part;
	}
	return llast(outline);
}

/* The branches other than null of the first choice that has several. */
static List *
choices(const List *outline, Walk *walk)
{
	foreach_ptr(Subschema, part, outline)
	{
		const Applicators *rules = part->applicators;
		List *branches = NIL;

		if (rules == NULL)
			continue;
		foreach_ptr(Subschema, branch, rules->one_of ? rules->one_of : rules->any_of)
		{
			if (branch_has_values(branch, walk))
				branches = lappend(branches, branch);
		}
		if (list_length(branches) > 1)
			return branches;
	}
	return NIL;
}

static void
describe_choices(Description *out, const List *branches, const char *steps)
{
	int position = 0;

	foreach_ptr(Subschema, branch, branches)
	{
		const char *reference = json_text_string_member(branch->json, "$ref");
		const char *last = reference ? strrchr(reference, '/') : NULL;

		if (position++ > 0)
			appendStringInfoString(out->text, " | ");
		describe(out, branch, steps,
				 last ? last + 1 : (reference ? reference : psprintf("%d", position)));
	}
}

static void
describe_inner(Description *out, const char *container, const Subschema *inner,
			   const char *steps)
{
	appendStringInfo(out->text, "%s<", container);
	describe(out, inner, steps, NULL);
	appendStringInfoChar(out->text, '>');
}

static void
describe_object(Description *out, const List *outline, const char *steps,
				const char *name)
{
	const Subschema *other = outline_other_properties(outline);
	const char *title = annotation_text(outline, "title");

	add_held_record(&out->field, (HeldRecord){.record = defining_part(outline),
											  .name = title ? title : name,
											  .steps = steps});
	if (other != NULL && other->json->kind == JSON_KIND_OBJECT &&
		other->json->count > 0)
		describe_inner(out, "map", other, psprintf("%s.*", steps));
	else
		appendStringInfoString(out->text, "object");
}

/* What "type" allows, or else what the keywords are about; 0 if nothing is said. */
static int
shown_types(const List *outline, bool has_choices)
{
	int declared = EVERY_TYPE;
	int implied = 0;

	foreach_ptr(Subschema, part, outline)
	{
		declared &= part->types;
		implied |= (part->object ? TYPE_OBJECT : 0) | (part->array ? TYPE_ARRAY : 0);
	}
	if (declared == EVERY_TYPE)
		return implied;
	return has_choices ? declared & ~TYPE_NULL : outline_types(outline);
}

static void
describe_types(Description *out, const List *outline, int types, const char *steps,
			   const char *name)
{
	static const struct
	{
		int type;
		const char *name;
	} names[] = {{TYPE_OBJECT, "object"},   {TYPE_ARRAY, "array"},
				 {TYPE_STRING, "string"},   {TYPE_NUMBER, "number"},
				 {TYPE_INTEGER, "integer"}, {TYPE_BOOLEAN, "boolean"}};
	const char *format = annotation_text(outline, "format");
	const char *separator = "";

	for (Size i = 0; i < lengthof(names); i++)
	{
		if ((types & names[i].type) != names[i].type)
			continue;
		types &= ~names[i].type;
		appendStringInfoString(out->text, separator);
		separator = " | ";
		if (names[i].type == TYPE_OBJECT)
			describe_object(out, outline, steps, name);
		else if (names[i].type == TYPE_ARRAY && outline_items(outline) != NULL)
			describe_inner(out, "array", outline_items(outline),
						   psprintf("%s[*]", steps));
		else
			appendStringInfoString(out->text, names[i].name);
	}
	if (format == NULL)
		return;
	walk_step(out->walk, (int64) (strlen(format) / sizeof(void *)));
	appendStringInfo(out->text, " (%s)", format);
}

/* Spells a type, and notes the objects in it. name is for an object without a title. */
static void
describe(Description *out, const Subschema *schema, const char *steps, const char *name)
{
	List *outline = outline_of(schema, out->walk);
	List *branches = choices(outline, out->walk);
	int types = shown_types(outline, branches != NIL);
	const JsonNode *listed = outline_annotation(outline, "enum");
	const JsonNode *constant = outline_annotation(outline, "const");
	int start = out->text->len;

	walk_step(out->walk,
			  (int64) list_length(outline) * STEPS_PER_ENTRY + list_length(out->open));
	if (list_member_ptr(out->open, schema))
	{
		appendStringInfoString(out->text, "...");
		return;
	}
	out->open = lappend(out->open, unconstify(Subschema *, schema));
	if (listed != NULL || constant != NULL)
	{
		appendStringInfoString(out->text, constant ? "const " : "enum ");
		json_text_print(out->text, constant ? constant : listed, true);
		walk_step(out->walk, (out->text->len - start) / STEPS_PER_ENTRY);
	}
	else if (types != 0)
	{
		describe_types(out, outline, types, steps, name);

		/* The type is settled, but branches can still add properties. */
		start = out->text->len;
		describe_choices(out, branches, steps);
		out->text->data[out->text->len = start] = '\0';
	}
	else if (branches != NIL)
		describe_choices(out, branches, steps);
	else
		appendStringInfoString(out->text, outline_types(outline) ? "any" : "null");
	out->open = list_delete_last(out->open);
}

static const char *
limits(const List *outline, StringInfo text)
{
	static const char *const keywords[] = {"minimum",          "maximum",
										   "exclusiveMinimum", "exclusiveMaximum",
										   "multipleOf",       "minLength",
										   "maxLength",        "pattern",
										   "minItems",         "maxItems",
										   "uniqueItems",      "minProperties",
										   "maxProperties",    "additionalProperties"};

	resetStringInfo(text);
	for (Size i = 0; i < lengthof(keywords); i++)
	{
		const JsonNode *limit = outline_annotation(outline, keywords[i]);

		if (limit == NULL || limit->kind == JSON_KIND_OBJECT)
			continue;
		appendStringInfo(text, "%s%s ", text->len > 0 ? ", " : "", keywords[i]);
		json_text_print(text, limit, true);
	}
	return text->len > 0 ? pstrdup(text->data) : NULL;
}

static bool
allows_null(const JsonSchema *schema, const Subschema *part, Walk *walk)
{
	Jsonb *null;
	Failure ignored;
	bool valid;

	if (part->applicators == NULL && part->enumeration == NULL &&
		part->constant == NULL)
		return part->types & TYPE_NULL;
	null = JsonbValueToJsonb(&(JsonbValue){.type = jbvNull});
	if (!json_schema_test(&(JsonSchema){part, schema->subschema_count}, null,
						  &walk->steps, &valid, &ignored))
		valid = false;
	pfree(null);
	return valid;
}

static SchemaField
field_of(const JsonSchema *schema, const Subschema *part, StringInfo scratch,
		 Walk *walk)
{
	List *outline = outline_of(part, walk);
	const JsonNode *fallback = outline_annotation(outline, "default");
	Description out = {.text = scratch, .walk = walk};

	resetStringInfo(scratch);
	describe(&out, part, "", NULL);
	out.field.type = pstrdup(scratch->data);
	out.field.rules = limits(outline, scratch);
	out.field.nullable = allows_null(schema, part, walk);
	out.field.doc = annotation_text(outline, "description");
	if (fallback != NULL)
	{
		resetStringInfo(scratch);
		json_text_print(scratch, fallback, true);
		out.field.default_value = pstrdup(scratch->data);
	}
	return out.field;
}

static SchemaField
whole(const void *schema, Walk *walk)
{
	return field_of(schema, ((const JsonSchema *) schema)->root, makeStringInfo(),
					walk);
}

static List *
list(const void *schema, const void *record, Walk *walk)
{
	List *outline = outline_of(record, walk);
	List *properties = outline_properties(outline, walk);
	List *fields = NIL;
	StringInfoData scratch;

	initStringInfo(&scratch);
	foreach_ptr(Property, property, properties)
	{
		SchemaField field;

		/* No jsonb has a key that holds U+0000. */
		if (strlen(property->name) != (Size) property->length)
			continue;
		field = field_of(schema, property->schema, &scratch, walk);
		field.name = property->name;
		field.nullable |= !outline_requires(outline, property->name, property->length);
		fields = add_schema_field(fields, field, walk);
	}
	pfree(scratch.data);
	return fields;
}

static int
compare_properties(const void *a, const void *b)
{
	const Property *left = a;
	const Property *right = b;

	return compare_jsonb_keys(left->name, left->length, right->name, right->length);
}

/*
 * One plain object with all the record's properties. compare() would report a problem
 * inside allOf, or beside null, as one of the whole.
 */
static const void *
rooted_at(const void *schema, const void *record)
{
	Walk walk = {0};
	List *outline = outline_of(record, &walk);
	List *properties = outline_properties(outline, &walk);
	ObjectRules *rules = palloc0(sizeof(ObjectRules));
	Subschema *object = palloc0(sizeof(Subschema));
	JsonSchema *part = palloc(sizeof(JsonSchema));

	rules->size.max = NO_MAXIMUM;
	foreach_ptr(Subschema, source, outline)
	{
		if (source->object != NULL && rules->additional == NULL)
			*rules = *source->object;
	}
	rules->properties = palloc(list_length(properties) * sizeof(Property));
	rules->property_count = 0;
	foreach_ptr(Property, property, properties)
	{
		Property *copy = &rules->properties[rules->property_count++];

		*copy = *property;
		copy->required = outline_requires(outline, copy->name, copy->length);
	}
	qsort(rules->properties, rules->property_count, sizeof(Property),
		  compare_properties);

	*object = (Subschema){.json = ((const Subschema *) record)->json,
						  .resource = ((const Subschema *) record)->resource,
						  .types = EVERY_TYPE,
						  .object = rules};
	*part = (JsonSchema){object, ((const JsonSchema *) schema)->subschema_count + 1};
	return part;
}

const FieldListing json_schema_listing = {whole, list, rooted_at};
