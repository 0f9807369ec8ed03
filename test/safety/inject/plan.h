/*
 * Faults for an unchanged build of gputrace. system.c is preloaded into a test's server, and vulkan.c stands
 * in for its Vulkan loader. Both follow a plan in the file that FAULT_PLAN names, which Faults.pm writes.
 */
#ifndef GPUTRACE_TEST_PLAN_H
#define GPUTRACE_TEST_PLAN_H

#include <stdatomic.h>
#include <stdbool.h>

typedef enum Target
{
	TARGET_NONE,
	TARGET_ALLOCATION, /* the engine's own: memory and threads */
	TARGET_SOCKET,     /* the engine's */
	TARGET_BACKEND,    /* the library's sockets and shared memory, and its starting the engine */
	TARGET_VULKAN
} Target;

typedef enum Action
{
	ACTION_NONE,
	ACTION_FAIL,
	ACTION_CUT,  /* a send is cut in half, and the next one fails */
	ACTION_LOSE, /* the device */
	ACTION_HANG,
	ACTION_KILL,
	ACTION_STOP,
	ACTION_CRASH
} Action;

/* What the Vulkan device passes for. */
typedef enum Disguise
{
	DISGUISE_DISCRETE,
	DISGUISE_INTEGRATED,
	DISGUISE_QUEUE_FAMILIES, /* it has several, of which one is for compute alone */
	DISGUISE_NOT_COHERENT,   /* the only memory that the host caches must be flushed and invalidated */
	DISGUISE_MISCOMPUTING    /* its dispatches can be struck */
} Disguise;

#define CALL_NAME_BYTES 32

typedef struct Plan
{
	atomic_int target;
	atomic_int action;
	atomic_int countdown; /* the call that takes it to 0 is struck */
	atomic_int lasts;     /* whether all later ones are too */
	atomic_int strikes;
	char only[CALL_NAME_BYTES]; /* the one function that counts, unless it is empty */
	atomic_int skipped_seconds; /* by the engine's clock, so that no test has to wait for it */
	atomic_int disguise;
} Plan;

extern Plan *plan;

/* Counts a call. Returns what the caller must do to it, having itself done what needs no help. */
Action strike(Target target, const char *name);

#endif
