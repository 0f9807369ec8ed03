/*
 * The profiles of one window or two, as they grow. Each call adds some chunks' traces, by batches of the
 * profile kernel.
 */
#ifndef GPUTRACE_PROFILE_SUMS_H
#define GPUTRACE_PROFILE_SUMS_H

#include "engine/stages/job.h"
#include "engine/stages/profile_fold.h"

/* All zeroes if the group has no span in that window. */
typedef struct FinishedProfile
{
	ProfileBytes stored;
	Profile profile;
} FinishedProfile;

/* The profiles of one share of the groups. */
typedef struct Share
{
	Scratch scratch;
	KeyTable keys;
	ProfileBuilder *builders; /* these two by the key's number, and then by window */
	FinishedProfile *finished;
	uint32_t capacity;
	uint64_t spans; /* that counted in the last batch */

	ShareTasks tasks;
	uint32_t next_task; /* the first that no batch has had */
	uint32_t batch_end;
	size_t first_tasks[TASK_SORTS]; /* these are its places in the batch's buffers, where tasks lie by sort */
	size_t first_part;
} Share;

/* It starts as all zeroes but for its windows, and must not move. */
typedef struct ProfileSums
{
	uint32_t windows;
	Share shares[GROUP_SHARES];
	Mirror chunks;
	Mirror tasks;
	Mirror parts;
	Mirror outputs;
} ProfileSums;

/* Some chunks' traces, and the windows that their sides are. */
typedef struct SidedTraces
{
	const JobTraces *traces;
	size_t count;
	uint32_t first_window;
	bool has_two_sides;
} SidedTraces;

bool profile_sums_add(Job *job, ProfileSums *sums, SidedTraces added);

/* Fills in each share's finished profiles, and frees the batches' buffers. */
bool profile_sums_finish(Job *job, ProfileSums *sums);

void profile_sums_free(ProfileSums *sums);

#endif
