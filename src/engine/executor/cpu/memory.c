#include "engine/executor/cpu/memory.h"

#include <sys/mman.h>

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
