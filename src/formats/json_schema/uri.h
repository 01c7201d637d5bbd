/*
 * uri.h
 *		URI references, as RFC 3986 resolves them. They are only ever names.
 */
#ifndef JSON_SCHEMA_URI_H
#define JSON_SCHEMA_URI_H

/* The target of a reference, without its fragment. The base may be relative too. */
extern char *uri_resolve(const char *base, const char *reference);

/* The fragment with its percent escapes decoded, which may give NUL; or "". */
extern char *uri_fragment(const char *reference, int *length);

extern bool uri_is_absolute(const char *uri);

#endif
