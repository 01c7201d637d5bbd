/*
 * routes.c
 *		The table of routes. Their functions are in sql/functions/8*.sql.
 */
#include "postgres_fe.h"

#include "lib/stringinfo.h"

#include "programs/gateway/routes.h"

/* clang-format off */

#define TEXT(name) {ARGUMENT_TEXT, name}
#define INTEGER(name) {ARGUMENT_INTEGER, name}
#define FLAG(name) {ARGUMENT_FLAG, name}
#define LIST(name) {ARGUMENT_LIST, name}
#define SUBJECT {ARGUMENT_SUBJECT, "subject"}
#define PREFIX {ARGUMENT_SUBJECT, "subjectPrefix"}
#define VERSION {ARGUMENT_VERSION, "version"}
#define PAGE INTEGER("offset"), INTEGER("limit")
#define STYLE TEXT("format"), TEXT("referenceFormat")
#define SCHEMA_BODY \
	{ARGUMENT_BODY_TEXT, "schema"}, {ARGUMENT_BODY_TEXT, "schemaType"}, \
	{ARGUMENT_BODY_ARRAY, "references"}, {ARGUMENT_BODY_OBJECT, "metadata"}
#define RULE_SET {ARGUMENT_BODY_OBJECT, "ruleSet"}
#define CONFIG_BODY {ARGUMENT_BODY_OBJECT, NULL}
#define MODE_BODY {ARGUMENT_BODY_TEXT, "mode", .if_missing = ""}
#define FIND_TAGS {ARGUMENT_LIST, "findTags", .added = true}
#define MEMBER(kind, name) {ARGUMENT_BODY_##kind, name}
#define DRAFT \
	MEMBER(TEXT, "subject"), MEMBER(TEXT, "schema"), MEMBER(TEXT, "format"), \
	MEMBER(ARRAY, "refs")
#define CONSOLE(kind, name, ...) \
	{"POST", "/console/api/" name, "_console_" name, {__VA_ARGS__}, kind, .console = true}

