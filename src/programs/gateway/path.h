/*
 * path.h
 *		A request's path, and the patterns that routes match it with.
 */
#ifndef GATEWAY_PATH_H
#define GATEWAY_PATH_H

/* More than any route has, with a context in front. */
#define MAX_SEGMENTS 8

/*
 * Segments stay percent-encoded here, so that %2F never separates them. Empty ones
 * are skipped.
 */
typedef struct Path
{
	char *storage;
	const char *context; /* from a /contexts/{context} prefix, or NULL */
	const char *segments[MAX_SEGMENTS];
	int count;
} Path;

extern void path_parse(Path *path, const char *url);
extern void path_free(Path *path);

/* In a pattern such as "/subjects/{subject}", a name in braces is any segment. */
extern bool path_matches(const Path *path, const char *pattern);

/* The segment that matched {name}, or NULL if the pattern has no such name. */
extern const char *path_variable(const Path *path, const char *pattern,
								 const char *name);

#endif
