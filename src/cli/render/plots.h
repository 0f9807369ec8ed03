/*
 * The page's plots, each a <figure> with inline SVG that page.css colours. One that has nothing to
 * show prints nothing. None holds a name.
 */
#ifndef GPUTRACE_CLI_PLOTS_H
#define GPUTRACE_CLI_PLOTS_H

#include "cli/render/document.h"

/* A group's times, before and now. */
void plot_distributions(const Document *document, Row group);

/* A group's times, or for one that is only failing its error rate, in each recent window. */
void plot_history(const Document *document, Row group);

/* The status and cost of each recent run. */
void plot_runs(const Document *document);

#endif
