/*
 * Ctrl-C, SIGTERM and SIGHUP. The first cancels the server's query and is noted, so that a command can
 * undo its work and say so; a second of the same kind ends the program at once.
 */
#ifndef GPUTRACE_CLI_INTERRUPT_H
#define GPUTRACE_CLI_INTERRUPT_H

#include <libpq-fe.h>

#include "ingest/base/failure.h"

/* Call it again after PQreset, in the thread that gets the signals. */
void interrupt_watch(PGconn *connection);

bool interrupt_is_noted(void);

/* Fails if a signal has come. */
bool interrupt_check(Failure *failure);

/* Dies of the signal, if one came, so that a calling shell stops too. */
void interrupt_exit_if_noted(void);

#endif
