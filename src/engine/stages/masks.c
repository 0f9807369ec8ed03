#include "engine/stages/masks.h"

/* So many masks come back from the device in one submission. */
#define FETCHED_MASKS 16

/* Scoring a span takes about as long as masking this many. */
#define MASKED_PER_SCORED 4

/* A task is a workgroup, and Vulkan guarantees 65,535 of those in one dispatch. */
#define MAX_TASKS 16384

bool
masks_take_names(Job *job, uint32_t first_number, Vector *names)
{
	job->has_named_chunks = true;
	for (uint32_t i = 0; i < names->count; i++)
	{
		ChunkName *name = (ChunkName *) names->items + i;
		const ChunkMask *mask = job_chunk_mask(job, first_number + i);

		if (mask ? !mask->is_made || mask->span_count != name->span_count : name->earliest != TIME_NULL)
			return FAIL(ERROR_PROTOCOL, "a chunk was named without its mask");
		name->earliest = name->latest = TIME_NULL;
	}
	return true;
}

bool
mask_is_empty(const Job *job, uint32_t chunk)
{
	const ChunkMask *mask = job_chunk_mask(job, chunk);

	return mask && mask->counted == 0;
}

/* Takes candidates for as long as they are of the first one's chunk. */
static void
find_rows(const ChunkMask *mask, const uint32_t *words, Candidate *candidate, const Candidate *end)
{
	uint32_t last_word = (mask->span_count - 1) / 32;
	uint32_t word = 0;
	uint32_t before = 0;

	for (uint32_t chunk = candidate->chunk; candidate < end && candidate->chunk == chunk; candidate++)
	{
		while (word < last_word && before + (uint32_t) __builtin_popcount(words[word]) <= candidate->row)
			before += (uint32_t) __builtin_popcount(words[word++]);

		uint32_t bits = words[word];

		for (uint32_t place = before; place < candidate->row; place++)
			bits &= bits - 1;
		candidate->row = word * 32 + (uint32_t) __builtin_ffs((int) bits) - 1;
	}
}

static Candidate *
next_masked(const Job *job, Candidate *candidate, const Candidate *end, uint32_t after_chunk)
{
	while (candidate < end && (candidate->chunk == after_chunk || !job_mask(job, candidate->chunk)))
		candidate++;
	return candidate;
}

bool
masks_find_rows(Job *job, Candidate *candidates, size_t count)
{
	if (job->masks.count == 0 || count == 0)
		return true;

	const Candidate *end = candidates + count;
	Candidate *next = next_masked(job, candidates, end, UINT32_MAX);
	Buffer *copies[FETCHED_MASKS] = {0};
	bool is_done = true;

	while (is_done && next < end)
	{
		Candidate *firsts[FETCHED_MASKS];
		size_t fetched = 0;

		for (; is_done && next < end && fetched < FETCHED_MASKS;
			 next = next_masked(job, next, end, next->chunk))
		{
			const Buffer *bits = job_chunk_mask(job, next->chunk)->bits;

			is_done = buffer_reserve(job->executor->shared, &copies[fetched], bits->size);
			if (is_done)
				commands_copy(&job->commands, copies[fetched], bits, bits->size);
			firsts[fetched++] = next;
		}
		is_done = is_done && job_run(job);
		for (size_t i = 0; is_done && i < fetched; i++)
			find_rows(job_chunk_mask(job, firsts[i]->chunk), copies[i]->host, firsts[i], end);
	}
	for (size_t i = 0; i < FETCHED_MASKS; i++)
		buffer_free(&copies[i]);
	return is_done;
}

size_t
mask_tasks_per_run(const Job *job)
{
	return MIN((size_t) job->executor->batch_spans(job->executor) * MASKED_PER_SCORED / BLOCK_SPANS,
			   MAX_TASKS);
}

void
masks_free(Job *job)
{
	for (size_t i = 0; i < job->masks.count; i++)
		buffer_free(&((ChunkMask *) job->masks.items)[i].bits);
	vector_free(&job->masks);
}
