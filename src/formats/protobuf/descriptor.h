/*
 * descriptor.h
 *		A file as a binary FileDescriptorProto, each way.
 */
#ifndef PROTOBUF_DESCRIPTOR_H
#define PROTOBUF_DESCRIPTOR_H

#include "formats/protobuf/wire.h"

/* The field numbers of descriptor.proto. */
enum
{
	DESC_NAME = 1, /* of any element */

	DESC_SET_FILE = 1,

	DESC_FILE_PACKAGE = 2,
	DESC_FILE_IMPORT = 3,
	DESC_FILE_MESSAGE = 4,
	DESC_FILE_ENUM = 5,
	DESC_FILE_SERVICE = 6,
	DESC_FILE_EXTENSION = 7,
	DESC_FILE_OPTIONS = 8,
	DESC_FILE_PUBLIC_IMPORT = 10,
	DESC_FILE_WEAK_IMPORT = 11,
	DESC_FILE_SYNTAX = 12,
	DESC_FILE_EDITION = LIBRARY_EDITION_FIELD,
	DESC_FILE_OPTION_IMPORT = 15,

	/*
	 * Ours, and unknown to clients: the stored text. A descriptor loses how that is
	 * spelled, yet clients fetch one and send it back to look the schema up.
	 */
	DESC_FILE_TEXT = 9000,

	DESC_MESSAGE_FIELD = 2,
	DESC_MESSAGE_MESSAGE = 3,
	DESC_MESSAGE_ENUM = 4,
	DESC_MESSAGE_EXTENSION_RANGE = 5,
	DESC_MESSAGE_EXTENSION = 6,
	DESC_MESSAGE_OPTIONS = 7,
	DESC_MESSAGE_ONEOF = 8,
	DESC_MESSAGE_RESERVED_RANGE = 9,
	DESC_MESSAGE_RESERVED_NAME = 10,
	DESC_MESSAGE_VISIBILITY = 11,

	DESC_RANGE_START = 1,
	DESC_RANGE_END = 2, /* exclusive in a message, inclusive in an enum */

	DESC_FIELD_EXTENDEE = 2,
	DESC_FIELD_NUMBER = 3,
	DESC_FIELD_LABEL = 4,
	DESC_FIELD_TYPE = 5,
	DESC_FIELD_TYPE_NAME = 6,
	DESC_FIELD_DEFAULT = 7,
	DESC_FIELD_OPTIONS = 8,
	DESC_FIELD_ONEOF = 9,
	DESC_FIELD_JSON_NAME = 10,
	DESC_FIELD_PROTO3_OPTIONAL = 17,

	DESC_ONEOF_OPTIONS = 2,

	DESC_ENUM_VALUE = 2,
	DESC_ENUM_OPTIONS = 3,
	DESC_ENUM_RESERVED_RANGE = 4,
	DESC_ENUM_RESERVED_NAME = 5,
	DESC_ENUM_VISIBILITY = 6,

	DESC_VALUE_NUMBER = 2,
	DESC_VALUE_OPTIONS = 3,

	DESC_SERVICE_METHOD = 2,
	DESC_SERVICE_OPTIONS = 3,

	DESC_METHOD_REQUEST = 2,
	DESC_METHOD_RESPONSE = 3,
	DESC_METHOD_OPTIONS = 4,
	DESC_METHOD_REQUEST_STREAM = 5,
	DESC_METHOD_RESPONSE_STREAM = 6,

	DESC_OPTIONS_MAP_ENTRY = 7,
	DESC_OPTIONS_UNINTERPRETED = 999,

	DESC_OPTION_NAME = 2,
	DESC_OPTION_IDENTIFIER = 3,
	DESC_OPTION_POSITIVE = 4,
	DESC_OPTION_NEGATIVE = 5,
	DESC_OPTION_DOUBLE = 6,
	DESC_OPTION_STRING = 7,
	DESC_OPTION_AGGREGATE = 8,

	DESC_NAME_PART_IS_EXTENSION = 2
};

/* The fields that hold the ProtoDeclarations of a file or a message. */
typedef struct DeclarationFields
{
	uint32 messages;
	uint32 enums;
	uint32 extensions;
} DeclarationFields;

#define FILE_DECLARATIONS                                                              \
	((DeclarationFields){DESC_FILE_MESSAGE, DESC_FILE_ENUM, DESC_FILE_EXTENSION})
#define MESSAGE_DECLARATIONS                                                           \
	((DeclarationFields){DESC_MESSAGE_MESSAGE, DESC_MESSAGE_ENUM,                      \
						 DESC_MESSAGE_EXTENSION})

/*
 * Fills in file, which is zeroed but for its element, and keeps no pointer into bytes.
 * from_text says that they come from libprotobuf's parser.
 */
extern bool descriptor_read(ProtoFile *file, WireInput bytes, bool from_text,
							Failure *failure);

/* The schema's own file, in base64. */
extern char *descriptor_write(const ProtoSchema *schema);

#endif
