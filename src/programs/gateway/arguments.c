/*
 * arguments.c
 *		Turning a request into the arguments of its route's function.
 *
 * Only spelling and JSON types are checked here. What a value means is for the
 * database to judge.
 */
#include "postgres_fe.h"

#include <jansson.h>

#include "common/string.h"

#include "programs/gateway/arguments.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/*
 * Parsed, a body of tiny values takes fifty times its size. A real one is a few
 * long strings, so limiting the count of allocations bounds that and no more.
 */
#define MAX_PARSE_ALLOCATIONS 200000

static _Thread_local size_t parse_allocations;

static void *
counted_malloc(size_t size)
{
	parse_allocations++;
	return malloc(size);
}

/* The limit ends the text, as jansson can abort the program if an allocation fails. */
static size_t
feed_parser(void *buffer, size_t room, void *argument)
{
	StringInfo body = argument;
	size_t size = Min(room, (size_t) (body->len - body->cursor));

	if (parse_allocations > MAX_PARSE_ALLOCATIONS)
		return 0;
	memcpy(buffer, body->data + body->cursor, size);
	body->cursor += (int) size;
	return size;
}

void
arguments_init(void)
{
	json_object_seed(0);
	json_set_alloc_funcs(counted_malloc, free);
}

/* NULL on failure. */
static json_t *
parse_body(Request *request)
{
	StringInfoData text = request->body;
	size_t mark_size = strlen(BYTE_ORDER_MARK);
	Reply *reply = &request->reply;
	json_error_t error;
	json_t *body;

	if (text.len == 0)
	{
		reply_error(reply, ERROR_UNPROCESSABLE, "the request needs a JSON body");
		return NULL;
	}
	if (strncmp(text.data, BYTE_ORDER_MARK, mark_size) == 0)
		text.cursor = (int) mark_size;

	parse_allocations = 0;
	body = json_load_callback(feed_parser, &text, JSON_ALLOW_NUL | JSON_DECODE_ANY,
							  &error);
	if (json_is_object(body) && parse_allocations <= MAX_PARSE_ALLOCATIONS)
		return body;

	if (parse_allocations > MAX_PARSE_ALLOCATIONS)
		reply_error(reply, ERROR_BODY_TOO_LARGE, "the body has too many JSON values");
	else if (body == NULL)
		reply_error(reply, ERROR_BAD_REQUEST,
					"the body is not valid JSON: line %d, column %d: %s", error.line,
					error.column, error.text);
	else
		reply_error(reply, ERROR_BAD_REQUEST, "the body must be a JSON object");
	json_decref(body);
	return NULL;
}

static bool
parse_integer(const char *text, int *value)
{
	char *end;

	errno = 0;
	*value = strtoint(text, &end, 10);
	return end != text && *end == '\0' && errno == 0;
}

/*
 * A request with no "schema" stands for the subject's latest one. So a schema file
 * that is posted as it is would succeed, and register nothing.
 */
static bool
is_bare_schema(json_t *body)
{
	return json_object_get(body, "type") || json_object_get(body, "$schema") ||
		   json_object_get(body, "properties");
}

static bool
bind_member(const Argument *argument, json_t *body, char **value, Reply *reply)
{
	json_t *member = argument->name ? json_object_get(body, argument->name) : body;
	const char *expected;
	bool fits;

	if (member == NULL && strcmp(argument->name, "schema") == 0 && is_bare_schema(body))
		return reply_error(reply, ERROR_INVALID_SCHEMA,
						   "the body is a bare schema; send its text as a string, in "
						   "{\"schema\": \"...\"}");
	if (member == NULL && argument->if_missing != NULL)
		*value = pg_strdup(argument->if_missing);
	if (member == NULL || json_is_null(member))
		return true;

	switch (argument->kind)
	{
		case ARGUMENT_BODY_TEXT:
			expected = "a string";
			fits = json_is_string(member);
			break;
		case ARGUMENT_BODY_INTEGER:
			expected = "a 32-bit integer";
			fits = json_is_integer(member) &&
				   json_integer_value(member) == (int32) json_integer_value(member);
			break;
		case ARGUMENT_BODY_BOOLEAN:
			expected = "true or false";
			fits = json_is_boolean(member);
			break;
		case ARGUMENT_BODY_ARRAY:
			expected = "an array";
			fits = json_is_array(member);
			break;
		default:
			expected = "an object";
			fits = json_is_object(member);
			break;
	}
	if (!fits)
		return reply_error(reply, ERROR_BAD_REQUEST, "\"%s\" must be %s",
						   argument->name, expected);

	if (!json_is_string(member))
		*value = json_dumps(member, JSON_COMPACT | JSON_ENCODE_ANY);
	else if (strlen(json_string_value(member)) == json_string_length(member))
		*value = pg_strdup(json_string_value(member));
	else
		return reply_error(reply, ERROR_INVALID_SCHEMA,
						   "\"%s\" holds a NUL character, which must be escaped",
						   argument->name);
	return true;
}

