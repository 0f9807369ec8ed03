/* A backend's side of launcher.h: it connects to the engine, and asks for a launcher if none is running. */
#include "pg/client/launcher.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "postmaster/bgworker.h"
#include "storage/fd.h"
#include "storage/latch.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "pg/support/library.h"

#define RETRY_MS 2
#define MAX_START_MS 30000

/* Concurrent first calls each take a worker slot for a moment. */
#define MAX_SLOT_WAIT_MS 1000

void
sleep_interruptibly(long milliseconds)
{
	(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, milliseconds,
					 PG_WAIT_EXTENSION);
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
}

/* Returns whether a launcher holds the lock. */
static bool
read_history(EngineHistory *history)
{
	int file = OpenTransientFile(ENGINE_LOCK_FILE, O_RDONLY);
	struct flock lock = {.l_type = F_RDLCK};
	bool is_locked = file >= 0 && fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;

	if (file < 0 || read(file, history, sizeof(*history)) != sizeof(*history))
		*history = (EngineHistory){0};
	history->ending[sizeof(history->ending) - 1] = '\0';
	if (file >= 0)
		CloseTransientFile(file);
	return is_locked;
}

static BackgroundWorkerHandle *
register_launcher(void)
{
	BackgroundWorker worker = {.bgw_name = "gputrace launcher",
							   .bgw_type = "gputrace launcher",
							   .bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
							   .bgw_start_time = BgWorkerStart_ConsistentState,
							   .bgw_restart_time = BGW_NEVER_RESTART,
							   .bgw_function_name = "gputrace_launcher_main"};
	BackgroundWorkerHandle *handle = NULL;

	strlcpy(worker.bgw_library_name, library_name(sizeof(worker.bgw_library_name)),
			sizeof(worker.bgw_library_name));
	return RegisterDynamicBackgroundWorker(&worker, &handle) ? handle : NULL;
}

static bool
is_running(BackgroundWorkerHandle *launcher)
{
	pid_t pid;

	return launcher && GetBackgroundWorkerPid(launcher, &pid) != BGWH_STOPPED;
}

static bool
try_connect(int socket)
{
	if (connect(socket, (const struct sockaddr *) &engine_address, sizeof(engine_address)) == 0)
		return true;
	if (errno != ENOENT && errno != ECONNREFUSED && errno != EAGAIN && errno != EINTR)
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
				errmsg("could not connect to the gputrace engine at \"%s\": %m", ENGINE_SOCKET));
	return false;
}

void
engine_connect(int socket)
{
	TimestampTz began = GetCurrentTimestamp();
	TimestampTz had_hope = began;
	BackgroundWorkerHandle *launcher = NULL;
	EngineHistory history;

	for (; !try_connect(socket); sleep_interruptibly(RETRY_MS))
	{
		TimestampTz now = GetCurrentTimestamp();

		if (TimestampDifferenceExceeds(began, now, MAX_START_MS))
			ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
					errmsg("the gputrace engine did not start within %d seconds", MAX_START_MS / 1000),
					errhint("The server's log may say why."));
		if (is_running(launcher) || read_history(&history))
		{
			had_hope = now;
			continue;
		}
		if (now < history.retry_at)
			ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE), errmsg("the gputrace engine could not start"),
					errdetail("%s", history.ending),
					errhint("A call after %ld ms will try again. The server's log may say more.",
							TimestampDifferenceMilliseconds(now, history.retry_at)));
		launcher = register_launcher();
		if (!launcher && TimestampDifferenceExceeds(had_hope, now, MAX_SLOT_WAIT_MS))
			ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
					errmsg("the gputrace engine could not start, because no background worker is free"),
					errhint("It needs one for as long as it runs. Raise max_worker_processes."));
	}
}
