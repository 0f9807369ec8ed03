/*
 * The limits on input, which docs/loading.md states, and the sizes of working memory.
 */
#ifndef GPUTRACE_INGEST_BOUNDS_H
#define GPUTRACE_INGEST_BOUNDS_H

#include <stddef.h>

#define KIB ((size_t) 1024)
#define MIB (KIB * KIB)

#define MAX_NESTING 1000
#define MAX_STRING_MIB 16
#define MAX_RECORD_MIB 64
#define MAX_PROTOBUF_RESOURCE_MIB 128
#define MAX_CSV_COLUMNS 4096
#define MAX_OPEN_EVENTS 500000

/* Real traces shrink 5 to 100 times. The limit applies only past the grace, since less does no harm. */
#define MAX_EXPANSION 1000
#define EXPANSION_GRACE_MIB 64

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
/* Tiny, so that short inputs cross chunk boundaries, spill to disk and merge runs. */
#define CHUNK_BYTES ((size_t) 61)
#define OBSTACK_CHUNK_BYTES 64
#define SPOOL_MEMORY_BYTES ((size_t) 700)
#define SORTER_MEMORY_BYTES ((size_t) 400)
#else
#define CHUNK_BYTES (256 * KIB)
#define OBSTACK_CHUNK_BYTES (64 * KIB)
#define SPOOL_MEMORY_BYTES (4 * MIB)
#define SORTER_MEMORY_BYTES (16 * MIB)
#endif

#endif
