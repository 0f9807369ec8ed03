#include "engine/executor/cpu/memory.h"

#include <sys/mman.h>

/* malloc() reuses smaller pieces by itself. */
#define MIN_SLAB_PIECE_BYTES ((size_t) 128 * 1024)

#define MIN_LIMIT_FOR_SLABS (512 * MEBIBYTE)

/* It lies before each piece of passing memory. */
typedef struct Piece
{
	_Alignas(max_align_t) Buffer *buffer; /* NULL if the piece lies in no slab */
} Piece;

static bool
open_slab(Arena *arena, Slab *slab)
{
	void *memory = mmap(NULL, slab->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	(void) arena;
	if (memory == MAP_FAILED)
		return FAIL(ERROR_OUT_OF_MEMORY, "The host refused the engine %zu bytes.", slab->size);
	(void) madvise(memory, slab->size, MADV_HUGEPAGE);
	slab->host = memory;
	slab->address = (uintptr_t) memory;
	return true;
}

static void
close_slab(Arena *arena, Slab *slab)
{
	(void) arena;
	munmap(slab->host, slab->size);
}

Arena cpu_arena = {.budget = &host_budget,
				   .usual_slab_size = 16 * MEBIBYTE,
				   .open_slab = open_slab,
				   .close_slab = close_slab};

/* An arena of its own, so that nothing resident keeps its slabs from being closed. */
static Arena passing_arena;

static void
open_passing_arena(void)
{
	passing_arena = (Arena){.budget = &host_budget,
							.usual_slab_size = cpu_arena.usual_slab_size,
							.open_slab = open_slab,
							.close_slab = close_slab};
	arena_register(&passing_arena);
}

/* Slabs are charged whole, and what lies unused in them must not be what brings a job to the limit. */
static bool
has_room_for_slabs(size_t size)
{
	size_t limit = budget_limit(&host_budget);

	return limit >= MIN_LIMIT_FOR_SLABS && host_budget.used + size < limit / 4 * 3;
}

static void *
allocate_passing(void *context, size_t size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	Buffer *buffer = NULL;
	Piece *piece;

	(void) context;
	size = MIN(size, SIZE_MAX / 2) + sizeof(Piece);
	if (size < MIN_SLAB_PIECE_BYTES || !has_room_for_slabs(size))
		piece = memory_allocate(size);
	else
	{
		pthread_once(&once, open_passing_arena);
		buffer = buffer_allocate(&passing_arena, size);
		piece = buffer ? buffer->host : NULL;
	}
	if (!piece)
		return NULL;
	piece->buffer = buffer;
	return piece + 1;
}

static void
release_passing(void *memory)
{
	Piece *piece = memory ? (Piece *) memory - 1 : NULL;

	if (piece && piece->buffer)
		buffer_free(&(Buffer *){piece->buffer});
	else
		memory_free(piece);
}

const Allocator passing_memory = {allocate_passing, release_passing, NULL};
