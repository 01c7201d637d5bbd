/*
 * resources.c
 *		Finding what a $ref points at, among a schema and its references.
 *
 * A document is known by the name of its reference and by its $id. Beyond those
 * there are only the meta-schemas, which are built in: nothing is ever fetched.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "formats/json_schema/resources.h"
#include "formats/json_schema/dialects.h"
#include "support/lookup.h"
#include "formats/json_schema/uri.h"

/* An object with more members than this gets a table when a pointer enters it. */
#define FEW_MEMBERS 16

/* Every $ref and $id is resolved against a base, so that must not be long. */
#define MAX_URI_BYTES 2048

#define JACKSON_URN "urn:jsonschema:"

#define MAX_COMPILED_MEGABYTES 512

struct ResourceIndex
{
	MemoryContext lasting;
	MemoryContext scratch;
	Size memory_limit;
	List *references; /* the Resource at the root of each */
	HTAB *by_uri;
	HTAB *by_name;
	HTAB *by_root;
	HTAB *by_urn;  /* a RefTarget */
	HTAB *anchors; /* JsonNode by resource and name */
	HTAB *dynamic_anchors;
	HTAB *members; /* JsonNode by object and key */
};

void
resources_check_memory(const ResourceIndex *index)
{
	if (MemoryContextMemAllocated(index->lasting, false) +
			MemoryContextMemAllocated(index->scratch, false) >
		index->memory_limit)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("JSON Schema is too large to compile"),
				errdetail("The limit is %d MB of memory.", MAX_COMPILED_MEGABYTES));
}

/* The first to claim a name keeps it. */
static void
claim(HTAB *table, const void *owner, const char *name, int length, const void *pointer)
{
	void **slot = lookup_slot(table, owner, name, length);

	if (*slot == NULL)
		*slot = unconstify(void *, pointer);
}

static Resource *
find_resource(HTAB *table, const char *name)
{
	return lookup_find(table, NULL, name, (int) strlen(name));
}

Resource *
resource_at(const ResourceIndex *index, const JsonNode *json, Resource *around)
{
	Resource *resource = lookup_find(index->by_root, json, "", 0);

	return resource ? resource : around;
}

/* Takes the dialect that a registered meta-schema describes. */
static void
apply_meta_schema(Resource *resource, const JsonNode *meta_schema)
{
	const char *draft = json_text_string_member(meta_schema, "$schema");
	const JsonNode *listed = json_text_member(meta_schema, "$vocabulary");

	if (draft == NULL || !dialect_from_uri(draft, &resource->dialect) ||
		resource->dialect.draft < DRAFT_2019 || listed == NULL ||
		listed->kind != JSON_KIND_OBJECT)
		return;
	resource->dialect.vocabularies = VOCABULARY_CORE;
	for (int i = 0; i < listed->count; i++)
	{
		const JsonNode *entry = &listed->children[i];
		int vocabularies = vocabularies_from_uri(entry->key);

		CHECK_FOR_INTERRUPTS();
		resource->dialect.vocabularies |= vocabularies;
		if (vocabularies == 0 && entry->kind == JSON_KIND_TRUE &&
			resource->problem == NULL)
			resource->problem = psprintf(
				"The meta-schema requires the vocabulary %s, which is not supported.",
				quote_name(entry->key, entry->key_length));
	}
}

/* An unknown $schema changes nothing, as in Confluent's registry. */
static void
choose_dialect(const ResourceIndex *index, Resource *resource)
{
	const char *uri = json_text_string_member(resource->root, "$schema");
	ListCell *cell;

	if (uri == NULL || dialect_from_uri(uri, &resource->dialect))
		return;
	uri = pnstrdup(uri, strcspn(uri, "#"));
	foreach(cell, index->references)
	{
		const Resource *reference = lfirst(cell);
		const char *id = json_text_string_member(reference->root, "$id");

		CHECK_FOR_INTERRUPTS();
		if (strcmp(reference->reference_name, uri) == 0 ||
			(id != NULL && strcmp(id, uri) == 0))
		{
			MemoryContext previous = MemoryContextSwitchTo(index->lasting);

			apply_meta_schema(resource, reference->root);
			MemoryContextSwitchTo(previous);
			return;
		}
	}
}

