#include "core/verdict/entry_points.h"

#include <math.h>

#include "core/verdict/pace.h"

/* With a regression below it to account for a change, an entry point need only lean that way by this much. */
#define MIN_ACCOUNTED_Z 2

/* A regression touches an entry point if it adds this share of what its cost would, were it spread evenly. */
#define MIN_SHARE_OF_COST 0.25

/* Its findings account for an entry point's change if they add this share of it. */
#define MIN_SHARE_ACCOUNTED 0.25

/* Users wait for retries too, so hurt spans count. But failures that were quick and are gone make nothing
 * slower. */
static Contrast
contrast_of_durations(const Judge *judge, double z_error)
{
	CellChoice choice = {.entries_only = true, .clean_only = z_error <= -MIN_ACCOUNTED_Z};

	return contrast_of(judge->cells, choice, NEWCOMERS_REPLACE);
}

void
measure_entry_point(const Judge *judge, Finding *finding)
{
	const CellChoice entries = {.entries_only = true};
	EntryChange entry = {.weight = cells_sum(judge->cells, CURRENT, entries, CONTEXT_WEIGHT)};

	for (Window window = 0; window < WINDOWS; window++)
		entry.counts[window] = cells_sum(judge->cells, window, entries, CONTEXT_SEEN);
	if (entry.counts[CURRENT] == 0 || entry.counts[BASELINE] == 0)
		return;

	Contrast errors = contrast_of(judge->cells, entries, NEWCOMERS_COUNT);

	entry.z_error = test_shares(&errors, CONTEXT_ERRORS, 1, judge->sensitivity.drift, judge->noise.errors);

	Contrast times = contrast_of_durations(judge, entry.z_error);
	double change = contrast_rise(&times, CONTEXT_LOG_WHOLE);

	entry.z_slow = test_logarithms(&times, change - explained_by_batches(&times, change),
								   times.whole_variance, judge->sensitivity.drift);
	for (Window window = 0; window < WINDOWS; window++)
	{
		entry.means[window] = (contrast_is_empty(&times) ? &errors : &times)->means[window][CONTEXT_WHOLE];
		entry.plain_means[window] = cells_sum(judge->cells, window, entries, CONTEXT_WHOLE) /
									cells_sum(judge->cells, window, entries, CONTEXT_WEIGHT);
		entry.error_rates[window] = errors.means[window][CONTEXT_ERRORS];
	}
	entry.is_slower = entry.z_slow >= judge->sensitivity.threshold &&
					  entry.means[CURRENT] > entry.means[BASELINE] &&
					  !is_thinned(judge, finding, entries, CONTEXT_WHOLE);
	entry.is_failing =
		entry.z_error >= judge->sensitivity.threshold && !is_thinned(judge, finding, entries, CONTEXT_ERRORS);
	finding->entry = host_copy(judge->host, &entry, sizeof(entry));
}

/* A group's spans below one entry point, in one window. */
typedef struct Below
{
	double weight;
	double own;
	double errors;
} Below;

static void
add_row(Below *below, const TallyRow *row)
{
	below->weight += sum_value(row->sums[ENTRY_WEIGHT]) / WEIGHT_SCALE;
	below->own += sum_value(row->sums[ENTRY_OWN]) / WEIGHT_SCALE / TIME_SCALE;
	below->errors += sum_value(row->sums[ENTRY_DEEPEST_ERRORS]) / WEIGHT_SCALE;
}

static Below
spans_below(const Judge *judge, const Finding *finding, Window window, const Finding *entry)
{
	Tally tally = finding->sides[window].profile->tallies[TALLY_ENTRIES];
	Below below = {0};
	TallyRow row;

	while (tally_next(&tally, &tally_shapes[TALLY_ENTRIES], &row))
		if (judge_find_labelled(judge, row.label, tally.fields) == entry)
			add_row(&below, &row);
	return below;
}

static double
cost_of_cause(const Cause *cause)
{
	return cause->added_time + ERROR_COST * cause->added_errors;
}

