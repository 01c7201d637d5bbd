/*
 * plan.c
 *		Compiling a writer's and a reader's schema into ops.
 *
 * Each pair of records is compiled once, from a queue, so neither cycles nor long
 * chains of named types make this recurse. A field that the reader drops gets the
 * op that reads it as written, which is then used for skipping.
 *
 * For a view, a record that has the reader's own full name is read leniently: the
 * writer may be a later version, which Avro's rules do not promise to read.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "formats/avro/branch_choice.h"
#include "formats/avro/encode_default.h"
#include "formats/avro/names.h"
#include "formats/avro/plan.h"
#include "formats/avro/plan_scalar.h"
#include "formats/avro/resolution.h"

/* It works in a memory context of its own, and only what is kept goes to home. */
typedef struct Planner
{
	MemoryContext home;
	bool native;
	bool lenient; /* in the record that is being compiled */
	Walk walk;
	BranchIndex branch_index;
	List *remembered; /* what the walk's notes point to, counting from 1 */
	List *records;    /* every PendingRecord, in the order it was met */
	List *defaults;   /* every PendingDefault */
} Planner;

typedef struct PendingRecord
{
	AvroRecordPlan *plan;
	const AvroType *writer;
	const AvroType *reader;
	bool lenient;
} PendingRecord;

/* It can be evaluated only when every record has been compiled. */
typedef struct PendingDefault
{
	Value *value;
	const AvroField *field;
	AvroOp op; /* reads the field's own type */
} PendingDefault;

typedef struct ReaderLayout
{
	RecordShape *shape;
	int *slots; /* by field */
} ReaderLayout;

/* Only their addresses matter: they tell the notes on one type apart. */
static const char emptiness_key;
static const char layout_key;
static const char description_key;

static AvroOp compile(Planner *planner, const AvroType *writer, const AvroType *reader);

static void *
keep(const Planner *planner, Size size)
{
	return MemoryContextAllocZero(planner->home, size);
}

static char *
keep_text(const Planner *planner, const char *text)
{
	return text == NULL ? NULL : MemoryContextStrdup(planner->home, text);
}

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

static const char *
describe(Planner *planner, const AvroType *type)
{
	int *note = walk_note(&planner->walk, type, &description_key);

	if (*note == 0)
		remember(planner, note, keep_text(planner, avro_describe(type)));
	return recall(planner, note);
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
	MemoryContext scratch;

	if (layout != NULL)
		return layout;

	keys = avro_field_names(reader, planner->native);
	names = palloc(reader->count * sizeof(char *));
	for (int i = 0; i < reader->count; i++)
		names[i] = keep_text(planner, list_nth(keys, i));
	layout = palloc(sizeof(ReaderLayout));
	layout->slots = palloc(reader->count * sizeof(int));
	scratch = MemoryContextSwitchTo(planner->home);
	layout->shape = record_shape_make(names, reader->count, layout->slots);
	MemoryContextSwitchTo(scratch);
	remember(planner, note, layout);
	return layout;
}

/* One type can be paired with many, and a name can be long, so the copy is charged. */
static const char *
keep_name(Planner *planner, const char *name)
{
	walk_step(&planner->walk, (int64) strlen(name) / STEPS_PER_ENTRY);
	return keep_text(planner, name);
}

static AvroOp
failing_op(const Planner *planner, AvroMismatch reason)
{
	return (AvroOp){.code = OP_MISMATCH,
					.mismatch =
						memcpy(keep(planner, sizeof(reason)), &reason, sizeof(reason))};
}

static AvroOp
mismatch(Planner *planner, const AvroType *writer, const AvroType *reader)
{
	return failing_op(
		planner, (AvroMismatch){describe(planner, writer), describe(planner, reader)});
}

/* Leaves the fields to fill_record(). As in Avro Java, the names need not match. */
static AvroOp
begin_record(Planner *planner, const AvroType *writer, const AvroType *reader)
{
	bool lenient = planner->lenient && avro_is_same_type(reader, writer);
	const AvroField *missing = writer == reader || lenient
								   ? NULL
								   : avro_missing_field(&planner->walk, reader, writer);
	PendingRecord *record;

	if (missing != NULL)
		return failing_op(planner,
						  (AvroMismatch){.missing = keep_name(planner, missing->name)});

	record = palloc(sizeof(PendingRecord));
	*record =
		(PendingRecord){keep(planner, sizeof(AvroRecordPlan)), writer, reader, lenient};
	planner->records = lappend(planner->records, record);
	return (AvroOp){.code = OP_RECORD, .record = record->plan};
}

/* Aliases do not apply to a record that is read as written. */
static int *
field_sources(const AvroType *writer, const AvroType *reader, bool lenient)
{
	int *sources;

	if (writer != reader)
		return lenient ? avro_pair_fields_both_ways(reader, writer)
					   : avro_pair_fields(reader, writer);
	sources = palloc(reader->count * sizeof(int));
	for (int i = 0; i < reader->count; i++)
		sources[i] = i;
	return sources;
}