static void
add_dynamic_anchor(ResourceIndex *index, Resource *resource, const char *name,
				   const JsonNode *json)
{
	MemoryContext previous = MemoryContextSwitchTo(index->lasting);
	DynamicAnchor *anchor = palloc(sizeof(DynamicAnchor));

	*anchor = (DynamicAnchor){.name = name, .json = json};
	resource->dynamic_anchors = lappend(resource->dynamic_anchors, anchor);
	claim(index->dynamic_anchors, resource, name, (int) strlen(name), anchor);
	MemoryContextSwitchTo(previous);
}

static void
set_uri(ResourceIndex *index, Resource *resource, const char *base, const char *id)
{
	char *uri = uri_resolve(base, id);

	resources_check_memory(index);
	if (strlen(uri) > MAX_URI_BYTES)
	{
		resource->problem = "The URI of the schema is longer than " CppAsString2(
			MAX_URI_BYTES) " bytes.";
		resource->uri = "";
	}
	else
	{
		resource->uri = MemoryContextStrdup(index->lasting, uri);
		claim(index->by_uri, NULL, resource->uri, (int) strlen(uri), resource);
	}
	pfree(uri);
}

/* Handles an $id, and returns the resource that json belongs to. */
static Resource *
index_id(ResourceIndex *index, Resource *resource, const JsonNode *json)
{
	const char *id = json_text_string_member(
		json, resource->dialect.draft == DRAFT_4 ? "id" : "$id");

	/* Until 2019-09, $ref hides what is beside it; a document still needs its base. */
	if (id == NULL || *id == '\0' || *id == '#' ||
		(resource->dialect.draft < DRAFT_2019 && json != resource->document &&
		 json_text_member(json, "$ref") != NULL))
		return resource;

	if (json != resource->root)
	{
		const Resource *around = resource;

		resource = MemoryContextAlloc(index->lasting, sizeof(Resource));
		*resource = *around;
		resource->root = json;
		resource->dynamic_anchors = NIL;
		choose_dialect(index, resource);
		claim(index->by_root, json, "", 0, resource);
	}
	set_uri(index, resource, resource->uri, id);
	return resource;
}

/*
 * Jackson names a class by a URN in "id", and writes no $schema. That key is not draft
 * 7's, so it only gives a $ref something to find, and changes no base.
 */
static void
index_urn(ResourceIndex *index, Resource *resource, const JsonNode *json)
{
	const char *id = json_text_string_member(json, "id");
	RefTarget *target;

	if (id == NULL || !resource->dialect.assumed || strncmp(id, "urn:", 4) != 0)
		return;
	resource->is_jacksons |= strncmp(id, JACKSON_URN, strlen(JACKSON_URN)) == 0;
	target = palloc(sizeof(RefTarget));
	*target = (RefTarget){.json = json, .resource = resource};
	claim(index->by_urn, NULL, id, (int) strlen(id), target);
}

static void
index_anchor(ResourceIndex *index, Resource *resource, const JsonNode *json,
			 Keyword keyword, const JsonNode *member)
{
	if (keyword == KEYWORD_RECURSIVE_ANCHOR && member->kind == JSON_KIND_TRUE &&
		json == resource->root)
		add_dynamic_anchor(index, resource, "", json);
	if (member->kind != JSON_KIND_STRING || member->text[0] == '\0')
		return;

	if (keyword == KEYWORD_ID)
	{
		int length;
		const char *name = uri_fragment(member->text, &length);

		claim(index->anchors, resource, name, length, json);
	}
	if (keyword == KEYWORD_ANCHOR || keyword == KEYWORD_DYNAMIC_ANCHOR)
		claim(index->anchors, resource, member->text, member->length, json);
	if (keyword == KEYWORD_DYNAMIC_ANCHOR)
		add_dynamic_anchor(index, resource, member->text, json);
}

