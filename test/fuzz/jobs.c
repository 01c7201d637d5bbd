/*
 * jobs.c
 *		What the fuzzer asks of a format, and what must hold of the answers.
 */
#include "postgres.h"

#include "common/base64.h"
#include "common/string.h"
#include "utils/builtins.h"

#include "formats/avro/container.h"
#include "formats/avro/json.h"
#include "fuzz.h"

/* Larger results are built but not compared, which would slow the search. */
#define MAX_COMPARED_BYTES 65536

/* A few bytes of a container file can stand for a million values. */
#define MAX_FILE_VALUES 200

/* Rendering a failure reads all that the format put into it. */
static void
check_failure(const Failure *failure)
{
	if (failure->sqlstate == 0 || failure_text(failure)[0] == '\0')
		fuzz_abort("a failure gives no reason");
}

static void *
parse_schema(const Format *format, const char *text, bool strict)
{
	SchemaSource source = {.text = pstrdup(text), .strict = strict};
	Failure failure;
	void *schema = format->parse(format, &source, &failure);

	/* A schema must keep no pointer into its source. */
	pfree(unconstify(char *, source.text));
	if (schema == NULL)
		check_failure(&failure);
	return schema;
}

/* NULL if the text is not JSON that jsonb can hold. */
static Jsonb *
parse_jsonb(const char *text)
{
	MemoryContext context = CurrentMemoryContext;
	Jsonb *volatile result = NULL;

	PG_TRY();
	{
		result = DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(text)));
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		FlushErrorState();
	}
	PG_END_TRY();
	return result;
}

static char *
print_jsonb(Jsonb *jsonb)
{
	return JsonbToCString(NULL, &jsonb->root, (int) VARSIZE(jsonb));
}

/* The jsonb that we write must be what the server builds from the same text. */
static Jsonb *
build_checked_jsonb(const Value *value, const Payload *payload)
{
	Failure failure;
	Jsonb *ours = value_to_jsonb_within(value, payload->data, payload->size, &failure);
	Jsonb *theirs;
	char *text;

	if (ours == NULL || VARSIZE(ours) > MAX_COMPARED_BYTES)
		return NULL;
	text = print_jsonb(ours);
	if (!text_is_clean(text, strlen(text)))
		fuzz_abort("a result is not UTF-8");
	theirs = parse_jsonb(text);
	if (theirs == NULL || VARSIZE(ours) != VARSIZE(theirs) ||
		memcmp(ours, theirs, VARSIZE(ours)) != 0)
		fuzz_abort("the server builds other bytes for %.200s", text);
	return ours;
}

static Tape *
new_tape(void)
{
	Tape *tape = palloc(sizeof(Tape));

	tape_init(tape);
	return tape;
}

static void *
make_plan(const Format *format, const void *writer, const void *reader,
		  PlanOptions options)
{
	Failure failure;
	void *plan = format->plan(writer, reader, &options, &failure);

	if (plan == NULL)
		check_failure(&failure);
	return plan;
}

/* Decodes the payload as a bare and as a framed value, for jsonb, for columns and for a
 * view. */
static void
decode_every_way(const FuzzInput *input, const void *writer, const void *reader)
{
	for (int way = 0; way < 3; way++)
	{
		const ViewType view = {0};
		void *plan = make_plan(
			input->format, writer, reader,
			(PlanOptions){.native = way > 0, .view = way == 2 ? &view : NULL});
		NulRule nul = {.replacement = "?"};
		Payload payload = input->payload;
		Failure failure;
		Value value;

		if (plan == NULL)
			continue;
		for (int framed = 0; framed < 2; framed++)
		{
			payload.envelope.confluent = framed;
			payload.envelope.nul = way == 2 ? &nul : NULL;
			if (input->format->decode(plan, &payload, new_tape(), &value, &failure))
				build_checked_jsonb(&value, &payload);
			else
				check_failure(&failure);
		}
	}
}

