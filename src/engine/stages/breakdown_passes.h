/* Runs the breakdown kernel over some tasks, in batches. It runs within scratch_run(). */
#ifndef GPUTRACE_BREAKDOWN_PASSES_H
#define GPUTRACE_BREAKDOWN_PASSES_H

#include "engine/stages/breakdown_index.h"

/* The buffers are kept from one question to the next. It starts as all zeroes, but for its index. */
typedef struct Passes
{
	const BreakdownIndex *index;
	BreakdownArguments arguments; /* the caller sets all but the addresses of tasks, parts and tables */
	Mirror columns;
	Mirror exclusions;
	Mirror tasks;
	Mirror tables;
	Vector planned; /* BreakdownTasks */
} Passes;

/* How many words of tables one run should have at most. */
size_t passes_table_words(const Passes *passes);

/* Plans the tasks of a group's spans from one standing up to another. */
void passes_plan(Passes *passes, const IndexedGroup *group, Standing first, Standing end, uint64_t table,
				 Yardstick yardstick);

/* Runs what is planned. Returns the tables, which last until the next run. */
const uint64_t *passes_run(Passes *passes, size_t table_words);

void passes_free(Passes *passes);

#endif
