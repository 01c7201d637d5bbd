/*
 * mirror_http.h
 *		Requests to the registry that --registry names.
 */
#ifndef KAFKA_MIRROR_HTTP_H
#define KAFKA_MIRROR_HTTP_H

#include <curl/curl.h>
#include <jansson.h>

/*
 * Checks the URL and the settings, or exits. Call it before any thread starts. Returns
 * the URL without its credentials.
 */
extern const char *registry_configure(const char *url);

/* For one thread, until curl_easy_cleanup(). It keeps its connection open. */
extern CURL *registry_client(void);

/*
 * The reply, which is JSON's null if the registry has no such thing. After a failure,
 * NULL and a reason of up to MAX_PROBLEM_BYTES.
 */
extern json_t *registry_get(CURL *client, const char *path, char *reason);

#endif
