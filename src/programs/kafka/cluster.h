/*
 * cluster.h
 *		Questions to the brokers, about topics and offsets.
 *
 * Each waits a few seconds at most. On failure it returns false, with the reason in
 * MAX_PROBLEM_BYTES of problem.
 */
#ifndef KAFKA_CLUSTER_H
#define KAFKA_CLUSTER_H

#include <librdkafka/rdkafka.h>

/* How often the program looks for new topics and partitions. */
#define REFRESH_SETTING "topic.metadata.refresh.interval.ms"
#define DEFAULT_REFRESH "2000"

typedef rd_kafka_topic_partition_list_t PartitionList;

/* The same ones, in the same order. */
extern bool cluster_same_partitions(const PartitionList *a, const PartitionList *b);

/* Every topic that we may describe. */
extern bool cluster_metadata(rd_kafka_t *handle, const rd_kafka_metadata_t **metadata,
							 char *problem);

/*
 * Adds the partitions of the topic of a name, or of those that match a pattern,
 * unless the list has them. A pattern need not match any. Asks no broker.
 */
extern bool cluster_find_partitions(const rd_kafka_metadata_t *metadata,
									const char *topic, PartitionList *list,
									char *problem);

/*
 * Sets each offset to a position: RD_KAFKA_OFFSET_BEGINNING, RD_KAFKA_OFFSET_END or
 * a time in milliseconds. The end is the last stable offset.
 */
extern bool cluster_find_offsets(rd_kafka_t *handle, int64 position,
								 PartitionList *list, char *problem);

extern bool cluster_watermarks(rd_kafka_t *handle, const char *topic, int32 partition,
							   int64_t *low, int64_t *high, char *problem);

/*
 * For each element of the list, how many milliseconds compaction keeps a tombstone.
 * -1 if the topic is not compacted, or if the brokers refuse to say.
 */
extern bool cluster_tombstone_times(rd_kafka_t *handle,
									const rd_kafka_metadata_t *metadata,
									const PartitionList *list, int64 *times,
									char *problem);

#endif
