/*
 * Runs the stages that a job's request names, and decides when. It knows them only by their StageTypes.
 *
 * Blocks of resident chunks wait until the job finishes, so that they run in the largest batches. Streamed
 * blocks run as they come, and are freed once every stage has seen them.
 */
#ifndef GPUTRACE_PLAN_H
#define GPUTRACE_PLAN_H

#include "engine/stages/stage.h"

/* Whether the request's stages exist, can run together, and will get what they need. */
bool plan_is_valid(const JobRequest *request);

/* Opens the stages, unless they are open. */
bool plan_open(Job *job);

/* The StageNeeds of these stages together. */
unsigned plan_needs(StageSet stages);

/* Adds a block of spans to the job. An owned block is the plan's to free, even if this fails. */
bool plan_add(Job *job, Block *block, uint32_t chunk, bool is_owned);

/* Runs the stages over the blocks that should not wait for the end of the job. */
bool plan_advance(Job *job);

/* Runs them over the rest, and writes the results to the job's connection. */
bool plan_finish(Job *job);

void plan_free(Job *job);

#endif
