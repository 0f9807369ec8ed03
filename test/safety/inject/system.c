/* Strikes the calls that gputrace itself makes to the C library, and none of PostgreSQL's or a driver's. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "plan.h"

#define EXPORTED __attribute__((visibility("default")))
#define CALLER ((uintptr_t) __builtin_return_address(0))

/* The function that this one hides. */
#define REAL(name)                                                                                           \
	({                                                                                                       \
		static void *_Atomic found;                                                                          \
		if (!found)                                                                                          \
			found = dlsym(RTLD_NEXT, #name);                                                                 \
		(__typeof__(name) *) found;                                                                          \
	})

static bool
is_engine(void)
{
	return strcmp(program_invocation_short_name, "gputrace-engine") == 0;
}

/* The program itself has no name. */
static int
holds_caller(struct dl_phdr_info *object, size_t size, void *caller)
{
	(void) size;
	if (is_engine() ? object->dlpi_name[0] != '\0' : !strstr(object->dlpi_name, "/gputrace.so"))
		return false;
	for (int i = 0; i < object->dlpi_phnum; i++)
		if (object->dlpi_phdr[i].p_type == PT_LOAD &&
			(uintptr_t) caller - object->dlpi_addr - object->dlpi_phdr[i].p_vaddr <
				object->dlpi_phdr[i].p_memsz)
			return true;
	return false;
}

/* The target is the one that this call has in the engine. */
static Action
strike_from(uintptr_t caller, Target target, const char *name)
{
	if (plan->target == TARGET_NONE)
		return ACTION_NONE;
	target = is_engine() ? target : TARGET_BACKEND;
	if (plan->target != (int) target || !dl_iterate_phdr(holds_caller, (void *) caller))
		return ACTION_NONE;
	return strike(target, name);
}

#define FALLIBLE(target, failure, type, name, parameters, ...)                                               \
	EXPORTED type name parameters                                                                            \
	{                                                                                                        \
		if (strike_from(CALLER, target, #name) == ACTION_NONE)                                               \
			return REAL(name)(__VA_ARGS__);                                                                  \
		errno = ENOMEM;                                                                                      \
		return failure;                                                                                      \
	}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */
/* clang-format off */
FALLIBLE(TARGET_ALLOCATION, NULL, void *, malloc, (size_t a), a)
FALLIBLE(TARGET_ALLOCATION, NULL, void *, calloc, (size_t a, size_t b), a, b)
FALLIBLE(TARGET_ALLOCATION, MAP_FAILED, void *, mmap, (void *a, size_t b, int c, int d, int e, off_t f), a, b, c, d, e, f)
FALLIBLE(TARGET_ALLOCATION, EAGAIN, int, pthread_create,
		 (pthread_t *a, const pthread_attr_t *b, void *(*c)(void *), void *d), a, b, c, d)
FALLIBLE(TARGET_SOCKET, -1, int, accept4, (int a, __SOCKADDR_ARG b, socklen_t *c, int d), a, b, c, d)
FALLIBLE(TARGET_SOCKET, -1, ssize_t, recvmsg, (int a, struct msghdr *b, int c), a, b, c)
FALLIBLE(TARGET_SOCKET, -1, ssize_t, sendmsg, (int a, const struct msghdr *b, int c), a, b, c)
FALLIBLE(TARGET_SOCKET, -1, int, socket, (int a, int b, int c), a, b, c)
FALLIBLE(TARGET_SOCKET, -1, int, socketpair, (int a, int b, int c, int d[2]), a, b, c, d)
FALLIBLE(TARGET_SOCKET, -1, int, connect, (int a, __CONST_SOCKADDR_ARG b, socklen_t c), a, b, c)
FALLIBLE(TARGET_SOCKET, -1, int, bind, (int a, __CONST_SOCKADDR_ARG b, socklen_t c), a, b, c)
FALLIBLE(TARGET_SOCKET, -1, int, listen, (int a, int b), a, b)
FALLIBLE(TARGET_ALLOCATION, -1, int, memfd_create, (const char *a, unsigned b), a, b)
FALLIBLE(TARGET_ALLOCATION, -1, int, ftruncate, (int a, off_t b), a, b)
FALLIBLE(TARGET_ALLOCATION, -1, int, fallocate, (int a, int b, off_t c, off_t d), a, b, c, d)
FALLIBLE(TARGET_ALLOCATION, ENOMEM, int, posix_spawn,
		 (pid_t *a, const char *b, const posix_spawn_file_actions_t *c, const posix_spawnattr_t *d, char *const e[],
		  char *const f[]), a, b, c, d, e, f)
/* clang-format on */

/* The engine's heartbeat never waits. It is spared, since it comes at any time and would take the strikes. */
EXPORTED ssize_t
recv(int socket, void *bytes, size_t size, int flags)
{
	if (flags & MSG_DONTWAIT || strike_from(CALLER, TARGET_SOCKET, "recv") == ACTION_NONE)
		return REAL(recv)(socket, bytes, size, flags);
	errno = ENOMEM;
	return -1;
}

EXPORTED ssize_t
send(int socket, const void *bytes, size_t size, int flags)
{
	static _Thread_local bool was_cut;
	Action action = ACTION_FAIL;

	if (!was_cut)
		action = flags & MSG_DONTWAIT ? ACTION_NONE : strike_from(CALLER, TARGET_SOCKET, "send");
	was_cut = action == ACTION_CUT;
	if (action != ACTION_FAIL)
		return REAL(send)(socket, bytes, was_cut ? size / 2 : size, flags);
	errno = ENOMEM;
	return -1;
}

EXPORTED int
clock_gettime(clockid_t clock, struct timespec *now)
{
	int status = REAL(clock_gettime)(clock, now);

	if (plan->skipped_seconds > 0 && is_engine() && dl_iterate_phdr(holds_caller, (void *) CALLER))
		now->tv_sec += plan->skipped_seconds;
	return status;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
