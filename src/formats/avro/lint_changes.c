/*
 * lint_changes.c
 *		What will hurt in the step from one version of a schema to the next.
 *
 * Unlike the compatibility check, this looks both ways and at what values mean. A
 * changed scale passes that check, yet Avro Java applies the reader's scale to the
 * writer's digits.
 */
#include "postgres.h"

#include "formats/avro/branches.h"
#include "formats/avro/connect.h"
#include "formats/avro/lint.h"
#include "formats/avro/names.h"
#include "formats/avro/resolution.h"

typedef struct Changes
{
	Linter *linter;
	BranchIndex branches;
} Changes;

/* The removed fields of one type, in order, that an added field could be. */
typedef struct Candidates
{
	const char *type; /* the hash key */
	List *positions;
	int next;
} Candidates;

#define report(changes, severity, path, rule, ...)                                     \
	lint_report((changes)->linter, severity, path, rule, psprintf(__VA_ARGS__))

static void compare_types(Changes *changes, const AvroType *type,
						  const AvroType *previous, const WalkPath *path);

/* The type with what annotates it, such as "timestamp-millis" on long. */
static const char *
describe_meaning(const AvroType *type)
{
	const char *annotation = NULL;

	if (type->logical != AVRO_LOGICAL_NONE)
		annotation = avro_string_property(type, "logicalType");
	else if (avro_connect_type(type).kind != CONNECT_NONE)
		annotation = avro_string_property(type, "connect.name");
	return annotation
			   ? psprintf("%s on %s", avro_quote(annotation), avro_describe(type))
			   : avro_describe(type);
}

static bool
decimal_scale(const AvroType *type, int *scale)
{
	ConnectType connect = avro_connect_type(type);

	*scale = connect.kind == CONNECT_DECIMAL ? connect.scale : type->scale;
	return connect.kind == CONNECT_DECIMAL || type->logical == AVRO_LOGICAL_DECIMAL;
}

/* Digits after the second, with 0 for a count of days; -1 if it counts no time. */
static int
time_unit(const AvroType *type)
{
	ConnectType connect = avro_connect_type(type);

	if (connect.kind >= CONNECT_DATE && connect.kind <= CONNECT_DURATION)
		return connect.scale;
	if (type->logical >= AVRO_LOGICAL_DATE &&
		type->logical <= AVRO_LOGICAL_LOCAL_TIMESTAMP)
		return type->scale;
	return -1;
}

static void
compare_meanings(Changes *changes, const AvroType *type, const AvroType *previous,
				 const WalkPath *path)
{
	int scale;
	int previous_scale;
	bool decimals =
		decimal_scale(type, &scale) && decimal_scale(previous, &previous_scale);
	int unit = time_unit(type);
	int previous_unit = time_unit(previous);

	if (decimals && scale != previous_scale)
		report(changes, LINT_ERROR, path, "DECIMAL_SCALE_CHANGED",
			   "The scale changed from %d to %d. That passes the compatibility check, "
			   "but Java readers will move the point in the other version's values. "
			   "Use a new field.",
			   previous_scale, scale);
	else if (unit >= 0 && previous_unit >= 0 && unit != previous_unit)
		report(changes, LINT_ERROR, path, "TIME_UNIT_CHANGED",
			   "The unit changed from %s to %s. The compatibility check ignores units, "
			   "and Java readers will take the other version's values in the wrong "
			   "one. Use a new field.",
			   describe_meaning(previous), describe_meaning(type));
	else if (type->logical != previous->logical ||
			 avro_connect_type(type).kind != avro_connect_type(previous).kind)
		report(changes, LINT_WARNING, path, "LOGICAL_TYPE_CHANGED",
			   "The type changed from %s to %s, so the same bytes mean something "
			   "else. Use a new field.",
			   describe_meaning(previous), describe_meaning(type));
	else if (type->precision < previous->precision)
		report(changes, LINT_WARNING, path, "DECIMAL_PRECISION_REDUCED",
			   "The precision fell from %d to %d, so earlier values may not fit.",
			   previous->precision, type->precision);
}

static const char *
field_type_key(Changes *changes, const AvroField *field)
{
	const AvroType *type = avro_without_null(field->type);

	walk_step(&changes->linter->walk, 1 + type->json->count);
	return describe_meaning(type);
}

