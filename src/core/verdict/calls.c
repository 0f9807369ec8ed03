#include "core/verdict/calls.h"

#include <math.h>

#include "core/verdict/pace.h"

/* A change in calls must cost this share of the caller's old duration. */
#define MIN_COST_SHARE 0.1

/* And the caller's duration must lean the same way by this many standard errors. */
#define MIN_WHOLE_Z 2

/* A callee is new if it had less than this share of its present calls. */
#define NEW_CALLEE_SHARE 0.02

/* The calls of a group's clean spans, or of those in one context, while they are being judged. */
typedef struct Caller
{
	const Judge *judge;
	const Finding *finding;
	CellChoice choice;
	uint32_t tries;
	Callees *callees;
	int fields; /* that both windows' labels have */
	double weights[WINDOWS];
	Contrast as_one;
	Contrast by_context;
	Pattern pattern;
	CallChange change;
} Caller;

static Tally
calls_of(const Caller *caller, Window window)
{
	return caller->callees->is_known[window] ? caller->finding->sides[window].profile->tallies[TALLY_CALLS]
											 : (Tally){0};
}

/* Passes over the calls of other contexts. */
static bool
next_call(const Caller *caller, Tally *tally, TallyRow *row)
{
	while (tally_next(tally, &tally_shapes[TALLY_CALLS], row))
		if (label_starts_with(label_suffix(row->label, CALL_CONTEXT), caller->choice.context))
			return true;
	return false;
}

static Text
without_context(const Caller *caller, Text label)
{
	return label_prefix(label, caller->fields < CALL_CONTEXT ? caller->fields : CALL_CONTEXT);
}

/* A callee counts under the name that it is judged by. Equal keys are one pointer. */
static const uint8_t *
callee_key(const Caller *caller, Text label)
{
	const Judge *judge = caller->judge;
	const Finding *callee = judge_find_labelled(judge, label, caller->fields);

	label = label_prefix(label, caller->fields);
	if (callee)
		return callee->key;

	uint32_t number =
		judge_key_number(judge, judge->other_keys, label_field(label, GROUP_SERVICE), label_operation(label));

	return judge->other_keys->keys[number];
}

static Callee *
meet_callee(Callees *callees, const uint8_t *key)
{
	uint32_t place = callees->count;

	while (place > 0 && key_compare(key, callees->callees[place - 1].key) <= 0)
		place--;
	if (place == callees->count || callees->callees[place].key != key)
	{
		memmove(&callees->callees[place + 1], &callees->callees[place],
				(callees->count++ - place) * sizeof(Callee));
		callees->callees[place] = (Callee){.key = key};
	}
	return &callees->callees[place];
}

static double
for_each_caller(const Caller *caller, Window window, Sum sum)
{
	return sum_value(sum) / WEIGHT_SCALE / caller->weights[window];
}

static void
list_callees(Caller *caller)
{
	const GroupCells *cells = caller->judge->cells;
	TallyRow row;

	caller->fields = CALL_FIELDS;
	caller->callees->count = 0;
	for (Window window = 0; window < WINDOWS; window++)
	{
		caller->weights[window] = cells_sum(cells, window, caller->choice, CONTEXT_WEIGHT);
		caller->callees->is_known[window] = !cells->is_first_version && caller->weights[window] > 0;
		if (caller->callees->is_known[window] && calls_of(caller, window).fields < caller->fields)
			caller->fields = calls_of(caller, window).fields;
	}
	for (Window window = 0; window < WINDOWS; window++)
	{
		Tally tally = calls_of(caller, window);

		for (int rows = 0; rows < MAX_CALL_ROWS && next_call(caller, &tally, &row); rows++)
		{
			Callee *callee = meet_callee(caller->callees, callee_key(caller, row.label));

			callee->calls[window] += for_each_caller(caller, window, row.sums[CALL_WEIGHT]);
			callee->squares[window] += for_each_caller(caller, window, row.sums[CALL_SQUARES]);
			callee->time[window] += for_each_caller(caller, window, row.sums[CALL_INSIDE]) / TIME_SCALE;
		}
	}
}

