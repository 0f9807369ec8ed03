#include "engine/support/scratch.h"

#include <setjmp.h>
#include <stdlib.h>
#include <sys/auxv.h>

#define MAX_BLOCK_BYTES ((size_t) 64 * 1024)

/* The sanitizer sees an overrun only between allocations of its own. */
#ifdef __SANITIZE_ADDRESS__
#define KEEPS_SMALL_PIECES false
#else
#define KEEPS_SMALL_PIECES true
#endif

/* It lies before what is allocated. */
typedef struct Piece
{
	_Alignas(max_align_t) size_t size_number; /* SMALL_SIZES if it is not small */
	union
	{
		Scratch *scratch;
		struct Piece *next_released;
	};
} Piece;

static _Thread_local jmp_buf *escape;
static _Thread_local const atomic_bool *dropped;

void
scratch_fail(void)
{
	longjmp(*escape, 1);
}

static void *
allocate_linked(Scratch *scratch, size_t size)
{
	ScratchLink *head = &scratch->allocations;
	ScratchLink *link = scratch->source->allocate(scratch->source->context, size + sizeof(*link));

	if (!link)
		scratch_fail();
	*link = (ScratchLink){head, head->after};
	head->after = link->after->before = link;
	return link + 1;
}

/* Small sizes are 16, 32, 48 and 64 bytes, and then four to each doubling. */
static size_t
small_size(size_t number)
{
	return number < 4 ? 16 * (number + 1) : (5 + number % 4) << (number / 4 + 3);
}

/* That of the least which is enough. */
static size_t
small_size_number(size_t size)
{
	size_t last = MAX(size, 1) - 1;
	size_t shift = 61 - (size_t) __builtin_clzll(last | 64);

	return 4 * (shift - 4) + (last >> shift);
}

static Piece *
cut_piece(Scratch *scratch, size_t size)
{
	if (size > scratch->room_bytes)
	{
		size_t grown = scratch->block_bytes / sizeof(Piece) * 3 / 2 * sizeof(Piece);

		scratch->block_bytes = MAX(MIN(grown, MAX_BLOCK_BYTES), 4 * size);
		scratch->room = allocate_linked(scratch, scratch->block_bytes);
		scratch->room_bytes = scratch->block_bytes;
	}
	scratch->room_bytes -= size;
	return (Piece *) (scratch->room + scratch->room_bytes);
}

static void *
allocate(void *context, size_t size)
{
	Scratch *scratch = context;
	size_t number = KEEPS_SMALL_PIECES ? MIN(small_size_number(size), SMALL_SIZES) : SMALL_SIZES;
	Piece *piece = number < SMALL_SIZES ? scratch->released[number] : NULL;

	if (piece)
		scratch->released[number] = piece->next_released;
	else if (number < SMALL_SIZES)
		piece = cut_piece(scratch, sizeof(Piece) + small_size(number));
	else
		piece = allocate_linked(scratch, sizeof(Piece) + MIN(size, SIZE_MAX / 2));
	*piece = (Piece){.scratch = scratch, .size_number = number};
	return piece + 1;
}

static void
release(void *memory)
{
	Piece *piece = (Piece *) memory - 1;
	Scratch *scratch = piece->scratch;

	if (piece->size_number < SMALL_SIZES)
	{
		piece->next_released = scratch->released[piece->size_number];
		scratch->released[piece->size_number] = piece;
		return;
	}

	ScratchLink *link = (ScratchLink *) piece - 1;

	link->before->after = link->after;
	link->after->before = link->before;
	scratch->source->release(link);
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
	*scratch = (Scratch){.host = {{allocate, release, scratch}, qsort_r, check_for_cancel, process_seed()},
						 .source = source,
						 .allocations = {&scratch->allocations, &scratch->allocations}};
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
	if (setjmp(here) == 0)
	{
		work(context);
		is_done = true;
	}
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
		scratch->source->release(link);
	}
	*scratch = (Scratch){0};
}
