/*
 * A span costs one vector addition for each key, to narrow sums that are widened when its task ends. Each
 * thread widens them into portions of its own, since every task of a pass may be meant for the same table.
 */
#include "engine/executor/cpu/kernels.h"

#define NARROW_SLOTS 4096u
#define MAX_OWN_SLOTS 16384u
#define STRIP_SPANS 512u

/* Enough for the pool to share them, even between two threads. */
#define RUNS_PER_THREAD 3

#define SET_BITS 8
#define SPANS_AT_ONCE 8

/* A thread's run of tasks. */
typedef struct Adder
{
	const BreakdownArguments *arguments;
	BreakdownTask task;
	uint64_t *table;
	uint64_t *own;
	uint32_t own_slots;
	uint32_t narrow_slots; /* for this task */
	NarrowSums narrow[NARROW_SLOTS];

	/* Few sets of candidates occur, so spans are added up by their set, and only then to each of its pairs.
	 */
	uint32_t sets[1 << SET_BITS];
	NarrowSums set_sums[1 << SET_BITS];
} Adder;

/* Some spans that follow each other in one chunk. */
typedef struct Strip
{
	const BreakdownChunk *chunk;
	const BreakdownColumn *columns;
	const uint16_t *outcomes;
	uint32_t chunk_number;
	uint32_t first;
	uint32_t count;
	uint32_t passed[STRIP_SPANS];
	uint32_t weights[STRIP_SPANS]; /* 0 for a span that does not count */
	union
	{
		NarrowSums sums[STRIP_SPANS]; /* zeroes unless it has the task's weight */
		uint32_t by_span[4 * STRIP_SPANS];
	};
	uint32_t words[4][STRIP_SPANS]; /* the same, word by word */
	uint32_t odd_count;             /* those that count, with another weight */
	uint16_t odd[STRIP_SPANS];
} Strip;

typedef struct Runs
{
	const Command *pass;
	size_t count;
} Runs;

/* Runs the statement for each span i of the strip, with its code. */
#define EACH_CODE_OF_TYPE(type, strip, statement)                                                            \
	for (uint32_t i = 0, end = (strip)->count; i < end; i++)                                                 \
	{                                                                                                        \
		uint32_t code = ((const type *) codes + first)[i];                                                   \
		statement;                                                                                           \
	}
#define EACH_CODE(strip, column, statement)                                                                  \
	do                                                                                                       \
	{                                                                                                        \
		const void *codes = pointer_at((column).codes);                                                      \
		size_t first = (strip)->first;                                                                       \
		if ((column).width == 1)                                                                             \
			EACH_CODE_OF_TYPE(uint8_t, strip, statement)                                                     \
		else if ((column).width == 2)                                                                        \
			EACH_CODE_OF_TYPE(uint16_t, strip, statement)                                                    \
		else                                                                                                 \
			EACH_CODE_OF_TYPE(uint32_t, strip, statement)                                                    \
	} while (0)

static void
widen(const Adder *adder, uint32_t slot, NarrowSums sums, uint32_t weight)
{
	size_t first = (size_t) slot * PORTION_WORDS;

#pragma GCC unroll 32
	for (uint32_t word = 0; word < PORTION_WORDS; word++)
	{
		uint64_t term = portion_term(word, sums, weight, adder->task.yardstick);

		if (slot < adder->own_slots)
			adder->own[first + word] += term;
		else if (term != 0)
			ATOMIC_ADD(&adder->table[first + word], term);
	}
}

static inline void
add_span(Adder *adder, const Strip *strip, uint32_t span, uint32_t slot)
{
	if (slot < adder->narrow_slots && strip->weights[span] == adder->task.weight)
		adder->narrow[slot] += strip->sums[span];
	else if (strip->weights[span] != 0)
		widen(adder, slot, narrow_sums_of(strip->outcomes[span], adder->task.yardstick),
			  strip->weights[span]);
}

