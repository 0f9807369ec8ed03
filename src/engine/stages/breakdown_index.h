/*
 * Numbers the groups, keys and values of all of a job's chunks, and cuts each group's spans into tasks. All
 * of it runs within scratch_run().
 */
#ifndef GPUTRACE_BREAKDOWN_INDEX_H
#define GPUTRACE_BREAKDOWN_INDEX_H

#include "engine/stages/trace_intake.h"
#include "engine/store/outcomes.h"

#define NOT_INDEXED UINT32_MAX

typedef struct IndexedGroup
{
	Text key;
	uint32_t first_task[STANDINGS + 1];
	uint16_t first_grade;
	uint16_t last_grade;
} IndexedGroup;

/* A key in one chunk. */
typedef struct KeyInChunk
{
	const OutcomeKey *key; /* NULL if the chunk has no codes for it */
	size_t first_number;
} KeyInChunk;

typedef struct IndexedKey
{
	Text name;
	uint64_t span_count;
	bool is_unfit;

	/* These are filled in by index_values(). With too many values, there are MAX_KEY_VALUES + 1. */
	KeyInChunk *chunks;
	Numbering digests;
	Text *values;
	uint32_t *host_numbers; /* for each chunk's codes in turn, a value's number plus one */
	Mirror *numbers;        /* the same */
} IndexedKey;

/* It starts as all zeroes, but for its first four members. */
typedef struct BreakdownIndex
{
	Job *job;
	const Host *host;
	const HeldTraces *chunks;
	uint32_t chunk_count;

	Numbering group_digests;
	IndexedGroup *groups;
	BreakdownTask *tasks; /* with no table or yardstick yet */
	Mirror parts;
	Mirror addresses; /* a BreakdownChunk for each chunk, and then the same with its whole calls */

	Numbering key_digests;
	IndexedKey *keys;
} BreakdownIndex;

void index_build(BreakdownIndex *index);

/* A number, or NOT_INDEXED. */
uint32_t index_find(const Numbering *digests, Text text);

/* Numbers a key's values, unless that has been done. */
void index_values(BreakdownIndex *index, IndexedKey *key);

/* Frees what lies on the executor. The rest is the host's. */
void index_free(BreakdownIndex *index);

static inline const Outcomes *
index_chunk(const BreakdownIndex *index, uint32_t chunk)
{
	return (const Outcomes *) index->chunks[chunk].traces;
}

/* Makes room in the mirror, and records that it is to be uploaded. Returns the host's copy, to be filled. */
void *mirror_to_fill(Job *job, Mirror *mirror, size_t size);

#endif
