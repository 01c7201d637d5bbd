/*
 * fuzz.h
 *		What a fuzz target is given.
 *
 * The formats need palloc, numeric and jsonb, so libFuzzer runs inside a real
 * backend. A target is a format and a job, such as avro-decode. Its input is a few
 * sections joined by NUL bytes: texts first, then one that may be binary.
 */
#ifndef FUZZ_H
#define FUZZ_H

#include "formats/format.h"

#define MAX_TEXT_SECTIONS 3

/* Each section is an allocation of its own, of exactly its size. */
typedef struct FuzzInput
{
	const Format *format;
	const char *texts[MAX_TEXT_SECTIONS]; /* terminated, and valid UTF-8 */
	Payload payload;
} FuzzInput;

/* seeds/__main__.py lays out the same sections for each job. */
typedef struct FuzzJob
{
	const char *name;
	int text_count;
	bool has_payload;
	void (*run)(const FuzzInput *input);
} FuzzJob;

/* Ends with a job that has no name. */
extern const FuzzJob fuzz_jobs[];

/* Reports the input as a finding. */
extern void fuzz_abort(const char *fmt, ...) pg_attribute_printf(1, 2)
	__attribute__((noreturn));

/* A context whose every chunk comes from malloc, so that ASan knows its bounds. */
extern MemoryContext checked_context_create(MemoryContext parent, const char *name);

#endif
