/*
 * One analysis, as its stages see it. The connection that began it and those of its parallel workers each
 * hold a reference, and take turns under its lock. All work on a job runs on one of their threads.
 */
#ifndef GPUTRACE_ENGINE_JOB_H
#define GPUTRACE_ENGINE_JOB_H

#include "engine/store/baselines.h"
#include "engine/store/cache.h"
#include "engine/support/connection.h"

/* A block of spans, and where it lies among the job's spans and chunks. */
typedef struct JobBlock
{
	Block *block;
	uint64_t first_index;
	uint32_t chunk;
	bool is_owned; /* if not, it belongs to a resident chunk */
} JobBlock;

typedef struct Group
{
	GroupRecord record;
	uint32_t number;
} Group;

/* Which spans of a chunk count. */
typedef struct ChunkMask
{
	Buffer *bits; /* one for each span; NULL if all count, or none */
	uint32_t span_count;
	uint32_t counted;
	uint32_t block_counts[MAX_CHUNK_SPANS / BLOCK_SPANS];
	int64_t earliest; /* its window */
	int64_t latest;
	bool is_made;
} ChunkMask;

typedef struct Job
{
	JobRequest request;
	uint64_t generation;
	double started_ms;
	Executor *executor;
	KeySpace *keys;

	/* What gputrace_jobs() shows, and reads without the lock. */
	atomic_uint_fast64_t spans_read;
	atomic_uint_fast64_t spans_done;
	atomic_uint_fast64_t passes;
	atomic_uint phase;
	atomic_bool is_over;

	pthread_mutex_t lock;
	Connection *connection; /* the lock holder's, to which results go */
	double locked_at_ms;
	Commands commands;
	JobResult result;
	bool has_finished;   /* all of its results are written */
	ErrorReport failure; /* why it is over, if a step failed */

	ResidentBaseline *resident_baseline; /* if there is one, `baseline` is borrowed from it */

	Vector baseline;   /* Groups */
	Vector current;    /* Groups */
	Vector bounds;     /* a histogram's */
	Vector blocks;     /* the JobBlocks that some stage has yet to see */
	Vector chunks;     /* the resident Chunks that it has pinned */
	Vector masks;      /* ChunkMasks, by the number of a named chunk */
	bool has_streamed; /* some block was the job's own, and not a resident chunk's */
	bool has_named_chunks;
	Vector groups_seen; /* a bit for each group, to enforce MAX_GROUPS */
	size_t group_count;

	unsigned needs;            /* the StageNeeds of all its stages */
	void *stages[STAGE_COUNT]; /* each stage's state; NULL where it has none, or the job lacks the stage */
	struct Plan *plan;         /* NULL until the stages are opened */

	struct Job *held_job; /* the earlier job that this one's request names */
	atomic_bool is_held;  /* it has finished, and no later job has taken it over */

	/* Under the registry's lock. */
	unsigned references;
	struct Job *next;
} Job;

/* Gives keys their group numbers, and counts them towards the limit on groups. */
bool job_intern(Job *job, const uint8_t *const *keys, uint32_t count, uint32_t *groups);
bool job_count_group(Job *job, uint32_t group);

/* NULL if the chunk has neither a window nor a filter. */
static inline const ChunkMask *
job_chunk_mask(const Job *job, uint32_t chunk)
{
	const ChunkMask *masks = job->masks.items;

	return chunk < job->masks.count && masks[chunk].span_count > 0 ? &masks[chunk] : NULL;
}

/* The address of a named chunk's mask, or 0 if all its spans count, or none. */
static inline uint64_t
job_mask(const Job *job, uint32_t chunk)
{
	const ChunkMask *mask = job_chunk_mask(job, chunk);

	return mask && mask->bits ? mask->bits->address : 0;
}

/* Starts a job that scores chunks from the baseline that its request names, if that is resident. */
void job_find_baseline(Job *job);

/* Gives the job a copy of its resident baseline's groups, so that it can number them anew. */
bool job_copy_baseline(Job *job);

/* Runs the commands recorded so far and waits for them, unless the job has been dropped. */
bool job_run(Job *job);

#endif
