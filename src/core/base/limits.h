/* The limits that users can meet. Each has a refusal that names it, and a line in docs/reference.md. */
#ifndef GPUTRACE_LIMITS_H
#define GPUTRACE_LIMITS_H

#include <stdint.h>

/* Groups in one analysis. */
#define MAX_GROUPS 4194304

/* Bytes in a service, an operation or an id. */
#define MAX_TEXT_BYTES 65536

/* Spans in one analysis: a span's index shares a 64-bit word with its score. */
#define MAX_SPANS ((UINT64_C(1) << 33) - 1)

/* Spans in one trace, which must be in memory together for their own time to be found. */
#define MAX_TRACE_SPANS 4194304

/* Rows of a timeline, and buckets from its first span to its last. */
#define MAX_TIMELINE_ROWS 10000000
#define MAX_TIMELINE_BUCKETS 4000000000

/* Bounds of a histogram. */
#define MAX_HISTOGRAM_BOUNDS 65536

/* The least that gputrace.memory_limit may be, in MB. */
#define MIN_MEMORY_LIMIT_MB 16

/* Values of one key, and of all keys, that an explanation tries; and chunks that it reads. */
#define MAX_KEY_VALUES 262144
#define MAX_EXPLAINED_VALUES 1048576
#define MAX_EXPLAINED_CHUNKS 1048576

/* Of a filter, with those nested in it. */
#define MAX_CONDITIONS 64

#endif
