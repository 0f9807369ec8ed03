#include "engine/stages/breakdown_index.h"

#include "engine/support/pool.h"

/* Threads take shares of the groups to cut. Each looks through the numbers of all, so shares are few. */
#define MIN_SHARE_GROUPS 4096 /* counted once for each chunk that has them */
#define MAX_SHARES 16

/* While tasks are being cut: how far one standing of one group has come. */
typedef struct Cutting
{
	uint32_t part;
	uint32_t task;
	uint32_t room; /* in the task before that one */
	uint32_t weight;
	uint32_t first_part; /* of that task */
	uint32_t quads;      /* that its parts touch */
} Cutting;

typedef struct Cutter
{
	BreakdownIndex *index;
	const uint32_t *numbers; /* of each chunk's groups in turn */
	size_t shares;
	Cutting *cuttings;
	BreakdownPart *parts; /* without them it only counts */
} Cutter;

void *
mirror_to_fill(Job *job, Mirror *mirror, size_t size)
{
	size = MAX(size, sizeof(uint64_t));
	if (!mirror_reserve(job->executor, mirror, size))
		scratch_fail();
	commands_upload(&job->commands, mirror, size);
	return mirror->host;
}

static Cutter
number_groups(BreakdownIndex *index)
{
	size_t total = 0;

	for (uint32_t chunk = 0; chunk < index->chunk_count; chunk++)
		total += index_chunk(index, chunk)->group_count;

	uint32_t *numbers = host_allocate(index->host, total * sizeof(*numbers));

	for (size_t chunk = 0, next = 0; chunk < index->chunk_count; chunk++)
	{
		const Outcomes *outcomes = index_chunk(index, (uint32_t) chunk);

		for (uint32_t i = 0; i < outcomes->group_count; i++)
			numbers[next++] = number_of(&index->group_digests, outcomes->groups[i].digest);
		if (index->group_digests.count > MAX_GROUPS)
		{
			failure_record(ERROR_LIMIT_EXCEEDED, "an analysis can have at most %d groups", MAX_GROUPS);
			scratch_fail();
		}
	}
	return (Cutter){.index = index,
					.numbers = numbers,
					.shares = MIN(1 + total / MIN_SHARE_GROUPS, MIN(pool_threads(), MAX_SHARES))};
}

/* A task gives its weight to the spans of a chunk that has no weights, so it takes only parts of one weight.
 */
static void
cut(const BreakdownIndex *index, BreakdownPart *parts, Cutting *cutting, BreakdownPart rest, uint32_t weight)
{
	for (uint32_t count; rest.count > 0; rest.first += count, rest.count -= count, cutting->part++)
	{
		if (cutting->room == 0 || cutting->weight != weight ||
			cutting->part - cutting->first_part == MAX_BREAKDOWN_TASK_PARTS)
		{
			if (parts)
				index->tasks[cutting->task] = (BreakdownTask){.first_part = cutting->part, .weight = weight};
			*cutting = (Cutting){cutting->part, cutting->task + 1, MAX_BREAKDOWN_TASK_SPANS,
								 weight,        cutting->part,     0};
		}
		count = MIN(rest.count, cutting->room);
		cutting->room -= count;
		if (!parts)
			continue;

		BreakdownTask *task = &index->tasks[cutting->task - 1];
		BreakdownPart part = {rest.chunk, rest.first, count, cutting->quads};

		parts[cutting->part] = part;
		cutting->quads = quads_through(part);
		task->part_count++;
		task->span_count += count;
	}
}

static bool
cut_share(void *context, size_t share)
{
	const Cutter *cutter = context;
	const BreakdownIndex *index = cutter->index;
	const uint32_t *numbers = cutter->numbers;
	size_t first = share * index->group_digests.count / cutter->shares;
	size_t end = (share + 1) * index->group_digests.count / cutter->shares;

	for (uint32_t chunk = 0; chunk < index->chunk_count; chunk++)
	{
		const Outcomes *outcomes = index_chunk(index, chunk);

		for (const OutcomeGroup *own = outcomes->groups; own < outcomes->groups + outcomes->group_count;
			 own++, numbers++)
		{
			if (*numbers < first || *numbers >= end)
				continue;

			IndexedGroup *group = &index->groups[*numbers];

			group->first_grade =
				group->key.data ? MIN(group->first_grade, own->first_grade) : own->first_grade;
			group->last_grade = MAX(group->last_grade, own->last_grade);
			group->key = own->key;
			for (int standing = 0; standing < STANDINGS; standing++)
				cut(index, cutter->parts, &cutter->cuttings[*numbers * STANDINGS + standing],
					(BreakdownPart){chunk, own->starts[standing],
									own->starts[standing + 1] - own->starts[standing], 0},
					own->weight);
		}
	}
	return true;
}

