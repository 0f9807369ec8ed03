/*
 * Fill a zeroed Document from the database, through the extension's public interface alone. The
 * Document borrows the strings that they are given, and the caller frees it whether or not they succeed.
 */
#ifndef GPUTRACE_CLI_READERS_H
#define GPUTRACE_CLI_READERS_H

#include "cli/render/document.h"

/* The arguments of gputrace_regressions, as the user typed them. NULL leaves the default. */
typedef struct Comparison
{
	const char *current;
	const char *baseline;
	const char *drift;
	const char *threshold;
	const char *noise_floor;
	const char *measure;
} Comparison;

bool read_comparison(Document *document, const Extension *extension, const Comparison *comparison,
					 bool wants_plots, Failure *failure);

/* The run of the window that holds a time, or with NULL the latest. */
bool read_run(Document *document, const Extension *extension, const char *report, const char *at,
			  bool wants_plots, Failure *failure);

#endif
