/* Takes in what one connection sends for its job: groups, keys, blocks of spans, and the names of chunks. */
#ifndef GPUTRACE_INPUT_H
#define GPUTRACE_INPUT_H

#include "engine/stages/job.h"

/* It starts as all zeroes. */
typedef struct JobInput
{
	Vector dictionary; /* of the rows being read, or of the chunk being uploaded */

	Vector names; /* of the chunks last named */
	uint32_t taken;
	uint32_t chunk_number; /* among all that the job has named */
	uint32_t rows_uploaded;
	Chunk *admitted; /* the one being uploaded, if it is to stay */

	Commands commands;
	Block *uploaded; /* and not yet the job's */
} JobInput;

/* The first half of taking in a block. It needs no lock, so a job's workers can all be at it at once. */
bool input_upload(const Job *job, const Connection *connection, JobInput *input);

/* These need the job's lock, and read its connection's request. */
bool input_groups(Job *job, Vector *side);
bool input_bounds(Job *job);
bool input_keys(Job *job, JobInput *input);
bool input_block(Job *job, JobInput *input, Progress *progress);
bool input_chunks(Job *job, JobInput *input, Progress *progress);

/* Checks that nothing is half sent, and that the job is within its limits. */
bool input_finish(Job *job, const JobInput *input);

void input_free(JobInput *input);

#endif
