/* The node that counts valid scores by bin. The counts stay on the device until the job finishes. */
#ifndef GPUTRACE_NODE_HISTOGRAM_H
#define GPUTRACE_NODE_HISTOGRAM_H

#include "engine/stages/score.h"

typedef struct HistogramNode
{
	Mirror bounds;
	Mirror bins;
} HistogramNode;

bool histogram_open(Job *job, HistogramNode *node);
void histogram_record(Job *job, const HistogramNode *node, const ScoreNode *score, const Batch *batch);
bool histogram_write(Job *job, const HistogramNode *node);
void histogram_free(HistogramNode *node);

#endif
