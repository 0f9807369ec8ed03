/* The node that turns spans into groups. It works in rounds: fill the table of cells, then fold it into
 * totals. */
#ifndef GPUTRACE_NODE_AGGREGATE_H
#define GPUTRACE_NODE_AGGREGATE_H

#include "engine/stages/totals.h"

typedef struct AggregateNode
{
	Batch batch;
	CellTable table;
	uint64_t round_spans; /* how many the largest table has been found to hold; 0 until it has been full */
	Totals totals;
	bool is_memorable;
} AggregateNode;

bool aggregate_pieces(Job *job, AggregateNode *node, const Vector *pieces);

/* For a job whose every piece is resident and unseen: does only what an earlier job has not. */
bool aggregate_resident(Job *job, AggregateNode *node);

bool aggregate_write(Job *job, const AggregateNode *node);

/* Makes the totals the current side of the job's comparison. */
bool aggregate_as_current(Job *job, const AggregateNode *node);

/* Gives up the totals to later jobs, if they can use them. */
void aggregate_remember(const Job *job, AggregateNode *node);

void aggregate_free(AggregateNode *node);

#endif
