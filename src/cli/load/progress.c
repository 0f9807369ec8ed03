#include "cli/load/progress.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MICROSECONDS_BETWEEN_DRAWS 200000
#define BAR "########################"
#define BAR_WIDTH ((int) sizeof(BAR) - 1)
#define ERASE_LINE "\r\033[K"

Progress
progress_start(uint64_t total_bytes)
{
	return (Progress){.total_bytes = total_bytes,
					  .is_wanted = isatty(STDERR_FILENO) && g_strcmp0(getenv("TERM"), "dumb") != 0,
					  .next_draw = g_get_monotonic_time() + MICROSECONDS_BETWEEN_DRAWS};
}

void
progress_advance(Progress *progress, uint64_t more_bytes, uint64_t span_count)
{
	progress->bytes += more_bytes;
	if (!progress->is_wanted || g_get_monotonic_time() < progress->next_draw)
		return;
	fputs(ERASE_LINE, stderr);
	if (progress->total_bytes > 0)
	{
		/* A file may grow while it is read. */
		double done = progress->bytes < progress->total_bytes
						  ? (double) progress->bytes / (double) progress->total_bytes
						  : 1;

		fprintf(stderr, "[%-*.*s] %3d%%  ", BAR_WIDTH, (int) (done * BAR_WIDTH), BAR, (int) (done * 100));
	}
	fprintf(stderr, "%.1f MB  %" PRIu64 " spans", (double) progress->bytes / 1e6, span_count);
	fflush(stderr);
	progress->is_drawn = true;
	progress->next_draw = g_get_monotonic_time() + MICROSECONDS_BETWEEN_DRAWS;
}

void
progress_erase(Progress *progress)
{
	if (progress->is_drawn)
		fputs(ERASE_LINE, stderr);
	fflush(stderr);
	progress->is_drawn = false;
}
