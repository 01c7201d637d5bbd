/*
 * request.h
 *		One HTTP request, from its headers until its reply has been sent.
 */
#ifndef GATEWAY_REQUEST_H
#define GATEWAY_REQUEST_H

#include <microhttpd.h>

#include "lib/stringinfo.h"

#include "programs/gateway/reply.h"
#include "programs/gateway/routes.h"

typedef struct Request
{
	struct MHD_Connection *connection;
	const char *method;
	const char *url; /* the path as it was sent */
	double started;

	Path path;
	const Route *route;     /* or NULL */
	const char *media_type; /* of the reply */

	/* With --auth. */
	char *user;
	char *password;
	bool logged_in;

	StringInfoData body; /* data is NULL until some of it arrives */
	bool body_unread;    /* the reply was sent without waiting for it */

	Reply reply;
} Request;

static inline const char *
request_header(const Request *request, const char *name)
{
	return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

#endif
