#include "core/format/sketch_pool.h"

#include "core/format/sums.h"

/* Merging costs by all that is held, so a pool has room for about this many merged sketches. */
#define SKETCHES_PER_MERGE 6

/* Durations are not negative, which leaves this bit to tell a sketch's size from a single time. */
#define HELD_SKETCH REAL_SIGN

typedef struct Held
{
	uint32_t time_or_size;
	uint32_t unit;
} Held;

Workspace
workspace_create(const Host *host)
{
	return (Workspace){host, host_allocate_zeroed(host, sizeof(SketchBuilder))};
}

/* Whether the pool holds just one sketch, which merging would only write again. */
static bool
is_merged(const SketchPool *pool, uint32_t unit, ScaledSketch *only)
{
	Held held = {0};

	if (pool->size > 0)
		memcpy(&held, pool->held, sizeof(held));
	*only = (ScaledSketch){{pool->held, held.time_or_size & ~HELD_SKETCH}, held.unit};
	if (!(held.time_or_size & HELD_SKETCH) || held.unit != unit ||
		sizeof(held) + only->sketch.size != pool->size)
		return false;
	only->sketch.bytes += sizeof(held);
	return true;
}

static ScaledSketch
merge_held(SketchPool *pool, uint32_t unit, const Workspace *space)
{
	uint32_t min = UINT32_MAX;
	uint32_t max = 0;
	Sum total = 0;

	/* Where no weight has a fraction, the counts need not be multiplied only to be divided again. */
	int shift = unit > 1 && pool->units % unit == 0 ? __builtin_ctz(unit) : 0;

	for (size_t at = 0; at < pool->size;)
	{
		Held held;

		memcpy(&held, pool->held + at, sizeof(held));
		at += sizeof(held);

		uint32_t least = held.time_or_size;
		uint32_t greatest = held.time_or_size;

		if (held.time_or_size & HELD_SKETCH)
		{
			Sketch sketch = {pool->held + at, held.time_or_size & ~HELD_SKETCH};

			total += (Sum) sketch_builder_merge(space->builder, sketch, held.unit >> shift) * held.unit;
			least = sketch_min(sketch);
			greatest = sketch_max(sketch);
			at += sketch.size;
		}
		else
		{
			sketch_builder_add(space->builder, held.time_or_size >> SKETCH_SHIFT, held.unit >> shift);
			total += held.unit;
		}
		min = least < min ? least : min;
		max = greatest > max ? greatest : max;
	}
	pool->is_overfull |= total > MAX_SKETCH_COUNT;
	if (unit > 1 && shift == 0 && !sketch_builder_divide(space->builder, unit))
		unit = 1;
	return (ScaledSketch){sketch_builder_encode(space->builder, min, max), unit};
}

ScaledSketch
sketch_pool_merge(SketchPool *pool, uint32_t unit, const Workspace *space)
{
	ScaledSketch only;

	return is_merged(pool, unit, &only) ? only : merge_held(pool, unit, space);
}

/* Each byte that is held can at worst become a bucket of its own, with a gap before it and the longest count.
 */
size_t
sketch_pool_size_bound(const SketchPool *pool)
{
	size_t bound = SKETCH_HEADER_BYTES + (size_t) pool->size * (VARINT_MAX_BYTES + 4);

	return bound < MAX_SKETCH_BYTES ? bound : MAX_SKETCH_BYTES;
}

static void
hold(SketchPool *pool, Held held, const uint8_t *bytes, size_t size)
{
	memcpy(pool->held + pool->size, &held, sizeof(held));
	if (size > 0)
		memcpy(pool->held + pool->size + sizeof(held), bytes, size);
	pool->size += (uint32_t) (sizeof(held) + size);
	pool->units |= held.unit;
}

static void
hold_sketch(SketchPool *pool, ScaledSketch part)
{
	hold(pool, (Held){(uint32_t) part.sketch.size | HELD_SKETCH, part.unit}, part.sketch.bytes,
		 part.sketch.size);
}

static void
make_room(SketchPool *pool, size_t size, const Workspace *space)
{
	if (!pool->held)
	{
		pool->held = host_allocate(space->host, size);
		pool->capacity = (uint32_t) size;
		return;
	}

	ScaledSketch merged = merge_held(pool, pool->units % WEIGHT_SCALE == 0 ? WEIGHT_SCALE : 1, space);
	size_t merged_size = sizeof(Held) + merged.sketch.size;
	size_t capacity = SKETCHES_PER_MERGE * (merged_size > size ? merged_size : size);

	if (capacity > pool->capacity)
	{
		pool->held = host_grow(space->host, pool->held, 0, capacity);
		pool->capacity = (uint32_t) capacity;
	}
	pool->size = 0;
	hold_sketch(pool, merged);
}

void
sketch_pool_add(SketchPool *pool, ScaledSketch part, const Workspace *space)
{
	size_t size = sizeof(Held) + part.sketch.size;

	/* An empty sketch has no extremes. */
	if (part.sketch.size <= SKETCH_HEADER_BYTES)
		return;
	if (pool->size + size > pool->capacity)
		make_room(pool, size, space);
	hold_sketch(pool, part);
}

void
sketch_pool_add_time(SketchPool *pool, uint32_t time, uint32_t count, const Workspace *space)
{
	if (pool->size + sizeof(Held) > pool->capacity)
		make_room(pool, sizeof(Held), space);
	hold(pool, (Held){time, count}, NULL, 0);
}

void
sketch_pool_release(SketchPool *pool, const Workspace *space)
{
	host_release(space->host, pool->held);
	*pool = (SketchPool){0};
}
