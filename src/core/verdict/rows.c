#include "core/verdict/rows.h"

static int
compare_costs(const void *left, const void *right, void *unused)
{
	const Finding *a = *(const Finding *const *) left;
	const Finding *b = *(const Finding *const *) right;

	(void) unused;
	if (a->cost != b->cost)
		return a->cost > b->cost ? -1 : 1;
	return key_compare(a->key, b->key);
}

/* Few findings have a cost, and the rest are in key order already. */
void
verdicts_sort_by_cost(Verdicts *verdicts, const Host *host)
{
	Finding **costly = host_allocate(host, verdicts->count * sizeof(Finding *));
	uint32_t count = 0;

	for (uint32_t i = verdicts->count; i-- > 0;)
		if (verdicts->findings[i]->cost > 0)
			costly[count++] = verdicts->findings[i];
		else
			verdicts->findings[i + count] = verdicts->findings[i];
	host->sort((void *) costly, count, sizeof(Finding *), compare_costs, NULL);
	memcpy((void *) verdicts->findings, (const void *) costly, count * sizeof(Finding *));
	host_release(host, (const void *) costly);
}

static uint8_t *
append(uint8_t *to, const void *bytes, size_t size)
{
	return bytes ? (uint8_t *) memcpy(to, bytes, size) + size : to;
}

size_t
verdict_row_write(uint8_t *to, const Finding *finding)
{
	const Side *now = &finding->sides[CURRENT];
	const Side *before = &finding->sides[BASELINE];
	double added = now->mean - before->mean + finding->calls.cost;
	Text example = finding_example(finding);
	Explanation explanation;

	explanation_write(&explanation, finding);

	VerdictRow row = {
		.cost = finding->cost,
		.service_cost = finding->service_cost,
		.figures = {now->mean, before->mean, now->p50, before->p50, now->p95, before->p95, now->error_rate,
					before->error_rate, finding->z_slow, finding->z_tail, finding->z_error, added,
					added * now->weight},
		.counts = {now->profile ? (uint64_t) now->profile->sums[SUM_SPANS] : 0,
				   before->profile ? (uint64_t) before->profile->sums[SUM_SPANS] : 0},
		.example_length = example.data ? example.length : KEY_NULL_LENGTH,
		.explanation_length = (uint32_t) explanation.length,
		.is_regression = finding_is_regression(finding),
	};

	strncpy(row.verdict, finding_verdict(finding), sizeof(row.verdict) - 1);

	uint8_t *at = append(append(to, &row, sizeof(row)), finding->key, key_size(finding->key));

	return (size_t) (append(append(at, example.data, example.length), explanation.text, explanation.length) -
					 to);
}
