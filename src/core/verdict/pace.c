#include "core/verdict/pace.h"

#include <math.h>

/* Stalls come in bursts, so this many spans count as one piece of evidence about a tail. */
#define TAIL_BURST 2

/* A tail must add this share of the baseline's mean, or rare slow calls would never let a large group rest.
 */
#define MIN_TAIL_RISE 0.05

/* Failures end calls early or retry them. Once their share has moved by this much, only clean spans compare.
 */
#define HURT_MOVED_Z 2

/* Lost children in fewer of a group's spans than this are too rare to pass any test. */
#define MIN_SHARE_WITH_LOSS 0.01

/* Traffic is thinned if it is below this share of the old rate, while its slow spans keep to within this
 * factor. */
#define THINNED_SHARE (2.0 / 3)
#define SAME_RATE_FACTOR 1.25

/* The tests of one choice of cells. */
typedef struct Trial
{
	CellChoice choice;
	Contrast contrast;
	double z_slow;
	double z_tail;
	int tail;
	double tail_start;
	double added;
} Trial;

double
explained_by_batches(const Contrast *contrast, double change)
{
	double growth = contrast->means[CURRENT][CONTEXT_ITEMS] / contrast->means[BASELINE][CONTEXT_ITEMS];

	return growth > 1 ? fmin(fmax(change, 0), log(growth)) : 0;
}

bool
is_thinned(const Judge *judge, const Finding *finding, CellChoice choice, int sum)
{
	double lengths = length_ratio(finding);
	double spans_due = lengths * cells_sum(judge->cells, BASELINE, choice, CONTEXT_WEIGHT);
	double sum_due = lengths * cells_sum(judge->cells, BASELINE, choice, sum);

	return cells_sum(judge->cells, CURRENT, choice, CONTEXT_WEIGHT) < THINNED_SHARE * spans_due &&
		   cells_sum(judge->cells, CURRENT, choice, sum) <= SAME_RATE_FACTOR * sum_due + 2 * sqrt(sum_due);
}

static bool
tail_adds_time(const Contrast *contrast, int tail)
{
	return contrast_rise(contrast, CELL_TAIL_TIME + tail) >=
		   MIN_TAIL_RISE * contrast->means[BASELINE][CONTEXT_OWN];
}

static void
try_tails(const Judge *judge, Trial *trial, const double starts[TAILS])
{
	for (int tail = 0; tail < TAILS; tail++)
	{
		double z = test_shares(&trial->contrast, CELL_TAIL + tail, TAIL_BURST, judge->sensitivity.drift, 0);

		if (z > 0 && !tail_adds_time(&trial->contrast, tail))
			z = 0;
		if (tail == 0 || z > trial->z_tail)
		{
			trial->z_tail = z;
			trial->tail = tail;
			trial->tail_start = starts[tail];
		}
	}
}

/* One stall in the baseline can lift its mean above that of a window in which every call is slower. */
static double
added_time(const Contrast *contrast)
{
	double rise = contrast_rise(contrast, CONTEXT_OWN);

	return rise > 0
			   ? rise
			   : exp(contrast->means[CURRENT][CELL_LOG_OWN]) - exp(contrast->means[BASELINE][CELL_LOG_OWN]);
}

static Trial
try_cells(const Judge *judge, CellChoice choice, Newcomers newcomers)
{
	static const double fractions[TAILS] = {0.95, 0.99};
	Trial trial = {.choice = choice, .contrast.size = INFINITY};
	double starts[TAILS];

	if (cells_sum(judge->cells, BASELINE, choice, CONTEXT_WEIGHT) == 0)
		return trial;
	cells_percentiles(judge->cells, BASELINE, choice, fractions, TAILS, starts);
	for (int tail = 0; tail < TAILS; tail++)
		starts[tail] = 2 * starts[tail] + judge->sensitivity.noise_floor;
	cells_measure_tails(judge->cells, choice, starts);
	trial.contrast = contrast_of(judge->cells, choice, newcomers);
	if (contrast_is_empty(&trial.contrast))
		return trial;
	trial.z_slow = test_logarithms(&trial.contrast, contrast_rise(&trial.contrast, CELL_LOG_OWN),
								   trial.contrast.own_variance, judge->noise.drift);
	trial.added = added_time(&trial.contrast);
	try_tails(judge, &trial, starts);
	return trial;
}

static double
strength(const Trial *trial)
{
	return fmax(trial->z_slow, trial->z_tail);
}

