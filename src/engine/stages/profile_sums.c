#include "engine/stages/profile_sums.h"

#include "engine/stages/batch.h"
#include "engine/support/pool.h"

/* An even record takes about as long as scoring a span does, and any other this many times as long. */
#define UNEVEN_COST 2

/* A task takes as long as this many records do, however few it has. */
#define TASK_COST 256

/* A task is a workgroup, and Vulkan guarantees 65,535 of those in one dispatch. */
#define MAX_BATCH_TASKS 65535

/* Of the lesser budget, what a batch's outputs may take, and the lists of a round's tasks. */
#define MEMORY_SHARE 16
#define MAX_OUTPUT_BYTES (128 * MEBIBYTE)
#define PLANNED_BYTES_PER_SEGMENT 256

/* Each share of a small job has so little to do that other threads would only delay it. */
#define MIN_SHARED_RECORDS 50000

typedef struct Round
{
	Job *job;
	ProfileSums *sums;
	TaskOrder order;
	uint32_t first_window;
	bool is_small;
	void (*step)(const struct Round *round, Share *share, const Workspace *space);
} Round;

typedef struct ShareWork
{
	const Round *round;
	Share *share;
	Workspace space;
} ShareWork;

/* What a batch has so far. */
typedef struct BatchSize
{
	size_t tasks;
	size_t parts;
	size_t words;
	size_t cost;
} BatchSize;

static void
take_step(void *context)
{
	ShareWork *work = context;

	work->round->step(work->round, work->share, &work->space);
}

static bool
work_on_share(void *context, size_t number)
{
	/* A builder is all zeroes between uses, and too large to clear for each share. */
	static _Thread_local SketchBuilder builder;
	const Round *round = context;
	Share *share = &round->sums->shares[number];

	if (!share->scratch.allocations.after)
	{
		scratch_init(&share->scratch);
		key_table_init(&share->keys, share->scratch.host.memory, share->scratch.host.seed);
	}
	return scratch_run(take_step, &(ShareWork){round, share, {&share->scratch.host, &builder}},
					   &round->job->is_over);
}

static bool
for_each_share(Round *round, void (*step)(const Round *round, Share *share, const Workspace *space))
{
	round->step = step;
	for (size_t share = 0; round->is_small && share < GROUP_SHARES; share++)
		if (!work_on_share(round, share))
			return false;
	return round->is_small || pool_run(work_on_share, round, GROUP_SHARES);
}

static void
plan_share(const Round *round, Share *share, const Workspace *space)
{
	share_tasks_release(&share->tasks, space->host);
	share->tasks = share_tasks_plan(&round->order, (uint32_t) (share - round->sums->shares), space->host);
	share->next_task = share->batch_end = 0;
}

static size_t
memory_for_batches(const Job *job)
{
	return MIN(budget_limit(job->executor->device->budget), budget_limit(&host_budget)) / MEMORY_SHARE;
}

/* The parts of a share's tasks in this batch lie together, from this one on. */
static uint32_t
first_part_in_batch(const Share *share)
{
	return share->tasks.tasks[share->next_task].first_part;
}

static uint32_t
parts_in_batch(const Share *share)
{
	const ProfileTask *last = &share->tasks.tasks[share->batch_end - 1];

	return last->first_part + last->part_count - first_part_in_batch(share);
}

/* Turns each share's counts of tasks into their places. Returns the number of parts. */
static size_t
place_batch(ProfileSums *sums)
{
	size_t tasks = 0;
	size_t parts = 0;

	for (uint32_t sort = 0; sort < TASK_SORTS; sort++)
		for (Share *share = sums->shares; share < sums->shares + GROUP_SHARES; share++)
		{
			tasks += share->first_tasks[sort];
			share->first_tasks[sort] = tasks - share->first_tasks[sort];
		}
	for (Share *share = sums->shares; share < sums->shares + GROUP_SHARES; share++)
	{
		share->first_part = parts;
		parts += share->batch_end > share->next_task ? parts_in_batch(share) : 0;
	}
	return parts;
}

