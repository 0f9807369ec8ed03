/*
 * Keeps the totals of recent aggregates over resident chunks. A later job takes over the closest, adds the
 * chunks that are new, and subtracts those that have left. So when a baseline of 24 hourly chunks moves on
 * by an hour, two chunks are read and not 24.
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

/* The chunks to add and to subtract, to turn saved totals into a job's. */
typedef struct Difference
{
	Vector added;   /* the job's chunks */
	Vector removed; /* chunks pinned for the purpose */
} Difference;

/*
 * Takes the saved totals that leave the fewest spans to read. If none beat starting afresh, `saved` stays
 * empty and all of the job's chunks count as added. It sorts the job's chunks.
 */
bool saved_totals_take(Job *job, SavedTotals *saved, Difference *difference);

/* Takes over the totals of the job's chunks. It keeps nothing if memory is short. */
void saved_totals_keep(const Job *job, Totals *totals);

void saved_totals_free(SavedTotals *saved);
void difference_free(Difference *difference);

/* Frees the oldest saved totals. False if there are none. */
bool saved_totals_evict(void);

#endif
