/*
 * plan.c
 *		Compiling a writer's and a reader's schema into ops.
 *
 * Each pair of records is compiled once, from a queue, so neither cycles nor long
 * chains of named types make this recurse. A field that the reader drops gets the
 * op that reads it as written, which is then used for skipping.
 */
#include "postgres.h"

#include "formats/avro/branch_choice.h"
#include "formats/avro/encode_default.h"
#include "formats/avro/names.h"
#include "formats/avro/plan.h"
#include "formats/avro/plan_scalar.h"
#include "formats/avro/resolution.h"

typedef struct Planner
{
	bool native;
	Walk walk;
	BranchIndex branch_index;
	List *remembered; /* what the walk's notes point to, counting from 1 */
	List *records;    /* every AvroRecordPlan, in the order it was met */
} Planner;

typedef struct ReaderLayout
{
	RecordShape *shape;
	int *slots; /* by field */
} ReaderLayout;

/* Only their addresses matter: they tell the notes on one type apart. */
static const char emptiness_key;
static const char layout_key;

static AvroOp compile(Planner *planner, const AvroType *writer, const AvroType *reader);

static void *
recall(const Planner *planner, const int *note)
{
	return *note == 0 ? NULL : list_nth(planner->remembered, *note - 1);
}

static void
remember(Planner *planner, int *note, void *object)
{
	planner->remembered = lappend(planner->remembered, object);
	*note = list_length(planner->remembered);
}

static bool
takes_no_bytes(Planner *planner, const AvroType *type)
{
	enum
	{
		UNKNOWN,
		TAKES_BYTES,
		TAKES_NONE
	};
	int *note;
	int empty = 0;

	if (type->kind != AVRO_KIND_RECORD)
		return type->kind == AVRO_KIND_NULL ||
			   (type->kind == AVRO_KIND_FIXED && type->count == 0);

	note = walk_note(&planner->walk, type, &emptiness_key);
	if (*note == UNKNOWN)
	{
		/* A record that is met inside itself has no values, so either answer does. */
		*note = TAKES_BYTES;
		while (empty < type->count && takes_no_bytes(planner, type->fields[empty].type))
			empty++;
		if (empty == type->count)
			*note = TAKES_NONE;
	}
	return *note == TAKES_NONE;
}

static const ReaderLayout *
reader_layout(Planner *planner, const AvroType *reader)
{
	int *note = walk_note(&planner->walk, reader, &layout_key);
	ReaderLayout *layout = recall(planner, note);
	List *keys;
	const char **names;

	if (layout != NULL)
		return layout;

	keys = avro_field_names(reader, planner->native);
	names = palloc(reader->count * sizeof(char *));
	for (int i = 0; i < reader->count; i++)
		names[i] = list_nth(keys, i);
	layout = palloc(sizeof(ReaderLayout));
	layout->slots = palloc(reader->count * sizeof(int));
	layout->shape = record_shape_make(names, reader->count, layout->slots);
	pfree(names);
	list_free(keys);
	remember(planner, note, layout);
	return layout;
}

static AvroOp
mismatch(const AvroType *writer, const AvroType *reader, const AvroField *missing)
{
	AvroMismatch *reason = palloc(sizeof(AvroMismatch));

	*reason = (AvroMismatch){.writer = writer, .reader = reader, .missing = missing};
	return (AvroOp){.code = OP_MISMATCH, .mismatch = reason};
}

/* Leaves the fields to fill_record(). As in Avro Java, the names need not match. */
static AvroOp
begin_record(Planner *planner, const AvroType *writer, const AvroType *reader)
{
	const AvroField *missing =
		writer == reader ? NULL : avro_missing_field(&planner->walk, reader, writer);
	AvroRecordPlan *record;

	if (missing != NULL)
		return mismatch(writer, reader, missing);

	record = palloc0(sizeof(AvroRecordPlan));
	record->writer = writer;
	record->reader = reader;
	planner->records = lappend(planner->records, record);
	return (AvroOp){.code = OP_RECORD, .record = record};
}

/* Aliases do not apply to a record that is read as written. */
static int *
field_sources(const AvroType *writer, const AvroType *reader)
{
	int *sources;

	if (writer != reader)
		return avro_pair_fields(reader, writer);
	sources = palloc(reader->count * sizeof(int));
	for (int i = 0; i < reader->count; i++)
		sources[i] = i;
	return sources;
}

static void
fill_record(Planner *planner, AvroRecordPlan *record)
{
	const AvroType *writer = record->writer;
	const AvroType *reader = record->reader;
	const ReaderLayout *layout = reader_layout(planner, reader);
	int *sources = field_sources(writer, reader);
	int unpaired = 0;

	record->shape = layout->shape;
	record->step_count = writer->count;
	record->steps = palloc(writer->count * sizeof(AvroFieldStep));
	for (int i = 0; i < writer->count; i++)
		record->steps[i].slot = SKIPPED_FIELD;
	for (int i = 0; i < reader->count; i++)
		unpaired += sources[i] < 0;
	record->defaults = palloc(unpaired * sizeof(AvroDefault));

	for (int i = 0; i < reader->count; i++)
	{
		const AvroField *field = &reader->fields[i];

		if (sources[i] >= 0)
			record->steps[sources[i]] = (AvroFieldStep){
				.op = compile(planner, writer->fields[sources[i]].type, field->type),
				.slot = layout->slots[i]};
		else
			record->defaults[record->default_count++] =
				(AvroDefault){.field = field,
							  .op = compile(planner, field->type, field->type),
							  .slot = layout->slots[i]};
	}
	for (int i = 0; i < writer->count; i++)
	{
		const AvroType *type = writer->fields[i].type;

		if (record->steps[i].slot == SKIPPED_FIELD)
			record->steps[i].op = compile(planner, type, type);
		record->empty_fields += takes_no_bytes(planner, type);
	}
	pfree(sources);
}

