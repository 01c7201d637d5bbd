/*
 * reply.h
 *		The answer to a request, and Confluent's error codes.
 */
#ifndef GATEWAY_REPLY_H
#define GATEWAY_REPLY_H

/* The first three digits of a code are its HTTP status. */
typedef enum ErrorCode
{
	ERROR_BAD_REQUEST = 400,
	ERROR_UNAUTHORIZED = 401,
	ERROR_NO_ROUTE = 404,
	ERROR_WRONG_METHOD = 405,
	ERROR_NOT_ACCEPTABLE = 406,
	ERROR_BODY_TIMEOUT = 408,
	ERROR_BODY_TOO_LARGE = 413,
	ERROR_WRONG_MEDIA_TYPE = 415,
	ERROR_UNPROCESSABLE = 422,
	ERROR_UNAVAILABLE = 503,
	ERROR_FORBIDDEN = 40301,
	ERROR_SUBJECT_NOT_FOUND = 40401,
	ERROR_VERSION_NOT_FOUND = 40402,
	ERROR_SCHEMA_NOT_FOUND = 40403,
	ERROR_SUBJECT_SOFT_DELETED = 40404,
	ERROR_SUBJECT_NOT_SOFT_DELETED = 40405,
	ERROR_VERSION_SOFT_DELETED = 40406,
	ERROR_VERSION_NOT_SOFT_DELETED = 40407,
	ERROR_CONFIG_NOT_SET = 40408,
	ERROR_MODE_NOT_SET = 40409,
	ERROR_INCOMPATIBLE = 40901,
	ERROR_INVALID_SCHEMA = 42201,
	ERROR_INVALID_VERSION = 42202,
	ERROR_INVALID_LEVEL = 42203,
	ERROR_INVALID_MODE = 42204,
	ERROR_NOT_PERMITTED = 42205,
	ERROR_REFERENCED = 42206,
	ERROR_INVALID_SUBJECT = 42208,
	ERROR_SCHEMA_TOO_LARGE = 42209,
	ERROR_INVALID_RULE_SET = 42210,
	ERROR_CONTEXT_NOT_EMPTY = 42211,
	ERROR_STORE = 50001,
	ERROR_TIMEOUT = 50002
} ErrorCode;

typedef struct Reply
{
	unsigned status;  /* 0 until there is an answer */
	ErrorCode error;  /* or 0 */
	char *body;       /* from malloc */
	size_t gzip_size; /* of a body that is compressed; otherwise 0 */
	char *warning;    /* from malloc, or NULL: printable ASCII without quotes */
} Reply;

/* Takes over body. */
extern void reply_set(Reply *reply, unsigned status, char *body);

/* Returns false: write "return reply_error(...)". */
extern bool reply_error(Reply *reply, ErrorCode code, const char *fmt, ...)
	pg_attribute_printf(3, 4);

/* Tells the client, and the log, of something that had no effect. */
extern void reply_warn(Reply *reply, const char *fmt, ...) pg_attribute_printf(2, 3);

/* Leaves it without an answer. */
extern void reply_free(Reply *reply);

#endif
