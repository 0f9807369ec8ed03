/* The profile kernels. A thread has a task to itself, and so needs no atomics. */
#include "engine/executor/cpu/profile_task.h"

static void
put_sums(uint64_t *words, const Sum *sums, size_t count)
{
	for (size_t i = 0; i < count * SUM_WORDS; i++)
		words[i] = (uint32_t) (sums[i / SUM_WORDS] >> (i % SUM_WORDS * 32));
}

static void
add_slices_again(TaskWork *work, uint32_t number)
{
	SideSums *side = &work->sides[number];
	int shift = slices_shift(side->first_start, side->last_start);

	memset(side->slices, 0, sizeof(side->slices));
	for (const TaskPart *part = work->parts; part < work->parts + work->task.part_count; part++)
	{
		const SpanRecord *records = spans_of(work, part);
		uint64_t mask = mask_of(work, part, number);

		for (const SpanRecord *record = records; mask != NONE_COUNT && record < records + part->count;
			 record++)
			if ((mask == ALL_COUNT || mask_bit(pointer_at(mask), record->place)) &&
				time_is_finite(record->start))
				add_to_slice(side->slices[(record->start >> shift) - (side->first_start >> shift)],
							 record->own, record->place,
							 work->task.weight != 0 ? 1 : extra_at(work, part, record->place)->weight);
	}
}

static void
put_side(TaskWork *work, uint32_t number)
{
	const ProfileTask *task = &work->task;
	SideSums *side = &work->sides[number];

	put_sums(side->output, side->sums, task->flags & TASK_SPANS ? SPANS_SUMS : TALLIED_SUMS);
	if (!(task->flags & TASK_SPANS))
		return;
	side->output[OUTPUT_MIN_OWN] = side->inverted_min;
	side->output[OUTPUT_MAX_OWN] = side->max;
	if ((task->flags & TASK_MASKED) && side->first_start <= side->last_start)
	{
		side->output[OUTPUT_FIRST_START] = ~ordered_start(side->first_start);
		side->output[OUTPUT_LAST_START] = ordered_start(side->last_start);
		if (needs_shorter_slices(*task, side->first_start, side->last_start))
			add_slices_again(work, number);
	}
	for (uint32_t i = 0; i < task->slice_count; i++)
		put_sums(side->output + output_slices(*task) + (size_t) i * SLICE_WORDS, side->slices[i], SLICE_SUMS);
}

static bool
add_task(void *context, size_t number)
{
	const ProfileArguments *arguments = context;
	ProfileTask task = ((const ProfileTask *) pointer_at(arguments->tasks))[number];
	uint64_t *output = (uint64_t *) pointer_at(arguments->outputs) + task.output_start;
	TaskWork work = {
		.task = task,
		.parts = (const TaskPart *) pointer_at(arguments->parts) + task.first_part,
		.chunks = pointer_at(arguments->chunks),
		.shift = task.first_start <= task.last_start ? slices_shift(task.first_start, task.last_start) : 0};

	for (uint32_t side = 0; side < task_sides(task); side++)
	{
		work.sides[side].output = output + (size_t) side * output_words(task);
		work.sides[side].first_start = TIME_FUTURE;
		work.sides[side].last_start = TIME_PAST;
	}
	if (task.weight != 0)
		add_even_records(&work);
	else
		add_uneven_records(&work);
	for (uint32_t side = 0; side < task_sides(task); side++)
		put_side(&work, side);
	return true;
}

static bool
add_tasks(const Command *pass)
{
	return pool_run(add_task, (void *) &pass->arguments.profile, pass->workgroups);
}

/* A task says which way it needs. */
#define PROFILE_KERNEL(name)                                                                                 \
	bool cpu_##name(const Command *pass)                                                                     \
	{                                                                                                        \
		return add_tasks(pass);                                                                              \
	}

PROFILE_KERNEL(profile_spans)
PROFILE_KERNEL(profile_tallies)
PROFILE_KERNEL(profile_even_spans)
PROFILE_KERNEL(profile_even_tallies)
