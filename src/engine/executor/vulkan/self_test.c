/*
 * Runs every kernel once on a device, before any job may use it, and holds the results to the cpu executor's.
 * Scores are also held to plain IEEE arithmetic, since the two executors share their formulas.
 *
 * No kernel reads another's results here, so all go in one submission, and a difference names its kernel.
 * A new kernel needs a member of Results and a function <name>_test(), or this file does not compile.
 */
#include "engine/executor/vulkan/self_test.h"

#include <math.h>
#include <stdlib.h>

#include "engine/executor/commands.h"
#include "engine/executor/cpu/cpu.h"
#include "engine/executor/vulkan/breakdown_test.h"
#include "engine/executor/vulkan/mask_test.h"
#include "engine/executor/vulkan/profile_test.h"

/* There are two tiles, so that workgroups meet at the atomics. */
#define TILES 2u
#define SPANS 4096u
#define GROUPS 3u
#define PAIRS 512u
#define BOUNDS 1500u /* more than the histogram kernel counts in workgroup memory */
#define SLOT_BITS 12u
#define SLOTS (1u << SLOT_BITS)

/* The place and drain kernels get this many groups, each with a run of this many cells. */
#define RUNS 300u
#define RUN_CELLS 2u

#define THRESHOLD 3.0F
#define DURATION_WEIGHT 0.7F
#define ERROR_WEIGHT 1.3F
#define COUNT_WEIGHT 0.3F

/* A timeline's spans start this far apart, on both sides of zero, and its buckets need 64-bit division. */
#define TIME_STEP INT64_C(100000007)
#define BUCKET_WIDTH INT64_C(30000000011)

typedef struct Inputs
{
	_Alignas(32) Cell cells[SLOTS];
	Baseline baselines[SPANS];
	Pair pairs[PAIRS];
	Tile tiles[TILES];         /* whose spans fall into a few groups */
	Tile scoring_tiles[TILES]; /* the same spans, each in a group of its own, and so with its own baseline */
	uint64_t tile_ranks[TILES];
	int64_t times[SPANS];
	uint32_t durations[SPANS];
	uint32_t groups[SPANS];
	uint32_t scoring_groups[SPANS];
	uint32_t marks[SPANS];
	uint32_t bounds[BOUNDS];
	MaskTestInputs masks;
	ProfileTestInputs profile;
	BreakdownTestInputs breakdown;
} Inputs;

typedef struct FilledTable
{
	_Alignas(32) Cell cells[SLOTS];
	CellRun runs[GROUPS];
	CellStatus status;
} FilledTable;

/* What each kernel writes, under the kernel's name. The most strictly aligned come first, to save padding. */
typedef struct Results
{
	FilledTable aggregate;
	FilledTable timeline;
	struct
	{
		_Alignas(32) Cell cells[RUNS][RUN_CELLS];
		CellRun runs[RUNS];
	} drain;
	struct
	{
		Summary summary;
		uint64_t tile_ranks[TILES];
		uint32_t marks[SPANS];
	} score;
	Summary cutoff;
	struct
	{
		_Alignas(16) Selection selections[SPANS];
		Summary summary;
	} select;
	_Alignas(16) GroupScore group_score[GROUPS];
	uint64_t histogram[BOUNDS + 1];
	struct
	{
		_Alignas(16) CellRun runs[RUNS];
		CellStatus status;
	} place;
	struct
	{
		_Alignas(16) Comparison comparisons[PAIRS];
		Summary summary;
	} compare;
	MaskTestResults mask;
	CompactTestResults compact;
	uint64_t profile_spans[PROFILE_TEST_SPAN_WORDS];
	uint64_t profile_tallies[PROFILE_TEST_TALLY_WORDS];
	uint64_t profile_even_spans[PROFILE_TEST_SPAN_WORDS];
	uint64_t profile_even_tallies[PROFILE_TEST_TALLY_WORDS];
	uint64_t breakdown[BREAKDOWN_TEST_WORDS];
} Results;

typedef struct TestData
{
	Inputs inputs;
	Results results;
} TestData;

/* Addresses on an executor whose copy of the TestData lies at "base". */
#define INPUT(member) (base + offsetof(TestData, inputs.member))
#define RESULT(member) (base + offsetof(TestData, results.member))

typedef struct KernelTest
{
	KernelArguments arguments;
	uint32_t workgroups;
	void (*sort)(Results *results); /* for results whose order depends on which thread came first */
} KernelTest;

