#include "engine/stages/profile_sums.h"

#include "engine/stages/batch.h"
#include "engine/support/pool.h"

/* A record takes about this many times as long as scoring a span does. */
#define RECORD_COST 2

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
	size_t records;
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

/* Takes from every share in turn, so that all threads have some of the batch to fold. */
static BatchSize
choose_batch(const Round *round)
{
	const Job *job = round->job;
	size_t max_records =
		MIN(batch_limit(job, RECORD_COST, 0), (size_t) MAX_BATCH_PASSES / 2 * job->request.max_rows_per_pass);
	size_t max_words = MIN(memory_for_batches(job), MAX_OUTPUT_BYTES) / sizeof(uint64_t);
	BatchSize size = {0};

	for (bool has_more = true; has_more;)
	{
		has_more = false;
		for (Share *share = round->sums->shares; share < round->sums->shares + GROUP_SHARES; share++)
		{
			if (share->batch_end == share->tasks.count || size.tasks == MAX_BATCH_TASKS ||
				size.records >= max_records || size.words >= max_words)
				continue;

			ProfileTask *task = &share->tasks.tasks[share->batch_end++];

			task->output_start = size.words;
			size.tasks++;
			size.words += task_output_words(task);
			size.records += task->record_count;
			has_more = true;
		}
	}
	size.tasks = 0;
	for (Share *share = round->sums->shares; share < round->sums->shares + GROUP_SHARES; share++)
	{
		share->first_task = size.tasks;
		share->first_part = size.parts;
		size.tasks += share->batch_end - share->next_task;
		size.parts += share->batch_end > share->next_task ? parts_in_batch(share) : 0;
	}
	return size;
}

static void
copy_tasks(const Round *round, Share *share, const Workspace *space)
{
	ProfileTask *copies = (ProfileTask *) round->sums->tasks.host + share->first_task;

	(void) space;
	if (share->batch_end == share->next_task)
		return;
	for (uint32_t i = share->next_task; i < share->batch_end; i++)
	{
		*copies = share->tasks.tasks[i];
		copies++->first_part += (uint32_t) share->first_part - first_part_in_batch(share);
	}
	memcpy((TaskPart *) round->sums->parts.host + share->first_part,
		   share->tasks.parts + first_part_in_batch(share), parts_in_batch(share) * sizeof(TaskPart));
}

static void
add_pass(Job *job, const ProfileSums *sums, size_t first, size_t end)
{
	KernelArguments arguments = {.profile = {sums->tasks.device->address + first * sizeof(ProfileTask),
											 sums->parts.device->address, sums->outputs.device->address}};

	commands_pass(&job->commands, KERNEL_PROFILE, &arguments, (uint32_t) (end - first), first > 0);
	job->passes++;
}

static void
add_passes(Job *job, const ProfileSums *sums, size_t task_count)
{
	size_t first = 0;
	size_t next = 0;
	size_t records = 0;

	for (const Share *share = sums->shares; share < sums->shares + GROUP_SHARES; share++)
		for (uint32_t i = share->next_task; i < share->batch_end; i++, next++)
		{
			records += share->tasks.tasks[i].record_count;
			if (records <= job->request.max_rows_per_pass)
				continue;
			add_pass(job, sums, first, next);
			first = next;
			records = share->tasks.tasks[i].record_count;
		}
	add_pass(job, sums, first, task_count);
}

static ProfileBuilder *
builder_of(Share *share, const TaskRow *row)
{
	const uint8_t *key = row->derived->text + row->segment->key;
	uint32_t number = key_table_intern(&share->keys, key, key_size(key));

	if (number == share->capacity)
	{
		size_t used = share->capacity * sizeof(ProfileBuilder);

		share->capacity += share->capacity / 2 + 4;
		share->builders =
			host_grow(&share->scratch.host, share->builders, used, share->capacity * sizeof(ProfileBuilder));
		memset((uint8_t *) share->builders + used, 0, share->capacity * sizeof(ProfileBuilder) - used);
	}
	return &share->builders[number];
}

static void
fold_tasks(const Round *round, Share *share, const Workspace *space)
{
	for (; share->next_task < share->batch_end; share->next_task++)
	{
		const ProfileTask *task = &share->tasks.tasks[share->next_task];
		const TaskRow *row = &share->tasks.rows[share->next_task];
		const uint64_t *output = (const uint64_t *) round->sums->outputs.host + task->output_start;

		if (task_seen(output) == 0)
			continue;
		task_fold(builder_of(share, row), &share->tasks, share->next_task, output, space);
		if ((row->segment->kind == TALLY_CONTEXTS || row->segment->kind == TALLY_INVALID) &&
			!(task->flags & TASK_FIRST_VERSION))
			share->spans += task_seen(output);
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
	job->spans_done = spans;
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

static bool
run_round(Round *round)
{
	if (!for_each_share(round, plan_share))
		return false;
	for (BatchSize size = choose_batch(round); size.tasks > 0; size = choose_batch(round))
		if (!run_batch(round, size))
			return false;
	return true;
}

bool
profile_sums_add(Job *job, ProfileSums *sums, const JobTraces *traces, size_t count)
{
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
						   job->request.wants_first_version};

		if (!run_round(&(Round){job, sums, order, spans < MIN_SHARED_RECORDS, NULL}))
			return false;
	}
	return true;
}

static void
finish_share(const Round *round, Share *share, const Workspace *space)
{
	share_tasks_release(&share->tasks, space->host);
	share->finished = share->keys.count > 0
						  ? host_allocate(space->host, share->keys.count * sizeof(FinishedProfile))
						  : NULL;
	for (uint32_t i = 0; i < share->keys.count; i++)
	{
		FinishedProfile *finished = &share->finished[i];

		host_step(space->host, i);
		finished->stored = profile_builder_finish(&share->builders[i], round->job->request.measure, space);
		profile_read(finished->stored.bytes, finished->stored.size, &finished->profile);
	}
}

static void
free_buffers(ProfileSums *sums)
{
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
