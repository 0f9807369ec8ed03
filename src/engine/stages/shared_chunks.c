#include "engine/stages/shared_chunks.h"

#include <stdlib.h>

/* Two sides cost more than one, so they pay only if they spare this part of the reading. */
#define LEAST_SPARED_SHARE 4

/* By time, since the kernel is slower if it often changes slice. */
static int
compare_chunks(const void *a, const void *b)
{
	const Derived *first = ((const JobTraces *) a)->derived;
	const Derived *second = ((const JobTraces *) b)->derived;

	if (first->first_start != second->first_start)
		return first->first_start > second->first_start ? 1 : -1;
	return ((uintptr_t) first > (uintptr_t) second) - ((uintptr_t) first < (uintptr_t) second);
}

/* A window may list a chunk twice, and then it counts twice. */
static bool
absorb(JobTraces *into, const JobTraces *other)
{
	uint32_t side = other->masks[0] == NONE_COUNT;

	if (into->derived != other->derived || into->masks[side] != NONE_COUNT)
		return false;
	into->masks[side] = other->masks[side];
	return true;
}

bool
join_shared_chunks(const Vector *first, const Vector *second, Vector *joined)
{
	size_t count = first->count + second->count;
	JobTraces *all = vector_extend(joined, count, sizeof(JobTraces));
	uint64_t spans = 0;
	uint64_t spared = 0;

	if (!all)
		return false;
	for (size_t i = 0; i < count; i++)
	{
		bool is_first = i < first->count;
		const JobTraces *one = is_first ? (const JobTraces *) first->items + i
										: (const JobTraces *) second->items + (i - first->count);

		all[i] = (JobTraces){one->derived,
							 {is_first ? one->masks[0] : NONE_COUNT, is_first ? NONE_COUNT : one->masks[0]}};
		spans += one->derived->resident.span_count;
	}
	qsort(all, count, sizeof(*all), compare_chunks);
	joined->count = 0;
	for (size_t i = 0; i < count; i++)
		if (joined->count > 0 && absorb(&all[joined->count - 1], &all[i]))
			spared += all[i].derived->resident.span_count;
		else
			all[joined->count++] = all[i];
	if (spared < spans / LEAST_SPARED_SHARE)
		joined->count = 0;
	return true;
}