/* Fills in a span with uneven digits, which show loose division and fused steps, and returns its mark. */
static uint32_t
make_span(Inputs *inputs, uint32_t row)
{
	bool overflows = row == SPANS - 1;
	float duration = overflows ? 3e38F : (float) (row * 7919 % 1009) / 7.0F;
	float mean = (float) (row % 97) / 3.0F;
	float deviation = overflows ? 1e-3F : (float) (row % 89 + 1) / 11.0F;
	float error_rate = (float) (row % 13) / 13.0F;
	float is_error = (float) (row % 2);
	float score = DURATION_WEIGHT * fmaxf((duration - mean) / deviation, 0) +
				  ERROR_WEIGHT * fabsf(is_error - error_rate);

	inputs->baselines[row] = (Baseline){mean, error_rate, 1.0 / deviation};
	inputs->durations[row] = bits_of(duration);
	inputs->groups[row] = row % GROUPS | (row % 2 ? GROUP_ERROR : 0);
	inputs->scoring_groups[row] = row | (row % 2 ? GROUP_ERROR : 0);
	inputs->times[row] = ((int64_t) row - SPANS / 2) * TIME_STEP;
	if (overflows)
		return REAL_INFINITY | FLAG_OVERFLOW;
	return bits_of(score) | (score >= THRESHOLD ? MARK_ABOVE_THRESHOLD : 0);
}

static void
make_tile(Inputs *inputs, uint64_t base, uint32_t number)
{
	uint32_t count = SPANS / TILES;
	uint32_t first = number * count;

	for (uint32_t row = first; row < first + count; row++)
	{
		inputs->marks[row] = make_span(inputs, row);
		inputs->tile_ranks[number] =
			MAX(inputs->tile_ranks[number], rank_of(mark_score(inputs->marks[row]), row));
	}
	inputs->tiles[number] = (Tile){.durations = INPUT(durations) + first * sizeof(uint32_t),
								   .groups = INPUT(groups) + first * sizeof(uint32_t),
								   .times = INPUT(times) + first * sizeof(int64_t),
								   .first_index = first,
								   .count = count,
								   .first_mark = first,
								   .number = number};
	inputs->scoring_tiles[number] = inputs->tiles[number];
	inputs->scoring_tiles[number].groups = INPUT(scoring_groups) + first * sizeof(uint32_t);
}

static Pair
make_pair(uint32_t row)
{
	float baseline_mean = (float) (row % 97 + 1) / 3.0F;

	return (Pair){.mean_reciprocal = 1.0 / baseline_mean,
				  .count_reciprocal = 1.0 / (row % 89 + 1),
				  .current_mean = (float) (row * 7919 % 1009) / 7.0F,
				  .baseline_mean = baseline_mean,
				  .current_error_rate = (float) (row % 13) / 13.0F,
				  .baseline_error_rate = (float) (row % 11) / 11.0F,
				  .count_distance = (float) (row % 53)};
}

static void
make_data(TestData *data, uint64_t base)
{
	Inputs *inputs = &data->inputs;

	memset(data, 0, sizeof(*data));
	for (uint32_t number = 0; number < TILES; number++)
		make_tile(inputs, base, number);
	mask_test_fill(&inputs->masks, INPUT(masks), RESULT(mask), RESULT(compact));
	breakdown_test_fill(&inputs->breakdown, INPUT(breakdown));
	for (uint32_t row = 0; row < PAIRS; row++)
		inputs->pairs[row] = make_pair(row);
	for (uint32_t bin = 0; bin < BOUNDS; bin++)
		inputs->bounds[bin] = bits_of((float) (bin + 1) / 64.0F);

	/* An odd multiplier scatters the cells over the table, each to a slot of its own. */
	for (uint32_t cell = 0; cell < RUNS * RUN_CELLS; cell++)
		inputs->cells[cell * 7919 % SLOTS] =
			(Cell){cell_key(cell % RUNS, cell), cell, cell / 2, ~(uint64_t) cell, cell};
	for (uint32_t group = 0; group < RUNS; group++)
	{
		data->results.place.runs[group].cells = RUN_CELLS;
		data->results.drain.runs[group].end = group * RUN_CELLS;
	}
}

/* Any order will do, so long as it is the same for both executors. */
static int
compare_bytes(const void *a, const void *b, void *size)
{
	return memcmp(a, b, *(const size_t *) size);
}

