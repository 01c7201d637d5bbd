/*
 * bounds.h
 *		The bounds that keep one schema or message from exhausting the server.
 */
#ifndef SUPPORT_BOUNDS_H
#define SUPPORT_BOUNDS_H

#define MAX_SCHEMA_BYTES ((Size) 8 * 1024 * 1024)

/* Levels of JSON in a schema, and of values in a payload. */
#define MAX_NESTING 1000

/* A result or a decompressed block: also the most that one jsonb can hold. */
#define MAX_RESULT_BYTES ((Size) 256 * 1024 * 1024 - 1)

/* The Values of one message. With its result and a sort, a call stays within 1 GB. */
#define MAX_TAPE_BYTES (2 * (MAX_RESULT_BYTES + 1))

/* Values in one message that take no bytes, so that its size does not bound them. */
#define MAX_EMPTY_VALUES 1000000

#endif
