/*
 * An executor is what runs kernels: a Vulkan device or the processor. It offers two kinds of memory, and a
 * way to run a list of commands. Executors are opened on first use, shared by all jobs, and never closed.
 */
#ifndef GPUTRACE_EXECUTOR_H
#define GPUTRACE_EXECUTOR_H

#include "engine/executor/arena.h"

/* Each is a file in shaders/, a function in cpu/ and a test in vulkan/self_test.c. */
#define FOR_EACH_KERNEL(X)                                                                                   \
	X(KERNEL_SCORE, score)                                                                                   \
	X(KERNEL_CUTOFF, cutoff)                                                                                 \
	X(KERNEL_SELECT, select)                                                                                 \
	X(KERNEL_GROUP_SCORE, group_score)                                                                       \
	X(KERNEL_HISTOGRAM, histogram)                                                                           \
	X(KERNEL_AGGREGATE, aggregate)                                                                           \
	X(KERNEL_TIMELINE, timeline)                                                                             \
	X(KERNEL_PLACE, place)                                                                                   \
	X(KERNEL_DRAIN, drain)                                                                                   \
	X(KERNEL_COMPARE, compare)                                                                               \
	X(KERNEL_MASK, mask)                                                                                     \
	X(KERNEL_COMPACT, compact)                                                                               \
	X(KERNEL_PROFILE_SPANS, profile_spans)                                                                   \
	X(KERNEL_PROFILE_TALLIES, profile_tallies)                                                               \
	X(KERNEL_PROFILE_EVEN_SPANS, profile_even_spans)                                                         \
	X(KERNEL_PROFILE_EVEN_TALLIES, profile_even_tallies)                                                     \
	X(KERNEL_BREAKDOWN, breakdown)

#define KERNEL_CONSTANT(constant, name) constant,

typedef enum Kernel
{
	FOR_EACH_KERNEL(KERNEL_CONSTANT) KERNEL_COUNT
} Kernel;

typedef union KernelArguments
{
	uint64_t tiles;
	ScoreArguments score;
	CutoffArguments cutoff;
	SelectArguments select;
	GroupScoreArguments group_score;
	HistogramArguments histogram;
	CellArguments cells;
	CompareArguments compare;
	MaskArguments mask;
	CompactArguments compact;
	ProfileArguments profile;
	BreakdownArguments breakdown;
} KernelArguments;

typedef enum CommandType
{
	COMMAND_ZERO,
	COMMAND_COPY,
	COMMAND_PASS
} CommandType;

/* A command sees all that earlier ones wrote, unless it is marked as independent of the one before. */
typedef struct Command
{
	CommandType type;
	bool is_independent;

	const Buffer *to;
	const Buffer *from;
	size_t size; /* a multiple of four */

	Kernel kernel;
	uint32_t workgroups;
	KernelArguments arguments;
} Command;

typedef struct Executor Executor;

struct Executor
{
	ExecutorChoice kind;
	const char *name;
	Arena *device;  /* where kernels work fastest */
	Arena *shared;  /* what the host can reach too; the same arena if that is no slower */
	Arena *staging; /* like shared, but for copies alone; needed only if shared is not the device's arena */

	/*
	 * How many spans it scores in a few milliseconds, which is the longest that a job may keep another
	 * waiting.
	 */
	uint32_t (*batch_spans)(const Executor *executor);

	/* Returns when the commands are done, or failed with none still running. Any thread may call it. */
	bool (*run)(Executor *executor, const Command *commands, size_t count);
};

#endif
