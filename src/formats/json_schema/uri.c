/*
 * uri.c
 *		URI references, as RFC 3986 resolves them. They are only ever names.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "formats/json_schema/uri.h"

/* Each part keeps its punctuation, and is empty if it is absent. */
typedef struct UriParts
{
	char *scheme;
	char *authority;
	char *path;
	char *query;
} UriParts;

static int
scheme_length(const char *uri)
{
	int length = (int) strcspn(uri, ":/?#");

	return length > 0 && uri[length] == ':' ? length + 1 : 0;
}

bool
uri_is_absolute(const char *uri)
{
	return scheme_length(uri) > 0;
}

static char *
take(const char **at, Size length)
{
	*at += length;
	return pnstrdup(*at - length, length);
}

static UriParts
split(const char *uri)
{
	UriParts parts;

	parts.scheme = take(&uri, scheme_length(uri));
	parts.authority =
		take(&uri, strncmp(uri, "//", 2) == 0 ? 2 + strcspn(uri + 2, "/?#") : 0);
	parts.path = take(&uri, strcspn(uri, "?#"));
	parts.query = take(&uri, strcspn(uri, "#"));
	return parts;
}

static void
append_without_dot_segments(StringInfo out, const char *path)
{
	int root;

	if (*path == '/')
		appendStringInfoChar(out, *path++);
	root = out->len;
	while (*path != '\0')
	{
		int length = (int) strcspn(path, "/");
		int with_slash = length + (path[length] == '/');

		if (length == 2 && path[0] == '.' && path[1] == '.')
		{
			out->len = Max(out->len - 1, root);
			while (out->len > root && out->data[out->len - 1] != '/')
				out->len--;
			out->data[out->len] = '\0';
		}
		else if (length != 1 || path[0] != '.')
			appendBinaryStringInfo(out, path, with_slash);
		path += with_slash;
	}
}

static char *
merge_paths(const UriParts *base, const char *path)
{
	const char *slash = strrchr(base->path, '/');

	if (*path == '/')
		return pstrdup(path);
	if (slash == NULL)
		return psprintf("%s%s", *base->authority ? "/" : "", path);
	return psprintf("%.*s/%s", (int) (slash - base->path), base->path, path);
}

char *
uri_resolve(const char *base_uri, const char *reference)
{
	UriParts base = split(base_uri);
	UriParts target = split(reference);
	StringInfoData out;

	if (*target.scheme == '\0')
	{
		target.scheme = base.scheme;
		if (*target.authority == '\0')
		{
			target.authority = base.authority;
			if (*target.path == '\0' && *target.query == '\0')
				target.query = base.query;
			target.path = *target.path ? merge_paths(&base, target.path) : base.path;
		}
	}
	initStringInfo(&out);
	appendStringInfo(&out, "%s%s", target.scheme, target.authority);
	append_without_dot_segments(&out, target.path);
	appendStringInfoString(&out, target.query);
	return out.data;
}

char *
uri_fragment(const char *reference, int *length)
{
	const char *hash = strchr(reference, '#');
	const char *at = hash ? hash + 1 : "";
	char *fragment = palloc(strlen(at) + 1);
	char *out = fragment;

	while (*at != '\0')
	{
		if (*at == '%' && isxdigit((unsigned char) at[1]) &&
			isxdigit((unsigned char) at[2]))
		{
			char digits[] = {at[1], at[2], '\0'};

			*out++ = (char) strtol(digits, NULL, 16);
			at += 3;
		}
		else
			*out++ = *at++;
	}
	*out = '\0';
	*length = (int) (out - fragment);
	return fragment;
}
