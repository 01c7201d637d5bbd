/*
 * option.h
 *		Options, as text and as the binary messages that descriptors hold.
 */
#ifndef PROTOBUF_OPTION_H
#define PROTOBUF_OPTION_H

#include "formats/protobuf/wire.h"
#include "support/walk.h"

/* option_text.c */

extern ProtoOption *option_make(const char *name, OptionKind kind, const char *text,
								int length);
extern ProtoOption *option_from_real(double real, bool is_float);

/* Reads a quoted string in place, and returns its new length. */
extern int option_unquote(char *text, int length);

/* Reads an UninterpretedOption, as libprotobuf's parser writes it. */
extern ProtoOption *option_read(const ProtoElement *element, WireInput bytes,
								Failure *failure);

/* The value of a standard option of true or false. */
extern bool option_flag(const ProtoElement *element, const char *name, bool otherwise);

/* Appends "name = value". Further lines are indented by depth. */
extern void option_print(StringInfo out, const ProtoOption *option, int depth);
extern void option_print_string(StringInfo out, const char *text, int length);

/* option_binary.c */

/* Whether a number or an identifier is a value of the field, and then its bits. */
extern bool option_word_to_bits(const ProtoSchema *schema, const ProtoField *field,
								const char *word, uint64 *bits);

/* Where the definitions of options are looked up. */
typedef struct OptionTypes
{
	const ProtoSchema *schema;
	const ProtoSchema *standard; /* NULL until it is needed */
	Walk walk;                   /* a byte of a descriptor can decode to a long name */
} OptionTypes;

/*
 * Appends the element's options as the fields of a message, and returns those that
 * it could not: they have no definition, or do not fit it.
 */
extern List *options_encode(OptionTypes *types, const ProtoElement *element,
							StringInfo out);

/* Says which option has a value that its definition does not take, or gives NULL. */
extern const char *options_flaw(OptionTypes *types, const ProtoElement *element);

/* From such a message. Fields that have no definition are dropped. */
extern List *options_decode(OptionTypes *types, const ProtoElement *element,
							const char *bytes, Size size);

/* The element's options in one spelling, and the extra ones, sorted by name. */
extern List *options_normalize(OptionTypes *types, const ProtoElement *element,
							   const List *extra);

#endif
