/*
 * A trace in the JSON of Jaeger's query API, which its UI opens as a file.
 */
#ifndef GPUTRACE_CLI_JAEGER_OUTPUT_H
#define GPUTRACE_CLI_JAEGER_OUTPUT_H

#include "cli/render/waterfall.h"

/* To standard output. It needs no lines. */
void write_jaeger(const Waterfall *waterfall);

#endif