/* Sections: a schema. What is stored for it must parse, and print the same again. */
static void
run_parse(const FuzzInput *input)
{
	const Format *format = input->format;
	void *schema = parse_schema(format, input->texts[0], false);
	bool valid = parse_schema(format, input->texts[0], true) != NULL;
	ValuePath root = {0};
	List *columns = NIL;
	Failure failure;
	char *stored;

	if (schema == NULL && valid)
		fuzz_abort("only the lenient parser refuses a schema");
	if (schema == NULL)
		return;
	for (PrintStyle style = PRINT_STORED; style <= PRINT_IGNORE_EXTENSIONS; style++)
		format->print(schema, style);
	if (format->fingerprint != NULL)
		format->fingerprint(schema);
	if (format->columns != NULL &&
		!format->columns(schema, NULL, &root, &columns, &failure))
		check_failure(&failure);

	stored = format->print(schema, PRINT_STORED);
	schema = parse_schema(format, stored, false);
	if (schema == NULL)
		fuzz_abort("a printed schema does not parse: %.200s", stored);
	if (strcmp(stored, format->print(schema, PRINT_STORED)) != 0)
		fuzz_abort("a schema changes when it is printed again: %.200s", stored);
}

/* Sections: a Protobuf descriptor, in binary so that mutations keep its structure. */
static void
run_descriptor(const FuzzInput *input)
{
	int size = (int) input->payload.size;
	char *text = palloc0(pg_b64_enc_len(size) + 1);
	FuzzInput encoded = {.format = input->format, .texts = {text}};

	if (pg_b64_encode((const void *) input->payload.data, size, text,
					  pg_b64_enc_len(size)) > 0)
		run_parse(&encoded);
}

/* Sections: a writer and a reader. */
static void
run_compare(const FuzzInput *input)
{
	void *writer = parse_schema(input->format, input->texts[0], false);
	void *reader = parse_schema(input->format, input->texts[1], false);
	ListCell *cell;

	if (writer == NULL || reader == NULL)
		return;
	foreach(cell, list_concat(input->format->compare(reader, writer, false),
							  input->format->compare(writer, reader, true)))
	{
		const Incompatibility *problem = lfirst(cell);

		if (!text_is_clean(problem->path, strlen(problem->path)) ||
			!text_is_clean(problem->message, strlen(problem->message)))
			fuzz_abort("an incompatibility is not UTF-8: %s", problem->rule);
	}
}

/* Sections: a writer and a payload. */
static void
run_decode(const FuzzInput *input)
{
	void *writer = parse_schema(input->format, input->texts[0], false);

	if (writer != NULL)
		decode_every_way(input, writer, NULL);
}

/* Sections: a writer, a reader and a payload. */
static void
run_resolve(const FuzzInput *input)
{
	void *writer = parse_schema(input->format, input->texts[0], false);
	void *reader = parse_schema(input->format, input->texts[1], false);

	if (writer != NULL && reader != NULL)
		decode_every_way(input, writer, reader);
}

static ValuePath *
split_path(const char *lines)
{
	ValuePath *path =
		palloc0(offsetof(ValuePath, steps) + strlen(lines) * sizeof(struct PathStep));

	for (char *key = strtok(pstrdup(lines), "\n"); key != NULL;
		 key = strtok(NULL, "\n"))
	{
		struct PathStep *step = &path->steps[path->count++];
		char *end;

		errno = 0;
		step->key = pstrdup(key);
		step->length = (int) strlen(key);
		step->index = strtoint(key, &end, 10);
		step->is_index = *end == '\0' && errno == 0;
	}
	return path;
}

static const char *
describe(const Value *value, const Payload *payload)
{
	Jsonb *jsonb;

	if (value->kind == VALUE_ABSENT)
		return "nothing";
	jsonb = build_checked_jsonb(value, payload);
	return jsonb != NULL ? print_jsonb(jsonb) : "a large value";
}

/*
 * Sections: a writer, a path with a step on each line, and a payload. If the whole
 * payload decodes, the extractor must find what is at that path.
 */
static void
run_extract(const FuzzInput *input)
{
	const Format *format = input->format;
	void *writer = parse_schema(format, input->texts[0], false);
	void *plan =
		writer != NULL ? make_plan(format, writer, NULL, (PlanOptions){0}) : NULL;
	ValuePath *path = split_path(input->texts[1]);
	const char *found = "an error";
	Failure failure;
	Value value;

	if (plan == NULL || format->extract == NULL)
		return;
	if (format->extract(plan, &input->payload, path, new_tape(), &value, &failure))
		found = describe(&value, &input->payload);
	else
		check_failure(&failure);

	if (!format->decode(plan, &input->payload, new_tape(), &value, &failure))
		return;
	if (!value_follow(&value, path, 0, &value))
		value.kind = VALUE_ABSENT;
	if (strcmp(found, describe(&value, &input->payload)) != 0)
		fuzz_abort("extracted %.200s instead of %.200s", found,
				   describe(&value, &input->payload));
}

