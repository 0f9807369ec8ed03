/* Gathers one group's sketches and single times as they come, in memory that follows the buckets in use. */
#ifndef GPUTRACE_SKETCH_POOL_H
#define GPUTRACE_SKETCH_POOL_H

#include "core/base/host.h"
#include "core/format/sketch.h"

/* A sketch in which each count stands for "unit". Weights are mostly whole, and this keeps their counts
 * short. */
typedef struct ScaledSketch
{
	Sketch sketch;
	uint32_t unit;
} ScaledSketch;

/* What all the pools and profiles that are being built share. */
typedef struct Workspace
{
	const Host *host;
	SketchBuilder *builder;
} Workspace;

/* It starts as all zeroes. */
typedef struct SketchPool
{
	uint8_t *held; /* sketches and single times, each after a header */
	uint32_t size;
	uint32_t capacity;
	uint32_t units;   /* the bits of all that it has held */
	bool is_overfull; /* it counts more than MAX_SKETCH_COUNT, and so merges to nonsense */
} SketchPool;

Workspace workspace_create(const Host *host);

void sketch_pool_add(SketchPool *pool, ScaledSketch part, const Workspace *space);

/* The time is a valid duration's bits, and the count is not 0. */
void sketch_pool_add_time(SketchPool *pool, uint32_t time, uint32_t count, const Workspace *space);

/* The result has the given unit if that divides all counts, else 1. It lasts until the pool or the workspace
 * is next used. */
ScaledSketch sketch_pool_merge(SketchPool *pool, uint32_t unit, const Workspace *space);

/* The most bytes that merging can give. */
size_t sketch_pool_size_bound(const SketchPool *pool);

void sketch_pool_release(SketchPool *pool, const Workspace *space);

#endif
