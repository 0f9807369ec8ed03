/*
 * Makes chunks of spans that come one at a time, and keeps their order. A span is linked to its parent only
 * within its chunk, so the caller ends a chunk between two traces:
 *
 *     for each trace
 *         if chunk_builder_is_nearly_full(), or the trace has more spans than chunk_builder_room(): finish
 *         for each of its spans
 *             if chunk_builder_room() is 0: finish, which splits the trace
 *             add
 *
 * A trace's spans need not follow each other, though that is fastest. All text is UTF-8, and is copied.
 */
#ifndef GPUTRACE_CHUNK_BUILDER_H
#define GPUTRACE_CHUNK_BUILDER_H

#include "core/packing/attribute_columns.h"

typedef struct ChunkOptions
{
	AttributeChoice attributes;

	/* A transient chunk is never stored. It has no ids but its traces', and up to MAX_TRACE_SPANS spans. */
	bool is_transient;

	/* No span gets a parent, or counts as a repeat of another. */
	bool has_no_links;

	/* It is nearly full from so many spans on. 0 means a little below MAX_CHUNK_SPANS. */
	uint32_t target_spans;
} ChunkOptions;

typedef struct ChunkSpan
{
	Text ids[IDS_PER_SPAN]; /* these and the next two have at most MAX_TEXT_BYTES */
	Text service;
	Text operation;
	int64_t start_time; /* or TIME_NULL */
	uint32_t duration;  /* a real's bits, or DURATION_NULL; never those of -0 */
	uint32_t weight;    /* a real's bits, or 0 */
	SpanKind kind;
	bool is_error;
	bool is_uncounted; /* only in a transient chunk */
	uint32_t attribute_count;
	const Attribute *attributes; /* of two with one key, the later wins */
} ChunkSpan;

typedef struct ChunkBuilder ChunkBuilder;

/* The host, and the options' keys, must last as long as the builder. */
ChunkBuilder *chunk_builder_create(const Host *host, ChunkOptions options);

/* There must be room. */
void chunk_builder_add(ChunkBuilder *builder, const ChunkSpan *span);

/*
 * Has this chunk and all later ones say that spans may have had the key without its being given here. NULL
 * stands for every key.
 */
void chunk_builder_leave_out(ChunkBuilder *builder, Text key, LeftOut when);

uint32_t chunk_builder_span_count(const ChunkBuilder *builder);

/* Whether it has as many spans, or bytes, as a chunk should. An empty one is never nearly full, and one
 * without room always is. */
bool chunk_builder_is_nearly_full(const ChunkBuilder *builder);

/* How many more spans it can take. This falls to 0 at once if their texts reach a chunk's limit on bytes. */
uint32_t chunk_builder_room(const ChunkBuilder *builder);

/*
 * Returns the chunk, whose digest is zeroes, for the caller to host_release(); or NULL if there is no span.
 * The builder is then empty and usable.
 */
uint8_t *chunk_builder_finish(ChunkBuilder *builder, size_t *size);

#endif
