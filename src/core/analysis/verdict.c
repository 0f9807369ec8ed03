#include "core/analysis/verdict.h"

#include <math.h>

/* The least deviation of a time's logarithm. A few spans that happen to agree prove nothing. */
#define MIN_DEVIATION 0.5

/* Failures and stalls come in bursts, so this many spans count as one piece of evidence about a share. */
#define BURST 2

/* In ms: what a failed call costs, beside a slow one. */
#define ERROR_COST 100

/* In ms. */
#define MAX_NOISE_FLOOR 1

/* Spans that must have been due before their absence means something. */
#define MIN_SPANS_DUE 30

/* With fewer on each side, even a tripling would go unseen at the default threshold. */
#define MIN_SPANS 10

/* Lost children in fewer of a group's spans than this are too rare to pass any test. */
#define MIN_SHARE_WITH_LOSS 0.01

/* Spans in each window. */
typedef struct Traffic
{
	double current;
	double baseline;
} Traffic;

/* What holds for the windows as a whole. */
typedef struct Judge
{
	Sensitivity sensitivity;
	const Host *host;
	Traffic traffic;
	double loss; /* the rise in the share of orphans, which is about the share of spans lost */
	bool has_silent_service;
} Judge;

static void
describe_side(Side *side)
{
	const Profile *profile = side->profile;
	static const double fractions[] = {0.5, 0.95};
	double percentiles[2];

	*side = (Side){profile, profile ? profile_count(profile, SUM_SPANS) : 0, NAN, NAN, NAN, NAN, NAN};
	if (!profile || side->count == 0)
		return;
	sketch_percentiles(profile->sketch, (uint64_t) profile->sums[SUM_SPANS], fractions, 2, percentiles);
	side->mean = profile_mean(profile, SUM_TIME);
	side->p50 = percentiles[0];
	side->p95 = percentiles[1];
	side->error_rate = profile_mean(profile, SUM_ERRORS);
}

static Traffic
sum_over(const Finding *findings, size_t count, ProfileSum sum, const Host *host)
{
	Traffic total = {0, 0};

	for (size_t i = 0; i < count; i++)
	{
		host_step(host, i);
		if (findings[i].current.profile)
			total.current += profile_count(findings[i].current.profile, sum);
		if (findings[i].baseline.profile)
			total.baseline += profile_count(findings[i].baseline.profile, sum);
	}
	return total;
}

/* Half the median of all the baseline's times. Zeroes, which a coarse clock gives in plenty, are left out. */
static double
usual_noise_floor(const Finding *findings, size_t count, const Host *host)
{
	double *buckets =
		memset(host->allocate(SKETCH_BUCKETS * sizeof(double)), 0, SKETCH_BUCKETS * sizeof(double));
	double total = 0;

	for (size_t i = 0; i < count; i++)
	{
		host->check_for_cancel();
		if (!findings[i].baseline.profile)
			continue;
		for (SketchCursor cursor = sketch_cursor(findings[i].baseline.profile->sketch); sketch_next(&cursor);)
			buckets[cursor.bucket] += (double) cursor.count;
	}
	for (uint32_t bucket = 1; bucket < SKETCH_BUCKETS; bucket++)
		total += buckets[bucket];

	double seen = 0;

	for (uint32_t bucket = 1; total > 0 && bucket < SKETCH_BUCKETS; bucket++)
	{
		seen += buckets[bucket];
		if (seen >= total / 2)
			return fmin(real_of(bucket << SKETCH_SHIFT) / 2.0, MAX_NOISE_FLOOR);
	}
	return MAX_NOISE_FLOOR;
}

/* Also sets the side's share in the tail. */
static Moments
log_moments(Side *side, double noise_floor, double tail_start)
{
	Sketch sketch = side->profile->sketch;
	double sum = 0;
	double squares = 0;
	double in_tail = 0;

	for (SketchCursor cursor = sketch_cursor(sketch); sketch_next(&cursor);)
	{
		double time = sketch_bucket_value(sketch, cursor.bucket);
		double logarithm = log(time + noise_floor);
		double count = (double) cursor.count;

		sum += count * logarithm;
		squares += count * logarithm * logarithm;
		in_tail += time > tail_start ? count : 0;
	}
	side->tail_share = in_tail / side->count;
	sum /= side->count;
	return (Moments){sum, fmax(squares / side->count - sum * sum, 0)};
}

static double
inverse_size(const Finding *finding)
{
	return 1 / finding->current.count + 1 / finding->baseline.count;
}

static double
pooled(const Finding *finding, double current, double baseline)
{
	return (current * finding->current.count + baseline * finding->baseline.count) /
		   (finding->current.count + finding->baseline.count);
}

static double
standardised(const Judge *judge, const Finding *finding, double change, double variance)
{
	return change / hypot(sqrt(variance * inverse_size(finding)), judge->sensitivity.drift);
}

static double
test_means(const Judge *judge, const Finding *finding, Moments current, Moments baseline)
{
	return standardised(
		judge, finding, current.mean - baseline.mean,
		fmax(pooled(finding, current.variance, baseline.variance), MIN_DEVIATION * MIN_DEVIATION));
}

