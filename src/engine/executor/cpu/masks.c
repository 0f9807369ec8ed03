/* The kernels that make masks, and that copy out the spans which they count. */
#include "engine/executor/cpu/kernels.h"

/* Spans are tested this many at a time, into a byte each, so that the compiler can vectorise the loops. */
#define STRIP_SPANS 2048u

/* Counted spans are listed and prefetched this many words of a mask at a time, since they lie far apart. */
#define GATHER_WORDS 32u

#define TEST_RANGE(type)                                                                                     \
	for (size_t i = 0; i < count; i++)                                                                       \
	passes[i] = (type) (((const type *) column)[i] - (type) low) <= (type) distance

static void
test_range(const MaskTest *test, const uint8_t *restrict column, size_t count, uint8_t *restrict passes)
{
	uint64_t low = (uint64_t) test->low;
	uint64_t distance = (uint64_t) test->high - low;

	if (test->high < test->low)
		memset(passes, 0, count);
	else if (test->width == sizeof(uint8_t))
		TEST_RANGE(uint8_t);
	else if (test->width == sizeof(uint16_t))
		TEST_RANGE(uint16_t);
	else if (test->width == sizeof(uint32_t))
		TEST_RANGE(uint32_t);
	else
		TEST_RANGE(uint64_t);
}

/* The product gathers the lowest bits of eight bytes into its top byte. */
static uint32_t
pack_bits(const uint8_t *passes)
{
	uint32_t bits = 0;

	for (size_t i = 0; i < 32; i += 8)
	{
		uint64_t bytes;

		memcpy(&bytes, passes + i, sizeof(bytes));
		bits |= (uint32_t) (bytes * UINT64_C(0x0102040810204080) >> 56) << i;
	}
	return bits;
}

static uint32_t
keep_in_set(const MaskTest *test, const uint8_t *column, uint32_t in_range)
{
	const uint32_t *set = pointer_at(test->set);
	uint32_t bits = 0;

	for (; in_range != 0; in_range &= in_range - 1)
	{
		size_t row = (size_t) __builtin_ctz(in_range);
		uint64_t place = load_uint(column + row * test->width, test->width) - (uint64_t) test->low;

		bits |= (set[place / 32] >> (place % 32) & 1) << row;
	}
	return bits;
}

static void
apply_test(const MaskTest *test, size_t first_row, size_t words, uint32_t *mask)
{
	const uint8_t *column = (const uint8_t *) pointer_at(test->column) + first_row * test->width;
	uint8_t passes[STRIP_SPANS];

	test_range(test, column, words * 32, passes);
	for (size_t word = 0; word < words; word++)
	{
		uint32_t bits = pack_bits(passes + word * 32);

		if (test->set)
			bits = keep_in_set(test, column + word * 32 * test->width, bits & mask[word]);
		mask[word] &= test->is_negated ? ~bits : bits;
	}
}

static bool
mask_block(void *context, size_t number)
{
	const MaskArguments *arguments = context;
	const MaskTask *task = (const MaskTask *) pointer_at(arguments->tasks) + number;
	const MaskTest *tests = pointer_at(task->tests);
	uint32_t *mask = (uint32_t *) pointer_at(task->mask) + task->first_row / 32;
	size_t words = (task->count + 31) / 32;
	uint32_t passed = 0;

	memset(mask, 0xFF, words * sizeof(*mask));
	mask[words - 1] >>= words * 32 - task->count;
	for (size_t word = 0; word < words; word += STRIP_SPANS / 32)
		for (uint32_t i = 0; i < task->test_count; i++)
			apply_test(&tests[i], task->first_row + word * 32, MIN(words - word, STRIP_SPANS / 32),
					   mask + word);
	for (size_t word = 0; word < words; word++)
		passed += mask[word] ? (uint32_t) __builtin_popcount(mask[word]) : 0;
	((uint32_t *) pointer_at(arguments->counts))[number] = passed;
	return true;
}

bool
cpu_mask(const Command *pass)
{
	return pool_run(mask_block, (void *) &pass->arguments.mask, pass->workgroups);
}

static bool
compact_block(void *context, size_t number)
{
	const CompactTask *task =
		(const CompactTask *) pointer_at(((const CompactArguments *) context)->tasks) + number;
	const uint32_t *mask = pointer_at(task->mask);
	const uint32_t *columns = pointer_at(task->columns);
	uint32_t *durations = pointer_at(task->durations);
	uint32_t *groups = pointer_at(task->groups);
	int64_t *times = pointer_at(task->times);
	uint32_t words = (task->count + 31) / 32;
	uint32_t rows[GATHER_WORDS * 32];

	for (uint32_t first = 0, place = 0; first < words; first += GATHER_WORDS)
	{
		uint32_t count = 0;

		for (uint32_t word = first; word < MIN(first + GATHER_WORDS, words); word++)
			for (uint32_t bits = mask[word]; bits != 0; bits &= bits - 1)
			{
				rows[count] = word * 32 + (uint32_t) __builtin_ctz(bits);
				__builtin_prefetch(&columns[rows[count]]);
				__builtin_prefetch(&columns[task->count + rows[count]]);
				count++;
			}
		for (uint32_t i = 0; i < count; i++, place++)
		{
			durations[place] = columns[rows[i]];
			groups[place] = columns[task->count + rows[i]];
			if (times)
				times[place] = ((const int64_t *) columns)[task->count + rows[i]];
		}
	}
	return true;
}

bool
cpu_compact(const Command *pass)
{
	return pool_run(compact_block, (void *) &pass->arguments.compact, pass->workgroups);
}
