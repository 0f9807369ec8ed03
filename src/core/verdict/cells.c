#include "core/verdict/cells.h"

#include <math.h>

#include "core/analysis/labels.h"

GroupCells *
cells_create(double noise_floor, const Host *host)
{
	GroupCells *cells = host_allocate(host, sizeof(*cells));

	/* Its arrays are large, and written before they are read. */
	cells->host = host;
	cells->noise_floor = noise_floor;
	cells->steps = NULL;
	cells->step_capacity = 0;
	cells->end_known = 0;
	return cells;
}

void
cells_release(GroupCells *cells)
{
	host_release(cells->host, cells->steps);
	host_release(cells->host, cells);
}

static inline float
bucket_time(uint32_t bucket, float min, float max)
{
	float middle = real_of(sketch_bucket_middle(bucket));

	return middle < min ? min : middle > max ? max : middle;
}

static void
know_logarithms(GroupCells *cells, uint32_t first, uint32_t end)
{
	if (cells->end_known == 0)
		cells->first_known = cells->end_known = first;
	while (cells->first_known > first || cells->end_known < end)
	{
		uint32_t bucket = cells->first_known > first ? --cells->first_known : cells->end_known++;

		cells->logarithms[bucket] = log(real_of(sketch_bucket_middle(bucket)) + cells->noise_floor);
	}
}

static inline double
count_at(const GroupCells *cells, const GroupCell *cell, size_t step)
{
	return (double) (int64_t) (cells->steps[step].reached -
							   (step > cell->first_step ? cells->steps[step - 1].reached : 0));
}

static inline double
time_at(const GroupCells *cells, const GroupCell *cell, size_t step)
{
	return bucket_time(cells->steps[step].bucket, cell->min, cell->max);
}

/* The first and the last bucket stand for times that depend on the sketch, and all the others for their
 * middles. */
static void
sum_logarithms(GroupCells *cells, GroupCell *cell)
{
	const SketchStep *steps = cells->steps;
	size_t last = cell->end_step - 1;
	double sum = 0;
	double squares = 0;

	if (last > cell->first_step + 1)
		know_logarithms(cells, steps[cell->first_step + 1].bucket, steps[last].bucket);
	for (size_t step = cell->first_step + 1; step < last; step++)
	{
		double logarithm = cells->logarithms[steps[step].bucket];
		double term = (double) (int64_t) (steps[step].reached - steps[step - 1].reached) * logarithm;

		sum += term;
		squares += term * logarithm;
	}
	for (size_t step = cell->first_step; step <= last; step = step < last ? last : last + 1)
	{
		double logarithm = log(time_at(cells, cell, step) + cells->noise_floor);

		sum += count_at(cells, cell, step) * logarithm;
		squares += count_at(cells, cell, step) * logarithm * logarithm;
	}
	cell->sums[CELL_LOG_OWN] = sum * cell->unit;
	cell->sums[CELL_LOG_OWN_SQUARES] = squares * cell->unit;
}

static void
load_sketch(GroupCells *cells, GroupCell *cell, Sketch sketch, double unit)
{
	if (cells->step_count + sketch.size > cells->step_capacity)
	{
		cells->step_capacity = 2 * (cells->step_count + sketch.size);
		cells->steps = host_grow(cells->host, cells->steps, cells->step_count * sizeof(SketchStep),
								 cells->step_capacity * sizeof(SketchStep));
	}
	cell->min = real_of(sketch_min(sketch));
	cell->max = real_of(sketch_max(sketch));
	cell->unit = unit;
	cell->first_step = cells->step_count;
	cell->end_step = cells->step_count +=
		sketch_steps(sketch, SKETCH_BUCKETS, cells->steps + cells->step_count);
	if (cell->end_step > cell->first_step)
		sum_logarithms(cells, cell);
}

/* Sums the weights and the times of the buckets above a time. */
static void
sum_above(const GroupCells *cells, const GroupCell *cell, double start, double *weight, double *time)
{
	double count = 0;
	double sum = 0;

	for (size_t step = cell->end_step; step-- > cell->first_step && time_at(cells, cell, step) > start;)
	{
		count += count_at(cells, cell, step);
		sum += count_at(cells, cell, step) * time_at(cells, cell, step);
	}
	*weight = count * cell->unit;
	*time = sum * cell->unit;
}

