/* Scoring and its summary: the two loops that see every span, built once for each width of vector. */
#include "engine/executor/cpu/suspects.h"

#define INLINE static inline __attribute__((always_inline))

/*
 * Baselines are gathered for this many spans first, so that the arithmetic is a plain loop over arrays in
 * the L1 cache, which the compiler can vectorise.
 */
#define STRIP_SPANS 256u

/* Some spans' marks. They are those of the listed rows, or if there is no list, of consecutive ones. */
typedef struct Marked
{
	const uint32_t *marks;
	uint32_t count;
	uint64_t first_index;
	const uint32_t *groups; /* may be NULL */
	const uint32_t *rows;
} Marked;

typedef struct Reduction
{
	uint32_t best_score;
	uint32_t best_row;
	uint32_t above_threshold;
	uint32_t flags;
} Reduction;

INLINE void
score_marks(const ScoreArguments *arguments, const Tile *tile, uint32_t *restrict marks)
{
	const uint32_t *restrict durations = pointer_at(tile->durations);
	const uint32_t *restrict groups = pointer_at(tile->groups);
	const Baseline *baselines = pointer_at(arguments->baselines);
	const Weights weights = arguments->weights;
	const uint32_t last_baseline = arguments->last_baseline;
	const uint32_t two_sided = arguments->two_sided;
	uint64_t measures[STRIP_SPANS];
	double reciprocals[STRIP_SPANS];

	for (size_t first = 0; first < tile->count; first += STRIP_SPANS)
	{
		size_t count = MIN(tile->count - first, STRIP_SPANS);

		for (size_t i = 0; i < count; i++)
		{
			const Baseline *baseline = &baselines[MIN(groups[first + i] & GROUP_MASK, last_baseline)];

			memcpy(&measures[i], baseline, sizeof(measures[i]));
			reciprocals[i] = baseline->reciprocal;
		}
		for (size_t i = 0; i < count; i++)
		{
			Baseline baseline = {real_of((uint32_t) measures[i]), real_of((uint32_t) (measures[i] >> 32)),
								 reciprocals[i]};

			marks[first + i] =
				score_span(durations[first + i], groups[first + i], baseline, weights, two_sided);
		}
	}
}

INLINE Reduction
reduce_marks(const uint32_t *marks, uint32_t count)
{
	uint32_t best_score = 0;
	uint32_t above_threshold = 0;
	uint32_t flags = 0;
	uint32_t best_first = 0;

	for (uint32_t first = 0; first < count; first += STRIP_SPANS)
	{
		size_t end = MIN(first + STRIP_SPANS, count);
		uint32_t strip_best = 0;

		for (size_t row = first; row < end; row++)
		{
			uint32_t score = mark_score(marks[row]);

			strip_best = MAX(strip_best, score);
			above_threshold += marks[row] >> 31;
			flags |= mark_flags(marks[row]);
		}
		if (strip_best > best_score)
		{
			best_score = strip_best;
			best_first = first;
		}
	}
	while (best_first + 1 < count && mark_score(marks[best_first]) != best_score)
		best_first++;
	return (Reduction){best_score, best_first, above_threshold, flags};
}

typedef struct Instructions
{
	const char *name;
	void (*score)(const ScoreArguments *arguments, const Tile *tile, uint32_t *marks);
	Reduction (*reduce)(const uint32_t *marks, uint32_t count);
} Instructions;

#define BUILD_FOR(variant, label, ...)                                                                       \
	__VA_ARGS__ static void score_##variant(const ScoreArguments *arguments, const Tile *tile,               \
											uint32_t *marks)                                                 \
	{                                                                                                        \
		score_marks(arguments, tile, marks);                                                                 \
	}                                                                                                        \
	__VA_ARGS__ static Reduction reduce_##variant(const uint32_t *marks, uint32_t count)                     \
	{                                                                                                        \
		return reduce_marks(marks, count);                                                                   \
	}                                                                                                        \
	static const Instructions variant = {label, score_##variant, reduce_##variant}

BUILD_FOR(baseline, "CPU", );
#ifdef __x86_64__
BUILD_FOR(avx2, "CPU (AVX2)", __attribute__((target("avx2"))));
BUILD_FOR(avx512, "CPU (AVX-512)", __attribute__((target("avx512f,avx512vl,avx512dq,avx512bw"))));
#endif

static const Instructions *instructions = &baseline;
static SuspectFinder find_suspect = find_suspect_rows;

const char *
cpu_choose_instructions(void)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2"))
		instructions = &avx2;
	if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
		__builtin_cpu_supports("avx512bw"))
	{
		instructions = &avx512;
		find_suspect = find_suspect_rows_avx512;
	}