static bool
larger_batches_explain(const Judge *judge, const Trial *trial)
{
	const Contrast *contrast = &trial->contrast;
	double change = contrast_rise(contrast, CELL_LOG_OWN);
	double explained = explained_by_batches(contrast, change);

	return explained >= change / 2 && explained > 0 &&
		   test_logarithms(contrast, change - explained, contrast->own_variance, judge->noise.drift) <
			   judge->sensitivity.threshold;
}

/* If only cheap spans went away, then all of today's slow ones were there in the baseline too. */
static bool
thinning_explains(const Judge *judge, const Finding *finding, const Trial *trial, Pace pace, double median)
{
	double starts[TAILS] = {median, trial->tail_start};

	cells_measure_tails(judge->cells, trial->choice, starts);
	return is_thinned(judge, finding, trial->choice, CELL_TAIL + 1) &&
		   (pace == PACE_SLOWER_TAIL || is_thinned(judge, finding, trial->choice, CELL_TAIL));
}

/*
 * When child spans go missing, their time looks like the parent's own, but the parent's duration stays the
 * same. So if own time rose by 40 ms while the children changed, the duration must have risen by at least 20
 * ms. Where spans are known to be missing, the duration must pass the test by itself. A clock that is wrong
 * can likewise push children on top of each other.
 */
static Pace
weigh_against_children(const Judge *judge, const Trial *trial, Pace pace)
{
	const Contrast *contrast = &trial->contrast;
	double loss = judge->orphan_shares[CURRENT] - judge->orphan_shares[BASELINE];
	double more_children = contrast_rise(contrast, CONTEXT_CHILDREN);
	double more_overlap = contrast_rise(contrast, CONTEXT_TOTAL) - contrast_rise(contrast, CONTEXT_COVERED);
	bool shows_in_whole = contrast_rise(contrast, CONTEXT_WHOLE) >= trial->added / 2;

	if (loss * contrast->means[BASELINE][CONTEXT_CHILDREN] >= MIN_SHARE_WITH_LOSS ||
		(judge->has_silent_service && more_children < 0))
	{
		double z_whole = test_logarithms(contrast, contrast_rise(contrast, CONTEXT_LOG_WHOLE),
										 contrast->whole_variance, judge->noise.drift);

		return shows_in_whole && z_whole >= judge->sensitivity.threshold ? pace : PACE_LOST_SPANS;
	}
	if (shows_in_whole || (more_children == 0 && more_overlap < trial->added / 2))
		return pace;
	return more_children < 0 ? PACE_LOST_SPANS : PACE_MOVED;
}

static TimeChange
describe_trial(const Judge *judge, const Trial *trial)
{
	static const double half = 0.5;
	const Contrast *contrast = &trial->contrast;
	TimeChange change = {
		.context = trial->choice.context, .spans = contrast->seen, .tail_start = trial->tail_start};

	for (Window window = 0; window < WINDOWS; window++)
	{
		change.means[window] = contrast->means[window][CONTEXT_OWN];
		change.children[window] = contrast->means[window][CONTEXT_CHILDREN];
		change.items[window] = contrast->means[window][CONTEXT_ITEMS];
		change.tail_shares[window] = contrast->means[window][CELL_TAIL + trial->tail];
		if (fabs(trial->z_slow) >= judge->sensitivity.threshold ||
			trial->z_tail >= judge->sensitivity.threshold)
			cells_percentiles(judge->cells, window, trial->choice, &half, 1, &change.medians[window]);
	}
	return change;
}

static Pace
pace_by_tests(const Judge *judge, const Trial *trial, const TimeChange *change)
{
	double threshold = judge->sensitivity.threshold;
	double floor = judge->sensitivity.noise_floor;
	double median_shift = log((change->medians[CURRENT] + floor) / (change->medians[BASELINE] + floor));
	bool is_slower = trial->z_slow >= threshold;

	if (trial->z_tail >= threshold && trial->added > 0 &&
		(!is_slower || median_shift < contrast_rise(&trial->contrast, CELL_LOG_OWN) / 2))
		return PACE_SLOWER_TAIL;
	if (is_slower)
		return PACE_SLOWER;
	if (trial->z_slow <= -threshold)
		return PACE_FASTER;
	return trial->contrast.size > 2.0 / MIN_SPANS ? PACE_TOO_FEW : PACE_UNCHANGED;
}

/* A remote call's gap is charged at both ends. The caller pays half, so that a slow callee outranks it. */
static double
cost_of(const Trial *trial)
{
	return trial->added * trial->contrast.share *
		   (1 - trial->contrast.means[CURRENT][CONTEXT_REMOTE_CALLS] / 2);
}

