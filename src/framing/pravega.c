/*
 * pravega.c
 *		Pravega's events: the byte 01, an encoding id, and a payload.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "common/hashfn.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

#include "framing/pravega.h"
#include "registry/table_row.h"
#include "support/byte_order.h"

#define CACHE_SLOTS 256

/* The leading columns of the encodings table, none of which can be null. */
enum
{
	COLUMN_GROUP_NAME = 1,
	COLUMN_ID,
	COLUMN_SCHEMA_ID,
	COLUMN_CODEC,
	COLUMN_MESSAGE
};

typedef struct Encoding
{
	text *group;
	int32 id;
	int32 schema_id;
	Codec codec;
	char *message; /* the Protobuf message, or "" for the first */
} Encoding;

/* An encoding has one slot that it can be in, and displaces what is there. */
struct EncodingCache
{
	MemoryContext context;
	Encoding *slots[CACHE_SLOTS];
};

typedef struct Group
{
	EncodingCache *cache;
	const text *name;
} Group;

EncodingCache *
encoding_cache_make(MemoryContext context)
{
	EncodingCache *cache = MemoryContextAllocZero(context, sizeof(EncodingCache));

	cache->context = context;
	return cache;
}

bool
pravega_find_codec(const char *name, Codec *codec, Failure *failure)
{
	static const struct
	{
		const char *name;
		Codec codec;
	} codecs[] = {{"", CODEC_NONE},
				  {"application/x-gzip", CODEC_GZIP},
				  /* One raw block, despite its name. */
				  {"application/x-snappy-framed", CODEC_SNAPPY}};

	for (Size i = 0; i < lengthof(codecs); i++)
	{
		if (strcmp(name, codecs[i].name) == 0)
		{
			*codec = codecs[i].codec;
			return true;
		}
	}
	fail(failure, ERRCODE_UNDEFINED_OBJECT, "codec \"%s\" does not exist", name);
	return failure_hint(failure, "The codecs are '' (none), 'application/x-gzip' and "
								 "'application/x-snappy-framed'.");
}

static Datum
column_value(Relation table, HeapTuple row, int column)
{
	bool is_null;
	Datum value = heap_getattr(row, column, RelationGetDescr(table), &is_null);

	if (is_null)
		elog(ERROR, "column %d of an encoding is null", column);
	return value;
}

/* Allocates in context. NULL on failure. */
static Encoding *
encoding_from_row(Relation table, HeapTuple row, MemoryContext context,
				  Failure *failure)
{
	MemoryContext caller;
	Encoding *encoding;
	Codec codec = CODEC_NONE;

	if (!pravega_find_codec(TextDatumGetCString(column_value(table, row, COLUMN_CODEC)),
							&codec, failure))
		return NULL;

	caller = MemoryContextSwitchTo(context);
	encoding = palloc(sizeof(Encoding));
	*encoding = (Encoding){
		.group = DatumGetTextPCopy(column_value(table, row, COLUMN_GROUP_NAME)),
		.id = DatumGetInt32(column_value(table, row, COLUMN_ID)),
		.schema_id = DatumGetInt32(column_value(table, row, COLUMN_SCHEMA_ID)),
		.codec = codec,
		.message = TextDatumGetCString(column_value(table, row, COLUMN_MESSAGE))};
	MemoryContextSwitchTo(caller);
	return encoding;
}

static void
replace_slot(Encoding **slot, Encoding *encoding)
{
	if (*slot != NULL)
	{
		pfree((*slot)->group);
		pfree((*slot)->message);
		pfree(*slot);
	}
	*slot = encoding;
}

