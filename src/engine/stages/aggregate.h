/* The stage that turns spans into groups. It works in rounds: fill the table of cells, then fold it into
 * totals. */
#ifndef GPUTRACE_STAGE_AGGREGATE_H
#define GPUTRACE_STAGE_AGGREGATE_H

#include "engine/stages/totals.h"

typedef struct AggregateStage
{
	Batch batch;
	CellTable table;
	uint64_t round_spans; /* how many the largest table has been found to hold; 0 until it has been full */
	Totals totals;
	bool may_be_saved;
} AggregateStage;

bool aggregate_blocks(Job *job, AggregateStage *stage, const Vector *blocks);

/* For a job whose every entry is resident and unseen: does only what an earlier job has not. */
bool aggregate_resident(Job *job, AggregateStage *stage);

bool aggregate_write(Job *job, const AggregateStage *stage);

/* Makes the totals the current side of the job's comparison. */
bool aggregate_as_current(Job *job, const AggregateStage *stage);

/* Gives up the totals to later jobs, if they can use them. */
void aggregate_remember(const Job *job, AggregateStage *stage);

void aggregate_free(AggregateStage *stage);

#endif
