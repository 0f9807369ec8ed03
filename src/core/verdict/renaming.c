#include "core/verdict/renaming.h"

#include "core/base/names.h"

/* Beyond this many groups that came or went in one service, its names change by themselves, and none is
 * matched. */
#define MAX_CANDIDATES 256

/* A caller that was renamed must be matched before its callees can be, which takes a round for each level. */
#define MAX_ROUNDS 8

/* The two must be called about as often. */
#define RATE_FACTOR 2

/* A group that only one window has. */
typedef struct Candidate
{
	Finding *finding;
	Window window;
	SpanKind kind;
	const Finding *caller; /* that calls it most, or NULL */
	double calls;          /* by that caller */
	const Finding *callee; /* that it calls most, or NULL */
} Candidate;

static const Finding *
final_name(const Finding *finding)
{
	return finding && finding->judged_as ? finding->judged_as : finding;
}

static Window
only_window(const Finding *finding)
{
	for (Window window = 0; window < WINDOWS; window++)
		if (finding->sides[window].count >= MIN_SPANS_DUE && !finding->sides[!window].profile)
			return window;
	return WINDOWS;
}

static SpanKind
commonest_kind(const Profile *profile)
{
	Sum weights[SPAN_KINDS] = {0};
	SpanKind best = SPAN_KIND_UNKNOWN;
	TallyRow row;

	for (Tally tally = profile->tallies[TALLY_CONTEXTS];
		 tally_next(&tally, &tally_shapes[TALLY_CONTEXTS], &row);)
		sum_add(&weights[context_kind(row.label)], row.sums[CONTEXT_WEIGHT]);
	for (SpanKind kind = 0; kind < SPAN_KINDS; kind++)
		best = weights[kind] > weights[best] ? kind : best;
	return best;
}

static Candidate *
find_candidate(Candidate *candidates, uint32_t count, const Finding *finding, Window window)
{
	uint32_t low = 0;

	for (uint32_t high = count; finding && low < high;)
	{
		uint32_t middle = (low + high) / 2;

		if (candidates[middle].finding == finding)
			return candidates[middle].window == window ? &candidates[middle] : NULL;
		if (key_compare(finding->key, candidates[middle].finding->key) > 0)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

static void
note_calls(const Judge *judge, Candidate *candidates, uint32_t count, const Finding *caller, Window window)
{
	Candidate *self = find_candidate(candidates, count, caller, window);
	Tally tally = caller->sides[window].profile->tallies[TALLY_CALLS];
	Sum most = 0;
	TallyRow row;

	while (tally_next(&tally, &tally_shapes[TALLY_CALLS], &row))
	{
		const Finding *callee = judge_find_labelled(judge, row.label, tally.fields);
		Candidate *called = find_candidate(candidates, count, callee, window);

		if (called && sum_value(row.sums[CALL_WEIGHT]) > called->calls)
		{
			called->caller = caller;
			called->calls = sum_value(row.sums[CALL_WEIGHT]);
		}
		if (self && row.sums[CALL_WEIGHT] > most)
		{
			self->callee = callee;
			most = row.sums[CALL_WEIGHT];
		}
	}
}

/* For each span of its caller, or else of the whole window. */
static double
call_rate(const Judge *judge, const Candidate *candidate)
{
	Window window = candidate->window;

	return candidate->finding->sides[window].count /
		   (candidate->caller ? candidate->caller->sides[window].count : judge->spans[window]);
}

static bool
stand_alike(const Judge *judge, const Candidate *a, const Candidate *b)
{
	double ratio = call_rate(judge, a) / call_rate(judge, b);

	return a->window != b->window && only_window(a->finding) != WINDOWS && !a->finding->judged_as &&
		   only_window(b->finding) != WINDOWS && !b->finding->judged_as &&
		   (a->kind == b->kind || a->kind == SPAN_KIND_UNKNOWN || b->kind == SPAN_KIND_UNKNOWN) &&
		   final_name(a->caller) == final_name(b->caller) && ratio <= RATE_FACTOR &&
		   ratio >= 1.0 / RATE_FACTOR;
}

/* Two unrelated endpoints stand alike too, so without a caller in common something else must link them. */
static double
likeness(const Candidate *a, const Candidate *b)
{
	double by_name = names_likeness(key_operation(a->finding->key), key_operation(b->finding->key));
	bool shares_callee = a->callee && final_name(a->callee) == final_name(b->callee);

	return 4 * by_name + shares_callee + (a->caller != NULL);
}

/* NULL if there is none, or no single best. */
static Candidate *
likeliest(const Judge *judge, Candidate *candidates, uint32_t count, const Candidate *to)
{
	Candidate *best = NULL;
	double best_likeness = 0;

	for (Candidate *other = candidates; other < candidates + count; other++)
	{
		double score = stand_alike(judge, to, other) ? likeness(to, other) : 0;

		if (score >= best_likeness)
			best = score > best_likeness ? other : NULL;
		best_likeness = score > best_likeness ? score : best_likeness;
	}
	return best;
}

static bool
match_in_service(const Judge *judge, Candidate *candidates, uint32_t count)
{
	bool has_matched = false;

	for (Candidate *fresh = candidates; count <= MAX_CANDIDATES && fresh < candidates + count; fresh++)
	{
		Candidate *old = fresh->window == CURRENT ? likeliest(judge, candidates, count, fresh) : NULL;

		judge->host->check_for_cancel();
		if (!old || likeliest(judge, candidates, count, old) != fresh)
			continue;
		fresh->finding->old_name = old->finding;
		fresh->finding->sides[BASELINE] = old->finding->sides[BASELINE];
		old->finding->judged_as = fresh->finding;
		has_matched = true;
	}
	return has_matched;
}

static bool
match_in_each_service(const Judge *judge, Candidate *candidates, uint32_t count)
{
	bool has_matched = false;

	for (uint32_t start = 0, end = 1; end <= count; end++)
		if (end == count || text_compare(key_service(candidates[start].finding->key),
										 key_service(candidates[end].finding->key)) != 0)
		{
			has_matched |= match_in_service(judge, candidates + start, end - start);
			start = end;
		}
	return has_matched;
}

void
match_renamed_groups(Judge *judge)
{
	Candidate *candidates = host_allocate(judge->host, judge->count * sizeof(Candidate));
	bool is_in[WINDOWS] = {false};
	uint32_t count = 0;

	for (uint32_t i = 0; i < judge->count; i++)
	{
		Finding *finding = judge->findings[i];
		Window window = only_window(finding);

		host_step(judge->host, i);
		if (window == WINDOWS)
			continue;
		candidates[count++] = (Candidate){
			.finding = finding, .window = window, .kind = commonest_kind(finding->sides[window].profile)};
		is_in[window] = true;
	}
	for (uint32_t i = 0; is_in[CURRENT] && is_in[BASELINE] && i < judge->count; i++)
	{
		judge->host->check_for_cancel();
		for (Window window = 0; window < WINDOWS; window++)
			if (judge->findings[i]->sides[window].count > 0)
				note_calls(judge, candidates, count, judge->findings[i], window);
	}
	for (int round = 0; round < MAX_ROUNDS && match_in_each_service(judge, candidates, count);)
		round++;
	host_release(judge->host, candidates);
}