/* One that a rollback could take away is not kept. */
static const Encoding *
read_encoding(EncodingCache *cache, Encoding **slot, const text *group, int32 id,
			  Failure *failure)
{
	KeyValue key[] = {{F_TEXTEQ, PointerGetDatum(group)},
					  {F_INT4EQ, Int32GetDatum(id)}};
	Relation table = table_open(registry_relation("encodings"), AccessShareLock);
	HeapTuple row = table_row_fetch(table, "encodings_pkey", key);
	Encoding *encoding = NULL;

	if (row == NULL)
	{
		fail(failure, ERRCODE_UNDEFINED_OBJECT,
			 "encoding id %d does not exist in group \"%s\"", id,
			 text_to_cstring(group));
		failure_hint(failure, "Add it with schema_registry.encoding_id. If a dump is "
							  "being restored in parallel, restore one --section at a "
							  "time.");
	}
	else if (table_row_is_uncommitted(row))
		encoding = encoding_from_row(table, row, CurrentMemoryContext, failure);
	else
	{
		encoding = encoding_from_row(table, row, cache->context, failure);
		replace_slot(slot, encoding);
	}
	table_close(table, AccessShareLock);
	return encoding;
}

/* NULL on failure. The result lasts until the next call. */
static const Encoding *
find_encoding(EncodingCache *cache, const text *group, int32 id, Failure *failure)
{
	const char *name = VARDATA_ANY(group);
	Size length = VARSIZE_ANY_EXHDR(group);
	uint32 hash = hash_bytes((const unsigned char *) name, (int) length) + (uint32) id;
	Encoding **slot = &cache->slots[hash % CACHE_SLOTS];

	if (*slot != NULL && (*slot)->id == id &&
		VARSIZE_ANY_EXHDR((*slot)->group) == length &&
		memcmp(VARDATA_ANY((*slot)->group), name, length) == 0)
		return *slot;
	return read_encoding(cache, slot, group, id, failure);
}

static Envelope
envelope_of(const Encoding *encoding)
{
	return (Envelope){.type_name = *encoding->message ? encoding->message : NULL};
}

/* Pravega's serializer compresses the unused end of its buffer along with the value. */
static bool
open_in_group(const char *naming, void *scope, Message *message, Failure *failure)
{
	const Group *group = scope;
	const Encoding *encoding = find_encoding(
		group->cache, group->name, (int32) read_big_endian32(naming), failure);
	Payload *payload = &message->payload;
	StringInfoData original;

	if (encoding == NULL)
		return false;
	message->schema_id = encoding->schema_id;
	payload->envelope = envelope_of(encoding);
	if (encoding->codec == CODEC_NONE)
		return true;

	initStringInfo(&original);
	if (!codec_decompress(encoding->codec, payload->data, payload->size, &original,
						  failure))
	{
		failure->schema_id = message->schema_id;
		return false;
	}
	payload->data = original.data;
	payload->size = original.len;
	payload->offset = 0;
	payload->envelope.padded = true;
	return true;
}

const Framing pravega_framing = {
	.name = "pravega",
	.magic = "\x01",
	.magic_size = 1,
	.header_size = 1 + sizeof(int32),
	.open = open_in_group,
};

bool
pravega_unframe(EncodingCache *cache, const bytea *event, const text *group,
				Message *out, Failure *failure)
{
	if (framing_matches(&pravega_framing, VARDATA_ANY(event), VARSIZE_ANY_EXHDR(event)))
		return framing_open(&pravega_framing, event, &(Group){cache, group}, out,
							failure);
	fail_at(failure, 0, ERRCODE_INVALID_BINARY_REPRESENTATION,
			"event does not start with Pravega's header");
	failure_detail(failure, "An event starts with 01 and an encoding id.");
	return failure_hint(failure, "Use schema_registry.decode() for a message in "
								 "Confluent's framing.");
}

bool
pravega_from_jsonb(EncodingCache *cache, const Jsonb *value, const text *group,
				   int32 encoding_id, StringInfo out, Failure *failure)
{
	const Encoding *encoding = find_encoding(cache, group, encoding_id, failure);
	StringInfoData payload;
	Envelope envelope;
	Codec codec;

	if (encoding == NULL)
		return false;
	envelope = envelope_of(encoding);
	codec = encoding->codec;
	initStringInfo(&payload);
	if (!message_encode(value, encoding->schema_id, NULL, &envelope, &payload, failure))
		return false;

	framing_append_header(&pravega_framing, encoding_id, out);
	codec_compress(codec, payload.data, payload.len, out);
	pfree(payload.data);
	return true;
}
