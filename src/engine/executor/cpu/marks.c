/* The kernels that read marks: cutoff, select, group_score and histogram. */
#include "engine/executor/cpu/kernels.h"

/* Histograms up to this size are counted privately, then added once. */
#define PRIVATE_BINS 1024u

bool
cpu_cutoff(const Command *pass)
{
	const CutoffArguments *arguments = &pass->arguments.cutoff;
	const uint64_t *ranks = pointer_at(arguments->tile_ranks);
	Summary *summary = pointer_at(arguments->summary);
	uint64_t cutoff = 0;

	for (uint64_t bit = UINT64_C(1) << 63; bit != 0; bit >>= 1)
	{
		uint32_t reaching = 0;

		for (uint32_t tile = 0; tile < arguments->tile_count; tile++)
			reaching += ranks[tile] >= (cutoff | bit);
		if (reaching >= arguments->top)
			cutoff |= bit;
	}
	summary->cutoff = cutoff;
	return true;
}

static bool
select_tile(void *context, size_t number)
{
	const SelectArguments *arguments = context;
	const Tile *tile = tile_at(arguments->tiles, number);
	const uint32_t *marks = marks_of(arguments->marks, tile);
	const uint32_t *durations = pointer_at(tile->durations);
	const uint32_t *groups = pointer_at(tile->groups);
	const uint64_t *tile_ranks = pointer_at(arguments->tile_ranks);
	const GroupScore *scores = pointer_at(arguments->group_scores);
	Selection *selections = pointer_at(arguments->selections);
	Summary *summary = pointer_at(arguments->summary);
	uint64_t cutoff = MAX(arguments->cutoff, summary->cutoff);

	if (tile_ranks[tile->number] < cutoff)
		return true;
	for (uint32_t row = 0; row < tile->count; row++)
	{
		uint64_t rank = rank_of(mark_score(marks[row]), tile->first_index + row);

		if (scores ? rank != scores[groups[row] & GROUP_MASK].best_rank
				   : marks[row] < MARK_ABOVE_THRESHOLD || rank < cutoff)
			continue;

		uint32_t place = ATOMIC_ADD(&summary->selected, 1);

		if (place < arguments->capacity)
			selections[place] = (Selection){rank, durations[row], groups[row]};
	}
	return true;
}

bool
cpu_select(const Command *pass)
{
	return pool_run(select_tile, (void *) &pass->arguments.select, pass->workgroups);
}

/* Anomaly counts wait in a small table, so that threads do not fight over a busy group's counter. */
#define HELD_GROUPS 256u

static bool
group_score_tile(void *context, size_t number)
{
	const GroupScoreArguments *arguments = context;
	const Tile *tile = tile_at(arguments->tiles, number);
	const uint32_t *marks = marks_of(arguments->marks, tile);
	const uint32_t *groups = pointer_at(tile->groups);
	GroupScore *scores = pointer_at(arguments->group_scores);
	uint32_t held_groups[HELD_GROUPS] = {0};
	uint32_t held_counts[HELD_GROUPS] = {0};

	for (uint32_t row = 0; row < tile->count; row++)
	{
		uint32_t group = groups[row] & GROUP_MASK;
		uint32_t slot = group % HELD_GROUPS;
		uint64_t rank = rank_of(mark_score(marks[row]), tile->first_index + row);

		ATOMIC_MAX(&scores[group].best_rank, rank);
		if (marks[row] < MARK_ABOVE_THRESHOLD)
			continue;
		if (held_counts[slot] == 0 || held_groups[slot] == group)
		{
			held_groups[slot] = group;
			held_counts[slot]++;
		}
		else
			ATOMIC_ADD(&scores[group].anomalies, 1);
	}
	for (uint32_t slot = 0; slot < HELD_GROUPS; slot++)
		if (held_counts[slot] != 0)
			ATOMIC_ADD(&scores[held_groups[slot]].anomalies, held_counts[slot]);
	return true;
}

bool
cpu_group_score(const Command *pass)
{
	return pool_run(group_score_tile, (void *) &pass->arguments.group_score, pass->workgroups);
}

/* How many bounds the score reaches. The steps depend only on the count, so no branch is mispredicted. */
static inline uint32_t
bin_of(uint32_t score, const uint32_t *bounds, uint32_t count)
{
	uint32_t bin = 0;

	for (; count > 1; count -= count / 2)
		bin += score >= bounds[bin + count / 2 - 1] ? count / 2 : 0;
	return count == 0 ? 0 : bin + (score >= bounds[bin]);
}

static bool
histogram_tile(void *context, size_t number)
{
	const HistogramArguments *arguments = context;
	const Tile *tile = tile_at(arguments->tiles, number);
	const uint32_t *marks = marks_of(arguments->marks, tile);
	uint64_t *bins = pointer_at(arguments->bins);
	uint32_t counts[PRIVATE_BINS] = {0};

	for (uint32_t row = 0; row < tile->count; row++)
	{
		uint32_t bin = bin_of(mark_score(marks[row]), pointer_at(arguments->bounds), arguments->bound_count);

		if (mark_flags(marks[row]) != 0)
			continue;
		if (bin < PRIVATE_BINS)
			counts[bin]++;
		else
			ATOMIC_ADD(&bins[bin], 1);
	}
	for (uint32_t bin = 0; bin < PRIVATE_BINS; bin++)
		if (counts[bin] != 0)
			ATOMIC_ADD(&bins[bin], counts[bin]);
	return true;
}

bool
cpu_histogram(const Command *pass)
{
	return pool_run(histogram_tile, (void *) &pass->arguments.histogram, pass->workgroups);
}
