#include "core/verdict/health.h"

#include <math.h>

#include "core/verdict/pace.h"

/*
 * Were a kind of error as likely in both windows, all of them would fall in the current one with some chance.
 * Its negative logarithm must reach this share of the threshold: 6 errors at the default, with equal windows.
 */
#define NEW_KIND_SHARE_OF_THRESHOLD 0.8
#define HANDFUL 5

/* A kind of error is its status and its type. Messages change with every edit of the code. */
#define KIND_FIELDS FAILURE_MESSAGE

typedef struct Trial
{
	CellChoice choice;
	Contrast contrast;
	double z_error;
	double z_deepest;
} Trial;

/* The rows of a tally of failures that start with the same fields. */
typedef struct ErrorKind
{
	Text label;
	double weight;
	double deepest_seen;
} ErrorKind;

static bool
next_kind(Tally *tally, int fields, ErrorKind *kind)
{
	TallyRow row;

	*kind = (ErrorKind){0};
	for (Tally ahead = *tally; tally_next(&ahead, &tally_shapes[TALLY_FAILURES], &row); *tally = ahead)
	{
		Text label = label_prefix(row.label, fields);

		if (kind->label.data && text_compare(label, kind->label) != 0)
			break;
		kind->label = label;
		kind->weight += sum_value(row.sums[FAILURE_WEIGHT]) / WEIGHT_SCALE;
		kind->deepest_seen += sum_value(row.sums[FAILURE_DEEPEST_SEEN]);
	}
	return kind->label.data != NULL;
}

static Tally
failures_of(const Finding *finding, Window window)
{
	const Profile *profile = finding->sides[window].profile;

	return profile ? profile->tallies[TALLY_FAILURES] : (Tally){0};
}

static bool
is_rare(double errors)
{
	return errors > 0 && errors <= HANDFUL;
}

/* The more rare kinds the baseline shows, the more there are that it has merely not met. */
void
count_rare_error_kinds(Judge *judge)
{
	double rare = 0;
	ErrorKind kind;

	for (uint32_t i = 0; i < judge->count; i++)
	{
		host_step(judge->host, i);

		Tally tally = failures_of(judge->findings[i], BASELINE);

		if (tally.next == tally.end)
			rare += is_rare(profile_count(judge->findings[i]->sides[BASELINE].profile, SUM_DEEPEST_ERRORS));
		while (next_kind(&tally, KIND_FIELDS, &kind))
			rare += is_rare(kind.deepest_seen);
	}
	judge->new_error_bar = log1p(rare);
}

static bool
baseline_has_kind(const Finding *finding, Text label, int fields)
{
	ErrorKind kind;

	for (Tally tally = failures_of(finding, BASELINE); next_kind(&tally, fields, &kind);)
		if (text_compare(kind.label, label) == 0)
			return true;
	return false;
}

/* Errors that merely gained a type leave the rate as it was, and so do not count. */
static Text
new_kind_of_error(const Judge *judge, const Finding *finding, const Contrast *all)
{
	const Side *sides = finding->sides;
	double evidence = log((sides[CURRENT].weight + sides[BASELINE].weight) / sides[CURRENT].weight);
	double bar = NEW_KIND_SHARE_OF_THRESHOLD * judge->sensitivity.threshold + judge->new_error_bar;
	int fields = KIND_FIELDS;
	ErrorKind kind;

	for (Window window = 0; window < WINDOWS; window++)
		fields = failures_of(finding, window).fields < fields ? failures_of(finding, window).fields : fields;
	for (Tally tally = failures_of(finding, CURRENT); fields > 0 && next_kind(&tally, fields, &kind);)
		if (kind.deepest_seen >= HANDFUL && kind.deepest_seen * evidence >= bar &&
			kind.label.length > (uint32_t) fields &&
			contrast_rise(all, CONTEXT_DEEPEST_ERRORS) >= kind.weight / sides[CURRENT].weight / 2 &&
			test_shares(all, CONTEXT_DEEPEST_ERRORS, 1, 0, 0) >= judge->sensitivity.threshold / 2 &&
			!baseline_has_kind(finding, kind.label, fields))
			return kind.label;
	return (Text){0};
}

/* To a group that never failed, every kind of error is new, even one that has no type to tell it by. */
static bool
began_to_fail(const Judge *judge, const Finding *finding, const Trial *all)
{
	double bar = NEW_KIND_SHARE_OF_THRESHOLD * judge->sensitivity.threshold;

	return finding->sides[BASELINE].error_rate == 0 &&
		   profile_count(finding->sides[CURRENT].profile, SUM_DEEPEST_ERRORS) >= HANDFUL &&
		   all->z_deepest >= sqrt(bar * bar + 2 * judge->new_error_bar);
}

