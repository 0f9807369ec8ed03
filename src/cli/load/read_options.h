/*
 * The options that say how to read trace files, for every command that reads them.
 */
#ifndef GPUTRACE_CLI_READ_OPTIONS_H
#define GPUTRACE_CLI_READ_OPTIONS_H

#include "ingest/span/reading.h"
#include "cli/support/options.h"

OptionGroup read_option_group(ReadOptions *options);

#endif