/* Only a lenient record can lack a field that has no default, which is then null. */
static void
add_default(Planner *planner, AvroRecordPlan *record, const AvroField *field, int slot)
{
	AvroDefault *entry = &record->defaults[record->default_count++];
	PendingDefault *pending;

	*entry = (AvroDefault){.slot = slot, .value.kind = VALUE_NULL};
	if (field->default_value == NULL)
		return;
	pending = palloc(sizeof(PendingDefault));
	*pending = (PendingDefault){&entry->value, field,
								compile(planner, field->type, field->type)};
	planner->defaults = lappend(planner->defaults, pending);
}

/* Shares the name with the shape, where the reader has the same. */
static const char *
step_name(Planner *planner, const RecordShape *shape, int slot, const char *name)
{
	return slot != SKIPPED_FIELD && strcmp(shape->names[slot], name) == 0
			   ? shape->names[slot]
			   : keep_name(planner, name);
}

static void
fill_record(Planner *planner, const PendingRecord *pending)
{
	AvroRecordPlan *record = pending->plan;
	const AvroType *writer = pending->writer;
	const AvroType *reader = pending->reader;
	const ReaderLayout *layout = reader_layout(planner, reader);
	int *sources = field_sources(writer, reader, pending->lenient);
	int unpaired = 0;

	planner->lenient = pending->lenient;
	record->shape = layout->shape;
	record->step_count = writer->count;
	record->steps = keep(planner, writer->count * sizeof(AvroFieldStep));
	record->step_names = keep(planner, writer->count * sizeof(char *));
	if (writer == reader)
		record->step_of_slot = keep(planner, writer->count * sizeof(int));
	for (int i = 0; i < writer->count; i++)
		record->steps[i].slot = SKIPPED_FIELD;
	for (int i = 0; i < reader->count; i++)
		unpaired += sources[i] < 0;
	record->defaults = keep(planner, unpaired * sizeof(AvroDefault));

	for (int i = 0; i < reader->count; i++)
	{
		const AvroField *field = &reader->fields[i];

		if (sources[i] >= 0)
			record->steps[sources[i]] = (AvroFieldStep){
				.op = compile(planner, writer->fields[sources[i]].type, field->type),
				.slot = layout->slots[i]};
		else
			add_default(planner, record, field, layout->slots[i]);
	}
	for (int i = 0; i < writer->count; i++)
	{
		const AvroField *field = &writer->fields[i];
		AvroFieldStep *step = &record->steps[i];

		if (step->slot == SKIPPED_FIELD)
			step->op = compile(planner, field->type, field->type);
		if (writer == reader)
			record->step_of_slot[step->slot] = i;
		record->step_names[i] =
			step_name(planner, record->shape, step->slot, field->name);
		record->empty_fields += takes_no_bytes(planner, field->type);
	}
	pfree(sources);
}