/* Follows only known keywords, so that an "$id" inside an enum is just data. */
static void
index_schema(ResourceIndex *index, Resource *resource, const JsonNode *json)
{
	if (json->kind != JSON_KIND_OBJECT)
		return;
	check_stack_depth();

	resource = index_id(index, resource, json);
	index_urn(index, resource, json);
	for (int i = 0; i < json->count; i++)
	{
		const JsonNode *member = &json->children[i];
		const KeywordInfo *info = keyword_find(&resource->dialect, member);
		List *inside;
		ListCell *cell;

		CHECK_FOR_INTERRUPTS();
		if (info == NULL)
			continue;
		index_anchor(index, resource, json, info->keyword, member);
		inside = keyword_subschemas(info, member);
		foreach(cell, inside)
			index_schema(index, resource, lfirst(cell));
		list_free(inside);
	}
}

/* NULL on failure. */
static Resource *
parse_document(const ResourceIndex *index, const char *text, const char *name,
			   Failure *failure)
{
	MemoryContext previous = MemoryContextSwitchTo(index->lasting);
	JsonNode *json = json_text_parse(text, strlen(text), "JSON Schema", failure);
	Resource *resource = NULL;

	if (json != NULL)
	{
		resource = palloc(sizeof(Resource));
		*resource = (Resource){.root = json,
							   .document = json,
							   .reference_name = name ? pstrdup(name) : NULL};
	}
	else if (name != NULL)
		failure_detail(failure, "It is in the reference %s.",
					   quote_name(name, (int) strlen(name)));
	MemoryContextSwitchTo(previous);
	return resource;
}

static void
index_document(ResourceIndex *index, Resource *resource, const char *base,
			   Dialect inherited)
{
	const char *name = resource->reference_name;

	resource->dialect = inherited;
	choose_dialect(index, resource);
	set_uri(index, resource, base, name ? name : "");
	claim(index->by_root, resource->root, "", 0, resource);
	if (name != NULL)
		claim(index->by_name, NULL, name, (int) strcspn(name, "#"), resource);
	index_schema(index, resource, resource->root);
}

ResourceIndex *
resources_load(const SchemaSource *source, MemoryContext lasting, Resource **root,
			   Failure *failure)
{
	ResourceIndex *index = palloc(sizeof(ResourceIndex));
	ListCell *cell;

	*index = (ResourceIndex){.lasting = lasting,
							 .scratch = CurrentMemoryContext,
							 .by_uri = lookup_create(),
							 .by_name = lookup_create(),
							 .by_root = lookup_create(),
							 .by_urn = lookup_create(),
							 .anchors = lookup_create(),
							 .dynamic_anchors = lookup_create(),
							 .members = lookup_create()};
	index->memory_limit = MemoryContextMemAllocated(lasting, false) +
						  (Size) MAX_COMPILED_MEGABYTES * 1024 * 1024;
	*root = parse_document(index, source->text, NULL, failure);
	if (*root == NULL)
		return NULL;
	foreach(cell, source->references)
	{
		const SchemaReference *reference = lfirst(cell);
		Resource *resource =
			parse_document(index, reference->text, reference->name, failure);

		if (resource == NULL)
			return NULL;
		index->references = lappend(index->references, resource);
	}

	index_document(index, *root, "", (Dialect){DRAFT_7, EVERY_VOCABULARY, true});
	foreach(cell, index->references)
		index_document(index, lfirst(cell), (*root)->uri, (*root)->dialect);
	return index;
}

static Resource *
load_meta_schema(ResourceIndex *index, const char *uri)
{
	const char *text = meta_schema_text(uri);
	Resource *resource;
	Failure failure;

	if (text == NULL)
		return NULL;
	resource = parse_document(index, text, uri, &failure);
	if (resource == NULL)
		failure_raise(&failure);
	index_document(index, resource, "", resource->dialect);
	return resource;
}

/* For a schema that has no base: the only reference whose name ends in the path. */
static Resource *
find_by_path(const ResourceIndex *index, const char *path)
{
	Size length = strlen(path);
	Resource *found = NULL;
	ListCell *cell;

	foreach(cell, index->references)
	{
		const char *name = ((Resource *) lfirst(cell))->reference_name;
		Size name_length = strlen(name);

		CHECK_FOR_INTERRUPTS();
		if (name_length <= length || name[name_length - length - 1] != '/' ||
			strcmp(name + name_length - length, path) != 0)
			continue;
		if (found != NULL)
			return NULL;
		found = lfirst(cell);
	}
	return found;
}