/* The arcsine is too steep at none and at all, so each side gets half a span of the share that both have. */
static double
share_angle(double share, double count, double common)
{
	return 2 * asin(sqrt(fmin((share * count + common / 2) / (count + 0.5), 1)));
}

static double
test_shares(const Judge *judge, const Finding *finding, double current, double baseline)
{
	double common = pooled(finding, current, baseline);

	if (current == baseline)
		return 0;
	return standardised(judge, finding,
						share_angle(current, finding->current.count, common) -
							share_angle(baseline, finding->baseline.count, common),
						BURST);
}

static double
rise_in(const Finding *finding, ProfileSum sum)
{
	return profile_mean(finding->current.profile, sum) - profile_mean(finding->baseline.profile, sum);
}

/*
 * A lost child turns into its parent's own time, but leaves the whole call as long as it was. So where the
 * children have changed, the whole call must show the rise too; and where spans are known to be missing, it
 * must pass the test by itself.
 */
static Pace
weigh_against_children(const Judge *judge, const Finding *finding, Pace pace, double added)
{
	const Profile *current = finding->current.profile;
	const Profile *baseline = finding->baseline.profile;

	if (current->measure != MEASURE_OWN_TIME)
		return pace;

	double children = profile_mean(baseline, SUM_CHILDREN);
	double more_children = rise_in(finding, SUM_CHILDREN);
	bool shows_in_whole = rise_in(finding, SUM_WHOLE) >= added / 2;

	if (judge->loss * children >= MIN_SHARE_WITH_LOSS || (judge->has_silent_service && more_children < 0))
	{
		double z_whole = test_means(judge, finding, profile_log_whole(current), profile_log_whole(baseline));

		return shows_in_whole && z_whole >= judge->sensitivity.threshold ? pace : PACE_LOST_SPANS;
	}
	if (shows_in_whole || more_children == 0)
		return pace;
	return more_children < 0 ? PACE_LOST_SPANS : PACE_MOVED;
}

static void
judge_pace(const Judge *judge, Finding *finding)
{
	Side *current = &finding->current;
	Side *baseline = &finding->baseline;
	double noise_floor = judge->sensitivity.noise_floor;
	double threshold = judge->sensitivity.threshold;

	finding->tail_start = 2 * baseline->p95 + noise_floor;

	Moments now = log_moments(current, noise_floor, finding->tail_start);
	Moments before = log_moments(baseline, noise_floor, finding->tail_start);

	finding->z_slow = test_means(judge, finding, now, before);
	finding->z_tail = test_shares(judge, finding, current->tail_share, baseline->tail_share);

	/* One stall in the baseline can lift its mean above that of a window in which every call is slower. */
	double added =
		current->mean > baseline->mean ? current->mean - baseline->mean : exp(now.mean) - exp(before.mean);
	double median_shift = log((current->p50 + noise_floor) / (baseline->p50 + noise_floor));
	bool is_slower = finding->z_slow >= threshold;

	if (finding->z_tail >= threshold && added > 0 &&
		(!is_slower || median_shift < (now.mean - before.mean) / 2))
		finding->pace = PACE_SLOWER_TAIL;
	else if (is_slower)
		finding->pace = PACE_SLOWER;
	else if (finding->z_slow <= -threshold)
		finding->pace = PACE_FASTER;
	else if (inverse_size(finding) > 2.0 / MIN_SPANS)
		finding->pace = PACE_TOO_FEW;

	if (finding_is_slower(finding))
		finding->pace = weigh_against_children(judge, finding, finding->pace, added);
	if (finding_is_slower(finding))
		finding->cost += added;
}

static void
blame_for_errors(Finding *finding, ProfileSum errors)
{
	finding->health = HEALTH_FAILING;
	finding->cost += ERROR_COST * rise_in(finding, errors);
}

/* Errors travel up a call chain, and only the deepest failing span answers for them. */
static void
judge_health(const Judge *judge, Finding *finding)
{
	finding->z_error = test_shares(judge, finding, finding->current.error_rate, finding->baseline.error_rate);
	if (finding->z_error < judge->sensitivity.threshold)
		return;
	if (rise_in(finding, SUM_DEEPEST_ERRORS) >= rise_in(finding, SUM_ERRORS) / 2)
		blame_for_errors(finding, SUM_DEEPEST_ERRORS);
	else
		finding->health = HEALTH_CALLEE_FAILING;
}

/* A callee that is new, rare or always failing takes no blame, and the errors must not go unreported for
 * that. */
static void
blame_callers_if_need_be(const Judge *judge, Finding *findings, size_t count)
{
	for (size_t i = 0; i < count; i++)
	{
		host_step(judge->host, i);
		if (findings[i].health == HEALTH_FAILING)
			return;
	}
	for (size_t i = 0; i < count; i++)
	{
		host_step(judge->host, i);
		if (findings[i].health == HEALTH_CALLEE_FAILING)
			blame_for_errors(&findings[i], SUM_ERRORS);
	}
}

