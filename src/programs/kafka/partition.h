/*
 * partition.h
 *		The partitions that a sink has claimed, and their unwritten records.
 */
#ifndef KAFKA_PARTITION_H
#define KAFKA_PARTITION_H

#include <librdkafka/rdkafka.h>

#include "lib/stringinfo.h"

typedef enum PartitionState
{
	PARTITION_FETCHING,
	PARTITION_WAITING,      /* until retry_at */
	PARTITION_OUT_OF_RANGE, /* says the broker; the database has yet to hear */
	PARTITION_STOPPED
} PartitionState;

/* stored <= sent <= position. Each is the offset at which to go on. */
typedef struct Partition
{
	char *topic;
	int32 number;
	PartitionState state;
	double retry_at;
	char *absent; /* for the next write: what --registry lacks too; or NULL */

	int64 stored;   /* in the database */
	int64 sent;     /* after the write that is in progress */
	int64 position; /* after the records that are held here */
	int64 goal;     /* where --once may end */
	bool readable;  /* the last fetch has worked */
	bool at_end;    /* nothing came after position */

	StringInfoData records; /* as _sink_write takes them; data is NULL if none */
	int record_count;
} Partition;

/* Starts zeroed. */
typedef struct Partitions
{
	Partition *items; /* by topic, then number */
	int count;
	Partition *last_found;

	/* Totals of what is held. */
	int64 bytes;
	int record_count;
} Partitions;

static inline bool
partition_has_moved(const Partition *partition)
{
	return partition->position > partition->stored;
}

/* Add all, then sort, and only then find. Adding moves the items. */
extern Partition *partitions_add(Partitions *all, const char *topic, int32 number,
								 int64 stored);
extern void partitions_sort(Partitions *all);
extern Partition *partitions_find(Partitions *all, const char *topic, int32 number);
extern void partitions_clear(Partitions *all);

/* Holds a copy. False if the record is too large for PostgreSQL. */
extern bool partition_hold(Partitions *all, Partition *partition,
						   const rd_kafka_message_t *record);

/* Moves what is held to the end of batch, and sent up to position. */
extern void partition_take(Partitions *all, Partition *partition, StringInfo batch);

/* Forgets all that comes after stored. */
extern void partition_rewind(Partitions *all, Partition *partition);

#endif