/* Takes from every share in turn, so that all threads have some of the batch to fold. */
static BatchSize
choose_batch(const Round *round)
{
	const Job *job = round->job;
	size_t max_cost =
		MIN(batch_limit(job, 1, 0), (size_t) MAX_BATCH_PASSES / 2 * job->request.max_rows_per_pass);
	size_t max_words = MIN(memory_for_batches(job), MAX_OUTPUT_BYTES) / sizeof(uint64_t);
	BatchSize size = {0};

	for (Share *share = round->sums->shares; share < round->sums->shares + GROUP_SHARES; share++)
		memset(share->first_tasks, 0, sizeof(share->first_tasks));
	for (bool has_more = true; has_more;)
	{
		has_more = false;
		for (Share *share = round->sums->shares; share < round->sums->shares + GROUP_SHARES; share++)
		{
			if (share->batch_end == share->tasks.count || size.tasks == MAX_BATCH_TASKS ||
				size.cost >= max_cost || size.words >= max_words)
				continue;

			ProfileTask *task = &share->tasks.tasks[share->batch_end++];

			task->output_start = size.words;
			size.tasks++;
			size.words += (size_t) output_words(*task) * task_sides(*task);
			share->first_tasks[task_sort(*task)]++;
			size.cost += (size_t) MAX(task->record_count, TASK_COST) *
						 (task->weight != 0 ? 1 : UNEVEN_COST * task_sides(*task));
			has_more = true;
		}
	}
	size.parts = place_batch(round->sums);
	return size;
}

static void
copy_tasks(const Round *round, Share *share, const Workspace *space)
{
	(void) space;
	if (share->batch_end == share->next_task)
		return;
	for (uint32_t i = share->next_task; i < share->batch_end; i++)
	{
		ProfileTask *copy =
			(ProfileTask *) round->sums->tasks.host + share->first_tasks[task_sort(share->tasks.tasks[i])]++;

		*copy = share->tasks.tasks[i];
		copy->first_part += (uint32_t) share->first_part - first_part_in_batch(share);
	}
	memcpy((TaskPart *) round->sums->parts.host + share->first_part,
		   share->tasks.parts + first_part_in_batch(share), parts_in_batch(share) * sizeof(TaskPart));
}

static void
add_passes(Job *job, const ProfileSums *sums, size_t task_count)
{
	const ProfileTask *tasks = sums->tasks.host;

	for (size_t first = 0, end; first < task_count; first = end)
	{
		uint32_t sort = task_sort(tasks[first]);
		size_t records = tasks[first].record_count;
		KernelArguments arguments = {.profile = {sums->tasks.device->address + first * sizeof(ProfileTask),
												 sums->parts.device->address, sums->chunks.device->address,
												 sums->outputs.device->address}};

		for (end = first + 1; end < task_count && task_sort(tasks[end]) == sort &&
							  records + tasks[end].record_count <= job->request.max_rows_per_pass;
			 end++)
			records += tasks[end].record_count;
		commands_pass(&job->commands, KERNEL_PROFILE_SPANS + sort, &arguments, (uint32_t) (end - first),
					  first > 0);
		job->passes++;
	}
}

/* Returns that of the first window. */
static ProfileBuilder *
builders_of(Share *share, const TaskRow *row, size_t windows)
{
	size_t size = windows * sizeof(ProfileBuilder);
	const uint8_t *key = row->derived->text + row->segment->key;
	uint32_t number = key_table_intern(&share->keys, key, key_size(key));

	if (number == share->capacity)
	{
		size_t used = share->capacity * size;

		share->capacity += share->capacity / 2 + 4;
		share->builders = host_grow(&share->scratch.host, share->builders, used, share->capacity * size);
		memset((uint8_t *) share->builders + used, 0, share->capacity * size - used);
	}
	return &share->builders[number * windows];
}

static void
fold_tasks(const Round *round, Share *share, const Workspace *space)
{
	for (share->spans = 0; share->next_task < share->batch_end; share->next_task++)
	{
		const ProfileTask *task = &share->tasks.tasks[share->next_task];
		const TaskRow *row = &share->tasks.rows[share->next_task];
		const uint64_t *output = (const uint64_t *) round->sums->outputs.host + task->output_start;

		for (uint32_t side = 0; side < task_sides(*task); side++, output += output_words(*task))
		{
			if (task_seen(output) == 0)
				continue;
			task_fold(builders_of(share, row, round->sums->windows) + round->first_window + side,
					  round->order.traces, &share->tasks, share->next_task, output, space);
			if ((row->segment->kind == TALLY_CONTEXTS || row->segment->kind == TALLY_INVALID) &&
				!(task->flags & TASK_FIRST_VERSION))
				share->spans += task_seen(output);
		}
	}
}

static bool
groups_are_within_limit(Job *job, const ProfileSums *sums)
{
	size_t groups = 0;
	uint64_t spans = 0;

	for (const Share *share = sums->shares; share < sums->shares + GROUP_SHARES; share++)
	{
		groups += share->keys.count;
		spans += share->spans;
	}
	job->spans_done += spans;
	return groups <= MAX_GROUPS ||
		   FAIL(ERROR_LIMIT_EXCEEDED, "an analysis can have at most %d groups", MAX_GROUPS);
}

