#include "engine/plan/input.h"

#include "engine/plan/plan.h"
#include "engine/stages/masks.h"

#define MALFORMED(what) FAIL(ERROR_PROTOCOL, "%s is malformed, or out of turn", what)

/* Reads a request's list of items, each a fixed head and then a key, KEY_BATCH items at a time. */
typedef struct KeyedList
{
	const uint8_t *at;
	size_t left;
	size_t head_size;
	uint32_t count;
	const uint8_t *keys[KEY_BATCH];
	uint32_t groups[KEY_BATCH];
} KeyedList;

static KeyedList
list_in_request(const Job *job, size_t head_size)
{
	return (KeyedList){
		.at = job->connection->payload.items, .left = job->connection->payload.count, .head_size = head_size};
}

static bool
take_items(Job *job, KeyedList *list)
{
	for (list->count = 0; list->left > 0 && list->count < KEY_BATCH; list->count++)
	{
		size_t size = list->left > list->head_size
						  ? key_check(list->at + list->head_size, list->left - list->head_size)
						  : 0;

		if (size == 0)
			return MALFORMED("a list of keys");
		list->keys[list->count] = list->at + list->head_size;
		list->at += list->head_size + size;
		list->left -= list->head_size + size;
	}
	return job_intern(job, list->keys, list->count, list->groups);
}

bool
input_groups(Job *job, Vector *side)
{
	for (KeyedList list = list_in_request(job, sizeof(GroupRecord)); list.left > 0;)
	{
		if (!take_items(job, &list))
			return false;
		if (job->plan || job->resident_baseline || side->count + list.count > MAX_GROUPS)
			return MALFORMED("a list of groups");

		Group *groups = vector_extend(side, list.count, sizeof(Group));

		if (!groups)
			return false;
		for (uint32_t i = 0; i < list.count; i++)
		{
			memcpy(&groups[i].record, list.keys[i] - sizeof(GroupRecord), sizeof(GroupRecord));
			groups[i].number = list.groups[i];
		}
	}
	return true;
}

bool
input_bounds(Job *job)
{
	const Vector *payload = &job->connection->payload;
	size_t count = payload->count / sizeof(uint32_t);

	if (job->plan || job->bounds.count + count > MAX_HISTOGRAM_BOUNDS)
		return MALFORMED("a list of bounds");
	return vector_append(&job->bounds, payload->items, count, sizeof(uint32_t));
}

bool
input_keys(Job *job, JobInput *input)
{
	for (KeyedList list = list_in_request(job, 0); list.left > 0;)
	{
		Extremes *entries =
			take_items(job, &list) ? vector_extend(&input->dictionary, list.count, sizeof(Extremes)) : NULL;

		if (!entries)
			return false;
		for (uint32_t i = 0; i < list.count; i++)
			entries[i] = (Extremes){list.groups[i] | (key_service(list.keys[i]).data ? GROUP_HAS_SERVICE : 0),
									UINT32_MAX, 0};
	}
	return true;
}

static bool
needs_times(const Job *job)
{
	return job->needs & NEEDS_TIMES;
}

static const ChunkName *
next_name(const JobInput *input)
{
	return input->taken < input->names.count ? (const ChunkName *) input->names.items + input->taken : NULL;
}

static bool
hold(Job *job, Chunk *chunk)
{
	if (vector_append(&job->chunks, (void *) &chunk, 1, sizeof(Chunk *)))
		return true;
	cache_unpin(chunk);
	return false;
}

static bool
advance(Job *job, JobInput *input)
{
	return compaction_run(job, &input->compaction) && plan_advance(job);
}

static bool
add_resident(Job *job, JobInput *input, const Chunk *chunk)
{
	if (job_mask(job, input->chunk_number))
		return compaction_add(job, &input->compaction, chunk->blocks, chunk->block_count,
							  input->chunk_number) &&
			   (!compaction_is_due(job, &input->compaction) || advance(job, input));
	for (uint32_t i = 0; i < chunk->block_count; i++)
		if (!plan_add(job, chunk->blocks[i], input->chunk_number, false))
			return false;
	return true;
}

