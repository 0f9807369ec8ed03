/* The stages that a request can name, and which of them each kind of job names. */
#ifndef GPUTRACE_PROTOCOL_STAGES_H
#define GPUTRACE_PROTOCOL_STAGES_H

#include <stdbool.h>
#include <stdint.h>

/* Stages run in this order, so each comes after those that it reads. They are in src/engine/stages. */
#define FOR_EACH_STAGE(X)                                                                                    \
	X(STAGE_SCORE, score)                                                                                    \
	X(STAGE_MARKS, marks)                                                                                    \
	X(STAGE_BEST_SPAN, best_span)                                                                            \
	X(STAGE_ANOMALIES, anomalies)                                                                            \
	X(STAGE_GROUP_SCORES, group_scores)                                                                      \
	X(STAGE_HISTOGRAM, histogram)                                                                            \
	X(STAGE_TIMELINE, timeline)                                                                              \
	X(STAGE_AGGREGATE, aggregate)                                                                            \
	X(STAGE_AGGREGATE_ROWS, aggregate_rows)                                                                  \
	X(STAGE_COMPARE, compare)                                                                                \
	X(STAGE_COMPARE_SUMMARY, compare_summary)                                                                \
	X(STAGE_PROFILE, profile)                                                                                \
	X(STAGE_PROFILE_ROWS, profile_rows)                                                                      \
	X(STAGE_VERDICTS, verdicts)                                                                              \
	X(STAGE_BREAKDOWN, breakdown)

#define STAGE_CONSTANT(constant, name) constant,

typedef enum StageId
{
	FOR_EACH_STAGE(STAGE_CONSTANT) STAGE_COUNT
} StageId;

/* A bit for each StageId, as in STAGE(SCORE) | STAGE(HISTOGRAM). */
typedef uint32_t StageSet;

#define STAGE(name) (1U << STAGE_##name)

/* These send RESULT_CANDIDATES, which do not say who sent them, so a job may have only one. */
#define STAGES_PICKING_SPANS (STAGE(BEST_SPAN) | STAGE(ANOMALIES) | STAGE(GROUP_SCORES))

/* For these, a backend must keep a block's ids until the engine has answered the block. */
#define STAGES_RETURNING_SPANS (STAGE(MARKS) | STAGES_PICKING_SPANS)

/* These take whole traces in place of blocks, and a job may have only one. */
#define STAGES_TAKING_TRACES (STAGE(PROFILE) | STAGE(BREAKDOWN))

/* For these, a backend must send start times. */
#define STAGES_READING_TIMES (STAGE(TIMELINE) | STAGES_TAKING_TRACES)

/* Those that work on profiles, and mix with no others. */
#define STAGES_OF_PROFILES (STAGE(PROFILE) | STAGE(PROFILE_ROWS) | STAGE(VERDICTS))

/* A job that makes profiles and nothing of them is held when it finishes, for a later job to name, until its
 * connection closes. */
static inline bool
stages_are_held(StageSet stages)
{
	return stages == STAGE(PROFILE);
}

typedef enum JobKind
{
	JOB_SCORE,
	JOB_ANOMALIES,
	JOB_SCORE_SUMMARY,
	JOB_TIMELINE,
	JOB_HISTOGRAM,
	JOB_AGGREGATE,
	JOB_COMPARE,
	JOB_COMPARE_SUMMARY,
	JOB_ANALYZE,
	JOB_PROFILE,
	JOB_HELD_PROFILE,
	JOB_REGRESSIONS,
	JOB_EXPLAIN,
	JOB_KIND_COUNT
} JobKind;

/* All that a kind of job means. Other code asks which stages a request has, and never which kind it is. */
static const struct
{
	const char *name; /* as gputrace_jobs() shows it */
	StageSet stages;
} job_kinds[JOB_KIND_COUNT] = {
	[JOB_SCORE] = {"score", STAGE(SCORE) | STAGE(MARKS)},
	[JOB_ANOMALIES] = {"anomalies", STAGE(SCORE) | STAGE(ANOMALIES)},
	[JOB_SCORE_SUMMARY] = {"score_summary", STAGE(SCORE) | STAGE(BEST_SPAN)},
	[JOB_TIMELINE] = {"timeline", STAGE(SCORE) | STAGE(TIMELINE)},
	[JOB_HISTOGRAM] = {"histogram", STAGE(SCORE) | STAGE(HISTOGRAM)},
	[JOB_AGGREGATE] = {"aggregate", STAGE(AGGREGATE) | STAGE(AGGREGATE_ROWS)},
	[JOB_COMPARE] = {"compare", STAGE(COMPARE)},
	[JOB_COMPARE_SUMMARY] = {"compare_summary", STAGE(COMPARE_SUMMARY)},
	[JOB_ANALYZE] = {"analyze", STAGE(SCORE) | STAGE(GROUP_SCORES) | STAGE(AGGREGATE) | STAGE(COMPARE)},
	[JOB_PROFILE] = {"profile", STAGE(PROFILE) | STAGE(PROFILE_ROWS)},
	[JOB_HELD_PROFILE] = {"profile", STAGE(PROFILE)},
	[JOB_REGRESSIONS] = {"regressions", STAGE(PROFILE) | STAGE(VERDICTS)},
	[JOB_EXPLAIN] = {"explain", STAGE(BREAKDOWN)},
};

#endif
