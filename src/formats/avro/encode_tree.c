/*
 * encode_tree.c
 *		Building a checked value, and writing it through avro-c.
 *
 * avro-c writes any object that answers its value interface, so the tree answers
 * it directly. avro-c then needs no schema, which keeps from it the names that it
 * would refuse, and allocates nothing, so an error can unwind straight through it.
 */
#include "postgres.h"

#include <avro/errors.h>
#include <avro/io.h>
#include <avro/value.h>

#include "miscadmin.h"

#include "formats/avro/encode_tree.h"

#define MAX_BRANCHES_SHOWN 10

bool
avro_node_bytes(AvroTree *tree, AvroNode *node, const AvroType *type, const char *bytes,
				Size length)
{
	bool fixed = type && type->kind == AVRO_KIND_FIXED;

	if (fixed && length != (Size) type->count)
		return fail(tree->failure, ERRCODE_INVALID_PARAMETER_VALUE,
					"expected %d bytes, found %zu", type->count, length);
	*node = (AvroNode){.kind = fixed ? AVRO_NODE_FIXED : AVRO_NODE_BYTES,
					   .is_empty = fixed && length == 0,
					   .length = (uint32) length,
					   .bytes = bytes};
	return avro_tree_charge(tree, length);
}

bool
avro_node_symbol(AvroTree *tree, AvroNode *node, const AvroType *type,
				 const char *symbol, Size length)
{
	int position = avro_find_member(type, symbol, length);

	if (position < 0)
		return fail(tree->failure, ERRCODE_INVALID_PARAMETER_VALUE,
					"string is not a symbol of enum \"%s\"", type->full_name);
	return avro_node_integer(node, AVRO_NODE_LONG, position);
}

static Size
item_count(AvroNodeKind kind, Size length)
{
	return kind == AVRO_NODE_MAP ? 2 * length : length;
}

bool
avro_node_open(AvroTree *tree, AvroNode *node, AvroNodeKind kind, Size length)
{
	Size size = item_count(kind, length) * sizeof(AvroNode);

	check_stack_depth();
	if (tree->depth == MAX_NESTING)
		return fail_too_deep(tree->failure);
	if (!avro_tree_charge(tree, size))
		return false;
	tree->depth++;
	*node = (AvroNode){.kind = kind, .length = (uint32) length, .items = palloc(size)};
	return true;
}

/* What the decoder would refuse to read is not written. */
bool
avro_node_close(AvroTree *tree, AvroNode *node)
{
	uint32 empty = 0;

	tree->depth--;
	if (node->kind == AVRO_NODE_MAP)
		return true;

	for (uint32 i = 0; i < node->length; i++)
		empty += node->items[i].is_empty && node->items[i].tag == 0;
	node->is_empty = node->kind == AVRO_NODE_RECORD && empty == node->length;
	tree->empty_values += empty;
	if (tree->empty_values <= MAX_EMPTY_VALUES)
		return true;
	fail(tree->failure, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
		 "too many values that take no bytes");
	return failure_detail(tree->failure, "The limit is %d in a message.",
						  MAX_EMPTY_VALUES);
}

bool
fail_no_branch(Failure *failure, const AvroType *type, const char *found)
{
	StringInfoData names;

	initStringInfo(&names);
	for (int i = 0; i < Min(type->count, MAX_BRANCHES_SHOWN); i++)
		appendStringInfo(&names, "%s%s", i > 0 ? ", " : "",
						 avro_type_name(type->branches[i]));
	fail(failure, ERRCODE_INVALID_PARAMETER_VALUE, "union has no branch for %s", found);
	failure_detail(failure, "Its branches are [%s%s].", names.data,
				   type->count > MAX_BRANCHES_SHOWN ? ", ..." : "");
	pfree(names.data);
	return false;
}

bool
fail_unknown_field(Failure *failure, const AvroType *record, const char *name,
				   Size length)
{
	fail(failure, ERRCODE_INVALID_PARAMETER_VALUE,
		 "key is not a field of record \"%s\"", record->full_name);
	return failure_in_field(failure, name, length);
}

/*
 * A node shows avro-c up to three faces. A tagged node is first a union, and then
 * its plain self; if it is null, it is only its branch, as a long, which saves a call.
 * A map is an array of entries, each a record of key and value:
 * the bytes are the same, and avro-c would cut a map's key short at U+0000.
 */
static avro_value_iface_t union_face;
static avro_value_iface_t plain_face;
static avro_value_iface_t entry_face;

static avro_value_t
as_value(const AvroNode *node)
{
	return (avro_value_t){node->tag ? &union_face : &plain_face,
						  unconstify(AvroNode *, node)};
}

