/*
 * The stored form of packed spans. docs/formats.md gives the bytes.
 *
 * The header says where each section lies, so a reader can fetch only the sections, or the rows, that it
 * needs. Computing and verifying the digest is the caller's job.
 */
#ifndef GPUTRACE_CHUNK_H
#define GPUTRACE_CHUNK_H

#include "core/base/columns.h"
#include "core/format/ids.h"

#define CHUNK_MAGIC 0x4B435447u /* "GTCK" */
#define CHUNK_VERSION 2
#define CHUNK_DIGEST_BYTES 32
#define MAX_CHUNK_SPANS 1048576u

/* Twice this, as hex, still fits a text value, so every chunk can be dumped. */
#define MAX_CHUNK_BYTES ((size_t) 256 << 20)

#define CHUNK_HAS_NULL_TIMES 1

/* From version 2 on: some span has a trace id, a span id and a start time; and some such span names a parent.
 */
#define CHUNK_HAS_SPAN_IDS 2
#define CHUNK_HAS_PARENT_IDS 4

/* A NULL duration is a NaN that the reader never makes otherwise. */
#define DURATION_NULL 0x7FC00001u

/* PostgreSQL's range of timestamps: from 4714 BC to before 294277. */
#define TIME_EARLIEST INT64_C(-211813488000000000)
#define TIME_END INT64_C(9223371331200000000)

typedef struct ChunkHeader
{
	uint8_t digest[CHUNK_DIGEST_BYTES]; /* SHA-256 of all that follows */
	uint32_t magic;
	uint8_t version;
	uint8_t group_width;
	uint8_t time_width;
	uint8_t flags;
	uint32_t span_count;
	uint32_t group_count;
	uint32_t keys_size;
	uint32_t ids_size;
	uint32_t id_stride;   /* the size of every span's ids, or 0 if offsets say where they lie */
	uint32_t extras_size; /* of the directory and its sections; 0 in version 1 */
	int64_t time_base;
	int64_t first_start; /* these two are TIME_NULL if no span has a time */
	int64_t last_start;
} ChunkHeader;

/* Where each section starts. */
typedef struct ChunkSections
{
	size_t keys;
	size_t durations;
	size_t groups;
	size_t times;
	size_t id_offsets;
	size_t ids;
	size_t extras;
	size_t end;
} ChunkSections;

/* Spans to be packed, as columns. */
typedef struct ChunkContent
{
	uint32_t span_count;
	uint32_t group_count;
	const uint8_t *const *keys;
	const uint32_t *durations;
	const uint32_t *groups; /* with GROUP_ERROR */
	const int64_t *times;
	const uint32_t *id_offsets; /* span_count + 1 of them */
	const uint8_t *ids;         /* encoded; NULL for a transient chunk, which has none */
} ChunkContent;

/* The header, but for its digest, of the smallest chunk that holds the content. */
ChunkHeader chunk_plan(const ChunkContent *content);

/* Writes chunk_sections(header).end bytes. */
void chunk_write(uint8_t *to, const ChunkHeader *header, const ChunkContent *content);

ChunkSections chunk_sections(const ChunkHeader *header);

/* Returns NULL, or what is wrong. chunk_check.h checks the rest. */
const char *chunk_check_header(const ChunkHeader *header, size_t size);

/* Widens the header's range of times, and its flags, to cover one more. */
static inline void
chunk_cover_time(ChunkHeader *header, int64_t time)
{
	if (time == TIME_NULL)
		header->flags |= CHUNK_HAS_NULL_TIMES;
	else if (header->first_start == TIME_NULL)
		header->first_start = header->last_start = time;
	else if (time < header->first_start)
		header->first_start = time;
	else if (time > header->last_start)
		header->last_start = time;
}

/* What a span adds to the flags of a version 2 header. */
static inline uint8_t
chunk_id_flags(const Text ids[IDS_PER_SPAN], int64_t start)
{
	if (!ids[ID_TRACE].data || !ids[ID_SPAN].data || !time_is_finite(start))
		return 0;
	return CHUNK_HAS_SPAN_IDS | (ids[ID_PARENT].length > 0 ? CHUNK_HAS_PARENT_IDS : 0);
}

/* A group as a column of the given width stores it, widened to have GROUP_ERROR in its place. */
static inline uint32_t
chunk_group(const uint8_t *groups, size_t row, unsigned width)
{
	uint16_t narrow;

	if (width == sizeof(uint32_t))
		return load_u32(groups + row * sizeof(uint32_t));
	memcpy(&narrow, groups + row * sizeof(narrow), sizeof(narrow));
	return (narrow & 0x7FFFU) | (uint32_t) (narrow & 0x8000U) << 16;
}

/* Times are stored as their distance from a base, and 0 is NULL. */
static inline int64_t
chunk_time(const uint8_t *times, size_t row, unsigned width, int64_t base)
{
	uint64_t distance = load_uint(times + row * width, width);

	return distance == 0 ? TIME_NULL : (int64_t) ((uint64_t) base + distance);
}

/* A row's encoded ids, with their padding, in a whole chunk whose header has been checked. NULL if they lie
 * outside it. */
const uint8_t *chunk_id_record(const uint8_t *bytes, const ChunkHeader *header, uint32_t row,
							   const uint8_t **record_end);

/* For a record that lists its trace: where that id starts, and how many bytes it may have, which may be 0. */
size_t chunk_listed_trace(const ChunkHeader *header, const uint8_t *record, uint32_t *room);

#endif
