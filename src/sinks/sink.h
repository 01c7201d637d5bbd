/*
 * sink.h
 *		Writing one topic's records into one table.
 *
 * The SQL above this layer has made the table fit, and says so in a plan. Here each
 * record becomes a Change (read.c), and runs of changes become statements (write.c).
 * apply.c finds the changes that the table refuses.
 */
#ifndef SINKS_SINK_H
#define SINKS_SINK_H

#include "nodes/execnodes.h"
#include "utils/sortsupport.h"

#include "sinks/records.h"
#include "support/failure.h"
#include "support/json_text.h"

typedef enum SinkMode
{
	SINK_LOG,
	SINK_APPEND,
	SINK_UPSERT,
	SINK_DEBEZIUM
} SinkMode;

/* What a column takes from the record itself. */
typedef enum ColumnSource
{
	FROM_TOPIC,
	FROM_PARTITION,
	FROM_OFFSET,
	FROM_TIMESTAMP,
	FROM_KEY,
	FROM_VALUE,
	FROM_HEADERS,
	FROM_FIELD
} ColumnSource;

typedef struct Column
{
	const char *name;
	ColumnSource source;
	Oid type;
	int32 typmod;
	Oid collation;
	bool is_key;
	SortSupport order; /* of a key: the type's own, so that it agrees with the index */
	ExprState *fallback; /* its default, for a writer that lacks the field; or NULL */
} Column;

typedef struct KeyReader KeyReader;

typedef struct Sink
{
	const JsonNode *plan;
	MemoryContext scratch; /* for decoding one record */
	SinkMode mode;
	Datum topic;
	const char *table; /* quoted and qualified, as is rejects */
	const char *rejects;
	bool created; /* the table is the sink's making, not the user's */

	Column *columns; /* those of the table that the sink fills; fields come first */
	int column_count;
	List *key; /* positions in columns */
	ExprContext *expressions;

	int32 bare_schema_id; /* NO_READER if values are framed */
	List *layouts;
	KeyReader *key_reader; /* NULL unless the key is the record's own */

	/* A replay gives its own rejects higher ids, and supersedes only those. */
	int64 rejects_after;
	bool may_be_stale; /* false if no reject is waiting to be superseded */
} Sink;

typedef enum ChangeKind
{
	CHANGE_NONE,
	CHANGE_ROW,
	CHANGE_DELETE,
	CHANGE_TRUNCATE,
	CHANGE_REJECT,
	CHANGE_HALT /* stops its partition, whatever on_error says */
} ChangeKind;

typedef struct Change
{
	Record record;
	ChangeKind kind;
	Datum *values; /* by column */
	bool *nulls;
	bool *kept;   /* columns that keep the value they have; NULL if there is none */
	bool has_key; /* values holds the key, even if the change is rejected */
	bool is_superseded; /* of a reject: a later change of its run writes the same row */
	const char *reason;
} Change;

static inline bool
sink_is_keyed(const Sink *sink)
{
	return sink->mode >= SINK_UPSERT;
}

/* plan.c */
extern Sink *sink_open(const text *plan);
extern int sink_find_column(const Sink *sink, const char *name);
extern const JsonNode *plan_list(const JsonNode *node, const char *name);
extern const char *plan_string(const JsonNode *node, const char *name);
extern bool plan_flag(const JsonNode *node, const char *name);

/* read.c */
extern void layouts_open(Sink *sink);

/* Fills in a change from its record. A domain or a type's input may raise. */
extern void change_read(const Sink *sink, Change *change);
extern void change_set_reason(Change *change, const char *text, const char *hint);

/* read_key.c */
extern KeyReader *key_reader_make(const Sink *sink);
extern bool key_read(const Sink *sink, Change *change, Failure *failure);

/* debezium.c */
extern bool is_unavailable_value(const Value *value);
extern bool debezium_read_operation(Value *event, ChangeKind *kind, Failure *failure);

/* write.c: raises what the tables raise. Only call it in a subtransaction. */
extern void write_changes(Sink *sink, Change *changes, int count);

/* Through SPI: whether one of their keys, or with NIL any, has an open reject. */
extern bool has_open_reject(const Sink *sink, const List *changes);

/* keys.c */
extern List *changes_fold(const Sink *sink, Change *changes, int count);
extern int64 change_key_hash(const Sink *sink, const Change *change);
extern void raise_unknown_value(void) __attribute__((noreturn));

#endif
