/* Decides which groups have regressed, from their profiles. docs/regressions.md gives the method. */
#ifndef GPUTRACE_VERDICT_H
#define GPUTRACE_VERDICT_H

#include "core/analysis/profiling.h"

typedef struct Sensitivity
{
	double drift;
	double threshold;
	double noise_floor; /* 0 to follow the baseline */
} Sensitivity;

/* What became of a group's time. */
typedef enum Pace
{
	PACE_UNCHANGED,
	PACE_SLOWER,
	PACE_SLOWER_TAIL,
	PACE_FASTER,
	PACE_LOST_SPANS,
	PACE_MOVED, /* own time rose, but at its children's expense */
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

/* A group in one window. Without spans there, its measures are NaN. */
typedef struct Side
{
	const Profile *profile; /* NULL if the window lacks the group */
	double count;
	double mean;
	double p50;
	double p95;
	double error_rate;
	double tail_share; /* of spans above the finding's tail_start */
} Side;

/* The caller sets the key and the two profiles, and zeroes the rest. */
typedef struct Finding
{
	const uint8_t *key;
	Side current;
	Side baseline;

	Pace pace;
	Health health;
	double z_slow; /* these three are NaN unless both sides have spans */
	double z_tail;
	double z_error;
	double tail_start;
	double spans_due; /* for a group with no current spans */
	double cost;
	double service_cost;
} Finding;

/* The findings are in key order, and all their profiles have one measure. */
void verdicts_reach(Finding *findings, size_t count, Sensitivity sensitivity, const Host *host);

const char *finding_verdict(const Finding *finding);
Text finding_example(const Finding *finding);

static inline bool
finding_is_slower(const Finding *finding)
{
	return finding->pace == PACE_SLOWER || finding->pace == PACE_SLOWER_TAIL;
}

static inline bool
finding_is_regression(const Finding *finding)
{
	return finding_is_slower(finding) || finding->health == HEALTH_FAILING;
}

#endif