static AvroOp
compile_enum(Planner *planner, const AvroType *writer, const AvroType *reader)
{
	AvroSymbols *symbols =
		keep(planner, offsetof(AvroSymbols, values) + writer->count * sizeof(Value));
	const char *fallback = NULL;

	walk_step(&planner->walk, (int64) writer->count * STEPS_PER_ENTRY);
	symbols->description = describe(planner, writer);
	symbols->count = writer->count;
	if (reader->default_symbol >= 0)
		fallback = keep_name(planner, reader->symbols[reader->default_symbol]);
	for (int i = 0; i < writer->count; i++)
	{
		const char *symbol = writer->symbols[i];
		bool known = avro_find_member(reader, symbol, strlen(symbol)) >= 0;

		symbol = known || fallback == NULL ? keep_name(planner, symbol) : fallback;
		symbols->values[i] = (Value){
			.kind = known || fallback != NULL || planner->lenient ? VALUE_STRING
																  : VALUE_ABSENT,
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
	AvroElement *element = keep(planner, sizeof(AvroElement));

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

static AvroBranches *
make_branches(const Planner *planner, int count)
{
	AvroBranches *branches =
		keep(planner, offsetof(AvroBranches, ops) + count * sizeof(AvroOp));

	branches->count = count;
	return branches;
}

static AvroOp
compile_union(Planner *planner, const AvroType *writer, const AvroType *reader)
{
	int null_branch = writer->count == 2 ? avro_null_branch(writer) : -1;
	AvroBranches *branches;

	if (null_branch >= 0 && (planner->lenient || avro_null_branch(reader) >= 0))
	{
		AvroOp op = compile_branch(planner, writer, reader, 1 - null_branch);

		op.optional = true;
		op.null_branch = (uint8) null_branch;
		return op;
	}

	branches = make_branches(planner, writer->count);
	for (int i = 0; i < writer->count; i++)
		branches->ops[i] = compile_branch(planner, writer, reader, i);
	return (AvroOp){.code = OP_UNION, .branches = branches};
}

/*
 * What a later version can make of a type that Avro's rules cannot read back: a
 * nullable or a wider one, one renamed with an alias, or a union with more branches.
 * A wider value is read as written, and its column decides whether it fits.
 */
static AvroOp
compile_widened(Planner *planner, const AvroType *writer, const AvroType *reader)
{
	const AvroType *target = avro_without_null(reader);
	AvroOp op;

	if (writer->kind == AVRO_KIND_LONG && target->kind == AVRO_KIND_INT &&
		avro_plan_scalar(writer, target, planner->native, &op))
		return op;
	if (writer->kind == AVRO_KIND_NULL || target->kind == AVRO_KIND_UNION ||
		avro_promotes(writer->kind, target->kind))
		return compile(planner, writer, writer);
	if (writer->kind != target->kind || writer->full_name == NULL ||
		!avro_is_same_type(target, writer))
		return mismatch(planner, writer, reader);
	return writer->kind == AVRO_KIND_FIXED ? compile(planner, writer, writer)
										   : compile_once(planner, writer, target);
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
		return planner->lenient ? compile_widened(planner, writer, reader)
								: mismatch(planner, writer, reader);

	if (avro_plan_scalar(writer, target, planner->native, &op))
		return op;
	if (writer->kind == AVRO_KIND_ARRAY || writer->kind == AVRO_KIND_MAP)
		return compile_collection(planner, writer, target);
	return compile_once(planner, writer, target);
}

/* One type that the writer can send, for a view that shows the record shown. */
static AvroOp
compile_event(Planner *planner, const AvroType *sent, const AvroSchema *reader,
			  const AvroType *shown, const ViewType *view)
{
	walk_step(&planner->walk, STEPS_PER_ENTRY);
	if (sent->kind == AVRO_KIND_NULL || avro_is_shown_type(sent, reader, shown, view))
		return compile(planner, sent, shown);
	return failing_op(planner,
					  (AvroMismatch){.writer = keep_name(planner, avro_type_name(sent)),
									 .reader = keep_name(planner, shown->full_name),
									 .other_type = true});
}

static AvroOp
compile_view(Planner *planner, const AvroType *writer, const AvroSchema *reader,
			 const ViewType *view)
{
	const AvroType *shown = avro_find_event(reader, view->name);
	AvroBranches *branches;

	planner->lenient = true;
	if (shown->kind != AVRO_KIND_RECORD)
		return compile(planner, writer, reader->root);
	if (writer->kind != AVRO_KIND_UNION)
		return compile_event(planner, writer, reader, shown, view);

	branches = make_branches(planner, writer->count);
	for (int i = 0; i < writer->count; i++)
		branches->ops[i] =
			compile_event(planner, writer->branches[i], reader, shown, view);
	return (AvroOp){.code = OP_UNION, .branches = branches};
}

/* A default is encoded and then decoded, so that it reads exactly as data would. */
static void
evaluate_default(Planner *planner, const PendingDefault *pending, Tape *tape)
{
	const AvroPlan plan = {.root = pending->op};
	Payload payload = {0};
	const char *binary =
		avro_default_to_binary(&planner->walk, pending->field, &payload.size);
	bool decoded = false;
	Failure failure;

	if (binary != NULL)
	{
		MemoryContext scratch = MemoryContextSwitchTo(planner->home);

		payload.data = memcpy(palloc(payload.size), binary, payload.size);
		decoded = avro_decode_payload(&plan, &payload, tape, pending->value, &failure);
		MemoryContextSwitchTo(scratch);
	}
	if (!decoded)
		*pending->value = (Value){.kind = VALUE_ABSENT,
								  .bytes = describe(planner, pending->field->type)};
}

static void
name_root(const Planner *planner, AvroPlan *plan, const AvroType *root)
{
	int count = plan->root_is_union ? root->count : 1;

	plan->root_names = keep(planner, count * sizeof(char *));
	for (int i = 0; i < count; i++)
		plan->root_names[i] =
			keep_text(planner, plan->root_is_union ? avro_type_name(root->branches[i])
												   : root->full_name);
}

AvroPlan *
avro_plan(const AvroSchema *writer, const AvroSchema *reader,
		  const PlanOptions *options)
{
	Planner planner = {.home = CurrentMemoryContext,
					   .native = options->native,
					   .branch_index.walk = &planner.walk};
	MemoryContext scratch =
		AllocSetContextCreate(planner.home, "Avro planner", ALLOCSET_DEFAULT_SIZES);
	AvroPlan *plan = palloc(sizeof(AvroPlan));
	Tape tape;

	MemoryContextSwitchTo(scratch);
	if (reader == NULL)
		reader = writer;
	plan->root = options->view != NULL
					 ? compile_view(&planner, writer->root, reader, options->view)
					 : compile(&planner, writer->root, reader->root);
	plan->root_is_bytes = writer->root->kind == AVRO_KIND_BYTES;
	plan->root_is_union = writer->root->kind == AVRO_KIND_UNION;
	name_root(&planner, plan, writer->root);

	/* The list grows while it is read. */
	for (int i = 0; i < list_length(planner.records); i++)
		fill_record(&planner, list_nth(planner.records, i));

	/* The defaults outlast this call, so the tape's block on the stack goes unused. */
	tape_init(&tape);
	tape.next = tape.end;
	foreach_ptr(PendingDefault, pending, planner.defaults)
		evaluate_default(&planner, pending, &tape);

	MemoryContextSwitchTo(planner.home);
	MemoryContextDelete(scratch);
	return plan;
}
