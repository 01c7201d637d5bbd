/*
 * calls.h
 *		Recognizing the registry's functions in an expression.
 */
#ifndef VIEWS_CALLS_H
#define VIEWS_CALLS_H

#include "catalog/namespace.h"
#include "nodes/primnodes.h"
#include "utils/lsyscache.h"

/* The function's name, or NULL if it is not the registry's. */
static inline const char *
view_call_name(const FuncExpr *call)
{
	return get_func_namespace(call->funcid) ==
				   get_namespace_oid("schema_registry", false)
			   ? get_func_name(call->funcid)
			   : NULL;
}

/* The column that is its first argument, or NULL. That may have a domain's type. */
static inline const Var *
view_call_column(const FuncExpr *call)
{
	const Node *message = call->args != NIL ? linitial(call->args) : NULL;

	if (message != NULL && IsA(message, RelabelType))
		message = (Node *) ((const RelabelType *) message)->arg;
	return message != NULL && IsA(message, Var) ? (const Var *) message : NULL;
}

#endif
