#include "engine/executor/vulkan/profile_test.h"

#define PART_RECORDS (PROFILE_TEST_RECORDS / 2)
#define START_STEP INT64_C(100000007)

/* Own times lie from 2^-16 to 2^16 ms, which is more buckets than a workgroup has room for. */
#define LEAST_OWN 0x37800000u
#define BUCKETS ((EVEN_TIME_LIMIT - LEAST_OWN) >> SKETCH_SHIFT)

static ProfileTask
unplaced_task(uint32_t number)
{
	static const uint32_t ways[2][PROFILE_TEST_TASKS_A_SORT] = {
		{TASK_SPANS, TASK_SPANS | TASK_MASKED | TASK_TWO_SIDES, TASK_SPANS | TASK_FIRST_VERSION},
		{0, TASK_MASKED | TASK_TWO_SIDES, TASK_MASKED}};
	uint32_t sort = number / PROFILE_TEST_TASKS_A_SORT;
	uint32_t flags = ways[sort % 2][number % PROFILE_TEST_TASKS_A_SORT];

	return (ProfileTask){.first_start = -START_STEP * PART_RECORDS,
						 .last_start = START_STEP * PART_RECORDS,
						 .first_part = 2 * number,
						 .part_count = 2,
						 .record_count = PROFILE_TEST_RECORDS,
						 .flags = flags,
						 .first_bucket = LEAST_OWN >> SKETCH_SHIFT,
						 .bucket_count = flags & TASK_FIRST_VERSION ? 0 : BUCKETS + 1,
						 .slice_count = flags & TASK_SPANS ? MAX_SLICES : 0,
						 .weight = sort / 2};
}

static ProfileTask
task_of(uint32_t number)
{
	ProfileTask task = unplaced_task(number);

	for (uint32_t earlier = number - number % PROFILE_TEST_TASKS_A_SORT; earlier < number; earlier++)
		task.output_start +=
			(uint64_t) output_words(unplaced_task(earlier)) * task_sides(unplaced_task(earlier));
	return task;
}

/* Times range from 2^-60 ms to 2^40, or to the limit, to reach each way of making them fixed-point numbers.
 */
static void
make_records(ProfileTestInputs *inputs, uint32_t row, bool is_even)
{
	uint32_t mixed = row * 0x9E3779B1U;
	uint32_t wide_time = (67 + row % (is_even ? 76 : 101)) << 23 | mixed >> 9;
	uint32_t place = row | (row % 5 == 0 ? PLACE_ERROR : 0) | (row % 10 == 0 ? PLACE_DEEPEST_ERROR : 0) |
					 (row % 7 == 0 ? PLACE_ORPHAN : 0) | (row % 3 == 0 ? PLACE_REMOTE_CALL : 0);

	inputs->spans[is_even][row] = (SpanRecord){
		.own = row % 13 == 0 ? 0 : LEAST_OWN + (mixed >> 4),
		.whole = wide_time,
		.total = wide_time - 12345,
		.covered = wide_time / 2,
		.start = row % 11 == 0 && !is_even ? TIME_NULL : ((int64_t) row - PART_RECORDS) * START_STEP,
		.place = place,
		.counts = mixed | 1};
	inputs->extras[row] = (SpanExtra){wide_time % EVEN_TIME_LIMIT, mixed | 1, row / 4, ~mixed};
	inputs->tallied[is_even][row] = (TallyRecord){wide_time, place, mixed >> 10};
	for (uint32_t side = 0; side < MAX_SIDES; side++)
		inputs->masks[side][row / 32] = mixed >> side;
}

/* The first has no masks. The second leaves a second side nothing, which then needs shorter slices. */
static ProfileChunk
chunk_of(uint32_t number, uint64_t address)
{
	uint64_t masks = address + offsetof(ProfileTestInputs, masks);
	const uint64_t second_masks[] = {ALL_COUNT, NONE_COUNT, masks + PROFILE_TEST_RECORDS / 8};

	return (ProfileChunk){address + offsetof(ProfileTestInputs, spans),
						  address + offsetof(ProfileTestInputs, tallied),
						  address + offsetof(ProfileTestInputs, extras),
						  {number == 0 ? ALL_COUNT : masks, second_masks[number]}};
}

static TaskPart
part_of(uint32_t number)
{
	ProfileTask task = task_of(number / 2);
	uint32_t before = number % 2 * PART_RECORDS;

	return (TaskPart){task.flags & TASK_MASKED ? 1 + number % 2 : 0,
					  task.weight * PROFILE_TEST_RECORDS + before, PART_RECORDS, before};
}

void
profile_test_fill(ProfileTestInputs *inputs, uint64_t address)
{
	for (uint32_t row = 0; row < 2 * PROFILE_TEST_RECORDS; row++)
		make_records(inputs, row / 2, row % 2);
	for (uint32_t part = 0; part < 2 * PROFILE_TEST_TASKS; part++)
	{
		inputs->tasks[part / 2] = task_of(part / 2);
		inputs->parts[part] = part_of(part);
	}
	for (uint32_t chunk = 0; chunk < 3; chunk++)
		inputs->chunks[chunk] = chunk_of(chunk, address);
}

static void
carry(uint64_t *words, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		if (i % SUM_WORDS < SUM_WORDS - 1)
		{
			words[i + 1] += words[i] >> 32;
			words[i] &= UINT32_MAX;
		}
}

/* Of one kind, in the two parts. */
static void
keep_best_example(uint64_t *words)
{
	if (words[0] >> 32 != words[2] >> 32)
		words[words[0] < words[2] ? 0 : 2] = 0;
}

void
profile_test_settle(uint32_t sort, uint64_t *outputs)
{
	for (uint32_t number = 0; number < PROFILE_TEST_TASKS_A_SORT; number++)
	{
		ProfileTask task = task_of(sort * PROFILE_TEST_TASKS_A_SORT + number);
		uint64_t *output = outputs + task.output_start;

		for (uint32_t side = 0; side < task_sides(task); side++, output += output_words(task))
		{
			carry(output, (task.flags & TASK_SPANS ? SPANS_SUMS : TALLIED_SUMS) * SUM_WORDS);
			if (!(task.flags & TASK_SPANS))
				continue;
			carry(output + output_slices(task), task.slice_count * SLICE_WORDS);
			keep_best_example(output + OUTPUT_EXAMPLES);
			keep_best_example(output + OUTPUT_EXAMPLES + 1);
		}
	}
}
