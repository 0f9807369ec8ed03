/* The stage that turns spans into marks, and marks into the job's outcome. */
#ifndef GPUTRACE_STAGE_SCORE_H
#define GPUTRACE_STAGE_SCORE_H

#include "engine/stages/batch.h"

typedef struct ScoreStage
{
	Mirror baselines;
	uint32_t last_baseline;
	uint32_t *baseline_places; /* by group, up to last_baseline; each is the place plus one */

	/* Of the latest batch. */
	Mirror normal_ranges;
	Mirror summary;
	Buffer *marks;
	Buffer *tile_ranks;
} ScoreStage;

bool score_open(Job *job, ScoreStage *stage);
bool score_record(Job *job, ScoreStage *stage, const Batch *batch);

/* After the batch has run and its summary has been downloaded. */
bool score_collect(Job *job, const ScoreStage *stage, const Batch *batch);

void score_free(ScoreStage *stage);

void outcome_add(Outcome *outcome, const Summary *summary, uint64_t count);

/* Whether a measure is a number from 0 up to the given greatest. */
static inline bool
is_within(float measure, float greatest)
{
	return measure >= 0 && measure <= greatest;
}

#endif
