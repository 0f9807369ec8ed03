/* Takes in what one connection sends for its job: groups, keys, blocks of spans, and the names of chunks. */
#ifndef GPUTRACE_INPUT_H
#define GPUTRACE_INPUT_H

#include "engine/plan/compaction.h"

/* It starts as all zeroes. */
typedef struct JobInput
{
	Vector dictionary; /* Extremes, by the backend's number for a group */

	Vector names;          /* the ChunkNames of the latest REQUEST_CHUNKS */
	uint32_t taken;        /* how many of those the job has so far */
	uint32_t chunk_number; /* among all that the job has named */
	uint32_t rows_uploaded;
	Chunk *admitted; /* the chunk being uploaded, if it will stay resident */

	Compaction compaction;
	Commands commands;
	Block *uploaded; /* between input_upload() and input_block() */
} JobInput;

/* Copies a block out of shared memory. It needs no lock, so a job's workers can all upload at once. */
bool input_upload(const Job *job, const Connection *connection, JobInput *input);

/* Each of these handles the request that job->connection has just received, and needs the job's lock. */
bool input_groups(Job *job, Vector *side);
bool input_bounds(Job *job);
bool input_keys(Job *job, JobInput *input);
bool input_block(Job *job, JobInput *input, Progress *progress);
bool input_chunks(Job *job, JobInput *input, Progress *progress);

/* Checks that nothing is half sent, and that the job is within its limits. */
bool input_finish(Job *job, const JobInput *input);

void input_free(JobInput *input);

#endif