static HTAB *
index_removed_fields(Changes *changes, const AvroType *previous, const bool *kept)
{
	HTAB *removed = avro_name_table(sizeof(Candidates));

	for (int i = 0; i < previous->count; i++)
	{
		const char *key =
			kept[i] ? NULL : field_type_key(changes, &previous->fields[i]);
		Candidates *entry;
		bool found;

		if (key == NULL)
			continue;
		entry = hash_search(removed, (const void *) &key, HASH_ENTER, &found);
		if (!found)
			*entry = (Candidates){.type = key};
		entry->positions = lappend_int(entry->positions, i);
	}
	return removed;
}

/* A guess: the next removed field of the same type. -1 if there is none. */
static int
take_former_field(Changes *changes, HTAB *removed, const AvroField *field)
{
	const char *key = field_type_key(changes, field);
	Candidates *entry = hash_search(removed, (const void *) &key, HASH_FIND, NULL);

	if (entry == NULL || entry->next == list_length(entry->positions))
		return -1;
	return list_nth_int(entry->positions, entry->next++);
}

/* former is what the field seems to have been called before, or NULL. */
static void
check_added_field(Changes *changes, const AvroField *field, const AvroField *former,
				  const WalkPath *path)
{
	bool required = field->default_value == NULL;

	if (former != NULL)
		report(changes, required ? LINT_ERROR : LINT_WARNING, path,
			   "RENAMED_WITHOUT_ALIAS",
			   "Field %s is gone and %s has its type. If that is a rename, add "
			   "\"aliases\": [%s], or earlier data %s.",
			   avro_quote(former->name), avro_quote(field->name),
			   avro_quote(former->name),
			   required ? "cannot be read" : "will read as the default");
	else if (required)
		report(changes, LINT_ERROR, path, "REQUIRED_FIELD_ADDED",
			   "Field %s is new and has no default, so earlier data cannot be read. "
			   "Give it a \"default\".",
			   avro_quote(field->name));
}

static void
compare_fields(Changes *changes, const AvroType *type, const AvroType *previous,
			   const WalkPath *path)
{
	int *positions = avro_pair_fields(type, previous);
	bool *kept = palloc0(previous->count * sizeof(bool));
	WalkPath inner = {.parent = path};
	HTAB *removed;

	walk_step(&changes->linter->walk,
			  (int64) (type->count + previous->count) * STEPS_PER_ENTRY);
	for (int i = 0; i < type->count; i++)
	{
		if (positions[i] >= 0)
			kept[positions[i]] = true;
	}

	removed = index_removed_fields(changes, previous, kept);
	for (int i = 0; i < type->count; i++)
	{
		int former = positions[i] < 0
						 ? take_former_field(changes, removed, &type->fields[i])
						 : -1;

		inner.field = type->fields[i].name;
		if (positions[i] < 0)
			check_added_field(changes, &type->fields[i],
							  former < 0 ? NULL : &previous->fields[former], &inner);
	}
	hash_destroy(removed);

	for (int i = 0; i < previous->count; i++)
	{
		inner.field = previous->fields[i].name;
		if (!kept[i] && previous->fields[i].default_value == NULL)
			report(changes, LINT_WARNING, &inner, "REQUIRED_FIELD_REMOVED",
				   "Field %s is gone and had no default, so readers of the previous "
				   "schema cannot read new data. Give it a default, and remove it once "
				   "they have upgraded.",
				   avro_quote(inner.field));
	}

	for (int i = 0; i < type->count; i++)
	{
		inner.field = type->fields[i].name;
		if (positions[i] >= 0)
			compare_types(changes, type->fields[i].type,
						  previous->fields[positions[i]].type, &inner);
	}
	pfree(kept);
	pfree(positions);
}

static void
compare_symbols(Changes *changes, const AvroType *type, const AvroType *previous,
				const WalkPath *path)
{
	bool has_default = type->default_symbol >= 0;

	walk_step(&changes->linter->walk, previous->count);
	for (int i = 0; i < previous->count; i++)
	{
		const char *symbol = previous->symbols[i];

		if (avro_find_member(type, symbol, strlen(symbol)) < 0)
			report(
				changes, has_default ? LINT_WARNING : LINT_ERROR, path,
				"ENUM_SYMBOL_REMOVED",
				"Symbol %s is gone, so earlier data that has it %s. Keep the symbol.",
				avro_quote(symbol),
				has_default ? "will read as the default" : "cannot be read");
	}
}

