/*
 * page_place.h
 *		Knowing that a datum in a shared buffer is the one that was there before.
 *
 * Comparing a message's bytes for each of a hundred columns costs more than decoding
 *it. But a tuple cannot move while its buffer is pinned, and whatever moves it later is
 * logged. So the same address in the same page at the same LSN has the same bytes. The
 * LSN is read without a lock: a change, or a torn value, only leads to a comparison.
 */
#ifndef VIEWS_PAGE_PLACE_H
#define VIEWS_PAGE_PLACE_H

#include "access/xlog.h"
#include "miscadmin.h"
#include "storage/buf_internals.h"
#include "storage/bufmgr.h"

typedef struct PagePlace
{
	const void *address; /* or NULL if the datum is not in a logged page */
	const BufferDesc *buffer;
	const char *page;
	BufferTag tag;
	XLogRecPtr lsn;
} PagePlace;

/* Both take a datum that the executor has in hand, so that its buffer is pinned. */

static inline void
page_place_note(PagePlace *place, const void *address)
{
	Size block = ((uintptr_t) address - (uintptr_t) BufferBlocks) / BLCKSZ;
	BufferDesc *buffer = block < (Size) NBuffers ? GetBufferDescriptor(block) : NULL;

	place->address = NULL;
	if (buffer == NULL || !XLogIsNeeded() ||
		(pg_atomic_read_u32(&buffer->state) & BM_PERMANENT) == 0)
		return;
	place->address = address;
	place->buffer = buffer;
	place->page = BufferBlocks + block * BLCKSZ;
	place->tag = buffer->tag;
	place->lsn = PageGetLSN(unconstify(char *, place->page));
}

static inline bool
page_place_is(const PagePlace *place, const void *address)
{
	return place->address == address &&
		   PageGetLSN(unconstify(char *, place->page)) == place->lsn &&
		   memcmp(&place->buffer->tag, &place->tag, sizeof(BufferTag)) == 0;
}

/* A page fills from its end, so a scan's next row lies just below, and is about as
 * large. */
static inline void
page_place_prefetch_next(const PagePlace *place, Size size)
{
	Size offset = (const char *) place->address - place->page;

	/* Rounded up, so that the end of the loop is predictable. */
	for (Size back = 0; back < TYPEALIGN(512, size + 64); back += 64)
		__builtin_prefetch(place->page + (offset - back) % BLCKSZ);
}

#endif
