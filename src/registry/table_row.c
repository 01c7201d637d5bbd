/*
 * table_row.c
 *		Fetching a row of one of the registry's tables by its key.
 *
 * A table is read directly, as a system catalog is, and with SnapshotSelf, which
 * gives the committed rows and our own. Unlike a new MVCC snapshot it is allowed
 * in parallel mode, and it takes no predicate locks, so decoding cannot cause a
 * serialization failure.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "registry/table_row.h"

SubTransactionId last_uncommitted_fetch = InvalidSubTransactionId;

Oid
registry_relation(const char *name)
{
	Oid relation = get_relname_relid(name, get_namespace_oid("schema_registry", false));

	if (!OidIsValid(relation))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation \"schema_registry.%s\" does not exist", name));
	return relation;
}

HeapTuple
table_row_fetch(Relation table, const char *index_name, const KeyValue *key)
{
	Relation index = index_open(registry_relation(index_name), AccessShareLock);
	int count = IndexRelationGetNumberOfKeyAttributes(index);
	ScanKeyData scan_keys[INDEX_MAX_KEYS];
	SysScanDesc scan;
	HeapTuple row;

	for (int i = 0; i < count; i++)
		ScanKeyInit(&scan_keys[i], index->rd_index->indkey.values[i],
					BTEqualStrategyNumber, key[i].equal, key[i].value);
	scan = systable_beginscan_ordered(table, index, SnapshotSelf, count, scan_keys);
	row = heap_copytuple(systable_getnext_ordered(scan, ForwardScanDirection));
	systable_endscan_ordered(scan);
	index_close(index, AccessShareLock);
	if (row != NULL && table_row_is_uncommitted(row))
		last_uncommitted_fetch =
			Max(last_uncommitted_fetch, GetCurrentSubTransactionId());
	return row;
}

List *
table_rows_fetch(Relation table, const char *index_name, KeyValue key)
{
	Relation index = index_open(registry_relation(index_name), AccessShareLock);
	ScanKeyData scan_key;
	SysScanDesc scan;
	HeapTuple row;
	List *rows = NIL;

	ScanKeyInit(&scan_key, index->rd_index->indkey.values[0], BTEqualStrategyNumber,
				key.equal, key.value);
	scan = systable_beginscan_ordered(table, index, SnapshotSelf, 1, &scan_key);
	while ((row = systable_getnext_ordered(scan, ForwardScanDirection)) != NULL)
		rows = lappend(rows, heap_copytuple(row));
	systable_endscan_ordered(scan);
	index_close(index, AccessShareLock);
	return rows;
}

bool
table_row_is_uncommitted(HeapTuple row)
{
	return TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(row->t_data));
}