static bool
run_batch(Round *round, BatchSize size)
{
	Job *job = round->job;
	ProfileSums *sums = round->sums;
	size_t output_bytes = size.words * sizeof(uint64_t);

	if (!mirror_reserve(job->executor, &sums->tasks, size.tasks * sizeof(ProfileTask)) ||
		!mirror_reserve(job->executor, &sums->parts, size.parts * sizeof(TaskPart)) ||
		!mirror_reserve(job->executor, &sums->outputs, output_bytes) || !for_each_share(round, copy_tasks))
		return false;
	commands_upload(&job->commands, &sums->tasks, size.tasks * sizeof(ProfileTask));
	commands_upload(&job->commands, &sums->parts, size.parts * sizeof(TaskPart));
	commands_zero(&job->commands, sums->outputs.device, output_bytes);
	add_passes(job, sums, size.tasks);
	commands_download(&job->commands, &sums->outputs, output_bytes);
	return job_run(job) && for_each_share(round, fold_tasks) && groups_are_within_limit(job, sums);
}

/* It goes to the device with the round's first batch. */
static bool
list_chunks(const Round *round)
{
	Mirror *list = &round->sums->chunks;
	size_t size = round->order.trace_count * sizeof(ProfileChunk);

	if (!mirror_reserve(round->job->executor, list, size))
		return false;
	for (size_t i = 0; i < round->order.trace_count; i++)
	{
		const JobTraces *traces = &round->order.traces[i];
		uint64_t records = traces->derived->resident.records->address;

		((ProfileChunk *) list->host)[i] = (ProfileChunk){records,
														  records + traces->derived->tally_records,
														  records + traces->derived->extras,
														  {traces->masks[0], traces->masks[1]}};
	}
	commands_upload(&round->job->commands, list, size);
	return true;
}

static bool
run_round(Round *round)
{
	if (!for_each_share(round, plan_share))
		return false;

	BatchSize size = choose_batch(round);

	if (size.tasks > 0 && !list_chunks(round))
		return false;
	for (; size.tasks > 0; size = choose_batch(round))
		if (!run_batch(round, size))
			return false;
	return true;
}

bool
profile_sums_add(Job *job, ProfileSums *sums, SidedTraces added)
{
	const JobTraces *traces = added.traces;
	size_t count = added.count;
	size_t max_segments = memory_for_batches(job) / PLANNED_BYTES_PER_SEGMENT;

	for (size_t first = 0, end; first < count; first = end)
	{
		size_t segments = 0;
		size_t spans = 0;

		for (end = first; end < count && segments < max_segments; end++)
		{
			segments += traces[end].derived->share_starts[GROUP_SHARES];
			spans += traces[end].derived->resident.span_count;
		}

		TaskOrder order = {traces + first, end - first, MIN(job->request.max_rows_per_pass, MAX_TASK_RECORDS),
						   job->request.wants_first_version, added.has_two_sides};

		if (!run_round(&(Round){job, sums, order, added.first_window, spans < MIN_SHARED_RECORDS, NULL}))
			return false;
	}
	return true;
}

static void
finish_share(const Round *round, Share *share, const Workspace *space)
{
	size_t count = (size_t) share->keys.count * round->sums->windows;

	share_tasks_release(&share->tasks, space->host);
	share->finished = count > 0 ? host_allocate_zeroed(space->host, count * sizeof(FinishedProfile)) : NULL;
	for (size_t i = 0; i < count; i++)
	{
		FinishedProfile *finished = &share->finished[i];

		host_step(space->host, i);
		if (share->builders[i].sums[SUM_SPANS] == 0 && share->builders[i].sums[SUM_INVALID] == 0)
			continue;
		finished->stored = profile_builder_finish(&share->builders[i], round->job->request.measure, space);
		profile_read(finished->stored.bytes, finished->stored.size, &finished->profile);
	}
}

static void
free_buffers(ProfileSums *sums)
{
	mirror_free(&sums->chunks);
	mirror_free(&sums->tasks);
	mirror_free(&sums->parts);
	mirror_free(&sums->outputs);
}

bool
profile_sums_finish(Job *job, ProfileSums *sums)
{
	free_buffers(sums);
	return for_each_share(
		&(Round){.job = job, .sums = sums, .is_small = job->spans_done < MIN_SHARED_RECORDS}, finish_share);
}

void
profile_sums_free(ProfileSums *sums)
{
	for (Share *share = sums->shares; share < sums->shares + GROUP_SHARES; share++)
		scratch_free(&share->scratch);
	free_buffers(sums);
}