/* NULL if the text holds %00, which would cut a C string short. */
static char *
percent_decode(const char *encoded)
{
	char *text = pg_strdup(encoded);
	size_t length = MHD_http_unescape(text);

	if (length == strlen(text))
		return text;
	free(text);
	return NULL;
}

typedef struct ListBuilder
{
	const char *name;
	json_t *values;
	bool failed;
} ListBuilder;

static enum MHD_Result
add_to_list(void *arg, enum MHD_ValueKind kind, const char *name, const char *encoded)
{
	ListBuilder *list = arg;

	if (strcmp(name, list->name) == 0)
	{
		char *text = percent_decode(encoded ? encoded : "");

		list->failed |= json_array_append_new(list->values, json_string(text)) != 0;
		free(text);
	}
	return MHD_YES;
}

static bool
bind_list(const Argument *argument, Request *request, char **value)
{
	ListBuilder list = {.name = argument->name, .values = json_array()};

	MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_to_list,
							  &list);
	*value = json_dumps(list.values, JSON_COMPACT);
	json_decref(list.values);

	if (list.failed)
		return reply_error(&request->reply, ERROR_BAD_REQUEST,
						   "\"%s\" must be UTF-8 without NUL", argument->name);
	return true;
}

static void
replace(char **value, char *replacement)
{
	free(*value);
	*value = replacement;
}

/*
 * Under /contexts/{context}, a subject that names no context is in that one, and
 * no subject at all means the context itself.
 */
static bool
qualify_subject(Request *request, char **subject)
{
	const char *name = *subject ? *subject : "";
	char *context;
	const char *start;
	int length;
	bool valid;

	if (request->path.context == NULL || strncmp(name, ":.", 2) == 0 ||
		strncmp(name, ":*:", 3) == 0)
		return true;

	context = percent_decode(request->path.context);
	if (context == NULL)
		return reply_error(&request->reply, ERROR_INVALID_SUBJECT,
						   "the context holds a NUL character");

	/* It is spelled sales, .sales or :.sales: */
	start = context + (context[0] == ':');
	start += start[0] == '.';
	length = (int) strcspn(start, ":");
	valid = start[length] == '\0' || start[length + 1] == '\0';
	replace(subject, psprintf(":.%.*s:%s", length, start, name));
	free(context);
	return valid || reply_error(&request->reply, ERROR_BAD_REQUEST,
								"a context's name cannot hold a colon");
}

static bool
check_version(char **version, Reply *reply)
{
	int number;

	if (pg_strcasecmp(*version, "latest") == 0)
		replace(version, pg_strdup("-1"));
	if (parse_integer(*version, &number) && (number > 0 || number == -1))
		return true;
	return reply_error(reply, ERROR_INVALID_VERSION,
					   "a version must be \"latest\" or a number from 1 to %d",
					   PG_INT32_MAX);
}

static void
read_flag(const char *name, char **value, Reply *reply)
{
	bool set = *value != NULL && pg_strcasecmp(*value, "true") == 0;

	if (*value != NULL && !set && pg_strcasecmp(*value, "false") != 0)
		reply_warn(reply, "took \"%s\" for false, as it is not \"true\"", name);
	replace(value, pg_strdup(set ? "true" : "false"));
}

