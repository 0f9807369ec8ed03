/*
 * The operands that name spans: each a table, a query, or what "gputrace load" reads.
 */
#ifndef GPUTRACE_CLI_OPERANDS_H
#define GPUTRACE_CLI_OPERANDS_H

#include "cli/load/read_options.h"
#include "cli/support/connection.h"

/*
 * Begins the transaction that holds the whole command, loads the files, and gives a source for each word. The
 * baseline's word may be NULL, and its source then is too.
 *
 * The caller must never commit: a connection pool may hand the session to another client after any
 * transaction, and that client must not find our tables.
 */
bool operands_open(PGconn *connection, const char *current_word, const char *baseline_word,
				   const ReadOptions *read, const char **current, const char **baseline, Failure *failure);

#endif
