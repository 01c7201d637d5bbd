/*
 * reader.h
 *		What the parts of Ion's decoder share.
 */
#ifndef ION_READER_H
#define ION_READER_H

#include "formats/binary/reader.h"
#include "formats/ion/ion.h"

/* A run of symbol ids that one table defines. */
typedef struct SymbolSpan
{
	uint64 first_id;
	uint64 count; /* of symbols; the ids up to the next span have no text */
	const Value *symbols;
} SymbolSpan;

typedef struct IonReader
{
	const IonSchema *schema; /* or NULL */
	List *spans;             /* of SymbolSpan, after the system's, by first_id */
	uint64 next_id;
	const SymbolSpan *recent; /* the last to have been used */
	BinaryReader in;
} IonReader;

/* The system symbol $ion_symbol_table. */
#define SYMBOL_TABLE_ID 3

/* symbols.c */

/* Leaves only the system's symbols. */
extern void ion_reset_symbols(IonReader *reader);

/* Puts a local symbol table, which was found at that place, in force. */
extern bool ion_use_table(IonReader *reader, const uint8 *at, const Value *table);

extern bool ion_search_symbol(IonReader *reader, const uint8 *at, uint64 id,
							  Value *out);

/* One byte can stand for a long text. Collecting its container checks the room. */
static inline bool
ion_charge_symbol(IonReader *reader, const Value *symbol)
{
	reader->in.tape->room -= symbol->length;
	return true;
}

static inline bool
ion_symbol(IonReader *reader, const uint8 *at, uint64 id, Value *out)
{
	const SymbolSpan *span = reader->recent;
	uint64 position = id - span->first_id;

	if (unlikely(position >= span->count ||
				 span->symbols[position].kind != VALUE_STRING))
		return ion_search_symbol(reader, at, id, out);
	*out = span->symbols[position];
	return ion_charge_symbol(reader, out);
}

/* numbers.c: all but the first read up to the reader's end. */

extern bool ion_long_natural(BinaryReader *in, uint64 *out);
extern bool ion_integer(BinaryReader *in, bool negative, Value *out);
extern bool ion_decimal(BinaryReader *in, Value *out);
extern bool ion_timestamp(BinaryReader *in, Value *out);

/* A VarUInt: seven bits a byte, of which the last has its top bit set. */
static inline bool
ion_natural(BinaryReader *in, uint64 *out)
{
	if (unlikely(in->at == in->end || *in->at < 0x80))
		return ion_long_natural(in, out);
	*out = *in->at++ & 0x7F;
	return true;
}

#endif
