/*
 * A stage is one step of a job. The plan calls a job's stages in the order of FOR_EACH_STAGE, under the job's
 * lock, and each callback may be NULL:
 *
 *   open                  once, when the job's groups and bounds have all arrived
 *   admit                 for each block of spans, as it arrives
 *   record, then collect  for each batch: every stage records, the batch runs, and every stage collects
 *   consume               for many blocks at once, which the stage cuts into batches itself
 *   finish                once, to write the results
 *   close                 once, also after a failure, and then perhaps without open
 *
 * A stage passes columns on to later ones in the Batch. For anything else, its header has a function to call.
 */
#ifndef GPUTRACE_STAGE_H
#define GPUTRACE_STAGE_H

#include "engine/stages/batch.h"

typedef enum StageNeeds
{
	NEEDS_SPANS = 1 << 0,
	NEEDS_TIMES = 1 << 1,
	NEEDS_MARKS = 1 << 2,         /* of every span, so scoring may skip none */
	NEEDS_MARKS_ON_HOST = 1 << 3, /* in memory that the host can read */
	NEEDS_NO_DELAY = 1 << 4,      /* the backend expects a block's results with the reply to that block */
	NEEDS_HELD_BLOCKS = 1 << 5    /* streamed blocks are kept on the device until consume has had them */
} StageNeeds;

typedef struct StageType
{
	StageSet after;    /* the stages that a job must have for this one to work */
	unsigned needs;    /* StageNeeds */
	size_t state_size; /* the plan allocates this much, zeroed, and passes it to the callbacks */

	bool (*open)(Job *job, void *state);
	bool (*admit)(Job *job, void *state, const Block *block);

	/* The most spans that the stage can take in one batch. Only stages that have this cause batches to run.
	 */
	uint32_t (*batch_limit)(const Job *job);
	bool (*record)(Job *job, void *state, Batch *batch);
	bool (*collect)(Job *job, void *state, const Batch *batch);

	/* Works through job->blocks, which are dropped afterwards. */
	bool (*consume)(Job *job, void *state, bool is_last);
	bool (*finish)(Job *job, void *state);
	void (*close)(void *state);
} StageType;

#define DECLARE_STAGE(constant, name) extern const StageType name##_stage;
FOR_EACH_STAGE(DECLARE_STAGE)

#endif
