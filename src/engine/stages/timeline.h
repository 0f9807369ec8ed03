/* The stage that adds up spans and marks by time bucket and group. */
#ifndef GPUTRACE_STAGE_TIMELINE_H
#define GPUTRACE_STAGE_TIMELINE_H

#include "engine/stages/cell_table.h"
#include "engine/stages/score.h"

typedef struct TimelineStage
{
	CellTable table;
	bool has_times;
	int64_t first_bucket; /* the one with the first code, which lies well before any span */
	int64_t earliest_bucket;
	int64_t latest_bucket;

	Vector rows;
	Vector index; /* a hash table of the rows' places, plus one */
} TimelineStage;

/* Refuses a block that would stretch the timeline over too many buckets. */
bool timeline_admit(const Job *job, TimelineStage *stage, const Block *block);

uint32_t timeline_batch_limit(const Job *job);

/* For a batch that has been scored. */
bool timeline_add(Job *job, TimelineStage *stage, const ScoreStage *score, const Batch *batch);
bool timeline_write(Job *job, TimelineStage *stage);
void timeline_free(TimelineStage *stage);

#endif