static bool
add_uploaded(Job *job, JobInput *input, Block *block)
{
	if (!job_mask(job, input->chunk_number))
		return plan_add(job, block, input->chunk_number, !input->admitted);

	bool is_added = compaction_add(job, &input->compaction, &block, 1, input->chunk_number) &&
					compaction_run(job, &input->compaction);

	if (!input->admitted)
		block_free(block);
	return is_added;
}

/* Takes named chunks from the cache until one is missing, and gets ready for that one's upload. */
static bool
take_resident(Job *job, JobInput *input)
{
	for (; next_name(input); input->taken++, input->chunk_number++)
	{
		ChunkIdentity identity = {.executor = job->executor, .keys = job->keys, .name = *next_name(input)};

		if (identity.name.span_count == 0 || identity.name.span_count > MAX_CHUNK_SPANS)
			return MALFORMED("a chunk's name");
		if (mask_is_empty(job, input->chunk_number))
			continue;

		Chunk *chunk = cache_pin(&identity, needs_times(job));

		cache_count_use(chunk != NULL);
		if (!chunk)
		{
			job->result.chunks_uploaded++;
			input->rows_uploaded = 0;
			input->dictionary.count = 0;
			input->admitted = cache_admit(&identity, needs_times(job));
			return !input->admitted || hold(job, input->admitted);
		}
		job->result.chunks_resident++;
		if (!hold(job, chunk) || !add_resident(job, input, chunk))
			return false;
	}
	return true;
}

static bool
end_upload(Job *job, JobInput *input)
{
	if (input->admitted)
	{
		if (!vector_append(&input->admitted->extremes, input->dictionary.items, input->dictionary.count,
						   sizeof(Extremes)))
			return false;
		cache_publish(input->admitted);
	}
	input->admitted = NULL;
	input->taken++;
	input->chunk_number++;
	return take_resident(job, input);
}

static bool
is_valid_block(const Job *job, const JobInput *input, const BlockRequest *block)
{
	const ChunkName *name = next_name(input);

	if (block->slot >= SLOT_COUNT || block->span_count == 0 || block->span_count > BLOCK_SPANS ||
		(block->group_width != sizeof(uint16_t) && block->group_width != sizeof(uint32_t)) ||
		block->time_width > (job->request.slots_have_times ? sizeof(int64_t) : 0) ||
		!(job->needs & NEEDS_SPANS))
		return false;
	return (!job->request.is_packed && job->masks.count == 0) ||
		   (name && block->span_count == MIN(name->span_count - input->rows_uploaded, BLOCK_SPANS));
}

bool
input_upload(const Job *job, const Connection *connection, JobInput *input)
{
	Upload upload = {.dictionary = &input->dictionary,
					 .first_row = input->rows_uploaded,
					 .keeps_times = needs_times(job),
					 .is_read_once = !input->admitted && !(job->needs & NEEDS_HELD_BLOCKS)};

	if (connection->payload.count != sizeof(upload.request) ||
		!is_valid_block(job, input,
						memcpy(&upload.request, connection->payload.items, sizeof(upload.request))))
		return MALFORMED("a block");
	upload.slot = connection->slots + upload.request.slot * connection->slot_bytes;
	input->commands.executor = job->executor;
	input->rows_uploaded += next_name(input) ? upload.request.span_count : 0;
	input->uploaded = block_upload(&input->commands, &upload);
	return input->uploaded != NULL;
}

bool
input_block(Job *job, JobInput *input, Progress *progress)
{
	const ChunkName *name = next_name(input);
	Block *block = input->uploaded;

	input->uploaded = NULL;
	if (input->admitted)
		input->admitted->blocks[input->admitted->block_count++] = block;
	if (!add_uploaded(job, input, block))
		return false;
	if (name && input->rows_uploaded == name->span_count && !end_upload(job, input))
		return false;
	progress->chunks_taken = input->taken;
	return advance(job, input);
}

