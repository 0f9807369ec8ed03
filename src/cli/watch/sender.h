/*
 * Sends one destination its messages. Each sender has a thread and a connection to itself, so that neither
 * a long report nor another destination's trouble holds it up. The queue is in the database:
 * sql/install/92-watch-messages.sql.
 */
#ifndef GPUTRACE_CLI_SENDER_H
#define GPUTRACE_CLI_SENDER_H

#include "cli/watch/destination.h"

typedef struct Sender Sender;

/*
 * Makes the destination known to the database, so that it is owed all that happens from now on. Its own
 * connection is made like the model. The destination and trace_url must outlast it. NULL on failure.
 */
Sender *sender_open(const Destination *destination, const char *trace_url, PGconn *model, Failure *failure);

/* Starts the thread. It looks for messages every interval_ms until a signal comes, and then ends after the
 * request at hand; or, if that is 0, sends what there is and ends. */
void sender_start(Sender *sender, int interval_ms);

/* Has it look now, unless it is waiting for its destination to recover. */
void sender_wake(Sender *sender);

/* Waits for its end, and frees it. Returns whether its last round left nothing unsent. */
bool sender_finish(Sender *sender);

#endif
