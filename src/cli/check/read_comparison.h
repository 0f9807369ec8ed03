/*
 * Compares two sources of spans in the database, and fills a Document with the result.
 * The Document starts zeroed and borrows the strings given. The caller frees it, also after a failure.
 */
#ifndef GPUTRACE_CLI_READ_COMPARISON_H
#define GPUTRACE_CLI_READ_COMPARISON_H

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

#endif