/* Sections: a schema and a JSON value. What the encoder writes must be well formed. */
static void
run_encode(const FuzzInput *input)
{
	const Format *format = input->format;
	void *schema = parse_schema(format, input->texts[0], false);
	Jsonb *jsonb = parse_jsonb(input->texts[1]);
	Payload payload = {0};
	StringInfoData out;
	Failure failure;
	Value value;
	void *plan;

	if (schema == NULL || jsonb == NULL)
		return;
	initStringInfo(&out);
	if (!format->encode(schema, jsonb, &payload.envelope, &out, &failure))
	{
		check_failure(&failure);
		return;
	}
	payload.data = out.data;
	payload.size = out.len;
	plan = make_plan(format, schema, NULL, (PlanOptions){0});
	if (plan != NULL && !format->decode(plan, &payload, new_tape(), &value, &failure) &&
		failure.sqlstate == ERRCODE_INVALID_BINARY_REPRESENTATION)
		fuzz_abort("an encoded value does not decode: %s", failure_text(&failure));
}

/* Sections: an Avro container file. */
static void
run_file(const FuzzInput *input)
{
	Failure failure;
	AvroFileReader *reader =
		avro_file_open(input->payload.data, input->payload.size, NULL, &failure);
	bool readable = reader != NULL;

	for (int i = 0; readable && i < MAX_FILE_VALUES; i++)
	{
		Jsonb *value;

		readable = avro_file_next(reader, &value, &failure);
		if (readable && value == NULL)
			return;
	}
	if (!readable)
		check_failure(&failure);
}

static Payload
payload_of(const char *data, Size size)
{
	return (Payload){.data = data, .size = size};
}

/* Binary made from Avro's JSON encoding must give JSON that makes it again. */
static bool
json_round_trip(const AvroSchema *schema, const char *text, Failure *failure)
{
	Payload step = payload_of(text, strlen(text));
	StringInfoData first, json, second;

	initStringInfo(&first);
	initStringInfo(&json);
	initStringInfo(&second);
	if (!avro_json_to_binary(schema, &step, &first, failure))
		return false;
	step = payload_of(first.data, first.len);
	if (!avro_binary_to_json(schema, &step, &json, failure))
		fuzz_abort("encoded JSON does not decode: %s", failure_text(failure));
	if (json.len > MAX_COMPARED_BYTES)
		return true;
	step = payload_of(json.data, json.len);
	if (!avro_json_to_binary(schema, &step, &second, failure) ||
		first.len != second.len || memcmp(first.data, second.data, first.len) != 0)
		fuzz_abort("JSON does not encode as it was written: %.200s", json.data);
	return true;
}

/* Sections: an Avro schema, a value in its JSON encoding, and a payload. */
static void
run_tagged(const FuzzInput *input)
{
	AvroSchema *schema = parse_schema(&avro_format, input->texts[0], false);
	StringInfoData json;
	Failure failure;

	if (schema == NULL)
		return;
	if (!json_round_trip(schema, input->texts[1], &failure))
		check_failure(&failure);

	initStringInfo(&json);
	if (!avro_binary_to_json(schema, &input->payload, &json, &failure))
		check_failure(&failure);
	else if (json.len <= MAX_COMPARED_BYTES &&
			 !json_round_trip(schema, json.data, &failure))
		fuzz_abort("decoded JSON does not encode: %s", failure_text(&failure));
}

const FuzzJob fuzz_jobs[] = {
	{.name = "parse", .text_count = 1, .run = run_parse},
	{.name = "descriptor", .has_payload = true, .run = run_descriptor},
	{.name = "compare", .text_count = 2, .run = run_compare},
	{.name = "decode", .text_count = 1, .has_payload = true, .run = run_decode},
	{.name = "resolve", .text_count = 2, .has_payload = true, .run = run_resolve},
	{.name = "extract", .text_count = 2, .has_payload = true, .run = run_extract},
	{.name = "encode", .text_count = 2, .run = run_encode},
	{.name = "file", .has_payload = true, .run = run_file},
	{.name = "tagged", .text_count = 2, .has_payload = true, .run = run_tagged},
	{0},
};