static void
run_tests(const Adder *adder, Strip *strip)
{
	uint32_t *restrict passed = memset(strip->passed, 0, strip->count * sizeof(uint32_t));

	for (uint32_t test = 0; test < adder->arguments->test_count; test++)
	{
		BreakdownColumn column = strip->columns[test];

		if (column.codes)
			EACH_CODE(strip, column, passed[i] |= code == column.operand ? 1U << test : 0);
	}
}

static void
weigh(const Adder *adder, Strip *strip)
{
	const uint32_t *exclusions = pointer_at(adder->arguments->exclusions);
	const uint32_t *mask = pointer_at(strip->chunk->mask);
	const uint32_t *rows = (const uint32_t *) pointer_at(strip->chunk->rows) + strip->first;
	uint32_t required = adder->task.yardstick.required;
	uint32_t weight = adder->task.weight;
	uint32_t count = strip->count;

	if (strip->chunk->weights)
		memcpy(strip->weights, (const uint32_t *) pointer_at(strip->chunk->weights) + strip->first,
			   count * sizeof(uint32_t));
	else
		for (uint32_t i = 0; i < count; i++)
			strip->weights[i] = weight;
	for (uint32_t i = 0; mask && i < count; i++)
		strip->weights[i] &= -(mask[rows[i] / 32] >> (rows[i] % 32) & 1);
	for (uint32_t i = 0, skipped = adder->arguments->skipped; skipped && i < count; i++)
		strip->weights[i] &= -(uint32_t) ((strip->outcomes[i] & skipped) == 0);
	for (uint32_t i = 0; required && i < count; i++)
		strip->weights[i] &= -(uint32_t) ((required & ~strip->passed[i]) == 0);
	for (uint32_t set = 0; set < adder->arguments->exclusion_count; set++)
		for (uint32_t i = 0, tests = exclusions[set]; i < count; i++)
			strip->weights[i] &= -(uint32_t) ((tests & ~strip->passed[i]) != 0);
}

static void
add_by_grade(Adder *adder, const Strip *strip)
{
	uint64_t seen = 0;

	for (uint32_t i = 0; i < strip->count; i++)
	{
		adder->own[1 + (strip->outcomes[i] & (GRADES - 1))] += strip->weights[i];
		seen += strip->weights[i] != 0;
	}
	adder->own[0] += seen;
}

static void
add_to_total(Adder *adder, Strip *strip)
{
	Yardstick yardstick = adder->task.yardstick;
	uint32_t weight = adder->task.weight;
	const uint16_t *restrict outcomes = strip->outcomes;
	uint32_t total[4] = {0};

	/* Word by word, which the compiler can do for many spans at once. */
	for (size_t i = 0, count = strip->count; i < count; i++)
	{
		uint32_t counts = -(uint32_t) (strip->weights[i] == weight);
		uint32_t level = level_of(outcomes[i], yardstick) & counts;

		total[0] += strip->words[0][i] = seen_and_slow(outcomes[i], yardstick) & counts;
		total[1] += strip->words[1][i] = failing_and_late(outcomes[i], yardstick) & counts;
		total[2] += strip->words[2][i] = level;
		total[3] += strip->words[3][i] = level * level;
	}
	for (size_t i = 0, count = adder->arguments->slot_count > 1 ? strip->count : 0; i < count; i++)
		for (size_t word = 0; word < 4; word++)
			strip->by_span[4 * i + word] = strip->words[word][i];
	adder->narrow[0] += NARROW_SUMS(total[0], total[1], total[2], total[3]);
	strip->odd_count = 0;
	for (uint32_t i = 0; strip->chunk->weights && i < strip->count; i++)
		if (strip->weights[i] != weight && strip->weights[i] != 0)
		{
			strip->odd[strip->odd_count++] = (uint16_t) i;
			add_span(adder, strip, i, 0);
		}
}