/* Calls are priced at the lesser of their two mean times, since a callee that got slower answers for that
 * itself. */
static double
time_of_added_calls(const Callee *callee)
{
	double price = INFINITY;

	for (Window window = 0; window < WINDOWS; window++)
		if (callee->calls[window] > 0)
			price = fmin(price, callee->time[window] / callee->calls[window]);
	return isinf(price) ? 0 : price * (callee->calls[CURRENT] - callee->calls[BASELINE]);
}

static Pattern
pattern_of(const Caller *caller, const Callee *callee)
{
	const double *counts = caller->as_one.counts;
	double variance = 0;

	for (Window window = 0; window < WINDOWS; window++)
		variance += fmax(callee->squares[window] - callee->calls[window] * callee->calls[window], 0) *
					counts[window] / (counts[CURRENT] + counts[BASELINE]);

	double z = test_counts(&caller->as_one, callee->calls[CURRENT], callee->calls[BASELINE], variance,
						   caller->judge->sensitivity.drift);

	if (best_of(fabs(z), caller->tries) < caller->judge->sensitivity.threshold)
		return PATTERN_UNCHANGED;
	if (z < 0)
		return PATTERN_FEWER_CALLS;
	return callee->calls[BASELINE] < NEW_CALLEE_SHARE * callee->calls[CURRENT] ? PATTERN_NEW_DEPENDENCY
																			   : PATTERN_MORE_CALLS;
}

/* The share of its children's time that a span waits out: 1 if they are serial, and less if they overlap. */
static double
serial_share(const Contrast *contrast, Window window)
{
	const double *means = contrast->means[window];

	return means[CONTEXT_TOTAL] > 0 ? means[CONTEXT_COVERED] / means[CONTEXT_TOTAL] : 1;
}

static bool
has_more_steps(const Caller *caller)
{
	const Contrast *contrast = &caller->by_context;
	double z = test_counts(contrast, contrast->means[CURRENT][CONTEXT_STEPS],
						   contrast->means[BASELINE][CONTEXT_STEPS], contrast->step_variance,
						   caller->judge->sensitivity.drift);

	return best_of(z, caller->tries) >= caller->judge->sensitivity.threshold;
}

/*
 * The caller must be slower for it, context by context and item by item. If its own time fell instead, then
 * work that it always did has merely gained spans.
 */
static bool
slows_the_caller(const Caller *caller, double cost)
{
	const Contrast *contrast = &caller->by_context;
	double change = contrast_rise(contrast, CONTEXT_LOG_WHOLE);
	double unexplained = change - explained_by_batches(contrast, change);

	return cost > 0 && cost >= MIN_COST_SHARE * contrast->means[BASELINE][CONTEXT_WHOLE] &&
		   contrast_rise(contrast, CONTEXT_WHOLE) >= cost / 2 &&
		   contrast_rise(contrast, CONTEXT_OWN) > -cost / 2 &&
		   test_logarithms(contrast, unexplained, contrast->whole_variance, caller->judge->noise.drift) >=
			   MIN_WHOLE_Z &&
		   !is_thinned(caller->judge, caller->finding, caller->choice, CONTEXT_CHILDREN);
}

static double
calls_with_label(const Caller *caller, Window window, Text label)
{
	double calls = 0;
	TallyRow row;

	for (Tally tally = calls_of(caller, window); next_call(caller, &tally, &row);)
		if (text_compare(without_context(caller, row.label), label) == 0)
			calls += for_each_caller(caller, window, row.sums[CALL_WEIGHT]);
	return calls;
}

/* The baseline's calls of a callee with a statement or a peer that is no longer called. */
static double
replaced_calls(const Caller *caller, const Callee *callee)
{
	double calls = 0;
	TallyRow row;

	for (Tally tally = calls_of(caller, BASELINE); next_call(caller, &tally, &row);)
		if (callee_key(caller, row.label) == callee->key &&
			calls_with_label(caller, CURRENT, without_context(caller, row.label)) == 0)
			calls += for_each_caller(caller, BASELINE, row.sums[CALL_WEIGHT]);
	return calls;
}

