/*
 * How a span's duration, group and start are held in columns, and the macros that let one file be both C and
 * GLSL, as this one is.
 */
#ifndef GPUTRACE_BASE_COLUMNS_H
#define GPUTRACE_BASE_COLUMNS_H

#ifdef VULKAN
#define SHARED_STRUCT(name) struct name
#define FORMULA
#define EXACT precise
#define AS(type, value) type(value)
#define bits_of floatBitsToUint
#define real_of uintBitsToFloat
#else
#include "core/base/bytes.h"
#define SHARED_STRUCT(name)                                                                                  \
	typedef struct name name;                                                                                \
	struct name
#define FORMULA static inline __attribute__((always_inline))
#define EXACT
#define AS(type, value) ((type) (value))

FORMULA uint32_t
bits_of(float value)
{
	return load_u32(&value);
}

FORMULA float
real_of(uint32_t bits)
{
	float value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}
#endif

/* Bits of a real. A duration column holds only those of valid durations, and REAL_INFINITY for the rest. */
#define REAL_SIGN 0x80000000u
#define REAL_INFINITY 0x7F800000u
#define REAL_LARGEST 0x7F7FFFFFu
#define REAL_SMALLEST_NORMAL 0x00800000u

/* A group column holds the group's number, with is_error in the top bit. */
#define GROUP_MASK 0x00FFFFFFu
#define GROUP_ERROR 0x80000000u

/* A time column holds PostgreSQL's microseconds and infinities, and for NULL a value that is no timestamp. */
#define TIME_FUTURE AS(int64_t, ~AS(uint64_t, 0) >> 1)
#define TIME_PAST (-TIME_FUTURE - 1)
#define TIME_NULL (-TIME_FUTURE)

/* A sketch's bucket is a duration's exponent and the top six bits of its fraction. */
#define SKETCH_SHIFT 17u
#define SKETCH_BUCKETS (REAL_INFINITY >> SKETCH_SHIFT)

/* A profile divides a group's time into at most so many slices, of at least 2^20 microseconds: about a
 * second. */
#define MAX_SLICES 16
#define MIN_SLICE_SHIFT 20

FORMULA bool
time_is_finite(int64_t time)
{
	return time > TIME_NULL && time < TIME_FUTURE;
}

FORMULA int
slices_shift(int64_t first_start, int64_t last_start)
{
	int shift = MIN_SLICE_SHIFT;

	while ((last_start >> shift) - (first_start >> shift) >= MAX_SLICES)
		shift++;
	return shift;
}

#endif