static bool
is_narrow(const Adder *adder, const Strip *strip, uint32_t key)
{
	const BreakdownColumn *columns = strip->columns + adder->arguments->test_count;
	uint32_t end =
		key + 1 < adder->arguments->key_count ? columns[key + 1].operand : adder->arguments->slot_count;

	return end <= adder->narrow_slots && strip->odd_count == 0;
}

static inline uint32_t
code_at(const void *codes, size_t width, size_t place)
{
	return width == 1   ? ((const uint8_t *) codes)[place]
		   : width == 2 ? ((const uint16_t *) codes)[place]
						: ((const uint32_t *) codes)[place];
}

/* A load may have to wait until the places of all earlier stores are known. So several are looked up first.
 */
static inline void
add_narrowly(NarrowSums *narrow, const Strip *strip, BreakdownColumn column, size_t width)
{
	const void *codes = pointer_at(column.codes + strip->first * width);
	const uint32_t *numbers = pointer_at(column.numbers);
	size_t count = strip->count;
	size_t done = 0;

	for (; done + SPANS_AT_ONCE <= count; done += SPANS_AT_ONCE)
	{
		NarrowSums *places[SPANS_AT_ONCE];

		for (size_t i = 0; i < SPANS_AT_ONCE; i++)
			places[i] = narrow + numbers[code_at(codes, width, done + i)];
		for (size_t i = 0; i < SPANS_AT_ONCE; i++)
			*places[i] += strip->sums[done + i];
	}
	for (; done < count; done++)
		narrow[numbers[code_at(codes, width, done)]] += strip->sums[done];
}

/* Spans that lack the key go to its first slot, which costs less than to skip them. */
static void
add_by_value(Adder *adder, const Strip *strip, uint32_t key)
{
	BreakdownColumn column = strip->columns[adder->arguments->test_count + key];
	const uint32_t *numbers = pointer_at(column.numbers);

	if (!column.codes)
		return;
	if (!is_narrow(adder, strip, key))
		EACH_CODE(strip, column, if (code != 0) add_span(adder, strip, i, column.operand + numbers[code]));
	else if (column.width == 1)
		add_narrowly(adder->narrow + column.operand, strip, column, 1);
	else if (column.width == 2)
		add_narrowly(adder->narrow + column.operand, strip, column, 2);
	else
		add_narrowly(adder->narrow + column.operand, strip, column, 4);
}

static void
enrol(const Adder *adder, const Strip *strip, uint32_t span, uint32_t slot)
{
	uint64_t *roll =
		adder->table + (size_t) adder->arguments->slot_count * PORTION_WORDS + (size_t) slot * ROLL_WORDS;
	uint32_t trace = ((const uint32_t *) pointer_at(strip->chunk->traces))[strip->first + span];

	if (trace == 0)
	{
		ATOMIC_ADD(&roll[ROLL_UNTRACED], 1);
		return;
	}
	ATOMIC_MAX(&roll[ROLL_EXAMPLE], example_of(strip->outcomes[span], trace, strip->chunk_number));
	ATOMIC_MAX((uint32_t *) (roll + ROLL_REGISTERS) + trace % REGISTERS, register_rank(trace));
}

static void
empty_set(Adder *adder, uint32_t place)
{
	NarrowSums sums = adder->set_sums[place];

	if (sums[0] != 0)
		EACH_PAIR(adder->sets[place], adder->narrow[slot] += sums)
	adder->set_sums[place] = (NarrowSums){0};
}

static void
add_by_pair(Adder *adder, const Strip *strip)
{
	uint32_t candidates = (1U << adder->arguments->candidate_count) - 1;

	for (uint32_t i = 0, count = strip->count; i < count; i++)
	{
		uint32_t set = strip->passed[i] & candidates;
		uint32_t place = set * 0x9E3779B1U >> (32 - SET_BITS);

		if (adder->sets[place] != set)
		{
			empty_set(adder, place);
			adder->sets[place] = set;
		}
		adder->set_sums[place] += strip->sums[i];
	}
	for (const uint16_t *odd = strip->odd; odd < strip->odd + strip->odd_count; odd++)
		EACH_PAIR(strip->passed[*odd] & candidates, add_span(adder, strip, *odd, slot))
}

