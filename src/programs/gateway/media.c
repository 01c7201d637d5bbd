/*
 * media.c
 *		Content negotiation.
 */
#include "postgres_fe.h"

#include "programs/gateway/media.h"

/* In order of preference. */
static const char *const json_types[] = {
	PREFERRED_MEDIA_TYPE, "application/vnd.schemaregistry+json", "application/json"};

/* Whether text starts with this type, whatever parameters follow. */
static bool
is_type(const char *text, const char *type)
{
	size_t length = strcspn(text, ";, \t");

	return length == strlen(type) && pg_strncasecmp(text, type, length) == 0;
}

bool
media_type_readable(const char *content_type)
{
	if (content_type == NULL || is_type(content_type, "application/octet-stream"))
		return true;
	for (size_t i = 0; i < lengthof(json_types); i++)
		if (is_type(content_type, json_types[i]))
			return true;
	return false;
}

/* The q parameter of the first media range in text. */
static double
range_weight(const char *text)
{
	for (text += strcspn(text, ";,"); *text == ';'; text += strcspn(text, ";,"))
	{
		text += strspn(text, "; \t");
		if (pg_strncasecmp(text, "q=", 2) == 0)
			return strtod(text + 2, NULL);
	}
	return 1;
}

/* How much the client wants a type. A wildcard counts for less than its name. */
static double
type_weight(const char *accept, const char *type)
{
	double wildcard = 0;

	for (const char *range = accept; *range != '\0'; range += strcspn(range, ","))
	{
		range += strspn(range, ", \t");
		if (is_type(range, type))
			return range_weight(range);
		if (is_type(range, "*/*") || is_type(range, "application/*"))
			wildcard = range_weight(range) * 0.999;
	}
	return wildcard;
}

const char *
media_type_accepted(const char *accept)
{
	const char *best = NULL;
	double best_weight = 0;

	if (accept == NULL || accept[0] == '\0')
		return PREFERRED_MEDIA_TYPE;

	for (size_t i = 0; i < lengthof(json_types); i++)
	{
		double weight = type_weight(accept, json_types[i]);

		if (weight > best_weight)
		{
			best = json_types[i];
			best_weight = weight;
		}
	}
	return best;
}
