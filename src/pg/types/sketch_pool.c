#include "pg/types/sketch_pool.h"

/* Merging costs by all that is held, so sketches wait until there are about this many. */
#define SKETCHES_PER_MERGE 6

void
refuse_pooled_count(void)
{
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("a group can pool at most 2^62 spans"));
}

Sketch
sketch_pool_merge(const SketchPool *pool, SketchBuilder *builder)
{
	uint32 min = UINT32_MAX;
	uint32 max = 0;
	uint64 total = 0;

	for (size_t at = 0; at < pool->size; at += sizeof(uint32) + load_u32(pool->held + at))
	{
		Sketch sketch = {pool->held + at + sizeof(uint32), load_u32(pool->held + at)};

		total += sketch_builder_merge(builder, sketch);
		if (total > MAX_SKETCH_COUNT)
			refuse_pooled_count();
		min = Min(min, sketch_min(sketch));
		max = Max(max, sketch_max(sketch));
	}
	return sketch_builder_encode(builder, min, max);
}

static void
hold(SketchPool *pool, Sketch sketch)
{
	store_u32(pool->held + pool->size, (uint32) sketch.size);
	memcpy(pool->held + pool->size + sizeof(uint32), sketch.bytes, sketch.size);
	pool->size += (uint32) (sizeof(uint32) + sketch.size);
}

void
sketch_pool_add(SketchPool *pool, Sketch sketch, SketchBuilder *builder, MemoryContext context)
{
	size_t size = sizeof(uint32) + sketch.size;

	/* An empty sketch has no extremes. */
	if (sketch.size <= SKETCH_HEADER_BYTES)
		return;
	if (!pool->held)
		*pool = (SketchPool){MemoryContextAlloc(context, size), 0, (uint32) size};
	if (pool->size + size > pool->capacity)
	{
		Sketch merged = sketch_pool_merge(pool, builder);
		size_t capacity = SKETCHES_PER_MERGE * Max(sizeof(uint32) + merged.size, size);

		if (capacity > pool->capacity)
			*pool = (SketchPool){repalloc(pool->held, capacity), 0, (uint32) capacity};
		pool->size = 0;
		hold(pool, merged);
	}
	hold(pool, sketch);
}