/* For a sum of times that has reached its greatest value. */
static void
estimate_own_time(const GroupCells *cells, GroupCell *cell)
{
	double weight;

	sum_above(cells, cell, -1, &weight, &cell->sums[CONTEXT_OWN]);
}

static void
load_first_version(GroupCells *cells, Window window, const Profile *profile)
{
	GroupCell *cell = &cells->cells[window][cells->counts[window]++];
	double spans = profile_count(profile, SUM_SPANS);

	*cell = (GroupCell){.context = {"", 0},
						.sums = {[CONTEXT_SEEN] = spans,
								 [CONTEXT_WEIGHT] = spans,
								 [CONTEXT_WEIGHT_SQUARES] = spans,
								 [CONTEXT_ITEMS] = spans,
								 [CONTEXT_ERRORS] = profile_count(profile, SUM_ERRORS),
								 [CONTEXT_DEEPEST_ERRORS] = profile_count(profile, SUM_DEEPEST_ERRORS),
								 [CONTEXT_ORPHANS] = profile_count(profile, SUM_ORPHANS),
								 [CONTEXT_CHILDREN] = profile_count(profile, SUM_CHILDREN),
								 [CONTEXT_WHOLE] = profile_count(profile, SUM_WHOLE) / TIME_SCALE,
								 [CONTEXT_LOG_WHOLE] = profile_count(profile, SUM_LOG_WHOLE) / LOG_SCALE,
								 [CONTEXT_LOG_WHOLE_SQUARES] = profile_count(profile, SUM_LOG_WHOLE_SQUARES) /
															   (LOG_SCALE * LOG_SCALE)}};

	cell->sums[CONTEXT_OWN] = profile_count(profile, SUM_TIME) / TIME_SCALE;
	load_sketch(cells, cell, profile->sketch, 1);
	if (profile->sums[SUM_TIME] == SUM_LARGEST)
		estimate_own_time(cells, cell);
}

static double
unit_of(ContextSum sum)
{
	switch (sum)
	{
		case CONTEXT_SEEN:
			return 1;
		case CONTEXT_WEIGHT_SQUARES:
			return 1.0 / WEIGHT_SCALE / WEIGHT_SCALE;
		case CONTEXT_OWN:
		case CONTEXT_WHOLE:
		case CONTEXT_TOTAL:
		case CONTEXT_COVERED:
			return 1.0 / WEIGHT_SCALE / TIME_SCALE;
		case CONTEXT_LOG_WHOLE:
			return 1.0 / WEIGHT_SCALE / LOG_SCALE;
		case CONTEXT_LOG_WHOLE_SQUARES:
			return 1.0 / WEIGHT_SCALE / LOG_SCALE / LOG_SCALE;
		default:
			return 1.0 / WEIGHT_SCALE;
	}
}

static void
load_contexts(GroupCells *cells, Window window, const Profile *profile)
{
	Tally tally = profile->tallies[TALLY_CONTEXTS];
	TallyRow row;

	while (cells->counts[window] < MAX_CONTEXT_ROWS &&
		   tally_next(&tally, &tally_shapes[TALLY_CONTEXTS], &row))
	{
		GroupCell *cell = &cells->cells[window][cells->counts[window]++];

		*cell = (GroupCell){.context = label_prefix(row.label, cells->fields), .is_hurt = row.is_hurt};
		for (ContextSum sum = 0; sum < CONTEXT_SUMS; sum++)
			cell->sums[sum] = sum_value(row.sums[sum]) * unit_of(sum);
		cell->sums[CELL_HURT] = row.is_hurt ? cell->sums[CONTEXT_WEIGHT] : 0;
		load_sketch(cells, cell, row.times.sketch, (double) row.times.unit / WEIGHT_SCALE);
		if (row.sums[CONTEXT_OWN] == SUM_LARGEST)
			estimate_own_time(cells, cell);
	}
}

