/* A job's profiles, as they grow. Each call adds some chunks' traces, by batches of the profile kernel. */
#ifndef GPUTRACE_PROFILE_SUMS_H
#define GPUTRACE_PROFILE_SUMS_H

#include "engine/stages/job.h"
#include "engine/stages/profile_fold.h"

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
	ProfileBuilder *builders; /* by the key's number */
	FinishedProfile *finished;
	uint32_t capacity;
	uint64_t spans; /* that counted */

	ShareTasks tasks;
	uint32_t next_task; /* the first that no batch has had */
	uint32_t batch_end;
	size_t first_task; /* these two are its places in the batch's buffers */
	size_t first_part;
} Share;

/* It starts as all zeroes, and must not move. */
typedef struct ProfileSums
{
	Share shares[GROUP_SHARES];
	Mirror tasks;
	Mirror parts;
	Mirror outputs;
} ProfileSums;

bool profile_sums_add(Job *job, ProfileSums *sums, const JobTraces *traces, size_t count);

/* Fills in each share's finished profiles, and frees the batches' buffers. */
bool profile_sums_finish(Job *job, ProfileSums *sums);

void profile_sums_free(ProfileSums *sums);

#endif
