/*
 * consumer.h
 *		A sink's Kafka consumer.
 */
#ifndef KAFKA_CONSUMER_H
#define KAFKA_CONSUMER_H

#include "programs/kafka/client.h"
#include "programs/kafka/cluster.h"
#include "programs/kafka/partition.h"

/* Starts zeroed, and stays in place while it is open. */
typedef struct Consumer
{
	Client client;
	rd_kafka_t *handle;
	PartitionList *topics; /* subscribed to */
	PartitionList *share;  /* ours to read, sorted; NULL until the group has said */
	bool fetching;         /* until consumer_halt(), which a new share implies */
	Partitions partitions; /* what was last claimed of the share */
	int batch_records;     /* see consumer_pace() */
	int64 unannounced;     /* bytes taken since the fetchers were last woken */
} Consumer;

/* Those that return false give the reason in MAX_PROBLEM_BYTES of problem. */
extern bool consumer_open(Consumer *consumer, const char *group, char *problem);
extern void consumer_close(Consumer *consumer);

/* Asks the group for a share of these. With --once, takes them all. */
extern bool consumer_subscribe(Consumer *consumer, const PartitionList *all,
							   char *problem);

/* Fetches the claimed partitions that are not stopped, from their positions. */
extern bool consumer_fetch(Consumer *consumer, char *problem);
extern void consumer_halt(Consumer *consumer);

/* Whether a batch's worth of records is held. */
extern bool consumer_full(const Consumer *consumer);

/*
 * Sizes the next batches by how a write went. Large ones are cheaper, but a slow table
 * must not hold its locks for long, nor run into statement_timeout for ever.
 */
extern void consumer_pace(Consumer *consumer, int records, double seconds,
						  bool written);

/*
 * Moves what has arrived into the partitions until they are full, and answers the
 * group. Waits only for the first event. After false, the consumer is still usable.
 */
extern bool consumer_collect(Consumer *consumer, int wait_ms, char *problem);

/* Sets a partition aside, keeping its position. A waiting one comes back by itself. */
extern void consumer_suspend(Consumer *consumer, Partition *partition,
							 PartitionState state);
extern void consumer_resume_due(Consumer *consumer);

/* The end of a partition as last seen, or a negative number. */
extern int64 consumer_end_offset(Consumer *consumer, const Partition *partition);

/* Gives the group a copy of the stored offsets, for tools that show lag. */
extern void consumer_copy_offsets(Consumer *consumer);

#endif
