/*
 * Turns Chrome's unordered events into nested spans, in bounded memory: one sort pairs begins with
 * ends, and a second finds each span's parent. Names and arguments stay with the caller.
 */
#ifndef GPUTRACE_INGEST_CHROME_SLICES_H
#define GPUTRACE_INGEST_CHROME_SLICES_H

#include "ingest/base/sorter.h"

#define SLICE_UNKNOWN INT64_MIN
#define NO_DETAILS UINT64_MAX

typedef enum SlicePhase
{
	SLICE_WHOLE,
	SLICE_BEGIN,
	SLICE_END
} SlicePhase;

typedef struct Slice
{
	uint64_t track;       /* slices nest within one track */
	uint64_t pairing;     /* a begin and its end have the same, though their tracks may differ */
	uint64_t number;      /* in the file's order, from 1 */
	uint64_t details;     /* the caller's */
	uint64_t end_details; /* those of the end event, or NO_DETAILS */
	int64_t start;        /* in ns; this and the duration may be SLICE_UNKNOWN */
	int64_t duration;
	SlicePhase phase; /* a begin that never ends stays SLICE_BEGIN */
} Slice;

/* The parent is 0 for a root, whose root is itself. Both are slices' numbers. */
typedef bool (*SliceHandler)(void *context, const Slice *slice, uint64_t parent, uint64_t root);

typedef struct Slices
{
	Failure *failure;
	uint64_t surplus_ends;

	Sorter edges;
	Sorter wholes;
	Buffer stack;
	SliceHandler handler;
	void *context;
} Slices;

Slices slices_create(Failure *failure);
bool slices_add(Slices *slices, const Slice *slice);
bool slices_drain(Slices *slices, SliceHandler handler, void *context);
void slices_free(Slices *slices);

#endif
