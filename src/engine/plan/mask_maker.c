#include "engine/plan/mask_maker.h"

_Static_assert(MASK_TASK_WORDS * 32 == BLOCK_SPANS, "a task takes one block");

/* One more than the condition has values, of which the last is NULL. Negative for one that matches no span.
 */
static int64_t
listed_code(const MaskColumn *column, const ListedCondition *condition, uint32_t place)
{
	if (place == condition->values.count)
		return condition->head.matches_null ? 0 : -1;

	uint32_t code = mask_column_code(column, text_list_at(condition->values, place));

	return code == 0 ? -1 : (int64_t) code;
}

static bool
add_set(MaskMaker *maker, const MaskColumn *column, const ListedCondition *condition, MaskTest *test)
{
	uint32_t *set = vector_extend(&maker->sets, (size_t) (test->high - test->low) / 32 + 1, sizeof(*set));

	if (!set)
		return false;
	for (uint32_t i = 0; i <= condition->values.count; i++)
	{
		int64_t place = listed_code(column, condition, i) - test->low;

		if (place >= 0)
			set[place / 32] |= 1U << (place % 32);
	}

	/* It is counted from 1, since 0 is no set. */
	test->set = (uint64_t) (set - (uint32_t *) maker->sets.items) + 1;
	return true;
}

bool
mask_maker_test_values(MaskMaker *maker, const MaskColumn *column, const ListedCondition *condition)
{
	MaskTest test = {column->numbers->address, 0, 1, 0, column->width, condition->head.excludes != 0};

	if (column->width == sizeof(int64_t))
		return FAIL(ERROR_PROTOCOL, "a condition names a column of times");
	for (uint32_t i = 0; i <= condition->values.count; i++)
	{
		int64_t code = listed_code(column, condition, i);
		bool is_first = test.high < test.low;

		if (code < 0)
			continue;
		test.low = is_first ? code : MIN(test.low, code);
		test.high = is_first ? code : MAX(test.high, code);
	}
	return (test.high - test.low < 2 || add_set(maker, column, condition, &test)) &&
		   VECTOR_PUSH(&maker->tests, test);
}

bool
mask_maker_test_times(MaskMaker *maker, const MaskColumn *column, const ChunkName *name)
{
	MaskTest test = {column->numbers->address,
					 0,
					 time_order(name->earliest),
					 time_order(name->latest),
					 column->width,
					 false};

	return VECTOR_PUSH(&maker->tests, test);
}

bool
mask_maker_add_chunk(Job *job, MaskMaker *maker, const MaskedChunk *chunk)
{
	const ChunkName *name = &chunk->name;
	uint32_t number = (uint32_t) chunk->number;
	bool has_window = name->earliest != TIME_NULL;

	if (job_chunk_mask(job, number))
		return FAIL(ERROR_PROTOCOL, "a chunk has two masks");
	if (!vector_cover(&job->masks, (size_t) number + 1, sizeof(ChunkMask)) ||
		!VECTOR_PUSH(&maker->chunks, number))
		return false;

	ChunkMask *mask = (ChunkMask *) job->masks.items + number;

	*mask = (ChunkMask){
		.bits = buffer_allocate(job->executor->device,
								(name->span_count + 31) / 32 * sizeof(uint32_t) + MASK_PADDING_BYTES),
		.span_count = name->span_count,
		.earliest = has_window ? name->earliest : TIME_PAST,
		.latest = has_window ? name->latest : TIME_FUTURE};
	if (!mask->bits)
		return false;
	for (uint32_t row = 0; row < name->span_count; row += BLOCK_SPANS)
	{
		MaskTask task = {.tests = maker->first_test * sizeof(MaskTest),
						 .mask = mask->bits->address,
						 .test_count = (uint32_t) (maker->tests.count - maker->first_test),
						 .first_row = row,
						 .count = MIN(name->span_count - row, BLOCK_SPANS)};

		if (!VECTOR_PUSH(&maker->tasks, task))
			return false;
	}
	maker->first_test = maker->tests.count;
	return true;
}

/* The tasks come first, then the tests, and then the sets. */
static bool
upload(Job *job, MaskMaker *maker)
{
	size_t tests_at = maker->tasks.count * sizeof(MaskTask);
	size_t sets_at = tests_at + maker->tests.count * sizeof(MaskTest);
	size_t size = sets_at + maker->sets.count * sizeof(uint32_t);
	MaskTask *tasks = maker->tasks.items;
	MaskTest *tests = maker->tests.items;

	if (!mirror_reserve(job->executor, &maker->uploaded, size))
		return false;

	uint64_t address = maker->uploaded.device->address;
	uint8_t *host = maker->uploaded.host;

	for (size_t i = 0; i < maker->tasks.count; i++)
		tasks[i].tests += address + tests_at;
	for (size_t i = 0; i < maker->tests.count; i++)
		tests[i].set = tests[i].set ? address + sets_at + (tests[i].set - 1) * sizeof(uint32_t) : 0;
	memcpy(host, tasks, tests_at);
	if (sets_at > tests_at)
		memcpy(host + tests_at, tests, sets_at - tests_at);
	if (size > sets_at)
		memcpy(host + sets_at, maker->sets.items, size - sets_at);
	commands_upload(&job->commands, &maker->uploaded, size);
	return true;
}

/* A mask that counts every span, or none, needs no bits. */
static void
take_counts(Job *job, const MaskMaker *maker)
{
	const uint32_t *counts = maker->counts.host;

	for (size_t i = 0; i < maker->chunks.count; i++)
	{
		ChunkMask *mask = (ChunkMask *) job->masks.items + ((const uint32_t *) maker->chunks.items)[i];

		for (uint32_t block = 0; block * BLOCK_SPANS < mask->span_count; block++)
		{
			mask->block_counts[block] = *counts++;
			mask->counted += mask->block_counts[block];
		}
		if (mask->counted == 0 || mask->counted == mask->span_count)
			buffer_free(&mask->bits);
		mask->is_made = true;
	}
}

bool
mask_maker_run(Job *job, MaskMaker *maker)
{
	size_t counts_size = maker->tasks.count * sizeof(uint32_t);

	if (counts_size == 0)
		return true;
	if (!upload(job, maker) || !mirror_reserve(job->executor, &maker->counts, counts_size))
		return false;
	commands_pass(
		&job->commands, KERNEL_MASK,
		&(KernelArguments){.mask = {maker->uploaded.device->address, maker->counts.device->address}},
		(uint32_t) maker->tasks.count, false);
	commands_download(&job->commands, &maker->counts, counts_size);
	if (!job_run(job))
		return false;
	take_counts(job, maker);
	maker->sets.count = maker->tests.count = maker->tasks.count = maker->chunks.count = maker->first_test = 0;
	return true;
}

void
mask_maker_free(MaskMaker *maker)
{
	vector_free(&maker->sets);
	vector_free(&maker->tests);
	vector_free(&maker->tasks);
	vector_free(&maker->chunks);
	mirror_free(&maker->uploaded);
	mirror_free(&maker->counts);
}
