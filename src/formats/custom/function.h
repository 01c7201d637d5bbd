/*
 * function.h
 *		Finding a custom format's function, and deciding whether it may run.
 */
#ifndef CUSTOM_FUNCTION_H
#define CUSTOM_FUNCTION_H

typedef enum FunctionKind
{
	FUNCTION_DECODER,
	FUNCTION_ENCODER,
	FUNCTION_CHECKER
} FunctionKind;

#define FUNCTION_KINDS (FUNCTION_CHECKER + 1)

typedef struct FormatFunction
{
	FunctionKind kind;
	const char *format;
	const char *name; /* qualified and quoted; NULL if the format has none */
	Oid trusted;      /* the extension's owner */
} FormatFunction;

/* Such as "decoder". */
extern const char *function_kind_name(FunctionKind kind);

/* Raises an error unless the function with this OID is fit for the job. */
extern void function_verify(const FormatFunction *function, Oid oid);

/* The function that has the name now, verified. */
extern Oid function_resolve(const FormatFunction *function);

/* The search_path that it runs under. */
extern char *function_search_path(const FormatFunction *function, Oid oid);

#endif
