/* gputrace_regressions. */
#include "pg/support/policy.h"
#include "pg/functions/profiles.h"
#include "pg/types/stored_type.h"

#include <math.h>

#include "core/analysis/explanation.h"

enum
{
	ARG_CURRENT,
	ARG_BASELINE,
	ARG_DRIFT,
	ARG_THRESHOLD,
	ARG_NOISE_FLOOR,
	ARG_MEASURE
};

/* Within the range of a real, no statistic can overflow. */
static double
bounded_argument(const Call *call, int argument, bool may_be_zero)
{
	real_argument(call, argument, may_be_zero);
	return DatumGetFloat8(call_argument(call, argument));
}

static Sensitivity
sensitivity_from_args(const Call *call)
{
	Sensitivity sensitivity = {.drift = bounded_argument(call, ARG_DRIFT, true)};

	sensitivity.threshold = bounded_argument(call, ARG_THRESHOLD, false);
	if (!call_argument_is_null(call, ARG_NOISE_FLOOR))
		sensitivity.noise_floor = bounded_argument(call, ARG_NOISE_FLOOR, false);
	return sensitivity;
}

/* In key order. */
static Finding *
pair_profiles(const KeyTable *keys, const Profiles *current, const Profiles *baseline)
{
	const uint32 *order = keys_in_order(keys);
	Finding *findings = MemoryContextAllocHuge(CurrentMemoryContext, keys->count * sizeof(*findings));

	for (uint32 i = 0; i < keys->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		findings[i] = (Finding){.key = keys->keys[order[i]],
								.current.profile = profiles_find(current, order[i]),
								.baseline.profile = profiles_find(baseline, order[i])};
	}
	return findings;
}

/* The findings lie in key order, so their addresses break ties. */
static int
compare_costs(const void *left, const void *right, void *unused)
{
	const Finding *a = *(const Finding *const *) left;
	const Finding *b = *(const Finding *const *) right;

	if (a->cost != b->cost)
		return a->cost > b->cost ? -1 : 1;
	return (a > b) - (a < b);
}

static void
put_figures(Call *call, const double *figures, size_t count)
{
	for (size_t i = 0; i < count; i++)
		put_double(call, figures[i], isnan(figures[i]));
}

static void
return_finding(Call *call, const Finding *finding, Measure measure)
{
	const Side *now = &finding->current;
	const Side *before = &finding->baseline;
	double added = now->mean - before->mean;
	const double sides[] = {now->mean, before->mean, now->p50,        before->p50,
							now->p95,  before->p95,  now->error_rate, before->error_rate};
	const double changes[] = {finding->z_slow, finding->z_tail, finding->z_error, added, added * now->count};
	Explanation explanation;

	explanation_write(&explanation, finding);
	put_key(call, finding->key);
	put_string(call, finding_verdict(finding));
	put_bool(call, finding_is_regression(finding));
	put_double(call, finding->cost, false);
	put_double(call, finding->service_cost, false);
	put_string(call, measure_name(measure));
	put_count(call, now->profile ? (uint64) now->profile->sums[SUM_SPANS] : 0);
	put_count(call, before->profile ? (uint64) before->profile->sums[SUM_SPANS] : 0);
	put_figures(call, sides, lengthof(sides));
	put_figures(call, changes, lengthof(changes));
	put_text(call, stored_text_to_server(finding_example(finding)));
	put_string(call, explanation.text);
	put_row(call);
}

static void
return_by_cost(Call *call, const Finding *findings, uint32 count, Measure measure)
{
	const Finding **ranked = palloc(count * sizeof(const Finding *));

	for (uint32 i = 0; i < count; i++)
		ranked[i] = &findings[i];
	qsort_interruptible(ranked, count, sizeof(const Finding *), compare_costs, NULL);
	for (uint32 i = 0; i < count; i++)
		return_finding(call, ranked[i], measure);
}

SET_FUNCTION(gputrace_regressions, 6)
{
	Sensitivity sensitivity = sensitivity_from_args(call);
	Measure wanted = measure_from_argument(call, ARG_MEASURE);
	Host host = backend_host();
	KeyTable keys;

	keys_init(&keys);

	Profiles *current = profiles_open(source_open(call, ARG_CURRENT), &keys);
	Profiles *baseline = profiles_open(source_open(call, ARG_BASELINE), &keys);
	Measure measure = profiles_read_both(current, baseline, wanted);
	Finding *findings = pair_profiles(&keys, current, baseline);

	verdicts_reach(findings, keys.count, sensitivity, &host);
	return_by_cost(call, findings, keys.count, measure);
}