static void
insert_cause(const Judge *judge, EntryChange *entry, Cause cause)
{
	Cause **place = &entry->causes;

	while (*place && cost_of_cause(*place) >= cost_of_cause(&cause))
		place = &(*place)->next;
	cause.next = *place;
	*place = host_copy(judge->host, &cause, sizeof(cause));
}

static bool
has_cause(const EntryChange *entry, const Finding *finding)
{
	for (const Cause *cause = entry->causes; cause; cause = cause->next)
		if (cause->finding == finding)
			return true;
	return false;
}

/* A statement that only one endpoint runs is no cause of the others, though they share its group. */
static void
list_as_cause(const Judge *judge, const Finding *finding, const Finding *entry)
{
	Below now = spans_below(judge, finding, CURRENT, entry);
	Below before = spans_below(judge, finding, BASELINE, entry);
	double spans_per_call = now.weight / entry->entry->weight;
	double added = now.own / now.weight -
				   (before.weight > 0 ? before.own / before.weight : finding->sides[BASELINE].mean);
	double failed = now.errors / now.weight - (before.weight > 0 ? before.errors / before.weight : 0);
	Cause cause = {.finding = finding, .added_time = finding->calls.cost * spans_per_call};

	if (pace_is_slower(finding->pace) && added >= MIN_SHARE_OF_COST * finding->time.cost)
		cause.added_time += added * spans_per_call;
	if (finding->health == HEALTH_FAILING && failed * ERROR_COST >= MIN_SHARE_OF_COST * finding->errors.cost)
		cause.added_errors = failed * spans_per_call;
	if (cost_of_cause(&cause) > 0)
		insert_cause(judge, entry->entry, cause);
}

static void
share_out(const Judge *judge, const Finding *finding)
{
	Tally tally = finding->sides[CURRENT].profile->tallies[TALLY_ENTRIES];
	TallyRow row;

	while (tally_next(&tally, &tally_shapes[TALLY_ENTRIES], &row))
	{
		const Finding *entry = judge_find_labelled(judge, row.label, tally.fields);
		Below below = {0};

		add_row(&below, &row);
		if (!entry || !entry->entry || below.weight == 0)
			continue;
		entry->entry->added_below += finding->time.added * below.weight / entry->entry->weight;
		if (finding_is_regression(finding) && !has_cause(entry->entry, finding))
			list_as_cause(judge, finding, entry);
	}
}

static void
settle(Finding *finding)
{
	EntryChange *entry = finding->entry;
	double rise = entry->means[CURRENT] - entry->means[BASELINE];
	double error_rise = entry->error_rates[CURRENT] - entry->error_rates[BASELINE];
	Cause all = {0};

	for (const Cause *cause = entry->causes; cause; cause = cause->next)
	{
		all.added_time += cause->added_time;
		all.added_errors += cause->added_errors;
	}

	/* A stall adds to the mean, and hardly to the logarithm that z_slow tests. */
	entry->is_slower |=
		rise > 0 && entry->causes &&
		(all.added_time > 0 ? rise >= all.added_time / 2 && all.added_time >= MIN_SHARE_ACCOUNTED * rise
							: entry->z_slow >= MIN_ACCOUNTED_Z);
	entry->is_failing |= all.added_errors > 0 && error_rise > 0 &&
						 (entry->z_error >= MIN_ACCOUNTED_Z || error_rise >= all.added_errors / 2);

	/* Many changes that are each too small to pass a test can add up. A change of mix further down does not
	 * count. */
	if (entry->is_slower && !entry->causes && entry->added_below >= rise / 2 &&
		!finding_is_regression(finding))
	{
		finding->pace = PACE_SLOWER_WHOLE;
		finding->time.cost = rise;
		finding->z_slow = entry->z_slow;
	}
}

void
account_for_entry_points(const Judge *judge)
{
	for (uint32_t i = 0; i < judge->count; i++)
	{
		judge->host->check_for_cancel();
		if (finding_has_both_sides(judge->findings[i]))
			share_out(judge, judge->findings[i]);
	}
	for (uint32_t i = 0; i < judge->count; i++)
	{
		host_step(judge->host, i);
		if (judge->findings[i]->entry)
			settle(judge->findings[i]);
	}
}
