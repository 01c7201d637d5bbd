/*
 * wire.h
 *		What the decoder and the encoder share: type codes, and the name of a struct.
 *
 * Thrift's data does not say which struct it is. After a header that names the schema,
 * the last struct of the file follows as it is. Any other has a mark and its name in
 * front of it. The mark starts no struct in either protocol.
 */
#ifndef THRIFT_WIRE_H
#define THRIFT_WIRE_H

#include "formats/thrift/schema.h"

/* X(kind, its code in the binary protocol, and in the compact one) */
#define THRIFT_WIRE_CODES(X)                                                           \
	X(THRIFT_BOOL, 2, 1)                                                               \
	X(THRIFT_I8, 3, 3)                                                                 \
	X(THRIFT_I16, 6, 4)                                                                \
	X(THRIFT_I32, 8, 5)                                                                \
	X(THRIFT_I64, 10, 6)                                                               \
	X(THRIFT_DOUBLE, 4, 7)                                                             \
	X(THRIFT_BINARY, 11, 8)                                                            \
	X(THRIFT_LIST, 15, 9)                                                              \
	X(THRIFT_SET, 14, 10)                                                              \
	X(THRIFT_MAP, 13, 11)                                                              \
	X(THRIFT_STRUCT, 12, 12)                                                           \
	X(THRIFT_UUID, 16, 13)

#define COMPACT_TRUE 1
#define COMPACT_FALSE 2

/* In the upper half of a list's first byte: its size follows. */
#define COMPACT_LONG_LIST 15

/* The struct that a payload holds, or NULL on failure. Sets *body to its bytes. */
extern const ThriftType *thrift_open_payload(const ThriftSchema *schema,
											 const Payload *payload, Payload *body,
											 Failure *failure);

/* Appends what Confluent's framing needs before a struct's bytes. */
extern void thrift_append_name(const ThriftSchema *schema, const ThriftType *type,
							   StringInfo out);

#endif
