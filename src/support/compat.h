/*
 * compat.h
 *		Differences between the supported server versions.
 */
#ifndef SUPPORT_COMPAT_H
#define SUPPORT_COMPAT_H

#if PG_VERSION_NUM >= 160000
#include "varatt.h"

#define pg_proc_aclcheck(function, role, mode)                                         \
	object_aclcheck(ProcedureRelationId, function, role, mode)
#endif

#if PG_VERSION_NUM < 170000
#define TransamVariables ShmemVariableCache

/* Declares var, and points it at each item of a List in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define foreach_ptr(type, var, list)                                                   \
	for (type *var = NULL, *var##_once = (type *) 1; var##_once; var##_once = NULL)    \
		for (ForEachState var##_at = {(list), 0};                                      \
			 var##_at.i < list_length(var##_at.l) &&                                   \
			 (var = (type *) list_nth(var##_at.l, var##_at.i), true);                  \
			 var##_at.i++)
/* NOLINTEND(bugprone-macro-parentheses) */
#endif

#endif
