/*
 * Fills a Document with a stored run of a scheduled report.
 * The Document starts zeroed and borrows the strings given. The caller frees it, also after a failure.
 */
#ifndef GPUTRACE_CLI_READ_RUN_H
#define GPUTRACE_CLI_READ_RUN_H

#include "cli/render/document.h"

/* The run of the window that holds a time, or with NULL the latest. */
bool read_run(Document *document, const Extension *extension, const char *report, const char *at,
			  bool wants_plots, Failure *failure);

#endif
