/* Makes the masks of many chunks in one submission. A chunk's tests are added first, and then the chunk. */
#ifndef GPUTRACE_MASK_MAKER_H
#define GPUTRACE_MASK_MAKER_H

#include "engine/stages/job.h"
#include "engine/store/mask_column.h"

/* A condition, with the values that it lists. */
typedef struct ListedCondition
{
	MaskCondition head;
	TextList values;
} ListedCondition;

/* It starts as all zeroes. */
typedef struct MaskMaker
{
	/* Until they are run, tests and tasks refer to sets and tests by their offsets in these. */
	Vector sets;       /* words */
	Vector tests;      /* MaskTests */
	Vector tasks;      /* MaskTasks */
	Vector chunks;     /* the numbers of those that the tasks are of */
	size_t first_test; /* of the chunk that comes next */
	Mirror uploaded;
	Mirror counts;
} MaskMaker;

/* The columns must live until mask_maker_run(). */
bool mask_maker_test_values(MaskMaker *maker, const MaskColumn *column, const ListedCondition *condition);
bool mask_maker_test_times(MaskMaker *maker, const MaskColumn *column, const ChunkName *name);

bool mask_maker_add_chunk(Job *job, MaskMaker *maker, const MaskedChunk *chunk);
bool mask_maker_run(Job *job, MaskMaker *maker);
void mask_maker_free(MaskMaker *maker);

#endif
