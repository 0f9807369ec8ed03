#include "engine/support/scratch.h"

#include <setjmp.h>
#include <stdlib.h>
#include <sys/auxv.h>

static _Thread_local jmp_buf *escape;
static _Thread_local const atomic_bool *dropped;

void
scratch_fail(void)
{
	longjmp(*escape, 1);
}

static void *
allocate(void *context, size_t size)
{
	ScratchLink *head = context;
	ScratchLink *link =
		head->source->allocate(head->source->context, MIN(size, SIZE_MAX / 2) + sizeof(*link));

	if (!link)
		scratch_fail();
	*link = (ScratchLink){head, head->after, head->source};
	head->after = link->after->before = link;
	return link + 1;
}

static void
release(void *memory)
{
	ScratchLink *link = (ScratchLink *) memory - 1;

	link->before->after = link->after;
	link->after->before = link->before;
	link->source->release(link);
}

static void
check_for_cancel(void)
{
	if (*dropped)
	{
		failure_record(ERROR_CANCELLED, "The job was dropped.");
		scratch_fail();
	}
}

/* The kernel gives each process random bytes, so the seed is the same for as long as anything is resident. */
static uint64_t
process_seed(void)
{
	unsigned long address = getauxval(AT_RANDOM);
	const uint8_t *bytes;

	memcpy((void *) &bytes, &address, sizeof(bytes));
	return load_u64(bytes + sizeof(uint64_t));
}

void
scratch_init_from(Scratch *scratch, const Allocator *source)
{
	*scratch =
		(Scratch){{{allocate, release, &scratch->allocations}, qsort_r, check_for_cancel, process_seed()},
				  {&scratch->allocations, &scratch->allocations, source}};
}

void
scratch_init(Scratch *scratch)
{
	scratch_init_from(scratch, &host_allocator);
}

bool
scratch_run(void (*work)(void *context), void *context, const atomic_bool *is_dropped)
{
	jmp_buf *const outer_escape = escape;
	const atomic_bool *const outer_dropped = dropped;
	volatile bool is_done = false;
	jmp_buf here;

	escape = &here;
	dropped = is_dropped;
	memory_open_credit();
	if (setjmp(here) == 0)
	{
		work(context);
		is_done = true;
	}
	if (!outer_escape)
		memory_close_credit();
	escape = outer_escape;
	dropped = outer_dropped;
	return is_done;
}

void
scratch_free(Scratch *scratch)
{
	for (ScratchLink *link = scratch->allocations.after, *next; link && link != &scratch->allocations;
		 link = next)
	{
		next = link->after;
		link->source->release(link);
	}
	scratch->allocations = (ScratchLink){0};
}
