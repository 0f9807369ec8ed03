/*
 * What the program says. Names and values come from files, so control characters in them are shown
 * as escapes and never reach the terminal.
 */
#ifndef GPUTRACE_CLI_TERMINAL_H
#define GPUTRACE_CLI_TERMINAL_H

#include <stdio.h>

#include "ingest/base/failure.h"

/* The exit status after a failure, as in grep and diff. */
#define EXIT_TROUBLE 2

/* A copy with \x1b and the like for control characters and invalid UTF-8. The caller frees it. */
char *escape_controls(const char *text);

/* Prints the text so escaped. */
void print_safely(FILE *to, const char *text);

/* To standard error: "gputrace: warning: text". */
void print_message(const char *level, const char *text);
void print_failure(const Failure *failure);

#endif
