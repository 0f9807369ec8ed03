/* What the search for regressions finds out about one group. docs/regressions.md gives the method. */
#ifndef GPUTRACE_FINDING_H
#define GPUTRACE_FINDING_H

#include "core/format/profile.h"
#include "core/verdict/sensitivity.h"

typedef enum Window
{
	CURRENT,
	BASELINE,
	WINDOWS
} Window;

/* What became of a group's own time. */
typedef enum Pace
{
	PACE_UNCHANGED,
	PACE_SLOWER,
	PACE_SLOWER_TAIL,
	PACE_SLOWER_WHOLE, /* an entry point, through many changes below it that are too small alone */
	PACE_FASTER,
	PACE_LOST_SPANS,
	PACE_MOVED, /* own time rose, but at its children's expense */
	PACE_MIX,   /* each context is as before, and their shares have changed */
	PACE_THINNED,
	PACE_LARGER_BATCHES,
	PACE_TOO_FEW,
	PACE_NEW,
	PACE_GONE,
	PACE_SILENT
} Pace;

/* What became of its errors. */
typedef enum Health
{
	HEALTH_UNCHANGED,
	HEALTH_FAILING,
	HEALTH_CALLEE_FAILING
} Health;

/* What became of its calls. */
typedef enum Pattern
{
	PATTERN_UNCHANGED,
	PATTERN_MORE_CALLS,
	PATTERN_NEW_DEPENDENCY,
	PATTERN_SERIAL_CALLS,
	PATTERN_FEWER_CALLS
} Pattern;

/* A group in one window. Without spans there, its measures are NaN. */
typedef struct Side
{
	const Profile *profile; /* NULL if the window lacks the group */
	double count;           /* of the spans seen */
	double weight;          /* of those that they stand for */
	double mean;
	double p50;
	double p95;
	double error_rate;
} Side;

/* The figures behind a pace. They are of one context, or of all of them at one mix. */
typedef struct TimeChange
{
	Text context; /* NULL for the whole group */
	double spans;
	double means[WINDOWS];
	double medians[WINDOWS];
	double children[WINDOWS];
	double items[WINDOWS];
	double tail_start;
	double tail_shares[WINDOWS];
	double added; /* to each of the group's spans, less what the mix or another harmless cause explains */
	double cost;
} TimeChange;

typedef struct ErrorChange
{
	Text context;
	Text commonest; /* a label of the tally of failures */
	Text new_kind;  /* the same, if the verdict rests on a kind of error that the baseline lacks */
	double spans;
	double rates[WINDOWS];
	double cost;
} ErrorChange;

typedef struct CallChange
{
	Text context;              /* NULL for the whole group */
	double added;              /* to each span of that context */
	const uint8_t *callee_key; /* whose calls changed most */
	Text callee_label;         /* NULL unless one statement or peer accounts for that */
	double calls[WINDOWS];
	double steps[WINDOWS];
	double children;
	double spans;
	double cost;
} CallChange;

/* The spans of a group that are entry points, as their users feel them. */
typedef struct EntryChange
{
	double counts[WINDOWS];
	double weight;         /* in the current window */
	double means[WINDOWS]; /* at one mix of contexts */
	double plain_means[WINDOWS];
	double error_rates[WINDOWS];
	double z_slow;
	double z_error;
	double added_below; /* by all that it waits for, whether or not that passes a test */
	struct Cause *causes;
	bool is_slower;
	bool is_failing;
} EntryChange;

typedef struct Finding
{
	const uint8_t *key; /* in UTF-8 */
	Side sides[WINDOWS];

	const struct Finding *old_name; /* the group whose baseline this one is judged against */
	struct Finding *judged_as;      /* the finding under its folded name, or under its new one */
	uint32_t folded_groups;

	Pace pace;
	Health health;
	Pattern pattern;
	double z_slow; /* these three are NaN unless both sides have spans */
	double z_tail;
	double z_error;
	double spans_due; /* for a group with no current spans */
	double cost;
	double service_cost;
	double
		common_rise; /* on one finding at most: the factor by which most groups of most services are slower */

	TimeChange time;
	ErrorChange errors;
	CallChange calls;
	EntryChange *entry; /* NULL unless both sides have spans that are entry points */
} Finding;

/* What a regression adds to each call of an entry point. An entry point's causes are a list, costliest first.
 */
typedef struct Cause
{
	const Finding *finding;
	double added_time;
	double added_errors;
	struct Cause *next;
} Cause;

static inline bool
pace_is_slower(Pace pace)
{
	return pace == PACE_SLOWER || pace == PACE_SLOWER_TAIL || pace == PACE_SLOWER_WHOLE;
}

static inline bool
pattern_adds_time(Pattern pattern)
{
	return pattern != PATTERN_UNCHANGED && pattern != PATTERN_FEWER_CALLS;
}

static inline bool
finding_is_regression(const Finding *finding)
{
	return pace_is_slower(finding->pace) || finding->health == HEALTH_FAILING ||
		   pattern_adds_time(finding->pattern);
}

/* Whether its calls, rather than its own time, give its verdict. */
static inline bool
finding_leads_with_calls(const Finding *finding)
{
	if (finding->pattern == PATTERN_FEWER_CALLS)
		return finding->pace == PACE_UNCHANGED;
	return finding->pattern != PATTERN_UNCHANGED && finding->calls.cost > finding->time.cost;
}

static inline bool
finding_has_both_sides(const Finding *finding)
{
	return finding->sides[CURRENT].count > 0 && finding->sides[BASELINE].count > 0;
}

#endif
