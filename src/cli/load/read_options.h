/*
 * The options that say how to read trace files, for every command that reads them.
 */
#ifndef GPUTRACE_CLI_READ_OPTIONS_H
#define GPUTRACE_CLI_READ_OPTIONS_H

#include "cli/formats/reading.h"
#include "cli/options.h"

OptionGroup read_option_group(ReadOptions *options);

#endif