static bool
bind_from_url(const Argument *argument, Request *request, char **value)
{
	const char *name = argument->name;
	const char *encoded = path_variable(&request->path, request->route->pattern, name);
	Reply *reply = &request->reply;
	int number;

	if (encoded == NULL)
		encoded = MHD_lookup_connection_value(request->connection,
											  MHD_GET_ARGUMENT_KIND, name);
	if (encoded != NULL && (*value = percent_decode(encoded)) == NULL)
		return reply_error(reply,
						   argument->kind == ARGUMENT_SUBJECT ? ERROR_INVALID_SUBJECT
															  : ERROR_BAD_REQUEST,
						   "\"%s\" holds a NUL character", name);

	switch (argument->kind)
	{
		case ARGUMENT_FLAG:
			read_flag(name, value, reply);
			return true;
		case ARGUMENT_INTEGER:
			/* Confluent answers 404 to this, in the query as in the path. */
			return *value == NULL || parse_integer(*value, &number) ||
				   reply_error(reply, ERROR_NO_ROUTE, "\"%s\" must be a 32-bit integer",
							   name);
		case ARGUMENT_VERSION:
			return *value == NULL || check_version(value, reply);
		case ARGUMENT_SUBJECT:
			return qualify_subject(request, value);
		default:
			return true;
	}
}

static bool
takes(const Route *route, const char *name, bool in_body)
{
	for (const Argument *argument = route->arguments;
		 argument < route->arguments + route_argument_count(route); argument++)
		if ((argument->kind >= ARGUMENT_BODY_TEXT) == in_body &&
			(argument->name == NULL || strcmp(argument->name, name) == 0))
			return true;
	return false;
}

static enum MHD_Result
check_parameter(void *arg, enum MHD_ValueKind kind, const char *name,
				const char *encoded)
{
	Request *request = arg;

	if (!takes(request->route, name, false))
		reply_warn(&request->reply, "ignored the parameter \"%.64s\"", name);
	return MHD_YES;
}

/* Confluent ignores what it does not know, so clients count on no error. */
static void
warn_of_unknown(Request *request, json_t *body)
{
	const char *name;
	json_t *member;

	if (!request->route->any_query)
		MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND,
								  check_parameter, request);
	json_object_foreach(body, name, member)
	{
		if (!json_is_null(member) && !takes(request->route, name, true))
			reply_warn(&request->reply, "ignored the member \"%.64s\"", name);
	}
}

bool
arguments_given(const Arguments *arguments, const Route *route, int position)
{
	const char *value = arguments->values[position];

	switch (route->arguments[position].kind)
	{
		case ARGUMENT_FLAG:
		case ARGUMENT_BODY_BOOLEAN:
			return value != NULL && strcmp(value, "false") != 0;
		case ARGUMENT_LIST:
		case ARGUMENT_BODY_ARRAY:
			return value != NULL && strcmp(value, "[]") != 0;
		default:
			return value != NULL && value[0] != '\0';
	}
}

bool
arguments_bind(Arguments *arguments, Request *request)
{
	int count = route_argument_count(request->route);
	json_t *body = NULL;
	bool ok = true;

	*arguments = (Arguments){0};
	for (int i = 0; ok && i < count; i++)
	{
		const Argument *argument = &request->route->arguments[i];
		char **value = &arguments->values[i];

		if (argument->kind >= ARGUMENT_BODY_TEXT)
		{
			if (body == NULL)
				body = parse_body(request);
			ok = body != NULL && bind_member(argument, body, value, &request->reply);
		}
		else if (argument->kind == ARGUMENT_LIST)
			ok = bind_list(argument, request, value);
		else
			ok = bind_from_url(argument, request, value);

		if (!argument->added || arguments_given(arguments, request->route, i))
			arguments->count = i + 1;
	}
	if (ok)
		warn_of_unknown(request, body);
	json_decref(body);
	return ok;
}

void
arguments_free(Arguments *arguments)
{
	for (int i = 0; i < MAX_ARGUMENTS; i++)
		free(arguments->values[i]);
}
