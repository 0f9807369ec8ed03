#include "engine/executor/vulkan/breakdown_test.h"

#define AT(member) (address + offsetof(BreakdownTestInputs, member))

_Static_assert(PORTION_WORDS == 17, "the shader's add_to_table names each word");

void
breakdown_test_fill(BreakdownTestInputs *inputs, uint64_t address)
{
	Yardstick yardstick = {600, 700,         900, 1000, {1U << 28, 12345678, UINT32_MAX, 7, 0, 1U << 31},
						   0,   TROUBLE_SLOW};

	for (uint32_t i = 0; i < BREAKDOWN_TEST_SPANS; i++)
	{
		uint32_t drawn = cell_hash(i) >> 8;

		inputs->counting[i] = i;
		inputs->traces[i] = i % 9 == 0 ? 0 : cell_hash(i / 3);
		inputs->weights[i] = i % 5 == 0 ? drawn : 256;
		inputs->wide_codes[i] = drawn / 7 % 2;
		inputs->outcomes[i] = (uint16_t) (drawn % 1200 | (i % 7 == 0 ? OUTCOME_FAILED : 0) |
										  (i % 13 == 0 ? OUTCOME_FAILED_BELOW : 0));
		inputs->codes[i] = (uint16_t) (i * 37 % BREAKDOWN_TEST_VALUES);
		inputs->narrow_codes[i] = (uint8_t) (drawn / 11 % 3);
	}
	inputs->chunks[0] = (BreakdownChunk){AT(outcomes), AT(traces), AT(counting), 0, 0};
	inputs->chunks[1] = (BreakdownChunk){AT(outcomes), AT(traces), AT(counting), AT(weights), AT(traces)};
	for (int chunk = 0; chunk < 2; chunk++)
	{
		inputs->columns[chunk][0] = (BreakdownColumn){AT(narrow_codes), 0, sizeof(uint8_t), 1};
		inputs->columns[chunk][1] = (BreakdownColumn){AT(wide_codes), 0, sizeof(uint32_t), 1};
		inputs->columns[chunk][2] = (BreakdownColumn){chunk ? AT(narrow_codes) : 0, 0, sizeof(uint8_t), 2};
		inputs->columns[chunk][3] =
			(BreakdownColumn){AT(codes), AT(counting), sizeof(uint16_t), BREAKDOWN_TEST_ROLLS};
	}
	inputs->exclusion = 6;
	inputs->parts[0] = (BreakdownPart){0, 3, 700, 0};
	inputs->parts[1] = (BreakdownPart){1, 1, BREAKDOWN_TEST_SPANS - 1, quads_through(inputs->parts[0])};
	inputs->parts[2] = (BreakdownPart){0, 703, 300, 0};
	inputs->tasks[0] = (BreakdownTask){0, yardstick, 0, 2, 699 + BREAKDOWN_TEST_SPANS, 256};
	yardstick.required = 2;
	yardstick.rolled = TROUBLE_FAILING;
	inputs->tasks[1] = (BreakdownTask){0, yardstick, 2, 1, 300, 256};
}

BreakdownArguments
breakdown_test_arguments(uint64_t address, uint64_t table)
{
	return (BreakdownArguments){.tasks = AT(tasks),
								.parts = AT(parts),
								.chunks = AT(chunks),
								.columns = AT(columns),
								.exclusions = AT(exclusion),
								.tables = table,
								.by = BY_VALUE,
								.test_count = BREAKDOWN_TEST_TESTS,
								.key_count = 1,
								.candidate_count = 2,
								.exclusion_count = 1,
								.skipped = OUTCOME_FAILED_BELOW,
								.slot_count = BREAKDOWN_TEST_SLOTS,
								.roll_count = BREAKDOWN_TEST_ROLLS};
}