static Text
commonest_failure(const Finding *finding)
{
	ErrorKind commonest = {0};
	ErrorKind kind;

	for (Tally tally = failures_of(finding, CURRENT); next_kind(&tally, FAILURE_FIELDS, &kind);)
		if (kind.weight > commonest.weight)
			commonest = kind;
	return commonest.label;
}

static Trial
try_cells(const Judge *judge, CellChoice choice, uint32_t tries)
{
	Trial trial = {choice, contrast_of(judge->cells, choice, NEWCOMERS_COUNT), 0, 0};
	double drift = judge->sensitivity.drift;

	trial.z_error =
		best_of(test_shares(&trial.contrast, CONTEXT_ERRORS, 1, drift, judge->noise.errors), tries);

	/* Version 1 profiles hand failures up through children that nobody waits for, too. */
	if (!judge->cells->is_first_version)
		trial.z_deepest = best_of(
			test_shares(&trial.contrast, CONTEXT_DEEPEST_ERRORS, 1, drift, judge->noise.errors), tries);
	return trial;
}

/* Errors travel up a call chain, and only the deepest failing span answers for them. */
static Health
health_of(const Judge *judge, const Finding *finding, const Trial *trial)
{
	double threshold = judge->sensitivity.threshold;
	bool begins_here = contrast_rise(&trial->contrast, CONTEXT_DEEPEST_ERRORS) >=
					   contrast_rise(&trial->contrast, CONTEXT_ERRORS) / 2;
	bool has_more_of_its_own = trial->z_deepest >= threshold && trial->z_error > 0;

	if (!has_more_of_its_own && trial->z_error < threshold)
		return HEALTH_UNCHANGED;
	if (is_thinned(judge, finding, trial->choice,
				   has_more_of_its_own ? CONTEXT_DEEPEST_ERRORS : CONTEXT_ERRORS))
		return HEALTH_UNCHANGED;
	return has_more_of_its_own || begins_here ? HEALTH_FAILING : HEALTH_CALLEE_FAILING;
}

static void
record(Finding *finding, const Trial *trial, Health health)
{
	const Contrast *contrast = &trial->contrast;
	int blamed = health == HEALTH_FAILING ? CONTEXT_DEEPEST_ERRORS : CONTEXT_ERRORS;

	finding->health = health;
	finding->errors = (ErrorChange){
		.context = trial->choice.context,
		.commonest = commonest_failure(finding),
		.spans = contrast->seen,
		.rates = {contrast->means[CURRENT][CONTEXT_ERRORS], contrast->means[BASELINE][CONTEXT_ERRORS]},
		.cost = ERROR_COST * contrast_rise(contrast, blamed) * contrast->share,
	};
}

static void
judge_each_context(const Judge *judge, Finding *finding)
{
	Text contexts[MAX_CONTEXT_ROWS];
	uint32_t count = shared_contexts(judge->cells, CONTEXT_FIELDS, contexts);

	for (uint32_t i = 0; count > 1 && i < count && finding->health != HEALTH_FAILING; i++)
	{
		Trial trial = try_cells(judge, (CellChoice){.context = contexts[i]}, count);

		if (health_of(judge, finding, &trial) == HEALTH_FAILING)
		{
			finding->z_error = fmax(trial.z_error, trial.z_deepest);
			record(finding, &trial, HEALTH_FAILING);
		}
	}
}

void
judge_health(const Judge *judge, Finding *finding)
{
	finding->z_error = 0;
	if (finding->sides[CURRENT].error_rate == 0 && finding->sides[BASELINE].error_rate == 0)
		return;

	Trial all = try_cells(judge, (CellChoice){0}, 1);
	Health health = health_of(judge, finding, &all);

	finding->z_error = health == HEALTH_FAILING ? fmax(all.z_error, all.z_deepest) : all.z_error;
	record(finding, &all, health);
	judge_each_context(judge, finding);
	if (finding->health == HEALTH_FAILING || judge->cells->is_first_version)
		return;

	Text new_kind = new_kind_of_error(judge, finding, &all.contrast);

	if (new_kind.data || began_to_fail(judge, finding, &all))
	{
		record(finding, &all, HEALTH_FAILING);
		finding->errors.new_kind = new_kind;
	}
}

/* A callee that is new, rare or always failing takes no blame, and the errors must not go unreported for
 * that. */
void
blame_callers_if_need_be(const Judge *judge)
{
	for (uint32_t i = 0; i < judge->count; i++)
	{
		host_step(judge->host, i);
		if (judge->findings[i]->health == HEALTH_FAILING)
			return;
	}
	for (uint32_t i = 0; i < judge->count; i++)
	{
		host_step(judge->host, i);
		if (judge->findings[i]->health == HEALTH_CALLEE_FAILING)
			judge->findings[i]->health = HEALTH_FAILING;
	}
}