/* Two types of one kind, or of which the new one promotes the old. */
static void
compare_counterparts(Changes *changes, const AvroType *type, const AvroType *previous,
					 const WalkPath *path)
{
	const WalkPath inner = {.parent = path, .is_map = type->kind == AVRO_KIND_MAP};

	if (!walk_first_visit(&changes->linter->walk, type, previous))
		return;
	walk_step(&changes->linter->walk,
			  list_length(type->aliases) + type->json->count + previous->json->count);
	if (type->full_name != NULL && !avro_names_match(type, previous))
		report(changes, LINT_ERROR, path, "RENAMED_WITHOUT_ALIAS",
			   "The %s was named %s, so earlier data cannot be read. Add the old name "
			   "to its \"aliases\".",
			   avro_describe(type), avro_quote(previous->full_name));
	compare_meanings(changes, type, previous, path);

	if (type->element != NULL)
		compare_types(changes, type->element, previous->element, &inner);
	else if (type->kind == AVRO_KIND_RECORD)
		compare_fields(changes, type, previous, path);
	else if (type->kind == AVRO_KIND_ENUM)
		compare_symbols(changes, type, previous, path);
	else if (type->count != previous->count)
		report(changes, LINT_ERROR, path, "TYPE_CHANGED",
			   "The size of %s changed from %d to %d, so earlier data cannot be read. "
			   "Use a new field.",
			   avro_describe(type), previous->count, type->count);
}

/* What in type takes the place of one branch of the previous type, or NULL. */
static const AvroType *
find_counterpart(Changes *changes, const AvroType *type, const AvroType *branch)
{
	const AvroType *promoted = NULL;
	const AvroType *candidate;
	BranchSearch search;

	if (type->kind != AVRO_KIND_UNION)
		return type->kind == branch->kind || avro_promotes(type->kind, branch->kind)
				   ? type
				   : NULL;

	branch_search_begin(&search, &changes->branches, type, branch);
	while ((candidate = branch_search_next(&search)) != NULL)
	{
		walk_step(&changes->linter->walk, 1);
		if (candidate->kind == branch->kind)
			return candidate;
		if (promoted == NULL && avro_promotes(candidate->kind, branch->kind))
			promoted = candidate;
	}
	if (promoted != NULL)
		return promoted;

	/* The one type beside null may have been renamed. */
	candidate = avro_without_null(type);
	return candidate->kind == branch->kind ? candidate : NULL;
}

static int
branch_count(const AvroType *type)
{
	return type->kind == AVRO_KIND_UNION ? type->count : 1;
}

static void
compare_types(Changes *changes, const AvroType *type, const AvroType *previous,
			  const WalkPath *path)
{
	bool widened = branch_count(type) > branch_count(previous);
	bool lost = false;

	for (int i = 0; i < branch_count(previous); i++)
	{
		const AvroType *branch =
			previous->kind == AVRO_KIND_UNION ? previous->branches[i] : previous;
		const AvroType *counterpart = find_counterpart(changes, type, branch);

		walk_step(&changes->linter->walk, 1);
		lost |= counterpart == NULL;
		if (counterpart == NULL)
			continue;
		widened |= counterpart->kind != branch->kind;
		compare_counterparts(changes, counterpart, branch, path);
	}

	if (lost || widened)
		report(changes, lost ? LINT_ERROR : LINT_WARNING, path, "TYPE_CHANGED",
			   "The type changed from %s to %s, so %s.", avro_describe(previous),
			   avro_describe(type),
			   lost ? "earlier data may not be readable. Use a new field"
					: "readers of the previous schema may fail on new data. Upgrade "
					  "them first");
}

void
lint_changes(Linter *linter, const AvroType *type, const AvroType *previous)
{
	Changes changes = {.linter = linter, .branches.walk = &linter->walk};
	const WalkPath root = {0};

	compare_types(&changes, type, previous, &root);
	hash_destroy(changes.branches.by_name);
}
