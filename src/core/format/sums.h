/* The integer sums that profiles are made of, and their stored form. */
#ifndef GPUTRACE_SUMS_H
#define GPUTRACE_SUMS_H

#include "core/base/bytes.h"

/* PostgreSQL's allocator aligns to 8 bytes only. */
typedef unsigned __int128 Sum __attribute__((aligned(8)));

/* A sum stops at the greatest value that this many bytes of a varint hold. */
#define SUM_MAX_BYTES 18
#define SUM_LARGEST (((Sum) 1 << (7 * SUM_MAX_BYTES)) - 1)

/* Times are summed in units of 2^-40 ms, logarithms in units of 2^-16 and sampling weights in units of 2^-8.
 */
#define TIME_SCALE 0x1p40
#define LOG_SCALE 0x1p16
#define WEIGHT_SCALE 256u

/* The value is at most SUM_LARGEST too. */
static inline void
sum_add(Sum *sum, Sum value)
{
	*sum = *sum + value < SUM_LARGEST ? *sum + value : SUM_LARGEST;
}

static inline void
sums_add(Sum *sums, const Sum *values, int count)
{
	for (int i = 0; i < count; i++)
		sum_add(&sums[i], values[i]);
}

static inline double
sum_value(Sum sum)
{
	return sum >> 64 == 0 ? (double) (uint64_t) sum : (double) sum;
}

/* Both return the end. Loading returns NULL if the bytes are malformed. */
uint8_t *sums_store(uint8_t *to, const Sum *sums, int count);
const uint8_t *sums_load(const uint8_t *from, const uint8_t *end, Sum *sums, int count);

#endif