static Pace
pace_of(const Judge *judge, const Finding *finding, const Trial *trial, TimeChange *change)
{
	*change = describe_trial(judge, trial);

	Pace pace = pace_by_tests(judge, trial, change);

	if (pace_is_slower(pace) && larger_batches_explain(judge, trial))
		return PACE_LARGER_BATCHES;
	if (pace_is_slower(pace) && thinning_explains(judge, finding, trial, pace, change->medians[CURRENT]))
		return PACE_THINNED;
	if (pace_is_slower(pace) && finding->sides[CURRENT].profile->measure == MEASURE_OWN_TIME)
		pace = weigh_against_children(judge, trial, pace);
	if (pace_is_slower(pace))
		change->cost = cost_of(trial);
	if (pace != PACE_LOST_SPANS && pace != PACE_MOVED)
		change->added = contrast_rise(&trial->contrast, CONTEXT_OWN) * trial->contrast.share;
	return pace;
}

/* A group that fails is blamed anyway, and how long its failures take is then worth knowing. */
static CellChoice
comparable_cells(const Judge *judge, const Finding *finding)
{
	Contrast all = contrast_of(judge->cells, (CellChoice){0}, CONTEXTS_IGNORED);
	bool hurt_moved = fabs(test_shares(&all, CELL_HURT, 1, judge->sensitivity.drift, 0)) >= HURT_MOVED_Z;

	return (CellChoice){.clean_only = hurt_moved && finding->health != HEALTH_FAILING};
}

/*
 * One statement among many can get slower while its group hardly moves. It is named in place of the group if
 * it accounts for most of the group's cost.
 */
static void
judge_each_context(const Judge *judge, Finding *finding, CellChoice choice)
{
	Text contexts[MAX_CONTEXT_ROWS];
	uint32_t count = shared_contexts(judge->cells, CONTEXT_FIELDS, contexts);
	double group_cost = finding->time.cost;
	double best_cost = group_cost * 2 / 3;
	double total_cost = 0;

	for (uint32_t i = 0; i < count; i++)
	{
		choice.context = contexts[i];

		Trial trial = try_cells(judge, choice, NEWCOMERS_REPLACE);
		TimeChange change;

		trial.z_slow = best_of(trial.z_slow, count);
		trial.z_tail = best_of(trial.z_tail, count);
		if (strength(&trial) < judge->sensitivity.threshold / 2 || trial.contrast.size > 2.0 / MIN_SPANS)
			continue;

		Pace pace = pace_of(judge, finding, &trial, &change);

		if (finding->pace != PACE_FASTER || pace_is_slower(pace))
		{
			finding->z_slow = fmax(finding->z_slow, trial.z_slow);
			finding->z_tail = fmax(finding->z_tail, trial.z_tail);
		}
		total_cost += change.cost;
		if (change.cost > best_cost)
		{
			best_cost = change.cost;
			change.added = finding->time.added;
			finding->pace = pace;
			finding->time = change;
		}
	}
	finding->time.cost = group_cost > 0 ? group_cost : total_cost;
}

static bool
only_mix_moved(const Judge *judge, const Trial *as_one)
{
	Contrast by_context = contrast_of(judge->cells, as_one->choice, NEWCOMERS_REPLACE);

	return fabs(as_one->z_slow) >= judge->sensitivity.threshold &&
		   fabs(contrast_rise(&by_context, CELL_LOG_OWN)) <
			   fabs(contrast_rise(&as_one->contrast, CELL_LOG_OWN)) / 2;
}

/* A call whose callee's span is lost has no known peer, and so looks like a new context. */
static void
judge_mix(const Judge *judge, Finding *finding, CellChoice choice)
{
	Trial as_one = try_cells(judge, choice, CONTEXTS_IGNORED);

	if (!only_mix_moved(judge, &as_one))
		return;
	finding->pace = PACE_MIX;
	if (as_one.z_slow > 0 && contrast_rise(&as_one.contrast, CONTEXT_CHILDREN) < 0 &&
		weigh_against_children(judge, &as_one, PACE_MIX) == PACE_LOST_SPANS)
	{
		finding->pace = PACE_LOST_SPANS;
		finding->time = describe_trial(judge, &as_one);
	}
}

void
judge_pace(const Judge *judge, Finding *finding)
{
	CellChoice choice = comparable_cells(judge, finding);
	Trial trial = try_cells(judge, choice, NEWCOMERS_REPLACE);

	finding->z_slow = trial.z_slow;
	finding->z_tail = trial.z_tail;
	finding->pace = pace_of(judge, finding, &trial, &finding->time);
	if (!cells_have_several_contexts(judge->cells))
		return;
	judge_each_context(judge, finding, choice);
	if (finding->pace == PACE_UNCHANGED)
		judge_mix(judge, finding, choice);
}
