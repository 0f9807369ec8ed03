/* Takes in a job's filters and windows, and the columns that they need. See core/protocol/masks.h. */
#ifndef GPUTRACE_MASK_INPUT_H
#define GPUTRACE_MASK_INPUT_H

#include "engine/plan/mask_maker.h"

/* It starts as all zeroes. */
typedef struct MaskInput
{
	Vector request; /* the bytes of the latest REQUEST_MASKS, in which the conditions' values lie */
	MasksRequest head;
	ListedCondition conditions[MAX_CONDITIONS];
	uint32_t taken; /* how many of its columns the job has so far */

	Vector received;  /* the bytes of the next column so far */
	Vector held;      /* the columns that the maker has yet to read */
	bool owns_column; /* one of those had no room in the cache */
	MaskMaker maker;
} MaskInput;

/* Each handles the request that job->connection has just received, and needs the job's lock. */
bool mask_input_masks(Job *job, MaskInput *input, Progress *progress);
bool mask_input_column(Job *job, MaskInput *input, Progress *progress);

void mask_input_free(MaskInput *input);

#endif
