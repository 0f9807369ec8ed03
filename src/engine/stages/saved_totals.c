#include "engine/stages/saved_totals.h"

#include <stdlib.h>

#define MAX_SAVED 16

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static SavedTotals entries[MAX_SAVED]; /* oldest first */
static size_t entry_count;

static int
compare_chunks(const void *a, const void *b)
{
	return memcmp(&(*(Chunk *const *) a)->identity.name, &(*(Chunk *const *) b)->identity.name,
				  sizeof(ChunkName));
}

/* Merges two sorted lists, the job's chunks and the saved names, stopping at each that only one has. */
typedef struct Walk
{
	const Job *job;
	const SavedTotals *saved;
	size_t next_chunk;
	size_t next_name;
	Chunk *added; /* NULL if only the saved totals have it */
	ChunkName name;
} Walk;

static bool
walk_next(Walk *walk)
{
	Chunk *const *chunks = walk->job->chunks.items;
	const ChunkName *names = walk->saved->names.items;

	for (;; walk->next_chunk++, walk->next_name++)
	{
		bool has_chunk = walk->next_chunk < walk->job->chunks.count;
		bool has_name = walk->next_name < walk->saved->names.count;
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
spans_to_go(const Job *job, const SavedTotals *saved)
{
	uint64_t spans = 0;

	for (Walk walk = {.job = job, .saved = saved}; walk_next(&walk);)
		spans += walk.name.span_count;
	return spans;
}

static SavedTotals
remove_entry(size_t at)
{
	SavedTotals saved = entries[at];

	memmove(&entries[at], &entries[at + 1], (--entry_count - at) * sizeof(SavedTotals));
	return saved;
}

static void
take_nearest(const Job *job, SavedTotals *saved)
{
	uint64_t least = spans_to_go(job, saved);
	size_t nearest = SIZE_MAX;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < entry_count; i++)
	{
		if (entries[i].keys != job->keys || entries[i].executor != job->executor ||
			entries[i].totals.has_sketches < job->request.wants_sketches)
			continue;

		uint64_t spans = spans_to_go(job, &entries[i]);

		if (spans < least)
		{
			least = spans;
			nearest = i;
		}
	}
	if (nearest != SIZE_MAX)
		*saved = remove_entry(nearest);
	pthread_mutex_unlock(&lock);
}

/* Fails if memory is short, or if a chunk to subtract is no longer resident. */
static bool
find_difference(const Job *job, const SavedTotals *saved, Difference *difference)
{
	for (Walk walk = {.job = job, .saved = saved}; walk_next(&walk);)
	{
		Chunk *chunk =
			walk.added
				? walk.added
				: cache_pin(&(ChunkIdentity){.executor = job->executor, .keys = job->keys, .name = walk.name},
							false);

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
saved_totals_take(Job *job, SavedTotals *saved, Difference *difference)
{
	if (job->chunks.count > 1)
		qsort(job->chunks.items, job->chunks.count, sizeof(Chunk *), compare_chunks);
	take_nearest(job, saved);
	if (find_difference(job, saved, difference))
		return true;
	saved_totals_free(saved);
	difference_free(difference);
	return find_difference(job, saved, difference);
}

void
saved_totals_keep(const Job *job, Totals *totals)
{
	SavedTotals saved = {job->executor, key_space_retain(job->keys), {0}, *totals};
	SavedTotals dropped = {0};
	ChunkName *names = vector_extend(&saved.names, job->chunks.count, sizeof(ChunkName));

	*totals = (Totals){0};
	if (!names || job->chunks.count == 0)
	{
		saved_totals_free(&saved);
		return;
	}
	for (size_t i = 0; i < job->chunks.count; i++)
		names[i] = ((Chunk **) job->chunks.items)[i]->identity.name;
	pthread_mutex_lock(&lock);
	if (entry_count == MAX_SAVED)
		dropped = remove_entry(0);
	entries[entry_count++] = saved;
	pthread_mutex_unlock(&lock);
	saved_totals_free(&dropped);
}

void
saved_totals_free(SavedTotals *saved)
{
	totals_free(&saved->totals);
	vector_free(&saved->names);
	key_space_release(saved->keys);
	*saved = (SavedTotals){0};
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
saved_totals_evict(void)
{
	SavedTotals dropped = {0};

	pthread_mutex_lock(&lock);

	bool has_any = entry_count > 0;

	if (has_any)
		dropped = remove_entry(0);
	pthread_mutex_unlock(&lock);
	saved_totals_free(&dropped);
	return has_any;
}
