/*
 * Reads a source that has one row for each span into a span sink. chunks/read_spans.h adds packed sources.
 *
 * In a parallel read, each worker has a span sink of its own, whose records go to a temporary file. When the
 * workers have ended, the leader passes the records in those files to its own record sink.
 */
#ifndef GPUTRACE_READER_H
#define GPUTRACE_READER_H

#include "pg/source/sinks.h"
#include "pg/source/source.h"

/* Called once, as the library loads. The factories, by SinkKind, make the span sinks of parallel workers. */
void reader_init(const SinkFactory factories[SINK_KIND_COUNT]);

/* The span sink that a parallel worker uses for the spec. */
SpanSink *worker_sink(const SinkSpec *spec, RecordSink *output);

/* The columns are from source_choose_spans(). Both of these finish the sink. */
void read_rows_in_order(const Source *source, ColumnSet columns, SpanSink *sink);

/* Uses parallel workers if PostgreSQL sees fit. The output is the record sink that "sink" writes to. */
void read_rows(const Source *source, ColumnSet columns, SpanSink *sink, SinkSpec spec, RecordSink *output);

#endif
