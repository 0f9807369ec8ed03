/*
 * Joins the stages that a job's kind calls for, and decides when each runs.
 *
 *   spans -+-> score -+-> select, group score, histogram, timeline     (these read its marks)
 *          +-> aggregate -> compare <- groups
 *
 * Resident blocks wait until the job finishes, so that they run in the largest batches. Others are scored as
 * they come, and dropped once every stage has seen them.
 */
#ifndef GPUTRACE_PLAN_H
#define GPUTRACE_PLAN_H

#include "engine/plan/job.h"

/* Takes over an owned block, even on failure. */
bool plan_add(Job *job, Block *block, uint32_t chunk, bool is_owned);

/* Runs what should not wait. */
bool plan_advance(Job *job);

/* Runs the rest, and writes the results to the job's connection. */
bool plan_finish(Job *job);

void plan_free(Job *job);

#endif