#define SORT(array)                                                                                          \
	qsort_r(array, LENGTH_OF(array), sizeof(*(array)), compare_bytes, &(size_t){sizeof(*(array))})

static void
sort_selections(Results *results)
{
	SORT(results->select.selections);
}

static void
sort_aggregate_cells(Results *results)
{
	SORT(results->aggregate.cells);
}

static void
sort_timeline_cells(Results *results)
{
	SORT(results->timeline.cells);
}

static void
sort_placed_runs(Results *results)
{
	SORT(results->place.runs);
}

static void
sort_within_runs(Results *results)
{
	for (uint32_t group = 0; group < RUNS; group++)
		SORT(results->drain.cells[group]);
}

static Weights
weights(void)
{
	return (Weights){bits_of(THRESHOLD), DURATION_WEIGHT, ERROR_WEIGHT, COUNT_WEIGHT};
}

static KernelTest
score_test(uint64_t base)
{
	ScoreArguments arguments = {.tiles = INPUT(scoring_tiles),
								.baselines = INPUT(baselines),
								.summary = RESULT(score.summary),
								.marks = RESULT(score.marks),
								.tile_ranks = RESULT(score.tile_ranks),
								.weights = weights(),
								.last_baseline = SPANS - 1};

	return (KernelTest){{.score = arguments}, TILES, NULL};
}

static KernelTest
cutoff_test(uint64_t base)
{
	CutoffArguments arguments = {
		.tile_ranks = INPUT(tile_ranks), .summary = RESULT(cutoff), .tile_count = TILES, .top = TILES};

	return (KernelTest){{.cutoff = arguments}, 1, NULL};
}

static KernelTest
select_test(uint64_t base)
{
	SelectArguments arguments = {.tiles = INPUT(tiles),
								 .marks = INPUT(marks),
								 .tile_ranks = INPUT(tile_ranks),
								 .summary = RESULT(select.summary),
								 .selections = RESULT(select.selections),
								 .cutoff = rank_of(bits_of(2 * THRESHOLD), 0),
								 .capacity = SPANS};

	return (KernelTest){{.select = arguments}, TILES, sort_selections};
}

static KernelTest
group_score_test(uint64_t base)
{
	GroupScoreArguments arguments = {
		.tiles = INPUT(tiles), .marks = INPUT(marks), .group_scores = RESULT(group_score)};

	return (KernelTest){{.group_score = arguments}, TILES, NULL};
}

static KernelTest
histogram_test(uint64_t base)
{
	HistogramArguments arguments = {.tiles = INPUT(tiles),
									.marks = INPUT(marks),
									.bounds = INPUT(bounds),
									.bins = RESULT(histogram),
									.bound_count = BOUNDS};

	return (KernelTest){{.histogram = arguments}, TILES, NULL};
}

static CellArguments
filling_arguments(uint64_t base, uint64_t table)
{
	return (CellArguments){.tiles = INPUT(tiles),
						   .marks = INPUT(marks),
						   .table = table + offsetof(FilledTable, cells),
						   .runs = table + offsetof(FilledTable, runs),
						   .status = table + offsetof(FilledTable, status),
						   .bucket_width = BUCKET_WIDTH,
						   .first_bucket = timeline_bucket(-TIME_STEP * SPANS, BUCKET_WIDTH),
						   .slot_bits = SLOT_BITS,
						   .group_count = GROUPS};
}

static KernelTest
aggregate_test(uint64_t base)
{
	return (KernelTest){{.cells = filling_arguments(base, RESULT(aggregate))}, TILES, sort_aggregate_cells};
}

static KernelTest
timeline_test(uint64_t base)
{
	return (KernelTest){{.cells = filling_arguments(base, RESULT(timeline))}, TILES, sort_timeline_cells};
}

static KernelTest
place_test(uint64_t base)
{
	CellArguments arguments = {
		.runs = RESULT(place.runs), .status = RESULT(place.status), .group_count = RUNS};

	return (KernelTest){{.cells = arguments}, 1, sort_placed_runs};
}

static KernelTest
drain_test(uint64_t base)
{
	CellArguments arguments = {.table = INPUT(cells),
							   .runs = RESULT(drain.runs),
							   .drained = RESULT(drain.cells),
							   .slot_bits = SLOT_BITS};

	return (KernelTest){{.cells = arguments}, SLOTS / WORKGROUP_ITEMS, sort_within_runs};
}

