/* The stage that counts valid scores by bin. The counts stay on the device until the job finishes. */
#ifndef GPUTRACE_STAGE_HISTOGRAM_H
#define GPUTRACE_STAGE_HISTOGRAM_H

#include "engine/stages/score.h"

typedef struct HistogramStage
{
	Mirror bounds;
	Mirror bins;
} HistogramStage;

bool histogram_open(Job *job, HistogramStage *stage);
void histogram_record(Job *job, const HistogramStage *stage, const ScoreStage *score, const Batch *batch);
bool histogram_write(Job *job, const HistogramStage *stage);
void histogram_free(HistogramStage *stage);

#endif