/* SDKs name every query SELECT and every request GET, so the statement or the peer is named if one stands
 * out. */
static void
name_callee(Caller *caller, const Callee *callee)
{
	CallChange *change = &caller->change;
	double rise = callee->calls[CURRENT] - callee->calls[BASELINE];
	double replaced = rise > 0 ? replaced_calls(caller, callee) : 0;
	TallyRow row;

	memcpy(change->calls, callee->calls, sizeof(change->calls));
	change->callee_key = callee->key;
	for (Tally tally = calls_of(caller, rise > 0 ? CURRENT : BASELINE); next_call(caller, &tally, &row);)
	{
		if (callee_key(caller, row.label) != callee->key)
			continue;

		Text label = without_context(caller, row.label);
		double calls[WINDOWS] = {calls_with_label(caller, CURRENT, label),
								 calls_with_label(caller, BASELINE, label)};

		calls[BASELINE] += calls[BASELINE] == 0 ? replaced : 0;
		if (fabs((calls[CURRENT] - calls[BASELINE]) / rise - 1) < 1.0 / 3)
		{
			memcpy(change->calls, calls, sizeof(change->calls));
			change->callee_label = label;
			return;
		}
	}
}

/* Of the callees whose calls clearly changed in one direction, the one that changed the caller's time most.
 */
static Callee *
weightiest(const Callees *callees, bool is_rise)
{
	const Callee *best = NULL;

	for (const Callee *callee = callees->callees; callee < callees->callees + callees->count; callee++)
		if ((is_rise ? pattern_adds_time(callee->pattern) : callee->pattern == PATTERN_FEWER_CALLS) &&
			(!best || fabs(callee->added_time) > fabs(best->added_time)))
			best = callee;
	return (Callee *) best;
}

static void
blame_added_calls(Caller *caller, Callee *most)
{
	const double *calls = caller->change.calls;

	name_callee(caller, most);
	caller->pattern =
		calls[BASELINE] < NEW_CALLEE_SHARE * calls[CURRENT] ? PATTERN_NEW_DEPENDENCY : most->pattern;
	most->pattern = caller->pattern;
	for (Callee *callee = caller->callees->callees;
		 callee < caller->callees->callees + caller->callees->count; callee++)
		callee->is_regression = callee == most || (pattern_adds_time(callee->pattern) &&
												   callee->added_time >= MIN_COST_SHARE * most->added_time);
}

/* A profile does not say which calls overlapped, so the cost is shared out by their times. */
static void
blame_order(Caller *caller, double order)
{
	caller->pattern = PATTERN_SERIAL_CALLS;
	for (Callee *callee = caller->callees->callees;
		 callee < caller->callees->callees + caller->callees->count; callee++)
	{
		double share = callee->time[CURRENT] / caller->as_one.means[CURRENT][CONTEXT_TOTAL];

		callee->added_time += order * share;
		callee->is_regression = share >= MIN_COST_SHARE / caller->callees->count;
		if (callee->is_regression && !pattern_adds_time(callee->pattern))
			callee->pattern = PATTERN_SERIAL_CALLS;
	}
}