#endif
	return instructions->name;
}

static uint64_t
index_of(const Marked *marked, uint32_t position)
{
	return marked->first_index + (marked->rows ? marked->rows[position] : position);
}

static void
summarise_problems(Summary *summary, const Marked *marked)
{
	uint32_t problems[FLAG_COUNT] = {0};
	uint64_t first_problem = 0;

	for (uint32_t i = 0; i < marked->count; i++)
	{
		uint32_t flags = mark_flags(marked->marks[i]);

		if (flags == 0)
			continue;
		problems[__builtin_ctz(flags)]++;
		if (first_problem == 0)
			first_problem =
				problem_record(index_of(marked, i), marked->groups ? marked->groups[i] : 0, flags);
	}
	for (uint32_t flag = 0; flag < FLAG_COUNT; flag++)
		ATOMIC_ADD(&summary->problems[flag], problems[flag]);
	ATOMIC_MAX(&summary->first_problem, first_problem);
}

static uint64_t
summarise(Summary *summary, const Marked *marked)
{
	Reduction found = instructions->reduce(marked->marks, marked->count);
	uint64_t rank = rank_of(found.best_score, index_of(marked, found.best_row));

	ATOMIC_MAX(&summary->best_rank, rank);
	ATOMIC_ADD(&summary->above_threshold, found.above_threshold);
	if (found.flags != 0)
	{
		__atomic_fetch_or(&summary->flags, found.flags, __ATOMIC_RELAXED);
		summarise_problems(summary, marked);
	}
	return rank;
}

void
cpu_summarise(Summary *summary, const uint32_t *marks, uint32_t count, uint64_t first_index)
{
	summarise(summary, &(Marked){.marks = marks, .count = count, .first_index = first_index});
}

/* Scores only the spans outside their normal ranges. False, with nothing added, if those are too many. */
static bool
summarise_suspect_spans(const ScoreArguments *arguments, const Tile *tile)
{
	uint32_t rows[TILE_SPANS];
	uint32_t durations[MAX_SUSPECT_SPANS];
	uint32_t groups[MAX_SUSPECT_SPANS];
	uint32_t marks[MAX_SUSPECT_SPANS];
	uint32_t count = find_suspect(arguments, tile, rows);

	if (count == 0 || count > MAX_SUSPECT_SPANS)
		return count == 0;
	for (uint32_t i = 0; i < count; i++)
	{
		durations[i] = ((const uint32_t *) pointer_at(tile->durations))[rows[i]];
		groups[i] = ((const uint32_t *) pointer_at(tile->groups))[rows[i]];
	}
	instructions->score(
		arguments, &(Tile){.durations = (uintptr_t) durations, .groups = (uintptr_t) groups, .count = count},
		marks);
	summarise(pointer_at(arguments->summary), &(Marked){marks, count, tile->first_index, groups, rows});
	return true;
}

static bool
score_tile(void *context, size_t number)
{
	const ScoreArguments *arguments = context;
	const Tile *tile = tile_at(arguments->tiles, number);
	Summary *summary = pointer_at(arguments->summary);

	if (arguments->normal_ranges && __atomic_load_n(&summary->above_threshold, __ATOMIC_RELAXED) > 0 &&
		summarise_suspect_spans(arguments, tile))
		return true;

	_Alignas(64) uint32_t own_marks[TILE_SPANS];
	uint32_t *marks = arguments->marks ? marks_of(arguments->marks, tile) : own_marks;
	uint64_t *tile_ranks = pointer_at(arguments->tile_ranks);

	instructions->score(arguments, tile, marks);
	tile_ranks[tile->number] =
		summarise(summary, &(Marked){marks, tile->count, tile->first_index, pointer_at(tile->groups), NULL});
	return true;
}

bool
cpu_score(const Command *pass)
{
	return pool_run(score_tile, (void *) &pass->arguments.score, pass->workgroups);
}