static void
index_groups(BreakdownIndex *index)
{
	Cutter cutter = number_groups(index);
	size_t count = index->group_digests.count;
	Cutting *cuttings = host_allocate_zeroed(index->host, count * STANDINGS * sizeof(*cuttings));
	uint64_t parts = 0;
	uint32_t tasks = 0;

	index->groups = host_allocate_zeroed(index->host, count * sizeof(IndexedGroup));
	cutter.cuttings = cuttings;
	pool_run(cut_share, &cutter, cutter.shares);
	for (size_t i = 0; i < count * STANDINGS; i++)
	{
		Cutting needed = cuttings[i];

		cuttings[i] = (Cutting){.part = (uint32_t) parts, .task = tasks};
		index->groups[i / STANDINGS].first_task[i % STANDINGS] = tasks;
		parts += needed.part;
		tasks += needed.task;
		index->groups[i / STANDINGS].first_task[STANDINGS] = tasks;
	}
	if (parts > UINT32_MAX)
	{
		failure_record(ERROR_LIMIT_EXCEEDED, "the chunks to explain have too many groups in all");
		scratch_fail();
	}
	index->tasks = host_allocate(index->host, tasks * sizeof(BreakdownTask));
	cutter.parts = mirror_to_fill(index->job, &index->parts, parts * sizeof(BreakdownPart));
	pool_run(cut_share, &cutter, cutter.shares);
	host_release(index->host, cuttings);
	host_release(index->host, cutter.numbers);
}

static void
index_addresses(BreakdownIndex *index)
{
	BreakdownChunk *chunks =
		mirror_to_fill(index->job, &index->addresses, 2 * sizeof(*chunks) * index->chunk_count);

	for (uint32_t chunk = 0; chunk < index->chunk_count; chunk++)
	{
		const Outcomes *outcomes = index_chunk(index, chunk);
		uint64_t base = outcomes->resident.records->address;

		chunks[chunk] =
			(BreakdownChunk){base + outcomes->outcomes, base + outcomes->traces, base + outcomes->rows,
							 outcomes->weights ? base + outcomes->weights : 0, index->chunks[chunk].mask};
		chunks[index->chunk_count + chunk] = chunks[chunk];
		chunks[index->chunk_count + chunk].outcomes = base + outcomes->wholes;
	}
}

static void
index_keys(BreakdownIndex *index)
{
	size_t capacity = 0;

	for (uint32_t chunk = 0; chunk < index->chunk_count; chunk++)
	{
		const Outcomes *outcomes = index_chunk(index, chunk);

		for (const OutcomeKey *own = outcomes->keys; own < outcomes->keys + outcomes->key_count; own++)
		{
			uint32_t known = index->key_digests.count;

			if (known == capacity)
			{
				capacity = 2 * capacity + MAX_CHUNK_ATTRIBUTES;
				index->keys = host_grow(index->host, index->keys, known * sizeof(IndexedKey),
										capacity * sizeof(IndexedKey));
			}

			uint32_t number = number_of(&index->key_digests, text_digest(own->name, index->host->seed));

			if (number == known)
				index->keys[number] = (IndexedKey){.name = own->name, .digests.host = index->host};
			index->keys[number].span_count += own->span_count;
			index->keys[number].is_unfit |= own->is_unfit;
		}
	}
}

void
index_build(BreakdownIndex *index)
{
	index->group_digests.host = index->key_digests.host = index->host;
	index_groups(index);
	index_addresses(index);
	index_keys(index);
}

uint32_t
index_find(const Numbering *digests, Text text)
{
	return digests->count == 0 ? NOT_INDEXED
							   : *numbering_slot(digests, text_digest(text, digests->host->seed)) - 1;
}

/* Returns how many codes the chunks have in all, those for no value among them. */
static size_t
find_in_chunks(const BreakdownIndex *index, IndexedKey *key)
{
	size_t total = 0;

	key->chunks = host_allocate_zeroed(index->host, index->chunk_count * sizeof(KeyInChunk));
	for (uint32_t chunk = 0; chunk < index->chunk_count; chunk++)
	{
		const Outcomes *outcomes = index_chunk(index, chunk);

		for (const OutcomeKey *own = outcomes->keys;
			 own < outcomes->keys + outcomes->key_count && own->width > 0; own++)
			if (!key->chunks[chunk].key && text_compare(own->name, key->name) == 0)
			{
				key->chunks[chunk] = (KeyInChunk){own, total};
				total += (size_t) own->values.count + 1;
			}
	}
	return total;
}

void
index_values(BreakdownIndex *index, IndexedKey *key)
{
	if (key->chunks)
		return;

	size_t total = find_in_chunks(index, key);

	key->values = host_allocate(index->host, MIN(total, MAX_KEY_VALUES + 1) * sizeof(Text));
	key->host_numbers = host_allocate_zeroed(index->host, total * sizeof(uint32_t));
	for (const KeyInChunk *in = key->chunks; in < key->chunks + index->chunk_count; in++)
		for (uint32_t i = 0; in->key && i < in->key->values.count; i++)
		{
			uint32_t known = key->digests.count;
			uint32_t number = number_of(&key->digests, in->key->digests[i]);

			if (number == MAX_KEY_VALUES)
				return;
			if (number == known)
				key->values[number] = text_list_at(in->key->values, i);
			key->host_numbers[in->first_number + 1 + i] = number + 1;
		}
	key->numbers = host_allocate_zeroed(index->host, sizeof(Mirror));
	memcpy(mirror_to_fill(index->job, key->numbers, total * sizeof(uint32_t)), key->host_numbers,
		   total * sizeof(uint32_t));
}

void
index_free(BreakdownIndex *index)
{
	for (uint32_t i = 0; i < index->key_digests.count; i++)
		if (index->keys[i].numbers)
			mirror_free(index->keys[i].numbers);
	mirror_free(&index->parts);
	mirror_free(&index->addresses);
}