/* Clients name a reference by its resolved URI, or just as the $ref spells it. */
static Resource *
find_document(ResourceIndex *index, const Resource *from, const char *spelled)
{
	char *uri = uri_resolve(from->uri, spelled);
	Resource *resource = find_resource(index->by_uri, uri);

	if (resource == NULL)
		resource = find_resource(index->by_name, spelled);
	if (resource == NULL)
		resource = uri_is_absolute(uri) ? load_meta_schema(index, uri)
										: find_by_path(index, uri);
	pfree(uri);
	return resource;
}

static const JsonNode *
find_child(ResourceIndex *index, const JsonNode *parent, const char *token, int length)
{
	if (parent->kind == JSON_KIND_ARRAY)
	{
		long position = strtol(token, NULL, 10);

		return length > 0 && strspn(token, "0123456789") == (Size) length &&
					   position < parent->count
				   ? &parent->children[position]
				   : NULL;
	}
	if (parent->count <= FEW_MEMBERS && strlen(token) == (Size) length)
		return json_text_member(parent, token);

	if (parent->count > 0 && !lookup_find(index->members, parent, parent->children->key,
										  parent->children->key_length))
	{
		for (int i = 0; i < parent->count; i++)
			claim(index->members, parent, parent->children[i].key,
				  parent->children[i].key_length, &parent->children[i]);
	}
	return lookup_find(index->members, parent, token, length);
}

/* Follows a JSON Pointer from the target. */
static void
follow_pointer(ResourceIndex *index, const char *at, const char *end, RefTarget *target)
{
	char *token = palloc(end - at + 1);

	while (at < end && target->json != NULL)
	{
		int length = 0;

		for (at++; at < end && *at != '/'; at++)
		{
			if (at[0] == '~' && (at[1] == '0' || at[1] == '1'))
				token[length++] = *++at == '0' ? '~' : '/';
			else
				token[length++] = *at;
		}
		token[length] = '\0';
		target->json = find_child(index, target->json, token, length);
		target->resource = resource_at(index, target->json, target->resource);
	}
	pfree(token);
}

/* Returns false if not even the document is known. */
static bool
find_target(ResourceIndex *index, Resource *from, const char *ref, RefTarget *target)
{
	Size address_length = strcspn(ref, "#");
	int length;
	const char *fragment = uri_fragment(ref, &length);
	Resource *resource =
		address_length == 0 ? from
							: find_document(index, from, pnstrdup(ref, address_length));
	const DynamicAnchor *anchor;

	*target = (RefTarget){.resource = resource};
	if (resource == NULL)
	{
		const RefTarget *named =
			lookup_find(index->by_urn, NULL, ref, (int) address_length);

		if (named == NULL || (length > 0 && *fragment != '/'))
			return false;
		*target = *named;
		follow_pointer(index, fragment, fragment + length, target);
		return true;
	}
	if (length == 0 || *fragment == '/')
	{
		target->json = resource->root;
		follow_pointer(index, fragment, fragment + length, target);
	}
	else
		target->json = lookup_find(index->anchors, resource, fragment, length);

	anchor = lookup_find(index->dynamic_anchors, resource, fragment, length);
	if (anchor != NULL)
		target->dynamic_anchor = anchor->name;
	return true;
}

bool
resources_resolve(ResourceIndex *index, Resource *from, const JsonNode *ref,
				  RefTarget *target, Flaw *flaw)
{
	MemoryContext previous = MemoryContextSwitchTo(index->scratch);
	bool has_document = find_target(index, from, ref->text, target);

	MemoryContextSwitchTo(previous);
	if (target->json != NULL)
		return true;

	*flaw = (Flaw){.json = ref};
	if (has_document)
		flaw->detail = psprintf("There is nothing at %s.", quote_node(ref));
	else
	{
		flaw->detail = psprintf("No reference provides %s.", quote_node(ref));
		flaw->hint = psprintf(
			"Nothing is fetched from the network. Register that schema, and list it among the references under the name %s.",
			quote_name(ref->text, (int) strcspn(ref->text, "#")));
	}
	return false;
}
