#include "core/verdict/cells.h"

#include <math.h>

#include "core/analysis/labels.h"

GroupCells *
cells_create(double noise_floor, const Host *host)
{
	GroupCells *cells = host_allocate_zeroed(host, sizeof(*cells));

	cells->host = host;
	cells->noise_floor = noise_floor;
	return cells;
}

/* The first and last buckets stand for times that depend on the sketch. */
static inline double
logarithm_of(GroupCells *cells, const GroupCell *cell, Bin bin)
{
	if (bin.time <= cell->min || bin.time >= cell->max)
		return log(bin.time + cells->noise_floor);
	if (cells->logarithms[bin.bucket] == 0)
		cells->logarithms[bin.bucket] = log(bin.time + cells->noise_floor);
	return cells->logarithms[bin.bucket];
}

static inline float
bucket_time(uint32_t bucket, float min, float max)
{
	float middle = real_of(sketch_bucket_middle(bucket));

	return middle < min ? min : middle > max ? max : middle;
}

/* Returns the sum of the times, by their buckets. */
static double
load_bins(GroupCells *cells, GroupCell *cell, Sketch sketch, double unit)
{
	double sums[3] = {0};

	if (cells->bin_count + sketch.size > cells->bin_capacity)
	{
		cells->bin_capacity = 2 * (cells->bin_count + sketch.size);
		cells->bins = host_grow(cells->host, cells->bins, cells->bin_count * sizeof(Bin),
								cells->bin_capacity * sizeof(Bin));
	}
	cell->min = real_of(sketch_min(sketch));
	cell->max = real_of(sketch_max(sketch));
	cell->first_bin = cell->end_bin = cells->bin_count;
	for (SketchCursor cursor = sketch_cursor(sketch); sketch_next(&cursor);)
	{
		Bin bin = {cursor.bucket, bucket_time(cursor.bucket, cell->min, cell->max),
				   (double) (int64_t) cursor.count * unit};
		double logarithm = logarithm_of(cells, cell, bin);

		cells->bins[cell->end_bin++] = bin;
		sums[0] += bin.weight * bin.time;
		sums[1] += bin.weight * logarithm;
		sums[2] += bin.weight * logarithm * logarithm;
	}
	cells->bin_count = cell->end_bin;
	cell->sums[CELL_LOG_OWN] = sums[1];
	cell->sums[CELL_LOG_OWN_SQUARES] = sums[2];
	return sums[0];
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

	double by_buckets = load_bins(cells, cell, profile->sketch, 1);

	cell->sums[CONTEXT_OWN] =
		profile->sums[SUM_TIME] == SUM_LARGEST ? by_buckets : profile_count(profile, SUM_TIME) / TIME_SCALE;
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

		double by_buckets = load_bins(cells, cell, row.times.sketch, (double) row.times.unit / WEIGHT_SCALE);

		if (row.sums[CONTEXT_OWN] == SUM_LARGEST)
			cell->sums[CONTEXT_OWN] = by_buckets;
	}
}

void
cells_load(GroupCells *cells, const Finding *finding)
{
	cells->fields = CONTEXT_FIELDS;
	cells->bin_count = 0;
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
		if (finding->sides[window].count == 0)
			continue;
		if (cells->is_first_version)
			load_first_version(cells, window, finding->sides[window].profile);
		else
			load_contexts(cells, window, finding->sides[window].profile);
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

void
cells_percentiles(GroupCells *cells, Window window, CellChoice choice, const double *fractions, int count,
				  double *values)
{
	double total = cells_sum(cells, window, choice, CONTEXT_WEIGHT);
	uint32_t first =
		SKETCH_BUCKETS - 1; /* but for that of zero, which lies thousands of buckets below the rest */
	uint32_t last = 0;
	float min = INFINITY;
	float max = 0;

	for (uint32_t i = 0; i < cells->counts[window]; i++)
	{
		const GroupCell *cell = &cells->cells[window][i];

		if (!cell_is_chosen(cell, choice))
			continue;
		min = fminf(min, cell->min);
		max = fmaxf(max, cell->max);
		for (const Bin *bin = cells->bins + cell->first_bin; bin < cells->bins + cell->end_bin; bin++)
		{
			cells->weights[bin->bucket] += bin->weight;
			first = bin->bucket > 0 && bin->bucket < first ? bin->bucket : first;
			last = bin->bucket > last ? bin->bucket : last;
		}
	}

	uint32_t bucket = 0;
	double seen = cells->weights[0];

	for (int i = 0; i < count; i++)
	{
		double position = fractions[i] * total;

		while (seen < position && bucket < last)
		{
			bucket = bucket == 0 ? first : bucket + 1;
			seen += cells->weights[bucket];
		}
		values[i] = position <= 1 ? min : position > total - 1 ? max : bucket_time(bucket, min, max);
	}
	cells->weights[0] = 0;
	if (first <= last)
		memset(cells->weights + first, 0, (last - first + 1) * sizeof(double));
}

static void
measure_tail(const GroupCells *cells, GroupCell *cell, int tail, double start)
{
	cell->sums[CELL_TAIL + tail] = cell->sums[CELL_TAIL_TIME + tail] = 0;
	for (size_t bin = cell->end_bin; bin-- > cell->first_bin && cells->bins[bin].time > start;)
	{
		cell->sums[CELL_TAIL + tail] += cells->bins[bin].weight;
		cell->sums[CELL_TAIL_TIME + tail] += cells->bins[bin].weight * cells->bins[bin].time;
	}
}

void
cells_measure_tails(GroupCells *cells, CellChoice choice, const double starts[TAILS])
{
	for (Window window = 0; window < WINDOWS; window++)
		for (uint32_t i = 0; i < cells->counts[window]; i++)
			for (int tail = 0; tail < TAILS && cell_is_chosen(&cells->cells[window][i], choice); tail++)
				measure_tail(cells, &cells->cells[window][i], tail, starts[tail]);
}

static void
add_buckets(Sketch sketch, double unit, double *weights)
{
	for (SketchCursor cursor = sketch_cursor(sketch); sketch_next(&cursor);)
		weights[cursor.bucket] += (double) (int64_t) cursor.count * unit;
}

void
profile_add_buckets(const Profile *profile, double *weights)
{
	TallyRow row;

	if (profile->version == 1)
		add_buckets(profile->sketch, 1, weights);
	for (Tally tally = profile->tallies[TALLY_CONTEXTS];
		 tally_next(&tally, &tally_shapes[TALLY_CONTEXTS], &row);)
		add_buckets(row.times.sketch, (double) row.times.unit / WEIGHT_SCALE, weights);
}