void
cells_load(GroupCells *cells, const Finding *finding)
{
	cells->fields = CONTEXT_FIELDS;
	cells->step_count = 0;
	cells->is_first_version = false;
	for (Window window = 0; window < WINDOWS; window++)
	{
		const Profile *profile = finding->sides[window].profile;

		cells->counts[window] = 0;
		cells->is_first_version |= profile && profile->version == 1;
		if (profile && profile->tallies[TALLY_CONTEXTS].fields < cells->fields)
			cells->fields = profile->tallies[TALLY_CONTEXTS].fields;
	}
	for (Window window = 0; window < WINDOWS; window++)
	{
		const Side *side = &finding->sides[window];

		if (!side->profile || side->count == 0)
			continue;
		if (cells->is_first_version)
			load_first_version(cells, window, side->profile);
		else
			load_contexts(cells, window, side->profile);
	}
}

bool
cells_have_several_contexts(const GroupCells *cells)
{
	for (Window window = 0; window < WINDOWS; window++)
		for (uint32_t i = 0; i < cells->counts[window]; i++)
			if (text_compare(cells->cells[window][i].context, cells->cells[CURRENT][0].context) != 0)
				return true;
	return false;
}

bool
cell_is_chosen(const GroupCell *cell, CellChoice choice)
{
	return !(choice.clean_only && cell->is_hurt) &&
		   !(choice.entries_only && !context_is_entry_point(cell->context)) &&
		   label_starts_with(cell->context, choice.context);
}

double
cells_sum(const GroupCells *cells, Window window, CellChoice choice, int sum)
{
	double total = 0;

	for (uint32_t i = 0; i < cells->counts[window]; i++)
		if (cell_is_chosen(&cells->cells[window][i], choice))
			total += cells->cells[window][i].sums[sum];
	return total;
}

/* The weight of a cell's spans up to and with a bucket. */
static double
weight_up_to(const GroupCells *cells, const GroupCell *cell, uint32_t bucket)
{
	const SketchStep *step = cells->steps + cell->first_step;

	if (cell->end_step == cell->first_step || step->bucket > bucket)
		return 0;
	for (size_t left = cell->end_step - cell->first_step; left > 1; left -= left / 2)
		step += step[left / 2].bucket <= bucket ? left / 2 : 0;
	return (double) (int64_t) step->reached * cell->unit;
}

void
cells_percentiles(const GroupCells *cells, Window window, CellChoice choice, const double *fractions,
				  int count, double *values)
{
	const GroupCell *chosen[MAX_CONTEXT_ROWS];
	uint32_t chosen_count = 0;
	double total = 0;
	float min = INFINITY;
	float max = 0;

	for (const GroupCell *cell = cells->cells[window]; cell < cells->cells[window] + cells->counts[window];
		 cell++)
		if (cell_is_chosen(cell, choice))
		{
			chosen[chosen_count++] = cell;
			total += cell->sums[CONTEXT_WEIGHT];
			min = cell->min < min ? cell->min : min;
			max = cell->max > max ? cell->max : max;
		}

	uint32_t low = bits_of(min) >> SKETCH_SHIFT;

	for (int i = 0; i < count; i++)
	{
		double position = fractions[i] * total;

		for (uint32_t high = bits_of(max) >> SKETCH_SHIFT; low < high;)
		{
			uint32_t middle = (low + high) / 2;
			double seen = 0;

			for (uint32_t cell = 0; cell < chosen_count; cell++)
				seen += weight_up_to(cells, chosen[cell], middle);
			low = seen < position ? middle + 1 : low;
			high = seen < position ? high : middle;
		}
		values[i] = position <= 1 ? min : position > total - 1 ? max : bucket_time(low, min, max);
	}
}

void
cells_measure_tails(GroupCells *cells, CellChoice choice, const double starts[TAILS])
{
	for (Window window = 0; window < WINDOWS; window++)
		for (GroupCell *cell = cells->cells[window]; cell < cells->cells[window] + cells->counts[window];
			 cell++)
			for (int tail = 0; tail < TAILS && cell_is_chosen(cell, choice); tail++)
				sum_above(cells, cell, starts[tail], &cell->sums[CELL_TAIL + tail],
						  &cell->sums[CELL_TAIL_TIME + tail]);
}
