/*
 * media.h
 *		Content negotiation.
 */
#ifndef GATEWAY_MEDIA_H
#define GATEWAY_MEDIA_H

#define PREFERRED_MEDIA_TYPE "application/vnd.schemaregistry.v1+json"

/* Each takes a header's value, or NULL if the request has none. */

extern bool media_type_readable(const char *content_type);

/* The type to answer in, or NULL if the client accepts none of ours. */
extern const char *media_type_accepted(const char *accept);

#endif
