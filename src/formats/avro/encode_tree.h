/*
 * encode_tree.h
 *		A value that has been checked against its schema and is ready to write.
 *
 * Both encoders build this tree, in the current memory context, and avro-c turns
 * it into bytes. Strings point into the encoder's input.
 */
#ifndef AVRO_ENCODE_TREE_H
#define AVRO_ENCODE_TREE_H

#include "formats/avro/schema.h"
#include "support/bounds.h"

/* What the binary encoding tells apart; each comment names the members used. */
typedef enum AvroNodeKind
{
	AVRO_NODE_NULL,
	AVRO_NODE_BOOLEAN, /* integer */
	AVRO_NODE_LONG,    /* integer: also an int or an enum */
	AVRO_NODE_FLOAT,   /* real */
	AVRO_NODE_DOUBLE,  /* real */
	AVRO_NODE_BYTES,   /* bytes, length: also a string */
	AVRO_NODE_FIXED,   /* bytes, length */
	AVRO_NODE_RECORD,  /* items, length */
	AVRO_NODE_ARRAY,   /* items, length */
	AVRO_NODE_MAP      /* items, length: of entries, each a key and then a value */
} AvroNodeKind;

typedef struct AvroNode
{
	uint32 kind : 4;
	uint32 is_empty : 1; /* it takes no bytes, but for its tag */
	uint32 tag : 27;     /* its branch plus one, if it stands in a union */
	uint32 length;
	union
	{
		int64 integer;
		double real;
		const char *bytes;
		struct AvroNode *items;
	};
} AvroNode;

typedef struct AvroTree
{
	Size size; /* of all nodes and bytes so far, which also bounds the encoding */
	int depth; /* of records, arrays and maps that are still open */
	Size empty_values;
	HTAB *defaults; /* that took long to build; NULL at first */
	Failure *failure;
} AvroTree;

static inline bool
avro_node_null(AvroNode *node)
{
	*node = (AvroNode){.kind = AVRO_NODE_NULL, .is_empty = true};
	return true;
}

static inline bool
avro_node_integer(AvroNode *node, AvroNodeKind kind, int64 integer)
{
	*node = (AvroNode){.kind = kind, .integer = integer};
	return true;
}

static inline bool
avro_node_real(AvroNode *node, const AvroType *type, double real)
{
	*node = (AvroNode){.kind = type->kind == AVRO_KIND_FLOAT ? AVRO_NODE_FLOAT
															 : AVRO_NODE_DOUBLE,
					   .real = real};
	return true;
}

/* Makes a finished node the value of a union's branch. */
static inline bool
avro_node_branch(AvroNode *node, int branch)
{
	node->tag = branch + 1;
	return true;
}

/* Bytes, a string or a fixed, whose length must be right. A map's key has no type. */
extern bool avro_node_bytes(AvroTree *tree, AvroNode *node, const AvroType *type,
							const char *bytes, Size length);

extern bool avro_node_symbol(AvroTree *tree, AvroNode *node, const AvroType *type,
							 const char *symbol, Size length);

/* Starts a record, array or map. The caller sets the items, then closes it. */
extern bool avro_node_open(AvroTree *tree, AvroNode *node, AvroNodeKind kind,
						   Size length);
extern bool avro_node_close(AvroTree *tree, AvroNode *node);

/* Counts other memory against the limit on the tree's size. */
static inline bool
avro_tree_charge(AvroTree *tree, Size size)
{
	tree->size += size;
	return likely(tree->size <= MAX_RESULT_BYTES) || fail_too_large(tree->failure);
}

/* Appends the encoding of root, which takes up at most size bytes as a tree. */
extern void avro_node_write(const AvroNode *root, Size size, StringInfo out);

/* The same for a small record that was put together by hand. */
extern void avro_fields_write(AvroNode *fields, int count, StringInfo out);

extern bool fail_unknown_field(Failure *failure, const AvroType *record,
							   const char *name, Size length);

/* Says that the union has no branch for what was found, such as "a string". */
extern bool fail_no_branch(Failure *failure, const AvroType *type, const char *found);

#endif
