#include "engine/executor/vulkan/mask_test.h"

void
mask_test_fill(MaskTestInputs *inputs, uint64_t address, uint64_t masked, uint64_t compacted)
{
	uint64_t numbers = address + offsetof(MaskTestInputs, numbers);

	for (uint32_t i = 0; i < LENGTH_OF(inputs->numbers); i++)
		inputs->numbers[i] = cell_hash(i);
	inputs->tests[0] = (MaskTest){numbers, numbers, 3, 200, sizeof(uint8_t), false};
	inputs->tests[1] = (MaskTest){numbers, numbers, 1000, 40000, sizeof(uint16_t), true};
	inputs->tests[2] = (MaskTest){numbers, 0, 1000, INT32_MAX, sizeof(uint32_t), false};
	inputs->tests[3] = (MaskTest){numbers, 0, INT64_MIN / 2, INT64_MAX / 3, sizeof(int64_t), false};
	inputs->tests[4] = (MaskTest){numbers, 0, 1, 0, sizeof(uint8_t), true};
	for (uint32_t i = 0; i < MASK_TEST_TASKS; i++)
		inputs->tasks[i] = (MaskTask){.tests = address + offsetof(MaskTestInputs, tests[i]),
									  .mask = masked + offsetof(MaskTestResults, masks[i]),
									  .test_count = 2,
									  .first_row = 32 * i,
									  .count = MASK_TEST_SPANS - 32 * i};
	for (uint32_t word = 0; word < MASK_TEST_SPANS / 32; word++)
	{
		inputs->masks[0][word] = cell_hash(word) & cell_hash(~word);
		inputs->masks[1][word] = ~inputs->masks[0][word];
	}
	for (uint32_t i = 0; i < COMPACT_TEST_TASKS; i++)
		inputs->compact_tasks[i] =
			(CompactTask){.mask = address + offsetof(MaskTestInputs, masks[i]),
						  .columns = numbers,
						  .durations = compacted + offsetof(CompactTestResults, durations[i]),
						  .groups = compacted + offsetof(CompactTestResults, groups[i]),
						  .times = i == 0 ? compacted + offsetof(CompactTestResults, times) : 0,
						  .count = MASK_TEST_SPANS};
}