static void
add_to_rolls(const Adder *adder, const Strip *strip)
{
	uint32_t candidates = (1U << adder->arguments->candidate_count) - 1;
	Yardstick yardstick = adder->task.yardstick;
	uint32_t is_rolled[STRIP_SPANS];
	uint32_t rolled[STRIP_SPANS];
	uint32_t count = 0;
	uint32_t end = strip->count;

	/* They are listed without a branch, since that could not be foreseen. */
	for (uint32_t i = 0; i < end; i++)
	{
		uint32_t outcome = strip->outcomes[i];
		NarrowSums sums =
			NARROW_SUMS(seen_and_slow(outcome, yardstick), failing_and_late(outcome, yardstick), 0, 0);

		is_rolled[i] = (narrow_count(sums, yardstick.rolled) != 0) & (strip->weights[i] != 0);
	}
	for (uint32_t i = 0; i < end; i++)
	{
		rolled[count] = i;
		count += is_rolled[i];
	}
	for (uint32_t next = 0; next < count; next++)
	{
		uint32_t i = rolled[next];

		enrol(adder, strip, i, 0);
		EACH_PAIR(strip->passed[i] & candidates,
				  if (slot < adder->arguments->roll_count) enrol(adder, strip, i, slot))
	}
}

static void
add_strip(Adder *adder, Strip *strip)
{
	const BreakdownArguments *arguments = adder->arguments;

	run_tests(adder, strip);
	weigh(adder, strip);
	if (arguments->by == BY_GRADE)
	{
		add_by_grade(adder, strip);
		return;
	}
	add_to_total(adder, strip);
	for (uint32_t key = 0; key < arguments->key_count; key++)
		add_by_value(adder, strip, key);
	if (arguments->candidate_count > 0)
		add_by_pair(adder, strip);
	if (arguments->roll_count > 0)
		add_to_rolls(adder, strip);
}

static void
fetch_column(uint64_t column, size_t width, const BreakdownPart *part)
{
	uint64_t start = column + part->first * width;
	uint64_t end = start + MIN(part->count, 2 * STRIP_SPANS) * width;

	for (uint64_t line = start & ~UINT64_C(63); line < end; line += 64)
		__builtin_prefetch(pointer_at(line));
}

/* A part's spans are few, and lie in many columns, so the processor cannot foresee the next. */
static void
fetch_ahead(const BreakdownArguments *arguments, const BreakdownPart *part)
{
	size_t count = arguments->test_count + arguments->key_count;
	const BreakdownColumn *columns =
		pointer_at(arguments->columns + part->chunk * count * sizeof(BreakdownColumn));
	const BreakdownChunk *chunk = (const BreakdownChunk *) pointer_at(arguments->chunks) + part->chunk;

	fetch_column(chunk->outcomes, sizeof(uint16_t), part);
	for (const BreakdownColumn *column = columns; column < columns + count; column++)
		if (column->codes)
			fetch_column(column->codes, column->width, part);
}

