/*
 * The resident baselines: those that jobs over chunks were last sent, as the score stage made them ready. One
 * is found by the digest of its rows and by the policy, within a database and role, so it is never out of
 * date.
 *
 * A baseline that slides is different at every call, so only the latest few are kept. They are counted
 * references, constant once kept, and any thread may use one.
 */
#ifndef GPUTRACE_BASELINES_H
#define GPUTRACE_BASELINES_H

#include "engine/executor/commands.h"
#include "engine/store/key_space.h"

/* What scoring looks up by group. It starts as all zeroes. */
typedef struct BaselineTables
{
	Mirror baselines; /* up to last_baseline, which is empty and stands for all later groups */
	Mirror normal_ranges;
	uint32_t *positions; /* where the backend listed the group, counting from 1 */
	uint32_t last_baseline;
} BaselineTables;

typedef struct ResidentBaseline
{
	KeySpace *keys; /* a shared one, which has numbered the groups */
	Vector groups;  /* as a job's baseline */
	BaselineTables tables;

	/* The module's own. */
	Executor *executor;
	Owner owner;
	ScorePolicy policy;
	uint8_t digest[BASELINE_DIGEST_BYTES];
	unsigned references;
	struct ResidentBaseline *next;
} ResidentBaseline;

/* The baseline that a request names, retained, or NULL if it is not resident. */
ResidentBaseline *baselines_find(Executor *executor, const JobRequest *request);

/*
 * Takes over the groups and the tables, which must be on the device by now, and returns the baseline
 * retained. If memory runs out it returns NULL, and they stay the caller's.
 */
ResidentBaseline *baselines_keep(Executor *executor, const JobRequest *request, KeySpace *keys, Vector groups,
								 BaselineTables tables);

void baseline_release(ResidentBaseline *baseline);

/* Drops the least recently used baseline that weighs on the budget and that no job uses. False if none does.
 */
bool baselines_evict(const Budget *budget);

void baseline_tables_free(BaselineTables *tables);

#endif
