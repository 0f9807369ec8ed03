/* The background worker's side. */
#include "pg/client/launcher.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/fd.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "pg/support/library.h"

/*
 * The engine writes to its lifeline socket twice a second. Silence is counted in waits and not by the clock,
 * so that a machine which was suspended does not kill a healthy engine on waking.
 */
#define WAIT_MS 500
#define MAX_SILENT_WAITS 10

/* An engine that crashes this young counts as not having started. */
#define YOUNG_MS 5000
#define FREE_FAILED_STARTS 2
#define FIRST_BACK_OFF_MS 250
#define MAX_BACK_OFF_DOUBLINGS 7

static volatile pid_t engine_pid;
static int lock_file = -1;
static EngineHistory history;

/*
 * Kills the engine and collects its status. It must not be left an orphan: a postmaster that is PID 1 would
 * inherit it, and take its death by a signal for the crash of a backend.
 */
static int
reap_engine(void)
{
	int status = 0;

	if (engine_pid > 0)
	{
		kill(engine_pid, SIGKILL);
		while (waitpid(engine_pid, &status, 0) < 0 && errno == EINTR)
			;
	}
	engine_pid = 0;
	return status;
}

static void
reap_at_exit(int code, Datum unused)
{
	reap_engine();
	unlink(ENGINE_SOCKET);
}

static void
reap_and_quit(SIGNAL_ARGS)
{
	reap_engine();
	_exit(2);
}

static bool
take_lock(void)
{
	struct flock lock = {.l_type = F_WRLCK};

	(void) MakePGDirectory(ENGINE_LOCK_FOLDER);
	(void) MakePGDirectory(ENGINE_SOCKET_FOLDER);
	lock_file = BasicOpenFile(ENGINE_LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC);
	if (lock_file < 0)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not open file \"%s\": %m", ENGINE_LOCK_FILE));
	if (fcntl(lock_file, F_SETLK, &lock) != 0)
		return false;
	if (pread(lock_file, &history, sizeof(history), 0) != sizeof(history))
		history = (EngineHistory){0};
	return true;
}

static void
save_history(void)
{
	if (pwrite(lock_file, &history, sizeof(history), 0) != sizeof(history))
		ereport(LOG, errcode_for_file_access(), errmsg("could not write file \"%s\": %m", ENGINE_LOCK_FILE));
}

static void
note_ending(bool has_started, const char *ending)
{
	ereport(LOG, errmsg("gputrace engine stopped"), errdetail("%s", ending));
	strlcpy(history.ending, ending, sizeof(history.ending));
	history.failed_starts = has_started ? 0 : history.failed_starts + 1;
	history.retry_at = 0;
	if (history.failed_starts > FREE_FAILED_STARTS)
	{
		uint64 doublings = Min(history.failed_starts - FREE_FAILED_STARTS - 1, MAX_BACK_OFF_DOUBLINGS);

		history.retry_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), FIRST_BACK_OFF_MS << doublings);
	}
	save_history();
}

/* Renumbers a descriptor above those that the engine expects, so that setting one up cannot close another. */
static int
moved_up(int file)
{
	int moved = fcntl(file, F_DUPFD_CLOEXEC, ENGINE_LIFELINE_FD + 1);

	close(file);
	return moved;
}

/* Returns an error number, or 0. */
static int
spawn(char *program, int listener, int lifeline)
{
	char *arguments[] = {program, "--restarts", psprintf(UINT64_FORMAT, history.starts), NULL};
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t signals;
	sigset_t blocked;
	pid_t pid = 0;

	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, listener, ENGINE_LISTENER_FD);
	posix_spawn_file_actions_adddup2(&files, lifeline, ENGINE_LIFELINE_FD);

	/* The postmaster signals a worker's whole process group. */
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes,
							 POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);

	/* Signals wait until engine_pid is set, or a handler could exit without killing the new engine. */
	sigprocmask(SIG_BLOCK, &signals, &blocked);

	int error = posix_spawn(&pid, program, &files, &attributes, arguments, environ);

	engine_pid = error == 0 ? pid : 0;
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	return error;
}

/* Returns NULL, or why not; the process then ends, which closes what was opened. */
static const char *
start_engine(int *lifeline)
{
	char *program = psprintf("%s/gputrace-engine", library_folder());
	int listener = moved_up(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0));
	int ends[2];

	unlink(ENGINE_SOCKET);
	if (listener < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 ||
		bind(listener, (const struct sockaddr *) &engine_address, sizeof(engine_address)) != 0 ||
		listen(listener, SOMAXCONN) != 0)
		return psprintf("Its socket \"%s\" could not be made: %m.", ENGINE_SOCKET);
	*lifeline = ends[0];
	ends[1] = moved_up(ends[1]);

	int error = spawn(program, listener, ends[1]);

	close(listener);
	close(ends[1]);
	return error == 0 ? NULL : psprintf("The program \"%s\" could not be run: %s.", program, strerror(error));
}

/* Returns when the engine has gone, or has fallen silent. */
static void
watch_engine(int lifeline, bool *has_beaten, bool *is_silent)
{
	for (int silent_waits = 0; silent_waits < MAX_SILENT_WAITS;)
	{
		int events =
			WaitLatchOrSocket(MyLatch, WL_LATCH_SET | WL_SOCKET_READABLE | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
							  lifeline, WAIT_MS, PG_WAIT_EXTENSION);
		char beats[64];

		ResetLatch(MyLatch);

		/* DROP DATABASE waits until every process has done this. */
		CHECK_FOR_INTERRUPTS();
		if (ShutdownRequestPending)
			proc_exit(0);
		if (events & WL_SOCKET_READABLE)
		{
			if (recv(lifeline, beats, sizeof(beats), MSG_DONTWAIT) <= 0)
				return;
			*has_beaten = true;
			silent_waits = 0;
		}
		else if (events & WL_TIMEOUT)
			silent_waits++;
	}
	*is_silent = true;
}

static void
run_engine(void)
{
	TimestampTz started = GetCurrentTimestamp();
	int lifeline = -1;
	const char *failure = start_engine(&lifeline);
	bool has_beaten = false;
	bool is_silent = false;

	if (failure)
	{
		note_ending(false, failure);
		return;
	}
	history.starts++;
	save_history();
	watch_engine(lifeline, &has_beaten, &is_silent);

	int status = reap_engine();
	bool is_young = !TimestampDifferenceExceeds(started, GetCurrentTimestamp(), YOUNG_MS);

	if (is_silent)
		note_ending(has_beaten, "It stopped responding, and was killed.");
	else if (WIFSIGNALED(status))
		note_ending(
			WTERMSIG(status) == SIGKILL || !is_young,
			psprintf("It was ended by signal %d: %s.", WTERMSIG(status), pg_strsignal(WTERMSIG(status))));
	else
		note_ending(has_beaten || WEXITSTATUS(status) == 0,
					psprintf("It left with exit code %d.", WEXITSTATUS(status)));
}

void
gputrace_launcher_main(Datum unused)
{
	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	pqsignal(SIGQUIT, reap_and_quit);
	BackgroundWorkerUnblockSignals();
	if (take_lock() && GetCurrentTimestamp() >= history.retry_at)
	{
		/*
		 * It connects to no database. This makes pg_stat_activity show it, and pg_terminate_backend() end it.
		 */
		BackgroundWorkerInitializeConnection(NULL, NULL, 0);
		before_shmem_exit(reap_at_exit, 0);
		run_engine();
	}
	proc_exit(0);
}
