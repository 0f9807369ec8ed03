/*
 * A progress bar on standard error, drawn only if that is a terminal and the work takes a while.
 */
#ifndef GPUTRACE_CLI_PROGRESS_H
#define GPUTRACE_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Progress
{
	uint64_t total_bytes; /* 0 if unknown */
	uint64_t bytes;
	bool is_wanted;
	bool is_drawn;
	int64_t next_draw;
} Progress;

Progress progress_start(uint64_t total_bytes);
void progress_advance(Progress *progress, uint64_t more_bytes, uint64_t span_count);
void progress_erase(Progress *progress);

#endif
