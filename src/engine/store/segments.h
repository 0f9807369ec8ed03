/* Sorts the spans of whole traces by the rows of their groups' tallies that they count in. */
#ifndef GPUTRACE_SEGMENTS_H
#define GPUTRACE_SEGMENTS_H

#include "core/analysis/labels.h"
#include "core/analysis/own_time.h"
#include "engine/store/trace_columns.h"
#include "engine/support/numbering.h"

/* Groups are dealt into shares by their keys, so that threads can each take some without locking. */
#define GROUP_SHARES 64

/* Spans with an invalid duration are counted as if they were one more tally. */
#define TALLY_INVALID TALLY_KINDS
#define SEGMENT_KINDS (TALLY_KINDS + 1)

#define NO_SEGMENT UINT32_MAX

/* The least bucket above that of zero, and the greatest. With none, the first is greater than the last. */
typedef struct BucketRange
{
	uint16_t first;
	uint16_t last;
} BucketRange;

/* The records of one chunk that count in one row of one group's tally. */
typedef struct Segment
{
	WordPair digest; /* of the key, the kind and the row, and so the same in every chunk */
	int64_t first_start;
	int64_t last_start;
	uint32_t first; /* among the SpanRecords if it is a context's, else among the TallyRecords */
	uint32_t count;
	BucketRange buckets[2]; /* of own time, and of the earlier own time */
	uint32_t key;           /* these two are places in the segments' text */
	uint32_t label;
	uint32_t label_length;
	uint32_t weight; /* of its records if they are even, else 0 */
	uint8_t kind;
	uint8_t fields; /* that the group's labels of this kind keep, for their number in this chunk */
	uint8_t share;
	bool is_hurt;
} Segment;

typedef struct Segments
{
	Segment *segments; /* with their counts, but no place among the records and no ranges yet */
	uint32_t count;
	uint8_t *text;
	size_t text_size;
	uint32_t *of_span[SEGMENT_KINDS]; /* by span, or NO_SEGMENT. A call is the callee's */
} Segments;

/* Runs within scratch_run(). */
Segments segments_find(const TraceColumns *columns, const SpanFacts *facts, const Host *host);

#endif
