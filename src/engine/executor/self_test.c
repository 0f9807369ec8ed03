/* Holds a device's scoring to plain IEEE arithmetic on this processor, before any job may use it. */
#include <math.h>

#include "engine/executor/commands.h"

#define TEST_SPANS 4096u
#define THRESHOLD 3.0F
#define DURATION_WEIGHT 0.7F
#define ERROR_WEIGHT 1.3F

typedef struct TestData
{
	Tile tile;
	Summary summary;
	uint64_t tile_rank;
	_Alignas(16) Baseline baselines[TEST_SPANS];
	uint32_t durations[TEST_SPANS];
	uint32_t groups[TEST_SPANS];
	uint32_t marks[TEST_SPANS];
} TestData;

/* Fills in a span with uneven digits, which show loose division and fused steps, and returns its mark. */
static uint32_t
make_span(TestData *data, uint32_t row)
{
	bool overflows = row == TEST_SPANS - 1;
	float duration = overflows ? 3e38F : (float) (row * 7919 % 1009) / 7.0F;
	float mean = (float) (row % 97) / 3.0F;
	float deviation = overflows ? 1e-3F : (float) (row % 89 + 1) / 11.0F;
	float error_rate = (float) (row % 13) / 13.0F;
	float is_error = (float) (row % 2);
	float score = DURATION_WEIGHT * fmaxf((duration - mean) / deviation, 0) +
				  ERROR_WEIGHT * fabsf(is_error - error_rate);

	data->baselines[row] = (Baseline){mean, error_rate, 1.0 / deviation};
	data->durations[row] = bits_of(duration);
	data->groups[row] = row | (row % 2 ? GROUP_ERROR : 0);
	if (overflows)
		return REAL_INFINITY | FLAG_OVERFLOW;
	return bits_of(score) | (score >= THRESHOLD ? MARK_ABOVE_THRESHOLD : 0);
}

static bool
run_test(Commands *commands, const Mirror *mirror)
{
	TestData *data = memset(mirror->host, 0, sizeof(TestData));
	uint64_t base = mirror->device->address;
	uint32_t expected[TEST_SPANS];
	uint32_t anomalies = 0;
	KernelArguments arguments = {.score = {
									 .tiles = base + offsetof(TestData, tile),
									 .baselines = base + offsetof(TestData, baselines),
									 .summary = base + offsetof(TestData, summary),
									 .marks = base + offsetof(TestData, marks),
									 .tile_ranks = base + offsetof(TestData, tile_rank),
									 .weights = {bits_of(THRESHOLD), DURATION_WEIGHT, ERROR_WEIGHT, 0},
									 .last_baseline = TEST_SPANS - 1,
								 }};

	data->tile.durations = base + offsetof(TestData, durations);
	data->tile.groups = base + offsetof(TestData, groups);
	data->tile.count = TEST_SPANS;
	for (uint32_t row = 0; row < TEST_SPANS; row++)
	{
		expected[row] = make_span(data, row);
		anomalies += expected[row] >> 31;
	}
	commands_upload(commands, mirror, sizeof(TestData));
	commands_pass(commands, KERNEL_SCORE, &arguments, 1, false);
	commands_download(commands, mirror, sizeof(TestData));
	if (!commands_run(commands))
		return false;
	if (memcmp(data->marks, expected, sizeof(expected)) != 0)
		return FAIL(ERROR_NO_DEVICE, "its scores differ from IEEE arithmetic");
	if (data->summary.above_threshold != anomalies ||
		data->summary.best_rank != rank_of(REAL_LARGEST, TEST_SPANS - 1))
		return FAIL(ERROR_NO_DEVICE, "its summary of known scores is wrong");
	return true;
}

bool
executor_self_test(Executor *executor)
{
	Commands commands = {.executor = executor};
	Mirror mirror = {0};
	bool passed = mirror_reserve(executor, &mirror, sizeof(TestData)) && run_test(&commands, &mirror);

	commands_free(&commands);
	mirror_free(&mirror);
	return passed;
}