static AvroOp
compile_enum(Planner *planner, const AvroType *writer, const AvroType *reader)
{
	AvroSymbols *symbols =
		palloc(offsetof(AvroSymbols, values) + writer->count * sizeof(Value));

	walk_step(&planner->walk, (int64) writer->count * STEPS_PER_ENTRY);
	symbols->writer = writer;
	symbols->count = writer->count;
	for (int i = 0; i < writer->count; i++)
	{
		const char *symbol = writer->symbols[i];

		if (avro_find_member(reader, symbol, strlen(symbol)) < 0)
			symbol = reader->default_symbol < 0
						 ? NULL
						 : reader->symbols[reader->default_symbol];
		symbols->values[i] = symbol == NULL ? (Value){.kind = VALUE_ABSENT}
											: (Value){.kind = VALUE_STRING,
													  .length = strlen(symbol),
													  .bytes = symbol};
	}
	return (AvroOp){.code = OP_ENUM, .symbols = symbols};
}

/* Records and enums are used by name, so a pair of them can be met many times. */
static AvroOp
compile_once(Planner *planner, const AvroType *writer, const AvroType *reader)
{
	int *note = walk_note(&planner->walk, writer, reader);
	AvroOp *op = recall(planner, note);

	if (op == NULL)
	{
		op = palloc(sizeof(AvroOp));
		*op = writer->kind == AVRO_KIND_RECORD ? begin_record(planner, writer, reader)
											   : compile_enum(planner, writer, reader);
		remember(planner, note, op);
	}
	return *op;
}

static AvroOp
compile_collection(Planner *planner, const AvroType *writer, const AvroType *reader)
{
	bool is_array = writer->kind == AVRO_KIND_ARRAY;
	AvroElement *element = palloc(sizeof(AvroElement));

	element->op = compile(planner, writer->element, reader->element);
	element->takes_no_bytes = is_array && takes_no_bytes(planner, writer->element);
	return (AvroOp){.code = is_array ? OP_ARRAY : OP_MAP, .element = element};
}

static AvroOp
compile_branch(Planner *planner, const AvroType *writer, const AvroType *reader,
			   int branch)
{
	const AvroType *type = writer->branches[branch];

	return compile(planner, type, writer == reader ? type : reader);
}

static AvroOp
compile_union(Planner *planner, const AvroType *writer, const AvroType *reader)
{
	int null_branch = writer->count == 2 ? avro_null_branch(writer) : -1;
	AvroBranches *branches;

	if (null_branch >= 0 && avro_null_branch(reader) >= 0)
	{
		AvroOp op = compile_branch(planner, writer, reader, 1 - null_branch);

		op.optional = true;
		op.null_branch = (uint8) null_branch;
		return op;
	}

	branches = palloc(offsetof(AvroBranches, ops) + writer->count * sizeof(AvroOp));
	branches->count = writer->count;
	for (int i = 0; i < writer->count; i++)
		branches->ops[i] = compile_branch(planner, writer, reader, i);
	return (AvroOp){.code = OP_UNION, .branches = branches};
}

static AvroOp
compile(Planner *planner, const AvroType *writer, const AvroType *reader)
{
	const AvroType *target = reader;
	AvroOp op;

	walk_step(&planner->walk, STEPS_PER_ENTRY);
	if (writer->kind == AVRO_KIND_UNION)
		return compile_union(planner, writer, reader);
	if (reader->kind == AVRO_KIND_UNION)
		target = avro_choose_branch(&planner->branch_index, reader, writer);
	if (target == NULL || !avro_outlines_match(target, writer))
		return mismatch(writer, reader, NULL);

	if (avro_plan_scalar(writer, target, planner->native, &op))
		return op;
	if (writer->kind == AVRO_KIND_ARRAY || writer->kind == AVRO_KIND_MAP)
		return compile_collection(planner, writer, target);
	return compile_once(planner, writer, target);
}

/* A default is encoded and then decoded, so that it reads exactly as data would. */
static void
evaluate_default(Planner *planner, AvroDefault *entry, Tape **tape)
{
	const AvroPlan plan = {.root = entry->op};
	Payload payload = {0};
	Failure failure;

	if (*tape == NULL)
	{
		*tape = palloc(sizeof(Tape));
		tape_init(*tape);
	}
	payload.data = avro_default_to_binary(&planner->walk, entry->field, &payload.size);
	if (payload.data == NULL ||
		!avro_decode_payload(&plan, &payload, *tape, &entry->value, &failure))
		entry->value.kind = VALUE_ABSENT;
}

AvroPlan *
avro_plan(const AvroSchema *writer, const AvroSchema *reader, bool native,
		  Failure *failure)
{
	Planner planner = {.native = native, .branch_index.walk = &planner.walk};
	AvroPlan *plan = palloc(sizeof(AvroPlan));
	Tape *defaults_tape = NULL;
	ListCell *cell;

	plan->root = compile(&planner, writer->root, reader ? reader->root : writer->root);
	plan->root_is_bytes = writer->root->kind == AVRO_KIND_BYTES;

	/* The list grows while it is read. */
	for (int i = 0; i < list_length(planner.records); i++)
		fill_record(&planner, list_nth(planner.records, i));

	foreach(cell, planner.records)
	{
		AvroRecordPlan *record = lfirst(cell);

		for (int i = 0; i < record->default_count; i++)
			evaluate_default(&planner, &record->defaults[i], &defaults_tape);
	}

	hash_destroy(planner.walk.pairs);
	hash_destroy(planner.branch_index.by_name);
	list_free(planner.remembered);
	list_free(planner.records);
	return plan;
}
