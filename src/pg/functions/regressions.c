/* gputrace_regressions. */
#include "pg/functions/comparison.h"
#include "pg/types/stored_type.h"

#include "core/verdict/explanation.h"

static int
compare_costs(const void *left, const void *right, void *unused)
{
	const Finding *a = *(const Finding *const *) left;
	const Finding *b = *(const Finding *const *) right;

	if (a->cost != b->cost)
		return a->cost > b->cost ? -1 : 1;
	return key_compare(a->key, b->key);
}

static void
return_finding(Call *call, const Finding *finding, Measure measure)
{
	const Side *now = &finding->sides[CURRENT];
	const Side *before = &finding->sides[BASELINE];
	double added = now->mean - before->mean + finding->calls.cost;
	const double sides[] = {now->mean, before->mean, now->p50,        before->p50,
							now->p95,  before->p95,  now->error_rate, before->error_rate};
	const double changes[] = {finding->z_slow, finding->z_tail, finding->z_error, added, added * now->weight};
	Explanation explanation;

	explanation_write(&explanation, finding);
	put_stored_key(call, finding->key);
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
	put_stored_string(call, explanation.text);
	put_row(call);
}

SET_FUNCTION(gputrace_regressions, COMPARISON_ARGUMENTS)
{
	Measure measure;
	Verdicts verdicts = compare_windows(call, (CalleeVisitor){0}, &measure);

	qsort_interruptible(verdicts.findings, verdicts.count, sizeof(Finding *), compare_costs, NULL);
	for (uint32 i = 0; i < verdicts.count; i++)
		return_finding(call, verdicts.findings[i], measure);
}
