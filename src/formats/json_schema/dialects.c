/*
 * dialects.c
 *		The URIs of the drafts and their vocabularies, and their meta-schemas.
 *
 * Schemas refer to the meta-schemas without registering them, and nothing is ever
 * fetched. So they are written here, on demand, from the table of keywords.
 */
#include "postgres.h"

#include "formats/json_schema/dialects.h"

#define HOST "://json-schema.org/"

static const char *const draft_paths[] = {[DRAFT_4] = "draft-04/",
										  [DRAFT_6] = "draft-06/",
										  [DRAFT_7] = "draft-07/",
										  [DRAFT_2019] = "draft/2019-09/",
										  [DRAFT_2020] = "draft/2020-12/"};

static const struct VocabularyName
{
	const char *name;
	int vocabularies;
	Draft first;
	Draft last;
} vocabulary_names[] = {
	{"core", VOCABULARY_CORE, DRAFT_2019, DRAFT_2020},
	{"applicator", VOCABULARY_APPLICATOR | VOCABULARY_UNEVALUATED, DRAFT_2019,
	 DRAFT_2019},
	{"applicator", VOCABULARY_APPLICATOR, DRAFT_2020, DRAFT_2020},
	{"unevaluated", VOCABULARY_UNEVALUATED, DRAFT_2020, DRAFT_2020},
	{"validation", VOCABULARY_VALIDATION, DRAFT_2019, DRAFT_2020},
	{"meta-data", VOCABULARY_META_DATA, DRAFT_2019, DRAFT_2020},
	{"format", VOCABULARY_FORMAT, DRAFT_2019, DRAFT_2019},
	{"format-annotation", VOCABULARY_FORMAT, DRAFT_2020, DRAFT_2020},
	{"format-assertion", VOCABULARY_FORMAT, DRAFT_2020, DRAFT_2020},
	{"content", VOCABULARY_CONTENT, DRAFT_2019, DRAFT_2020}};

/* In these templates ' stands for a double quote, and @ for "any schema". */
#define COUNT "{'type':'integer','minimum':0}"
#define NAMES "{'type':'array','items':{'type':'string'},'uniqueItems':true}"
#define SCHEMAS "{'type':'array','items':@,'minItems':1}"
#define TYPE_NAME                                                                      \
	"{'enum':['null','boolean','string','number','integer','array','object']}"
#define BY_NAME(value) "{'type':'object','additionalProperties':" value "}"

static const char *const shape_templates[] = {
	[SHAPE_ANYTHING] = "{}",
	[SHAPE_BOOLEAN] = "{'type':'boolean'}",
	[SHAPE_STRING] = "{'type':'string'}",
	[SHAPE_NUMBER] = "{'type':'number'}",
	[SHAPE_POSITIVE_NUMBER] = "{'type':'number','not':{'maximum':0}}",
	[SHAPE_COUNT] = COUNT,
	[SHAPE_ARRAY] = "{'type':'array'}",
	[SHAPE_TYPES] = "{'anyOf':[" TYPE_NAME ",{'type':'array','items':" TYPE_NAME
					",'minItems':1,'uniqueItems':true}]}",
	[SHAPE_NAMES] = NAMES,
	[SHAPE_NAMES_BY_NAME] = BY_NAME(NAMES),
	[SHAPE_BOOLEANS_BY_NAME] = BY_NAME("{'type':'boolean'}"),
	[SHAPE_BASE_URI] = "{'type':'string','not':{'pattern':'#.'}}",
	[SHAPE_ANCHOR] = "{'type':'string','pattern':'^[A-Za-z_][\\\\w.:-]*$'}",
	[SHAPE_SCHEMA] = "@",
	[SHAPE_SCHEMAS] = SCHEMAS,
	[SHAPE_SCHEMA_OR_SCHEMAS] = "{'anyOf':[@," SCHEMAS "]}",
	[SHAPE_SCHEMAS_BY_NAME] = BY_NAME("@"),
	[SHAPE_SCHEMAS_OR_NAMES_BY_NAME] = BY_NAME("{'anyOf':[@," NAMES "]}")};

/* Other schemas, OpenAPI's among them, point at these by name. */
static const char definitions_template[] =
	"{'simpleTypes':" TYPE_NAME ",'stringArray':" NAMES ",'schemaArray':" SCHEMAS
	",'nonNegativeInteger':" COUNT ",'nonNegativeIntegerDefault0':" COUNT
	",'positiveInteger':" COUNT ",'positiveIntegerDefault0':" COUNT "}";

