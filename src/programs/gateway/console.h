/*
 * console.h
 *		Serving the web page, and keeping other sites from using it.
 */
#ifndef GATEWAY_CONSOLE_H
#define GATEWAY_CONSOLE_H

#include "programs/gateway/request.h"

/* console_guard.c */

/* False, with a reply, for a request that a browser sent on behalf of another site. */
extern bool console_admit(Request *request);

extern void console_add_headers(struct MHD_Response *response, const Request *request);

/* console_page.c */

extern const bool console_is_built;

extern void console_serve_file(Request *request);

#endif