/* Gives groups that were numbered in another key space their numbers in the job's. */
static bool
renumber(Job *job, Vector *side, KeySpace *old_keys)
{
	const uint8_t *keys[KEY_BATCH];
	uint32_t numbers[KEY_BATCH];

	for (size_t first = 0; first < side->count; first += KEY_BATCH)
	{
		Group *groups = (Group *) side->items + first;
		uint32_t count = (uint32_t) MIN(side->count - first, KEY_BATCH);

		for (uint32_t i = 0; i < count; i++)
			keys[i] = key_space_key(old_keys, groups[i].number);
		if (!job_intern(job, keys, count, numbers))
			return false;
		for (uint32_t i = 0; i < count; i++)
			groups[i].number = numbers[i];
	}
	return true;
}

/* With its first chunks, a job takes up the shared key space that suits them, or else shares its own. */
static bool
settle_keys(Job *job, const JobInput *input)
{
	if (input->chunk_number > 0 || input->names.count == 0)
		return true;

	KeySpace *own = job->keys;
	uint32_t own_keys = job->resident_baseline ? (uint32_t) job->baseline.count : key_space_count(own);
	KeySpace *shared = cache_choose_keys(job->executor, &job->request.owner, own_keys, input->names.items,
										 input->names.count);

	/* A job with a resident baseline began in that one's key space, which is shared already. */
	if (shared == own)
	{
		key_space_release(shared);
		return true;
	}
	if (!shared)
	{
		shared = job->resident_baseline ? key_space_private() : own;
		if (!shared)
			return false;
		key_space_share(shared, &job->request.owner);
		if (shared == own)
			return true;
	}
	job->keys = shared;
	job->group_count = 0;
	vector_free(&job->groups_seen);

	bool is_done = (!job->resident_baseline || job_copy_baseline(job)) &&
				   renumber(job, &job->baseline, own) && renumber(job, &job->current, own);

	key_space_release(own);
	return is_done;
}

bool
input_chunks(Job *job, JobInput *input, Progress *progress)
{
	const Vector *payload = &job->connection->payload;

	if (!job->request.is_packed || next_name(input) || payload->count % sizeof(ChunkName) != 0)
		return MALFORMED("a list of chunks");
	input->names.count = 0;
	input->taken = 0;
	if (!vector_append(&input->names, payload->items, payload->count / sizeof(ChunkName),
					   sizeof(ChunkName)) ||
		!masks_take_names(job, input->chunk_number, &input->names) || !settle_keys(job, input) ||
		!take_resident(job, input))
		return false;
	progress->chunks_taken = input->taken;
	return advance(job, input);
}

bool
input_finish(Job *job, const JobInput *input)
{
	if (next_name(input))
		return MALFORMED("the end of a job");

	/*
	 * The groups of resident chunks and baselines were not counted as they arrived, to keep warm calls fast.
	 * They can exceed the limit only if the whole key space does.
	 */
	if (key_space_count(job->keys) <= MAX_GROUPS)
		return true;
	for (size_t i = 0; i < job->baseline.count; i++)
		if (!job_count_group(job, ((const Group *) job->baseline.items)[i].number))
			return false;
	for (size_t i = 0; i < job->chunks.count; i++)
	{
		const Vector *extremes = &((Chunk **) job->chunks.items)[i]->extremes;

		for (size_t j = 0; j < extremes->count; j++)
			if (!job_count_group(job, ((const Extremes *) extremes->items)[j].group & GROUP_MASK))
				return false;
	}
	return true;
}

void
input_free(JobInput *input)
{
	if (input->uploaded)
		block_free(input->uploaded);
	compaction_free(&input->compaction);
	commands_free(&input->commands);
	vector_free(&input->dictionary);
	vector_free(&input->names);
	*input = (JobInput){0};
}