static const char *
after_prefix(const char *text, const char *prefix)
{
	Size length = strlen(prefix);

	return text != NULL && strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

/* What follows the draft's folder in uri, or NULL. Either scheme is in use. */
static const char *
after_draft(const char *uri, Draft *draft)
{
	const char *path = after_prefix(uri, "https" HOST);

	if (path == NULL)
		path = after_prefix(uri, "http" HOST);
	for (*draft = DRAFT_4; *draft <= DRAFT_2020; (*draft)++)
	{
		const char *rest = after_prefix(path, draft_paths[*draft]);

		if (rest != NULL)
			return rest;
	}
	return NULL;
}

static int
vocabularies_in_folder(const char *uri, const char *folder, Draft *draft)
{
	const char *name = after_prefix(after_draft(uri, draft), folder);

	for (Size i = 0; name != NULL && i < lengthof(vocabulary_names); i++)
	{
		const struct VocabularyName *known = &vocabulary_names[i];

		if (strcmp(known->name, name) == 0 && known->first <= *draft &&
			*draft <= known->last)
			return known->vocabularies;
	}
	return 0;
}

bool
dialect_from_uri(const char *uri, Dialect *dialect)
{
	Draft draft;
	const char *rest = after_prefix(after_draft(uri, &draft), "schema");

	if (rest == NULL || (*rest != '\0' && strcmp(rest, "#") != 0))
		return false;
	*dialect = (Dialect){.draft = draft, .vocabularies = EVERY_VOCABULARY};
	return true;
}

int
vocabularies_from_uri(const char *uri)
{
	Draft draft;

	/* Formats are never asserted. */
	if (strstr(uri, "/format-assertion") != NULL)
		return 0;
	return vocabularies_in_folder(uri, "vocab/", &draft);
}

static void
append_template(StringInfo out, const char *template, Draft draft)
{
	for (const char *at = template; *at != '\0'; at++)
	{
		if (*at != '@')
			appendStringInfoChar(out, (char) (*at == '\'' ? '"' : *at));
		else if (draft == DRAFT_2020)
			appendStringInfoString(out, "{\"$dynamicRef\":\"#meta\"}");
		else
			appendStringInfo(out, "{\"%s\":\"#\"}",
							 draft == DRAFT_2019 ? "$recursiveRef" : "$ref");
	}
}

static const char *
keyword_template(const KeywordInfo *info, Draft draft)
{
	if (info->keyword == KEYWORD_ANNOTATION && info->shape == SHAPE_SCHEMAS_BY_NAME)
		return shape_templates[SHAPE_ANYTHING];
	if (draft != DRAFT_4)
		return shape_templates[info->shape];
	switch (info->keyword)
	{
		case KEYWORD_ADDITIONAL_ITEMS:
		case KEYWORD_ADDITIONAL_PROPERTIES:
			return "{'anyOf':[{'type':'boolean'},@]}";
		case KEYWORD_ENUM:
			return "{'type':'array','minItems':1,'uniqueItems':true}";
		case KEYWORD_REQUIRED:
			return "{'allOf':[" NAMES "],'minItems':1}";
		default:
			return shape_templates[info->shape];
	}
}

char *
meta_schema_text(const char *uri)
{
	static const char *const openings[] = {
		[DRAFT_4] =
			"'type':'object','dependencies':{'exclusiveMinimum':['minimum'],'exclusiveMaximum':['maximum']}",
		[DRAFT_6] = "'type':['boolean','object']",
		[DRAFT_7] = "'type':['boolean','object']",
		[DRAFT_2019] = "'type':['boolean','object'],'$recursiveAnchor':true",
		[DRAFT_2020] = "'type':['boolean','object'],'$dynamicAnchor':'meta'"};
	Dialect dialect = {0};
	StringInfoData out;
	char separator = '{';

	if (!dialect_from_uri(uri, &dialect))
		dialect.vocabularies = vocabularies_in_folder(uri, "meta/", &dialect.draft);
	if (dialect.vocabularies == 0)
		return NULL;

	initStringInfo(&out);
	appendStringInfo(&out, "{\"$schema\":\"https" HOST "%sschema\",",
					 draft_paths[dialect.draft]);
	append_template(&out, openings[dialect.draft], dialect.draft);
	appendStringInfo(&out,
					 ",\"%s\":", dialect.draft < DRAFT_2019 ? "definitions" : "$defs");
	append_template(&out, definitions_template, dialect.draft);
	appendStringInfoString(&out, ",\"properties\":");
	for (const KeywordInfo *info = keyword_table; info->name != NULL; info++)
	{
		if (!keyword_in_dialect(info, &dialect))
			continue;
		appendStringInfo(&out, "%c\"%s\":", separator, info->name);
		append_template(&out, keyword_template(info, dialect.draft), dialect.draft);
		separator = ',';
	}
	appendStringInfoString(&out, "}}");
	return out.data;
}