/* The current spans that a part of the baseline would have, had it kept step with the rest. */
static double
spans_due(double part, Traffic whole)
{
	if (whole.current == 0)
		return part;
	return whole.baseline > part ? part * whole.current / (whole.baseline - part) : whole.current;
}

static bool
has_current_spans(const Finding *findings, size_t count, const Host *host)
{
	return sum_over(findings, count, SUM_SPANS, host).current +
			   sum_over(findings, count, SUM_INVALID, host).current >
		   0;
}

/* Settles those of one service's groups that lack spans on a side. */
static void
judge_presence(Judge *judge, Finding *findings, size_t count)
{
	Traffic traffic = sum_over(findings, count, SUM_SPANS, judge->host);
	bool is_absent = !has_current_spans(findings, count, judge->host);
	bool is_silent = is_absent && (judge->traffic.current == 0 ||
								   spans_due(traffic.baseline, judge->traffic) >= MIN_SPANS_DUE);

	judge->has_silent_service |= is_silent;
	for (size_t i = 0; i < count; i++)
	{
		Finding *finding = &findings[i];

		host_step(judge->host, i);
		if (!finding->baseline.profile)
			finding->pace = PACE_NEW;
		else if (!finding->current.profile)
		{
			finding->spans_due = spans_due(finding->baseline.count, is_absent ? judge->traffic : traffic);
			finding->pace = is_silent                             ? PACE_SILENT
							: finding->spans_due >= MIN_SPANS_DUE ? PACE_GONE
																  : PACE_TOO_FEW;
		}
		else if (finding->current.count == 0 || finding->baseline.count == 0)
			finding->pace = PACE_TOO_FEW;
	}
}

static void
total_service_cost(Judge *judge, Finding *findings, size_t count)
{
	double cost = 0;

	for (size_t i = 0; i < count; i++)
	{
		host_step(judge->host, i);
		cost += findings[i].cost;
	}
	for (size_t i = 0; i < count; i++)
	{
		host_step(judge->host, i);
		findings[i].service_cost = cost;
	}
}

static void
for_each_service(Judge *judge, Finding *findings, size_t count, void (*visit)(Judge *, Finding *, size_t))
{
	for (size_t start = 0, end = 1; end <= count; end++)
	{
		host_step(judge->host, end);
		if (end == count ||
			text_compare(key_service(findings[start].key), key_service(findings[end].key)) != 0)
		{
			visit(judge, findings + start, end - start);
			start = end;
		}
	}
}

void
verdicts_reach(Finding *findings, size_t count, Sensitivity sensitivity, const Host *host)
{
	Traffic traffic = sum_over(findings, count, SUM_SPANS, host);
	Traffic orphans = sum_over(findings, count, SUM_ORPHANS, host);
	Judge judge = {
		.sensitivity = sensitivity,
		.host = host,
		.traffic = traffic,
		.loss = orphans.current / fmax(traffic.current, 1) - orphans.baseline / fmax(traffic.baseline, 1),
	};

	if (sensitivity.noise_floor == 0)
		judge.sensitivity.noise_floor = usual_noise_floor(findings, count, host);
	for (size_t i = 0; i < count; i++)
	{
		host->check_for_cancel();
		describe_side(&findings[i].current);
		describe_side(&findings[i].baseline);
		findings[i].z_slow = findings[i].z_tail = findings[i].z_error = NAN;
	}
	for_each_service(&judge, findings, count, judge_presence);
	for (size_t i = 0; i < count; i++)
	{
		host->check_for_cancel();
		if (findings[i].current.count > 0 && findings[i].baseline.count > 0)
		{
			judge_pace(&judge, &findings[i]);
			judge_health(&judge, &findings[i]);
		}
	}
	blame_callers_if_need_be(&judge, findings, count);
	for_each_service(&judge, findings, count, total_service_cost);
}

const char *
finding_verdict(const Finding *finding)
{
	static const char *const names[] = {
		[PACE_UNCHANGED] = "unchanged",
		[PACE_SLOWER] = "slower",
		[PACE_SLOWER_TAIL] = "slower tail",
		[PACE_FASTER] = "faster",
		[PACE_LOST_SPANS] = "lost spans",
		[PACE_MOVED] = "unchanged",
		[PACE_TOO_FEW] = "too few",
		[PACE_NEW] = "new",
		[PACE_GONE] = "gone",
		[PACE_SILENT] = "silent",
	};

	if (finding->health == HEALTH_FAILING)
		return finding_is_slower(finding) ? "slower and failing" : "failing";
	return names[finding->pace];
}

Text
finding_example(const Finding *finding)
{
	const Profile *profile = finding->current.profile;
	bool shows_failure = finding->health != HEALTH_UNCHANGED && !finding_is_slower(finding);

	return profile ? profile->examples[shows_failure ? EXAMPLE_FAILED : EXAMPLE_SLOWEST].trace_id : (Text){0};
}
