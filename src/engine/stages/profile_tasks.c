#include "engine/stages/profile_tasks.h"

/* A segment of one of the job's chunks. */
typedef struct JobSegment
{
	const Segment *segment;
	const JobTraces *traces;
} JobSegment;

typedef struct Planner
{
	const TaskOrder *order;
	const Host *host;
	ShareTasks result;

	/* The task that is being filled. */
	ProfileTask task;
	BucketRange buckets[2];
} Planner;

/* Lists the share's segments so that those of one row lie together, in the order of their chunks. */
static JobSegment *
list_by_row(const TaskOrder *order, uint32_t share, size_t count, const Host *host)
{
	uint32_t *rows = host_allocate(host, count * sizeof(*rows));
	Numbering digests = {.host = host};
	size_t next = 0;

	for (const JobTraces *traces = order->traces; traces < order->traces + order->trace_count; traces++)
		for (uint32_t i = traces->derived->share_starts[share]; i < traces->derived->share_starts[share + 1];
			 i++)
			rows[next++] = number_of(&digests, traces->derived->segments[i].digest);

	uint32_t *starts = host_allocate_zeroed(host, (digests.count + 1) * sizeof(*starts));
	JobSegment *listed = host_allocate(host, count * sizeof(*listed));

	for (size_t i = 0; i < next; i++)
		starts[rows[i] + 1]++;
	for (uint32_t row = 0; row < digests.count; row++)
		starts[row + 1] += starts[row];
	next = 0;
	for (const JobTraces *traces = order->traces; traces < order->traces + order->trace_count; traces++)
		for (uint32_t i = traces->derived->share_starts[share]; i < traces->derived->share_starts[share + 1];
			 i++)
			listed[starts[rows[next++]]++] = (JobSegment){&traces->derived->segments[i], traces};
	numbering_clear(&digests);
	host_release(host, rows);
	host_release(host, starts);
	return listed;
}

static void
add_task(Planner *planner, ProfileTask task, BucketRange buckets, TaskRow row)
{
	ShareTasks *result = &planner->result;
	uint32_t bucket_count = buckets.first <= buckets.last ? buckets.last - buckets.first + 2U : 1;

	if (result->count == result->capacity)
	{
		result->capacity = 2 * result->capacity + 16;
		result->tasks = host_grow(planner->host, result->tasks, result->count * sizeof(ProfileTask),
								  result->capacity * sizeof(ProfileTask));
		result->rows = host_grow(planner->host, result->rows, result->count * sizeof(TaskRow),
								 result->capacity * sizeof(TaskRow));
	}
	task.first_bucket = buckets.first;
	task.bucket_count = bucket_count < task.record_count ? bucket_count : 0;
	result->rows[result->count] = row;
	result->tasks[result->count++] = task;
}

/* A mask can leave a shorter time, and that can have more slices. */
static uint32_t
slices_needed(const ProfileTask *task)
{
	if (task->first_start > task->last_start)
		return 0;

	int shift =
		task->flags & TASK_MASKED ? MIN_SLICE_SHIFT : slices_shift(task->first_start, task->last_start);

	return (uint32_t) MIN((task->last_start >> shift) - (task->first_start >> shift) + 1, MAX_SLICES);
}

static void
start_task(Planner *planner)
{
	planner->task = (ProfileTask){.first_start = TIME_FUTURE,
								  .last_start = TIME_PAST,
								  .first_part = planner->result.part_count,
								  .flags = planner->order->has_two_sides ? TASK_TWO_SIDES : 0};
	planner->buckets[0] = planner->buckets[1] = (BucketRange){UINT16_MAX, 0};
}

/* The task for version 1 reads the same parts again. */
static void
end_task(Planner *planner, const JobSegment *last)
{
	TaskRow row = {last->segment, last->traces->derived};
	ProfileTask task = planner->task;

	task.slice_count = slices_needed(&task);
	add_task(planner, task, planner->buckets[0], row);
	if (planner->order->wants_first_version && (task.flags & TASK_SPANS))
	{
		task.flags |= TASK_FIRST_VERSION;
		task.slice_count = 0;
		task.weight = task.weight != 0;
		add_task(planner, task, planner->buckets[1], row);
	}
	start_task(planner);
}

static void
add_part(Planner *planner, const JobSegment *from, uint32_t skipped, uint32_t count)
{
	const Segment *segment = from->segment;
	const uint64_t *masks = from->traces->masks;
	ProfileTask *task = &planner->task;

	planner->result.parts[planner->result.part_count++] =
		(TaskPart){(uint32_t) (from->traces - planner->order->traces), segment->first + skipped, count,
				   task->record_count};
	task->weight = task->part_count == 0 || task->weight == segment->weight ? segment->weight : 0;
	task->part_count++;
	task->record_count += count;
	task->flags |= (segment->kind == TALLY_CONTEXTS ? TASK_SPANS : 0) |
				   (masks[0] != ALL_COUNT || masks[1] != ALL_COUNT ? TASK_MASKED : 0);

	/* The ranges are the whole segment's, so the times of a part of it must be found as a mask's are. */
	task->flags |= count < segment->count ? TASK_MASKED : 0;
	task->first_start = MIN(task->first_start, segment->first_start);
	task->last_start = MAX(task->last_start, segment->last_start);
	for (int i = 0; i < 2; i++)
		planner->buckets[i] = (BucketRange){MIN(planner->buckets[i].first, segment->buckets[i].first),
											MAX(planner->buckets[i].last, segment->buckets[i].last)};
}

/* A segment is cut only if it is too long for any task. */
static void
add_segment(Planner *planner, const JobSegment *from)
{
	uint32_t most = planner->order->max_records;

	for (uint32_t done = 0, count; done < from->segment->count; done += count)
	{
		count = MIN(from->segment->count - done, most);
		if (planner->task.record_count + count > most)
			end_task(planner, from);
		add_part(planner, from, done, count);
	}
}

ShareTasks
share_tasks_plan(const TaskOrder *order, uint32_t share, const Host *host)
{
	Planner planner = {.order = order, .host = host};
	size_t count = 0;

	for (size_t i = 0; i < order->trace_count; i++)
		count +=
			order->traces[i].derived->share_starts[share + 1] - order->traces[i].derived->share_starts[share];
	if (count == 0)
		return planner.result;

	JobSegment *listed = list_by_row(order, share, count, host);
	size_t parts = count;

	for (size_t i = 0; i < count; i++)
		parts +=
			listed[i].segment->count > order->max_records ? listed[i].segment->count / order->max_records : 0;
	planner.result.parts = host_allocate(host, parts * sizeof(TaskPart));
	start_task(&planner);
	for (size_t i = 0; i < count; i++)
	{
		host_step(host, i);
		add_segment(&planner, &listed[i]);
		if (i + 1 == count ||
			memcmp(&listed[i].segment->digest, &listed[i + 1].segment->digest, sizeof(WordPair)) != 0)
			end_task(&planner, &listed[i]);
	}
	host_release(host, listed);
	return planner.result;
}

void
share_tasks_release(ShareTasks *tasks, const Host *host)
{
	host_release(host, tasks->tasks);
	host_release(host, tasks->rows);
	host_release(host, tasks->parts);
	*tasks = (ShareTasks){0};
}
