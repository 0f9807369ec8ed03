/*
 * Brings the spans of each trace together, in two parallel steps. First whoever reads a part of the source
 * deals its spans into partitions by trace id. Then the partitions are tasks, and the leader only hands out
 * those. A small source stays in the leader's memory.
 */
#ifndef GPUTRACE_DEALING_H
#define GPUTRACE_DEALING_H

#include "pg/chunks/read_spans.h"
#include "pg/chunks/span_converter.h"
#include "pg/chunks/span_records.h"
#include "pg/source/tasks.h"

/* A writer notes the start of one span in so many. */
#define SPANS_PER_SAMPLE 4096

/* Spans that have been dealt. This is the leader's, and lies in the context that it was made in. */
typedef struct Deal
{
	uint64 span_count;
	uint64 size;            /* of their records */
	uint32 writer_count;    /* those that had spans */
	uint8 id_flags;         /* as in a chunk's header */
	StringInfoData samples; /* of start times, as int64 */

	FileSet *files;
	Dealer *own; /* the leader's, whose share is the first, until tasks are run */
	StringInfoData shares;
	StringInfoData vocabularies;
	uint32 vocabulary_count;
} Deal;

Deal *deal_spans(SpanFeed feed, SpanPurpose purpose);

/* A SinkFactory, for the workers of deal_spans(). */
SpanSink *dealing_sink_for_worker(const SinkSpec *spec, RecordSink *output);

typedef struct DealTasks
{
	TaskKind kind;
	const void *parameters;
	size_t parameters_size;
	PartitionVisitor limits; /* of a task, unless it is one partition */
} DealTasks;

/* Has the kind's loop visit every partition, and removes the deal's files. */
void deal_run(Deal *deal, DealTasks tasks, RecordSink *output);

/* After deal_run(), gives the deal the shares into which its tasks have dealt the same records anew. */
void deal_replace(Deal *deal, FileSet *files, StringInfoData shares);

/* What a task loop makes of its plan. */
typedef struct DealView
{
	Partitions partitions;
	const PartitionRange *ranges; /* by task */
	RecordReader *reader;
	const void *parameters;
} DealView;

DealView deal_view(void *plan);

/* An alternative to deal_run(), for work that only the leader can do. It ends with deal_discard(). */
DealView deal_view_alone(Deal *deal);
void deal_discard(Deal *deal);

/* A PartitionVisitor's "admit", for work that needs a trace in memory whole. */
void admit_trace(uint64 count, uint64 size);
void __attribute__((noreturn)) refuse_trace(uint64 count);

#endif