static KernelTest
compare_test(uint64_t base)
{
	CompareArguments arguments = {.pairs = INPUT(pairs),
								  .comparisons = RESULT(compare.comparisons),
								  .summary = RESULT(compare.summary),
								  .weights = weights(),
								  .count = PAIRS};

	return (KernelTest){{.compare = arguments}, 1, NULL};
}

static KernelTest
mask_test(uint64_t base)
{
	return (KernelTest){{.mask = {INPUT(masks.tasks), RESULT(mask.counts)}}, MASK_TEST_TASKS, NULL};
}

static KernelTest
compact_test(uint64_t base)
{
	return (KernelTest){{.compact = {INPUT(masks.compact_tasks)}}, COMPACT_TEST_TASKS, NULL};
}

#define PROFILE_TEST(name, sort)                                                                             \
	static void settle_##name(Results *results)                                                              \
	{                                                                                                        \
		profile_test_settle(sort, results->name);                                                            \
	}                                                                                                        \
	static KernelTest name##_test(uint64_t base)                                                             \
	{                                                                                                        \
		ProfileArguments arguments = {INPUT(profile.tasks[(size_t) (sort) *PROFILE_TEST_TASKS_A_SORT]),      \
									  INPUT(profile.parts), INPUT(profile.chunks), RESULT(name)};            \
		return (KernelTest){{.profile = arguments}, PROFILE_TEST_TASKS_A_SORT, settle_##name};               \
	}

PROFILE_TEST(profile_spans, 0)
PROFILE_TEST(profile_tallies, 1)
PROFILE_TEST(profile_even_spans, 2)
PROFILE_TEST(profile_even_tallies, 3)

static KernelTest
breakdown_test(uint64_t base)
{
	return (KernelTest){{.breakdown = breakdown_test_arguments(INPUT(breakdown), RESULT(breakdown))},
						BREAKDOWN_TEST_TASKS,
						NULL};
}

#define KERNEL_ROW(constant, name)                                                                           \
	[constant] = {#name, name##_test, offsetof(Results, name), sizeof(((Results *) NULL)->name)},

static const struct
{
	const char *name;
	KernelTest (*make_test)(uint64_t base);
	size_t results_offset;
	size_t results_size;
} kernels[KERNEL_COUNT] = {FOR_EACH_KERNEL(KERNEL_ROW)};

/* Leaves the TestData, with its results in order, in the mirror's host copy. */
static bool
run_kernels(Executor *executor, Mirror *mirror)
{
	if (!mirror_reserve(executor, mirror, sizeof(TestData)))
		return false;

	TestData *data = mirror->host;
	Commands commands = {.executor = executor};
	KernelTest tests[KERNEL_COUNT];

	make_data(data, mirror->device->address);
	profile_test_fill(&data->inputs.profile, mirror->device->address + offsetof(TestData, inputs.profile));
	commands_upload(&commands, mirror, sizeof(TestData));
	for (Kernel kernel = 0; kernel < KERNEL_COUNT; kernel++)
	{
		tests[kernel] = kernels[kernel].make_test(mirror->device->address);
		commands_pass(&commands, kernel, &tests[kernel].arguments, tests[kernel].workgroups, false);
	}
	commands_download(&commands, mirror, sizeof(TestData));

	bool is_done = commands_run(&commands);

	commands_free(&commands);
	for (Kernel kernel = 0; is_done && kernel < KERNEL_COUNT; kernel++)
		if (tests[kernel].sort)
			tests[kernel].sort(&data->results);
	return is_done;
}

static bool
check_results(const TestData *found, const TestData *expected)
{
	for (Kernel kernel = 0; kernel < KERNEL_COUNT; kernel++)
	{
		size_t offset = kernels[kernel].results_offset;

		if (memcmp((const uint8_t *) &found->results + offset, (const uint8_t *) &expected->results + offset,
				   kernels[kernel].results_size) != 0)
			return FAIL(ERROR_NO_DEVICE, "its %s kernel gave a wrong result in the self-test",
						kernels[kernel].name);
	}
	return memcmp(found->results.score.marks, expected->inputs.marks, sizeof(expected->inputs.marks)) == 0 ||
		   FAIL(ERROR_NO_DEVICE, "its scores differ from IEEE arithmetic");
}

bool
executor_self_test(Executor *executor)
{
	Mirror found = {0};
	Mirror expected = {0};
	bool passed = run_kernels(executor, &found) && run_kernels(cpu_executor(), &expected) &&
				  check_results(found.host, expected.host);

	mirror_free(&found);
	mirror_free(&expected);
	return passed;
}
