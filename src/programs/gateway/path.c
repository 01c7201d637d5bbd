/*
 * path.c
 *		A request's path, and the patterns that routes match it with.
 */
#include "postgres_fe.h"

#include "programs/gateway/path.h"

void
path_parse(Path *path, const char *url)
{
	char *rest;

	*path = (Path){.storage = pg_strdup(url)};

	/* What is cut off cannot matter: a path that long matches no pattern. */
	for (char *segment = strtok_r(path->storage, "/", &rest);
		 segment != NULL && path->count < MAX_SEGMENTS;
		 segment = strtok_r(NULL, "/", &rest))
	{
		if (path->count == 2 && path->context == NULL &&
			strcmp(path->segments[0], "contexts") == 0)
		{
			path->context = path->segments[1];
			path->count = 0;
		}
		path->segments[path->count++] = segment;
	}
}

void
path_free(Path *path)
{
	free(path->storage);
}

static bool
equals(const char *part, size_t length, const char *text)
{
	return strncmp(part, text, length) == 0 && text[length] == '\0';
}

/* Moves from one part of a pattern to the next. False at the end. */
static bool
next_part(const char **part, size_t *length)
{
	*part += *length;
	*part += strspn(*part, "/");
	*length = strcspn(*part, "/");
	return *length > 0;
}

bool
path_matches(const Path *path, const char *pattern)
{
	size_t length = 0;
	int i;

	for (i = 0; next_part(&pattern, &length); i++)
	{
		if (i == path->count)
			return false;
		if (pattern[0] != '{' && !equals(pattern, length, path->segments[i]))
			return false;
	}
	return i == path->count;
}

const char *
path_variable(const Path *path, const char *pattern, const char *name)
{
	size_t length = 0;

	for (int i = 0; next_part(&pattern, &length); i++)
		if (pattern[0] == '{' && equals(pattern + 1, length - 2, name))
			return path->segments[i];
	return NULL;
}
