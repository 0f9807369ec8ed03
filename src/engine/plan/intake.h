/* Takes in what one connection sends for its job: groups, keys, blocks of spans, and the names of chunks. */
#ifndef GPUTRACE_INTAKE_H
#define GPUTRACE_INTAKE_H

#include "engine/plan/job.h"

/* It starts as all zeroes. */
typedef struct Intake
{
	Vector dictionary; /* of the rows being read, or of the chunk being uploaded */

	Vector names; /* of the chunks last named */
	uint32_t taken;
	uint32_t chunk_number; /* among all that the job has named */
	uint32_t rows_uploaded;
	Chunk *admitted; /* the one being uploaded, if it is to stay */

	Commands commands;
	Block *uploaded; /* and not yet the job's */
} Intake;

/* The first half of taking in a block. It needs no lock, so a job's workers can all be at it at once. */
bool intake_upload(const Job *job, const Connection *connection, Intake *intake);

/* These need the job's lock, and read its connection's request. */
bool intake_groups(Job *job, Vector *side);
bool intake_bounds(Job *job);
bool intake_keys(Job *job, Intake *intake);
bool intake_block(Job *job, Intake *intake, Progress *progress);
bool intake_chunks(Job *job, Intake *intake, Progress *progress);

/* Checks that nothing is half sent, and that the job is within its limits. */
bool intake_finish(Job *job, const Intake *intake);

void intake_free(Intake *intake);

#endif
