/*
 * Starts the engine when a backend finds none.
 *
 * A background worker does the starting, and stays as the engine's parent. It holds a lock on a file,
 * so there is only one, and notes in that file how the last engine ended.
 */
#ifndef GPUTRACE_LAUNCHER_H
#define GPUTRACE_LAUNCHER_H

#include "pg/support/pg.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "datatype/timestamp.h"

/* Backups skip this folder, and start-up clears the files in it that have this prefix. */
#define ENGINE_LOCK_FOLDER "base/pgsql_tmp"
#define ENGINE_LOCK_FILE ENGINE_LOCK_FOLDER "/pgsql_tmp.gputrace.lock"

/*
 * Backups skip what is in this one too. A crash leaves the socket behind, and pg_rewind, which does not see
 * sockets, would fail to remove the other folder.
 */
#define ENGINE_SOCKET_FOLDER "pg_stat_tmp"
#define ENGINE_SOCKET ENGINE_SOCKET_FOLDER "/gputrace.sock"

static const struct sockaddr_un engine_address = {.sun_family = AF_UNIX, .sun_path = ENGINE_SOCKET};

/* The lock file's content. After an upgrade, one build writes it and another reads it, so it cannot change.
 */
typedef struct EngineHistory
{
	uint64 starts;
	uint64 failed_starts; /* in a row */
	TimestampTz retry_at;
	char ending[MAX_MESSAGE_BYTES];
} EngineHistory;

_Static_assert(sizeof(EngineHistory) == 536, "the lock file must keep the layout of 0.1.0");

PGDLLEXPORT void gputrace_launcher_main(Datum unused);

/* Connects a new, non-blocking socket to the engine, starting that if need be. */
void engine_connect(int socket);

/* Sleeps, but honours cancel. */
void sleep_interruptibly(long milliseconds);

#endif
