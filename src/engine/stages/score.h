/*
 * The stage that scores each span against its group's baseline. It leaves marks in the batch for later
 * stages, and adds each batch's summary to the job's outcome.
 */
#ifndef GPUTRACE_STAGE_SCORE_H
#define GPUTRACE_STAGE_SCORE_H

#include "engine/stages/stage.h"

/* The group's position in the baseline as the backend sent it, or UINT32_MAX if it is not there. */
uint32_t score_baseline_position(const Job *job, uint32_t group);

/* Adds the summary of this many spans, or groups, to an outcome. */
void outcome_add(Outcome *outcome, const Summary *summary, uint64_t count);

/* Whether a measure is a number from 0 up to the given greatest. */
static inline bool
is_within(float measure, float greatest)
{
	return measure >= 0 && measure <= greatest;
}

#endif
