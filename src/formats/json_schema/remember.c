/*
 * remember.c
 *		Not checking one container against one subschema over and over.
 *
 * When several branches of a choice lead into the same item, as in a tree of
 * expressions, the work multiplies at each level of the value. So once a value has
 * taken more steps than an ordinary one does, the verdicts that were costly are kept.
 */
#include "postgres.h"

#include "formats/json_schema/validator.h"

/* The steps that make a verdict worth keeping, beyond those of the ones inside it. */
#define COSTLY_STEPS 100

#define MAX_VERDICTS 1000000

typedef struct Verdict
{
	const void *pair[2];
	bool valid;
} Verdict;

static void
remember(Validator *validator, const Verdict *verdict)
{
	if (validator->verdicts == NULL)
	{
		HASHCTL options = {.keysize = sizeof(verdict->pair),
						   .entrysize = sizeof(Verdict),
						   .hcxt = CurrentMemoryContext};

		validator->verdicts = hash_create("JSON Schema verdicts", 32, &options,
										  HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}
	if (hash_get_num_entries(validator->verdicts) < MAX_VERDICTS)
		*(Verdict *) hash_search(validator->verdicts, verdict, HASH_ENTER, NULL) =
			*verdict;
}

bool
check_remembering(Validator *validator, const Subschema *schema,
				  const Instance *container, const char *keyword)
{
	Verdict verdict = {.pair = {schema, container->value.val.binary.data}};
	const Verdict *known = validator->verdicts ? hash_search(validator->verdicts,
															 &verdict, HASH_FIND, NULL)
											   : NULL;
	bool reporting = validator->reporting && keyword != NULL;
	int64 scope_uses = validator->scope_uses;
	int64 before = validator->steps - validator->remembered_steps;
	int64 cost;

	if (known != NULL && (known->valid || !reporting))
		return known->valid;
	verdict.valid = reporting
						? check_instance(validator, schema, container, keyword, NULL)
						: check_silently(validator, schema, container, NULL);

	/* Under another dynamic scope the verdict might differ. */
	cost = validator->steps - validator->remembered_steps - before;
	if (cost >= COSTLY_STEPS && validator->scope_uses == scope_uses)
	{
		remember(validator, &verdict);
		validator->remembered_steps += cost;
	}
	return verdict.valid;
}
