/*
 * Joins the nodes that a job's kind calls for, and decides when each runs.
 *
 *   spans -+-> score -+-> select, group score, histogram, timeline     (these read its marks)
 *          +-> aggregate -> compare <- groups
 *
 * Resident pieces wait until the job finishes, so that they run in the largest batches. Others are scored as
 * they come, and dropped once every node has seen them.
 */
#ifndef GPUTRACE_GRAPH_H
#define GPUTRACE_GRAPH_H

#include "engine/plan/job.h"

/* Takes over an owned block, even on failure. */
bool graph_add(Job *job, Block *block, uint32_t chunk, bool is_owned);

/* Runs what should not wait. */
bool graph_advance(Job *job);

/* Runs the rest, and writes the results to the job's connection. */
bool graph_finish(Job *job);

void graph_free(Job *job);

#endif