static void
add_task(Adder *adder)
{
	const BreakdownArguments *arguments = adder->arguments;
	const BreakdownPart *parts =
		(const BreakdownPart *) pointer_at(arguments->parts) + adder->task.first_part;
	Strip strip;

	/* Looking through the narrow sums must not cost a small task more than they save. */
	adder->narrow_slots = MIN(MIN(arguments->slot_count, NARROW_SLOTS),
							  MAX(16 * adder->task.span_count, pair_slot(MAX_CANDIDATES_PAIRED, 0)));
	for (const BreakdownPart *part = parts; part < parts + adder->task.part_count; part++)
		for (uint32_t done = 0; done < part->count; done += STRIP_SPANS)
		{
			if (done == 0 && part + 1 < parts + adder->task.part_count)
				fetch_ahead(arguments, part + 1);
			strip.chunk_number = part->chunk;
			strip.chunk = (const BreakdownChunk *) pointer_at(arguments->chunks) + part->chunk;
			strip.columns =
				pointer_at(arguments->columns + part->chunk * sizeof(BreakdownColumn) *
													(arguments->test_count + arguments->key_count));
			strip.first = part->first + done;
			strip.count = MIN(part->count - done, STRIP_SPANS);
			strip.outcomes = (const uint16_t *) pointer_at(strip.chunk->outcomes) + strip.first;
			add_strip(adder, &strip);
		}
	for (uint32_t place = 0; arguments->candidate_count > 0 && place < 1 << SET_BITS; place++)
		empty_set(adder, place);
	for (uint32_t slot = 0; slot < adder->narrow_slots; slot++)
		if (adder->narrow[slot][0] != 0)
		{
			widen(adder, slot, adder->narrow[slot], adder->task.weight);
			adder->narrow[slot] = (NarrowSums){0};
		}
}

#ifdef __x86_64__
__attribute__((target("avx2"), flatten)) static void
add_task_avx2(Adder *adder)
{
	add_task(adder);
}
#endif

static void
add_task_quickly(Adder *adder)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2"))
	{
		add_task_avx2(adder);
		return;
	}
#endif
	add_task(adder);
}

static size_t
own_words(const Adder *adder)
{
	return adder->arguments->by == BY_GRADE ? 1 + GRADES : (size_t) adder->own_slots * PORTION_WORDS;
}

static void
hand_over(Adder *adder)
{
	size_t shift = adder->arguments->by == BY_GRADE ? adder->task.yardstick.floor_grade : 0;

	for (size_t word = 0, count = own_words(adder); word < count; word++)
		if (adder->own[word] != 0)
		{
			ATOMIC_ADD(&adder->table[word == 0 ? 0 : word - shift], adder->own[word]);
			adder->own[word] = 0;
		}
}

/* The shader leaves these slots alone. */
static void
forget_lacking(const Adder *adder)
{
	const BreakdownColumn *columns = pointer_at(adder->arguments->columns);

	for (uint32_t key = 0; key < adder->arguments->key_count; key++)
	{
		size_t slot = columns[adder->arguments->test_count + key].operand;

		if (slot < adder->own_slots)
			memset(adder->own + slot * PORTION_WORDS, 0, PORTION_WORDS * sizeof(uint64_t));
	}
}

static bool
add_run(void *context, size_t run)
{
	const Runs *runs = context;
	const BreakdownArguments *arguments = &runs->pass->arguments.breakdown;
	const BreakdownTask *tasks = pointer_at(arguments->tasks);
	size_t end = (run + 1) * runs->pass->workgroups / runs->count;
	Adder adder = {.arguments = arguments, .own_slots = MIN(arguments->slot_count, MAX_OWN_SLOTS)};

	adder.own = memory_allocate_zeroed(own_words(&adder), sizeof(uint64_t));
	if (!adder.own)
		return false;
	for (size_t i = run * runs->pass->workgroups / runs->count; i < end; i++)
	{
		adder.task = tasks[i];
		adder.table = (uint64_t *) pointer_at(arguments->tables) + tasks[i].table;
		add_task_quickly(&adder);
		if (i + 1 < end && tasks[i + 1].table == tasks[i].table)
			continue;
		forget_lacking(&adder);
		hand_over(&adder);
	}
	memory_free(adder.own);
	return true;
}

bool
cpu_breakdown(const Command *pass)
{
	Runs runs = {pass, MIN(pass->workgroups, (size_t) pool_threads() * RUNS_PER_THREAD)};

	return pool_run(add_run, &runs, runs.count);
}
