#include "engine/stages/memo.h"

#include <stdlib.h>

#define MAX_MEMOS 16

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Memo memos[MAX_MEMOS]; /* oldest first */
static size_t memo_count;

static int
compare_chunks(const void *a, const void *b)
{
	return memcmp(&(*(Chunk *const *) a)->identity.name, &(*(Chunk *const *) b)->identity.name,
				  sizeof(ChunkName));
}

/* Steps through the job's chunks and a memo's names together, stopping at each that only one side has. */
typedef struct Walk
{
	const Job *job;
	const Memo *memo;
	size_t next_chunk;
	size_t next_name;
	Chunk *added; /* NULL if it is the memo's */
	ChunkName name;
} Walk;

static bool
walk_next(Walk *walk)
{
	Chunk *const *chunks = walk->job->chunks.items;
	const ChunkName *names = walk->memo->names.items;

	for (;; walk->next_chunk++, walk->next_name++)
	{
		bool has_chunk = walk->next_chunk < walk->job->chunks.count;
		bool has_name = walk->next_name < walk->memo->names.count;
		int order = has_chunk && has_name ? memcmp(&chunks[walk->next_chunk]->identity.name,
												   &names[walk->next_name], sizeof(ChunkName))
										  : has_name - has_chunk;

		if (order != 0)
		{
			walk->added = order < 0 ? chunks[walk->next_chunk++] : NULL;
			walk->name = order < 0 ? walk->added->identity.name : names[walk->next_name++];
		}
		if (order != 0 || !has_chunk)
			return order != 0;
	}
}

static uint64_t
spans_to_go(const Job *job, const Memo *memo)
{
	uint64_t spans = 0;

	for (Walk walk = {.job = job, .memo = memo}; walk_next(&walk);)
		spans += walk.name.span_count;
	return spans;
}

static Memo
remove_memo(size_t at)
{
	Memo memo = memos[at];

	memmove(&memos[at], &memos[at + 1], (--memo_count - at) * sizeof(Memo));
	return memo;
}

static void
take_nearest(const Job *job, Memo *memo)
{
	uint64_t least = spans_to_go(job, memo);
	size_t nearest = SIZE_MAX;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < memo_count; i++)
	{
		if (memos[i].keys != job->keys || memos[i].executor != job->executor ||
			memos[i].totals.has_sketches < job->request.wants_sketches)
			continue;

		uint64_t spans = spans_to_go(job, &memos[i]);

		if (spans < least)
		{
			least = spans;
			nearest = i;
		}
	}
	if (nearest != SIZE_MAX)
		*memo = remove_memo(nearest);
	pthread_mutex_unlock(&lock);
}

/* False too if a chunk to take out is no longer resident. */
static bool
find_difference(const Job *job, const Memo *memo, Difference *difference)
{
	for (Walk walk = {.job = job, .memo = memo}; walk_next(&walk);)
	{
		Chunk *chunk =
			walk.added ? walk.added : cache_pin(&(ChunkIdentity){job->executor, job->keys, walk.name}, false);

		if (!chunk)
			return false;
		if (!vector_append(walk.added ? &difference->added : &difference->removed, (void *) &chunk, 1,
						   sizeof(Chunk *)))
		{
			if (!walk.added)
				cache_unpin(chunk);
			return false;
		}
	}
	return true;
}

bool
memo_take(Job *job, Memo *memo, Difference *difference)
{
	if (job->chunks.count > 1)
		qsort(job->chunks.items, job->chunks.count, sizeof(Chunk *), compare_chunks);
	take_nearest(job, memo);
	if (find_difference(job, memo, difference))
		return true;
	memo_free(memo);
	difference_free(difference);
	return find_difference(job, memo, difference);
}

void
memo_keep(const Job *job, Totals *totals)
{
	Memo memo = {job->executor, key_space_retain(job->keys), {0}, *totals};
	Memo dropped = {0};
	ChunkName *names = vector_extend(&memo.names, job->chunks.count, sizeof(ChunkName));

	*totals = (Totals){0};
	if (!names || job->chunks.count == 0)
	{
		memo_free(&memo);
		return;
	}
	for (size_t i = 0; i < job->chunks.count; i++)
		names[i] = ((Chunk **) job->chunks.items)[i]->identity.name;
	pthread_mutex_lock(&lock);
	if (memo_count == MAX_MEMOS)
		dropped = remove_memo(0);
	memos[memo_count++] = memo;
	pthread_mutex_unlock(&lock);
	memo_free(&dropped);
}

void
memo_free(Memo *memo)
{
	totals_free(&memo->totals);
	vector_free(&memo->names);
	key_space_release(memo->keys);
	*memo = (Memo){0};
}

void
difference_free(Difference *difference)
{
	for (size_t i = 0; i < difference->removed.count; i++)
		cache_unpin(((Chunk **) difference->removed.items)[i]);
	vector_free(&difference->removed);
	vector_free(&difference->added);
}

bool
memos_evict(void)
{
	Memo dropped = {0};

	pthread_mutex_lock(&lock);

	bool has_any = memo_count > 0;

	if (has_any)
		dropped = remove_memo(0);
	pthread_mutex_unlock(&lock);
	memo_free(&dropped);
	return has_any;
}
