/*
 * The totals of recent aggregates over resident chunks. A later job takes over the nearest, and only adds the
 * chunks that are new to it and takes out those that have left: a sliding baseline costs by what slid.
 */
#ifndef GPUTRACE_MEMO_H
#define GPUTRACE_MEMO_H

#include "engine/stages/totals.h"

typedef struct Memo
{
	Executor *executor;
	KeySpace *keys;
	Vector names; /* of its chunks, sorted */
	Totals totals;
} Memo;

/* How to get from a memo to a job's chunks. */
typedef struct Difference
{
	Vector added;   /* the job's chunks */
	Vector removed; /* chunks pinned for the purpose */
} Difference;

/*
 * Takes the memo that leaves the least to do, if one leaves less than starting afresh does. Otherwise the
 * memo stays empty, and all of the job's chunks count as added. It sorts the job's chunks.
 */
bool memo_take(Job *job, Memo *memo, Difference *difference);

/* Takes over the totals of the job's chunks. It keeps nothing if memory is short. */
void memo_keep(const Job *job, Totals *totals);

void memo_free(Memo *memo);
void difference_free(Difference *difference);

/* False if there is none. */
bool memos_evict(void);

#endif
