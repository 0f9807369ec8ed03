#include "engine/executor/vulkan/profile_test.h"

#define PART_RECORDS (PROFILE_TEST_RECORDS / 2)
#define START_STEP INT64_C(100000007)

/* Own times lie from 1 to 4 ms, which is this many buckets. */
#define BUCKETS 128u

static ProfileTask
task_of(uint32_t number)
{
	static const uint32_t flags[PROFILE_TEST_TASKS] = {TASK_SPANS, TASK_SPANS | TASK_MASKED,
													   TASK_SPANS | TASK_FIRST_VERSION, TASK_MASKED};

	return (ProfileTask){.output_start = (uint64_t) number * PROFILE_TEST_TASK_WORDS,
						 .first_start = -START_STEP * PART_RECORDS,
						 .last_start = START_STEP * PART_RECORDS,
						 .first_part = 2 * number,
						 .part_count = 2,
						 .record_count = PROFILE_TEST_RECORDS,
						 .flags = flags[number],
						 .first_bucket = bits_of(1) >> SKETCH_SHIFT,
						 .bucket_count = flags[number] & TASK_FIRST_VERSION ? 0 : BUCKETS + 1,
						 .slice_count = flags[number] & TASK_SPANS ? MAX_SLICES : 0};
}

/* The other times range from 2^-60 to 2^40 ms, to reach each way of making them fixed-point numbers. */
static void
make_records(ProfileTestInputs *inputs, uint32_t row)
{
	uint32_t mixed = row * 0x9E3779B1U;
	uint32_t wide_time = (67 + row % 101) << 23 | mixed >> 9;
	uint32_t place = row | (row % 5 == 0 ? PLACE_ERROR : 0) | (row % 10 == 0 ? PLACE_DEEPEST_ERROR : 0) |
					 (row % 7 == 0 ? PLACE_ORPHAN : 0) | (row % 3 == 0 ? PLACE_REMOTE_CALL : 0);

	inputs->spans[row] =
		(SpanRecord){.start = row % 11 == 0 ? TIME_NULL : ((int64_t) row - PART_RECORDS) * START_STEP,
					 .counts = (uint64_t) mixed << 32 | mixed | 1,
					 .own = row % 13 == 0 ? 0 : bits_of(1) + (mixed >> 8),
					 .earlier_own = wide_time,
					 .whole = wide_time,
					 .total = wide_time - 12345,
					 .covered = wide_time / 2,
					 .weight = mixed | 1,
					 .place = place,
					 .trace = row / 4};
	inputs->tallied[row] = (TallyRecord){wide_time, mixed | 1, place, mixed & COUNT_MASK};
	inputs->mask[row / 32] = mixed;
}

void
profile_test_fill(ProfileTestInputs *inputs, uint64_t address)
{
	for (uint32_t row = 0; row < PROFILE_TEST_RECORDS; row++)
		make_records(inputs, row);
	for (uint32_t part = 0; part < 2 * PROFILE_TEST_TASKS; part++)
	{
		ProfileTask task = inputs->tasks[part / 2] = task_of(part / 2);
		uint32_t before = part % 2 * PART_RECORDS;
		size_t records = task.flags & TASK_SPANS
							 ? offsetof(ProfileTestInputs, spans) + before * sizeof(SpanRecord)
							 : offsetof(ProfileTestInputs, tallied) + before * sizeof(TallyRecord);

		inputs->parts[part] = (TaskPart){
			address + records, task.flags & TASK_MASKED ? address + offsetof(ProfileTestInputs, mask) : 0,
			PART_RECORDS, before};
	}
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

void
profile_test_carry(uint64_t *outputs)
{
	for (uint32_t number = 0; number < PROFILE_TEST_TASKS; number++)
	{
		ProfileTask task = task_of(number);

		carry(outputs + task.output_start, SPANS_SUMS * SUM_WORDS);
		carry(outputs + task.output_start + output_slices(task), task.slice_count * SLICE_WORDS);
	}
}
