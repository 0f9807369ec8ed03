/*
 * The stage that picks the spans whose ids the caller wants: the best of all, the anomalies, the top of
 * those, or each group's best.
 *
 * A backend that reads rows holds a block's ids only until it hears about that block, so it is told at once
 * of every span that may be wanted. Ids in chunks can be fetched at any time, so for those only the winners
 * go.
 */
#ifndef GPUTRACE_STAGE_SELECT_H
#define GPUTRACE_STAGE_SELECT_H

#include "engine/stages/score.h"

typedef struct SelectStage
{
	Buffer *selections;
	Vector candidates; /* of the latest batch */
	Vector kept;       /* the top so far as a heap, least first; or each group's best, by group */

	Mirror group_scores;
	size_t group_count;
	Vector final_scores;
} SelectStage;

uint32_t select_batch_limit(const Job *job);
bool select_record(Job *job, SelectStage *stage, const ScoreStage *score, const Batch *batch);
bool select_collect(Job *job, SelectStage *stage, const ScoreStage *score, const Batch *batch);

/* For a summary, in place of the two above. */
bool select_best(Job *job, SelectStage *stage, const ScoreStage *score);

bool select_write(Job *job, SelectStage *stage);

/* GroupScores by group, after select_write(). */
const Vector *select_group_scores(const SelectStage *stage);

void select_free(SelectStage *stage);

#endif
