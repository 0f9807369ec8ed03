/*
 * The chunks of a packed source. Listing them reads only their headers; any other part is fetched when it is
 * needed, which for a resident chunk may be never.
 */
#ifndef GPUTRACE_STORED_CHUNKS_H
#define GPUTRACE_STORED_CHUNKS_H

#include "pg/source/source.h"

#include "access/detoast.h"

#include "pg/chunks/toast_slices.h"

typedef struct StoredChunk
{
	ChunkHeader header;
	ChunkName name;
	Jsonb *filter;         /* or NULL; in a store, neighbours with the same filter have the same pointer */
	struct varlena *value; /* a TOAST pointer, or the chunk itself; NULL if it lies in the store's file */
	int file_number;
	off_t file_offset;
} StoredChunk;

/* A chunk that any process can fetch. It may be copied to a worker, but its filter is then of no use. */
typedef struct ToastedChunk
{
	StoredChunk chunk;
	char pointer[TOAST_POINTER_SIZE];
} ToastedChunk;

/* False if only this process can fetch the chunk. */
bool toasted_chunk_make(ToastedChunk *toasted, const StoredChunk *chunk);
const StoredChunk *toasted_chunk_open(ToastedChunk *toasted);

typedef struct ChunkStore ChunkStore;

/* A store with no list, which can copy from ToastedChunks. */
ChunkStore *chunk_store_create(void);

/* Lists the chunks that have spans within their "during", in the source's order. */
ChunkStore *chunk_store_read(const Source *source, ColumnSet columns);
void chunk_store_close(ChunkStore *store);

size_t chunk_store_count(const ChunkStore *store);
const StoredChunk *chunk_store_at(const ChunkStore *store, size_t number);

/* Takes chunks off the store's list, and returns them as StoredChunks. The store can still copy from them. */
List *chunk_store_take_out(ChunkStore *store, bool (*is_taken)(const StoredChunk *chunk, const void *context),
						   const void *context);

void chunk_store_copy(ChunkStore *store, const StoredChunk *chunk, size_t offset, size_t size, void *into);

/* These fetch a part of one span. Its trace id and span id come as stored, and may point into the current
 * context. */
int64 chunk_store_time(ChunkStore *store, const StoredChunk *chunk, uint32 row);
void chunk_store_ids(ChunkStore *store, const StoredChunk *chunk, uint32 row, SpanIds *ids);

/* Describes a source's row, without keeping its value. False if none of its spans can be wanted. */
bool stored_chunk_describe(const Row *row, ToastSlices *slices, StoredChunk *chunk);

/* For what only damage on disk could bring about, since input is checked. */
void __attribute__((noreturn)) reject_chunk(const char *fault);

#endif
