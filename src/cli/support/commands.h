/*
 * The subcommands. Each takes its arguments, its own name first, and returns the exit status. If it
 * fills the Failure, main prints it.
 */
#ifndef GPUTRACE_CLI_COMMANDS_H
#define GPUTRACE_CLI_COMMANDS_H

#include "cli/support/terminal.h"

int load_command(int argc, char **argv, Failure *failure);
int receive_command(int argc, char **argv, Failure *failure);
int check_command(int argc, char **argv, Failure *failure);
int report_command(int argc, char **argv, Failure *failure);
int trace_command(int argc, char **argv, Failure *failure);
int watch_command(int argc, char **argv, Failure *failure);

#endif
