/*
 * lint.h
 *		What in a schema, or in a change to it, will hurt later.
 */
#ifndef AVRO_LINT_H
#define AVRO_LINT_H

#include "formats/avro/schema.h"
#include "support/walk.h"

typedef enum LintSeverity
{
	LINT_ERROR,   /* the schema is invalid, or misreads what was already written */
	LINT_WARNING, /* some readers will fail or lose data */
	LINT_ADVICE   /* a later change will be harder */
} LintSeverity;

typedef struct LintFinding
{
	LintSeverity severity;
	const char *path;
	const char *rule;
	const char *message;
} LintFinding;

/* A list of LintFinding. previous may be NULL. */
extern List *avro_lint_schema(const AvroSchema *schema, const AvroSchema *previous);

/* The rest is shared by lint.c and lint_changes.c. */

typedef struct Linter
{
	Walk walk;
	List *findings;
} Linter;

extern void lint_report(Linter *linter, LintSeverity severity, const WalkPath *path,
						const char *rule, const char *message);

extern void lint_changes(Linter *linter, const AvroType *type,
						 const AvroType *previous);

#endif
