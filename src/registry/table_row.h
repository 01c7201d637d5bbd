/*
 * table_row.h
 *		Fetching a row of one of the registry's tables by its key.
 */
#ifndef REGISTRY_TABLE_ROW_H
#define REGISTRY_TABLE_ROW_H

#include "access/htup.h"
#include "nodes/pg_list.h"
#include "utils/relcache.h"

typedef struct KeyValue
{
	RegProcedure equal;
	Datum value;
} KeyValue;

/* A table or index in the registry's schema. */
extern Oid registry_relation(const char *name);

/*
 * A copy of the row that a unique index has for key, or NULL. key has a value for
 * each column of the index.
 */
extern HeapTuple table_row_fetch(Relation table, const char *index_name,
								 const KeyValue *key);

/* Copies of the rows that an index has for a value of its first column, in its order.
 */
extern List *table_rows_fetch(Relation table, const char *index_name, KeyValue key);

/* Whether this transaction wrote it, so that a rollback may take it away. */
extern bool table_row_is_uncommitted(HeapTuple row);

/* The newest subtransaction that has fetched such a row. The cache resets it. */
extern SubTransactionId last_uncommitted_fetch;

#endif
