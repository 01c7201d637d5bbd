/*
 * decode.c
 *		From a message to Values.
 *
 * A message does not say which type it is. So a view goes by the title of the
 * writer's schema or, where that has several types, by the one that the value meets.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "formats/json_schema/decode.h"
#include "formats/json_schema/defaults.h"
#include "formats/json_schema/events.h"

typedef struct JsonPlan
{
	const Notation *notation;
	const Defaults *defaults;        /* or NULL */
	const Defaults *branch_defaults; /* likewise */
	List *branches;                  /* the writer's JsonEvents */
	const char *title;               /* the writer's, or NULL */

	/* Set if some messages are not of a view's type: all but those that meet branch. */
	const char *shown;
	const JsonEvent *branch; /* or NULL */
} JsonPlan;

static bool
goes_by(const EventType *shown, const ViewType *view, const char *name)
{
	return strcmp(shown->name, name) == 0 || names_include(shown->aliases, name) ||
		   names_include(view->former_names, name);
}

static const JsonEvent *
find_counterpart(const List *branches, const EventType *shown)
{
	const JsonEvent *found = json_event_named(branches, shown->name);

	foreach_ptr(char, alias, shown->aliases)
	{
		if (found == NULL)
			found = json_event_named(branches, alias);
	}
	return found;
}

static void
plan_view(JsonPlan *plan, const JsonSchema *writer, const JsonSchema *reader,
		  const ViewType *view)
{
	List *reader_branches = json_schema_branches(reader);
	const JsonEvent *branch = json_event_named(reader_branches, view->name);
	EventType shown =
		branch != NULL ? branch->type : (EventType){json_schema_title(reader)};

	if (shown.name == NULL || (branch == NULL && reader_branches != NIL))
		return;
	if (plan->title == NULL && plan->branches == NIL)
	{
		/* The writer names nothing, so only the reader can tell the types apart. */
		plan->branches = reader_branches;
		if (branch == NULL)
			return;
	}

	plan->branch = find_counterpart(plan->branches, &shown);
	if (plan->branch != NULL || plan->title == NULL ||
		!goes_by(&shown, view, plan->title))
		plan->shown = pstrdup(shown.name);
	if (branch != NULL && writer != reader)
		plan->branch_defaults =
			defaults_plan(plan->branches != reader_branches && plan->branch != NULL
							  ? &plan->branch->schema
							  : writer,
						  &branch->schema);
}

void *
json_plan(const void *writer, const void *reader, const PlanOptions *options,
		  Failure *failure)
{
	JsonPlan *plan = palloc(sizeof(JsonPlan));
	const char *title = json_schema_title(writer);

	*plan =
		(JsonPlan){.notation = ((const JsonSchema *) writer)->notation,
				   .defaults = reader != NULL ? defaults_plan(writer, reader) : NULL,
				   .branches = json_schema_branches(writer),
				   .title = title != NULL ? pstrdup(title) : NULL};
	if (options->view != NULL)
		plan_view(plan, writer, reader != NULL ? reader : writer, options->view);
	return plan;
}

bool
json_plan_stands_alone(const void *opaque)
{
	const JsonPlan *plan = opaque;

	return plan->defaults == NULL && plan->branch_defaults == NULL &&
		   plan->branches == NIL;
}

/* Marks, in its unused scale, a VALUE_NUL_STRING that passes for a plain one. */
#define ADMITTED (-1)

/* Lets strings with U+0000 into jsonb that is never stored, or undoes that. */
static void
admit_nuls(Value *value, bool admit)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (value->kind == VALUE_NUL_STRING ||
		(value->kind == VALUE_STRING && value->scale == ADMITTED))
	{
		value->kind = admit ? VALUE_STRING : VALUE_NUL_STRING;
		value->scale = admit ? ADMITTED : 0;
	}
	else if (value->kind == VALUE_ARRAY || value->kind == VALUE_MAP)
	{
		for (uint32 i = 0; i < value->length; i++)
			admit_nuls(&value->items[i], admit);
	}
}

/* The branch that a payload meets. NULL on failure. */
static const JsonEvent *
sent_branch(const JsonPlan *plan, const Payload *payload, const Value *value,
			Failure *failure)
{
	bool has_nul = payload->envelope.nul != NULL && payload->envelope.nul->met;
	Value root = *value;
	const JsonEvent *sent;
	Jsonb *jsonb;

	if (has_nul)
		admit_nuls(&root, true);
	jsonb = value_to_jsonb(&root, failure);
	if (has_nul)
		admit_nuls(&root, false);
	if (jsonb == NULL)
		return NULL;
	sent = json_event_of(plan->branches, jsonb, failure);
	if (root.kind != VALUE_JSONB)
		pfree(jsonb);
	return sent;
}

static bool
check_type(const JsonPlan *plan, const Payload *payload, const Value *value,
		   Failure *failure)
{
	const JsonEvent *sent;

	if (plan->branches == NIL)
		return fail_other_type(failure, plan->title, plan->shown);
	sent = sent_branch(plan, payload, value, failure);
	return sent != NULL && (sent == plan->branch ||
							fail_other_type(failure, sent->type.name, plan->shown));
}

bool
json_decode(const void *opaque, const Payload *payload, Tape *tape, Value *out,
			Failure *failure)
{
	const JsonPlan *plan = opaque;

	return plan->notation->read(payload, tape, out, failure) &&
		   (plan->shown == NULL || check_type(plan, payload, out, failure)) &&
		   defaults_apply(plan->defaults, tape, out, failure) &&
		   defaults_apply(plan->branch_defaults, tape, out, failure);
}

const char *
json_sent_type(const void *opaque, const Payload *payload, const Value *value)
{
	const JsonPlan *plan = opaque;
	const JsonEvent *sent;
	Failure failure;

	if (plan->branches == NIL)
		return plan->title;
	sent = sent_branch(plan, payload, value, &failure);
	return sent != NULL ? sent->type.name : NULL;
}
