/*
 * The stored form of a group's durations: how many fall in each logarithmic bucket. docs/formats.md gives
 * the bytes. One set of durations has one encoding, however it was split and merged.
 *
 * Bytes that sketch_check() has not passed give wrong answers, but no harm if they are as long as a header.
 */
#ifndef GPUTRACE_SKETCH_H
#define GPUTRACE_SKETCH_H

#include "core/base/columns.h"

#define SKETCH_VERSION 1
#define SKETCH_HEADER_BYTES 9
#define MAX_SKETCH_BYTES (SKETCH_HEADER_BYTES + SKETCH_BUCKETS * VARINT_MAX_BYTES)

/* Spans that one sketch may count: far from overflow when two are merged. */
#define MAX_SKETCH_COUNT (UINT64_C(1) << 62)

typedef struct Sketch
{
	const uint8_t *bytes;
	size_t size;
} Sketch;

/* Walks the buckets in use, in order. */
typedef struct SketchCursor
{
	const uint8_t *next;
	const uint8_t *end;
	uint32_t bucket;
	uint64_t count;
} SketchCursor;

/* Where sketches are made and merged. It starts as all zeroes, and encoding returns it to that. */
typedef struct SketchBuilder
{
	uint64_t counts[SKETCH_BUCKETS];
	uint64_t used[SKETCH_BUCKETS / 64];
	uint8_t encoded[MAX_SKETCH_BYTES];
} SketchBuilder;

/* NULL, or what is wrong. */
const char *sketch_check(Sketch sketch);

/* The bits of the least and greatest duration. Both are 0 in an empty sketch. */
uint32_t sketch_min(Sketch sketch);
uint32_t sketch_max(Sketch sketch);
void sketch_set_extremes(uint8_t *bytes, uint32_t min, uint32_t max);

uint64_t sketch_count(Sketch sketch);

SketchCursor sketch_cursor(Sketch sketch);
bool sketch_next(SketchCursor *cursor);

/* A bucket in use, with the count of it and all before it. */
typedef struct SketchStep
{
	uint64_t reached;
	uint32_t bucket;
} SketchStep;

/* Several times as fast as a cursor. It stops before a bucket, needs room for a step a byte, and returns how
 * many. */
size_t sketch_steps(Sketch sketch, uint32_t end_bucket, SketchStep *steps);

/* A real's bits. The first bucket stands for zero. */
static inline uint32_t
sketch_bucket_middle(uint32_t bucket)
{
	return bucket == 0 ? 0 : bucket << SKETCH_SHIFT | 1U << (SKETCH_SHIFT - 1);
}

/* The duration that stands for a bucket: within 0.8% of all in it. */
double sketch_bucket_value(Sketch sketch, uint32_t bucket);

/* Estimates percentile_disc for rising fractions. The count is the sketch's own, and not 0. */
void sketch_percentiles(Sketch sketch, uint64_t count, const double *fractions, int fraction_count,
						double *values);

/* The median, the 95th and the 99th. They are NaN if the count is 0. */
#define USUAL_PERCENTILES 3
void sketch_usual_percentiles(Sketch sketch, uint64_t count, double values[USUAL_PERCENTILES]);

/* Writes a sketch from its buckets, in order. */
typedef struct SketchWriter
{
	uint8_t *start;
	uint8_t *at;
	uint32_t next_bucket;
} SketchWriter;

/* It needs room for MAX_SKETCH_BYTES. */
static inline SketchWriter
sketch_writer(uint8_t *to)
{
	return (SketchWriter){to, to + SKETCH_HEADER_BYTES, 0};
}

static inline void
sketch_writer_add(SketchWriter *writer, uint32_t bucket, uint64_t count)
{
	if (count == 0)
		return;
	if (bucket > writer->next_bucket)
		writer->at = store_varint(store_varint(writer->at, 0), bucket - writer->next_bucket);
	writer->at = store_varint(writer->at, count);
	writer->next_bucket = bucket + 1;
}

Sketch sketch_writer_finish(const SketchWriter *writer, uint32_t min, uint32_t max);

/* A negative count takes spans out again. */
static inline void
sketch_builder_add(SketchBuilder *builder, uint32_t bucket, int64_t count)
{
	builder->counts[bucket] += (uint64_t) count;
	builder->used[bucket / 64] |= UINT64_C(1) << (bucket % 64);
}

/* Adds each count so many times. Returns how many spans the sketch counts. */
uint64_t sketch_builder_merge(SketchBuilder *builder, Sketch sketch, uint32_t times);

/* Divides every count by a power of two, unless one of them would leave a remainder. */
bool sketch_builder_divide(SketchBuilder *builder, uint32_t divisor);

/* The result lies in the builder, until the next call. */
Sketch sketch_builder_encode(SketchBuilder *builder, uint32_t min, uint32_t max);

#endif
