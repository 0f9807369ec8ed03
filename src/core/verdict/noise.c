#include "core/verdict/noise.h"

#include <math.h>

/* The given drift counts as this many slices of evidence. */
#define PRIOR_SLICES 1

/* A window is an average of several slices, and so moves less than one. */
#define SLICES_PER_WINDOW 4

/* A steady baseline says little of next week, and a wild one must not hide everything. */
#define MIN_DRIFT_SHARE 0.5
#define MAX_DRIFT 0.15
#define MAX_ERROR_NOISE 0.3

/* With fewer, slices tell nothing. */
#define MIN_SPANS 30

/* Unless this share of its slices have spans, a window has holes and its range is not its length. */
#define MIN_SLICES_IN_USE 0.75

/* In ms. */
#define MAX_NOISE_FLOOR 1

/* The bucket of twice the greatest floor. No median from there on matters, so no later bucket need be
 * decoded. */
#define QUICK_BUCKETS (0x40000000u >> SKETCH_SHIFT)

typedef struct QuickTimes
{
	double total; /* the weight of all times, quick or not */
	double buckets[QUICK_BUCKETS];
} QuickTimes;

typedef struct FloorSearch
{
	Finding *const *findings;
	uint32_t count;
	Crew *crew;
	QuickTimes **parts;
} FloorSearch;

static void
add_quick_times(QuickTimes *times, Sketch sketch, double unit, double weight, SketchStep *steps)
{
	size_t count = sketch_steps(sketch, QUICK_BUCKETS, steps);

	times->total += weight;
	for (size_t i = 0; i < count; i++)
		times->buckets[steps[i].bucket] +=
			(double) (int64_t) (steps[i].reached - (i > 0 ? steps[i - 1].reached : 0)) * unit;
}

static void
gather_quick_times(void *context, uint32_t part, const Host *host)
{
	const FloorSearch *search = context;
	QuickTimes *times = search->parts[part] = host_allocate_zeroed(host, sizeof(*times));
	SketchStep *steps = host_allocate(host, (QUICK_BUCKETS + 1) * sizeof(*steps));
	TallyRow row;

	for (uint32_t i = crew_share(search->crew, part, search->count);
		 i < crew_share(search->crew, part + 1, search->count); i++)
	{
		const Profile *profile = search->findings[i]->sides[BASELINE].profile;

		host->check_for_cancel();
		if (profile && profile->version == 1)
			add_quick_times(times, profile->sketch, 1, profile_count(profile, SUM_SPANS), steps);
		for (Tally tally = profile ? profile->tallies[TALLY_CONTEXTS] : (Tally){0};
			 tally_next(&tally, &tally_shapes[TALLY_CONTEXTS], &row);)
			add_quick_times(times, row.times.sketch, (double) row.times.unit / WEIGHT_SCALE,
							sum_value(row.sums[CONTEXT_WEIGHT]) / WEIGHT_SCALE, steps);
	}
	host_release(host, steps);
}

/* Weights are multiples of 2^-8, so their sums are exact, and the same however the groups are shared out. */
double
usual_noise_floor(Finding *const *findings, uint32_t count, Crew *crew, const Host *host)
{
	FloorSearch search = {findings, count, crew,
						  host_allocate(host, crew_parts(crew) * sizeof(QuickTimes *))};
	double seen = 0;

	crew_run(crew, gather_quick_times, &search, host);

	QuickTimes *times = search.parts[0];

	for (uint32_t part = 1; part < crew_parts(crew); part++)
	{
		times->total += search.parts[part]->total;
		for (uint32_t bucket = 0; bucket < QUICK_BUCKETS; bucket++)
			times->buckets[bucket] += search.parts[part]->buckets[bucket];
	}
	for (uint32_t bucket = 1; bucket < QUICK_BUCKETS; bucket++)
	{
		seen += times->buckets[bucket];
		if (seen > 0 && seen >= (times->total - times->buckets[0]) / 2)
			return real_of(bucket << SKETCH_SHIFT) / 2.0;
	}
	return MAX_NOISE_FLOOR;
}

/* One-way analysis of variance, with the slices as classes. */
typedef struct Variation
{
	double mean;
	double between; /* the variance of the slices' true means: theirs, less what sampling explains */
	double degrees_of_freedom;
} Variation;

static Variation
variation_between(const Slices *slices, SliceSum sum, SliceSum squares, double scale)
{
	double spans = 0;
	double span_squares = 0;
	double total = 0;
	double between = 0;
	double within = 0;
	double degrees = -1;

	for (int i = 0; i < slices->count; i++)
	{
		double count = sum_value(slices->sums[i][SLICE_SPANS]);
		double weight = sum_value(slices->sums[i][SLICE_WEIGHT]);

		if (count == 0 || weight == 0)
			continue;

		double mean = sum_value(slices->sums[i][sum]) / weight / scale;

		degrees++;
		spans += count;
		span_squares += count * count;
		total += count * mean;
		between += count * mean * mean;
		within +=
			count * fmax(sum_value(slices->sums[i][squares]) / weight / (scale * scale) - mean * mean, 0);
	}
	if (degrees < 1 || spans < MIN_SPANS)
		return (Variation){0};

	double excess = (between - total * total / spans) / degrees - within / (spans - degrees - 1);

	return (Variation){total / spans, fmax(excess, 0) / fmax((spans - span_squares / spans) / degrees, 1),
					   degrees};
}

static double
learned_drift(const Slices *slices, double drift)
{
	Variation times = variation_between(slices, SLICE_LOG_OWN, SLICE_LOG_OWN_SQUARES, LOG_SCALE);
	double k = times.degrees_of_freedom;
	double learned =
		sqrt((PRIOR_SLICES * drift * drift + k * times.between / SLICES_PER_WINDOW) / (PRIOR_SLICES + k));

	return fmax(fmin(learned, fmax(MAX_DRIFT, drift)), MIN_DRIFT_SHARE * drift);
}

/* A variance of a rate p is one of its angle once it is divided by p (1 - p). */
static double
learned_error_noise(const Slices *slices)
{
	Variation errors = variation_between(slices, SLICE_ERRORS, SLICE_ERRORS, 1);

	if (errors.mean <= 0 || errors.mean >= 1)
		return 0;
	return fmin(errors.between / (errors.mean * (1 - errors.mean)) / SLICES_PER_WINDOW,
				MAX_ERROR_NOISE * MAX_ERROR_NOISE);
}

Noise
noise_of(const Profile *baseline, double drift)
{
	Sum room[MAX_SLICES][SLICE_SUMS];
	Slices slices = profile_slices(baseline, room);

	return (Noise){learned_drift(&slices, drift), learned_error_noise(&slices)};
}

static double
window_length(const Profile *profile)
{
	Sum room[MAX_SLICES][SLICE_SUMS];
	Slices slices = profile_slices(profile, room);
	int in_use = 0;

	for (int i = 0; i < slices.count; i++)
		in_use += slices.sums[i][SLICE_SPANS] > 0;
	if (slices.first_start == slices.last_start || in_use < MIN_SLICES_IN_USE * slices.count)
		return NAN;
	return (double) slices.last_start - (double) slices.first_start;
}

double
length_ratio(const Finding *finding)
{
	return window_length(finding->sides[CURRENT].profile) / window_length(finding->sides[BASELINE].profile);
}
