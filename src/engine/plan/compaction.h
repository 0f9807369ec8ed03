/*
 * Applies masks for the stages that read blocks. The spans that count are copied, on the executor, into
 * blocks of the job's own, so those stages know nothing of masks and work on no span that is left out.
 */
#ifndef GPUTRACE_COMPACTION_H
#define GPUTRACE_COMPACTION_H

#include "engine/stages/job.h"

/* The copies that have yet to be made. It starts as all zeroes. */
typedef struct Compaction
{
	Vector tasks;   /* CompactTasks */
	Vector doubted; /* pointers to the copies that may or may not have services */
	size_t bytes;
	Mirror uploaded;
} Compaction;

/*
 * Gives the plan the counted spans of some consecutive blocks of a masked chunk. Those blocks must live, and
 * the plan must not advance, until compaction_run().
 */
bool compaction_add(Job *job, Compaction *compaction, Block *const *blocks, uint32_t count, uint32_t chunk);

/* Whether so much is waiting that it should be run, and the plan should advance, before any more is added. */
bool compaction_is_due(const Job *job, const Compaction *compaction);

bool compaction_run(Job *job, Compaction *compaction);
void compaction_free(Compaction *compaction);

#endif
