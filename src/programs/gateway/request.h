/*
 * request.h
 *		One HTTP request, from its headers until its reply has been sent.
 */
#ifndef GATEWAY_REQUEST_H
#define GATEWAY_REQUEST_H

#include <microhttpd.h>

#include "lib/stringinfo.h"

#include "programs/gateway/login.h"
#include "programs/gateway/reply.h"
#include "programs/gateway/routes.h"

typedef struct Request
{
	struct MHD_Connection *connection;
	const char *method;
	const char *url; /* the path as it was sent */
	double started;
	double deadline; /* for the database */

	Path path;
	const Route *route;     /* or NULL */
	const char *media_type; /* of the reply */

	Login login;
	bool logged_in;

	StringInfoData body; /* data is NULL until some of it arrives */
	bool body_unread;    /* the reply was sent without waiting for it */
	size_t charged;      /* its share of the memory for bodies and replies */

	Reply reply;
} Request;

static inline const char *
request_header(const Request *request, const char *name)
{
	return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

#endif