static const Route routes[] = {
	{"GET", "/schemas/ids/{id}", "_rest_get_schema",
	 {INTEGER("id"), SUBJECT, STYLE, FLAG("fetchMaxId"), FIND_TAGS}, ROUTE_FETCH},
	{"GET", "/schemas/ids/{id}/schema", "_rest_get_schema_text",
	 {INTEGER("id"), SUBJECT, TEXT("format")}},
	{"GET", "/schemas/ids/{id}/subjects", "_rest_list_schema_subjects",
	 {INTEGER("id"), SUBJECT, FLAG("deleted"), PAGE}},
	{"GET", "/schemas/ids/{id}/versions", "_rest_list_schema_versions",
	 {INTEGER("id"), SUBJECT, FLAG("deleted"), PAGE}},
	{"GET", "/schemas/guids/{guid}", "_rest_get_guid", {TEXT("guid"), TEXT("format")}},
	{"GET", "/schemas/guids/{guid}/ids", "_rest_list_guid_ids", {TEXT("guid")}},
	{"GET", "/schemas/types", "_rest_list_types"},
	{"GET", "/schemas", "_rest_list_schemas",
	 {PREFIX, FLAG("deleted"), FLAG("latestOnly"), FLAG("aliases"), PAGE,
	  {ARGUMENT_TEXT, "ruleType", .added = true}}},

	{"GET", "/subjects", "_rest_list_subjects",
	 {PREFIX, FLAG("deleted"), FLAG("deletedOnly"), PAGE}},
	{"POST", "/subjects/{subject}", "_rest_lookup",
	 {SUBJECT, SCHEMA_BODY, RULE_SET, FLAG("normalize"), FLAG("deleted"),
	  TEXT("format")}},
	{"DELETE", "/subjects/{subject}", "_rest_delete_subject",
	 {SUBJECT, FLAG("permanent")}, ROUTE_WRITE},
	{"GET", "/subjects/{subject}/metadata", "_rest_find_metadata",
	 {SUBJECT, LIST("key"), LIST("value"), FLAG("deleted"), TEXT("format")}},
	{"GET", "/subjects/{subject}/versions", "_rest_list_versions",
	 {SUBJECT, FLAG("deleted"), FLAG("deletedOnly"), FLAG("deletedAsNegative"), PAGE}},
	{"POST", "/subjects/{subject}/versions", "_rest_register",
	 {SUBJECT, SCHEMA_BODY, RULE_SET, {ARGUMENT_BODY_INTEGER, "id"},
	  {ARGUMENT_BODY_INTEGER, "version"}, FLAG("normalize"), FLAG("force"),
	  TEXT("format"), {ARGUMENT_BODY_ARRAY, "schemaTagsToAdd", .added = true},
	  {ARGUMENT_BODY_ARRAY, "schemaTagsToRemove", .added = true},
	  {ARGUMENT_BODY_BOOLEAN, "propagateSchemaTags", .added = true}}, ROUTE_WRITE},
	{"GET", "/subjects/{subject}/versions/{version}", "_rest_get_version",
	 {SUBJECT, VERSION, FLAG("deleted"), STYLE, FIND_TAGS}},
	{"DELETE", "/subjects/{subject}/versions/{version}", "_rest_delete_version",
	 {SUBJECT, VERSION, FLAG("permanent")}, ROUTE_WRITE},
	{"GET", "/subjects/{subject}/versions/{version}/schema", "_rest_get_version_text",
	 {SUBJECT, VERSION, FLAG("deleted"), TEXT("format")}},
	{"POST", "/subjects/{subject}/versions/{version}/tags", "_rest_tag_version",
	 {SUBJECT, VERSION, {ARGUMENT_BODY_INTEGER, "newVersion"},
	  {ARGUMENT_BODY_ARRAY, "tagsToAdd"}, {ARGUMENT_BODY_ARRAY, "tagsToRemove"},
	  {ARGUMENT_BODY_OBJECT, "metadata"}, RULE_SET,
	  {ARGUMENT_BODY_OBJECT, "rulesToMerge"}, {ARGUMENT_BODY_ARRAY, "rulesToRemove"}},
	 ROUTE_WRITE},
	{"GET", "/subjects/{subject}/versions/{version}/referencedby",
	 "_rest_list_referrers", {SUBJECT, VERSION, FLAG("deleted"), PAGE}},

	{"POST", "/compatibility/subjects/{subject}/versions", "_rest_check",
	 {SUBJECT, VERSION, SCHEMA_BODY, FLAG("normalize"), FLAG("verbose")}},
	{"POST", "/compatibility/subjects/{subject}/versions/{version}", "_rest_check",
	 {SUBJECT, VERSION, SCHEMA_BODY, FLAG("normalize"), FLAG("verbose")}},

	{"GET", "/config", "_rest_get_config", {SUBJECT, FLAG("defaultToGlobal")}},
	{"PUT", "/config", "_rest_put_config", {SUBJECT, CONFIG_BODY}, ROUTE_WRITE},
	{"DELETE", "/config", "_rest_delete_config", {SUBJECT}, ROUTE_WRITE},
	{"GET", "/config/{subject}", "_rest_get_config", {SUBJECT, FLAG("defaultToGlobal")}},
	{"PUT", "/config/{subject}", "_rest_put_config",
	 {SUBJECT, CONFIG_BODY}, ROUTE_WRITE},
	{"DELETE", "/config/{subject}", "_rest_delete_config", {SUBJECT}, ROUTE_WRITE},

	{"GET", "/mode", "_rest_get_mode", {SUBJECT, FLAG("defaultToGlobal")}},
	{"PUT", "/mode", "_rest_put_mode", {SUBJECT, MODE_BODY, FLAG("force")}, ROUTE_WRITE},
	{"DELETE", "/mode", "_rest_delete_mode", {SUBJECT, FLAG("recursive")}, ROUTE_WRITE},
	{"GET", "/mode/{subject}", "_rest_get_mode", {SUBJECT, FLAG("defaultToGlobal")}},
	{"PUT", "/mode/{subject}", "_rest_put_mode",
	 {SUBJECT, MODE_BODY, FLAG("force")}, ROUTE_WRITE},
	{"DELETE", "/mode/{subject}", "_rest_delete_mode",
	 {SUBJECT, FLAG("recursive")}, ROUTE_WRITE},

	{"GET", "/contexts", "_rest_list_contexts", {TEXT("contextPrefix"), PAGE}},
	{"DELETE", "/contexts/{context}", "_rest_delete_context", {TEXT("context")}},
	{"GET", "/associations/resources/{namespace}/{topic}", "_rest_list_associations",
	 .any_query = true},
	{"GET", "/v1/metadata/id", "_rest_get_server_id"},
	{"GET", "/v1/metadata/version", "_rest_get_server_version"},
	{"GET", "/", "_rest_root"},
	{"POST", "/", "_rest_root"},

	{"GET", "/health", "_rest_root", .kind = ROUTE_HEALTH, .any_query = true},
	{"GET", "/metrics", .kind = ROUTE_METRICS},

	{"GET", "/console", .kind = ROUTE_PAGE, .console = true},
	{"GET", "/console/{file}", .kind = ROUTE_PAGE, .console = true},
	CONSOLE(ROUTE_READ, "session"),
	CONSOLE(ROUTE_READ, "subjects",
			MEMBER(TEXT, "search"), MEMBER(TEXT, "after"), MEMBER(BOOLEAN, "deleted")),
	CONSOLE(ROUTE_READ, "find_fields", MEMBER(TEXT, "search"), MEMBER(TEXT, "after")),
	CONSOLE(ROUTE_READ, "subject", MEMBER(TEXT, "subject")),
	CONSOLE(ROUTE_READ, "version", MEMBER(TEXT, "subject"), MEMBER(INTEGER, "version")),
	CONSOLE(ROUTE_READ, "fields",
			MEMBER(INTEGER, "id"), MEMBER(TEXT, "search"), MEMBER(INTEGER, "after")),
	CONSOLE(ROUTE_READ, "diff", MEMBER(INTEGER, "old"), MEMBER(INTEGER, "new")),
	CONSOLE(ROUTE_READ, "dependents", MEMBER(TEXT, "subject"), MEMBER(INTEGER, "version")),
	CONSOLE(ROUTE_READ, "check", DRAFT),
	CONSOLE(ROUTE_READ, "tables"),
	CONSOLE(ROUTE_READ, "events",
			MEMBER(TEXT, "table"), MEMBER(OBJECT, "filter"), MEMBER(ARRAY, "after")),
	CONSOLE(ROUTE_READ, "usage", MEMBER(TEXT, "table")),
	CONSOLE(ROUTE_READ, "inspect", MEMBER(TEXT, "text"), MEMBER(TEXT, "encoding")),
	CONSOLE(ROUTE_READ, "sinks"),
	CONSOLE(ROUTE_WRITE, "register", DRAFT),
	CONSOLE(ROUTE_WRITE, "change",
			MEMBER(TEXT, "action"), MEMBER(TEXT, "name"), MEMBER(TEXT, "setting"),
			MEMBER(INTEGER, "version"), MEMBER(BOOLEAN, "permanent")),
};

/* clang-format on */

const Route *
route_find(const char *method, const Path *path)
{
	if (strcmp(method, "HEAD") == 0)
		method = "GET";

	for (size_t i = 0; i < lengthof(routes); i++)
		if (strcmp(routes[i].method, method) == 0 &&
			path_matches(path, routes[i].pattern))
			return &routes[i];
	return NULL;
}

char *
route_methods(const Path *path)
{
	StringInfoData methods;

	initStringInfo(&methods);
	for (size_t i = 0; i < lengthof(routes); i++)
		if (path_matches(path, routes[i].pattern))
			appendStringInfo(&methods, "%s%s", methods.len > 0 ? ", " : "",
							 routes[i].method);
	return methods.data;
}

int
route_argument_count(const Route *route)
{
	int count = 0;

	while (count < MAX_ARGUMENTS && route->arguments[count].kind != ARGUMENT_NONE)
		count++;
	return count;
}
