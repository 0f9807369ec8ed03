/*
 * What the stages that pick spans have in common: listing spans on the device, and sending them as
 * Candidates.
 *
 * A backend that reads rows keeps a block's ids only until the engine has answered that block, so it is told
 * at once of every span that may yet be wanted. Ids in chunks can be fetched at any time, so for a job over
 * chunks only the winners are sent, at the end.
 */
#ifndef GPUTRACE_CANDIDATES_H
#define GPUTRACE_CANDIDATES_H

#include "engine/stages/batch.h"

/* It starts as all zeroes. */
typedef struct Selector
{
	Buffer *selections;

	/* Set by the stage before it records; see SelectArguments. */
	uint64_t cutoff;
	uint64_t group_scores;
} Selector;

bool selector_record(Job *job, Selector *selector, const Batch *batch);

/* Once the batch has run, gives its selected spans in no order, or NULL on failure. */
const Selection *selector_collect(Job *job, Selector *selector, const Batch *batch, uint32_t *count);

/* Finds the chunk and row of a span in one of the job's blocks. */
Candidate candidate_of(const Job *job, Selection selection);

/* Sends the Candidates that reach a rank, in the order of their spans, and empties the list. */
bool candidates_write(Job *job, Vector *list, uint64_t least_rank);

#endif
