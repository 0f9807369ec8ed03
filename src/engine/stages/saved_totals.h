/*
 * The totals of recent aggregates over resident chunks. A later job takes over the nearest, and only adds the
 * chunks that are new to it and takes out those that have left: a sliding baseline costs by what slid.
 */
#ifndef GPUTRACE_SAVED_TOTALS_H
#define GPUTRACE_SAVED_TOTALS_H

#include "engine/stages/totals.h"

typedef struct SavedTotals
{
	Executor *executor;
	KeySpace *keys;
	Vector names; /* of its chunks, sorted */
	Totals totals;
} SavedTotals;

/* How to get from a saved to a job's chunks. */
typedef struct Difference
{
	Vector added;   /* the job's chunks */
	Vector removed; /* chunks pinned for the purpose */
} Difference;

/*
 * Takes the saved that leaves the least to do, if one leaves less than starting afresh does. Otherwise the
 * saved stays empty, and all of the job's chunks count as added. It sorts the job's chunks.
 */
bool saved_totals_take(Job *job, SavedTotals *saved, Difference *difference);

/* Takes over the totals of the job's chunks. It keeps nothing if memory is short. */
void saved_totals_keep(const Job *job, Totals *totals);

void saved_totals_free(SavedTotals *saved);
void difference_free(Difference *difference);

/* False if there is none. */
bool saved_totals_evict(void);

#endif
