/*
 * infer_schema.c
 *		The aggregate that makes a JSON Schema from values.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/builtins.h"

#include "infer/shape.h"

PG_FUNCTION_INFO_V1(registry_infer_step);
PG_FUNCTION_INFO_V1(registry_infer_result);

/* For (state, value). The state is NULL until there is a value. */
Datum
registry_infer_step(PG_FUNCTION_ARGS)
{
	Inference *inference = PG_ARGISNULL(0) ? NULL : (Inference *) PG_GETARG_POINTER(0);
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "function must be called by an aggregate");
	if (!PG_ARGISNULL(1))
	{
		if (inference == NULL)
			inference = inference_create(context);
		inference_add(inference, PG_GETARG_JSONB_P(1));
	}
	fcinfo->isnull = inference == NULL;
	PG_RETURN_POINTER(inference);
}

Datum
registry_infer_result(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(
		cstring_to_text(inference_schema((Inference *) PG_GETARG_POINTER(0))));
}
