/* Merges one group's sketches as they come, in memory that follows the buckets in use. */
#ifndef GPUTRACE_SKETCH_POOL_H
#define GPUTRACE_SKETCH_POOL_H

#include "pg/support/pg.h"

#include "core/format/sketch.h"

/* It starts as all zeroes. */
typedef struct SketchPool
{
	uint8 *held; /* sketches, each after its size */
	uint32 size;
	uint32 capacity;
} SketchPool;

/* The builder is scratch space that all groups may share. Raises an error if the counts grow too large. */
void sketch_pool_add(SketchPool *pool, Sketch sketch, SketchBuilder *builder, MemoryContext context);

/* The result lies in the builder. */
Sketch sketch_pool_merge(const SketchPool *pool, SketchBuilder *builder);

void __attribute__((noreturn)) refuse_pooled_count(void);

#endif
