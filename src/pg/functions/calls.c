/* gputrace_calls. */
#include "pg/functions/comparison.h"
#include "pg/support/keys.h"

#include <math.h>

typedef struct CallRow
{
	const Finding *caller;
	Callee callee;
	bool is_known[WINDOWS];
} CallRow;

typedef struct CallRows
{
	GroupArray rows;
	size_t count;
} CallRows;

static void
keep_callees(void *context, const Finding *caller, const Callees *callees)
{
	CallRows *kept = context;

	for (uint32 i = 0; i < callees->count; i++)
		*(CallRow *) group_array_at(&kept->rows, kept->count++, sizeof(CallRow)) =
			(CallRow){caller, callees->callees[i], {callees->is_known[CURRENT], callees->is_known[BASELINE]}};
}

/* Regressions come first, by what they add, and the rest in key order. */
static int
compare_rows(const void *left, const void *right, void *unused)
{
	const CallRow *a = left;
	const CallRow *b = right;
	double costs[] = {a->callee.is_regression ? a->callee.added_time : -INFINITY,
					  b->callee.is_regression ? b->callee.added_time : -INFINITY};

	if (costs[0] != costs[1])
		return costs[0] > costs[1] ? -1 : 1;
	return a->caller != b->caller ? key_compare(a->caller->key, b->caller->key)
								  : key_compare(a->callee.key, b->callee.key);
}

static const char *
verdict_of(const CallRow *row)
{
	if (!row->caller->sides[BASELINE].profile)
		return "new";
	if (!row->caller->sides[CURRENT].profile)
		return "gone";
	if (!row->is_known[CURRENT] || !row->is_known[BASELINE] ||
		(row->callee.pattern == PATTERN_UNCHANGED && row->caller->pace == PACE_TOO_FEW))
		return "too few";
	return pattern_verdict(row->callee.pattern);
}

static void
return_row(Call *call, const CallRow *row)
{
	const Callee *callee = &row->callee;

	put_stored_key(call, row->caller->key);
	put_stored_key(call, callee->key);
	for (Window window = 0; window < WINDOWS; window++)
		put_double(call, callee->calls[window], !row->is_known[window]);
	for (Window window = 0; window < WINDOWS; window++)
		put_double(call, callee->time[window] / callee->calls[window], callee->calls[window] == 0);
	put_double(call, callee->added_time, !row->is_known[CURRENT] || !row->is_known[BASELINE]);
	put_string(call, verdict_of(row));
	put_bool(call, callee->is_regression);
	put_row(call);
}

SET_FUNCTION(gputrace_calls, COMPARISON_ARGUMENTS)
{
	CallRows kept = {.rows.context = CurrentMemoryContext};

	windows_judge(windows_open(call), (CalleeVisitor){keep_callees, &kept});
	if (kept.count > 0)
		qsort_interruptible(kept.rows.items, kept.count, sizeof(CallRow), compare_rows, NULL);
	for (size_t i = 0; i < kept.count; i++)
		return_row(call, (const CallRow *) kept.rows.items + i);
}
