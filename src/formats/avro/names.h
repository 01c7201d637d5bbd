/*
 * names.h
 *		Names in Avro schemas, and in messages about them.
 */
#ifndef AVRO_NAMES_H
#define AVRO_NAMES_H

#include "utils/hsearch.h"

#include "formats/avro/schema.h"

#define AVRO_NAME_CHARACTERS                                                           \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

#define AVRO_NAME_RULE                                                                 \
	"A name has only ASCII letters, digits and underscores, and does not start "       \
	"with a digit."

/* With dotted set, name may be several names with dots between them. */
extern bool avro_name_is_valid(const char *name, bool dotted);

/* That of a named type; "" if it has none. */
extern const char *avro_namespace(const AvroType *type);

/* A hash table, in the current memory context, whose entries start with a char *. */
extern HTAB *avro_name_table(Size entry_size);

/* A list of strings without its repeats: sorted, or else in the order given. */
extern List *avro_distinct_names(List *names, bool sorted);

/*
 * The names of a record's fields as a new list. For typed columns, each is the
 * field's "pg.column" if it has one, provided that they then stay distinct.
 */
extern List *avro_field_names(const AvroType *record, bool as_columns);

/* A name in quotes, cut short if it is long. */
extern char *avro_quote(const char *name);

/* Such as int, record "shop.Order" or [null, string]; cut short likewise. */
extern const char *avro_describe(const AvroType *type);

#endif
