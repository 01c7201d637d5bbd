/*
 * routes.h
 *		Which SQL function answers a request, and where its arguments come from.
 */
#ifndef GATEWAY_ROUTES_H
#define GATEWAY_ROUTES_H

#include "programs/gateway/path.h"

#define MAX_ARGUMENTS 14

typedef enum ArgumentKind
{
	ARGUMENT_NONE,

	/* From the path if the pattern has the name, else from the query. */
	ARGUMENT_TEXT,
	ARGUMENT_INTEGER,
	ARGUMENT_FLAG,
	ARGUMENT_SUBJECT, /* qualified by the path's context */
	ARGUMENT_VERSION, /* -1 for "latest" */
	ARGUMENT_LIST,    /* every value of a repeated parameter, as a JSON array */

	/* From the body: one of its members, or all of it when there is no name. */
	ARGUMENT_BODY_TEXT,
	ARGUMENT_BODY_INTEGER,
	ARGUMENT_BODY_BOOLEAN,
	ARGUMENT_BODY_ARRAY,
	ARGUMENT_BODY_OBJECT
} ArgumentKind;

typedef struct Argument
{
	ArgumentKind kind;
	const char *name;

	/*
	 * Version 1.0 of the extension lacks it. Such arguments come last, and are passed
	 * only if the request has one, so that all else works before the update.
	 */
	bool added;

	/* For a member of the body: the value when it is left out, rather than null. */
	const char *if_missing;
} Argument;

typedef enum RouteKind
{
	ROUTE_READ,
	ROUTE_FETCH, /* a read that batch.c may answer */
	ROUTE_WRITE,
	ROUTE_HEALTH,
	ROUTE_METRICS,
	ROUTE_PAGE /* a file of the console */
} RouteKind;

typedef struct Route
{
	const char *method;
	const char *pattern;

	/* In schema schema_registry. It returns the body, or NULL for status 204. */
	const char *function;

	/* An absent one is NULL in SQL, but an absent flag is false. */
	Argument arguments[MAX_ARGUMENTS];

	RouteKind kind;
	bool any_query; /* no parameter could change the answer */
	bool console;   /* served only with --console */
} Route;

/* NULL if there is none. HEAD finds what GET does. */
extern const Route *route_find(const char *method, const Path *path);

/* The methods that the path has routes for, as an Allow header; maybe empty. */
extern char *route_methods(const Path *path);

extern int route_argument_count(const Route *route);

#endif
