/* Reads the spans of any source that has some, whether as rows or packed in chunks. */
#ifndef GPUTRACE_READ_SPANS_H
#define GPUTRACE_READ_SPANS_H

#include "pg/chunks/stored_chunks.h"
#include "pg/source/tasks.h"

/* These are like read_rows_in_order() and read_rows(). A packed source is always read in order. */
void read_spans_in_order(const Source *source, ColumnSet columns, SpanSink *sink);
void read_spans(const Source *source, ColumnSet columns, SpanSink *sink, SinkSpec spec, RecordSink *output);

/* A source's spans or, if there is a store, those of some of the source's chunks. */
typedef struct SpanFeed
{
	const Source *source;
	ColumnSet columns;
	ChunkStore *store;
	List *chunks; /* StoredChunks */
} SpanFeed;

/* Like read_spans(), but the listed chunks are unpacked in parallel, and so in no set order. */
void feed_spans(SpanFeed feed, SpanSink *sink, SinkSpec spec, RecordSink *output);

/* The TaskLoop for that. */
void unpack_loop(void *plan, Tasks *tasks, RecordSink *output);

#endif