static void
judge_pattern(Caller *caller)
{
	const Contrast *contrast = &caller->by_context;
	double extra = 0;

	for (Callee *callee = caller->callees->callees;
		 callee < caller->callees->callees + caller->callees->count; callee++)
	{
		callee->added_time = time_of_added_calls(callee);
		callee->pattern = pattern_of(caller, callee);
		extra += callee->added_time;
	}

	Callee *most = weightiest(caller->callees, true);
	const Callee *fewest = weightiest(caller->callees, false);
	double added = extra * serial_share(contrast, BASELINE);
	double order = (serial_share(contrast, CURRENT) - serial_share(contrast, BASELINE)) *
				   fmax(contrast->means[BASELINE][CONTEXT_TOTAL] + extra, 0);
	bool is_by_order = has_more_steps(caller) && order > 0 && (!most || order > fmax(extra, added));
	double cost = most ? added + order : order;

	caller->change = (CallChange){
		.context = caller->choice.context,
		.steps = {contrast->means[CURRENT][CONTEXT_STEPS], contrast->means[BASELINE][CONTEXT_STEPS]},
		.children = contrast->means[CURRENT][CONTEXT_CHILDREN],
		.spans = caller->as_one.seen};
	if ((is_by_order || (most && extra > 0)) && slows_the_caller(caller, cost))
	{
		caller->change.added = cost;
		caller->change.cost = cost * caller->as_one.share;
		if (is_by_order)
			blame_order(caller, order);
		else
			blame_added_calls(caller, most);
	}
	else if (fewest && !most &&
			 contrast_rise(contrast, CONTEXT_CHILDREN) <=
				 (fewest->calls[CURRENT] - fewest->calls[BASELINE]) / 2)
	{
		caller->pattern = PATTERN_FEWER_CALLS;
		name_callee(caller, fewest);
	}
}

static Caller
judge_caller(const Judge *judge, const Finding *finding, Text context, uint32_t tries, Callees *callees)
{
	Caller caller = {.judge = judge,
					 .finding = finding,
					 .choice = {context, .clean_only = true},
					 .tries = tries,
					 .callees = callees};

	list_callees(&caller);
	if (callees->count == 0 || !callees->is_known[CURRENT] || !callees->is_known[BASELINE])
		return caller;
	caller.as_one = contrast_of(judge->cells, caller.choice, CONTEXTS_IGNORED);
	caller.by_context = contrast_of(judge->cells, caller.choice, NEWCOMERS_REPLACE);
	if (!contrast_is_empty(&caller.by_context))
		judge_pattern(&caller);
	return caller;
}

static void
pass_blame_on(const Callees *in_context, Callees *callees)
{
	for (const Callee *blamed = in_context->callees; blamed < in_context->callees + in_context->count;
		 blamed++)
		if (blamed->is_regression)
		{
			Callee *callee = meet_callee(callees, blamed->key);

			callee->is_regression = true;
			callee->pattern = blamed->pattern;
		}
}

/* One handler may serve several requests, whose calls blur each other. A context is named if it has most of
 * the cost. */
static void
judge_each_context(const Judge *judge, Finding *finding, int fields, Callees *callees)
{
	Text contexts[MAX_CONTEXT_ROWS];
	uint32_t count = fields > 0 ? shared_contexts(judge->cells, fields, contexts) : 0;
	double group_cost = finding->calls.cost;
	double best_cost = group_cost * 2 / 3;
	double total_cost = 0;

	if (count == 0 || !cells_have_several_contexts(judge->cells))
		return;

	Callees *in_context = host_allocate(judge->host, sizeof(*in_context));

	for (uint32_t i = 0; i < count; i++)
	{
		Caller caller = judge_caller(judge, finding, contexts[i], count, in_context);

		pass_blame_on(in_context, callees);
		total_cost += caller.change.cost;
		if (caller.change.cost > best_cost)
		{
			best_cost = caller.change.cost;
			finding->pattern = caller.pattern;
			finding->calls = caller.change;
		}
	}
	finding->calls.cost = fmax(group_cost, total_cost);
	host_release(judge->host, in_context);
}

void
judge_calls(const Judge *judge, Finding *finding, Callees *callees)
{
	Caller caller = judge_caller(judge, finding, (Text){0}, 1, callees);

	finding->pattern = caller.pattern;
	finding->calls = caller.change;
	if (callees->count > 0 && callees->is_known[CURRENT] && callees->is_known[BASELINE])
		judge_each_context(judge, finding, caller.fields - CALL_CONTEXT, callees);
}