static avro_type_t
get_type(const avro_value_iface_t *face, const void *self)
{
	static const avro_type_t types[] = {
		[AVRO_NODE_NULL] = AVRO_NULL,     [AVRO_NODE_BOOLEAN] = AVRO_BOOLEAN,
		[AVRO_NODE_LONG] = AVRO_INT64,    [AVRO_NODE_FLOAT] = AVRO_FLOAT,
		[AVRO_NODE_DOUBLE] = AVRO_DOUBLE, [AVRO_NODE_BYTES] = AVRO_BYTES,
		[AVRO_NODE_FIXED] = AVRO_FIXED,   [AVRO_NODE_RECORD] = AVRO_RECORD,
		[AVRO_NODE_ARRAY] = AVRO_ARRAY,   [AVRO_NODE_MAP] = AVRO_ARRAY};

	if (face == &plain_face)
		return types[((const AvroNode *) self)->kind];
	if (face == &entry_face)
		return AVRO_RECORD;
	return ((const AvroNode *) self)->kind == AVRO_NODE_NULL ? AVRO_INT64 : AVRO_UNION;
}

static int
get_null(const avro_value_iface_t *face, const void *self)
{
	return 0;
}

static int
get_boolean(const avro_value_iface_t *face, const void *self, int *out)
{
	*out = ((const AvroNode *) self)->integer != 0;
	return 0;
}

static int
get_long(const avro_value_iface_t *face, const void *self, int64_t *out)
{
	*out = ((const AvroNode *) self)->integer;
	return 0;
}

static int
get_float(const avro_value_iface_t *face, const void *self, float *out)
{
	*out = (float) ((const AvroNode *) self)->real;
	return 0;
}

static int
get_double(const avro_value_iface_t *face, const void *self, double *out)
{
	*out = ((const AvroNode *) self)->real;
	return 0;
}

static int
get_bytes(const avro_value_iface_t *face, const void *self, const void **bytes,
		  size_t *length)
{
	const AvroNode *node = self;

	*bytes = node->bytes;
	*length = node->length;
	return 0;
}

/* avro-c calls this at each level of its recursion. */
static int
get_size(const avro_value_iface_t *face, const void *self, size_t *size)
{
	check_stack_depth();
	*size = face == &entry_face ? 2 : ((const AvroNode *) self)->length;
	return 0;
}

static int
get_by_index(const avro_value_iface_t *face, const void *self, size_t index,
			 avro_value_t *child, const char **name)
{
	const AvroNode *node = self;

	CHECK_FOR_INTERRUPTS();
	if (face == &entry_face)
		*child = as_value(node + index);
	else if (node->kind == AVRO_NODE_MAP)
		*child = (avro_value_t){&entry_face, node->items + 2 * index};
	else
		*child = as_value(node->items + index);
	return 0;
}

static int
get_discriminant(const avro_value_iface_t *face, const void *self, int *out)
{
	*out = ((const AvroNode *) self)->tag - 1;
	return 0;
}

static int
get_tag(const avro_value_iface_t *face, const void *self, int64_t *out)
{
	*out = ((const AvroNode *) self)->tag - 1;
	return 0;
}

static int
get_current_branch(const avro_value_iface_t *face, const void *self,
				   avro_value_t *branch)
{
	*branch = (avro_value_t){&plain_face, unconstify(void *, self)};
	return 0;
}

static avro_value_iface_t union_face = {
	.get_type = get_type,
	.get_long = get_tag,
	.get_discriminant = get_discriminant,
	.get_current_branch = get_current_branch,
};

static avro_value_iface_t plain_face = {
	.get_type = get_type,
	.get_null = get_null,
	.get_boolean = get_boolean,
	.get_long = get_long,
	.get_float = get_float,
	.get_double = get_double,
	.get_bytes = get_bytes,
	.get_fixed = get_bytes,
	.get_size = get_size,
	.get_by_index = get_by_index,
};

static avro_value_iface_t entry_face = {
	.get_type = get_type,
	.get_size = get_size,
	.get_by_index = get_by_index,
};

void
avro_node_write(const AvroNode *root, Size size, StringInfo out)
{
	/* One for the life of the backend, so that there is never one to free. */
	static avro_writer_t writer;

	avro_value_t value = as_value(root);

	if (!writer && !(writer = avro_writer_memory(NULL, 0)))
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));

	/* No node's tag, number or length takes more bytes than the node itself. */
	size += sizeof(AvroNode);
	enlargeStringInfo(out, (int) size);
	avro_writer_memory_set_dest(writer, out->data + out->len, (int64_t) size);
	if (avro_value_write(writer, &value) != 0)
		elog(ERROR, "could not write Avro value: %s", avro_strerror());
	out->len += (int) avro_writer_tell(writer);
	out->data[out->len] = '\0';
}

static Size
tree_size(const AvroNode *node)
{
	Size size = sizeof(AvroNode);

	if (node->kind == AVRO_NODE_BYTES || node->kind == AVRO_NODE_FIXED)
		return size + node->length;
	for (Size i = 0; i < item_count(node->kind, node->length); i++)
		size += tree_size(&node->items[i]);
	return size;
}

void
avro_fields_write(AvroNode *fields, int count, StringInfo out)
{
	AvroNode record = {.kind = AVRO_NODE_RECORD, .length = count, .items = fields};

	avro_node_write(&record, tree_size(&record), out);
}
