/*
 * gputrace-engine: runs every connection's jobs, so that no driver is ever loaded into a PostgreSQL process.
 *
 * A background worker starts it, with a listening socket and a lifeline. It writes a byte to the lifeline
 * while it is well, and leaves when the lifeline closes. It exits only with 0 or 1: a postmaster that is PID
 * 1 takes anything else from an orphan for a crash.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/plan/registry.h"
#include "engine/support/pool.h"
#include "engine/server/session.h"
#include "engine/support/watchdog.h"

#define TICK_MS 500
#define IDLE_SLAB_MS 30000
#define IDLE_HEAP_MS (4 * TICK_MS)

/* Time for the last jobs to send their results or errors, before the engine leaves. */
#define LAST_WORDS_MS 1000

static void
leave_at_once(int signal_number)
{
	(void) signal_number;
	_exit(EXIT_SUCCESS);
}

static void
prepare_process(void)
{
	struct rlimit files;
	int oom_score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	/* If the host runs out of memory, losing the engine costs a few calls; losing a backend restarts them
	 * all. */
	if (oom_score >= 0)
	{
		if (write(oom_score, "1000", 4) < 0)
			engine_log("could not raise oom_score_adj (error %d)", errno);
		close(oom_score);
	}
	closefrom(ENGINE_LIFELINE_FD + 1);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
	{
		files.rlim_cur = files.rlim_max;
		(void) setrlimit(RLIMIT_NOFILE, &files);
	}
	(void) signal(SIGPIPE, SIG_IGN);
	(void) signal(SIGHUP, SIG_IGN);
	(void) signal(SIGINT, leave_at_once);
	(void) signal(SIGTERM, leave_at_once);
	(void) signal(SIGQUIT, leave_at_once);
}

static void *
session_main(void *socket)
{
	session_serve((int) (intptr_t) socket);
	return NULL;
}

static void
accept_backend(void)
{
	int socket = accept4(ENGINE_LISTENER_FD, NULL, NULL, SOCK_CLOEXEC);

	/* With no descriptor to spare, the listener stays ready and this would spin. */
	if (socket < 0 && (errno == EMFILE || errno == ENFILE))
		(void) poll(NULL, 0, 10);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the argument is never used as a pointer */
	if (socket >= 0 && !thread_start(session_main, (void *) (intptr_t) socket))
	{
		engine_log("%s", last_failure()->message);
		close(socket);
	}
}

static bool
is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_mtime == b->st_mtime && a->st_size == b->st_size;
}

/* Gives back to the host what jobs have freed: slabs once they are idle, and the rest once the engine is. */
static void
trim_memory(void)
{
	static uint64_t jobs_seen;
	static int idle_ms;
	bool has_trimmed = false;

	while (arenas_trim(NULL, IDLE_SLAB_MS))
		has_trimmed = true;
	idle_ms = jobs_count() > 0 || jobs_begun() != jobs_seen ? 0 : MIN(idle_ms, IDLE_HEAP_MS) + TICK_MS;
	jobs_seen = jobs_begun();
	if (has_trimmed || idle_ms == IDLE_HEAP_MS)
		malloc_trim(0);
}

/* Does what may call the driver, and so may hang, away from the thread that has to notice. */
static void *
housekeeper_main(void *program)
{
	struct stat started = {0};
	struct stat installed;
	bool is_outdated = false;

	(void) stat(program, &started);
	while (!is_outdated || !jobs_close_if_idle())
	{
		(void) poll(NULL, 0, TICK_MS);
		trim_memory();
		is_outdated = sessions_saw_newer_backend() ||
					  (stat(program, &installed) == 0 && !is_same_file(&started, &installed));
	}
	engine_log("leaving, because a new build is installed");

	/* A job's last reply is sent after it has ended. */
	(void) poll(NULL, 0, LAST_WORDS_MS);
	_exit(EXIT_SUCCESS);
}

static int
serve(void)
{
	double beat_at_ms = 0;
	double lost_at_ms = 0;

	for (;;)
	{
		/* With a lost device, new backends are left in the queue: they will find the next engine. */
		struct pollfd watched[] = {{ENGINE_LIFELINE_FD, POLLIN, 0},
								   {watchdog_device_is_lost() ? -1 : ENGINE_LISTENER_FD, POLLIN, 0}};

		if (poll(watched, LENGTH_OF(watched), watchdog_device_is_lost() ? 10 : TICK_MS) > 0 &&
			watched[0].revents)
			return EXIT_SUCCESS;
		if (watchdog_sees_hang())
		{
			engine_log("leaving, because a call to the Vulkan driver has not returned");
			return EXIT_FAILURE;
		}
		if (watchdog_device_is_lost())
		{
			lost_at_ms = lost_at_ms > 0 ? lost_at_ms : clock_ms();
			if (clock_ms() - lost_at_ms > (jobs_count() > 0 ? LAST_WORDS_MS : 10))
			{
				engine_log("leaving, because the device was lost");
				return EXIT_FAILURE;
			}
		}
		else if (watched[1].revents)
			accept_backend();
		if (clock_ms() - beat_at_ms >= TICK_MS)
		{
			beat_at_ms = clock_ms();
			(void) send(ENGINE_LIFELINE_FD, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
		}
	}
}

int
main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "--version") == 0)
		return puts("gputrace-engine " GPUTRACE_VERSION) < 0;
	if (argc != 3 || strcmp(argv[1], "--restarts") != 0 || fcntl(ENGINE_LIFELINE_FD, F_GETFD) < 0)
	{
		engine_log("PostgreSQL starts this program when gputrace is first used; it is not run by hand");
		return EXIT_FAILURE;
	}
	prepare_process();
	sessions_init(strtoull(argv[2], NULL, 10));
	if (!thread_start(housekeeper_main, argv[0]))
	{
		engine_log("%s", last_failure()->message);
		return EXIT_FAILURE;
	}

	/* Not exit(): a driver's exit handlers would free what other threads are still using. */
	_exit(serve());
}
