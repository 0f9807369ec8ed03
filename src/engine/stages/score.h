/* The node that turns spans into marks, and marks into the job's outcome. */
#ifndef GPUTRACE_NODE_SCORE_H
#define GPUTRACE_NODE_SCORE_H

#include "engine/stages/batch.h"

typedef struct ScoreNode
{
	Mirror peers;
	uint32_t last_peer;
	uint32_t *baseline_places; /* by group, up to last_peer; each is the place plus one */

	/* Of the latest batch. */
	Mirror quiet_ranges;
	Mirror summary;
	Buffer *marks;
	Buffer *tile_ranks;
} ScoreNode;

bool score_open(Job *job, ScoreNode *node);
bool score_record(Job *job, ScoreNode *node, const Batch *batch);

/* After the batch has run and its summary has been downloaded. */
bool score_collect(Job *job, const ScoreNode *node, const Batch *batch);

void score_free(ScoreNode *node);

void outcome_add(Outcome *outcome, const Summary *summary, uint64_t count);

/* Whether a measure is a number from 0 up to the given greatest. */
static inline bool
is_within(float measure, float greatest)
{
	return measure >= 0 && measure <= greatest;
}

#endif
