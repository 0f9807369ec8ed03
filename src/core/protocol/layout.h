/*
 * What kernels read and write. This file is both C and GLSL, so each layout is declared once.
 *
 * A field called an address is a buffer's device address; on the cpu executor that is a pointer. Every
 * structure that kernels add to starts as all zeroes, which is why least values are kept inverted.
 */
#ifndef GPUTRACE_LAYOUT_H
#define GPUTRACE_LAYOUT_H

#include "core/analysis/formulas.h"

/* One workgroup, or one thread of the cpu executor, takes a tile of spans, or this many groups or cells. */
#define WORKGROUP_SIZE 256u
#define TILE_SPANS 16384u
#define WORKGROUP_ITEMS 4096u

/* A rank is a score above an inverted index: the greater wins, and of equal scores the lower index. */
#define RANK_INDEX_BITS 33u

/*
 * A normal range applies to the top 16 bits of a duration. Its low half is the least such value in the
 * range, and its high half is the number of values.
 */
#define RANGE_SHIFT 16u

/* If a tile has more spans than this outside their normal ranges, scoring all of it is faster. */
#define MAX_SUSPECT_SPANS 2048u

/* A cell's key is its group plus one, then 40 bits that the stage defines. An empty slot has the key 0. */
#define CELL_GROUP_SHIFT 40u
#define CELL_MAX_PROBES 128u

/* A timeline's 40 bits: the bucket's code, whether the spans have a problem, and the class of their size. */
#define TIMELINE_CODE_SHIFT 7u
#define TIMELINE_PROBLEM 64u
#define TIMELINE_CLASS_MASK 63u
#define TIMELINE_CLASS_INVALID 32u
#define TIMELINE_CODE_PAST 0u
#define TIMELINE_CODE_FIRST 1u

/* Up to TILE_SPANS consecutive spans. */
SHARED_STRUCT(Tile)
{
	uint64_t durations; /* address */
	uint64_t groups;    /* address */
	uint64_t times;     /* address, if the job needs times */
	uint64_t first_index;
	uint32_t count;
	uint32_t first_mark; /* where its marks lie among the batch's */
	uint32_t number;     /* its place among the batch's tiles */
	uint32_t padding;
};

/* The totals of one batch's marks, which is often all that the host reads back. */
SHARED_STRUCT(Summary)
{
	uint64_t best_rank;
	uint64_t first_problem; /* inverted index, group and flags; see problem_record() */
	uint64_t cutoff;        /* the least rank that can be among the top */
	uint32_t above_threshold;
	uint32_t flags;
	uint32_t problems[FLAG_COUNT]; /* each mark counts under its lowest flag */
	uint32_t selected;
	uint32_t padding;
};

SHARED_STRUCT(Selection)
{
	uint64_t rank;
	uint32_t duration;
	uint32_t group;
};

SHARED_STRUCT(GroupScore)
{
	uint64_t best_rank;
	uint64_t anomalies;
};

/* A slot of a hash table. All its sums are of integers, so the order of adding cannot change them. */
SHARED_STRUCT(Cell)
{
	uint64_t key;
	uint32_t count;
	uint32_t errors;
	uint64_t sum; /* aggregate: of the bits below the bucket; timeline: of timeline_weight() */
	uint64_t
		extra; /* aggregate: sum of those bits' squares; timeline: greatest score above the anomaly count */
};

/*
 * Where a group's cells lie once the table is drained, that is copied out with each group's cells together.
 * It also has the group's least and greatest duration, as bits.
 */
SHARED_STRUCT(CellRun)
{
	uint32_t inverted_min;
	uint32_t max;
	uint32_t cells;
	uint32_t end; /* where its next drained cell goes, and so at last the end of its run */
};

SHARED_STRUCT(CellStatus)
{
	uint32_t full; /* some span found no slot, so the sums are incomplete */
	uint32_t cells;
};

/* Kernels' arguments. Those that work on spans start with the address of the pass's first tile. */

SHARED_STRUCT(ScoreArguments)
{
	uint64_t tiles;
	uint64_t baselines;
	uint64_t summary;
	uint64_t marks; /* 0 if no stage reads them */
	uint64_t tile_ranks;
	uint64_t normal_ranges; /* 0 if a stage reads the marks or the tiles' ranks */
	Weights weights;
	uint32_t last_baseline; /* an empty baseline, which stands for every later group */
	uint32_t two_sided;
};

SHARED_STRUCT(CutoffArguments)
{
	uint64_t tile_ranks;
	uint64_t summary;
	uint32_t tile_count;
	uint32_t top;
};

SHARED_STRUCT(SelectArguments)
{
	uint64_t tiles;
	uint64_t marks;
	uint64_t tile_ranks;
	uint64_t summary;
	uint64_t selections;
	uint64_t group_scores; /* if not 0, select each group's best span in place of anomalies */
	uint64_t cutoff;
	uint32_t capacity;
	uint32_t padding;
};

SHARED_STRUCT(GroupScoreArguments)
{
	uint64_t tiles;
	uint64_t marks;
	uint64_t group_scores;
};

SHARED_STRUCT(HistogramArguments)
{
	uint64_t tiles;
	uint64_t marks;
	uint64_t bounds; /* the bits of the least score in each bin but the first */
	uint64_t bins;
	uint32_t bound_count;
	uint32_t padding;
};

/* For the aggregate and timeline kernels, and for the two that empty their table. */
SHARED_STRUCT(CellArguments)
{
	uint64_t tiles;
	uint64_t marks;
	uint64_t table;
	uint64_t runs;
	uint64_t status;
	uint64_t drained;
	int64_t bucket_width;
	int64_t first_bucket; /* the one whose code is TIMELINE_CODE_FIRST */
	uint32_t slot_bits;
	uint32_t group_count;
};

SHARED_STRUCT(CompareArguments)
{
	uint64_t pairs;
	uint64_t comparisons;
	uint64_t summary;
	Weights weights;
	uint32_t first;
	uint32_t count;
};

#endif
